//! The start and the end of a socket's life.

use std::future::poll_fn;
use std::io;
use std::net::Shutdown;

use socket2::{SockAddr, SockRef, Socket};

use crate::engine::source::Source;
use crate::io::Interest;
use crate::sys::net as sys;
use crate::sys::poll::AsSource;

/// Connects a non-blocking stream socket to `addr`.
pub(crate) async fn connect<T: From<Socket> + AsSource>(
    socket: Socket,
    addr: impl Into<SockAddr>,
) -> io::Result<Source<T>> {
    // Connect before registering: an unconnected socket would be reported as hung up.
    sys::start_connect(&socket, &addr.into())?;
    let source = Source::new(T::from(socket), Interest::READABLE | Interest::WRITABLE)?;
    poll_fn(|cx| source.poll_write_ready(cx)).await?;
    match SockRef::from(source.get_ref()).take_error()? {
        Some(error) => Err(error),
        None => Ok(source),
    }
}

/// Tells the peer that no more data will come. A peer that has already gone needs no telling.
pub(crate) fn shut_down_writing(socket: &impl AsSource) -> io::Result<()> {
    match SockRef::from(socket).shutdown(Shutdown::Write) {
        Err(error) if error.kind() == io::ErrorKind::NotConnected => Ok(()),
        result => result,
    }
}

/// Links a `struct { io: Source<$std> }` to the std socket inside it: conversions, `Debug`, and
/// access to the descriptor.
macro_rules! std_conversions {
    ($type:ty, $std:ty, $interest:expr) => {
        $crate::net::shared::scoped! {
            impl $type {
                /// Takes over a socket that was set up through the standard library or `socket2`.
                ///
                /// The socket must be in non-blocking mode, or each operation would stall a worker.
                ///
                /// [`TcpListener`](crate::net::TcpListener) has an example.
                ///
                /// # Panics
                ///
                /// Panics if the socket is in blocking mode, in debug builds on Unix. Building with
                /// `--cfg tokio_allow_from_blocking_fd` turns that check off.
                #[track_caller]
                #[inline]
                pub fn from_std(socket: $std) -> io::Result<Self> {
                    $crate::sys::net::debug_assert_nonblocking(&SockRef::from(&socket))?;
                    Ok(Self { io: Source::new(socket, $interest)? })
                }

                /// Turns this into the standard library's socket, still in non-blocking mode.
                #[inline]
                pub fn into_std(self) -> io::Result<$std> {
                    self.io.into_inner()
                }

                /// Wraps a socket of our own making. The poller learns of it when it first blocks.
                #[track_caller]
                pub(super) fn from_socket(socket: socket2::Socket) -> io::Result<Self> {
                    Ok(Self { io: Source::lazy(socket.into())? })
                }
            }

            impl TryFrom<$std> for $type {
                type Error = io::Error;

                /// The same as [`from_std`](Self::from_std).
                #[track_caller]
                #[inline]
                fn try_from(socket: $std) -> io::Result<Self> {
                    Self::from_std(socket)
                }
            }

            impl std::fmt::Debug for $type {
                #[inline]
                fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                    self.io.get_ref().fmt(f)
                }
            }

            $crate::sys::net::lend_socket!($type, self => self.io.get_ref());
        }
    };
}

pub(crate) use std_conversions;
