//! Public only because tokio has this path.

use std::io;
use std::net::Shutdown;
use std::os::unix::net;
use std::path::Path;
use std::task::{Context, Poll};

use socket2::{Domain, Type};

use super::SocketAddr;
use crate::engine::source::Source;
use crate::io::{Interest, Ready};
use crate::net::shared::{methods, std_conversions};
use crate::sys::net as sys;

/// A Unix socket that carries datagrams.
///
/// It is used as a [`UdpSocket`](crate::net::UdpSocket) is, with paths for addresses. Each method
/// takes `&self`, so tasks can share the socket in an `Arc`. The file of a bound socket stays
/// behind when it is dropped.
///
/// # Examples
///
/// ```
/// use tokaido::net::UnixDatagram;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let path = folder.path().join("log.sock");
/// let server = UnixDatagram::bind(&path)?;
/// UnixDatagram::unbound()?.send_to(b"started", &path).await?;
///
/// let mut datagram = [0; 64];
/// let length = server.recv(&mut datagram).await?;
/// assert_eq!(&datagram[..length], b"started");
/// # Ok(())
/// # }
/// ```
pub struct UnixDatagram {
    io: Source<net::UnixDatagram>,
}

impl UnixDatagram {
    /// Opens a socket at `path`, which must not exist yet.
    ///
    /// On Linux a leading NUL marks an abstract name, which tokio does not accept here.
    #[track_caller]
    pub fn bind<P: AsRef<Path>>(path: P) -> io::Result<UnixDatagram> {
        let socket = sys::open(Domain::UNIX, Type::DGRAM)?;
        socket.bind(&SocketAddr::from_path(path.as_ref())?.to_raw()?)?;
        Self::from_socket(socket)
    }

    /// Opens a socket without a name. It can send, but no reply can be addressed to it.
    #[track_caller]
    pub fn unbound() -> io::Result<UnixDatagram> {
        Self::from_socket(sys::open(Domain::UNIX, Type::DGRAM)?)
    }

    /// Makes two unnamed sockets that are connected to each other.
    ///
    /// # Examples
    ///
    /// Unlike a stream, the pair keeps messages apart:
    ///
    /// ```
    /// use tokaido::net::UnixDatagram;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (near, far) = UnixDatagram::pair()?;
    /// near.send(b"one").await?;
    /// near.send(b"three").await?;
    ///
    /// let mut datagram = [0; 64];
    /// assert_eq!(far.recv(&mut datagram).await?, 3);
    /// assert_eq!(far.recv(&mut datagram).await?, 5);
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn pair() -> io::Result<(UnixDatagram, UnixDatagram)> {
        let (first, second) = sys::open_pair(Type::DGRAM)?;
        let (first, second) = (Self::from_socket(first)?, Self::from_socket(second)?);
        first.io.assume_ready(Ready::WRITABLE);
        second.io.assume_ready(Ready::WRITABLE);
        Ok((first, second))
    }

    /// Makes the socket at `path` the peer: [`send`](Self::send) goes there, and only its datagrams
    /// are received.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::UnixDatagram;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("log.sock");
    /// let server = UnixDatagram::bind(&path)?;
    ///
    /// let client = UnixDatagram::unbound()?;
    /// client.connect(&path)?;
    /// client.send(b"started").await?;
    /// assert_eq!(server.recv(&mut [0; 64]).await?, 7);
    /// # Ok(())
    /// # }
    /// ```
    pub fn connect<P: AsRef<Path>>(&self, path: P) -> io::Result<()> {
        self.io.get_ref().connect(path)
    }

    /// Sends `buf` as one datagram to the socket at `target`, and returns the count of bytes.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: if the future is dropped unfinished, nothing was sent.
    pub async fn send_to<P: AsRef<Path>>(&self, buf: &[u8], target: P) -> io::Result<usize> {
        let send = move || self.io.get_ref().send_to(buf, &target);
        self.io.async_io(Interest::WRITABLE, send).await
    }

    /// Like [`send_to`](Self::send_to), but fails with `WouldBlock` instead of waiting.
    pub fn try_send_to<P: AsRef<Path>>(&self, buf: &[u8], target: P) -> io::Result<usize> {
        self.io.try_io(Interest::WRITABLE, || self.io.get_ref().send_to(buf, target))
    }

    /// The polling form of [`send_to`](Self::send_to). Only the latest task to poll a send is
    /// woken.
    pub fn poll_send_to<P: AsRef<Path>>(
        &self,
        cx: &mut Context<'_>,
        buf: &[u8],
        target: P,
    ) -> Poll<io::Result<usize>> {
        self.io.poll_write_with(cx, || self.io.get_ref().send_to(buf, &target))
    }

    /// Ends receiving, sending or both.
    pub fn shutdown(&self, how: Shutdown) -> io::Result<()> {
        self.io.get_ref().shutdown(how)
    }
}

std_conversions!(UnixDatagram, net::UnixDatagram, Interest::READABLE | Interest::WRITABLE);

methods! {
    UnixDatagram, self => self.io;
    datagram: send, recv(SocketAddr);
    readiness: ready, readable, writable, poll_recv_ready, poll_send_ready, custom_io;
    options: local_addr(SocketAddr), peer_addr(SocketAddr), take_error;
}
