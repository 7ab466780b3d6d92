//! Paths, treated as cargo treats them: by their text, without following links.

use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::error::{Error, Result};

/// Folds each `.` and `..` of an absolute path.
pub(crate) fn normalize(path: &Path) -> PathBuf {
    let mut folded = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                folded.pop();
            }
            other => folded.push(other),
        }
    }
    folded
}

pub(crate) fn absolute(path: &Path) -> Result<PathBuf> {
    let whole = std::path::absolute(path).map_err(|cause| Error::file("find", path, cause))?;
    Ok(normalize(&whole))
}

/// A folder as a program that runs in it sees it, with no link on the way.
pub(crate) fn real(folder: &Path) -> Result<PathBuf> {
    dunce::canonicalize(folder).map_err(|cause| Error::file("find", folder, cause))
}

/// The folder that holds `file`.
pub(crate) fn folder(file: &Path) -> &Path {
    file.parent().unwrap_or(file)
}

/// The way from the folder `base` to `path`, with forward slashes.
pub(crate) fn relative(path: &Path, base: &Path) -> String {
    let shared = path.components().zip(base.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.display().to_string();
    }
    let up = base.components().skip(shared).map(|_| "..".into());
    let down = path.components().skip(shared).map(|part| part.as_os_str().to_string_lossy());
    let parts: Vec<_> = up.chain(down).collect();
    if parts.is_empty() { ".".to_owned() } else { parts.join("/") }
}

pub(crate) fn read(path: &Path) -> Result<String> {
    fs::read_to_string(path).map_err(|cause| Error::file("read", path, cause))
}

pub(crate) fn read_if_present(path: &Path) -> Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => Ok(Some(text)),
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(cause) => Err(Error::file("read", path, cause)),
    }
}

/// Writes a file of the tool's own, and the folders that lead to it. It never writes through a link.
pub(crate) fn write(path: &Path, text: &str) -> Result<()> {
    let _ = fs::remove_file(path);
    fs::create_dir_all(folder(path))
        .and_then(|()| fs::write(path, text))
        .map_err(|cause| Error::file("write", path, cause))
}

pub(crate) fn temporary_folder() -> Result<tempfile::TempDir> {
    let folder = tempfile::Builder::new().prefix("tokaido-migrate-").tempdir();
    folder.map_err(|cause| Error::file("write in", &std::env::temp_dir(), cause))
}

/// Parses the TOML `text` of the file at `path`.
pub(crate) fn toml(path: &Path, text: &str) -> Result<toml_edit::DocumentMut> {
    text.parse().map_err(|cause| Error::file("parse", path, cause))
}
