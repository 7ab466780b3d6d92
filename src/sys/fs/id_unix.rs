//! A file's identity on Unix: its device and its inode.

use std::fs::{self, File, Metadata};
use std::io::{IsTerminal, Seek};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::FileId;

pub(crate) fn id_of(file: &File) -> Option<FileId> {
    id_in(&file.metadata().ok()?)
}

pub(crate) fn id_at(path: &Path) -> Option<FileId> {
    id_in(&fs::metadata(path).ok()?)
}

/// Whether `file` has no cursor, as a pipe, a socket or a terminal has none.
pub(crate) fn is_stream(mut file: &File) -> bool {
    file.stream_position().is_err() || file.is_terminal()
}

fn id_in(metadata: &Metadata) -> Option<FileId> {
    metadata.is_file().then(|| FileId { volume: metadata.dev(), index: metadata.ino() })
}
