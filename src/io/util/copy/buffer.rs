//! Where the bytes of a copy wait between the read and the write.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::bypass::Bypass;
use crate::engine::coop;
use crate::io::util::DEFAULT_CAPACITY;
use crate::io::util::buf_reader::Window;
use crate::io::util::operation::retry;
use crate::io::{AsyncBufRead, AsyncRead, AsyncWrite};
use crate::sys::io;
use crate::sys::splice::{LEAST_WORTH, Spliced};

/// What a buffer may grow to. Without std, memory is too scarce for that.
const LARGEST: usize = if cfg!(feature = "std") { 64 * 1024 } else { DEFAULT_CAPACITY };

/// The most that one splice moves.
const LARGEST_SPLICE: usize = 256 * 1024;

/// A read and a write of the default size cost two units of budget, and larger steps cost as much
/// for each byte.
const BYTES_PER_UNIT: usize = DEFAULT_CAPACITY / 2;

/// Holds the bytes from an `R`.
pub(super) trait Buffer<R: ?Sized> {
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

    /// Moves bytes without the buffer if that pays, and returns how many.
    fn poll_bypass<W: AsyncWrite + ?Sized>(
        &mut self,
        _: &mut Context<'_>,
        _: &mut R,
        _: Pin<&mut W>,
    ) -> Poll<io::Result<usize>> {
        Poll::Ready(Ok(0))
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

/// A buffer that steps aside for a burst, or else grows for it.
pub(super) struct OwnBuffer {
    usual: Window,
    /// In use instead of `usual`, until the reader has to wait.
    large: Option<Window>,
    /// The caller chose the size.
    is_fixed: bool,
    /// How many bytes full reads have brought since the reader last had to wait.
    burst: usize,
    /// `None` once it is known that these streams have no way around the buffer.
    bypass: Option<Bypass>,
    /// The bypass is tried if the last read was full, and so many bytes have been read since.
    until_bypass: usize,
    was_full: bool,
    ended: bool,
}

impl OwnBuffer {
    pub(super) fn growing() -> Self {
        Self { is_fixed: false, bypass: Some(Bypass::default()), ..Self::fixed(DEFAULT_CAPACITY) }
    }

    pub(super) fn fixed(capacity: usize) -> Self {
        Self {
            usual: Window::new(capacity),
            large: None,
            is_fixed: true,
            burst: 0,
            bypass: (capacity >= LEAST_WORTH).then(Bypass::default),
            until_bypass: 0,
            was_full: false,
            ended: false,
        }
    }

    #[inline]
    fn window(&mut self) -> &mut Window {
        self.large.as_mut().unwrap_or(&mut self.usual)
    }

    /// For an empty buffer. Half of the burst so far repays the cost of a new one.
    #[inline]
    fn grow_if_due(&mut self) {
        let doubled = 2 * self.window().capacity();
        if self.burst >= 2 * doubled
            && doubled <= LARGEST
            && self.bypass.is_none()
            && !self.is_fixed
        {
            self.large = Some(Window::new(doubled));
        }
    }

    fn poll_extend<R>(&mut self, cx: &mut Context<'_>, reader: &mut R) -> Poll<io::Result<()>>
    where
        R: AsyncRead + Unpin + ?Sized,
    {
        if !self.ended && self.window().has_room() {
            let count = ready!(retry(|| self.window().poll_extend(Pin::new(&mut *reader), cx)))?;
            self.note_read(count);
        }
        Poll::Ready(Ok(()))
    }

    #[inline]
    fn note_read(&mut self, count: usize) {
        self.ended = count == 0;
        self.was_full = !self.window().has_room();
        if self.was_full {
            self.burst = self.burst.saturating_add(count);
        }
        self.until_bypass = self.until_bypass.saturating_sub(count);
        if self.large.is_some() {
            coop::spend_many(count.saturating_sub(DEFAULT_CAPACITY) / BYTES_PER_UNIT);
        }
    }

    fn note_bypass(&mut self, outcome: Spliced) -> usize {
        match outcome {
            Spliced::Moved(count) => {
                coop::spend_many(count.div_ceil(BYTES_PER_UNIT));
                return count;
            }
            Spliced::Stalled(count, unsent) => {
                (self.large, self.was_full) = (Some(Window::holding(unsent)), false);
                return count;
            }
            Spliced::NotNow(count) => (self.until_bypass, self.was_full) = (count, false),
            Spliced::Refused => self.bypass = None,
        }
        0
    }
}

impl<R: AsyncRead + Unpin + ?Sized> Buffer<R> for OwnBuffer {
    fn poll_fill<'a>(
        &'a mut self,
        cx: &mut Context<'_>,
        reader: &'a mut R,
    ) -> Poll<io::Result<&'a [u8]>> {
        if self.window().unread().is_empty() {
            self.grow_if_due();
            if self.poll_extend(cx, reader)?.is_pending() {
                // A reader that has merely run out of budget is still in its burst, as is a file.
                let is_file =
                    Pin::new(reader).__read_endpoint().is_some_and(|it| it.is_never_idle());
                if coop::has_budget() && !is_file {
                    (self.large, self.burst, self.until_bypass) = (None, 0, 0);
                }
                return Poll::Pending;
            }
        }
        Poll::Ready(Ok(self.window().unread()))
    }

    fn consume(&mut self, _: &mut R, count: usize) {
        debug_assert!(
            count <= self.window().unread().len(),
            "a writer took more than it was given"
        );
        self.window().consume(count);
        // With a bypass, the large buffer only held what a splice could not send.
        if self.bypass.is_some() {
            self.large.take_if(|large| large.unread().is_empty());
        }
    }

    // The next write is larger for it, and a reader that has failed is noticed.
    fn read_ahead(&mut self, cx: &mut Context<'_>, reader: &mut R) -> io::Result<()> {
        let _: Poll<()> = self.poll_extend(cx, reader)?;
        Ok(())
    }

    fn poll_bypass<W: AsyncWrite + ?Sized>(
        &mut self,
        cx: &mut Context<'_>,
        reader: &mut R,
        writer: Pin<&mut W>,
    ) -> Poll<io::Result<usize>> {
        let is_due = self.was_full && self.until_bypass == 0 && self.window().unread().is_empty();
        let Some(bypass) = self.bypass.as_mut().filter(|_| is_due) else {
            return Poll::Ready(Ok(0));
        };
        let limit = if self.is_fixed { self.usual.capacity() } else { usize::MAX };
        let outcome = match (Pin::new(reader).__read_endpoint(), writer.__write_endpoint()) {
            (Some(from), Some(to)) => ready!(bypass.poll(cx, from, to, limit.min(LARGEST_SPLICE)))?,
            _ => Spliced::Refused,
        };
        Poll::Ready(Ok(self.note_bypass(outcome)))
    }
}
