//! Files and directories.
//!
//! The calls mirror [`std::fs`]. Operating systems offer little else than blocking calls for files,
//! so these run on the blocking pool, and each costs a trip to another thread: prefer [`read`] and
//! [`write`](write()) for whole files, and a buffer for many small writes. On Linux, some calls
//! [need no trip](#calls-that-finish-at-once).
//!
//! ```
//! use tokaido::fs::{self, File};
//! use tokaido::io::AsyncWriteExt;
//!
//! # #[tokaido::main]
//! # async fn main() -> std::io::Result<()> {
//! # let folder = tempfile::tempdir()?;
//! let path = folder.path().join("greeting");
//!
//! let mut file = File::create(&path).await?;
//! file.write_all(b"hello").await?;
//! file.flush().await?;
//!
//! assert_eq!(fs::read_to_string(&path).await?, "hello");
//! # Ok(())
//! # }
//! ```
//!
//! # Calls that finish at once
//!
//! Where Linux can tell that a call will not block, it is made on the task's own thread.
//!
//! | Call | If |
//! |---|---|
//! | a read of a [`File`] | the bytes are in the page cache |
//! | [`metadata`], [`symlink_metadata`], [`try_exists`], [`File::metadata`] | the path is cached, and the file system is local |
//! | [`File::open`], and [`OpenOptions`] with `read` alone | also, it is a regular file |
//! | [`read`], [`read_to_string`] | also, it has 64 KiB at most, all in the page cache |
//!
//! Paths need Linux 5.12. The local file systems are ext4 and XFS and their like, and from Linux 6.8
//! also Btrfs, ZFS and tmpfs. Network file systems and FUSE are not among them. Nor is an overlay,
//! such as a container's root, since it hides whether its layers are local: keep hot files on a volume.
//! A FIFO or a device is always opened on the blocking pool, as is all if a sandbox refuses `openat2`.
//! A virus scanner that holds up each open is invisible to these checks, and holds up the task's thread.
//! After eight calls in a row have needed a trip, a thread tries only one in eight until one succeeds.
//!
//! A task that makes such calls yields after 32 KiB or 15 µs of them, so that others get their turn.
//! Inside `task::unconstrained` it does not, though on tokio it would wait.
//!
//! # When a write can be seen
//!
//! A [`File`] accepts a write as soon as it has copied the bytes, and makes it in the background.
//!
//! - Every later call in this module that touches the same regular file sees it, through any path
//!   or handle, whether the writer was flushed, dropped or neither.
//! - It is made before the process ends by returning from `main`. Only `shutdown_timeout`,
//!   `shutdown_background`, [`std::process::exit`] or a crash may cut it off.
//! - `std::fs` and other running processes are sure to see it once `flush` has returned. Flushing
//!   is also the way to learn that the last write failed.
//! - It survives a power cut once [`File::sync_all`] has returned.
//!
//! # Cancel safety
//!
//! A call does nothing until it is polled. From then on it runs to its end, even if its future is
//! dropped. So opening a FIFO that has no writer holds a thread, and keeps its runtime from shutting
//! down: use `net::unix::pipe` for those.

mod call;
mod contents;
mod dir_builder;
mod fairness;
mod file;
mod file_times;
mod inline;
mod open_options;
mod paths;
mod read_dir;

pub use self::dir_builder::DirBuilder;
pub use self::file::File;
pub use self::file_times::FileTimes;
pub use self::open_options::OpenOptions;
pub use self::paths::*;
pub use self::read_dir::{DirEntry, ReadDir, read_dir};

// What a library that also builds without std names in place of std's types.
#[cfg(feature = "portable")]
#[doc(no_inline)]
pub use std::{
    ffi::{OsStr, OsString},
    fs::{FileType, Metadata},
    path::{Path, PathBuf},
};

#[cfg(feature = "portable")]
pub use crate::portable::install::{SetFileSystemError, set_file_system};
