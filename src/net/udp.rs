use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::task::{Context, Poll};

use socket2::{Domain, SockRef, Type};

use super::ToSocketAddrs;
use super::receive::Address;
use super::shared::{methods, std_conversions};
use crate::engine::source::Source;
use crate::io::Interest;
use crate::sys::net as sys;

/// A UDP socket.
///
/// It talks to any address with [`send_to`](Self::send_to) and [`recv_from`](Self::recv_from), or,
/// after [`connect`](Self::connect), to one peer with [`send`](Self::send) and
/// [`recv`](Self::recv). Each method takes `&self`, so tasks can share the socket in an `Arc`.
///
/// The address of a sender is only its claim: UDP does not check it.
///
/// Datagrams may be lost, repeated or reordered, so put a [`timeout`](crate::time::timeout())
/// around the wait for a reply. Each receive takes one whole datagram, and what does not fit in the
/// buffer is lost. A buffer of 65,536 bytes holds any.
///
/// # Examples
///
/// ```
/// use tokaido::net::UdpSocket;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let server = UdpSocket::bind("127.0.0.1:0").await?;
/// let client = UdpSocket::bind("127.0.0.1:0").await?;
/// client.send_to(b"ping", server.local_addr()?).await?;
///
/// let mut datagram = [0; 1500];
/// let (length, sender) = server.recv_from(&mut datagram).await?;
/// assert_eq!(&datagram[..length], b"ping");
/// assert_eq!(sender, client.local_addr()?);
/// # Ok(())
/// # }
/// ```
///
/// One task receives while another sends:
///
/// ```
/// use std::sync::Arc;
/// use tokaido::net::UdpSocket;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let socket = Arc::new(UdpSocket::bind("127.0.0.1:0").await?);
/// let address = socket.local_addr()?;
///
/// let sender = Arc::clone(&socket);
/// tokaido::spawn(async move { sender.send_to(b"to myself", address).await });
///
/// let mut datagram = Vec::with_capacity(1500);
/// socket.recv_buf_from(&mut datagram).await?;
/// assert_eq!(datagram, b"to myself");
/// # Ok(())
/// # }
/// ```
pub struct UdpSocket {
    io: Source<std::net::UdpSocket>,
}

