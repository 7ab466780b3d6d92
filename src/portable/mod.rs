//! What a program without std plugs in: threads for a [`Pool`], and files.
//!
//! The clock comes in through [`time::set_clock`](crate::time::set_clock). `docs/no-std.md` goes
//! from nothing to a running program.

mod files;
mod host;
mod pool;

pub use files::*;
pub use host::{Host, ThreadSlot};
pub use pool::{InstallError, Pool};

#[cfg(all(doctest, feature = "full"))]
#[doc = include_str!("../../docs/no-std.md")]
mod guide {}
