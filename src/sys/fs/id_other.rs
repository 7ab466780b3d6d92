//! Where files cannot be told apart, all regular files count as one.

use std::fs::File;
use std::path::Path;

use super::FileId;

const ANY: FileId = FileId { volume: 0, index: 0 };

pub(crate) fn id_of(file: &File) -> Option<FileId> {
    file.metadata().ok()?.is_file().then_some(ANY)
}

pub(crate) fn id_at(path: &Path) -> Option<FileId> {
    path.is_file().then_some(ANY)
}

pub(crate) fn is_stream(_: &File) -> bool {
    false
}
