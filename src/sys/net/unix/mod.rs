//! Sockets and pipes on Unix.

pub(crate) mod credentials;
pub(crate) mod local;
pub(crate) mod pipe;
#[cfg(all(test, target_os = "linux", target_env = "gnu", target_arch = "x86_64"))]
mod tests;

use std::io;

use socket2::{Domain, SockAddr, Socket, Type};

use crate::sys::check;
pub(crate) use crate::sys::handle::lend_handle as lend_socket;
use crate::sys::pipe::by_flag_support;

/// Here `SO_REUSEADDR` only lets a listener ignore connections that are closing down.
pub(crate) const LISTENERS_REUSE_ADDRESS: bool = true;

// Each socket from these is non-blocking and close-on-exec. socket2 sees to the second, but for
// an accepted one.
by_flag_support! {
    atomic {
        pub(crate) fn open(domain: Domain, kind: Type) -> io::Result<Socket> {
            Socket::new(domain, kind.nonblocking(), None)
        }

        pub(crate) fn open_pair(kind: Type) -> io::Result<(Socket, Socket)> {
            Socket::pair(Domain::UNIX, kind.nonblocking(), None)
        }

        pub(crate) fn accept(listener: &Socket) -> io::Result<(Socket, SockAddr)> {
            // The seccomp policy of Android on x86 forbids `accept4`.
            if cfg!(all(target_os = "android", target_arch = "x86")) {
                return accept_stepwise(listener);
            }
            listener.accept4(libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC)
        }
    }
    stepwise {
        pub(crate) fn open(domain: Domain, kind: Type) -> io::Result<Socket> {
            nonblocking(Socket::new(domain, kind, None)?)
        }

        pub(crate) fn open_pair(kind: Type) -> io::Result<(Socket, Socket)> {
            let (first, second) = Socket::pair(Domain::UNIX, kind, None)?;
            Ok((nonblocking(first)?, nonblocking(second)?))
        }

        pub(crate) fn accept(listener: &Socket) -> io::Result<(Socket, SockAddr)> {
            accept_stepwise(listener)
        }
    }
}

/// Not socket2's `accept`, which calls `accept4` on Android.
fn accept_stepwise(listener: &Socket) -> io::Result<(Socket, SockAddr)> {
    let (socket, peer) = listener.accept_raw()?;
    socket.set_cloexec(true)?;
    Ok((nonblocking(socket)?, peer))
}

fn nonblocking(socket: Socket) -> io::Result<Socket> {
    socket.set_nonblocking(true).map(|()| socket)
}

/// Starts to connect. The socket turns writable when the outcome is known.
pub(crate) fn start_connect(socket: &Socket, addr: &SockAddr) -> io::Result<()> {
    match socket.connect(addr) {
        // Not `EAGAIN`: with that, a Unix socket says that the backlog is full, and nothing began.
        Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) => Ok(()),
        result => result,
    }
}

#[track_caller]
pub(crate) fn debug_assert_nonblocking(socket: &Socket) -> io::Result<()> {
    debug_assert!(
        cfg!(tokio_allow_from_blocking_fd) || socket.nonblocking()?,
        "Registering a blocking socket with the tokio runtime is unsupported. Call \
         `set_nonblocking(true)` on it first."
    );
    Ok(())
}

/// Implements the traits that move a descriptor into and out of a `struct { socket: Socket }`.
macro_rules! trade_socket {
    ($type:ty) => {
        #[allow(unsafe_code)]
        impl std::os::fd::FromRawFd for $type {
            /// Takes over a socket, which must be in non-blocking mode.
            unsafe fn from_raw_fd(fd: std::os::fd::RawFd) -> Self {
                // SAFETY: the caller hands over an open descriptor that nothing else owns.
                Self { socket: unsafe { socket2::Socket::from_raw_fd(fd) } }
            }
        }

        impl std::os::fd::IntoRawFd for $type {
            fn into_raw_fd(self) -> std::os::fd::RawFd {
                self.socket.into_raw_fd()
            }
        }
    };
}

pub(crate) use trade_socket;
