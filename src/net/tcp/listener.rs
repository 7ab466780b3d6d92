use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll, ready};

use socket2::{SockAddr, SockRef, Socket};

use crate::engine::chooser;
use crate::engine::source::Source;
use crate::io::{Interest, Ready};
use crate::net::receive::Address;
use crate::net::shared::{methods, std_conversions};
use crate::net::{TcpSocket, TcpStream, ToSocketAddrs};
use crate::sys::net as sys;

/// A TCP socket that accepts connections. Dropping it closes the port.
///
/// The [module's documentation](crate::net#a-server) shows a whole server.
///
/// # Examples
///
/// ```
/// use tokaido::net::{TcpListener, TcpStream};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let listener = TcpListener::bind("127.0.0.1:0").await?;
/// let client = TcpStream::connect(listener.local_addr()?).await?;
///
/// let (_connection, peer) = listener.accept().await?;
/// assert_eq!(peer, client.local_addr()?);
/// # Ok(())
/// # }
/// ```
///
/// A listener from std has to be made non-blocking before [`from_std`](Self::from_std) takes it:
///
/// ```
/// use tokaido::net::{TcpListener, TcpStream};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let inherited = std::net::TcpListener::bind("127.0.0.1:0")?;
/// inherited.set_nonblocking(true)?;
/// let listener = TcpListener::from_std(inherited)?;
///
/// let client = TcpStream::connect(listener.local_addr()?).await?;
/// assert_eq!(listener.accept().await?.1, client.local_addr()?);
/// # Ok(())
/// # }
/// ```
pub struct TcpListener {
    io: Source<std::net::TcpListener>,
}

impl TcpListener {
    /// Listens on the first address of `addr` that can be bound, or returns the last error.
    ///
    /// With port 0 the system picks a port, which [`local_addr`](Self::local_addr) tells. The
    /// backlog is the longest that the system allows. On Unix `SO_REUSEADDR` is set, so that a
    /// restarted server gets its port back at once. For other settings, use [`TcpSocket`].
    ///
    /// `127.0.0.1` can be reached from this machine only, and `0.0.0.0` from every network. tokio
    /// asks for a smaller backlog.
    ///
    /// # Errors
    ///
    /// The usual ones are `AddrInUse` if another socket listens on the port, `PermissionDenied` for
    /// a port below 1024, and `AddrNotAvailable` for an address that is not this machine's.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::io::ErrorKind;
    /// use tokaido::net::TcpListener;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let listener = TcpListener::bind("127.0.0.1:0").await?;
    /// let address = listener.local_addr()?;
    /// assert_ne!(address.port(), 0);
    ///
    /// let second = TcpListener::bind(address).await;
    /// assert_eq!(second.unwrap_err().kind(), ErrorKind::AddrInUse);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn bind<A: ToSocketAddrs>(addr: A) -> io::Result<TcpListener> {
        addr.sealed_endpoint().try_each(Self::bind_to).await
    }

    fn bind_to(addr: SocketAddr) -> io::Result<Self> {
        let socket = TcpSocket::for_address(addr)?;
        if sys::LISTENERS_REUSE_ADDRESS {
            socket.set_reuseaddr(true)?;
        }
        socket.bind(addr)?;
        socket.listen(u32::MAX)
    }

    /// Waits for a connection, and returns it with the peer's address.
    ///
    /// An error leaves the listener usable. If the process is out of descriptors, each call fails
    /// at once until some are closed, so pause before the next.
    ///
    /// `accept().await?` in a server's loop is a mistake: it ends the server at the first error.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: if the future is dropped unfinished, no connection was accepted.
    ///
    /// # Examples
    ///
    /// This accepts until it is told to stop, and then lets the open connections finish:
    ///
    /// ```
    /// use tokaido::io::{AsyncReadExt, AsyncWriteExt};
    /// use tokaido::net::{TcpListener, TcpStream};
    /// use tokaido::sync::oneshot;
    /// use tokaido::task::JoinSet;
    /// use tokaido::time::{Duration, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let listener = TcpListener::bind("127.0.0.1:0").await?;
    /// let mut client = TcpStream::connect(listener.local_addr()?).await?;
    /// let (stop, mut stopped) = oneshot::channel();
    ///
    /// let server = tokaido::spawn(async move {
    ///     let mut connections = JoinSet::new();
    ///     loop {
    ///         tokaido::select! {
    ///             accepted = listener.accept() => match accepted {
    ///                 Ok((mut stream, _)) => {
    ///                     connections.spawn(async move { stream.write_u8(1).await });
    ///                 }
    ///                 Err(_) => sleep(Duration::from_millis(100)).await,
    ///             },
    ///             Some(_) = connections.join_next() => {}
    ///             _ = &mut stopped => break,
    ///         }
    ///     }
    ///     drop(listener);
    ///     while connections.join_next().await.is_some() {}
    /// });
    ///
    /// assert_eq!(client.read_u8().await?, 1);
    /// stop.send(()).unwrap();
    /// server.await?;
    /// # Ok(())
    /// # }
    /// ```
    pub async fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let accept = || chooser::before_accept().and_then(|()| sys::accept(&SockRef::from(self)));
        Self::adopt(self.io.async_io(Interest::READABLE, accept).await?)
    }

    /// The polling form of [`accept`](Self::accept). Only the latest task to poll is woken.
    ///
    /// # Examples
    ///
    /// With it, a listener becomes a `Stream` of connections:
    ///
    /// ```
    /// use futures::stream::{self, StreamExt};
    /// use tokaido::net::{TcpListener, TcpStream};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let listener = TcpListener::bind("127.0.0.1:0").await?;
    /// let client = TcpStream::connect(listener.local_addr()?).await?;
    ///
    /// let mut incoming = stream::poll_fn(|cx| listener.poll_accept(cx).map(Some));
    /// let (_stream, peer) = incoming.next().await.expect("it has no end")?;
    /// assert_eq!(peer, client.local_addr()?);
    /// # Ok(())
    /// # }
    /// ```
    #[inline]
    pub fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(TcpStream, SocketAddr)>> {
        let accept = || chooser::before_accept().and_then(|()| sys::accept(&SockRef::from(self)));
        Poll::Ready(Self::adopt(ready!(self.io.poll_read_with(cx, accept))?))
    }

    fn adopt((socket, peer): (Socket, SockAddr)) -> io::Result<(TcpStream, SocketAddr)> {
        let stream = TcpStream::from_socket(socket)?;
        // The request has often arrived already, so the first read should not wait for an event.
        stream.io.assume_ready(Ready::READABLE | Ready::WRITABLE);
        Ok((stream, SocketAddr::from_raw(&peer)?))
    }
}

std_conversions!(TcpListener, std::net::TcpListener, Interest::READABLE);

methods! {
    TcpListener, self => self.io;
    options: local_addr(SocketAddr), take_error, ttl;
}
