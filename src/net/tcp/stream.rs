use std::io;
use std::net::SocketAddr;
use std::task::{Context, Poll};

use socket2::SockRef;

use crate::engine::source::Source;
use crate::io::{Interest, ReadBuf};
use crate::net::receive::{self, Mode};
use crate::net::resolve::no_address;
use crate::net::shared::{async_read, async_write, methods, shut_down_writing, std_conversions};
use crate::net::{TcpSocket, ToSocketAddrs};

/// A TCP connection.
///
/// Read and write it through [`AsyncRead`](crate::io::AsyncRead) and
/// [`AsyncWrite`](crate::io::AsyncWrite), or from a shared reference with [`ready`](Self::ready)
/// and the `try_` methods. Shutting it down ends the outgoing direction only. Dropping it closes
/// both.
///
/// # Common mistakes
///
/// - TCP carries bytes, not messages. One write may arrive as several reads, and several writes as
///   one. Send a length first, or end each message with a delimiter.
/// - A read of zero bytes means that the peer has finished sending. A loop that ignores it spins.
/// - `write` may take only a part of its bytes. Use `write_all`.
/// - A peer that vanishes sends no notice, and a read then waits forever. Put a
///   [`timeout`](crate::time::timeout()) around it.
/// - Each read and write is a system call. Wrap the stream in a [`BufReader`](crate::io::BufReader)
///   or a [`BufWriter`](crate::io::BufWriter) if they are small.
///
/// # Examples
///
/// ```
/// use tokaido::io::{AsyncReadExt, AsyncWriteExt};
/// use tokaido::net::{TcpListener, TcpStream};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let listener = TcpListener::bind("127.0.0.1:0").await?;
/// let mut client = TcpStream::connect(listener.local_addr()?).await?;
/// client.write_all(b"request").await?;
/// client.shutdown().await?;
///
/// let (mut server, _) = listener.accept().await?;
/// let mut request = Vec::new();
/// server.read_to_end(&mut request).await?;
/// assert_eq!(request, b"request");
/// # Ok(())
/// # }
/// ```
///
/// Messages with a length in front. Check the length before you allocate for it:
///
/// ```
/// use std::io::ErrorKind;
/// use tokaido::io::{AsyncReadExt, AsyncWriteExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let listener = tokaido::net::TcpListener::bind("127.0.0.1:0").await?;
/// # let mut client = tokaido::net::TcpStream::connect(listener.local_addr()?).await?;
/// # let (mut server, _) = listener.accept().await?;
/// client.set_nodelay(true)?;
/// client.write_u32(5).await?;
/// client.write_all(b"hello").await?;
///
/// let length = server.read_u32().await?;
/// if length > 64 * 1024 {
///     return Err(ErrorKind::InvalidData.into());
/// }
/// let mut message = vec![0; length as usize];
/// server.read_exact(&mut message).await?;
/// assert_eq!(message, b"hello");
/// # Ok(())
/// # }
/// ```
///
/// Messages that are lines:
///
/// ```
/// use tokaido::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let listener = tokaido::net::TcpListener::bind("127.0.0.1:0").await?;
/// # let mut client = tokaido::net::TcpStream::connect(listener.local_addr()?).await?;
/// # let (mut server, _) = listener.accept().await?;
/// client.write_all(b"PING\r\nQUIT\r\n").await?;
///
/// let mut lines = BufReader::new(server).lines();
/// assert_eq!(lines.next_line().await?.as_deref(), Some("PING"));
/// assert_eq!(lines.next_line().await?.as_deref(), Some("QUIT"));
/// # Ok(())
/// # }
/// ```
pub struct TcpStream {
    pub(super) io: Source<std::net::TcpStream>,
}

