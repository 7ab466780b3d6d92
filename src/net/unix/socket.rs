use std::io;
use std::path::Path;

use socket2::{Domain, SockAddr, Socket, Type};

use super::mode_t;
use crate::net::shared::connect;
use crate::net::{UnixDatagram, UnixListener, UnixStream};
use crate::sys::net as sys;

/// A Unix socket that is not in use yet, so that it can be set up first.
///
/// # Examples
///
/// A client with an address of its own:
///
/// ```
/// use tokaido::net::{UnixListener, UnixSocket};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let (server_path, client_path) = (folder.path().join("s"), folder.path().join("c"));
/// let listener = UnixListener::bind(&server_path)?;
///
/// let client = UnixSocket::new_stream()?;
/// client.bind(&client_path)?;
/// let _stream = client.connect(&server_path).await?;
///
/// let (_, peer) = listener.accept().await?;
/// assert_eq!(peer.as_pathname(), Some(&*client_path));
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct UnixSocket {
    socket: Socket,
}

impl UnixSocket {
    /// Opens a socket for [`listen`](Self::listen) or [`connect`](Self::connect).
    pub fn new_stream() -> io::Result<UnixSocket> {
        Ok(Self { socket: sys::open(Domain::UNIX, Type::STREAM)? })
    }

    /// Opens a socket for [`datagram`](Self::datagram).
    pub fn new_datagram() -> io::Result<UnixSocket> {
        Ok(Self { socket: sys::open(Domain::UNIX, Type::DGRAM)? })
    }

    /// Sets the permissions that [`bind`](Self::bind) creates the file with, less the umask.
    ///
    /// Unlike a later `chmod`, this leaves no moment in which others can connect. It fails once the
    /// socket is bound to a path.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::os::unix::fs::MetadataExt;
    /// use tokaido::net::UnixSocket;
    /// use tokaido::net::unix::Permissions;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("private.sock");
    /// let socket = UnixSocket::new_stream()?;
    /// socket.set_permissions(Permissions::from_mode(0o600))?;
    /// socket.bind(&path)?;
    /// assert_eq!(std::fs::metadata(&path)?.mode() & 0o077, 0);
    /// # Ok(())
    /// # }
    /// ```
    #[cfg(any(target_os = "linux", target_os = "android"))]
    pub fn set_permissions(&self, perm: Permissions) -> io::Result<()> {
        if self.socket.local_addr()?.as_pathname().is_some() {
            return Err(io::Error::other("set_permissions cannot be called on a bound socket"));
        }
        sys::local::set_mode(&self.socket, perm.mode)
    }

    /// Gives the socket the address `path`, which must not exist yet.
    pub fn bind(&self, path: impl AsRef<Path>) -> io::Result<()> {
        self.socket.bind(&SockAddr::unix(path)?)
    }

    /// Starts to listen, with room for `backlog` connections that are not accepted yet. It fails on
    /// a datagram socket.
    #[track_caller]
    pub fn listen(self, backlog: u32) -> io::Result<UnixListener> {
        let socket = self.unless(Type::DGRAM, "listen cannot be called on a datagram socket")?;
        sys::listen(&socket, backlog)?;
        UnixListener::from_socket(socket)
    }

    /// Connects to the listener at `path`. It fails on a datagram socket.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future closes the socket. The peer may already have seen the connection.
    pub async fn connect(self, path: impl AsRef<Path>) -> io::Result<UnixStream> {
        let socket = self.unless(Type::DGRAM, "connect cannot be called on a datagram socket")?;
        let addr = SockAddr::unix(path)?;
        Ok(UnixStream { io: connect(socket, addr).await? })
    }

    /// Makes the socket ready to send and receive datagrams. It fails on a stream socket.
    #[track_caller]
    pub fn datagram(self) -> io::Result<UnixDatagram> {
        let socket = self.unless(Type::STREAM, "datagram cannot be called on a stream socket")?;
        UnixDatagram::from_socket(socket)
    }

    /// Gives up the socket, unless it is of the `wrong` kind.
    fn unless(self, wrong: Type, complaint: &'static str) -> io::Result<Socket> {
        if self.socket.r#type()? == wrong {
            return Err(io::Error::other(complaint));
        }
        Ok(self.socket)
    }
}

sys::lend_socket!(UnixSocket, self => self.socket);
sys::trade_socket!(UnixSocket);

/// The permissions of a Unix socket's file, for `UnixSocket::set_permissions`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Permissions {
    mode: mode_t,
}

impl Permissions {
    /// Makes permissions from mode bits, such as `0o600`.
    pub fn from_mode(mode: mode_t) -> Permissions {
        Self { mode }
    }

    /// Returns the mode bits.
    pub fn mode(&self) -> mode_t {
        self.mode
    }
}
