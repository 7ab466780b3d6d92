//! One reader after another.

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use crate::io::{AsyncBufRead, AsyncRead, ReadBuf};
use crate::sys::io;

pin_project_lite::pin_project! {
    /// Two readers, one after the other, from [`chain`](super::AsyncReadExt::chain).
    #[must_use = "an adapter reads nothing by itself"]
    pub struct Chain<T, U> {
        #[pin]
        head: T,
        #[pin]
        tail: U,
        in_head: bool,
    }
}

impl<T: AsyncRead, U: AsyncRead> Chain<T, U> {
    pub(super) fn new(head: T, tail: U) -> Self {
        Self { head, tail, in_head: true }
    }

    /// Both readers.
    pub fn get_ref(&self) -> (&T, &U) {
        (&self.head, &self.tail)
    }

    /// Both readers. Once the first has ended, the chain never goes back to it.
    pub fn get_mut(&mut self) -> (&mut T, &mut U) {
        (&mut self.head, &mut self.tail)
    }

    /// Both readers, pinned.
    pub fn get_pin_mut(self: Pin<&mut Self>) -> (Pin<&mut T>, Pin<&mut U>) {
        let this = self.project();
        (this.head, this.tail)
    }

    /// Returns both readers.
    pub fn into_inner(self) -> (T, U) {
        (self.head, self.tail)
    }
}

impl<T: AsyncRead, U: AsyncRead> AsyncRead for Chain<T, U> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let this = self.project();
        if *this.in_head {
            let room = out.remaining();
            ready!(this.head.poll_read(cx, out))?;
            // A read with no room says nothing about the end.
            *this.in_head = room == 0 || out.remaining() != room;
        }
        if *this.in_head { Poll::Ready(Ok(())) } else { this.tail.poll_read(cx, out) }
    }
}

impl<T: AsyncBufRead, U: AsyncBufRead> AsyncBufRead for Chain<T, U> {
    fn poll_fill_buf(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<&[u8]>> {
        let this = self.project();
        if *this.in_head {
            let buffered = ready!(this.head.poll_fill_buf(cx))?;
            if !buffered.is_empty() {
                return Poll::Ready(Ok(buffered));
            }
            *this.in_head = false;
        }
        this.tail.poll_fill_buf(cx)
    }

    fn consume(self: Pin<&mut Self>, amt: usize) {
        let this = self.project();
        if *this.in_head { this.head.consume(amt) } else { this.tail.consume(amt) }
    }
}

impl<T: fmt::Debug, U: fmt::Debug> fmt::Debug for Chain<T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Chain").field("t", &self.head).field("u", &self.tail).finish()
    }
}
