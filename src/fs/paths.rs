//! The calls that take paths.

use std::fs::{self, Metadata, Permissions};
use std::io;
use std::path::{Path, PathBuf};

use super::call::{at_path, at_paths, inline_or};
use super::{contents, inline};
use crate::sys::fs::Links;

/// Returns the absolute form of `path`, with every link and `..` resolved.
///
/// See [`std::fs::canonicalize`].
pub async fn canonicalize(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    at_path(path.as_ref(), |path| fs::canonicalize(path)).await
}

/// Creates a directory, whose parent must exist and which itself must not.
///
/// See [`std::fs::create_dir`].
pub async fn create_dir(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::create_dir(path)).await
}

/// Creates a directory and each missing parent. One that exists already is no error.
///
/// See [`std::fs::create_dir_all`].
pub async fn create_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::create_dir_all(path)).await
}

/// Describes the file or directory at `path`, following symbolic links.
///
/// See [`std::fs::metadata`].
pub async fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    let path = path.as_ref();
    inline_or(inline::metadata(path, Links::Follow), path, |path| fs::metadata(path)).await
}

/// Describes what is at `path`: a symbolic link itself, and not its target.
///
/// See [`std::fs::symlink_metadata`].
pub async fn symlink_metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    let path = path.as_ref();
    inline_or(inline::metadata(path, Links::Stop), path, |path| fs::symlink_metadata(path)).await
}

/// Reads a whole file.
///
/// See [`std::fs::read`].
pub async fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    let path = path.as_ref();
    inline_or(inline::read(path), path, |path| fs::read(path)).await
}

/// Reads a whole file as text. Bytes that are not UTF-8 give [`io::ErrorKind::InvalidData`].
///
/// See [`std::fs::read_to_string`].
pub async fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    let path = path.as_ref();
    match inline::read(path).await {
        // For bytes that are not UTF-8, std makes the error.
        Some(bytes) => String::from_utf8(bytes?).or_else(|bad| io::read_to_string(bad.as_bytes())),
        None => at_path(path, |path| fs::read_to_string(path)).await,
    }
}

/// Returns the path that a symbolic link holds.
///
/// See [`std::fs::read_link`].
pub async fn read_link(path: impl AsRef<Path>) -> io::Result<PathBuf> {
    at_path(path.as_ref(), |path| fs::read_link(path)).await
}

/// Removes an empty directory.
///
/// See [`std::fs::remove_dir`].
pub async fn remove_dir(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::remove_dir(path)).await
}

/// Removes a directory with all that is in it. Symbolic links are removed, not followed.
///
/// See [`std::fs::remove_dir_all`].
pub async fn remove_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::remove_dir_all(path)).await
}

/// Removes a file's name. The contents last until their other names and handles are gone.
///
/// See [`std::fs::remove_file`].
pub async fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::remove_file(path)).await
}

/// Whether something is at `path`, following symbolic links. An error means that there is no
/// telling, as when a parent may not be searched.
///
/// See [`Path::try_exists`].
pub async fn try_exists(path: impl AsRef<Path>) -> io::Result<bool> {
    let path = path.as_ref();
    match inline::metadata(path, Links::Follow).await {
        Some(found) => Ok(found.is_ok()),
        None => at_path(path, Path::try_exists).await,
    }
}

/// Makes `contents` the whole of a file, which is created if need be.
///
/// A `Vec<u8>`, a `String` or a `Bytes` is moved to the thread that writes. Anything else is copied.
///
/// See [`std::fs::write`].
pub async fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let contents = contents::own(contents);
    at_path(path.as_ref(), move |path| fs::write(path, &*contents)).await
}

/// Changes the permissions of a file or directory.
///
/// See [`std::fs::set_permissions`].
pub async fn set_permissions(path: impl AsRef<Path>, perm: Permissions) -> io::Result<()> {
    at_path(path.as_ref(), |path| fs::set_permissions(path, perm)).await
}

/// Copies a file's contents and permissions over `to`, and returns the number of bytes.
///
/// See [`std::fs::copy`].
pub async fn copy(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<u64> {
    at_paths(from.as_ref(), to.as_ref(), |from, to| fs::copy(from, to)).await
}

/// Moves a file or directory within one file system, replacing a file at `to`.
///
/// See [`std::fs::rename`].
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
/// See [`std::os::unix::fs::symlink`].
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
