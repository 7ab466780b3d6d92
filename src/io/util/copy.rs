//! Copying from one stream to another. One pump serves all four functions.

use core::future::poll_fn;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::DEFAULT_CAPACITY;
use super::buf_reader::Window;
use super::operation::retry;
use crate::engine::coop::{budgeted, has_budget};
use crate::io::{AsyncBufRead, AsyncRead, AsyncWrite};
use crate::sys::io;

/// Writes the rest of `reader` to `writer`, and gives the number of bytes.
///
/// The writer is flushed at the end, and whenever the reader has to wait, so that a peer gets the
/// request that it is meant to answer. It is not shut down. The bytes pass through a buffer of
/// 8 KiB; for another size, give [`copy_buf`] a [`BufReader`](super::BufReader).
///
/// # Cancel safety
///
/// Not safe: bytes that were read and not yet written are lost, as they are after an error.
///
/// ```
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut received = Vec::new();
/// assert_eq!(tokaido::io::copy(&mut &b"hello"[..], &mut received).await?, 5);
/// assert_eq!(received, b"hello");
/// # Ok(())
/// # }
/// ```
pub async fn copy<'a, R, W>(reader: &'a mut R, writer: &'a mut W) -> io::Result<u64>
where
    R: AsyncRead + Unpin + ?Sized,
    W: AsyncWrite + Unpin + ?Sized,
{
    let mut pump = Pump::new(OwnBuffer::new(DEFAULT_CAPACITY));
    poll_fn(|cx| pump.poll(cx, reader, writer)).await
}

/// Like [`copy`], but writes straight from the reader's buffer.
///
/// # Cancel safety
///
/// No byte is lost, since only what has been written is consumed. The count is lost, and the writer
/// may need a flush.
pub async fn copy_buf<'a, R, W>(reader: &'a mut R, writer: &'a mut W) -> io::Result<u64>
where
    R: AsyncBufRead + Unpin + ?Sized,
    W: AsyncWrite + Unpin + ?Sized,
{
    let mut pump = Pump::new(ReadersBuffer);
    poll_fn(|cx| pump.poll(cx, reader, writer)).await
}

/// Copies from `a` to `b` and from `b` to `a` at once, and gives the two counts in that order.
///
/// When one stream ends, the other is shut down, and the opposite direction goes on until it ends
/// too. The first error in either direction stops both.
///
/// ```
/// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let (mut client, mut front) = io::duplex(64);
/// let (mut back, mut server) = io::duplex(64);
/// tokaido::spawn(async move { io::copy_bidirectional(&mut front, &mut back).await });
///
/// client.write_u8(1).await?;
/// server.write_u8(2).await?;
/// assert_eq!((server.read_u8().await?, client.read_u8().await?), (1, 2));
/// # Ok(())
/// # }
/// ```
///
/// # Cancel safety
///
/// Not safe: bytes that were read and not yet written are lost, as they are after an error.
pub async fn copy_bidirectional<A, B>(a: &mut A, b: &mut B) -> io::Result<(u64, u64)>
where
    A: AsyncRead + AsyncWrite + Unpin + ?Sized,
    B: AsyncRead + AsyncWrite + Unpin + ?Sized,
{
    copy_bidirectional_with_sizes(a, b, DEFAULT_CAPACITY, DEFAULT_CAPACITY).await
}

/// Like [`copy_bidirectional`], with buffers of the given sizes instead of 8 KiB.
///
/// # Panics
///
/// If either size is zero.
pub async fn copy_bidirectional_with_sizes<A, B>(
    a: &mut A,
    b: &mut B,
    a_to_b_buf_size: usize,
    b_to_a_buf_size: usize,
) -> io::Result<(u64, u64)>
where
    A: AsyncRead + AsyncWrite + Unpin + ?Sized,
    B: AsyncRead + AsyncWrite + Unpin + ?Sized,
{
    for (name, size) in [("a_to_b", a_to_b_buf_size), ("b_to_a", b_to_a_buf_size)] {
        assert!(size != 0, "`{name}_buf_size` must be greater than 0");
    }
    let mut forth = Pump::new(OwnBuffer::new(a_to_b_buf_size));
    let mut back = Pump::new(OwnBuffer::new(b_to_a_buf_size));
    let mut forth_leads = true;
    poll_fn(|cx| {
        let (mut sent, mut received) = (Poll::Pending, Poll::Pending);
        for is_forth in [forth_leads, !forth_leads] {
            let had_budget = has_budget();
            if is_forth {
                sent = forth.poll_to_shutdown(cx, a, b)?;
            } else {
                received = back.poll_to_shutdown(cx, b, a)?;
            }
            // A direction that uses up the budget goes last next time, or it could starve the other.
            if had_budget && !has_budget() {
                forth_leads = !is_forth;
            }
        }
        Poll::Ready(Ok((ready!(sent), ready!(received))))
    })
    .await
}

/// Where the bytes from an `R` wait to be written.
trait Buffer<R: ?Sized> {
    /// The waiting bytes, after a read if there were none. None at all is the end.
    fn poll_fill<'a>(
        &'a mut self,
        cx: &mut Context<'_>,
        reader: &'a mut R,
    ) -> Poll<io::Result<&'a [u8]>>;

    fn consume(&mut self, reader: &mut R, count: usize);

    /// Uses the time for which the writer is busy.
    fn read_ahead(&mut self, _: &mut Context<'_>, _: &mut R) -> io::Result<()> {
        Ok(())
    }
}

struct ReadersBuffer;

