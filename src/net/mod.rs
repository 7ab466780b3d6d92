//! TCP, UDP and local sockets, and pipes.
//!
//! | To | Use |
//! |---|---|
//! | serve or reach a TCP port | [`TcpListener`], [`TcpStream`]; [`TcpSocket`] to set options first |
//! | exchange UDP datagrams | [`UdpSocket`] |
//! | talk to a local process on Unix | `UnixListener`, `UnixStream`, `UnixDatagram`, `unix::pipe` |
//! | talk to a local process on Windows | `windows::named_pipe` |
//!
//! A socket belongs to the runtime in which it was made, or to the global one if there was none.
//! Any task or thread may use it, until that runtime shuts down: from then on, waiting gives an
//! error. Child processes inherit no socket or pipe that this module opens.
//!
//! # Examples
//!
//! ```
//! use tokaido::io::{AsyncReadExt, AsyncWriteExt};
//! use tokaido::net::{TcpListener, TcpStream};
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let listener = TcpListener::bind("127.0.0.1:0").await?;
//! let mut client = TcpStream::connect(listener.local_addr()?).await?;
//! let (mut server, _) = listener.accept().await?;
//!
//! client.write_u32(7).await?;
//! assert_eq!(server.read_u32().await?, 7);
//! # Ok(())
//! # }
//! ```
//!
//! # A server
//!
//! A server accepts in a loop, and spawns a task for each connection, so that a slow client holds
//! up no other.
//!
//! ```
//! use tokaido::io::{AsyncReadExt, AsyncWriteExt};
//! use tokaido::net::{TcpListener, TcpStream};
//! use tokaido::time::{Duration, sleep};
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let listener = TcpListener::bind("127.0.0.1:0").await?;
//! let address = listener.local_addr()?;
//! tokaido::spawn(async move {
//!     loop {
//!         match listener.accept().await {
//!             Ok((mut stream, _)) => {
//!                 tokaido::spawn(async move {
//!                     let (mut reader, mut writer) = stream.split();
//!                     tokaido::io::copy(&mut reader, &mut writer).await
//!                 });
//!             }
//!             // The process may be out of descriptors. That passes, so go on after a pause.
//!             Err(_) => sleep(Duration::from_millis(100)).await,
//!         }
//!     }
//! });
//!
//! let mut client = TcpStream::connect(address).await?;
//! client.write_u32(7).await?;
//! assert_eq!(client.read_u32().await?, 7);
//! # Ok(())
//! # }
//! ```
//!
//! # Readiness
//!
//! `read` and `write` need `&mut` access to a stream, and hold a buffer while they wait. The other
//! way is to await `readable` or `writable`, and then to call a `try_` method. Both steps need only
//! a shared reference. Readiness is a hint, so `WouldBlock` is no failure: wait again.
//!
//! ```
//! use std::io::ErrorKind;
//! use tokaido::io::AsyncWriteExt;
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! # let listener = tokaido::net::TcpListener::bind("127.0.0.1:0").await?;
//! # let mut client = tokaido::net::TcpStream::connect(listener.local_addr()?).await?;
//! # let (mut server, _) = listener.accept().await?;
//! server.write_all(b"hello").await?;
//! drop(server);
//!
//! let mut received = Vec::new();
//! loop {
//!     client.readable().await?;
//!     let mut buffer = [0; 1024];
//!     match client.try_read(&mut buffer) {
//!         Ok(0) => break,
//!         Ok(count) => received.extend_from_slice(&buffer[..count]),
//!         Err(error) if error.kind() == ErrorKind::WouldBlock => {}
//!         Err(error) => return Err(error),
//!     }
//! }
//! assert_eq!(received, b"hello");
//! # Ok(())
//! # }
//! ```
//!
//! Writing works the same way, and may take only a part of the bytes:
//!
//! ```
//! use std::io::ErrorKind;
//! use tokaido::io::AsyncReadExt;
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! # let listener = tokaido::net::TcpListener::bind("127.0.0.1:0").await?;
//! # let mut client = tokaido::net::TcpStream::connect(listener.local_addr()?).await?;
//! # let (mut server, _) = listener.accept().await?;
//! let mut rest = &b"hello"[..];
//! while !rest.is_empty() {
//!     client.writable().await?;
//!     match client.try_write(rest) {
//!         Ok(count) => rest = &rest[count..],
//!         Err(error) if error.kind() == ErrorKind::WouldBlock => {}
//!         Err(error) => return Err(error),
//!     }
//! }
//! assert_eq!(server.read_u8().await?, b'h');
//! # Ok(())
//! # }
//! ```
//!
//! A socket nearly always has room to write. So wait for that only when you have something to send,
//! or the loop never sleeps.
//!
//! # Both directions in one task
//!
//! `ready` waits for either direction. Ask for `WRITABLE` only while there is something to send.
//!
//! ```
//! use std::io::ErrorKind;
//! use tokaido::io::Interest;
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! # let listener = tokaido::net::TcpListener::bind("127.0.0.1:0").await?;
//! # let stream = tokaido::net::TcpStream::connect(listener.local_addr()?).await?;
//! # let (mut server, _) = listener.accept().await?;
//! # tokaido::spawn(async move {
//! #     let (mut reader, mut writer) = server.split();
//! #     tokaido::io::copy(&mut reader, &mut writer).await
//! # });
//! let (mut unsent, mut echo) = (&b"ping"[..], Vec::new());
//! while echo.len() < 4 {
//!     let both = Interest::READABLE | Interest::WRITABLE;
//!     let ready = stream.ready(if unsent.is_empty() { Interest::READABLE } else { both }).await?;
//!     if ready.is_writable() {
//!         match stream.try_write(unsent) {
//!             Ok(count) => unsent = &unsent[count..],
//!             Err(error) if error.kind() == ErrorKind::WouldBlock => {}
//!             Err(error) => return Err(error),
//!         }
//!     }
//!     if ready.is_readable() {
//!         match stream.try_read_buf(&mut echo) {
//!             Ok(0) => break,
//!             Ok(_) => {}
//!             Err(error) if error.kind() == ErrorKind::WouldBlock => {}
//!             Err(error) => return Err(error),
//!         }
//!     }
//! }
//! assert_eq!(echo, b"ping");
//! # Ok(())
//! # }
//! ```
//!
//! # Differences from tokio
//!
//! - A socket can be made outside a runtime, or in one that was built without `enable_io`. With
//!   `TOKAIDO_STRICT=1` that panics, as on tokio.
//! - Listeners, accepted streams, pairs and pipes register with the poller when they first have to
//!   wait. An error of that registration comes from the operation that waits.
//! - An error on a socket wakes both its readers and its writers.
//!
//! # A system call of your own
//!
//! For a call that has no method here, pass a closure to `async_io`. It runs whenever the socket is
//! ready, until it returns anything but `WouldBlock`.
//!
//! ```
//! use std::mem::MaybeUninit;
//! use tokaido::io::Interest;
//! use tokaido::net::UdpSocket;
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let socket = UdpSocket::bind("127.0.0.1:0").await?;
//! socket.send_to(b"ping", socket.local_addr()?).await?;
//!
//! let mut datagram = [MaybeUninit::uninit(); 1500];
//! let receive = || socket2::SockRef::from(&socket).recv(&mut datagram);
//! assert_eq!(socket.async_io(Interest::READABLE, receive).await?, 4);
//! # Ok(())
//! # }
//! ```

mod addr;
#[cfg(feature = "net")]
mod receive;
#[cfg(feature = "net")]
mod resolve;
#[cfg(feature = "net")]
mod shared;
#[cfg(feature = "net")]
pub mod tcp;
#[cfg(feature = "net")]
mod udp;
#[cfg(all(feature = "net", unix))]
pub mod unix;
#[cfg(all(feature = "net", windows))]
pub mod windows;

pub use self::addr::ToSocketAddrs;
#[cfg(all(feature = "net", unix))]
pub use self::unix::{
    datagram::UnixDatagram, listener::UnixListener, socket::UnixSocket, stream::UnixStream,
};
#[cfg(feature = "net")]
pub use self::{
    resolve::lookup_host,
    tcp::{listener::TcpListener, socket::TcpSocket, stream::TcpStream},
    udp::UdpSocket,
};
