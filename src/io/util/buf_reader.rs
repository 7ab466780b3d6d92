//! Buffered reading.

use alloc::boxed::Box;
use alloc::format;
use alloc::vec;
use core::pin::Pin;
use core::task::{Context, Poll, ready};
use core::{fmt, mem};

use super::DEFAULT_CAPACITY;
use crate::io::delegate::delegate;
use crate::io::memory::read_buffered;
use crate::io::{AsyncBufRead, AsyncRead, AsyncSeek, AsyncWrite, ReadBuf};
use crate::sys::io::{self, SeekFrom};

/// A fixed buffer, of which `start..end` has been read and not yet consumed.
pub(super) struct Window {
    bytes: Box<[u8]>,
    start: usize,
    end: usize,
}

impl Window {
    pub(super) fn new(capacity: usize) -> Self {
        Self { bytes: vec![0; capacity].into(), start: 0, end: 0 }
    }

    #[inline]
    pub(super) fn capacity(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub(super) fn unread(&self) -> &[u8] {
        &self.bytes[self.start..self.end]
    }

    #[inline]
    pub(super) fn has_room(&self) -> bool {
        self.end < self.bytes.len()
    }

    #[inline]
    pub(super) fn consume(&mut self, count: usize) {
        self.start = self.start.saturating_add(count);
        if self.start >= self.end {
            (self.start, self.end) = (0, 0);
        }
    }

    /// Reads once into the room after the unread bytes, and returns how many that added.
    pub(super) fn poll_extend<R: AsyncRead + ?Sized>(
        &mut self,
        reader: Pin<&mut R>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<usize>> {
        let mut room = ReadBuf::new(&mut self.bytes[self.end..]);
        ready!(reader.poll_read(cx, &mut room))?;
        self.end += room.filled().len();
        Poll::Ready(Ok(room.filled().len()))
    }
}

/// How far a seek has come.
#[derive(Clone, Copy)]
enum Seeking {
    Idle,
    /// The inner reader has not been told yet.
    Requested(SeekFrom),
    /// The inner reader is moving. `then` is a relative seek that has to follow.
    Moving {
        then: Option<i64>,
    },
}

pin_project_lite::pin_project! {
    /// A reader that fetches large blocks, and serves small reads from memory.
    ///
    /// It makes any reader an [`AsyncBufRead`]. Writes pass straight through. A seek counts from
    /// the next byte that a read would give, and empties the buffer.
    ///
    /// Keep one for as long as you read the stream. It fetches more than you ask for, so a new one
    /// for each line loses the bytes that the last one held.
    ///
    /// ```
    /// use tokaido::io::{AsyncReadExt, BufReader};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut reader = BufReader::new(&b"abc"[..]);
    /// assert_eq!(reader.read_u8().await?, b'a');
    /// assert_eq!(reader.buffer(), b"bc");
    /// # Ok(())
    /// # }
    /// ```
    pub struct BufReader<R> {
        #[pin]
        inner: R,
        window: Window,
        seeking: Seeking,
    }
}

impl<R: AsyncRead> BufReader<R> {
    /// Wraps `inner` with a buffer of 8 KiB.
    pub fn new(inner: R) -> Self {
        Self::with_capacity(DEFAULT_CAPACITY, inner)
    }

    /// Wraps `inner` with a buffer of `capacity` bytes.
    ///
    /// # Panics
    ///
    /// If `capacity` is zero.
    #[track_caller]
    pub fn with_capacity(capacity: usize, inner: R) -> Self {
        assert!(capacity != 0, "capacity must be greater than zero");
        Self { inner, window: Window::new(capacity), seeking: Seeking::Idle }
    }

    /// The bytes that have been fetched and not yet read. It does no I/O.
    pub fn buffer(&self) -> &[u8] {
        self.window.unread()
    }

    /// The inner reader.
    pub fn get_ref(&self) -> &R {
        &self.inner
    }

    /// The inner reader. Reading from it skips over the buffered bytes.
    pub fn get_mut(&mut self) -> &mut R {
        &mut self.inner
    }

    /// The inner reader, pinned. Reading from it skips over the buffered bytes.
    pub fn get_pin_mut(self: Pin<&mut Self>) -> Pin<&mut R> {
        self.project().inner
    }

    /// Returns the inner reader. The buffered bytes are lost.
    ///
    /// # Examples
    ///
    /// When another protocol takes the stream over, carry the buffered bytes along:
    ///
    /// ```
    /// use tokaido::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut reader = BufReader::new(&b"STARTTLS\nearly"[..]);
    /// reader.read_line(&mut String::new()).await?;
    ///
    /// let fetched = reader.buffer().to_vec();
    /// let mut rest = String::new();
    /// (&fetched[..]).chain(reader.into_inner()).read_to_string(&mut rest).await?;
    /// assert_eq!(rest, "early");
    /// # Ok(())
    /// # }
    /// ```
    pub fn into_inner(self) -> R {
        self.inner
    }
}

impl<R> BufReader<R> {
    /// Puts the same buffer around `wrap(inner)`.
    pub(super) fn map<T>(self, wrap: impl FnOnce(R) -> T) -> BufReader<T> {
        BufReader { inner: wrap(self.inner), window: self.window, seeking: self.seeking }
    }
}

impl<R: AsyncRead> AsyncRead for BufReader<R> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        // A large read gains nothing from a copy through the buffer.
        if self.buffer().is_empty() && out.remaining() >= self.window.bytes.len() {
            self.get_pin_mut().poll_read(cx, out)
        } else {
            read_buffered(self, cx, out)
        }
    }
}

