//! Where the bytes of a copy wait between the read and the write.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::burst::Bursts;
use crate::io::util::DEFAULT_CAPACITY;
use crate::io::util::buf_reader::Window;
use crate::io::util::operation::retry;
use crate::io::{AsyncBufRead, AsyncRead, AsyncWrite};
use crate::sys::io;

/// Holds the bytes from an `R`.
pub(super) trait Buffer<R: ?Sized> {
    /// The waiting bytes, after a read if there were none. None at all is the end.
    fn poll_fill<'a>(
        &'a mut self,
        cx: &mut Context<'_>,
        reader: &'a mut R,
    ) -> Poll<io::Result<&'a [u8]>>;

    fn consume(&mut self, reader: &mut R, count: usize);

    /// The writer has to wait. Uses that time.
    fn read_ahead(&mut self, _: &mut Context<'_>, _: &mut R) -> io::Result<()> {
        Ok(())
    }

    /// Follows a write. Moves more bytes past the buffer if that pays, and returns how many.
    fn burst<W: AsyncWrite + ?Sized>(&mut self, _: &mut R, _: Pin<&mut W>) -> io::Result<u64> {
        Ok(0)
    }
}

pub(super) struct ReadersBuffer;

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

/// A buffer that never grows. Writers count on that, and it is all that a cancel can lose.
pub(super) struct OwnBuffer {
    window: Window,
    ended: bool,
    /// The last write took a full buffer whole, so both streams may be good for much more.
    is_in_burst: bool,
    bursts: Bursts,
}

impl OwnBuffer {
    pub(super) fn usual() -> Self {
        Self { bursts: Bursts::IF_POSSIBLE, ..Self::of_size(DEFAULT_CAPACITY) }
    }

    pub(super) fn of_size(size: usize) -> Self {
        Self { window: Window::new(size), ended: false, is_in_burst: false, bursts: Bursts::NEVER }
    }

    fn poll_extend<R>(&mut self, cx: &mut Context<'_>, reader: &mut R) -> Poll<io::Result<()>>
    where
        R: AsyncRead + Unpin + ?Sized,
    {
        if !self.ended && self.window.has_room() {
            let count = ready!(retry(|| self.window.poll_extend(Pin::new(&mut *reader), cx)))?;
            self.ended = count == 0;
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
        self.is_in_burst = count == self.window.capacity();
        self.window.consume(count);
    }

    // The next write is larger for it, and a reader that has failed is noticed.
    fn read_ahead(&mut self, cx: &mut Context<'_>, reader: &mut R) -> io::Result<()> {
        let _: Poll<()> = self.poll_extend(cx, reader)?;
        Ok(())
    }

    fn burst<W: AsyncWrite + ?Sized>(
        &mut self,
        reader: &mut R,
        writer: Pin<&mut W>,
    ) -> io::Result<u64> {
        if !self.is_in_burst {
            return Ok(0);
        }
        match (Pin::new(reader).__read_endpoint(), writer.__write_endpoint()) {
            (Some(from), Some(to)) => self.bursts.run(from, to),
            _ => Ok(0),
        }
    }
}
