use std::io;
use std::os::unix::net;
use std::path::Path;
use std::task::{Context, Poll, ready};

use socket2::{Domain, SockAddr, SockRef, Socket, Type};

use super::SocketAddr;
use crate::engine::chooser;
use crate::engine::source::Source;
use crate::io::{Interest, Ready};
use crate::net::UnixStream;
use crate::net::receive::Address;
use crate::net::shared::{methods, std_conversions};
use crate::sys::net as sys;

/// A Unix socket that accepts connections.
///
/// Its file stays behind when it is dropped, and must be removed before the path is bound again.
///
/// # Examples
///
/// ```
/// use tokaido::net::{UnixListener, UnixStream};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("service.sock");
/// let listener = UnixListener::bind(&path)?;
/// let _client = UnixStream::connect(&path).await?;
///
/// let (_connection, peer) = listener.accept().await?;
/// assert!(peer.is_unnamed());
/// # Ok(())
/// # }
/// ```
pub struct UnixListener {
    io: Source<net::UnixListener>,
}

impl UnixListener {
    /// Listens at `path`, which must not exist yet. On Linux a leading NUL marks an abstract name.
    ///
    /// The backlog is the longest that the system allows. For another, or to set the file's
    /// permissions, use [`UnixSocket`](crate::net::UnixSocket).
    ///
    /// # Errors
    ///
    /// Fails with `AddrInUse` if the file exists, even if nothing listens on it, and with
    /// `InvalidInput` if the path is too long for a socket address.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::io::ErrorKind;
    /// use tokaido::net::UnixListener;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("service.sock");
    /// drop(UnixListener::bind(&path)?);
    /// assert_eq!(UnixListener::bind(&path).unwrap_err().kind(), ErrorKind::AddrInUse);
    ///
    /// std::fs::remove_file(&path)?;
    /// assert!(UnixListener::bind(&path).is_ok());
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn bind<P: AsRef<Path>>(path: P) -> io::Result<UnixListener> {
        Self::bind_addr(&SocketAddr::from_path(path.as_ref())?)
    }

    /// Like [`bind`](Self::bind), but takes an address.
    #[track_caller]
    pub fn bind_addr(socket_addr: &SocketAddr) -> io::Result<UnixListener> {
        let socket = sys::open(Domain::UNIX, Type::STREAM)?;
        socket.bind(&socket_addr.to_raw()?)?;
        sys::listen(&socket, u32::MAX)?;
        Self::from_socket(socket)
    }

    /// Waits for a connection, and returns it with the peer's address.
    ///
    /// An error, such as running out of descriptors, leaves the listener usable.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: if the future is dropped unfinished, no connection was accepted.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::io::{AsyncReadExt, AsyncWriteExt};
    /// use tokaido::net::{UnixListener, UnixStream};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("control");
    /// let listener = UnixListener::bind(&path)?;
    /// UnixStream::connect(&path).await?.write_u8(1).await?;
    ///
    /// let (mut stream, peer) = listener.accept().await?;
    /// assert!(peer.is_unnamed(), "a client seldom has an address");
    /// assert_eq!(stream.read_u8().await?, 1);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn accept(&self) -> io::Result<(UnixStream, SocketAddr)> {
        let accept = || chooser::before_accept().and_then(|()| sys::accept(&SockRef::from(self)));
        Self::adopt(self.io.async_io(Interest::READABLE, accept).await?)
    }

    /// The polling form of [`accept`](Self::accept). Only the latest task to poll is woken.
    #[inline]
    pub fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(UnixStream, SocketAddr)>> {
        let accept = || chooser::before_accept().and_then(|()| sys::accept(&SockRef::from(self)));
        Poll::Ready(Self::adopt(ready!(self.io.poll_read_with(cx, accept))?))
    }

    fn adopt((socket, peer): (Socket, SockAddr)) -> io::Result<(UnixStream, SocketAddr)> {
        let stream = UnixStream::from_socket(socket)?;
        // The request has often arrived already, so the first read should not wait for an event.
        stream.io.assume_ready(Ready::READABLE | Ready::WRITABLE);
        Ok((stream, SocketAddr::from_raw(&peer)?))
    }
}

std_conversions!(UnixListener, net::UnixListener, Interest::READABLE);

methods! {
    UnixListener, self => self.io;
    options: local_addr(SocketAddr), take_error;
}
