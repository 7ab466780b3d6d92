//! The portable traits on the operating system's files.

use super::{
    Error, ErrorKind, File, FileSystem, Metadata, OpenOptions, Read, Result, Seek, SeekFrom, Write,
};
use crate::fs;

/// The operating system's files, for code that is written against [`FileSystem`]. It needs std.
///
/// A relative path starts at the working directory. Windows refuses `sync_dir`.
///
/// ```
/// use tokaido::portable::{FileSystem, HostFileSystem, Write};
///
/// # futures::executor::block_on(async {
/// # let folder = tempfile::tempdir()?;
/// # let path = &format!("{}/note", folder.path().display());
/// HostFileSystem.create(path).await?.write_all(b"kept").await?;
/// assert_eq!(HostFileSystem.read(path).await?, b"kept");
/// # tokaido::portable::Result::Ok(())
/// # }).unwrap();
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct HostFileSystem;

impl FileSystem for HostFileSystem {
    type File = HostFile;

    async fn open(&self, path: &str, options: OpenOptions) -> Result<HostFile> {
        options.check()?;
        let options = fs::OpenOptions::from(std::fs::OpenOptions::from(options));
        Ok(HostFile(options.open(path).await?))
    }

    async fn metadata(&self, path: &str) -> Result<Metadata> {
        Ok(fs::metadata(path).await?.into())
    }

    async fn remove(&self, path: &str) -> Result<()> {
        Ok(fs::remove_file(path).await?)
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        Ok(fs::rename(from, to).await?)
    }

    async fn create_dir_all(&self, path: &str) -> Result<()> {
        Ok(fs::create_dir_all(path).await?)
    }

    async fn create_dir(&self, path: &str) -> Result<()> {
        Ok(fs::create_dir(path).await?)
    }

    async fn read_dir(&self, path: &str) -> Result<Vec<String>> {
        let (mut entries, mut names) = (fs::read_dir(path).await?, Vec::new());
        while let Some(entry) = entries.next_entry().await? {
            names.push(entry.file_name().into_string().map_err(|name| {
                Error::new(ErrorKind::InvalidData, format!("the name {name:?} is not UTF-8"))
            })?);
        }
        Ok(names)
    }

    async fn sync_dir(&self, path: &str) -> Result<()> {
        Ok(fs::File::open(path).await?.sync_all().await?)
    }

    async fn remove_dir(&self, path: &str) -> Result<()> {
        Ok(fs::remove_dir(path).await?)
    }

    async fn remove_dir_all(&self, path: &str) -> Result<()> {
        Ok(fs::remove_dir_all(path).await?)
    }

    async fn read(&self, path: &str) -> Result<Vec<u8>> {
        Ok(fs::read(path).await?)
    }

    async fn write(&self, path: &str, content: &[u8]) -> Result<()> {
        Ok(fs::write(path, content).await?)
    }
}

/// One of the operating system's files, from [`HostFileSystem`]. It works under any executor.
///
/// It behaves as `fs::File` does: a write is made in the background, a later open through tokaido
/// sees it, and its failure is reported by the next operation.
///
/// # Cancel safety
///
/// A cancelled `read` or `write` moves no bytes. A cancelled `seek` or `set_len` may still take
/// effect, before the next operation does.
#[derive(Debug)]
pub struct HostFile(fs::File);

impl HostFile {
    /// Waits for the operation in progress, if any, and returns the standard library's file.
    ///
    /// This cannot report a failed write: call `flush` first.
    pub async fn into_std(self) -> std::fs::File {
        self.0.into_std().await
    }
}

impl From<std::fs::File> for HostFile {
    fn from(file: std::fs::File) -> Self {
        Self(file.into())
    }
}

impl From<fs::File> for HostFile {
    fn from(file: fs::File) -> Self {
        Self(file)
    }
}

impl Read for HostFile {
    const READ_IS_POLL: bool = true;

    async fn read(&mut self, buf: &mut [u8]) -> Result<usize> {
        self.0.read(buf).await
    }
}

impl Write for HostFile {
    async fn write(&mut self, buf: &[u8]) -> Result<usize> {
        self.0.write(buf).await
    }

    async fn flush(&mut self) -> Result<()> {
        self.0.flush().await
    }

    async fn close_write(&mut self) -> Result<()> {
        self.0.close_write().await
    }
}

impl Seek for HostFile {
    async fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        self.0.seek(to).await
    }
}

impl File for HostFile {
    async fn sync_all(&mut self) -> Result<()> {
        File::sync_all(&mut self.0).await
    }

    async fn sync_data(&mut self) -> Result<()> {
        File::sync_data(&mut self.0).await
    }

    async fn set_len(&mut self, len: u64) -> Result<()> {
        File::set_len(&mut self.0, len).await
    }

    async fn metadata(&mut self) -> Result<Metadata> {
        File::metadata(&mut self.0).await
    }
}
