//! Files and file systems.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Error, ErrorKind, Metadata, OpenOptions, Read, Result, Seek, Write};

/// The answer of a file system that lacks `method`.
async fn unsupported<T>(method: &str) -> Result<T> {
    Err(Error::new(ErrorKind::Unsupported, format!("this file system has no `{method}`")))
}

/// An open file of a [`FileSystem`].
///
/// An implementation must keep every byte that [`write`](Write::write) has accepted: whoever drops
/// the handle and opens the file again at once finds them all, without a flush.
pub trait File: Read + Write + Seek {
    /// Waits until the content and the metadata would survive a loss of power.
    fn sync_all(&mut self) -> impl Future<Output = Result<()>> + Send;

    /// Like [`sync_all`](Self::sync_all), which is the default, but may skip metadata that reading
    /// the content back does not need.
    fn sync_data(&mut self) -> impl Future<Output = Result<()>> + Send {
        self.sync_all()
    }

    /// Cuts the file to `len` bytes, or extends it with zeroes. The position stays where it is.
    fn set_len(&mut self, len: u64) -> impl Future<Output = Result<()>> + Send;

    /// Describes the file, with every accepted write counted.
    fn metadata(&mut self) -> impl Future<Output = Result<Metadata>> + Send;
}

/// A place where files live: a disk, flash or memory.
///
/// A platform without std implements this, and hands it to
/// [`fs::set_file_system`](crate::fs::set_file_system). Libraries then reach it through
/// [`fs`](crate::fs). Six methods are required. The others for directories fail with `Unsupported`
/// unless you supply them. A path is text, with `/` between its parts.
///
/// Code may also take a file system as an argument, to work on several at once:
///
/// ```
/// use tokaido::portable::{File, FileSystem, MemoryFileSystem, Result, Write};
///
/// /// Replaces the settings, so that a reader sees the old ones or the new ones.
/// async fn save(files: &impl FileSystem, settings: &[u8]) -> Result<()> {
///     let mut file = files.create("settings.new").await?;
///     file.write_all(settings).await?;
///     file.sync_all().await?;
///     files.rename("settings.new", "settings").await
/// }
///
/// # futures::executor::block_on(async {
/// let files = MemoryFileSystem::new();
/// save(&files, b"volume = 3").await?;
/// assert_eq!(files.read("settings").await?, b"volume = 3");
/// # Result::Ok(())
/// # }).unwrap();
/// ```
pub trait FileSystem: Send + Sync {
    /// The type of its open files.
    type File: File + 'static;

    /// Opens the file at `path`, with its position at the start.
    fn open(
        &self,
        path: &str,
        options: OpenOptions,
    ) -> impl Future<Output = Result<Self::File>> + Send;

    /// Describes what is at `path`.
    fn metadata(&self, path: &str) -> impl Future<Output = Result<Metadata>> + Send;

    /// Removes the file at `path`. It fails on a directory.
    fn remove(&self, path: &str) -> impl Future<Output = Result<()>> + Send;

    /// Moves what is at `from` to `to`, and replaces a file that is there.
    fn rename(&self, from: &str, to: &str) -> impl Future<Output = Result<()>> + Send;

    /// Creates the directory `path`, whose parent must exist and which itself must not. Of two
    /// calls that race, one fails with `AlreadyExists`: programs use that as a lock.
    fn create_dir(&self, path: &str) -> impl Future<Output = Result<()>> + Send;

    /// Creates the directory `path` and any missing parents. It may exist already.
    fn create_dir_all(&self, path: &str) -> impl Future<Output = Result<()>> + Send;

    /// Removes the directory `path` with all that is in it. By default it fails with `Unsupported`.
    fn remove_dir_all(&self, path: &str) -> impl Future<Output = Result<()>> + Send {
        let _ = path;
        unsupported("remove_dir_all")
    }

    /// Removes the directory `path`, which must be empty. By default it fails with `Unsupported`.
    fn remove_dir(&self, path: &str) -> impl Future<Output = Result<()>> + Send {
        let _ = path;
        unsupported("remove_dir")
    }

    /// Gives the names in the directory `path`, in any order, and without `.` and `..`. By default
    /// it fails with `Unsupported`.
    fn read_dir(&self, path: &str) -> impl Future<Output = Result<Vec<String>>> + Send {
        let _ = path;
        unsupported("read_dir")
    }

    /// Waits until the names in the directory `path` would survive a loss of power. By default it
    /// fails with `Unsupported`.
    ///
    /// `fs::File::sync_all` calls this for a directory that [`open`](Self::open) has refused.
    fn sync_dir(&self, path: &str) -> impl Future<Output = Result<()>> + Send {
        let _ = path;
        unsupported("sync_dir")
    }

    /// Opens `path` for writing: a new file, or an old one emptied.
    fn create(&self, path: &str) -> impl Future<Output = Result<Self::File>> + Send {
        self.open(path, OpenOptions::new().write(true).create(true).truncate(true))
    }

    /// Whether something is at `path`. An error means that there is no telling.
    fn try_exists(&self, path: &str) -> impl Future<Output = Result<bool>> + Send {
        async move {
            match self.metadata(path).await {
                Err(error) if error.kind() == ErrorKind::NotFound => Ok(false),
                found => found.map(|_| true),
            }
        }
    }

    /// Reads the whole file at `path`.
    fn read(&self, path: &str) -> impl Future<Output = Result<Vec<u8>>> + Send {
        async move {
            let mut content = Vec::new();
            let mut file = self.open(path, OpenOptions::new().read(true)).await?;
            file.read_to_end(&mut content).await?;
            Ok(content)
        }
    }

    /// Makes `content` the whole of the file at `path`. It does not sync.
    fn write(&self, path: &str, content: &[u8]) -> impl Future<Output = Result<()>> + Send {
        async move {
            let mut file = self.create(path).await?;
            file.write_all(content).await?;
            file.flush().await
        }
    }
}
