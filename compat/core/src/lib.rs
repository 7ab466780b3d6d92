//! Adapters between tokaido's I/O traits, which are tokio's, and those of `embedded-io-async` and
//! `tokaido::portable`. They need no std.
//!
//! | You have | You need | Wrap it in |
//! |---|---|---|
//! | `tokaido::io` | `embedded_io_async` or `tokaido::portable` | [`FromTokio`] |
//! | `embedded_io_async` | `tokaido::io` | [`FromEmbedded`] |
//! | `embedded_io_async` | `tokaido::portable` | [`AssumeSend`] |
//! | `tokaido::portable` | `tokaido::io` or `embedded_io_async` | [`FromPortable`] |
//!
//! With the feature `futures-io`, which needs std, `FromEmbedded` and `FromPortable` also have that
//! crate's traits.
//!
//! ```
//! use tokaido::io::{AsyncBufReadExt, BufReader};
//! use tokaido_compat_core::FromEmbedded;
//!
//! async fn first_line(uart: impl embedded_io_async::Read) -> tokaido::io::Result<Option<String>> {
//!     BufReader::new(FromEmbedded::new(uart)).lines().next_line().await
//! }
//!
//! let line = futures::executor::block_on(first_line(&b"AT+OK\r\n"[..]))?;
//! assert_eq!(line.as_deref(), Some("AT+OK"));
//! # tokaido::io::Result::Ok(())
//! ```
//!
//! # Reading and writing at once
//!
//! tokio's traits let one task wait in a read while another writes. A stream of the other two
//! families runs only one call at a time, since each call borrows it. So [`FromEmbedded`] and
//! [`FromPortable`] have the calls take turns:
//!
//! - A write interrupts a read that is waiting. The read's future is dropped, and the read is made
//!   again afterwards. So the stream's `read` has to be cancel safe, as that of a socket or of a
//!   buffered serial port is.
//! - A read waits for the writes before it, as a file needs. If the peer may stop reading until we
//!   read, that is a deadlock. Call `duplex` on such an adapter, and a read interrupts a write that
//!   is waiting too.
//! - Once the stream has been asked to seek, it counts as a file, and nothing is interrupted.
//!
//! If the driver can split its stream into a reader and a writer, wrap each of them, and put them
//! together with [`tokaido::io::join`]. Then no call is ever interrupted.
//!
//! # Ending a stream
//!
//! `shutdown` either tells the peer that the stream has ended, or fails with `Unsupported`.
//! `embedded-io-async` has no call for that, so give the adapter the driver's own with
//! [`on_shutdown`](FromEmbedded::on_shutdown). A portable writer does it in its
//! [`close_write`](tokaido::portable::Write::close_write).
//!
//! futures-io's `close` does the same, with one exception. On a portable writer that has no
//! `close_write`, it flushes and succeeds, since most such writers are files. So does `shutdown` on
//! a `Compat` around that adapter. If the writer is a socket, call
//! [`duplex`](FromPortable::duplex) on the adapter, and an end that cannot be sent is an error
//! there too.

#![no_std]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;

mod assume_send;
mod embedded;
mod from_tokio;
mod polled;
mod signals;
mod turns;

pub use assume_send::AssumeSend;
pub use embedded::EmbeddedError;
pub use from_tokio::FromTokio;
pub use polled::{FromEmbedded, FromPortable};
