//! A reader and a writer as one stream.

use core::pin::Pin;

use crate::io::delegate::delegate;
use crate::io::{AsyncBufRead, AsyncRead, AsyncWrite};

/// Makes one stream that reads from `reader` and writes to `writer`.
///
/// # Examples
///
/// Use it for code that wants one stream, when you have two, such as stdin and stdout:
///
/// ```
/// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut stream = io::join(&b"\x01"[..], Vec::new());
/// let request = stream.read_u8().await?;
/// stream.write_u8(request + 1).await?;
/// assert_eq!(stream.writer(), &[2]);
/// # Ok(())
/// # }
/// ```
pub fn join<R: AsyncRead, W: AsyncWrite>(reader: R, writer: W) -> Join<R, W> {
    Join { reader, writer }
}

pin_project_lite::pin_project! {
    /// A reader and a writer as one stream, from [`join`].
    #[derive(Debug)]
    pub struct Join<R, W> {
        #[pin]
        reader: R,
        #[pin]
        writer: W,
    }
}

impl<R: AsyncRead, W: AsyncWrite> Join<R, W> {
    /// The reader.
    pub fn reader(&self) -> &R {
        &self.reader
    }

    /// The reader, mutably.
    pub fn reader_mut(&mut self) -> &mut R {
        &mut self.reader
    }

    /// The reader, pinned.
    pub fn reader_pin_mut(self: Pin<&mut Self>) -> Pin<&mut R> {
        self.project().reader
    }

    /// The writer.
    pub fn writer(&self) -> &W {
        &self.writer
    }

    /// The writer, mutably.
    pub fn writer_mut(&mut self) -> &mut W {
        &mut self.writer
    }

    /// The writer, pinned.
    pub fn writer_pin_mut(self: Pin<&mut Self>) -> Pin<&mut W> {
        self.project().writer
    }

    /// Returns the reader and the writer.
    pub fn into_inner(self) -> (R, W) {
        (self.reader, self.writer)
    }
}

impl<R: AsyncRead, W> AsyncRead for Join<R, W> {
    delegate!(AsyncRead, |self| self.project().reader);
}

impl<R: AsyncBufRead, W> AsyncBufRead for Join<R, W> {
    delegate!(AsyncBufRead, |self| self.project().reader);
}

impl<R, W: AsyncWrite> AsyncWrite for Join<R, W> {
    delegate!(AsyncWrite, |self| self.project().writer, vectored: self.writer.is_write_vectored());
}
