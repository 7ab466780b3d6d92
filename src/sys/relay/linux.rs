//! Peek, send, and then discard what was sent. TCP discards without a copy.

#![allow(unsafe_code)]

use std::cell::Cell;
use std::io::{self, ErrorKind};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};

use libc::c_int;

use super::{LARGEST_PIECE, Relayed};
use crate::sys::check;

const PAGE: usize = 4096;

thread_local! {
    /// It holds nothing between two calls of [`relay`], so it serves all of a thread's copies.
    static BUFFER: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

#[derive(Clone, Copy)]
pub(crate) struct Socket<'a>(BorrowedFd<'a>);

/// Whether [`relay`] has the effect of reads and writes on these two.
///
/// The kernel is asked, since `from_std` takes any descriptor. A socket that keeps messages apart
/// would show the size of each piece, and a peek offset would skip bytes.
pub(crate) fn can_relay(from: Socket<'_>, to: Socket<'_>) -> bool {
    let has_no_peek_offset = || match from.option(libc::SO_PEEK_OFF) {
        Ok(offset) => offset < 0,
        // TCP has had the option since Linux 6.9.
        Err(error) => matches!(error.raw_os_error(), Some(libc::EOPNOTSUPP | libc::ENOPROTOOPT)),
    };
    from.is_tcp() && (to.is_tcp() || to.is_unix_stream()) && has_no_peek_offset()
}

/// Moves up to `most` of the bytes that are waiting in `from`.
///
/// Nothing moved does not say why. The end of the stream and a wait are left to ordinary calls.
pub(crate) fn relay(from: Socket<'_>, to: Socket<'_>, most: usize) -> io::Result<Relayed> {
    let with_buffer = |slot: &Cell<Vec<u8>>| {
        let mut buffer = slot.take();
        if buffer.is_empty() {
            // Unlike `resize`, this touches no page.
            buffer = vec![0; LARGEST_PIECE + 2 * PAGE];
        }
        // The kernel's buffers tend to start where a page does, and AMD's processors copy at less
        // than half their speed between places that lie almost alike in their pages.
        let start = buffer.as_ptr().align_offset(PAGE) + PAGE / 2;
        let relayed = relay_through(&mut buffer[start..][..most], from, to);
        slot.set(buffer);
        relayed
    };
    BUFFER.try_with(with_buffer).unwrap_or_else(|_| Ok(Relayed::default()))
}

fn relay_through(buffer: &mut [u8], from: Socket<'_>, to: Socket<'_>) -> io::Result<Relayed> {
    let offered = or_nothing(from.recv(buffer, libc::MSG_PEEK))?;
    if offered == 0 {
        return Ok(Relayed::default());
    }
    let sent = or_nothing(to.send(&buffer[..offered]))?;
    discard(from, &mut buffer[..sent])?;
    Ok(Relayed { offered, sent })
}

/// Takes as many bytes out of `from` as `scratch` has. A peek has just seen them.
fn discard(from: Socket<'_>, mut scratch: &mut [u8]) -> io::Result<()> {
    // The first call does it, unless a sandbox refuses the flag or a signal arrives at TCP's urgent
    // mark. Kernel TLS ignores the flag and copies, so the buffer is a real one.
    for flags in [libc::MSG_TRUNC, 0, 0] {
        if !scratch.is_empty() {
            let count = or_nothing(from.recv(scratch, flags))?;
            scratch = &mut scratch[count..];
        }
    }
    Ok(())
}

/// Counts a call that would wait, or that a sandbox refuses, as one that has moved nothing. Any
/// other error has to be passed on, since a socket tells it only once.
fn or_nothing(result: io::Result<usize>) -> io::Result<usize> {
    match result {
        Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {
            Ok(0)
        }
        Err(error) if matches!(error.raw_os_error(), Some(libc::EPERM | libc::ENOSYS)) => Ok(0),
        result => result,
    }
}

impl<'a> Socket<'a> {
    pub(crate) fn of(socket: &'a impl AsFd) -> Option<Self> {
        Some(Self(socket.as_fd()))
    }

    fn is_tcp(self) -> bool {
        self.has(libc::SO_PROTOCOL, libc::IPPROTO_TCP) && self.has(libc::SO_TYPE, libc::SOCK_STREAM)
    }

    fn is_unix_stream(self) -> bool {
        self.has(libc::SO_DOMAIN, libc::AF_UNIX) && self.has(libc::SO_TYPE, libc::SOCK_STREAM)
    }

    fn has(self, option: c_int, value: c_int) -> bool {
        self.option(option).is_ok_and(|found| found == value)
    }

    fn option(self, name: c_int) -> io::Result<c_int> {
        let (mut value, mut size): (c_int, _) = (0, size_of::<c_int>() as libc::socklen_t);
        let into = (&raw mut value).cast();
        // SAFETY: `into` is valid for writes of `size` bytes.
        check(unsafe {
            libc::getsockopt(self.0.as_raw_fd(), libc::SOL_SOCKET, name, into, &mut size)
        })?;
        Ok(value)
    }

    fn recv(self, into: &mut [u8], flags: c_int) -> io::Result<usize> {
        let (fd, flags) = (self.0.as_raw_fd(), flags | libc::MSG_DONTWAIT);
        // SAFETY: the pointer and the length are one slice's.
        count(unsafe { libc::recv(fd, into.as_mut_ptr().cast(), into.len(), flags) })
    }

    fn send(self, bytes: &[u8]) -> io::Result<usize> {
        let (fd, flags) = (self.0.as_raw_fd(), libc::MSG_NOSIGNAL | libc::MSG_DONTWAIT);
        // SAFETY: the pointer and the length are one slice's.
        count(unsafe { libc::send(fd, bytes.as_ptr().cast(), bytes.len(), flags) })
    }
}

fn count(status: isize) -> io::Result<usize> {
    usize::try_from(status).map_err(|_| io::Error::last_os_error())
}
