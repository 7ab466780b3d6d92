use std::net::SocketAddr;
use std::{fmt, io};

use socket2::{Domain, Socket, Type};

use crate::net::receive::Address;
use crate::net::shared::{connect, methods};
use crate::net::{TcpListener, TcpStream};
use crate::sys::net as sys;

/// A TCP socket that neither listens nor is connected yet, so that its options can be set first.
///
/// Use it to choose the backlog, the buffer sizes, keepalive, or the local address of a client.
/// Unlike [`TcpListener::bind`], it sets no option by itself, so a server on Unix should call
/// [`set_reuseaddr`](Self::set_reuseaddr).
///
/// # Examples
///
/// ```
/// use tokaido::net::TcpSocket;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let server = TcpSocket::new_v4()?;
/// server.bind(([127, 0, 0, 1], 0).into())?;
/// let listener = server.listen(16)?;
///
/// let client = TcpSocket::new_v4()?;
/// client.set_nodelay(true)?;
/// let stream = client.connect(listener.local_addr()?).await?;
/// assert!(stream.nodelay()?);
/// # Ok(())
/// # }
/// ```
pub struct TcpSocket {
    socket: Socket,
}

impl TcpSocket {
    /// Opens an IPv4 socket.
    pub fn new_v4() -> io::Result<TcpSocket> {
        Self::open(Domain::IPV4)
    }

    /// Opens an IPv6 socket.
    pub fn new_v6() -> io::Result<TcpSocket> {
        Self::open(Domain::IPV6)
    }

    pub(super) fn for_address(addr: SocketAddr) -> io::Result<Self> {
        Self::open(Domain::for_address(addr))
    }

    fn open(domain: Domain) -> io::Result<Self> {
        Ok(Self { socket: sys::open(domain, Type::STREAM)? })
    }

    /// Takes over a socket that is not connected yet, such as one set up with `socket2`. It must
    /// be in non-blocking mode.
    pub fn from_std_stream(std_stream: std::net::TcpStream) -> TcpSocket {
        Self { socket: std_stream.into() }
    }

    /// Gives the socket its local address.
    pub fn bind(&self, addr: SocketAddr) -> io::Result<()> {
        self.socket.bind(&addr.into())
    }

    /// Connects to `addr`.
    ///
    /// The address has to be of the socket's family, IPv4 or IPv6.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future closes the socket. The peer may already have seen the connection.
    ///
    /// # Examples
    ///
    /// A client with a local address of its choice:
    ///
    /// ```
    /// use tokaido::net::TcpSocket;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let listener = tokaido::net::TcpListener::bind("127.0.0.1:0").await?;
    /// let socket = TcpSocket::new_v4()?;
    /// socket.bind(([127, 0, 0, 1], 0).into())?;
    /// let local = socket.local_addr()?;
    ///
    /// let _stream = socket.connect(listener.local_addr()?).await?;
    /// assert_eq!(listener.accept().await?.1, local);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn connect(self, addr: SocketAddr) -> io::Result<TcpStream> {
        Ok(TcpStream { io: connect(self.socket, addr).await? })
    }

    /// Starts to listen, with room for `backlog` connections that are not accepted yet. The system
    /// may lower that number.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::TcpSocket;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let socket = TcpSocket::new_v4()?;
    /// #[cfg(unix)]
    /// socket.set_reuseaddr(true)?;
    /// socket.bind(([127, 0, 0, 1], 0).into())?;
    ///
    /// let listener = socket.listen(1024)?;
    /// assert_ne!(listener.local_addr()?.port(), 0);
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn listen(self, backlog: u32) -> io::Result<TcpListener> {
        sys::listen(&self.socket, backlog)?;
        TcpListener::from_socket(self.socket)
    }

    /// Returns the address that the socket is bound to. On Windows it fails before
    /// [`bind`](Self::bind).
    pub fn local_addr(&self) -> io::Result<SocketAddr> {
        SocketAddr::from_raw(&self.socket.local_addr()?)
    }

    /// Returns the value that [`set_keepalive`](Self::set_keepalive) sets.
    pub fn keepalive(&self) -> io::Result<bool> {
        self.socket.keepalive()
    }

    /// Sets whether an idle connection is probed, to find a peer that has gone (`SO_KEEPALIVE`).
    ///
    /// The first probe comes after the system's idle time, usually two hours. To shorten that, use
    /// `socket2::SockRef`.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::TcpSocket;
    ///
    /// let socket = TcpSocket::new_v4()?;
    /// socket.set_keepalive(true)?;
    /// assert!(socket.keepalive()?);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn set_keepalive(&self, keepalive: bool) -> io::Result<()> {
        self.socket.set_keepalive(keepalive)
    }

    /// Returns the value that [`set_reuseaddr`](Self::set_reuseaddr) sets.
    pub fn reuseaddr(&self) -> io::Result<bool> {
        self.socket.reuse_address()
    }

    /// Sets whether the socket may bind an address that closed connections still hold
    /// (`SO_REUSEADDR`). On Windows this also lets it take a port that is in use.
    ///
    /// Call it before [`bind`](Self::bind).
    pub fn set_reuseaddr(&self, reuseaddr: bool) -> io::Result<()> {
        self.socket.set_reuse_address(reuseaddr)
    }

    sys::with_reuseport! {
        /// Returns the value that [`set_reuseport`](Self::set_reuseport) sets.
        pub fn reuseport(&self) -> io::Result<bool> {
            self.socket.reuse_port()
        }

        /// Sets whether several sockets may listen on one port (`SO_REUSEPORT`).
        pub fn set_reuseport(&self, reuseport: bool) -> io::Result<()> {
            self.socket.set_reuse_port(reuseport)
        }
    }

    /// Returns the size of the system's send buffer. Linux reports twice the size that was set.
    pub fn send_buffer_size(&self) -> io::Result<u32> {
        Ok(self.socket.send_buffer_size()? as u32)
    }

    /// Asks for a send buffer of `size` bytes (`SO_SNDBUF`), within the system's limits.
    pub fn set_send_buffer_size(&self, size: u32) -> io::Result<()> {
        self.socket.set_send_buffer_size(size as usize)
    }

    /// Returns the size of the system's receive buffer. Linux reports twice the size that was set.
    pub fn recv_buffer_size(&self) -> io::Result<u32> {
        Ok(self.socket.recv_buffer_size()? as u32)
    }

    /// Asks for a receive buffer of `size` bytes (`SO_RCVBUF`), within the system's limits.
    ///
    /// On Linux, this stops the system from tuning the size by itself.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::TcpSocket;
    ///
    /// let socket = TcpSocket::new_v4()?;
    /// socket.set_recv_buffer_size(32 * 1024)?;
    /// assert!(socket.recv_buffer_size()? >= 32 * 1024);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn set_recv_buffer_size(&self, size: u32) -> io::Result<()> {
        self.socket.set_recv_buffer_size(size as usize)
    }
}

methods! {
    TcpSocket, self => self.socket;
    options: take_error, nodelay, linger, traffic_class, device;
}

sys::lend_socket!(TcpSocket, self => self.socket);
sys::trade_socket!(TcpSocket);

impl fmt::Debug for TcpSocket {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.socket.fmt(f)
    }
}
