//! The halves of a [`TcpStream`](super::TcpStream).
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

mod halves;
pub(super) mod listener;
pub(super) mod socket;
pub(super) mod stream;

pub use halves::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, ReuniteError, WriteHalf};
