//! Descriptors on Unix, and poll(2)'s flags.

#![allow(unsafe_code)]

use std::io;
use std::mem::MaybeUninit;
pub(crate) use std::os::fd::{AsFd as AsSource, RawFd as Raw};
use std::os::fd::{AsRawFd, BorrowedFd};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use libc::{c_int, c_short, pollfd};

use super::{FAILED, Interest, Ready};
use crate::sys::check;
use crate::sys::io::ReadBuf;

#[cfg(any(target_os = "linux", target_os = "android", target_os = "freebsd"))]
const POLLRDHUP: c_short = libc::POLLRDHUP;
#[cfg(not(any(target_os = "linux", target_os = "android", target_os = "freebsd")))]
const POLLRDHUP: c_short = 0;

/// What `POLLHUP` proves. Systems without `POLLRDHUP` also set it for a half-closed stream.
const HUNG_UP: Ready =
    if POLLRDHUP == 0 { Ready(Ready::READ_CLOSED.0 | Ready::WRITABLE.0) } else { Ready::CLOSED };

#[inline]
pub(crate) fn raw(source: &impl AsSource) -> Raw {
    source.as_fd().as_raw_fd()
}

/// Lends `source` to `f`. The caller keeps it open meanwhile.
#[allow(dead_code)] // kqueue and poll(2) do not need it.
pub(super) fn borrow<R>(
    source: Raw,
    f: impl FnOnce(BorrowedFd<'_>) -> io::Result<R>,
) -> io::Result<R> {
    if source < 0 {
        return Err(io::Error::from_raw_os_error(libc::EBADF));
    }
    // SAFETY: it is not -1, and a descriptor stays open until it is deleted from the poller.
    f(unsafe { BorrowedFd::borrow_raw(source) })
}

pub(super) fn check_open(source: Raw) -> io::Result<()> {
    // SAFETY: `F_GETFD` takes no pointer, and changes nothing.
    check(unsafe { libc::fcntl(source, libc::F_GETFD) }).map(drop)
}

/// Reads from any descriptor into `buf`, and returns the count.
#[inline]
pub(crate) fn read(source: &impl AsSource, buf: &mut ReadBuf<'_>) -> io::Result<usize> {
    // SAFETY: read(2) writes within the slice, and initialises as many bytes as it returns.
    unsafe { fill(buf, |room| libc::read(raw(source), room.as_mut_ptr().cast(), room.len())) }
}

/// Like [`read`] for a socket, where it spares the kernel's file layer.
#[inline]
pub(crate) fn recv(source: &impl AsSource, buf: &mut ReadBuf<'_>) -> io::Result<usize> {
    // SAFETY: without flags recv(2) writes within the slice, and initialises as many bytes as it
    // returns.
    unsafe { fill(buf, |room| libc::recv(raw(source), room.as_mut_ptr().cast(), room.len(), 0)) }
}

/// Like [`recv`] for a Unix stream. Also tells whether the read may have stopped at a control
/// message, such as one that passes descriptors.
#[inline]
pub(crate) fn recv_local(
    source: &impl AsSource,
    buf: &mut ReadBuf<'_>,
) -> io::Result<(usize, bool)> {
    /// A sandbox has refused recvmsg(2), which tokio does not call.
    static IS_FORBIDDEN: AtomicBool = AtomicBool::new(false);

    if !cfg!(any(target_os = "linux", target_os = "android")) {
        // Such a system does not say, but kqueue tells how many bytes there were to read.
        return recv(source, buf).map(|count| (count, false));
    }
    // Miri has no recvmsg(2).
    if !cfg!(miri) && !IS_FORBIDDEN.load(Relaxed) {
        match recv_with_flags(raw(source), buf) {
            Err(error) if is_forbidden(&error) => IS_FORBIDDEN.store(true, Relaxed),
            result => return result.map(|(count, flags)| (count, flags & libc::MSG_CTRUNC != 0)),
        }
    }
    recv(source, buf).map(|count| (count, true))
}

/// Returns the count and the message's flags. The kernel discards control data, as for recv(2).
#[inline]
fn recv_with_flags(source: Raw, buf: &mut ReadBuf<'_>) -> io::Result<(usize, c_int)> {
    let mut flags = 0;
    // SAFETY: a header of zeros asks for no address and no control data. recvmsg(2) then writes
    // within the slice, and initialises as many bytes as it returns.
    let count = unsafe {
        fill(buf, |room| {
            let mut part = libc::iovec { iov_base: room.as_mut_ptr().cast(), iov_len: room.len() };
            let mut header: libc::msghdr = std::mem::zeroed();
            (header.msg_iov, header.msg_iovlen) = (&raw mut part, 1);
            let count = libc::recvmsg(source, &mut header, 0);
            flags = header.msg_flags;
            count
        })
    }?;
    Ok((count, flags))
}

/// Whether `error` is one with which sandboxes refuse a call.
fn is_forbidden(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::ENOSYS | libc::EPERM | libc::EACCES))
}

