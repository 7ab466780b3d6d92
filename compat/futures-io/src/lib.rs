//! Adapters between tokaido's I/O traits, which are tokio's, and those of `futures-io`.
//!
//! | You have | You need | Wrap it in |
//! |---|---|---|
//! | `tokaido::io` | `futures_io` | [`Compat`] |
//! | `futures_io` | `tokaido::io` | [`Compat`] |
//! | `futures_io` | `tokaido::portable` | [`Compat`] |
//! | `tokaido::portable` | `futures_io` | `FromPortable` |
//!
//! The last two need the feature `portable`, which is on by default.
//!
//! No adapter enters or remembers a runtime. tokaido's sockets, timers and files work under any
//! executor as they are:
//!
//! ```
//! use futures::io::AsyncReadExt;
//! use tokaido::io::AsyncWriteExt;
//! use tokaido::net::{TcpListener, TcpStream};
//! use tokaido_compat::Compat;
//!
//! futures::executor::block_on(async {
//!     let listener = TcpListener::bind("127.0.0.1:0").await?;
//!     let mut client = TcpStream::connect(listener.local_addr()?).await?;
//!     client.write_all(b"hello").await?;
//!     drop(client);
//!
//!     let (server, _) = listener.accept().await?;
//!     let mut greeting = String::new();
//!     Compat::new(server).read_to_string(&mut greeting).await?;
//!     assert_eq!(greeting, "hello");
//!     std::io::Result::Ok(())
//! })?;
//! # std::io::Result::Ok(())
//! ```

#![cfg_attr(docsrs, feature(doc_cfg))]

mod compat;
#[cfg(feature = "portable")]
mod portable;
#[cfg(feature = "portable")]
mod waiters;

pub use compat::Compat;
#[cfg(feature = "portable")]
pub use portable::FromPortable;