impl<R: AsyncBufRead + Unpin + ?Sized> Buffer<R> for ReadersBuffer {
    fn poll_fill<'a>(
        &'a mut self,
        cx: &mut Context<'_>,
        reader: &'a mut R,
    ) -> Poll<io::Result<&'a [u8]>> {
        Pin::new(reader).poll_fill_buf(cx)
    }

    fn consume(&mut self, reader: &mut R, count: usize) {
        Pin::new(reader).consume(count);
    }
}

struct OwnBuffer {
    window: Window,
    ended: bool,
}

impl OwnBuffer {
    fn new(capacity: usize) -> Self {
        Self { window: Window::new(capacity), ended: false }
    }

    fn poll_extend<R>(&mut self, cx: &mut Context<'_>, reader: &mut R) -> Poll<io::Result<()>>
    where
        R: AsyncRead + Unpin + ?Sized,
    {
        if !self.ended && self.window.has_room() {
            self.ended =
                ready!(retry(|| self.window.poll_extend(Pin::new(&mut *reader), cx)))? == 0;
        }
        Poll::Ready(Ok(()))
    }
}

impl<R: AsyncRead + Unpin + ?Sized> Buffer<R> for OwnBuffer {
    fn poll_fill<'a>(
        &'a mut self,
        cx: &mut Context<'_>,
        reader: &'a mut R,
    ) -> Poll<io::Result<&'a [u8]>> {
        if self.window.unread().is_empty() {
            ready!(self.poll_extend(cx, reader))?;
        }
        Poll::Ready(Ok(self.window.unread()))
    }

    fn consume(&mut self, _: &mut R, count: usize) {
        debug_assert!(count <= self.window.unread().len(), "a writer took more than it was given");
        self.window.consume(count);
    }

    // The next write is larger for it, and a reader that has failed is noticed.
    fn read_ahead(&mut self, cx: &mut Context<'_>, reader: &mut R) -> io::Result<()> {
        let _: Poll<()> = self.poll_extend(cx, reader)?;
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Copying,
    Flushing,
    Flushed,
    ShutDown,
}

/// One direction of a copy. It borrows the streams for a poll at a time, so two can share them.
struct Pump<B> {
    buffer: B,
    stage: Stage,
    total: u64,
    /// The total at the last flush.
    flushed: u64,
}

impl<B> Pump<B> {
    fn new(buffer: B) -> Self {
        Self { buffer, stage: Stage::Copying, total: 0, flushed: 0 }
    }

    /// Copies to the end, and flushes.
    fn poll<R, W>(
        &mut self,
        cx: &mut Context<'_>,
        reader: &mut R,
        writer: &mut W,
    ) -> Poll<io::Result<u64>>
    where
        B: Buffer<R>,
        R: ?Sized,
        W: AsyncWrite + Unpin + ?Sized,
    {
        budgeted(cx, |cx| {
            while self.stage == Stage::Copying {
                ready!(self.poll_chunk(cx, reader, Pin::new(&mut *writer)))?;
            }
            ready!(Pin::new(writer).poll_flush(cx))?;
            self.stage = Stage::Flushed;
            Poll::Ready(Ok(self.total))
        })
    }

    /// Copies to the end, flushes and shuts down. It may be polled again afterwards.
    fn poll_to_shutdown<R, W>(
        &mut self,
        cx: &mut Context<'_>,
        reader: &mut R,
        writer: &mut W,
    ) -> Poll<io::Result<u64>>
    where
        B: Buffer<R>,
        R: ?Sized,
        W: AsyncWrite + Unpin + ?Sized,
    {
        if self.stage < Stage::Flushed {
            ready!(self.poll(cx, reader, writer))?;
        }
        if self.stage < Stage::ShutDown {
            ready!(Pin::new(writer).poll_shutdown(cx))?;
            self.stage = Stage::ShutDown;
        }
        Poll::Ready(Ok(self.total))
    }

    /// Tries one write, or finds the end of the reader.
    fn poll_chunk<R: ?Sized, W: AsyncWrite + ?Sized>(
        &mut self,
        cx: &mut Context<'_>,
        reader: &mut R,
        mut writer: Pin<&mut W>,
    ) -> Poll<io::Result<()>>
    where
        B: Buffer<R>,
    {
        let chunk = match self.buffer.poll_fill(cx, reader) {
            Poll::Ready(Ok(chunk)) => chunk,
            Poll::Ready(Err(error)) if error.kind() == io::ErrorKind::Interrupted => {
                return Poll::Ready(Ok(()));
            }
            Poll::Ready(Err(error)) => return Poll::Ready(Err(error)),
            Poll::Pending => {
                // The reader may be waiting for an answer to what the writer holds.
                if self.flushed < self.total {
                    ready!(writer.poll_flush(cx))?;
                    self.flushed = self.total;
                }
                return Poll::Pending;
            }
        };
        if chunk.is_empty() {
            self.stage = Stage::Flushing;
            return Poll::Ready(Ok(()));
        }
        match retry(|| writer.as_mut().poll_write(cx, chunk))? {
            Poll::Ready(0) => Poll::Ready(Err(io::Error::new(
                io::ErrorKind::WriteZero,
                "write zero byte into writer",
            ))),
            Poll::Ready(count) => {
                self.buffer.consume(reader, count);
                self.total += count as u64;
                Poll::Ready(Ok(()))
            }
            Poll::Pending => {
                self.buffer.read_ahead(cx, reader)?;
                Poll::Pending
            }
        }
    }
}