impl TcpStream {
    /// Connects to the first address of `addr` that answers, or returns the last error.
    ///
    /// The addresses are tried one after another. To set options first, use [`TcpSocket`].
    ///
    /// # Errors
    ///
    /// The usual one is `ConnectionRefused`, if nothing listens on the port. A host that does not
    /// answer gives `TimedOut` only after the system's limit, which can be minutes, so set a limit
    /// of your own.
    ///
    /// # Cancel safety
    ///
    /// Dropping the future closes the socket. The peer may already have seen the connection.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::net::TcpStream;
    /// use tokaido::time::{Duration, timeout};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let listener = tokaido::net::TcpListener::bind("127.0.0.1:0").await?;
    /// # let address = listener.local_addr()?;
    /// let stream = timeout(Duration::from_secs(60), TcpStream::connect(address)).await??;
    /// assert_eq!(stream.peer_addr()?, address);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn connect<A: ToSocketAddrs>(addr: A) -> io::Result<TcpStream> {
        let mut last_error = None;
        for addr in addr.sealed_endpoint().resolve().await? {
            match async { TcpSocket::for_address(addr)?.connect(addr).await }.await {
                Ok(stream) => return Ok(stream),
                Err(error) => last_error = Some(error),
            }
        }
        Err(last_error.unwrap_or_else(no_address))
    }

    /// Waits for data and copies it into `buf`, leaving it for the next read. Returns the count of
    /// bytes, which is zero at the end of the stream.
    ///
    /// It returns at once while any data is unread, so a loop that peeks until more has arrived
    /// spins.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe: peeking consumes nothing.
    ///
    /// # Examples
    ///
    /// The first byte tells TLS from plain text:
    ///
    /// ```
    /// use tokaido::io::{AsyncReadExt, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let listener = tokaido::net::TcpListener::bind("127.0.0.1:0").await?;
    /// # let mut client = tokaido::net::TcpStream::connect(listener.local_addr()?).await?;
    /// # let (mut server, _) = listener.accept().await?;
    /// client.write_all(b"GET /").await?;
    ///
    /// let mut first = [0];
    /// server.peek(&mut first).await?;
    /// assert_ne!(first, [0x16]);
    /// assert_eq!(server.read_u8().await?, b'G'); // It is still there.
    /// # Ok(())
    /// # }
    /// ```
    pub async fn peek(&self, buf: &mut [u8]) -> io::Result<usize> {
        let peek = || receive::recv(&SockRef::from(self), &mut *buf, Mode::Peek);
        self.io.async_io(Interest::READABLE, peek).await
    }

    /// The polling form of [`peek`](Self::peek).
    ///
    /// All `poll_` methods that read share one waker: only the latest caller is woken.
    #[inline]
    pub fn poll_peek(
        &self,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<usize>> {
        self.io.poll_read_with(cx, || receive::recv(&SockRef::from(self), &mut *buf, Mode::Peek))
    }

    fn end_writing(&mut self) -> io::Result<()> {
        shut_down_writing(self)
    }
}

#[cfg(any(
    target_os = "linux",
    target_os = "android",
    target_os = "fuchsia",
    target_os = "cygwin"
))]
impl TcpStream {
    /// Returns the value that [`set_quickack`](Self::set_quickack) sets.
    pub fn quickack(&self) -> io::Result<bool> {
        SockRef::from(self).tcp_quickack()
    }

    /// Sets whether acknowledgements go out without delay (`TCP_QUICKACK`). The system changes
    /// this again by itself, as traffic goes on.
    pub fn set_quickack(&self, quickack: bool) -> io::Result<()> {
        SockRef::from(self).set_tcp_quickack(quickack)
    }
}

std_conversions!(TcpStream, std::net::TcpStream, Interest::READABLE | Interest::WRITABLE);

methods! {
    TcpStream, self => self.io;
    readiness: ready, readable, writable, poll_read_ready, poll_write_ready, custom_io;
    stream: try_read, try_write;
    options: local_addr(SocketAddr), peer_addr(SocketAddr), take_error, nodelay, linger, ttl;
}

async_read!(TcpStream, self => self.io, poll_recv, socket: io);
async_write!(TcpStream, self => self.io, socket: io);

impl AsRef<Self> for TcpStream {
    fn as_ref(&self) -> &Self {
        self
    }
}
