//! A reader with a limit.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::spare::read_at_most;
use crate::io::{AsyncBufRead, AsyncRead, ReadBuf};
use crate::sys::io;

pin_project_lite::pin_project! {
    /// A reader that ends early, from [`take`](super::AsyncReadExt::take).
    #[derive(Debug)]
    #[must_use = "an adapter reads nothing by itself"]
    pub struct Take<R> {
        #[pin]
        inner: R,
        left: u64,
    }
}

impl<R: AsyncRead> Take<R> {
    pub(super) fn new(inner: R, left: u64) -> Self {
        Self { inner, left }
    }

    /// How many more bytes may be read. The inner reader may end sooner.
    pub fn limit(&self) -> u64 {
        self.left
    }

    /// Allows `limit` bytes from now on, whatever was read before.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::io::AsyncReadExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream = (&b"abcde"[..]).take(2);
    /// let (mut first, mut second) = (String::new(), String::new());
    /// stream.read_to_string(&mut first).await?;
    /// stream.set_limit(3);
    /// stream.read_to_string(&mut second).await?;
    /// assert_eq!([first, second], ["ab", "cde"]);
    /// # Ok(())
    /// # }
    /// ```
    pub fn set_limit(&mut self, limit: u64) {
        self.left = limit;
    }

    /// The inner reader.
    pub fn get_ref(&self) -> &R {
        &self.inner
    }

    /// The inner reader. What is read from it directly does not count against the limit.
    pub fn get_mut(&mut self) -> &mut R {
        &mut self.inner
    }

    /// The inner reader, pinned. What is read from it directly does not count against the limit.
    pub fn get_pin_mut(self: Pin<&mut Self>) -> Pin<&mut R> {
        self.project().inner
    }

    /// Returns the inner reader.
    pub fn into_inner(self) -> R {
        self.inner
    }

    /// As many of `wanted` bytes as the limit allows.
    fn allowed(&self, wanted: usize) -> usize {
        usize::try_from(self.left).map_or(wanted, |left| left.min(wanted))
    }
}

impl<R: AsyncRead> AsyncRead for Take<R> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let most = self.allowed(usize::MAX);
        if most > 0 {
            let this = self.project();
            *this.left -= ready!(read_at_most(this.inner, cx, out, most))? as u64;
        }
        Poll::Ready(Ok(()))
    }
}

impl<R: AsyncBufRead> AsyncBufRead for Take<R> {
    fn poll_fill_buf(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<&[u8]>> {
        match self.allowed(usize::MAX) {
            // The inner reader might wait for bytes that we would not pass on.
            0 => Poll::Ready(Ok(&[])),
            most => {
                self.get_pin_mut().poll_fill_buf(cx).map_ok(|all| all.get(..most).unwrap_or(all))
            }
        }
    }

    fn consume(self: Pin<&mut Self>, amt: usize) {
        let count = self.allowed(amt);
        let this = self.project();
        *this.left -= count as u64;
        this.inner.consume(count);
    }
}
