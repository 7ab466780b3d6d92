//! What `std::fs` does not offer: a file's identity, and proof that a call will not wait.

// The standard streams need only `FileId` and `append`.
#![cfg_attr(not(feature = "fs"), allow(dead_code, unused_imports))]

mod append;

#[cfg_attr(unix, path = "id_unix.rs")]
#[cfg_attr(windows, path = "id_windows.rs")]
#[cfg_attr(not(any(unix, windows)), path = "id_other.rs")]
mod id;

#[cfg_attr(all(target_os = "linux", feature = "fs", not(miri)), path = "linux/mod.rs")]
#[cfg_attr(not(all(target_os = "linux", feature = "fs", not(miri))), path = "uncached.rs")]
mod cache;

pub(crate) use self::append::{Source, read_more};
pub(crate) use self::cache::{Local, can_prove, learn_mount_at, look_up};
pub(crate) use self::id::{id_at, id_of, is_stream};

/// What to do with a symbolic link at the end of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Links {
    Follow,
    Stop,
}

/// Names a regular file, by whichever path or handle it is reached. Pipes and devices have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FileId {
    pub(crate) volume: u64,
    index: u64,
}

/// Whether describing what is at a path would wait for a disk or a server.
#[derive(Clone, Copy, PartialEq, Eq)]
#[cfg_attr(not(all(target_os = "linux", not(miri))), allow(dead_code))]
pub(crate) enum Lookup {
    Cached,
    MayWait,
    /// It may, and [`learn_mount_at`] might allow a better answer next time.
    NewMount,
}
