//! Awaitable reads from a buffer.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::operation::{Operation, Step, operation, retry};
use super::{Lines, Split, text};
use crate::io::AsyncBufRead;
use crate::sys::io::{self, BufRead};

/// The methods to await on any [`AsyncBufRead`].
///
/// ```
/// use tokaido::io::AsyncBufReadExt;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut request: &[u8] = b"GET / HTTP/1.1\r\nHost: example.org\r\n";
/// let mut line = String::new();
/// request.read_line(&mut line).await?;
/// assert_eq!(line, "GET / HTTP/1.1\r\n");
/// # Ok(())
/// # }
/// ```
pub trait AsyncBufReadExt: AsyncBufRead {
    /// Appends to `buf` up to and including the next `byte`, or else to the end of the stream.
    ///
    /// Gives the number of bytes appended, which is zero at the end. After an error, `buf` has
    /// what was read before it.
    ///
    /// # Cancel safety
    ///
    /// No byte is lost: what was read is in `buf`, and another call goes on from there. That call
    /// counts only its own bytes.
    ///
    /// # Examples
    ///
    /// If `buf` does not end in `byte` afterwards, the stream has ended.
    ///
    /// ```
    /// use tokaido::io::AsyncBufReadExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream: &[u8] = b"key\0val";
    /// let mut field = Vec::new();
    /// stream.read_until(0, &mut field).await?;
    /// assert_eq!(field, b"key\0");
    ///
    /// field.clear();
    /// stream.read_until(0, &mut field).await?;
    /// assert_eq!(field, b"val");
    /// # Ok(())
    /// # }
    /// ```
    fn read_until<'a>(
        &'a mut self,
        byte: u8,
        buf: &'a mut Vec<u8>,
    ) -> Operation<ReadUntil<'a, Self>>
    where
        Self: Unpin,
    {
        operation(ReadUntil { reader: self, delimiter: byte, start: buf.len(), out: buf })
    }

    /// Appends to `buf` up to and including the next `\n`, or else to the end of the stream.
    ///
    /// Gives the number of bytes appended, which is zero at the end. A line that is not UTF-8 is
    /// skipped, with an `InvalidData` error. After another error, `buf` has what was read before
    /// it, provided that this is UTF-8.
    ///
    /// A line has no length limit. Put [`take`](super::AsyncReadExt::take) on a peer that you do
    /// not trust.
    ///
    /// # Cancel safety
    ///
    /// Not safe: the part of the line that was read is lost. [`lines`](Self::lines) and
    /// [`read_until`](Self::read_until) lose nothing.
    ///
    /// # Examples
    ///
    /// The line keeps its ending, and is added to what `buf` holds. So clear `buf` between lines.
    ///
    /// ```
    /// use tokaido::io::{AsyncBufReadExt, BufReader};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream = BufReader::new(&b"1\n20\r\n300"[..]);
    /// let (mut line, mut sum) = (String::new(), 0);
    /// while stream.read_line(&mut line).await? > 0 {
    ///     sum += line.trim_end().parse::<u32>().unwrap();
    ///     line.clear();
    /// }
    /// assert_eq!(sum, 321);
    /// # Ok(())
    /// # }
    /// ```
    fn read_line<'a>(&'a mut self, buf: &'a mut String) -> Operation<ReadLine<'a, Self>>
    where
        Self: Unpin,
    {
        operation(ReadLine { reader: self, bytes: text::scratch(buf), out: buf })
    }

    /// Gives the buffered bytes, reading more first if there are none. None at all is the end.
    ///
    /// They stay in the buffer until they are [consumed](Self::consume).
    ///
    /// # Cancel safety
    ///
    /// Safe: it takes nothing out of the buffer.
    ///
    /// # Examples
    ///
    /// Look at the next byte without taking it. Calling this again reads nothing more while bytes
    /// are buffered, so it cannot wait for a longer prefix.
    ///
    /// ```
    /// use tokaido::io::{AsyncBufReadExt, BufReader};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream = BufReader::new(&b"#!/bin/sh"[..]);
    /// if stream.fill_buf().await?.starts_with(b"#") {
    ///     stream.consume(1);
    /// }
    /// assert_eq!(stream.fill_buf().await?, b"!/bin/sh");
    /// # Ok(())
    /// # }
    /// ```
    fn fill_buf(&mut self) -> Operation<FillBuf<'_, Self>>
    where
        Self: Unpin,
    {
        operation(FillBuf(Some(self)))
    }

    /// Discards the first `amt` of the bytes that [`fill_buf`](Self::fill_buf) gave.
    fn consume(&mut self, amt: usize)
    where
        Self: Unpin,
    {
        AsyncBufRead::consume(Pin::new(self), amt);
    }

    /// The stream as segments, each ended by `byte`.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::io::{AsyncBufReadExt, BufReader};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut fields = BufReader::new(&b"a,,b"[..]).split(b',');
    /// assert_eq!(fields.next_segment().await?.unwrap(), b"a");
    /// assert_eq!(fields.next_segment().await?.unwrap(), b"");
    /// assert_eq!(fields.next_segment().await?.unwrap(), b"b");
    /// assert_eq!(fields.next_segment().await?, None);
    /// # Ok(())
    /// # }
    /// ```
    fn split(self, byte: u8) -> Split<Self>
    where
        Self: Sized + Unpin,
    {
        Split::new(self, byte)
    }

    /// The stream as lines of text.
    ///
    /// # Examples
    ///
    /// The lines come without their endings, and waiting for one is cancel safe. A line has no
    /// length limit.
    ///
    /// ```
    /// use tokaido::io::{AsyncBufReadExt, BufReader};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut lines = BufReader::new(&b"red\ngreen\n"[..]).lines();
    /// let mut colours = Vec::new();
    /// while let Some(line) = lines.next_line().await? {
    ///     colours.push(line);
    /// }
    /// assert_eq!(colours, ["red", "green"]);
    /// # Ok(())
    /// # }
    /// ```
    fn lines(self) -> Lines<Self>
    where
        Self: Sized,
    {
        Lines::new(self)
    }
}

