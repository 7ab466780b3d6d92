//! The halves of a [`TcpStream`](super::TcpStream).
//!
//! Split a stream to read and write at the same time. `split` borrows the stream, for use in one
//! task with `join!` or `select!`. `into_split` gives halves that can move to different tasks.
//! Neither takes a lock, unlike [`io::split`](crate::io::split()), which works for any stream.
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
//! let (mut reader, mut writer) = TcpStream::connect(listener.local_addr()?).await?.into_split();
//! tokaido::spawn(async move { writer.write_all(b"echo").await });
//!
//! let (mut server, _) = listener.accept().await?;
//! let (mut incoming, mut outgoing) = server.split();
//! tokaido::io::copy(&mut incoming, &mut outgoing).await?;
//! drop(server);
//!
//! let mut reply = String::new();
//! reader.read_to_string(&mut reply).await?;
//! assert_eq!(reply, "echo");
//! # Ok(())
//! # }
//! ```
//!
//! Dropping an [`OwnedWriteHalf`] tells the peer that no more data will come, and many peers then
//! close the connection. So keep it for as long as you read, even if you never write. The halves
//! can also be put together again:
//!
//! ```
//! use tokaido::io::{AsyncReadExt, AsyncWriteExt};
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! # let listener = tokaido::net::TcpListener::bind("127.0.0.1:0").await?;
//! # let mut client = tokaido::net::TcpStream::connect(listener.local_addr()?).await?;
//! # let (mut server, _) = listener.accept().await?;
//! let (reader, writer) = client.into_split();
//! let mut client = reader.reunite(writer).expect("the halves are of one stream");
//!
//! client.write_u8(1).await?;
//! assert_eq!(server.read_u8().await?, 1);
//! # Ok(())
//! # }
//! ```

mod halves;
pub(super) mod listener;
pub(super) mod socket;
pub(super) mod stream;

pub use halves::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, ReuniteError, WriteHalf};
