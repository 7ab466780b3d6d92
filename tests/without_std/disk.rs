//! A file system with the habits of a real driver: one controller, short transfers, and a cache.

use std::mem;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{LazyLock, OnceLock};

use tokaido::portable::{
    Error, ErrorKind, File, FileSystem, MemoryFile, MemoryFileSystem, Metadata, OpenOptions, Read,
    Result, Seek, SeekFrom, Write,
};
use tokaido::sync::Mutex;
use tokaido::task::yield_now;

/// What has reached the disk.
pub static MEDIUM: LazyLock<MemoryFileSystem> = LazyLock::new(MemoryFileSystem::new);
/// Held for each read and write. A test takes it to stall the disk.
pub static CONTROLLER: Mutex<()> = Mutex::const_new(());
pub static DIRECTORY_SYNCS: AtomicUsize = AtomicUsize::new(0);
/// What a call gave before there was a file system.
pub static EARLY_ERROR: OnceLock<tokaido::io::Error> = OnceLock::new();

/// A write that starts with this byte fails.
pub const BAD_BYTE: u8 = b'!';

pub fn install() {
    let early = futures::executor::block_on(tokaido::fs::File::create("early"));
    EARLY_ERROR.set(early.unwrap_err()).unwrap();
    tokaido::fs::set_file_system(Disk).unwrap();
}

async fn command() {
    let _turn = CONTROLLER.lock().await;
    yield_now().await;
}

struct Disk;

struct DiskFile {
    file: MemoryFile,
    cache: Vec<u8>,
}

impl FileSystem for Disk {
    type File = DiskFile;

    async fn open(&self, path: &str, options: OpenOptions) -> Result<DiskFile> {
        Ok(DiskFile { file: MEDIUM.open(path, options).await?, cache: Vec::new() })
    }

    async fn metadata(&self, path: &str) -> Result<Metadata> {
        MEDIUM.metadata(path).await
    }

    async fn remove(&self, path: &str) -> Result<()> {
        MEDIUM.remove(path).await
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        MEDIUM.rename(from, to).await
    }

    async fn create_dir(&self, path: &str) -> Result<()> {
        MEDIUM.create_dir(path).await
    }

    async fn create_dir_all(&self, path: &str) -> Result<()> {
        MEDIUM.create_dir_all(path).await
    }

    async fn remove_dir(&self, path: &str) -> Result<()> {
        MEDIUM.remove_dir(path).await
    }

    async fn read_dir(&self, path: &str) -> Result<Vec<String>> {
        MEDIUM.read_dir(path).await
    }

    async fn sync_dir(&self, _: &str) -> Result<()> {
        DIRECTORY_SYNCS.fetch_add(1, SeqCst);
        Ok(())
    }
}

impl Read for DiskFile {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize> {
        let most = buf.len().min(3);
        let count = self.file.read(&mut buf[..most]).await?;
        command().await;
        Ok(count)
    }
}

impl Write for DiskFile {
    async fn write(&mut self, buf: &[u8]) -> Result<usize> {
        command().await;
        if self.cache.is_empty() && buf.first() == Some(&BAD_BYTE) {
            return Err(Error::new(ErrorKind::StorageFull, "no erased sector is left"));
        }
        self.cache.write(&buf[..buf.len().min(3)]).await
    }

    async fn flush(&mut self) -> Result<()> {
        self.file.write_all(&mem::take(&mut self.cache)).await
    }
}

impl Seek for DiskFile {
    async fn seek(&mut self, position: SeekFrom) -> Result<u64> {
        self.file.seek(position).await
    }
}

impl File for DiskFile {
    async fn sync_all(&mut self) -> Result<()> {
        self.flush().await
    }

    async fn set_len(&mut self, len: u64) -> Result<()> {
        self.file.set_len(len).await
    }

    async fn metadata(&mut self) -> Result<Metadata> {
        self.file.metadata().await
    }
}
