//! An open file.

mod shared;
mod transfer;

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::fmt;

use self::shared::Shared;
use super::job::{Call, Job, Subject};
use super::{Metadata, OpenOptions, Path};
use crate::portable::erased::AnyFile;
use crate::{io, portable};

const DEFAULT_MAX_BUF_SIZE: usize = 2 * 1024 * 1024;

/// An open file, with a cursor for reading and writing.
///
/// Its operations take effect in the order in which they were started. A cancelled read loses no
/// bytes: the next one gets them.
///
/// A write may return before it is made (see [when a write can be
/// seen](super#when-a-write-can-be-seen)). If it then fails, the next operation returns the error.
/// Should that be a read, a seek or a query, the next write, flush or sync returns the error once
/// more. Dropping the file still makes the write, but leaves nobody to tell: call `flush` first.
pub struct File {
    shared: Arc<Shared>,
    /// The seek whose outcome `poll_complete` has yet to report.
    seek: Option<Call<portable::Result<u64>>>,
    /// Where the last seek ended.
    position: u64,
    max_buf_size: usize,
}

impl File {
    pub(super) fn new(file: Box<dyn AnyFile>) -> Self {
        let shared = Arc::new(Shared::new(file));
        Self { shared, seek: None, position: 0, max_buf_size: DEFAULT_MAX_BUF_SIZE }
    }

    /// Opens a file for reading, or a directory for [`sync_all`](Self::sync_all).
    pub async fn open(path: impl AsRef<Path>) -> io::Result<File> {
        Self::options().read(true).open(path).await
    }

    /// Opens a file for writing. It is emptied if it exists, and created if not.
    pub async fn create(path: impl AsRef<Path>) -> io::Result<File> {
        Self::options().write(true).create(true).truncate(true).open(path).await
    }

    /// Creates a file for reading and writing, or fails if something is at `path` already.
    pub async fn create_new<P: AsRef<Path>>(path: P) -> io::Result<File> {
        Self::options().read(true).write(true).create_new(true).open(path).await
    }

    /// Short for [`OpenOptions::new`].
    #[must_use]
    pub fn options() -> OpenOptions {
        OpenOptions::new()
    }

    /// Waits until the file's contents and metadata are on the storage device.
    ///
    /// Fails if an earlier write has.
    pub async fn sync_all(&self) -> io::Result<()> {
        self.call(Shared::take_write_failure, async |it| it.file().await.sync_all().await).await
    }

    /// As [`sync_all`](Self::sync_all), but may skip metadata that reading does not depend on.
    pub async fn sync_data(&self) -> io::Result<()> {
        self.call(Shared::take_write_failure, async |it| it.file().await.sync_data().await).await
    }

    /// Cuts the file to `size` bytes, or extends it with zeros. The cursor stays where it is.
    pub async fn set_len(&self, size: u64) -> io::Result<()> {
        let resize = async move |it: Arc<Shared>| it.rewound().await?.set_len(size).await;
        self.call(Shared::mention_write_failure, resize).await
    }

    /// Describes the file, as it is after the accepted writes.
    pub async fn metadata(&self) -> io::Result<Metadata> {
        let describe = async |it: Arc<Shared>| it.file().await.metadata().await;
        self.call(Shared::mention_write_failure, describe).await.map(Metadata)
    }

    /// Makes a second handle, which shares this one's cursor.
    pub async fn try_clone(&self) -> io::Result<File> {
        self.settle().await;
        self.shared.mention_write_failure()?;
        Ok(Self { shared: Arc::clone(&self.shared), seek: None, ..*self })
    }

    /// Sets the most bytes that one read or write moves. The default is 2 MiB.
    ///
    /// Each read or write copies its bytes through the heap, so lower this if the heap is small.
    ///
    /// # Panics
    ///
    /// If `max_buf_size` is 0.
    #[track_caller]
    pub fn set_max_buf_size(&mut self, max_buf_size: usize) {
        assert!(max_buf_size > 0, "`max_buf_size` must be greater than 0");
        self.max_buf_size = max_buf_size;
    }

    /// The most bytes that one read or write moves.
    pub fn max_buf_size(&self) -> usize {
        self.max_buf_size
    }

    /// Waits for the operations that have been started so far.
    async fn settle(&self) {
        if let Some(job) = Job::latest_on(self.shared.key()) {
            job.ended().await;
        }
    }

    /// Runs `call` in its turn, unless `check` finds that a write has failed.
    async fn call<T: Send + 'static, F: Future<Output = portable::Result<T>> + Send + 'static>(
        &self,
        check: fn(&Shared) -> io::Result<()>,
        call: impl FnOnce(Arc<Shared>) -> F,
    ) -> io::Result<T> {
        self.settle().await;
        check(&self.shared)?;
        Ok(Call::start(Subject::File(self.shared.key()), call(Arc::clone(&self.shared))).await?)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("tokio::fs::File").finish_non_exhaustive()
    }
}
