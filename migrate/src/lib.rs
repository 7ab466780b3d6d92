//! Finds a workspace's uses of tokio (`scan`), swaps it for tokaido (`apply`), and proves that it
//! is gone (`audit`).
//!
//! The stable interface is the command line and its JSON, described in `docs/migrate.md`. This
//! library offers the command as one function, [`run`], for an `xtask` to call.

mod api;
mod apply;
mod audit;
mod cargo;
mod cli;
mod diagnostic;
mod error;
mod graph;
mod lockfile;
mod paths;
mod report;
mod scan;
mod shadow;
mod source;
mod workspace;

pub use cli::run;

/// What the targets in `fuzz/` call.
#[cfg(tokaido_fuzzing)]
#[doc(hidden)]
pub mod fuzzing {
    pub use crate::apply::fuzzing::manifest;
    pub use crate::scan::fuzzing::{cfg, source};
}
