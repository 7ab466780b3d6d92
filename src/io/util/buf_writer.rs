//! Buffered writing.

use alloc::vec::Vec;
use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::operation::retry;
use super::seek_ext::poll_seek;
use super::{BufReader, DEFAULT_CAPACITY};
use crate::io::delegate::delegate;
use crate::io::traits::first_with_bytes;
use crate::io::{AsyncBufRead, AsyncRead, AsyncSeek, AsyncWrite};
use crate::sys::io::{self, IoSlice, SeekFrom};

pin_project_lite::pin_project! {
    /// A writer that gathers small writes, and passes them on in large blocks.
    ///
    /// **Dropping it discards what it holds**, so flush it or shut it down first. A seek writes
    /// the buffer out. Reads pass straight through.
    ///
    /// ```
    /// use tokaido::io::{AsyncWriteExt, BufWriter};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut writer = BufWriter::new(Vec::new());
    /// writer.write_all(b"abc").await?;
    /// assert!(writer.get_ref().is_empty());
    /// writer.flush().await?;
    /// assert_eq!(writer.get_ref(), b"abc");
    /// # Ok(())
    /// # }
    /// ```
    pub struct BufWriter<W> {
        #[pin]
        inner: W,
        // It never grows: its capacity is the writer's.
        held: Vec<u8>,
        // How much of `held` the inner writer has taken already.
        sent: usize,
        // A seek of which the inner writer has not been told yet.
        target: Option<SeekFrom>,
    }
}

impl<W: AsyncWrite> BufWriter<W> {
    /// Wraps `inner` with a buffer of 8 KiB.
    pub fn new(inner: W) -> Self {
        Self::with_capacity(DEFAULT_CAPACITY, inner)
    }

    /// Wraps `inner` with a buffer of `cap` bytes.
    pub fn with_capacity(cap: usize, inner: W) -> Self {
        Self { inner, held: Vec::with_capacity(cap), sent: 0, target: None }
    }

    /// The bytes that the inner writer has yet to take.
    ///
    /// Unlike on tokio, those that it has taken already are left out, even in the midst of a flush.
    pub fn buffer(&self) -> &[u8] {
        &self.held[self.sent..]
    }

    /// The inner writer.
    pub fn get_ref(&self) -> &W {
        &self.inner
    }

    /// The inner writer. Writing to it overtakes the buffered bytes.
    pub fn get_mut(&mut self) -> &mut W {
        &mut self.inner
    }

    /// The inner writer, pinned. Writing to it overtakes the buffered bytes.
    pub fn get_pin_mut(self: Pin<&mut Self>) -> Pin<&mut W> {
        self.project().inner
    }

    /// Returns the inner writer. The buffered bytes are lost.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::io::{AsyncWriteExt, BufWriter};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut writer = BufWriter::new(Vec::new());
    /// writer.write_all(b"kept").await?;
    /// writer.flush().await?;
    /// writer.write_all(b" lost").await?;
    /// assert_eq!(writer.into_inner(), b"kept");
    /// # Ok(())
    /// # }
    /// ```
    pub fn into_inner(self) -> W {
        self.inner
    }

    fn room(&self) -> usize {
        self.held.capacity() - self.held.len()
    }

    /// Hands every buffered byte to the inner writer, without flushing that.
    fn poll_send(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        let mut this = self.project();
        while let rest @ [_, ..] = &this.held[*this.sent..] {
            let taken = ready!(retry(|| this.inner.as_mut().poll_write(cx, rest)))?;
            if taken == 0 {
                let message = "failed to write the buffered data";
                return Poll::Ready(Err(io::Error::new(io::ErrorKind::WriteZero, message)));
            }
            *this.sent += taken;
        }
        this.held.clear();
        *this.sent = 0;
        Poll::Ready(Ok(()))
    }

    /// Prepares for `length` more bytes. Gives `true` if they belong in the buffer, and `false` if
    /// they would fill it alone, in which case it is empty and they may go past it.
    fn poll_admit(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        length: usize,
    ) -> Poll<io::Result<bool>> {
        if length > self.room() {
            ready!(self.as_mut().poll_send(cx))?;
        }
        Poll::Ready(Ok(length < self.held.capacity()))
    }
}

impl<S> BufWriter<BufReader<S>> {
    /// Swaps the two layers, and keeps what each holds.
    pub(super) fn inside_out(self) -> BufReader<BufWriter<S>> {
        let Self { inner: reader, held, sent, target } = self;
        reader.map(|inner| BufWriter { inner, held, sent, target })
    }
}

impl<W: AsyncWrite> AsyncWrite for BufWriter<W> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        data: &[u8],
    ) -> Poll<io::Result<usize>> {
        if !ready!(self.as_mut().poll_admit(cx, data.len()))? {
            return self.get_pin_mut().poll_write(cx, data);
        }
        self.project().held.extend_from_slice(data);
        Poll::Ready(Ok(data.len()))
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        // What the inner writer could take in one call decides whether to bypass the buffer.
        if self.inner.is_write_vectored() {
            let total = slices.iter().map(|slice| slice.len()).fold(0, usize::saturating_add);
            if !ready!(self.as_mut().poll_admit(cx, total))? {
                return self.get_pin_mut().poll_write_vectored(cx, slices);
            }
        } else {
            let first = first_with_bytes(slices);
            if !ready!(self.as_mut().poll_admit(cx, first.len()))? {
                return self.get_pin_mut().poll_write(cx, first);
            }
        }

        let before = self.held.len();
        for slice in slices {
            if slice.len() > self.room() {
                break;
            }
            self.as_mut().project().held.extend_from_slice(slice);
        }
        Poll::Ready(Ok(self.held.len() - before))
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.as_mut().poll_send(cx))?;
        self.project().inner.poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        ready!(self.as_mut().poll_send(cx))?;
        self.project().inner.poll_shutdown(cx)
    }
}

impl<W: AsyncWrite + AsyncSeek> AsyncSeek for BufWriter<W> {
    fn start_seek(self: Pin<&mut Self>, position: SeekFrom) -> io::Result<()> {
        *self.project().target = Some(position);
        Ok(())
    }

    fn poll_complete(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        if self.target.is_some() {
            if let Err(error) = ready!(self.as_mut().poll_send(cx)) {
                *self.project().target = None;
                return Poll::Ready(Err(error));
            }
        }
        let this = self.project();
        poll_seek(this.inner, cx, this.target)
    }
}

impl<W: AsyncWrite + AsyncRead> AsyncRead for BufWriter<W> {
    delegate!(AsyncRead, |self| self.get_pin_mut());
}

impl<W: AsyncWrite + AsyncBufRead> AsyncBufRead for BufWriter<W> {
    delegate!(AsyncBufRead, |self| self.get_pin_mut());
}

impl<W: fmt::Debug> fmt::Debug for BufWriter<W> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { inner, held, sent, .. } = self;
        f.debug_struct("BufWriter")
            .field("writer", inner)
            .field("buffer", &format_args!("{}/{}", held.len(), held.capacity()))
            .field("written", sent)
            .finish()
    }
}
