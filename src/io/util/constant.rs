//! Streams that are always ready. Each call spends budget, so that a loop over one still yields.

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll};

use bytes::BufMut;

use crate::engine::coop::budgeted;
use crate::io::delegate::delegate;
use crate::io::{AsyncBufRead, AsyncRead, AsyncSeek, AsyncWrite, ReadBuf};
use crate::sys::io::{self, IoSlice, SeekFrom};

fn succeed<T>(cx: &mut Context<'_>, value: T) -> Poll<io::Result<T>> {
    budgeted(cx, |_| Poll::Ready(Ok(value)))
}

/// A stream with nothing to read, which also discards what is written and stays at offset 0.
///
/// # Examples
///
/// ```
/// use tokaido::io::{self, AsyncReadExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// assert_eq!(io::empty().read(&mut [0; 8]).await?, 0);
/// # Ok(())
/// # }
/// ```
pub fn empty() -> Empty {
    Empty(sink())
}

/// The stream that [`empty`] returns.
pub struct Empty(Sink);

impl AsyncRead for Empty {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        _: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        succeed(cx, ())
    }
}

impl AsyncBufRead for Empty {
    fn poll_fill_buf(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<&[u8]>> {
        succeed(cx, &[][..])
    }

    fn consume(self: Pin<&mut Self>, _: usize) {}
}

impl AsyncWrite for Empty {
    delegate!(AsyncWrite, |self| Pin::new(&mut self.get_mut().0), vectored: true);
}

impl AsyncSeek for Empty {
    fn start_seek(self: Pin<&mut Self>, _: SeekFrom) -> io::Result<()> {
        Ok(())
    }

    fn poll_complete(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        succeed(cx, 0)
    }
}

impl fmt::Debug for Empty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("Empty { .. }")
    }
}

/// A reader that gives `byte` without end.
///
/// # Examples
///
/// It never ends, so limit it before you read to the end:
///
/// ```
/// use tokaido::io::{self, AsyncReadExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut padding = Vec::new();
/// io::repeat(b'-').take(3).read_to_end(&mut padding).await?;
/// assert_eq!(padding, b"---");
/// # Ok(())
/// # }
/// ```
pub fn repeat(byte: u8) -> Repeat {
    Repeat { byte }
}

/// The reader that [`repeat`] returns.
#[derive(Debug)]
pub struct Repeat {
    byte: u8,
}

impl AsyncRead for Repeat {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        succeed(cx, out.remaining()).map_ok(|room| out.put_bytes(self.byte, room))
    }
}

/// A writer that accepts everything, and keeps nothing.
///
/// # Examples
///
/// Skip the rest of a stream, and count its bytes:
///
/// ```
/// use tokaido::io;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut body: &[u8] = b"unwanted";
/// assert_eq!(io::copy(&mut body, &mut io::sink()).await?, 8);
/// # Ok(())
/// # }
/// ```
pub fn sink() -> Sink {
    Sink(())
}

/// The writer that [`sink`] returns.
pub struct Sink(());

impl AsyncWrite for Sink {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        data: &[u8],
    ) -> Poll<io::Result<usize>> {
        succeed(cx, data.len())
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        succeed(cx, slices.iter().map(|slice| slice.len()).fold(0, usize::saturating_add))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        succeed(cx, ())
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        succeed(cx, ())
    }
}

impl fmt::Debug for Sink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("Sink { .. }")
    }
}
