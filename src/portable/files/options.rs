//! How a file is opened, and what is known about it.

use super::{Error, ErrorKind, Result};

/// How [`FileSystem::open`](super::FileSystem::open) opens a file. The options mean what std's do.
///
/// ```
/// use tokaido::portable::OpenOptions;
///
/// const LOG: OpenOptions = OpenOptions::new().read(true).append(true).create(true);
/// assert!(LOG.writes());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[must_use = "a setter returns the changed options, and leaves the original as it was"]
pub struct OpenOptions {
    read: bool,
    write: bool,
    append: bool,
    truncate: bool,
    create: bool,
    create_new: bool,
}

impl OpenOptions {
    /// Every option off.
    pub const fn new() -> Self {
        Self {
            read: false,
            write: false,
            append: false,
            truncate: false,
            create: false,
            create_new: false,
        }
    }

    /// Allows reads.
    pub const fn read(self, read: bool) -> Self {
        Self { read, ..self }
    }

    /// Allows writes.
    pub const fn write(self, write: bool) -> Self {
        Self { write, ..self }
    }

    /// Allows writes, and puts each at the end of the file, wherever the position is.
    pub const fn append(self, append: bool) -> Self {
        Self { append, ..self }
    }

    /// Empties the file. It needs `write`, and rules out `append`.
    pub const fn truncate(self, truncate: bool) -> Self {
        Self { truncate, ..self }
    }

    /// Creates the file if it is missing. It needs `write` or `append`.
    pub const fn create(self, create: bool) -> Self {
        Self { create, ..self }
    }

    /// Creates the file, and fails with `AlreadyExists` if it is there. It needs `write` or `append`.
    pub const fn create_new(self, create_new: bool) -> Self {
        Self { create_new, ..self }
    }
}

/// For those who implement a file system.
impl OpenOptions {
    /// Fails with `InvalidInput` if the options contradict each other, or allow nothing.
    pub fn check(self) -> Result<()> {
        let fault = if !self.reads() && !self.writes() {
            "a file must be opened with `read`, `write` or `append`"
        } else if !self.writes() && (self.creates() || self.truncate) {
            "creating or truncating a file needs `write` or `append`"
        } else if self.append && self.truncates() {
            "a file cannot be opened with both `append` and `truncate`"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::InvalidInput, fault))
    }

    /// Whether reads are allowed.
    pub const fn reads(self) -> bool {
        self.read
    }

    /// Whether writes are allowed, by `write` or by `append`.
    pub const fn writes(self) -> bool {
        self.write || self.append
    }

    /// Whether every write goes to the end.
    pub const fn appends(self) -> bool {
        self.append
    }

    /// Whether an existing file is emptied.
    pub const fn truncates(self) -> bool {
        self.truncate && !self.create_new
    }

    /// Whether a missing file is created, by `create` or by `create_new`.
    pub const fn creates(self) -> bool {
        self.create || self.create_new
    }

    /// Whether an existing file is an error.
    pub const fn creates_new(self) -> bool {
        self.create_new
    }
}

#[cfg(feature = "std")]
impl From<OpenOptions> for std::fs::OpenOptions {
    fn from(
        OpenOptions { read, write, append, truncate, create, create_new }: OpenOptions,
    ) -> Self {
        let mut options = Self::new();
        options.read(read).write(write).append(append);
        options.truncate(truncate).create(create).create_new(create_new);
        options
    }
}

/// What is known about a file or a directory.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Metadata {
    len: u64,
    kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    File,
    Directory,
    Special,
}

impl Metadata {
    /// Describes a regular file of `len` bytes.
    pub const fn file(len: u64) -> Self {
        Self { len, kind: Kind::File }
    }

    /// Describes a directory.
    pub const fn directory() -> Self {
        Self { len: 0, kind: Kind::Directory }
    }

    /// Describes anything else, such as a device or a pipe.
    pub const fn special(len: u64) -> Self {
        Self { len, kind: Kind::Special }
    }

    /// The length in bytes, which is zero for a directory.
    #[allow(clippy::len_without_is_empty)]
    pub const fn len(&self) -> u64 {
        self.len
    }

    /// Whether it is a regular file.
    pub const fn is_file(&self) -> bool {
        matches!(self.kind, Kind::File)
    }

    /// Whether it is a directory.
    pub const fn is_dir(&self) -> bool {
        matches!(self.kind, Kind::Directory)
    }
}

#[cfg(feature = "std")]
impl From<std::fs::Metadata> for Metadata {
    fn from(metadata: std::fs::Metadata) -> Self {
        match metadata.file_type() {
            kind if kind.is_file() => Self::file(metadata.len()),
            kind if kind.is_dir() => Self::directory(),
            _ => Self::special(metadata.len()),
        }
    }
}
