//! Between `tokaido::io` and `futures_io`.

use std::io::{self, IoSlice, SeekFrom};
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokaido::io::{AsyncBufRead, AsyncRead, AsyncSeek, AsyncWrite, ReadBuf};

pin_project_lite::pin_project! {
    /// Gives a stream the I/O traits of the other family: futures-io's for one of tokaido's, and
    /// tokaido's for one of futures-io's. With the feature `portable`, a stream of futures-io's also
    /// gets the traits of `embedded-io-async` and of `tokaido::portable`.
    ///
    /// It has no buffer, and copies nothing. futures-io's `close` is tokaido's `shutdown`.
    ///
    /// futures-io reads only into initialised memory, so a [`ReadBuf`] is zeroed first where it has
    /// to be. It also cannot say whether a writer is vectored, so `is_write_vectored` is always
    /// true. Put a `BufWriter` around the result if the writer takes one slice at a time.
    ///
    /// ```
    /// use tokaido::io::AsyncReadExt;
    /// use tokaido_compat::Compat;
    ///
    /// let mut theirs = Compat::new(futures::io::Cursor::new([1, 0]));
    /// assert_eq!(futures::executor::block_on(theirs.read_u16())?, 256);
    /// # std::io::Result::Ok(())
    /// ```
    #[derive(Clone, Debug)]
    pub struct Compat<T> {
        #[pin]
        inner: T,
        // The seek under way. One family names it once, and the other on every poll.
        seek: Option<SeekFrom>,
    }
}

impl<T> Compat<T> {
    /// Wraps `inner`.
    pub const fn new(inner: T) -> Self {
        Self { inner, seek: None }
    }

    /// The stream.
    pub fn get_ref(&self) -> &T {
        &self.inner
    }

    /// The stream, mutably.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.inner
    }

    /// The stream, pinned.
    pub fn get_pin_mut(self: Pin<&mut Self>) -> Pin<&mut T> {
        self.project().inner
    }

    /// Returns the stream.
    pub fn into_inner(self) -> T {
        self.inner
    }

    /// The stream, for a read or a write. That shows that any unfinished seek was given up, so the
    /// next one is new even if it names the same position.
    fn transfer(self: Pin<&mut Self>) -> Pin<&mut T> {
        let this = self.project();
        *this.seek = None;
        this.inner
    }
}

impl<T: AsyncRead> futures_io::AsyncRead for Compat<T> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut [u8],
    ) -> Poll<io::Result<usize>> {
        let mut out = ReadBuf::new(buf);
        self.transfer().poll_read(cx, &mut out).map_ok(|()| out.filled().len())
    }
}

impl<T: futures_io::AsyncRead> AsyncRead for Compat<T> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.transfer().poll_read(cx, buf.initialize_unfilled()).map_ok(|count| buf.advance(count))
    }
}

/// The methods that both families spell alike, and the one that ends a stream, which they do not.
macro_rules! bridge {
    (read: $from:path => $to:path) => {
        impl<T: $from> $to for Compat<T> {
            fn poll_fill_buf(
                self: Pin<&mut Self>,
                cx: &mut Context<'_>,
            ) -> Poll<io::Result<&[u8]>> {
                self.transfer().poll_fill_buf(cx)
            }

            fn consume(self: Pin<&mut Self>, amt: usize) {
                self.transfer().consume(amt);
            }
        }
    };
    (write: $from:ident => $to:ident) => {
        fn poll_write(
            self: Pin<&mut Self>,
            cx: &mut Context<'_>,
            buf: &[u8],
        ) -> Poll<io::Result<usize>> {
            self.transfer().poll_write(cx, buf)
        }

        fn poll_write_vectored(
            self: Pin<&mut Self>,
            cx: &mut Context<'_>,
            bufs: &[IoSlice<'_>],
        ) -> Poll<io::Result<usize>> {
            self.transfer().poll_write_vectored(cx, bufs)
        }

        fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
            self.get_pin_mut().poll_flush(cx)
        }

        fn $to(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
            self.get_pin_mut().$from(cx)
        }
    };
}

bridge!(read: AsyncBufRead => futures_io::AsyncBufRead);
bridge!(read: futures_io::AsyncBufRead => AsyncBufRead);

impl<T: AsyncWrite> futures_io::AsyncWrite for Compat<T> {
    bridge!(write: poll_shutdown => poll_close);
}

impl<T: futures_io::AsyncWrite> AsyncWrite for Compat<T> {
    bridge!(write: poll_close => poll_shutdown);

    fn is_write_vectored(&self) -> bool {
        true
    }
}

impl<T: AsyncSeek> futures_io::AsyncSeek for Compat<T> {
    fn poll_seek(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pos: SeekFrom,
    ) -> Poll<io::Result<u64>> {
        let mut this = self.project();
        if *this.seek != Some(pos) {
            *this.seek = None;
            // A file refuses to seek while a write, or an earlier seek, is under way.
            ready!(this.inner.as_mut().poll_complete(cx))?;
            this.inner.as_mut().start_seek(pos)?;
            *this.seek = Some(pos);
        }
        let offset = ready!(this.inner.poll_complete(cx));
        *this.seek = None;
        Poll::Ready(offset)
    }
}

impl<T: futures_io::AsyncSeek> AsyncSeek for Compat<T> {
    fn start_seek(self: Pin<&mut Self>, position: SeekFrom) -> io::Result<()> {
        *self.project().seek = Some(position);
        Ok(())
    }

    fn poll_complete(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        let this = self.project();
        // With no seek under way, the offset is unspecified.
        let Some(position) = *this.seek else { return Poll::Ready(Ok(0)) };
        let offset = ready!(this.inner.poll_seek(cx, position));
        *this.seek = None;
        Poll::Ready(offset)
    }
}
