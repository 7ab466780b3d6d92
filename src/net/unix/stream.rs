use std::io;
use std::os::fd::AsFd;
use std::os::unix::net;
use std::path::Path;

use socket2::{Domain, Type};

use super::{SocketAddr, UCred};
use crate::engine::source::Source;
use crate::io::Ready;
use crate::net::shared::{
    async_read, async_write, connect, halves, methods, shut_down_writing, std_conversions,
};
use crate::sys::net as sys;

/// A connection over a Unix socket.
///
/// It is used as a [`TcpStream`](crate::net::TcpStream) is. Shutting it down ends the outgoing
/// direction only. Dropping it closes both.
///
/// # Examples
///
/// ```
/// use tokaido::io::{AsyncReadExt, AsyncWriteExt};
/// use tokaido::net::UnixStream;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let (mut near, mut far) = UnixStream::pair()?;
/// near.write_u8(1).await?;
/// assert_eq!(far.read_u8().await?, 1);
/// # Ok(())
/// # }
/// ```
pub struct UnixStream {
    pub(super) io: Source<net::UnixStream>,
}

impl UnixStream {
    /// Connects to the listener at `path`. On Linux a leading NUL marks an abstract name.
    ///
    /// If the listener's backlog is full it fails, on Linux with `WouldBlock`.
    ///
    /// It fails with `NotFound` if there is no such file, and with `ConnectionRefused` if the file
    /// is there but nothing listens on it.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future closes the socket. The peer may already have seen the connection.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::io::ErrorKind;
    /// use tokaido::io::{AsyncReadExt, AsyncWriteExt};
    /// use tokaido::net::{UnixListener, UnixStream};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("service.sock");
    /// assert_eq!(UnixStream::connect(&path).await.unwrap_err().kind(), ErrorKind::NotFound);
    ///
    /// let listener = UnixListener::bind(&path)?;
    /// let mut client = UnixStream::connect(&path).await?;
    /// listener.accept().await?.0.write_u8(1).await?;
    /// assert_eq!(client.read_u8().await?, 1);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn connect<P: AsRef<Path>>(path: P) -> io::Result<UnixStream> {
        let addr = SocketAddr::from_path(path.as_ref())?;
        Self::connect_addr(&addr).await
    }

    /// Like [`connect`](Self::connect), but takes an address.
    pub async fn connect_addr(socket_addr: &SocketAddr) -> io::Result<UnixStream> {
        let socket = sys::open(Domain::UNIX, Type::STREAM)?;
        let addr = socket_addr.to_raw()?;
        Ok(Self { io: connect(socket, addr).await? })
    }

    /// Makes two unnamed sockets that are connected to each other.
    ///
    /// # Examples
    ///
    /// A pair stands in for a connection in a test, with no path or port to choose.
    ///
    /// ```
    /// use tokaido::io::{AsyncReadExt, AsyncWriteExt};
    /// use tokaido::net::UnixStream;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (mut client, mut server) = UnixStream::pair()?;
    /// client.write_u32(7).await?;
    /// assert_eq!(server.read_u32().await?, 7);
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn pair() -> io::Result<(UnixStream, UnixStream)> {
        let (first, second) = sys::open_pair(Type::STREAM)?;
        let (first, second) = (Self::from_socket(first)?, Self::from_socket(second)?);
        first.io.assume_ready(Ready::WRITABLE);
        second.io.assume_ready(Ready::WRITABLE);
        Ok((first, second))
    }

    /// Returns the identity that the peer had when it connected, listened or made the pair.
    ///
    /// It works on Linux, Android, Redox, illumos, Solaris, Apple's systems and the BSDs. Elsewhere
    /// it is `Unsupported`.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::UnixStream;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (near, _far) = UnixStream::pair()?;
    /// let peer = near.peer_cred()?;
    /// assert!(peer.pid().is_none_or(|pid| pid as u32 == std::process::id()));
    /// # Ok(())
    /// # }
    /// ```
    pub fn peer_cred(&self) -> io::Result<UCred> {
        UCred::of_peer(self.as_fd())
    }

    fn end_writing(&mut self) -> io::Result<()> {
        shut_down_writing(self)
    }
}

std_conversions!(UnixStream, net::UnixStream, Interest::READABLE | Interest::WRITABLE);

methods! {
    UnixStream, self => self.io;
    readiness: ready, readable, writable, poll_read_ready, poll_write_ready, custom_io;
    stream: try_read, try_write;
    options: local_addr(SocketAddr), peer_addr(SocketAddr), take_error;
}

async_read!(UnixStream, self => self.io, poll_recv_local, socket: io);
async_write!(UnixStream, self => self.io, socket: io);
halves!(UnixStream, SocketAddr, poll_recv_local);

impl AsRef<Self> for UnixStream {
    fn as_ref(&self) -> &Self {
        self
    }
}

#[cfg(feature = "io-util")]
impl crate::net::receive::ReadInto for net::UnixStream {
    fn read_into(&self, buf: &mut crate::io::ReadBuf<'_>) -> io::Result<usize> {
        crate::sys::poll::recv(self, buf)
    }
}
