//! Sockets and pipes on Windows.

pub(crate) mod pipe;

use std::io;

use socket2::{Domain, SockAddr, Socket, Type};

/// Here `SO_REUSEADDR` would let a listener take a port that another is using.
pub(crate) const LISTENERS_REUSE_ADDRESS: bool = false;

/// Opens a non-blocking socket that child processes do not inherit.
pub(crate) fn open(domain: Domain, kind: Type) -> io::Result<Socket> {
    let socket = Socket::new(domain, kind, None)?;
    socket.set_nonblocking(true)?;
    Ok(socket)
}

pub(crate) fn accept(listener: &Socket) -> io::Result<(Socket, SockAddr)> {
    // The new socket takes its non-blocking mode from the listener.
    listener.accept()
}

/// Starts to connect. The socket turns writable when the outcome is known.
pub(crate) fn start_connect(socket: &Socket, addr: &SockAddr) -> io::Result<()> {
    match socket.connect(addr) {
        Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(()),
        result => result,
    }
}

/// Checks nothing: Windows does not tell a socket's mode.
pub(crate) fn debug_assert_nonblocking(_: &Socket) -> io::Result<()> {
    Ok(())
}

/// Implements the traits that borrow a type's socket.
macro_rules! lend_socket {
    ($type:ty, $self:ident => $inner:expr) => {
        impl std::os::windows::io::AsSocket for $type {
            #[inline]
            fn as_socket(&$self) -> std::os::windows::io::BorrowedSocket<'_> {
                $inner.as_socket()
            }
        }

        impl std::os::windows::io::AsRawSocket for $type {
            #[inline]
            fn as_raw_socket(&$self) -> std::os::windows::io::RawSocket {
                $inner.as_raw_socket()
            }
        }
    };
}

/// Implements the traits that move a socket into and out of a `struct { socket: Socket }`.
macro_rules! trade_socket {
    ($type:ty) => {
        #[allow(unsafe_code)]
        impl std::os::windows::io::FromRawSocket for $type {
            /// Takes over a socket, which must be in non-blocking mode.
            unsafe fn from_raw_socket(socket: std::os::windows::io::RawSocket) -> Self {
                // SAFETY: the caller hands over an open socket that nothing else owns.
                Self { socket: unsafe { socket2::Socket::from_raw_socket(socket) } }
            }
        }

        impl std::os::windows::io::IntoRawSocket for $type {
            fn into_raw_socket(self) -> std::os::windows::io::RawSocket {
                self.socket.into_raw_socket()
            }
        }
    };
}

pub(crate) use {lend_socket, trade_socket};