impl<R: AsyncRead> AsyncBufRead for BufReader<R> {
    fn poll_fill_buf(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<&[u8]>> {
        let this = self.project();
        if this.window.unread().is_empty() {
            ready!(this.window.poll_extend(this.inner, cx))?;
        }
        Poll::Ready(Ok(this.window.unread()))
    }

    fn consume(self: Pin<&mut Self>, amt: usize) {
        self.project().window.consume(amt);
    }
}

impl<R: AsyncRead + AsyncSeek> AsyncSeek for BufReader<R> {
    fn start_seek(self: Pin<&mut Self>, position: SeekFrom) -> io::Result<()> {
        *self.project().seeking = Seeking::Requested(position);
        Ok(())
    }

    fn poll_complete(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        let mut this = self.project();
        loop {
            // An error leaves the state idle and the buffer as it was.
            match mem::replace(this.seeking, Seeking::Idle) {
                Seeking::Idle => return this.inner.poll_complete(cx),
                Seeking::Requested(position) => {
                    let (first, then) = allow_for(this.window.unread().len(), position);
                    this.inner.as_mut().start_seek(first)?;
                    *this.seeking = Seeking::Moving { then };
                }
                Seeking::Moving { then } => {
                    let Poll::Ready(offset) = this.inner.as_mut().poll_complete(cx)? else {
                        *this.seeking = Seeking::Moving { then };
                        return Poll::Pending;
                    };
                    this.window.consume(usize::MAX);
                    let Some(distance) = then else { return Poll::Ready(Ok(offset)) };
                    *this.seeking = Seeking::Requested(SeekFrom::Current(distance));
                }
            }
        }
    }
}

/// The seek for a reader that is `ahead` bytes past its caller, and a second if one would overflow.
fn allow_for(ahead: usize, position: SeekFrom) -> (SeekFrom, Option<i64>) {
    let SeekFrom::Current(distance) = position else { return (position, None) };
    // No allocation is longer than `isize::MAX`.
    let back = -(ahead as i64);
    match distance.checked_add(back) {
        Some(sum) => (SeekFrom::Current(sum), None),
        None => (SeekFrom::Current(back), Some(distance)),
    }
}

impl<R: AsyncRead + AsyncWrite> AsyncWrite for BufReader<R> {
    delegate!(AsyncWrite, |self| self.get_pin_mut(), vectored: self.inner.is_write_vectored());
}

impl<R: fmt::Debug> fmt::Debug for BufReader<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let fill = format!("{}/{}", self.window.unread().len(), self.window.bytes.len());
        f.debug_struct("BufReader")
            .field("reader", &self.inner)
            .field("buffer", &format_args!("{fill}"))
            .finish()
    }
}
