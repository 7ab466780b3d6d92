//! The portable traits on `fs::File`.

use super::{File, Metadata, Read, Result, Seek, SeekFrom, Write};
use crate::fs;
use crate::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

impl Read for fs::File {
    const READ_IS_POLL: bool = true;

    async fn read(&mut self, buf: &mut [u8]) -> Result<usize> {
        Ok(AsyncReadExt::read(self, buf).await?)
    }
}

impl Write for fs::File {
    async fn write(&mut self, buf: &[u8]) -> Result<usize> {
        Ok(AsyncWriteExt::write(self, buf).await?)
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(AsyncWriteExt::flush(self).await?)
    }

    async fn close_write(&mut self) -> Result<()> {
        Ok(self.shutdown().await?)
    }
}

impl Seek for fs::File {
    async fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        Ok(AsyncSeekExt::seek(self, to.into()).await?)
    }
}

impl File for fs::File {
    async fn sync_all(&mut self) -> Result<()> {
        Ok(fs::File::sync_all(self).await?)
    }

    async fn sync_data(&mut self) -> Result<()> {
        Ok(fs::File::sync_data(self).await?)
    }

    async fn set_len(&mut self, len: u64) -> Result<()> {
        Ok(fs::File::set_len(self, len).await?)
    }

    async fn metadata(&mut self) -> Result<Metadata> {
        Ok(fs::File::metadata(self).await?.into())
    }
}
