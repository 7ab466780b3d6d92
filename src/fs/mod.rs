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
//! Where Linux can prove that a call will wait for no disk, it is made on the task's own thread. The
//! task then yields, so a program can tell this only by its speed.
//!
//! | Call | If |
//! |---|---|
//! | [`metadata`], [`symlink_metadata`], [`try_exists`] | the path is cached, and leads to a local file system |
//! | [`File::metadata`], and a seek that is not from the end | the file is on a local file system |
//! | a read of a [`File`] | also, all of the file is in memory, its time of access is up to date, and the process owns it or may write it |
//!
//! The local file systems are ext4, XFS, Btrfs, F2FS and tmpfs. On an overlay whose layers share one
//! of those, such as a container's root, files are described at once but read on the blocking pool.
//! A file counts as being in memory once a handle has found it so, which takes one read for each MiB.
//!
//! This needs Linux 6.12. It is off in strict mode, on Android, under `LD_PRELOAD`, and on a runtime
//! with an `on_thread_start` hook.
//!
//! # When a write can be seen
//!
//! A [`File`] accepts a write as soon as it has copied the bytes, and makes it in the background.
//!
//! - The later operations of that handle see it.
//! - Once the handle has been dropped, so does every later call in this module that touches the same
//!   regular file, and every child that `process::Command` spawns. That is not so in strict mode,
//!   or under `TOKAIDO_SEED`.
//! - It is made before the process ends by returning from `main`, whether or not the runtime is
//!   dropped. Only `shutdown_timeout`, `shutdown_background`, [`std::process::exit`] or a crash may
//!   cut it off. If the runtime lives on, a write that may never end is given 250 ms: one to a FIFO
//!   or a device, and in strict mode any.
//! - Other handles, `std::fs` and other processes are sure to see it once `flush` has returned.
//!   Flushing is also the way to learn that the last write failed.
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
mod file;
mod file_times;
mod open_options;
mod paths;
mod read_dir;
mod shortcut;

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
