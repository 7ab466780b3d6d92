//! Listing a directory.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fmt;
use std::fs::{FileType, Metadata};
use std::future::poll_fn;
use std::io;
use std::path::{Path, PathBuf};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::call;
use crate::engine::spawn;
use crate::engine::task::Join;

/// How many entries one trip to the blocking pool fetches.
const BATCH: usize = 64;

/// Lists a directory, in no particular order, and without `.` and `..`.
///
/// ```
/// # #[tokaido::main]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # std::fs::write(folder.path().join("notes"), "")?;
/// let mut entries = tokaido::fs::read_dir(&folder).await?;
/// while let Some(entry) = entries.next_entry().await? {
///     println!("{}", entry.path().display());
/// }
/// # Ok(())
/// # }
/// ```
pub async fn read_dir(path: impl AsRef<Path>) -> io::Result<ReadDir> {
    let batch = call::at_path(path.as_ref(), |path| path.read_dir().map(Batch::fetch)).await?;
    Ok(ReadDir { batch, next: None })
}

/// The entries of a directory, from [`read_dir`].
#[must_use = "a directory is only read when its entries are asked for"]
pub struct ReadDir {
    batch: Batch,
    next: Option<Join<Batch>>,
}

struct Batch {
    entries: VecDeque<io::Result<DirEntry>>,
    /// `None` at the end of the directory, and while the next batch is being fetched.
    rest: Option<std::fs::ReadDir>,
}

impl Batch {
    fn fetch(mut directory: std::fs::ReadDir) -> Self {
        let entries: VecDeque<_> =
            directory.by_ref().take(BATCH).map(|entry| entry.map(DirEntry::new)).collect();
        Self { rest: (entries.len() == BATCH).then_some(directory), entries }
    }
}

impl ReadDir {
    /// Returns the next entry, or `None` after the last.
    ///
    /// # Cancel safety
    ///
    /// Cancelling loses no entry.
    ///
    /// # Examples
    ///
    /// The order is the file system's, so sort the names if it matters.
    ///
    /// ```
    /// use tokaido::fs;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// # let folder = tempfile::tempdir()?;
    /// # let folder = folder.path();
    /// # for name in ["2.sql", "1.sql", "notes"] { std::fs::write(folder.join(name), "")?; }
    /// let mut entries = fs::read_dir(folder).await?;
    /// let mut scripts = Vec::new();
    /// while let Some(entry) = entries.next_entry().await? {
    ///     if entry.path().extension().is_some_and(|extension| extension == "sql") {
    ///         scripts.push(entry.file_name());
    ///     }
    /// }
    /// scripts.sort();
    /// assert_eq!(scripts, ["1.sql", "2.sql"]);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn next_entry(&mut self) -> io::Result<Option<DirEntry>> {
        poll_fn(|cx| self.poll_next_entry(cx)).await
    }

    /// Polls for the next entry, or `None` after the last. Only the latest poll's waker is woken.
    #[inline] // Its blocking task is compiled only in the programs that list a directory.
    pub fn poll_next_entry(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Option<DirEntry>>> {
        loop {
            if let Some(entry) = self.batch.entries.pop_front() {
                return Poll::Ready(entry.map(Some));
            }
            if let Some(rest) = self.batch.rest.take() {
                self.next = Some(spawn::blocking(|| Batch::fetch(rest)));
            }
            let Some(next) = &mut self.next else { return Poll::Ready(Ok(None)) };
            let fetched = ready!(Pin::new(next).poll(cx));
            self.next = None;
            self.batch = fetched.map_err(|_| call::refusal())?;
        }
    }
}

impl fmt::Debug for ReadDir {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadDir").field("fetched", &self.batch.entries).finish_non_exhaustive()
    }
}

/// One name in a directory.
///
/// # Examples
///
/// This adds up the sizes of all files under a directory:
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # fs::create_dir(folder.path().join("inner")).await?;
/// # fs::write(folder.path().join("inner/notes.txt"), "hello").await?;
/// let mut unvisited = vec![folder.path().to_owned()];
/// let mut total = 0;
/// while let Some(directory) = unvisited.pop() {
///     let mut entries = fs::read_dir(directory).await?;
///     while let Some(entry) = entries.next_entry().await? {
///         if entry.file_type().await?.is_dir() {
///             unvisited.push(entry.path());
///         } else {
///             total += entry.metadata().await?.len();
///         }
///     }
/// }
/// assert_eq!(total, 5);
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
pub struct DirEntry {
    std: Arc<std::fs::DirEntry>,
    file_type: Option<FileType>,
}

impl DirEntry {
    fn new(std: std::fs::DirEntry) -> Self {
        // Most file systems list the type with the name, so this seldom costs a system call.
        Self { file_type: std.file_type().ok(), std: Arc::new(std) }
    }

    /// The path that was given to [`read_dir`], joined with this entry's name.
    pub fn path(&self) -> PathBuf {
        self.std.path()
    }

    /// The entry's name alone.
    pub fn file_name(&self) -> OsString {
        self.std.file_name()
    }

    /// Describes the entry. A symbolic link is not followed.
    pub async fn metadata(&self) -> io::Result<Metadata> {
        let entry = Arc::clone(&self.std);
        call::at_path(&self.path(), move |_| entry.metadata()).await
    }

    /// Says what kind of thing the entry is. A symbolic link is not followed.
    pub async fn file_type(&self) -> io::Result<FileType> {
        if let Some(file_type) = self.file_type {
            return Ok(file_type);
        }
        let entry = Arc::clone(&self.std);
        call::blocking(move || entry.file_type()).await
    }

    /// The entry's inode number.
    #[cfg(unix)]
    pub fn ino(&self) -> u64 {
        std::os::unix::fs::DirEntryExt::ino(&*self.std)
    }
}