impl UdpSocket {
    /// Opens a socket on the first address of `addr` that can be bound, or returns the last error.
    ///
    /// With port 0 the system picks a port, which [`local_addr`](Self::local_addr) tells.
    ///
    /// A client has to bind too, usually to `0.0.0.0:0`. A socket on `127.0.0.1` cannot reach other
    /// machines.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::UdpSocket;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let socket = UdpSocket::bind("127.0.0.1:0").await?;
    /// assert_ne!(socket.local_addr()?.port(), 0);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn bind<A: ToSocketAddrs>(addr: A) -> io::Result<UdpSocket> {
        addr.sealed_endpoint().try_each(Self::bind_to).await
    }

    fn bind_to(addr: SocketAddr) -> io::Result<Self> {
        let socket = sys::open(Domain::for_address(addr), Type::DGRAM)?;
        socket.bind(&addr.into())?;
        // Nearly every bound socket will wait for a datagram, and hardly any for room to send.
        let socket = Self::from_socket(socket)?;
        socket.io.start_watching(Interest::READABLE)?;
        Ok(socket)
    }

    /// Makes the first usable address of `addr` the peer: [`send`](Self::send) goes there, and
    /// datagrams from anywhere else are dropped. Nothing is sent to it yet.
    ///
    /// It succeeds even if nothing listens there. A later send or receive may then fail with
    /// `ConnectionRefused`, or on Windows with `ConnectionReset`.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::UdpSocket;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let server = UdpSocket::bind("127.0.0.1:0").await?;
    /// let client = UdpSocket::bind("127.0.0.1:0").await?;
    /// client.connect(server.local_addr()?).await?;
    /// client.send(b"ping").await?;
    ///
    /// let mut datagram = [0; 1500];
    /// let (_, sender) = server.recv_from(&mut datagram).await?;
    /// server.send_to(b"pong", sender).await?;
    ///
    /// let length = client.recv(&mut datagram).await?;
    /// assert_eq!(&datagram[..length], b"pong");
    /// # Ok(())
    /// # }
    /// ```
    pub async fn connect<A: ToSocketAddrs>(&self, addr: A) -> io::Result<()> {
        addr.sealed_endpoint().try_each(|addr| self.io.get_ref().connect(addr)).await
    }

    /// Sends `buf` as one datagram to the first address of `addr`, and returns the count of bytes.
    ///
    /// Success does not mean that the datagram has arrived. A host name is looked up in each call,
    /// so resolve it once with [`lookup_host`](super::lookup_host).
    ///
    /// # Errors
    ///
    /// Fails if `buf` is too long for one datagram, or if the address is of another family than the
    /// socket.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: if the future is dropped unfinished, nothing was sent.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::UdpSocket;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let server = UdpSocket::bind("127.0.0.1:0").await?;
    /// let client = UdpSocket::bind("127.0.0.1:0").await?;
    ///
    /// assert_eq!(client.send_to(b"ping", server.local_addr()?).await?, 4);
    /// assert!(client.send_to(&vec![0; 70_000], server.local_addr()?).await.is_err());
    /// # Ok(())
    /// # }
    /// ```
    pub async fn send_to<A: ToSocketAddrs>(&self, buf: &[u8], addr: A) -> io::Result<usize> {
        let Some(target) = addr.sealed_endpoint().resolve().await?.next() else {
            let message = "no addresses to send data to";
            return Err(io::Error::new(io::ErrorKind::InvalidInput, message));
        };
        self.io.async_io(Interest::WRITABLE, || self.io.get_ref().send_to(buf, target)).await
    }

    /// Like [`send_to`](Self::send_to), but fails with `WouldBlock` instead of waiting.
    #[inline]
    pub fn try_send_to(&self, buf: &[u8], target: SocketAddr) -> io::Result<usize> {
        self.io.try_io(Interest::WRITABLE, || self.io.get_ref().send_to(buf, target))
    }

    /// The polling form of [`send_to`](Self::send_to). Only the latest task to poll a send is
    /// woken.
    #[inline]
    pub fn poll_send_to(
        &self,
        cx: &mut Context<'_>,
        buf: &[u8],
        target: SocketAddr,
    ) -> Poll<io::Result<usize>> {
        self.io.poll_write_with(cx, || self.io.get_ref().send_to(buf, target))
    }

    /// Waits for a datagram and returns its sender, leaving it queued. It needs no buffer.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: peeking consumes nothing.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::UdpSocket;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let server = UdpSocket::bind("127.0.0.1:0").await?;
    /// let client = UdpSocket::bind("127.0.0.1:0").await?;
    /// client.send_to(b"ping", server.local_addr()?).await?;
    ///
    /// assert_eq!(server.peek_sender().await?, client.local_addr()?);
    /// assert_eq!(server.recv(&mut [0; 16]).await?, 4);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn peek_sender(&self) -> io::Result<SocketAddr> {
        self.io.async_io(Interest::READABLE, || self.next_sender()).await
    }

    /// Like [`peek_sender`](Self::peek_sender), but fails with `WouldBlock` instead of waiting.
    #[inline]
    pub fn try_peek_sender(&self) -> io::Result<SocketAddr> {
        self.io.try_io(Interest::READABLE, || self.next_sender())
    }

    /// The polling form of [`peek_sender`](Self::peek_sender). Only the latest task to poll for a
    /// datagram is woken.
    #[inline]
    pub fn poll_peek_sender(&self, cx: &mut Context<'_>) -> Poll<io::Result<SocketAddr>> {
        self.io.poll_read_with(cx, || self.next_sender())
    }

    fn next_sender(&self) -> io::Result<SocketAddr> {
        SocketAddr::from_raw(&SockRef::from(self).peek_sender()?)
    }
}

std_conversions!(UdpSocket, std::net::UdpSocket, Interest::READABLE | Interest::WRITABLE);

