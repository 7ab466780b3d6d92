//! Adapters among four families of I/O traits: tokaido's, which are tokio's, and those of
//! `futures-io`, `embedded-io-async` and `tokaido::portable`.
//!
//! One call leads from any family to any other. Find the row of the stream that you have, and the
//! column of the traits that you need:
//!
//! | | `tokaido::io` | `futures_io` | `embedded_io_async` | `tokaido::portable` |
//! |---|---|---|---|---|
//! | **`tokaido::io`** | | [`Compat`] | `FromTokio` | `FromTokio` |
//! | **`futures_io`** | [`Compat`] | | [`Compat`] | [`Compat`] |
//! | **`embedded_io_async`** | `FromEmbedded` | `FromEmbedded` | | `AssumeSend` |
//! | **`tokaido::portable`** | `FromPortable` | `FromPortable` | `FromPortable` | |
//!
//! The last two rows and columns need the feature `portable`, which is on by default. This crate
//! needs std. All the adapters but `Compat` come from `tokaido-compat-core`, which does not.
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

pub use compat::Compat;
#[cfg(feature = "portable")]
pub use tokaido_compat_core::{AssumeSend, EmbeddedError, FromEmbedded, FromPortable, FromTokio};
