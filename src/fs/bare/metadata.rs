//! What is known about a file.

use crate::portable;

/// What is known about a file or a directory. With std it is `std::fs::Metadata`.
#[derive(Clone, Debug)]
pub struct Metadata(pub(super) portable::Metadata);

impl Metadata {
    /// The length in bytes.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> u64 {
        self.0.len()
    }

    /// What kind of thing it is.
    pub fn file_type(&self) -> FileType {
        FileType { is_file: self.is_file(), is_dir: self.is_dir() }
    }

    /// Whether it is a regular file.
    pub fn is_file(&self) -> bool {
        self.0.is_file()
    }

    /// Whether it is a directory.
    pub fn is_dir(&self) -> bool {
        self.0.is_dir()
    }

    /// Whether it is a symbolic link. Without std it never is: a file system that has links follows
    /// them.
    pub fn is_symlink(&self) -> bool {
        false
    }
}

impl From<Metadata> for portable::Metadata {
    fn from(metadata: Metadata) -> Self {
        metadata.0
    }
}

/// What kind of thing a path names. With std it is `std::fs::FileType`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FileType {
    is_file: bool,
    is_dir: bool,
}

impl FileType {
    /// Whether it is a regular file.
    pub fn is_file(&self) -> bool {
        self.is_file
    }

    /// Whether it is a directory.
    pub fn is_dir(&self) -> bool {
        self.is_dir
    }

    /// Whether it is a symbolic link. See [`Metadata::is_symlink`].
    pub fn is_symlink(&self) -> bool {
        false
    }
}
