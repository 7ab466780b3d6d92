//! A buffered stream, cut at a delimiter.

use alloc::string::String;
use alloc::vec::Vec;
use core::future::poll_fn;
use core::mem;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use super::buf_read_ext::poll_until;
use crate::io::AsyncBufRead;
use crate::sys::io;

pin_project! {
    /// The segments of a stream, from [`split`](super::AsyncBufReadExt::split).
    #[derive(Debug)]
    #[must_use = "nothing is read until a segment is asked for"]
    pub struct Split<R> {
        #[pin]
        reader: R,
        delimiter: u8,
        // The start of the next segment. It outlives an error and a cancelled call.
        partial: Vec<u8>,
    }
}

impl<R: AsyncBufRead> Split<R> {
    pub(super) fn new(reader: R, delimiter: u8) -> Self {
        Self { reader, delimiter, partial: Vec::new() }
    }

    /// Gives the next segment without its delimiter, or `None` at the end of the stream.
    ///
    /// The last segment needs no delimiter.
    ///
    /// # Cancel safety
    ///
    /// Safe: a part of a segment is kept for the next call.
    pub async fn next_segment(&mut self) -> io::Result<Option<Vec<u8>>>
    where
        R: Unpin,
    {
        poll_fn(|cx| Pin::new(&mut *self).poll_next_segment(cx)).await
    }

    /// Polls for what [`next_segment`](Self::next_segment) gives.
    pub fn poll_next_segment(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<Option<Vec<u8>>>> {
        self.poll_trimmed(cx, None)
    }

    /// The next segment, less its delimiter and one `padding` byte just before that.
    fn poll_trimmed(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        padding: Option<u8>,
    ) -> Poll<io::Result<Option<Vec<u8>>>> {
        let this = self.project();
        let delimited = ready!(poll_until(this.reader, cx, *this.delimiter, this.partial))?;
        let mut segment = mem::take(this.partial);
        if delimited {
            segment.pop();
            if segment.last().copied() == padding {
                segment.pop();
            }
        }
        Poll::Ready(Ok((delimited || !segment.is_empty()).then_some(segment)))
    }
}

pin_project! {
    /// The lines of a stream, from [`lines`](super::AsyncBufReadExt::lines).
    ///
    /// ```
    /// use tokaido::io::AsyncBufReadExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut lines = b"first\r\nlast".lines();
    /// assert_eq!(lines.next_line().await?.unwrap(), "first");
    /// assert_eq!(lines.next_line().await?.unwrap(), "last");
    /// assert_eq!(lines.next_line().await?, None);
    /// # Ok(())
    /// # }
    /// ```
    #[derive(Debug)]
    #[must_use = "nothing is read until a line is asked for"]
    pub struct Lines<R> {
        #[pin]
        segments: Split<R>,
    }
}

impl<R: AsyncBufRead> Lines<R> {
    pub(super) fn new(reader: R) -> Self {
        Self { segments: Split::new(reader, b'\n') }
    }

    /// Polls for what [`next_line`](Self::next_line) gives.
    pub fn poll_next_line(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<Option<String>>> {
        let bytes = ready!(self.project().segments.poll_trimmed(cx, Some(b'\r')))?;
        let line = bytes.map(String::from_utf8).transpose();
        Poll::Ready(line.map_err(|cause| io::Error::new(io::ErrorKind::InvalidData, cause)))
    }
}

impl<R: AsyncBufRead + Unpin> Lines<R> {
    /// Gives the next line without its `\n` or `\r\n`, or `None` at the end of the stream.
    ///
    /// A line that is not UTF-8 gives an `InvalidData` error, which holds its bytes in a
    /// [`FromUtf8Error`](alloc::string::FromUtf8Error). The next call goes on after it.
    ///
    /// # Cancel safety
    ///
    /// Safe: a part of a line is kept for the next call.
    ///
    /// # Examples
    ///
    /// A timeout in the middle of a line loses nothing:
    ///
    /// ```
    /// use std::time::Duration;
    /// use tokaido::io::{self, AsyncBufReadExt, AsyncWriteExt, BufReader};
    /// use tokaido::time::timeout;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (mut client, server) = io::duplex(64);
    /// let mut lines = BufReader::new(server).lines();
    /// client.write_all(b"sl").await?;
    /// assert!(timeout(Duration::from_millis(1), lines.next_line()).await.is_err());
    ///
    /// client.write_all(b"ow\n").await?;
    /// assert_eq!(lines.next_line().await?.unwrap(), "slow");
    /// # Ok(())
    /// # }
    /// ```
    pub async fn next_line(&mut self) -> io::Result<Option<String>> {
        poll_fn(|cx| Pin::new(&mut *self).poll_next_line(cx)).await
    }

    /// The reader.
    pub fn get_ref(&mut self) -> &R {
        &self.segments.reader
    }

    /// The reader. What is read from it directly is missing from the lines.
    pub fn get_mut(&mut self) -> &mut R {
        &mut self.segments.reader
    }

    /// Returns the reader. A part of a line that was already read is lost.
    pub fn into_inner(self) -> R {
        self.segments.reader
    }
}
