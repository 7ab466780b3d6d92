use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll, ready};

use socket2::{SockAddr, SockRef, Socket};

use crate::engine::source::Source;
use crate::io::{Interest, Ready};
use crate::net::receive::Address;
use crate::net::shared::{methods, std_conversions};
use crate::net::{TcpSocket, TcpStream, ToSocketAddrs};
use crate::sys::net as sys;

/// A TCP socket that accepts connections. Dropping it closes the port.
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
pub struct TcpListener {
    io: Source<std::net::TcpListener>,
}

impl TcpListener {
    /// Listens on the first address of `addr` that can be bound, or returns the last error.
    ///
    /// With port 0 the system picks a port, which [`local_addr`](Self::local_addr) tells. The
    /// backlog is the longest that the system allows. On Unix `SO_REUSEADDR` is set, so that a
    /// restarted server gets its port back at once. For other settings, use [`TcpSocket`].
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
    /// # Cancel safety
    ///
    /// Cancel safe: if the future is dropped unfinished, no connection was accepted.
    pub async fn accept(&self) -> io::Result<(TcpStream, SocketAddr)> {
        let accept = || sys::accept(&SockRef::from(self));
        Self::adopt(self.io.async_io(Interest::READABLE, accept).await?)
    }

    /// The polling form of [`accept`](Self::accept). Only the latest task to poll is woken.
    #[inline]
    pub fn poll_accept(&self, cx: &mut Context<'_>) -> Poll<io::Result<(TcpStream, SocketAddr)>> {
        let accept = || sys::accept(&SockRef::from(self));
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
