//! A disk whose bytes are in memory, and whose controller is a timer: a sync ends with an interrupt.

use alloc::string::String;
use alloc::vec::Vec;
use core::time::Duration;

use tokaido::portable::{
    File, FileSystem, MemoryFile, MemoryFileSystem, Metadata, OpenOptions, Read, Result, Seek,
    SeekFrom, Write,
};
use tokaido::sync::{Mutex, Notify};

use crate::board;

/// Held for one command, since the controller takes one at a time.
static CONTROLLER: Mutex<()> = Mutex::const_new(());
static COMMAND_DONE: Notify = Notify::const_new();

async fn sync() {
    let _turn = CONTROLLER.lock().await;
    // It is made before the command starts, so it cannot miss the interrupt.
    let done = COMMAND_DONE.notified();
    board::interrupt_after(Duration::from_micros(300), || COMMAND_DONE.notify_waiters());
    done.await;
}

/// The file system.
#[derive(Default)]
pub struct Disk(MemoryFileSystem);

/// An open file of a [`Disk`].
pub struct DiskFile(MemoryFile);

impl FileSystem for Disk {
    type File = DiskFile;

    async fn open(&self, path: &str, options: OpenOptions) -> Result<DiskFile> {
        self.0.open(path, options).await.map(DiskFile)
    }

    async fn metadata(&self, path: &str) -> Result<Metadata> {
        self.0.metadata(path).await
    }

    async fn remove(&self, path: &str) -> Result<()> {
        self.0.remove(path).await
    }

    async fn rename(&self, from: &str, to: &str) -> Result<()> {
        self.0.rename(from, to).await
    }

    async fn create_dir(&self, path: &str) -> Result<()> {
        self.0.create_dir(path).await
    }

    async fn create_dir_all(&self, path: &str) -> Result<()> {
        self.0.create_dir_all(path).await
    }

    async fn read_dir(&self, path: &str) -> Result<Vec<String>> {
        self.0.read_dir(path).await
    }

    async fn sync_dir(&self, _path: &str) -> Result<()> {
        sync().await;
        Ok(())
    }
}

impl Read for DiskFile {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize> {
        self.0.read(buf).await
    }
}

impl Write for DiskFile {
    async fn write(&mut self, buf: &[u8]) -> Result<usize> {
        self.0.write(buf).await
    }

    async fn flush(&mut self) -> Result<()> {
        self.0.flush().await
    }
}

impl Seek for DiskFile {
    async fn seek(&mut self, position: SeekFrom) -> Result<u64> {
        self.0.seek(position).await
    }
}

impl File for DiskFile {
    async fn sync_all(&mut self) -> Result<()> {
        sync().await;
        Ok(())
    }

    async fn set_len(&mut self, len: u64) -> Result<()> {
        self.0.set_len(len).await
    }

    async fn metadata(&mut self) -> Result<Metadata> {
        self.0.metadata().await
    }
}
