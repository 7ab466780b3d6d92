//! One direction of a copy, from its first read to the shutdown.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::buffer::Buffer;
use crate::engine::coop::budgeted;
use crate::io::AsyncWrite;
use crate::io::util::operation::retry;
use crate::sys::io;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Stage {
    Copying,
    Flushing,
    Flushed,
    ShutDown,
}

/// One direction of a copy. It borrows the streams for a poll at a time, so two can share them.
pub(super) struct Pump<B> {
    buffer: B,
    stage: Stage,
    total: u64,
    /// The total at the last flush.
    flushed: u64,
}

impl<B> Pump<B> {
    pub(super) fn new(buffer: B) -> Self {
        Self { buffer, stage: Stage::Copying, total: 0, flushed: 0 }
    }

    /// Copies to the end, and flushes.
    pub(super) fn poll<R, W>(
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
    pub(super) fn poll_to_shutdown<R, W>(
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
                self.total += self.buffer.burst(reader, writer)?;
                Poll::Ready(Ok(()))
            }
            Poll::Pending => {
                self.buffer.read_ahead(cx, reader)?;
                Poll::Pending
            }
        }
    }
}
