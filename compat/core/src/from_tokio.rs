//! From tokio's traits, whose calls are polls, to those whose calls are futures.

use embedded_io_async as embedded;
use tokaido::io::{
    self, AsyncBufRead, AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncSeek, AsyncSeekExt,
    AsyncWrite, AsyncWriteExt,
};
use tokaido::portable;

use crate::embedded::{EmbeddedError, io_position};

/// Gives a stream of tokio's the traits of `embedded-io-async` and of `tokaido::portable`.
///
/// It has no buffer, and copies nothing. A read or a write is cancel safe.
///
/// ```
/// use embedded_io_async::Write;
/// use tokaido_compat_core::FromTokio;
///
/// let mut writer = FromTokio::new(Vec::new());
/// futures::executor::block_on(writer.write_all(b"AT\r\n"))?;
/// assert_eq!(writer.into_inner(), b"AT\r\n");
/// # tokaido::io::Result::Ok(())
/// ```
#[derive(Clone, Debug)]
pub struct FromTokio<T>(T);

impl<T> FromTokio<T> {
    /// Wraps `inner`.
    pub const fn new(inner: T) -> Self {
        Self(inner)
    }

    /// The stream.
    pub fn get_ref(&self) -> &T {
        &self.0
    }

    /// The stream, mutably. Use it to shut the stream down, which `embedded-io-async` cannot.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.0
    }

    /// Returns the stream.
    pub fn into_inner(self) -> T {
        self.0
    }
}

impl<T> embedded::ErrorType for FromTokio<T> {
    type Error = EmbeddedError;
}

impl<T: AsyncRead + Unpin> embedded::Read for FromTokio<T> {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, EmbeddedError> {
        Ok(self.0.read(buf).await?)
    }
}

impl<T: AsyncBufRead + Unpin> embedded::BufRead for FromTokio<T> {
    async fn fill_buf(&mut self) -> Result<&[u8], EmbeddedError> {
        Ok(self.0.fill_buf().await?)
    }

    fn consume(&mut self, amt: usize) {
        AsyncBufReadExt::consume(&mut self.0, amt);
    }
}

impl<T: AsyncWrite + Unpin> embedded::Write for FromTokio<T> {
    async fn write(&mut self, buf: &[u8]) -> Result<usize, EmbeddedError> {
        match self.0.write(buf).await? {
            // That family's `write_all` panics on a count of zero.
            0 if !buf.is_empty() => Err(io::Error::from(io::ErrorKind::WriteZero).into()),
            count => Ok(count),
        }
    }

    async fn flush(&mut self) -> Result<(), EmbeddedError> {
        Ok(self.0.flush().await?)
    }
}

impl<T: AsyncSeek + Unpin> embedded::Seek for FromTokio<T> {
    async fn seek(&mut self, pos: embedded::SeekFrom) -> Result<u64, EmbeddedError> {
        Ok(self.0.seek(io_position(pos)).await?)
    }
}

impl<T: AsyncRead + Unpin + Send> portable::Read for FromTokio<T> {
    const READ_IS_POLL: bool = true;

    async fn read(&mut self, buf: &mut [u8]) -> portable::Result<usize> {
        Ok(self.0.read(buf).await?)
    }
}

impl<T: AsyncWrite + Unpin + Send> portable::Write for FromTokio<T> {
    const WRITE_IS_POLL: bool = true;

    async fn write(&mut self, buf: &[u8]) -> portable::Result<usize> {
        Ok(self.0.write(buf).await?)
    }

    async fn flush(&mut self) -> portable::Result<()> {
        Ok(self.0.flush().await?)
    }

    async fn close_write(&mut self) -> portable::Result<()> {
        Ok(self.0.shutdown().await?)
    }
}

impl<T: AsyncSeek + Unpin + Send> portable::Seek for FromTokio<T> {
    async fn seek(&mut self, position: portable::SeekFrom) -> portable::Result<u64> {
        Ok(self.0.seek(position.into()).await?)
    }
}
