//! Listing a directory.

use alloc::string::String;
use alloc::vec;
use core::future::poll_fn;
use core::task::{Context, Poll};

use super::paths::at_path;
use super::{FileType, Metadata, OsString, Path, PathBuf, metadata};
use crate::engine::coop;
use crate::io;

/// Lists a directory, in no particular order, and without `.` and `..`.
///
/// All the names are fetched at once, so a later change to the directory does not show.
pub async fn read_dir(path: impl AsRef<Path>) -> io::Result<ReadDir> {
    let directory = path.as_ref().to_path_buf();
    let names = at_path(&directory, async |files, path| files.read_dir(&path).await).await?;
    Ok(ReadDir { directory, names: names.into_iter() })
}

/// The entries of a directory, from [`read_dir`].
#[derive(Debug)]
#[must_use = "a directory is only read when its entries are asked for"]
pub struct ReadDir {
    directory: PathBuf,
    names: vec::IntoIter<String>,
}

impl ReadDir {
    /// Returns the next entry, or `None` after the last.
    ///
    /// # Cancel safety
    ///
    /// Cancelling loses no entry.
    pub async fn next_entry(&mut self) -> io::Result<Option<DirEntry>> {
        poll_fn(|cx| self.poll_next_entry(cx)).await
    }

    /// Polls for the next entry, or `None` after the last.
    pub fn poll_next_entry(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<Option<DirEntry>>> {
        let entry = |name: String| DirEntry { path: self.directory.join(&name), name: name.into() };
        coop::budgeted(cx, |_| Poll::Ready(Ok(self.names.next().map(entry))))
    }
}

/// One name in a directory.
#[derive(Debug)]
pub struct DirEntry {
    path: PathBuf,
    name: OsString,
}

impl DirEntry {
    /// The path that was given to [`read_dir`], joined with this entry's name.
    pub fn path(&self) -> PathBuf {
        self.path.clone()
    }

    /// The entry's name alone.
    pub fn file_name(&self) -> OsString {
        self.name.clone()
    }

    /// Describes the entry. It fails with `NotFound` if that has been removed since.
    pub async fn metadata(&self) -> io::Result<Metadata> {
        metadata(&self.path).await
    }

    /// Says what kind of thing the entry is, from its [`metadata`](Self::metadata).
    pub async fn file_type(&self) -> io::Result<FileType> {
        Ok(self.metadata().await?.file_type())
    }
}
