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
//! | Adapter | A write, while a read waits | A read, while a write waits | Has to be cancel safe |
//! |---|---|---|---|
//! | `new(stream)` | waits | waits | nothing |
//! | with [`interrupt_reads`](FromEmbedded::interrupt_reads) | interrupts it | waits | `read` |
//! | with [`duplex`](FromEmbedded::duplex) | interrupts it | interrupts it | `read`, `write`, `flush` |
//!
//! By default no call is ever dropped, so no driver loses a byte. But a write or a flush then waits
//! for as long as the peer is silent, even behind a read that has timed out. If you write to a
//! socket or a buffered serial port while a read waits, call `duplex`. Once the stream has been
//! asked to seek, it counts as a file, and nothing is interrupted.
//!
//! If the driver can split its stream into a reader and a writer, wrap each of them, and put them
//! together with [`tokaido::io::join`]. Then no call waits for another.
//!
//! # Ending a stream
//!
//! `shutdown` either tells the peer that the stream has ended, or fails with `Unsupported`.
//! `embedded-io-async` has no call for that, so give the adapter the driver's own with
//! [`on_shutdown`](FromEmbedded::on_shutdown). A portable writer does it in its
//! [`close_write`](tokaido::portable::Write::close_write).
//! futures-io's `close` does the same.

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
