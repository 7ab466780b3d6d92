//! Sockets and pipes: what differs between systems.

use std::io;

use socket2::Socket;

#[cfg(unix)]
mod unix;
#[cfg(unix)]
pub(crate) use unix::*;

#[cfg(windows)]
mod windows;
#[cfg(windows)]
pub(crate) use windows::*;

/// Starts to listen. Each system lowers a backlog that is over its limit.
pub(crate) fn listen(socket: &Socket, backlog: u32) -> io::Result<()> {
    socket.listen(backlog.try_into().unwrap_or(i32::MAX))
}

/// Ends a connection at both ends. On Linux the peer sees a reset, and elsewhere the stream's end.
pub(crate) fn reset(stream: &std::net::TcpStream) {
    #[cfg(target_os = "linux")]
    {
        // An address of zeros is of the family `AF_UNSPEC`.
        let storage = socket2::SockAddrStorage::zeroed();
        let len = storage.size_of();
        #[allow(unsafe_code)]
        // SAFETY: all of the storage is initialised, and that family needs no more.
        let nowhere = unsafe { socket2::SockAddr::new(storage, len) };
        _ = socket2::SockRef::from(stream).connect(&nowhere);
        _ = stream.take_error();
    }
    // Later reads then find the end, as they do after a real reset.
    _ = stream.shutdown(std::net::Shutdown::Both);
}

/// Declares items on the systems that have `IP_TOS`.
macro_rules! with_tos {
    ($($item:item)*) => {$(
        #[cfg(not(any(
            target_os = "fuchsia",
            target_os = "haiku",
            target_os = "illumos",
            target_os = "redox",
            target_os = "solaris",
        )))]
        $item
    )*};
}

/// Declares items on the systems that have `IPV6_TCLASS`.
macro_rules! with_tclass {
    ($($item:item)*) => {$(
        #[cfg(any(
            target_os = "android",
            target_os = "cygwin",
            target_os = "dragonfly",
            target_os = "freebsd",
            target_os = "fuchsia",
            target_os = "linux",
            target_os = "macos",
            target_os = "netbsd",
            target_os = "openbsd",
        ))]
        $item
    )*};
}

/// Declares items on the systems that have `SO_REUSEPORT`.
macro_rules! with_reuseport {
    ($($item:item)*) => {$(
        #[cfg(all(unix, not(any(
            target_os = "cygwin",
            target_os = "illumos",
            target_os = "nuttx",
            target_os = "solaris",
        ))))]
        $item
    )*};
}

pub(crate) use {with_reuseport, with_tclass, with_tos};
