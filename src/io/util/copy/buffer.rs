//! Where the bytes of a copy wait between the read and the write.
//!
//! Those bytes are what a cancel loses, so a copy should not wait with more than tokio's 8 KiB. A
//! larger read is made only for a writer that has room for it, and the budget never comes between
//! that read and its write. Most writers cannot tell their room. They get larger pieces until the
//! first time that they do not take one whole.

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

/// After a splice, the bypass is tried first until it has found the reader empty so many times. The
/// rest of a burst then needs no small read and write, and a wrong guess costs one system call.
const RETRIES: u8 = 4;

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

    /// Chooses the size of the next read, and tells whether it is larger than the usual one.
    fn poll_resize<W: AsyncWrite + ?Sized>(
        &mut self,
        _: &Context<'_>,
        _: Pin<&mut W>,
    ) -> Poll<io::Result<bool>> {
        Poll::Ready(Ok(false))
    }

    /// The writer has to wait. Uses that time.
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
    /// In use instead of `usual`, until the reader has to wait or the writer lacks room.
    large: Option<Window>,
    /// The caller chose the size, or the writer has refused a part of a large piece.
    is_fixed: bool,
    /// How many bytes full reads have brought since the reader last had to wait.
    burst: usize,
    /// `None` once it is known that these streams have no way around the buffer.
    bypass: Option<Bypass>,
    /// The bypass is tried if the last read was full, and so many bytes have been read since.
    until_bypass: usize,
    was_full: bool,
    /// What is left of [`RETRIES`].
    retries: u8,
    /// The writer has not always taken all that it was given.
    has_pushed_back: bool,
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
            retries: 0,
            has_pushed_back: false,
            ended: false,
        }
    }

    #[inline]
    fn window(&mut self) -> &mut Window {
        self.large.as_mut().unwrap_or(&mut self.usual)
    }

    /// The size that the burst has earned. Half of it so far repays the cost of a new buffer.
    #[inline]
    fn earned_capacity(&mut self) -> usize {
        let capacity = self.window().capacity();
        let may_grow = self.bypass.is_none() && !self.is_fixed && 2 * capacity <= LARGEST;
        if may_grow && self.burst >= 4 * capacity { 2 * capacity } else { capacity }
    }

    fn note_push_back(&mut self) {
        self.has_pushed_back = true;
        self.is_fixed |= self.large.is_some();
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
    }

    fn note_bypass(&mut self, outcome: Spliced) -> usize {
        match outcome {
            Spliced::Moved(count) => {
                coop::spend_many(count.div_ceil(BYTES_PER_UNIT));
                self.retries = RETRIES;
                return count;
            }
            Spliced::Stalled(count, unsent) => {
                // The socket's room cannot be trusted, so the usual buffer takes over for good.
                (self.large, self.bypass) = (Some(Window::holding(unsent)), None);
                self.note_push_back();
                return count;
            }
            Spliced::Empty if self.retries > 0 => self.retries -= 1,
            Spliced::Empty => self.was_full = false,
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
        if self.window().unread().is_empty() && self.poll_extend(cx, reader)?.is_pending() {
            // A reader that has merely run out of budget is still in its burst, as is a file.
            let is_file = Pin::new(reader).__read_endpoint().is_some_and(|it| it.is_never_idle());
            if coop::has_budget() && !is_file {
                (self.large, self.burst, self.until_bypass) = (None, 0, 0);
            }
            return Poll::Pending;
        }
        Poll::Ready(Ok(self.window().unread()))
    }

    fn consume(&mut self, _: &mut R, count: usize) {
        debug_assert!(
            count <= self.window().unread().len(),
            "a writer took more than it was given"
        );
        self.window().consume(count);
        if !self.window().unread().is_empty() {
            self.note_push_back();
        }
        if self.large.is_some() {
            // The read has paid for itself, and the write has not.
            coop::spend_many(count.div_ceil(BYTES_PER_UNIT).saturating_sub(1));
        }
    }

    fn poll_resize<W: AsyncWrite + ?Sized>(
        &mut self,
        cx: &Context<'_>,
        writer: Pin<&mut W>,
    ) -> Poll<io::Result<bool>> {
        let wanted = self.earned_capacity();
        if (wanted > self.usual.capacity() || self.large.is_some())
            && self.window().unread().is_empty()
        {
            ready!(coop::poll_budget(cx));
            let room = match writer.__write_endpoint() {
                Some(endpoint) => ready!(endpoint.poll_room(cx))?,
                None => None,
            };
            if self.is_fixed || room.map_or(self.has_pushed_back, |room| room < wanted) {
                (self.large, self.burst) = (None, 0);
            } else if wanted > self.window().capacity() {
                self.large = Some(Window::new(wanted));
            }
        }
        Poll::Ready(Ok(self.large.is_some()))
    }

    // The next write is larger for it, and a reader that has failed is noticed.
    fn read_ahead(&mut self, cx: &mut Context<'_>, reader: &mut R) -> io::Result<()> {
        // Without budget, even a writer with room has to wait.
        if coop::has_budget() || self.large.is_some() {
            self.note_push_back();
        }
        if self.large.is_none() {
            let _: Poll<()> = self.poll_extend(cx, reader)?;
        }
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