methods! {
    UdpSocket, self => self.io;
    datagram: send, recv(SocketAddr), peek(SocketAddr);
    readiness: ready, readable, writable, poll_recv_ready, poll_send_ready, custom_io;
    options: local_addr(SocketAddr), peer_addr(SocketAddr), take_error, ttl, traffic_class, device;
}

/// Broadcast and multicast.
impl UdpSocket {
    /// Returns the value that [`set_broadcast`](Self::set_broadcast) sets.
    pub fn broadcast(&self) -> io::Result<bool> {
        self.io.get_ref().broadcast()
    }

    /// Sets whether the socket may send to a broadcast address (`SO_BROADCAST`).
    ///
    /// Without it, such a send fails with `PermissionDenied`.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::UdpSocket;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let socket = UdpSocket::bind("127.0.0.1:0").await?;
    /// socket.set_broadcast(true)?;
    /// assert!(socket.broadcast()?);
    /// # Ok(())
    /// # }
    /// ```
    pub fn set_broadcast(&self, on: bool) -> io::Result<()> {
        self.io.get_ref().set_broadcast(on)
    }

    /// Returns the value that [`set_multicast_loop_v4`](Self::set_multicast_loop_v4) sets.
    pub fn multicast_loop_v4(&self) -> io::Result<bool> {
        self.io.get_ref().multicast_loop_v4()
    }

    /// Sets whether this host gets a copy of the IPv4 multicasts sent (`IP_MULTICAST_LOOP`).
    pub fn set_multicast_loop_v4(&self, on: bool) -> io::Result<()> {
        self.io.get_ref().set_multicast_loop_v4(on)
    }

    /// Returns the value that [`set_multicast_loop_v6`](Self::set_multicast_loop_v6) sets.
    pub fn multicast_loop_v6(&self) -> io::Result<bool> {
        self.io.get_ref().multicast_loop_v6()
    }

    /// Sets whether this host gets a copy of the IPv6 multicasts sent (`IPV6_MULTICAST_LOOP`).
    pub fn set_multicast_loop_v6(&self, on: bool) -> io::Result<()> {
        self.io.get_ref().set_multicast_loop_v6(on)
    }

    /// Returns the value that [`set_multicast_ttl_v4`](Self::set_multicast_ttl_v4) sets.
    pub fn multicast_ttl_v4(&self) -> io::Result<u32> {
        self.io.get_ref().multicast_ttl_v4()
    }

    /// Sets how many hops an IPv4 multicast may make (`IP_MULTICAST_TTL`). The default, 1, keeps
    /// it on the local network.
    pub fn set_multicast_ttl_v4(&self, ttl: u32) -> io::Result<()> {
        self.io.get_ref().set_multicast_ttl_v4(ttl)
    }

    /// Joins the group `multiaddr` on the interface with the address `interface`. With
    /// [`Ipv4Addr::UNSPECIFIED`] the system picks one.
    ///
    /// To receive the group's datagrams, the socket has to be bound to their port, usually on
    /// `0.0.0.0`.
    pub fn join_multicast_v4(&self, multiaddr: Ipv4Addr, interface: Ipv4Addr) -> io::Result<()> {
        self.io.get_ref().join_multicast_v4(&multiaddr, &interface)
    }

    /// Undoes [`join_multicast_v4`](Self::join_multicast_v4).
    pub fn leave_multicast_v4(&self, multiaddr: Ipv4Addr, interface: Ipv4Addr) -> io::Result<()> {
        self.io.get_ref().leave_multicast_v4(&multiaddr, &interface)
    }

    /// Joins the group `multiaddr` on the interface with the index `interface`. With 0 the system
    /// picks one.
    pub fn join_multicast_v6(&self, multiaddr: &Ipv6Addr, interface: u32) -> io::Result<()> {
        self.io.get_ref().join_multicast_v6(multiaddr, interface)
    }

    /// Undoes [`join_multicast_v6`](Self::join_multicast_v6).
    pub fn leave_multicast_v6(&self, multiaddr: &Ipv6Addr, interface: u32) -> io::Result<()> {
        self.io.get_ref().leave_multicast_v6(multiaddr, interface)
    }
}