/// # Safety
///
/// `call` de-initialises nothing, and returns -1 or the number of leading bytes that it wrote.
#[inline]
unsafe fn fill(
    buf: &mut ReadBuf<'_>,
    call: impl FnOnce(&mut [MaybeUninit<u8>]) -> isize,
) -> io::Result<usize> {
    // SAFETY: `call` de-initialises nothing.
    let room = unsafe { buf.unfilled_mut() };
    // macOS refuses a longer read.
    let limit = room.len().min(c_int::MAX as usize - 1);
    let count =
        usize::try_from(call(&mut room[..limit])).map_err(|_| io::Error::last_os_error())?;
    // SAFETY: `call` wrote that many bytes.
    unsafe { buf.assume_init(count) };
    buf.advance(count);
    Ok(count)
}

/// Asks the kernel what `source` is ready for now. Finds nothing where it cannot tell.
pub(crate) fn probe(source: Raw, interest: Interest) -> Ready {
    // Miri has no ppoll(2).
    if cfg!(miri) {
        return Ready::EMPTY;
    }
    let mut entry = [request(source, interest)];
    loop {
        match poll(&mut entry, Some(Duration::ZERO)) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            _ => return readiness(entry[0].revents & !libc::POLLNVAL),
        }
    }
}

pub(super) fn request(fd: Raw, interest: Interest) -> pollfd {
    let mut events = 0;
    if interest.is_readable() {
        events |= libc::POLLIN | POLLRDHUP;
    }
    if interest.is_writable() {
        events |= libc::POLLOUT;
    }
    if interest.contains(Interest::URGENT) {
        events |= libc::POLLPRI | POLLRDHUP;
    }
    pollfd { fd, events, revents: 0 }
}

pub(super) fn readiness(revents: c_short) -> Ready {
    let has = |flags: c_short| revents & flags != 0;
    Ready::READABLE.when(has(libc::POLLIN))
        | Ready::WRITABLE.when(has(libc::POLLOUT))
        | (Ready::URGENT | Ready::READABLE).when(has(libc::POLLPRI))
        | Ready::READ_CLOSED.when(has(POLLRDHUP))
        | HUNG_UP.when(has(libc::POLLHUP))
        | FAILED.when(has(libc::POLLERR | libc::POLLNVAL))
}

#[allow(dead_code)] // A system with neither epoll nor kqueue counts in milliseconds only.
pub(super) fn timespec(duration: Duration) -> libc::timespec {
    // SAFETY: a `timespec` is integers only. Some targets give it private padding.
    let mut time: libc::timespec = unsafe { std::mem::zeroed() };
    time.tv_sec = duration.as_secs().min(i32::MAX as u64) as _;
    time.tv_nsec = duration.subsec_nanos() as _;
    time
}

/// A timeout in milliseconds: rounded up, and no longer than the kernel takes.
#[cfg(not(any(target_os = "linux", target_os = "android", target_os = "freebsd")))]
fn millis(time: Duration) -> c_int {
    time.as_nanos().div_ceil(1_000_000).min(c_int::MAX as u128) as c_int
}

/// poll(2), with a timeout that is exact.
#[cfg(any(target_os = "linux", target_os = "android", target_os = "freebsd"))]
pub(super) fn poll(entries: &mut [pollfd], timeout: Option<Duration>) -> io::Result<c_int> {
    use std::ptr;

    let timeout = timeout.map(timespec);
    let timeout = timeout.as_ref().map_or(ptr::null(), ptr::from_ref);
    // SAFETY: the pointer and length are one slice's, and the other two are valid or null.
    check(unsafe { libc::ppoll(entries.as_mut_ptr(), entries.len() as _, timeout, ptr::null()) })
}

/// poll(2), with the timeout rounded up to a millisecond.
#[cfg(not(any(target_os = "linux", target_os = "android", target_os = "freebsd")))]
pub(super) fn poll(entries: &mut [pollfd], timeout: Option<Duration>) -> io::Result<c_int> {
    let timeout = timeout.map_or(-1, millis);
    // SAFETY: the pointer and length are one slice's.
    check(unsafe { libc::poll(entries.as_mut_ptr(), entries.len() as _, timeout) })
}
