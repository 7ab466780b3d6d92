//! The calls that take paths.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use super::call::{at_path, at_paths};
use super::{contents, shortcut};
use crate::sys::fs::Links;

/// Returns the absolute form of `path`, with every link and `..` resolved.
///
/// It fails with `NotFound` unless the path exists.
///
/// See [`std::fs::canonicalize`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// fs::create_dir(folder.path().join("inner")).await?;
/// let roundabout = fs::canonicalize(folder.path().join("inner").join("..")).await?;
/// assert_eq!(roundabout, fs::canonicalize(&folder).await?);
/// # Ok(())
/// # }
/// ```
pub async fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    at_path(path.as_ref(), |path| fs::canonicalize(path)).await
}

/// Creates a directory, whose parent must exist and which itself must not.
///
/// See [`std::fs::create_dir`].
///
/// # Examples
///
/// ```
/// use std::io::ErrorKind;
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let cache = folder.path().join("cache");
/// fs::create_dir(&cache).await?;
/// assert_eq!(fs::create_dir(&cache).await.unwrap_err().kind(), ErrorKind::AlreadyExists);
/// # Ok(())
/// # }
/// ```
pub async fn create_dir(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::create_dir(path)).await
}

/// Creates a directory and each missing parent. One that exists already is no error.
///
/// See [`std::fs::create_dir_all`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let images = folder.path().join("cache/images");
/// fs::create_dir_all(&images).await?;
/// assert!(fs::metadata(&images).await?.is_dir());
/// # Ok(())
/// # }
/// ```
pub async fn create_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::create_dir_all(path)).await
}

/// Describes the file or directory at `path`, following symbolic links.
///
/// See [`std::fs::metadata`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// fs::write(&path, "hello").await?;
/// let metadata = fs::metadata(&path).await?;
/// assert!(metadata.is_file());
/// assert_eq!(metadata.len(), 5);
/// # Ok(())
/// # }
/// ```
pub async fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    shortcut::describe(path.as_ref(), Links::Follow, |path| fs::metadata(path)).await
}

/// Describes what is at `path`: a symbolic link itself, and not its target.
///
/// See [`std::fs::symlink_metadata`].
pub async fn symlink_metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    shortcut::describe(path.as_ref(), Links::Stop, |path| fs::symlink_metadata(path)).await
}

/// Reads a whole file.
///
/// This is faster than opening a [`File`](super::File) and reading it to its end. The whole file is
/// held in memory, so stream one that may be large.
///
/// See [`std::fs::read`].
///
/// # Examples
///
/// ```
/// use std::io::ErrorKind;
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// assert_eq!(fs::read(&path).await.unwrap_err().kind(), ErrorKind::NotFound);
///
/// fs::write(&path, [1, 2, 3]).await?;
/// assert_eq!(fs::read(&path).await?, [1, 2, 3]);
/// # Ok(())
/// # }
/// ```
pub async fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    at_path(path.as_ref(), |path| fs::read(path)).await
}

/// Reads a whole file as text. Bytes that are not UTF-8 give [`io::ErrorKind::InvalidData`].
///
/// See [`std::fs::read_to_string`].
///
/// # Examples
///
/// A missing file counts as empty here, and any other error is passed on:
///
/// ```
/// use std::io::ErrorKind;
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// let settings = match fs::read_to_string(&path).await {
///     Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
///     result => result?,
/// };
/// assert_eq!(settings, "");
/// # Ok(())
/// # }
/// ```
pub async fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    at_path(path.as_ref(), |path| fs::read_to_string(path)).await
}

/// Returns the path that a symbolic link holds.
///
/// See [`std::fs::read_link`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[cfg(not(unix))] fn main() {}
/// # #[cfg(unix)]
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let link = folder.path().join("current");
/// fs::symlink("release-2", &link).await?;
/// assert!(fs::symlink_metadata(&link).await?.is_symlink());
/// assert_eq!(fs::read_link(&link).await?.as_os_str(), "release-2");
/// # Ok(())
/// # }
/// ```
pub async fn read_link(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    at_path(path.as_ref(), |path| fs::read_link(path)).await
}

/// Removes an empty directory.
///
/// See [`std::fs::remove_dir`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let cache = folder.path().join("cache");
/// fs::create_dir_all(cache.join("images")).await?;
/// assert!(fs::remove_dir(&cache).await.is_err(), "it is not empty");
///
/// fs::remove_dir(cache.join("images")).await?;
/// fs::remove_dir(&cache).await?;
/// # Ok(())
/// # }
/// ```
pub async fn remove_dir(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::remove_dir(path)).await
}

/// Removes a directory with all that is in it. Symbolic links are removed, not followed.
///
/// See [`std::fs::remove_dir_all`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let cache = folder.path().join("cache");
/// fs::create_dir_all(cache.join("images")).await?;
///
/// assert!(fs::remove_dir(&cache).await.is_err()); // It is not empty.
/// fs::remove_dir_all(&cache).await?;
/// assert!(!fs::try_exists(&cache).await?);
/// # Ok(())
/// # }
/// ```
pub async fn remove_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::remove_dir_all(path)).await
}

