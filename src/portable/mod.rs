//! What a program without std plugs in: threads for a [`Pool`], and a [`FileSystem`].
//!
//! A library needs nothing from here: it uses `spawn`, `sync`, `time`, `io` and `fs` as it would
//! with std. The final binary installs its pool with [`Pool::install`], its clock with
//! [`time::set_clock`](crate::time::set_clock), and its file system with
//! [`fs::set_file_system`](crate::fs::set_file_system). `docs/no-std.md` goes from nothing to a
//! running program.
//!
//! tokaido is not on crates.io yet, and crates.io refuses a dependency that is only a `path` or a
//! `git`, even an optional one. So a library that offers `portable` cannot be published there until
//! tokaido is.

#[cfg(not(feature = "std"))]
pub(crate) mod erased;
mod files;
pub(crate) mod install;
mod pool;

pub use files::*;
#[cfg(not(feature = "std"))]
pub(crate) use pool::spawn_if_possible;
pub use pool::{InstallError, Pool};

pub use crate::engine::runtime::host::{Host, ThreadSlot};

#[cfg(all(doctest, feature = "full"))]
#[doc = include_str!("../../docs/no-std.md")]
mod guide {}
