//! The calls that take paths.

use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

use super::job::{Call, Subject};
use super::{Metadata, Path};
use crate::io::{self, ErrorKind};
use crate::portable::erased::AnyFileSystem;
use crate::portable::{self, OpenOptions, install};

const NO_FILE_SYSTEM: &str = "there is no file system: call `tokaido::fs::set_file_system` first";

/// How many bytes `copy` moves at a time.
const COPY_CHUNK: usize = 8 * 1024;

/// Runs `call` on the installed file system, after the accepted writes.
pub(super) fn at_path<T, F, C>(
    path: &Path,
    call: C,
) -> impl Future<Output = io::Result<T>> + use<T, F, C>
where
    T: Send + 'static,
    F: Future<Output = portable::Result<T>> + Send + 'static,
    C: FnOnce(&'static dyn AnyFileSystem, String) -> F,
{
    let path = path.text().into();
    async move {
        let Some(files) = install::installed() else {
            return Err(io::Error::new(ErrorKind::Unsupported, NO_FILE_SYSTEM));
        };
        Ok(Call::start(Subject::Path, call(files, path)).await?)
    }
}

/// Creates a directory, whose parent must exist and which itself must not.
pub async fn create_dir(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), async |files, path| files.create_dir(&path).await).await
}

/// Creates a directory and each missing parent. One that exists already is no error.
pub async fn create_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), async |files, path| files.create_dir_all(&path).await).await
}

/// Describes the file or directory at `path`.
pub async fn metadata(path: impl AsRef<Path>) -> io::Result<Metadata> {
    at_path(path.as_ref(), async |files, path| files.metadata(&path).await.map(Metadata)).await
}

/// Reads a whole file.
pub async fn read(path: impl AsRef<Path>) -> io::Result<Vec<u8>> {
    at_path(path.as_ref(), async |files, path| files.read(&path).await).await
}

/// Reads a whole file as text. Bytes that are not UTF-8 give [`io::ErrorKind::InvalidData`].
pub async fn read_to_string(path: impl AsRef<Path>) -> io::Result<String> {
    String::from_utf8(read(path).await?)
        .map_err(|invalid| io::Error::new(ErrorKind::InvalidData, invalid.utf8_error()))
}

/// Removes an empty directory.
pub async fn remove_dir(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), async |files, path| files.remove_dir(&path).await).await
}

/// Removes a directory with all that is in it.
pub async fn remove_dir_all(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), async |files, path| files.remove_dir_all(&path).await).await
}

/// Removes a file.
pub async fn remove_file(path: impl AsRef<Path>) -> io::Result<()> {
    at_path(path.as_ref(), async |files, path| files.remove(&path).await).await
}

/// Whether something is at `path`. An error means that there is no telling.
pub async fn try_exists(path: impl AsRef<Path>) -> io::Result<bool> {
    at_path(path.as_ref(), async |files, path| files.try_exists(&path).await).await
}

/// Makes `contents` the whole of a file, which is created if need be. It does not sync.
pub async fn write(path: impl AsRef<Path>, contents: impl AsRef<[u8]>) -> io::Result<()> {
    let contents = copy_of(&[contents.as_ref()], usize::MAX)?;
    at_path(path.as_ref(), async move |files, path| files.write(&path, &contents).await).await
}

/// Moves a file or directory, replacing a file at `to`.
pub async fn rename(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<()> {
    let to = String::from(to.as_ref().text());
    at_path(from.as_ref(), async move |files, from| files.rename(&from, &to).await).await
}

/// Copies a file's contents over `to`, and returns the number of bytes.
pub async fn copy(from: impl AsRef<Path>, to: impl AsRef<Path>) -> io::Result<u64> {
    let to = String::from(to.as_ref().text());
    at_path(from.as_ref(), async move |files, from| copy_file(files, &from, &to).await).await
}

async fn copy_file(
    files: &'static dyn AnyFileSystem,
    from: &str,
    to: &str,
) -> portable::Result<u64> {
    if !files.metadata(from).await?.is_file() {
        let fault = alloc::format!("`{from}` is not a regular file");
        return Err(portable::Error::new(portable::ErrorKind::InvalidInput, fault));
    }
    let mut source = files.open(from, OpenOptions::new().read(true)).await?;
    let replace = OpenOptions::new().write(true).create(true).truncate(true);
    let mut target = files.open(to, replace).await?;
    let (mut chunk, mut total) = (vec![0; COPY_CHUNK], 0);
    loop {
        let count = source.read(&mut chunk).await?;
        if count == 0 {
            return Ok(total);
        }
        target.deliver(&chunk[..count]).await?;
        total += count as u64;
    }
}

/// Up to `limit` bytes of `parts`, for a job to own. A small heap that has no room is an error.
pub(super) fn copy_of(
    parts: &[impl core::ops::Deref<Target = [u8]>],
    limit: usize,
) -> io::Result<Vec<u8>> {
    let length = parts.iter().map(|part| part.len()).fold(0, usize::saturating_add).min(limit);
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(length)?;
    for part in parts {
        bytes.extend_from_slice(&part[..part.len().min(length - bytes.len())]);
    }
    Ok(bytes)
}