/// Removes a file's name. The contents last until their other names and handles are gone.
///
/// See [`std::fs::remove_file`].
///
/// # Examples
///
/// ```
/// use std::io::ErrorKind;
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// fs::write(&path, "").await?;
/// fs::remove_file(&path).await?;
/// assert_eq!(fs::remove_file(&path).await.unwrap_err().kind(), ErrorKind::NotFound);
/// # Ok(())
/// # }
/// ```
pub async fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::remove_file(path)).await
}

/// Whether something is at `path`, following symbolic links. An error means that there is no
/// telling, as when a parent may not be searched.
///
/// The answer may be out of date at once. If you mean to open or create the file, just try that,
/// and look at the error.
///
/// See [`Path::try_exists`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// assert!(!fs::try_exists(&path).await?);
/// fs::write(&path, "").await?;
/// assert!(fs::try_exists(&path).await?);
/// # Ok(())
/// # }
/// ```
pub async fn try_exists(path: impl AsRef<Path>) -> io::Result<bool> {
    shortcut::describe(path.as_ref(), Links::Follow, Path::try_exists).await
}

/// Makes `contents` the whole of a file, which is created if need be.
///
/// A `Vec<u8>`, a `String` or a `Bytes` is moved to the thread that writes. Anything else is
/// copied.
///
/// It creates no directories. A reader, or a crash, may find the file half written: [`rename`]
/// shows how to avoid that.
///
/// See [`std::fs::write`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// fs::write(&path, "a long first version").await?;
/// fs::write(&path, "short").await?;
/// assert_eq!(fs::read_to_string(&path).await?, "short");
/// # Ok(())
/// # }
/// ```
pub async fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let contents = contents::own(contents);
    at_path(path.as_ref(), move |path| fs::write(path, &*contents)).await
}

/// Changes the permissions of a file or directory.
///
/// See [`std::fs::set_permissions`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// fs::write(&path, "final").await?;
/// let mut permissions = fs::metadata(&path).await?.permissions();
/// permissions.set_readonly(true);
/// fs::set_permissions(&path, permissions).await?;
/// assert!(fs::metadata(&path).await?.permissions().readonly());
/// # Ok(())
/// # }
/// ```
pub async fn set_permissions(path: impl AsRef<Path>, perm: Permissions) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::set_permissions(path, perm)).await
}

/// Copies a file's contents and permissions over `to`, and returns the number of bytes.
///
/// See [`std::fs::copy`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// fs::write(&path, "hello").await?;
/// let backup = path.with_extension("bak");
/// assert_eq!(fs::copy(&path, &backup).await?, 5);
/// assert_eq!(fs::read(&backup).await?, b"hello");
/// # Ok(())
/// # }
/// ```
pub async fn copy(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<u64> {
    at_paths(from.as_ref(), to.as_ref(), |from, to| fs::copy(from, to)).await
}

/// Moves a file or directory within one file system, replacing a file at `to`.
///
/// See [`std::fs::rename`].
///
/// # Examples
///
/// To replace a file so that nobody sees it half written, write a new one beside it, and rename
/// that:
///
/// ```
/// use tokaido::fs::File;
/// use tokaido::fs;
/// use tokaido::io::AsyncWriteExt;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("notes.txt");
/// # fs::write(&path, "old").await?;
/// let draft = path.with_extension("new");
/// let mut file = File::create(&draft).await?;
/// file.write_all(b"new").await?;
/// file.sync_all().await?;
/// drop(file);
///
/// fs::rename(&draft, &path).await?;
/// assert_eq!(fs::read_to_string(&path).await?, "new");
/// # Ok(())
/// # }
/// ```
pub async fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    at_paths(from.as_ref(), to.as_ref(), |from, to| fs::rename(from, to)).await
}

/// Gives the file at `original` the further name `link`.
///
/// See [`std::fs::hard_link`].
pub async fn hard_link(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    at_paths(original.as_ref(), link.as_ref(), |original, link| fs::hard_link(original, link)).await
}

/// Creates `link` as a symbolic link to `original`.
///
/// A relative `original` starts at the link's directory, and need not exist.
///
/// See [`std::os::unix::fs::symlink`].
///
/// # Examples
///
/// ```
/// use tokaido::fs;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// # let folder = tempfile::tempdir()?;
/// let current = folder.path().join("current");
/// fs::symlink("release-2", &current).await?;
///
/// assert_eq!(fs::read_link(&current).await?.to_str(), Some("release-2"));
/// assert!(fs::symlink_metadata(&current).await?.is_symlink());
/// # Ok(())
/// # }
/// ```
#[cfg(unix)]
pub async fn symlink(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    at_paths(original.as_ref(), link.as_ref(), |original, link| {
        std::os::unix::fs::symlink(original, link)
    })
    .await
}

/// Creates `link` as a symbolic link to the directory `original`.
///
/// See [`std::os::windows::fs::symlink_dir`].
#[cfg(windows)]
pub async fn symlink_dir(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    at_paths(original.as_ref(), link.as_ref(), |original, link| {
        std::os::windows::fs::symlink_dir(original, link)
    })
    .await
}

/// Creates `link` as a symbolic link to the file `original`.
///
/// See [`std::os::windows::fs::symlink_file`].
#[cfg(windows)]
pub async fn symlink_file(original: impl AsRef<Path>, link: impl AsRef<Path>) -> io::Result<()> {
    at_paths(original.as_ref(), link.as_ref(), |original, link| {
        std::os::windows::fs::symlink_file(original, link)
    })
    .await
}