impl<R: AsyncBufRead + ?Sized> AsyncBufReadExt for R {}

/// Moves bytes to `out`, through the next `delimiter`. Gives `false` if the stream ended first.
pub(super) fn poll_until<R: AsyncBufRead + ?Sized>(
    mut reader: Pin<&mut R>,
    cx: &mut Context<'_>,
    delimiter: u8,
    out: &mut Vec<u8>,
) -> Poll<io::Result<bool>> {
    loop {
        let moved = ready!(retry(|| {
            let mut buffered = ready!(reader.as_mut().poll_fill_buf(cx))?;
            Poll::Ready(BufRead::read_until(&mut buffered, delimiter, out))
        }))?;
        reader.as_mut().consume(moved);
        if moved == 0 || out.last() == Some(&delimiter) {
            return Poll::Ready(Ok(moved > 0));
        }
    }
}

#[derive(Debug)]
pub struct ReadUntil<'a, R: ?Sized> {
    reader: &'a mut R,
    delimiter: u8,
    out: &'a mut Vec<u8>,
    start: usize,
}

impl<R: AsyncBufRead + Unpin + ?Sized> Step for ReadUntil<'_, R> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        poll_until(Pin::new(&mut *self.reader), cx, self.delimiter, self.out)
            .map_ok(|_| self.out.len() - self.start)
    }
}

#[derive(Debug)]
pub struct ReadLine<'a, R: ?Sized> {
    reader: &'a mut R,
    bytes: Vec<u8>,
    out: &'a mut String,
}

impl<R: AsyncBufRead + Unpin + ?Sized> Step for ReadLine<'_, R> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        let read = ready!(poll_until(Pin::new(&mut *self.reader), cx, b'\n', &mut self.bytes));
        let appended = text::append(self.out, mem::take(&mut self.bytes));
        Poll::Ready(read.and(appended))
    }
}

#[derive(Debug)]
pub struct FillBuf<'a, R: ?Sized>(Option<&'a mut R>);

impl<'a, R: AsyncBufRead + Unpin + ?Sized> Step for FillBuf<'a, R> {
    type Output = &'a [u8];

    // Polling a second time would please the borrow checker, but that poll need not be ready.
    #[allow(unsafe_code)]
    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<&'a [u8]>> {
        let reader: *mut R = self.0.take().expect("`fill_buf` was polled after it finished");
        // SAFETY: the pointer is a `&'a mut R` that we gave up.
        let outcome = Pin::new(unsafe { &mut *reader }).poll_fill_buf(cx);
        if outcome.is_pending() {
            // SAFETY: `Pending` holds no bytes, so the first borrow is over.
            self.0 = Some(unsafe { &mut *reader });
        }
        outcome
    }
}
