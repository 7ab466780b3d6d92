//! Traits and tools for asynchronous input and output.
//!
//! [`AsyncRead`], [`AsyncWrite`], [`AsyncBufRead`] and [`AsyncSeek`] are what a stream implements.
//! With the feature `io-util`, each has an extension trait whose methods can be awaited, and there
//! are buffers, adapters, copy functions and in-memory pipes that work on any stream.
//!
//! ```
//! use tokaido::io::{self, AsyncBufReadExt, AsyncWriteExt, BufReader};
//!
//! # #[tokaido::main(flavor = "current_thread")]
//! # async fn main() -> io::Result<()> {
//! let (mut client, server) = io::duplex(64);
//! client.write_all(b"one\ntwo\n").await?;
//! client.shutdown().await?;
//!
//! let mut lines = BufReader::new(server).lines();
//! assert_eq!(lines.next_line().await?.as_deref(), Some("one"));
//! assert_eq!(lines.next_line().await?.as_deref(), Some("two"));
//! assert_eq!(lines.next_line().await?, None);
//! # Ok(())
//! # }
//! ```
//!
//! # Which one to use
//!
//! | To | Use |
//! |---|---|
//! | read whatever has arrived | [`read`](AsyncReadExt::read), or [`read_buf`](AsyncReadExt::read_buf) to gather a frame |
//! | read a known number of bytes | [`read_exact`](AsyncReadExt::read_exact), or [`read_u32`](AsyncReadExt::read_u32) and its like |
//! | read lines | [`BufReader`] and [`lines`](AsyncBufReadExt::lines) |
//! | limit what a peer can send | [`take`](AsyncReadExt::take) |
//! | write a message | [`write_all`](AsyncWriteExt::write_all), and then [`flush`](AsyncWriteExt::flush) |
//! | make many small reads or writes | [`BufReader`], [`BufWriter`], or [`BufStream`] for both |
//! | read in one task and write in another | a socket's own `into_split`, or [`split`] for any stream |
//! | forward one stream to another | [`copy`], or [`copy_bidirectional`] for a proxy |
//! | test without a socket | [`duplex`] |
//!
//! If the compiler finds no such method on your stream, import its extension trait.
//!
//! # Cancel safety
//!
//! `select!` and `timeout` drop a future that has not finished. These then lose nothing, so you can
//! call them again: `read`, `read_buf`, `read_until`, `fill_buf`, `next_line`, `write`,
//! `write_buf`, `write_all_buf` and `flush`. These may have moved some bytes, and cannot tell you
//! how many: `read_exact`, `read_line`, `read_to_string`, `write_all` and `copy`. After cancelling
//! one of those, close the stream. Each method's documentation has the details.
//!
//! # Without std
//!
//! With the feature `portable`, all of this module but the standard streams and the readiness types
//! also works without std. [`Error`], [`ErrorKind`], [`Result`], [`SeekFrom`], [`IoSlice`] and
//! `Cursor` are std's where there is std, and otherwise types with the same everyday methods.
//! Import them from here in a library that has to build both ways.
//!
//! # Errors
//!
//! A method that repeats a call until it is done, such as `read_exact` or `write_all`, retries
//! after [`ErrorKind::Interrupted`]. One that makes a single call passes that error on.

#[cfg(all(target_os = "freebsd", feature = "net"))]
pub mod bsd;
pub(crate) mod delegate;
pub(crate) mod endpoint;
mod memory;
#[cfg(any(
    feature = "fs",
    feature = "io-std",
    all(feature = "portable", feature = "std"),
    all(feature = "process", windows)
))]
pub(crate) mod offload;
#[cfg(feature = "io-std")]
mod stdio;
mod traits;
#[cfg(all(unix, feature = "net"))]
pub mod unix;
#[cfg(any(feature = "io-util", feature = "portable"))]
mod util;
#[cfg(any(
    feature = "fs",
    feature = "io-std",
    feature = "portable",
    all(feature = "process", windows)
))]
pub(crate) mod write_failure;

#[cfg_attr(feature = "std", doc(no_inline))]
pub use crate::sys::io::{Error, ErrorKind, IoSlice, Result, SeekFrom};

// Only with `portable`, since the name could clash with another in a program's glob imports.
#[cfg(feature = "portable")]
#[cfg_attr(feature = "std", doc(no_inline))]
pub use crate::sys::io::Cursor;

/// What a library without std imports in place of `std::io::Write`, to use `write!` on bytes.
///
/// The trait has a module of its own because its methods have the names of [`AsyncWriteExt`]'s.
/// Import it only in the function that needs it.
///
/// ```
/// use tokaido::io::Cursor;
/// use tokaido::io::blocking::Write;
///
/// let mut digits = Cursor::new([0; 20]);
/// write!(digits, "{}", 1234)?;
/// assert_eq!(&digits.get_ref()[..digits.position() as usize], b"1234");
/// # tokaido::io::Result::Ok(())
/// ```
#[cfg(feature = "portable")]
pub mod blocking {
    #[cfg_attr(feature = "std", doc(no_inline))]
    pub use crate::sys::io::Write;
}

pub use crate::sys::io::ReadBuf;
#[cfg(feature = "__reactor")]
#[cfg_attr(docsrs, doc(cfg(any(feature = "net", feature = "process", feature = "signal"))))]
pub use crate::sys::poll::{Interest, Ready};
#[cfg(feature = "io-std")]
pub use stdio::{Stderr, Stdin, Stdout, stderr, stdin, stdout};
pub use traits::{AsyncBufRead, AsyncRead, AsyncSeek, AsyncWrite};
#[cfg(any(feature = "io-util", feature = "portable"))]
#[allow(deprecated)]
pub use util::{
    AsyncBufReadExt, AsyncReadExt, AsyncSeekExt, AsyncWriteExt, BufReader, BufStream, BufWriter,
    Chain, DuplexStream, Empty, Join, Lines, ReadHalf, Repeat, SimplexStream, Sink, Split, Take,
    WriteHalf, copy, copy_bidirectional, copy_bidirectional_with_sizes, copy_buf, duplex, empty,
    join, repeat, simplex, sink, split,
};
