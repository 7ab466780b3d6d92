//! What `std::fs` does not offer: a file's identity, and calls that never wait for a disk.

// The standard streams need only the `FileId` type.
#![cfg_attr(not(feature = "fs"), allow(dead_code, unused_imports))]

#[cfg_attr(unix, path = "id_unix.rs")]
#[cfg_attr(windows, path = "id_windows.rs")]
#[cfg_attr(not(any(unix, windows)), path = "id_other.rs")]
mod id;

#[cfg_attr(all(target_os = "linux", feature = "fs"), path = "linux/mod.rs")]
#[cfg_attr(not(all(target_os = "linux", feature = "fs")), path = "uncached.rs")]
mod cache;

pub(crate) use self::cache::{Found, Mount, locate, look_up, may_read_cached, read_cached};
pub(crate) use self::id::{id_at, is_stream};

/// Whether [`look_up`] ever finds anything.
pub(crate) const HAS_CACHED_CALLS: bool = cfg!(all(target_os = "linux", feature = "fs"));

/// What to do with a symbolic link at the end of a path.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Links {
    Follow,
    Stop,
}

/// Names a regular file, by whichever path or handle it is reached. Pipes and devices have none.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FileId {
    volume: u64,
    index: u64,
}

/// How a read from the page cache went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) enum Cached {
    /// It read all that was asked for, or all up to the end of the file.
    Hit,
    /// It read a part, or nothing. The rest needs a read that may block.
    Miss,
    /// As `Miss`, and there is no use in asking again about this file.
    Refused,
}
