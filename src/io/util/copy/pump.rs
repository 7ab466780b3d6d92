//! One direction of a copy, from its first read to the shutdown.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::buffer::Buffer;
use crate::engine::coop::{self, Budget, budgeted};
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
        let bypassed = ready!(self.buffer.poll_bypass(cx, reader, writer.as_mut()))?;
        if bypassed > 0 {
            self.total += bypassed as u64;
            return Poll::Ready(Ok(()));
        }
        let is_large = ready!(self.buffer.poll_resize(cx, writer.as_mut()))?;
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
        // A large piece is paid for afterwards, so that the copy does not yield with it in hand.
        let budget = is_large.then(|| budget_for_large_write(writer.as_mut()));
        let mut write = || retry(|| writer.as_mut().poll_write(cx, chunk));
        match if let Some(budget) = budget { coop::with_budget(budget, write) } else { write() }? {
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

/// Another crate's writer may have a loop that only the budget ends, so it gets a finite one.
fn budget_for_large_write<W: AsyncWrite + ?Sized>(writer: Pin<&mut W>) -> Budget {
    let is_unconstrained = coop::spend_many(0) == Budget::UNLIMITED;
    if is_unconstrained || writer.__write_endpoint().is_some() {
        Budget::UNLIMITED
    } else {
        Budget::FULL
    }
}
