//! From `futures_io` to `tokaido::portable` and `embedded_io_async`, by way of tokaido's traits.

use embedded_io_async as embedded;
use futures_io::{AsyncRead, AsyncSeek, AsyncWrite};
use tokaido::portable;

use crate::{Compat, EmbeddedError, FromTokio};

impl<T: AsyncRead + Unpin + Send> portable::Read for Compat<T> {
    const READ_IS_POLL: bool = true;

    async fn read(&mut self, buf: &mut [u8]) -> portable::Result<usize> {
        portable::Read::read(&mut FromTokio::new(self), buf).await
    }
}

impl<T: AsyncWrite + Unpin + Send> portable::Write for Compat<T> {
    const WRITE_IS_POLL: bool = true;

    async fn write(&mut self, buf: &[u8]) -> portable::Result<usize> {
        portable::Write::write(&mut FromTokio::new(self), buf).await
    }

    async fn flush(&mut self) -> portable::Result<()> {
        portable::Write::flush(&mut FromTokio::new(self)).await
    }

    async fn close_write(&mut self) -> portable::Result<()> {
        FromTokio::new(self).close_write().await
    }
}

impl<T: AsyncSeek + Unpin + Send> portable::Seek for Compat<T> {
    async fn seek(&mut self, position: portable::SeekFrom) -> portable::Result<u64> {
        portable::Seek::seek(&mut FromTokio::new(self), position).await
    }
}

impl<T> embedded::ErrorType for Compat<T> {
    type Error = EmbeddedError;
}

impl<T: AsyncRead + Unpin> embedded::Read for Compat<T> {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, EmbeddedError> {
        embedded::Read::read(&mut FromTokio::new(self), buf).await
    }
}

impl<T: AsyncWrite + Unpin> embedded::Write for Compat<T> {
    async fn write(&mut self, buf: &[u8]) -> Result<usize, EmbeddedError> {
        embedded::Write::write(&mut FromTokio::new(self), buf).await
    }

    async fn flush(&mut self) -> Result<(), EmbeddedError> {
        embedded::Write::flush(&mut FromTokio::new(self)).await
    }
}

impl<T: AsyncSeek + Unpin> embedded::Seek for Compat<T> {
    async fn seek(&mut self, pos: embedded::SeekFrom) -> Result<u64, EmbeddedError> {
        embedded::Seek::seek(&mut FromTokio::new(self), pos).await
    }
}
