//! Files and directories, on the file system that the program has installed.
//!
//! This is `fs` as it is without std. The final binary calls [`set_file_system`] once, and
//! libraries use [`File`] and the functions as they do on tokio. Until then, each call fails with
//! `Unsupported`. Paths are text, with `/` between their parts. Links, permissions and timestamps
//! need std.
//!
//! To make a new or renamed file survive a power cut, open its directory with [`File::open`], and
//! call [`File::sync_all`] on that.
//!
//! # When a write can be seen
//!
//! If the file system cannot make a write at once, a [`File`] accepts it all the same, and it goes
//! on in the background.
//!
//! - Every later call in this module sees it, whether the writer was flushed, dropped or neither.
//!   For that, a call waits for all the writes that were accepted before it, to any file.
//! - [`Pool::block_on`](crate::portable::Pool::block_on) waits for it before it returns, and
//!   [`Pool::shutdown`](crate::portable::Pool::shutdown) lets it finish.
//! - Flushing is the way to learn that the last write failed.
//! - It survives a power cut once [`File::sync_all`] has returned.
//!
//! # Cancel safety
//!
//! A call does nothing until it is polled. From then on it runs to its end, even if its future is
//! dropped, so the file system's own futures are never cancelled.
//!
//! The background is a task on the pool. In a program that has no pool, a call moves on only while
//! it is awaited, or while a later call waits for it.

mod dir_builder;
mod file;
mod job;
mod metadata;
mod open_options;
mod path;
mod paths;
mod read_dir;

pub use self::dir_builder::DirBuilder;
pub use self::file::File;
pub(crate) use self::job::accepted_writes;
pub use self::metadata::{FileType, Metadata};
pub use self::open_options::OpenOptions;
pub use self::path::{OsStr, OsString, Path, PathBuf};
pub use self::paths::*;
pub use self::read_dir::{DirEntry, ReadDir, read_dir};
pub use crate::portable::install::{SetFileSystemError, set_file_system};
