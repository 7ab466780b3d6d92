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
