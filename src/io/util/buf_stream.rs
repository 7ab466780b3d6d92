//! Buffering in both directions.

use core::pin::Pin;

use super::{BufReader, BufWriter, DEFAULT_CAPACITY};
use crate::io::delegate::delegate;
use crate::io::{AsyncBufRead, AsyncRead, AsyncSeek, AsyncWrite};

pin_project_lite::pin_project! {
    /// A stream with a [`BufReader`] on its reads and a [`BufWriter`] on its writes.
    ///
    /// The two are independent: a read does not flush, so flush a request before you wait for its
    /// answer.
    ///
    /// ```
    /// use tokaido::io::{self, AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufStream};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (client, mut server) = io::duplex(64);
    /// let mut client = BufStream::new(client);
    /// client.write_all(b"?").await?;
    /// client.flush().await?;
    ///
    /// assert_eq!(server.read_u8().await?, b'?');
    /// server.write_all(b"yes\n").await?;
    /// let mut answer = String::new();
    /// client.read_line(&mut answer).await?;
    /// assert_eq!(answer, "yes\n");
    /// # Ok(())
    /// # }
    /// ```
    #[derive(Debug)]
    pub struct BufStream<RW> {
        #[pin]
        inner: BufReader<BufWriter<RW>>,
    }
}

impl<RW: AsyncRead + AsyncWrite> BufStream<RW> {
    /// Wraps `stream` with two buffers of 8 KiB.
    pub fn new(stream: RW) -> Self {
        Self::with_capacity(DEFAULT_CAPACITY, DEFAULT_CAPACITY, stream)
    }

    /// Wraps `stream` with buffers of the given sizes.
    ///
    /// # Panics
    ///
    /// If `reader_capacity` is zero.
    #[track_caller]
    pub fn with_capacity(reader_capacity: usize, writer_capacity: usize, stream: RW) -> Self {
        let writer = BufWriter::with_capacity(writer_capacity, stream);
        BufReader::with_capacity(reader_capacity, writer).into()
    }

    /// The inner stream.
    pub fn get_ref(&self) -> &RW {
        self.inner.get_ref().get_ref()
    }

    /// The inner stream. Using it bypasses both buffers.
    pub fn get_mut(&mut self) -> &mut RW {
        self.inner.get_mut().get_mut()
    }

    /// The inner stream, pinned. Using it bypasses both buffers.
    pub fn get_pin_mut(self: Pin<&mut Self>) -> Pin<&mut RW> {
        self.project().inner.get_pin_mut().get_pin_mut()
    }

    /// Returns the inner stream. The bytes in both buffers are lost.
    pub fn into_inner(self) -> RW {
        self.inner.into_inner().into_inner()
    }
}

impl<RW> From<BufReader<BufWriter<RW>>> for BufStream<RW> {
    fn from(inner: BufReader<BufWriter<RW>>) -> Self {
        Self { inner }
    }
}

impl<RW> From<BufWriter<BufReader<RW>>> for BufStream<RW> {
    fn from(layers: BufWriter<BufReader<RW>>) -> Self {
        Self { inner: layers.inside_out() }
    }
}

impl<RW: AsyncRead + AsyncWrite> AsyncRead for BufStream<RW> {
    delegate!(AsyncRead, |self| self.project().inner);
}

impl<RW: AsyncRead + AsyncWrite> AsyncBufRead for BufStream<RW> {
    delegate!(AsyncBufRead, |self| self.project().inner);
}

impl<RW: AsyncRead + AsyncWrite> AsyncWrite for BufStream<RW> {
    delegate!(AsyncWrite, |self| self.project().inner, vectored: self.inner.is_write_vectored());
}

impl<RW: AsyncRead + AsyncWrite + AsyncSeek> AsyncSeek for BufStream<RW> {
    delegate!(AsyncSeek, |self| self.project().inner);
}
