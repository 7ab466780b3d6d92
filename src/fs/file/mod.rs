//! An open file.

mod descriptor;
mod raw;
mod ring_read;
mod transfer;

use std::fmt;
use std::fs::{File as StdFile, Metadata, Permissions};
use std::future::poll_fn;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use self::descriptor::Descriptor;
use super::{FileTimes, OpenOptions, call, shortcut};
use crate::engine::chooser;
use crate::io::offload::backlog::Abandoned;
use crate::io::offload::{Baton, DEFAULT_LIMIT, Offload, Staging};
use crate::io::write_failure::WriteFailure;

/// An open file, with a cursor for reading and writing.
///
/// Its operations take effect in the order in which they were started. A cancelled read loses no
/// bytes: the next one gets them.
///
/// A pending read of a FIFO, a socket or a terminal takes a blocking thread, but holds up neither
/// the file's writes nor a shutdown.
///
/// A write returns before it is made (see
/// [when a write can be seen](super#when-a-write-can-be-seen)). If it then fails, the next
/// operation returns the error. Should that be a read, a seek or a query, the next write, flush or
/// sync returns the error once more. Dropping the file still makes the write, but leaves nobody to
/// tell: call `flush` first.
///
/// ```
/// use tokaido::fs::File;
/// use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt, SeekFrom};
///
/// # #[tokaido::main]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("journal");
/// let mut file = File::options().read(true).write(true).create_new(true).open(&path).await?;
/// file.write_all(b"head tail").await?;
/// file.sync_all().await?;
///
/// let mut tail = String::new();
/// file.seek(SeekFrom::End(-4)).await?;
/// file.read_to_string(&mut tail).await?;
/// assert_eq!(tail, "tail");
/// # Ok(())
/// # }
/// ```
pub struct File {
    /// Shared only with the jobs that are under way.
    descriptor: Arc<Descriptor>,
    offload: Offload,
    /// The reads of a stream have a baton apart from its other operations.
    stream_reads: Option<Box<Offload>>,
    has_read: bool,
    /// A seek has needed no thread, and its task has not yielded for it yet.
    owes_yield: bool,
    max_buf_size: usize,
}

