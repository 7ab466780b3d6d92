//! Sockets on Windows.

#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsRawSocket, BorrowedSocket};
pub(crate) use std::os::windows::io::{AsSocket as AsSource, RawSocket as Raw};

use windows_sys::Win32::Networking::WinSock as winsock;

use super::{FAILED, Interest, Ready};
use crate::sys::io::ReadBuf;

#[inline]
pub(crate) fn raw(source: &impl AsSource) -> Raw {
    source.as_socket().as_raw_socket()
}

/// Lends `source` to `f`. The caller keeps it open meanwhile.
pub(super) fn borrow<R>(
    source: Raw,
    f: impl FnOnce(BorrowedSocket<'_>) -> io::Result<R>,
) -> io::Result<R> {
    // SAFETY: it came from a live socket, which stays open until it is deleted from the poller.
    f(unsafe { BorrowedSocket::borrow_raw(source) })
}

/// Reads from a stream socket into `buf`, and returns the count.
pub(crate) fn recv(source: &impl AsSource, buf: &mut ReadBuf<'_>) -> io::Result<usize> {
    // SAFETY: `recv` de-initialises nothing.
    let room = unsafe { buf.unfilled_mut() };
    let length = i32::try_from(room.len()).unwrap_or(i32::MAX);
    // SAFETY: the slice has room for `length` bytes.
    let result = unsafe { winsock::recv(raw(source) as _, room.as_mut_ptr().cast(), length, 0) };
    let Ok(count) = usize::try_from(result) else {
        let error = io::Error::last_os_error();
        // After our own shutdown Unix reports the end of the stream, and so does std here.
        return if error.raw_os_error() == Some(winsock::WSAESHUTDOWN) {
            Ok(0)
        } else {
            Err(error)
        };
    };
    // SAFETY: `recv` wrote that many bytes.
    unsafe { buf.assume_init(count) };
    buf.advance(count);
    Ok(count)
}

/// Asks the kernel what `source` is ready for now. Finds nothing where it cannot tell.
pub(crate) fn probe(source: Raw, interest: Interest) -> Ready {
    let mut entry = winsock::WSAPOLLFD { fd: source as _, events: 0, revents: 0 };
    if interest.is_readable() {
        entry.events |= winsock::POLLRDNORM;
    }
    if interest.is_writable() {
        entry.events |= winsock::POLLWRNORM;
    }
    // SAFETY: the pointer is to one entry, as the count says.
    unsafe { winsock::WSAPoll(&mut entry, 1, 0) };
    let has = |flag: i16| entry.revents & flag != 0;
    Ready::READABLE.when(has(winsock::POLLRDNORM))
        | Ready::WRITABLE.when(has(winsock::POLLWRNORM))
        | Ready::READ_CLOSED.when(has(winsock::POLLHUP))
        | FAILED.when(has(winsock::POLLERR))
}
