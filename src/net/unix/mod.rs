//! Pipes, and the types that go with Unix sockets.
//!
//! # Examples
//!
//! ```
//! use tokaido::io::{AsyncReadExt, AsyncWriteExt};
//! use tokaido::net::UnixStream;
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let (near, mut far) = UnixStream::pair()?;
//! let (_reader, mut writer) = near.into_split();
//! tokaido::spawn(async move { writer.write_all(b"hello").await });
//!
//! let mut text = String::new();
//! far.read_to_string(&mut text).await?;
//! assert_eq!(text, "hello");
//! # Ok(())
//! # }
//! ```

#![allow(non_camel_case_types)]

mod addr;
mod credentials;
#[doc(hidden)]
pub mod datagram;
pub(super) mod listener;
pub mod pipe;
pub(super) mod socket;
pub(super) mod stream;

pub use addr::SocketAddr;
pub use credentials::UCred;
pub use socket::Permissions;
pub use stream::{OwnedReadHalf, OwnedWriteHalf, ReadHalf, ReuniteError, WriteHalf};

/// A user's id.
pub type uid_t = u32;

/// A group's id.
pub type gid_t = u32;

/// A process's id.
pub type pid_t = i32;

/// The mode bits of a file.
pub type mode_t = libc::mode_t;