impl File {
    /// Opens a file for reading.
    ///
    /// # Errors
    ///
    /// The usual ones are `NotFound` and `PermissionDenied`. The error does not name the path, so
    /// add that when you report it.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::fs::File;
    /// use tokaido::io::{AsyncBufReadExt, BufReader};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// # std::fs::write(&path, "one\ntwo\n")?;
    /// let mut lines = BufReader::new(File::open(&path).await?).lines();
    /// let mut count = 0;
    /// while lines.next_line().await?.is_some() {
    ///     count += 1;
    /// }
    /// assert_eq!(count, 2);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn open(path: impl AsRef<Path>) -> io::Result<File> {
        Self::options().read(true).open(path).await
    }

    /// Opens a file for writing. It is emptied if it exists, and created if not.
    ///
    /// The file cannot be read through this handle. For that, use [`options`](Self::options).
    ///
    /// # Examples
    ///
    /// Put a buffer in front of many small writes, and flush it. A `BufWriter` that is dropped
    /// loses what it holds.
    ///
    /// ```
    /// use tokaido::fs::File;
    /// use tokaido::fs;
    /// use tokaido::io::AsyncWriteExt;
    /// use tokaido::io::BufWriter;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// let mut file = BufWriter::new(File::create(&path).await?);
    /// for number in 1..=3 {
    ///     file.write_all(format!("{number}\n").as_bytes()).await?;
    /// }
    /// file.flush().await?;
    /// assert_eq!(fs::read_to_string(&path).await?, "1\n2\n3\n");
    /// # Ok(())
    /// # }
    /// ```
    pub async fn create(path: impl AsRef<Path>) -> io::Result<File> {
        Self::options().write(true).create(true).truncate(true).open(path).await
    }

    /// Creates a file for reading and writing, or fails if something is at `path` already.
    ///
    /// The check and the creation are one step, so only one of several callers succeeds.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::io::ErrorKind;
    /// use tokaido::fs::File;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// let _claim = File::create_new(&path).await?;
    /// assert_eq!(File::create_new(&path).await.unwrap_err().kind(), ErrorKind::AlreadyExists);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn create_new<P: AsRef<Path>>(path: P) -> io::Result<File> {
        Self::options().read(true).write(true).create_new(true).open(path).await
    }

    /// Short for [`OpenOptions::new`].
    #[must_use]
    pub fn options() -> OpenOptions {
        OpenOptions::new()
    }

    /// Takes over a file of the standard library's.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::fs::File;
    /// use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut file = File::from_std(tempfile::tempfile()?);
    /// file.write_u32(7).await?;
    /// file.rewind().await?;
    /// assert_eq!(file.read_u32().await?, 7);
    /// # Ok(())
    /// # }
    /// ```
    pub fn from_std(std: StdFile) -> File {
        Self::new(Descriptor::new(std, true))
    }

    fn new(descriptor: Descriptor) -> File {
        File {
            descriptor: Arc::new(descriptor),
            offload: Offload::new(call::refusal),
            stream_reads: None,
            has_read: false,
            owes_yield: false,
            max_buf_size: DEFAULT_LIMIT,
        }
    }

    /// For a file that has just been opened, on a thread that may block.
    pub(super) fn opened(std: StdFile) -> File {
        let descriptor = Descriptor::new(std, false);
        descriptor.examine();
        Self::new(descriptor)
    }

    /// Waits until the file's contents and metadata are on the storage device.
    ///
    /// Fails if an earlier write has.
    ///
    /// `flush` only hands the bytes to the operating system, which may lose them in a power cut.
    /// This is much slower, so call it once for a batch of writes.
    ///
    /// # Examples
    ///
    /// A journal confirms a record only after the sync. A `BufWriter` in front of the file has to
    /// be flushed first, since the file knows nothing of that buffer.
    ///
    /// ```
    /// use tokaido::fs::File;
    /// use tokaido::io::{AsyncWriteExt, BufWriter};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// let mut journal = BufWriter::new(File::create(&path).await?);
    /// journal.write_all(b"put 1 hello\n").await?;
    /// journal.flush().await?;
    /// journal.get_ref().sync_all().await?;
    /// assert_eq!(journal.get_ref().metadata().await?.len(), 12);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn sync_all(&self) -> io::Result<()> {
        self.call_aside(report_to_sync, StdFile::sync_all).await
    }

    /// As [`sync_all`](Self::sync_all), but may skip metadata that reading does not depend on.
    pub async fn sync_data(&self) -> io::Result<()> {
        self.call_aside(report_to_sync, StdFile::sync_data).await
    }

    /// Cuts the file to `size` bytes, or extends it with zeros. The cursor stays where it is.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::fs::File;
    /// use tokaido::io::AsyncWriteExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// let mut file = File::create(&path).await?;
    /// file.write_all(b"head tail").await?;
    /// file.set_len(4).await?;
    /// assert_eq!(file.metadata().await?.len(), 4);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn set_len(&self, size: u64) -> io::Result<()> {
        self.call(move |file, staging| {
            staging.rewind(file)?;
            file.set_len(size)
        })
        .await
    }

    /// Describes the file, as it is after this handle's accepted writes.
    pub async fn metadata(&self) -> io::Result<Metadata> {
        if self.descriptor.is_local() && self.is_idle()? {
            let described = shortcut::after_yield(self.descriptor.std.metadata());
            return described.await;
        }
        self.call_aside(WriteFailure::mention, StdFile::metadata).await
    }

    /// Makes a second handle, which shares this one's cursor.
    pub async fn try_clone(&self) -> io::Result<File> {
        let cloning = self.call(|file, staging| {
            staging.rewind(file)?;
            file.try_clone().map(File::opened)
        });
        let mut clone = cloning.await?;
        clone.max_buf_size = self.max_buf_size;
        clone.descriptor.share_cursor();
        self.descriptor.share_cursor();
        Ok(clone)
    }

    /// Waits for the operation in progress, if any, and returns the standard library's file.
    ///
    /// This cannot report a failed write: call `flush` first.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::fs::File;
    /// use tokaido::io::AsyncWriteExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("notes.txt");
    /// let mut file = File::create(&path).await?;
    /// file.write_all(b"hello").await?;
    /// file.flush().await?;
    ///
    /// let file: std::fs::File = file.into_std().await;
    /// assert_eq!(file.metadata()?.len(), 5);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn into_std(mut self) -> StdFile {
        if let Some(reads) = &mut self.stream_reads {
            drop(poll_fn(|cx| reads.poll_baton(cx)).await);
        }
        let is_unused = || Arc::strong_count(&self.descriptor) == 1;
        let baton = poll_fn(|cx| self.offload.poll_baton_if(cx, is_unused)).await;
        self.unwrap_idle(baton.ok())
    }

    /// As [`into_std`](Self::into_std), but gives `self` back if an operation is in progress.
    pub fn try_into_std(self) -> Result<StdFile, Self> {
        match self.offload.try_baton() {
            Some(baton) if Arc::strong_count(&self.descriptor) == 1 => {
                Ok(self.unwrap_idle(baton.ok()))
            }
            _ => Err(self),
        }
    }

    fn unwrap_idle(self, baton: Option<Baton>) -> StdFile {
        let file = Arc::into_inner(self.descriptor).expect("no job has the descriptor").std;
        if let Some(mut baton) = baton {
            // Stepping back over bytes just read fails only if another handle moved the cursor.
            let _ = baton.rewind(&file);
        }
        file
    }

    /// Changes the file's permissions.
    pub async fn set_permissions(&self, perm: Permissions) -> io::Result<()> {
        self.call(|file, _| file.set_permissions(perm)).await
    }

    /// Changes the file's timestamps, after the accepted writes.
    pub async fn set_times(&self, times: FileTimes) -> io::Result<()> {
        self.call(move |file, _| file.set_times(times.0)).await
    }

    /// Changes when the file was last written, and no other timestamp.
    pub async fn set_modified(&self, time: SystemTime) -> io::Result<()> {
        self.set_times(FileTimes::new().set_modified(time)).await
    }

    /// Sets the most bytes that one read or write moves. The default is 2 MiB.
    ///
    /// # Panics
    ///
    /// Panics if `max_buf_size` is 0.
    #[track_caller]
    pub fn set_max_buf_size(&mut self, max_buf_size: usize) {
        assert!(max_buf_size > 0, "`max_buf_size` must be greater than 0");
        self.max_buf_size = max_buf_size;
    }

    /// The most bytes that one read or write moves.
    pub fn max_buf_size(&self) -> usize {
        self.max_buf_size
    }

    /// Whether no job has the baton. Fails if the last write has.
    fn is_idle(&self) -> io::Result<bool> {
        match self.offload.try_baton() {
            Some(baton) => baton?.write_failure.mention().map(|()| true),
            None => Ok(false),
        }
    }

    /// Waits for the baton, and has `report` say whether a write has failed.
    async fn baton(&self, report: fn(&mut WriteFailure) -> io::Result<()>) -> io::Result<Baton> {
        let mut offload = self.offload.share();
        let mut baton = poll_fn(|cx| offload.poll_baton(cx)).await?;
        report(&mut baton.write_failure)?;
        Ok(baton)
    }

    /// Runs `call` on the blocking pool, after the earlier operations and before the later ones.
    async fn call<T: Send + 'static>(
        &self,
        call: impl FnOnce(&StdFile, &mut Staging) -> io::Result<T> + Send + 'static,
    ) -> io::Result<T> {
        let baton = self.baton(WriteFailure::mention).await?;
        let loan = Loan::new(&self.descriptor, baton);
        call::blocking(move || loan.run(|file, baton| call(file, baton))).await
    }

    /// As [`call`](Self::call), for one that changes nothing. Later operations do not wait for it,
    /// so a slow sync that has been given up holds up no write.
    async fn call_aside<T: Send + 'static>(
        &self,
        report: fn(&mut WriteFailure) -> io::Result<()>,
        call: fn(&StdFile) -> io::Result<T>,
    ) -> io::Result<T> {
        let baton = self.baton(report).await?;
        let loan = Loan::new(&self.descriptor, baton.step_aside());
        call::blocking(move || loan.run(|file, _| call(file))).await
    }
}

fn report_to_sync(failure: &mut WriteFailure) -> io::Result<()> {
    if chooser::sync_hides_failure() { Ok(()) } else { failure.take() }
}

/// The descriptor, lent to a job. The order of the fields gives it back before anybody is woken.
struct Loan<B> {
    descriptor: Arc<Descriptor>,
    baton: B,
    earlier: Abandoned,
}

impl<B> Loan<B> {
    fn new(descriptor: &Arc<Descriptor>, baton: B) -> Self {
        Self { descriptor: Arc::clone(descriptor), baton, earlier: Abandoned::now() }
    }

    fn run<T>(mut self, call: impl FnOnce(&StdFile, &mut B) -> T) -> T {
        self.descriptor.prepare(self.earlier);
        call(&self.descriptor.std, &mut self.baton)
    }
}

impl From<StdFile> for File {
    fn from(std: StdFile) -> Self {
        Self::from_std(std)
    }
}

impl fmt::Debug for File {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("tokio::fs::File").field("std", &self.descriptor.std).finish()
    }
}
