//! Tries a workspace on tokaido (`try`, `compare`), finds its uses of tokio (`scan`), makes the swap
//! (`apply`), proves that tokio is gone (`audit`), and undoes the swap (`revert`).
//!
//! The stable interface is the command line and its JSON, described in `docs/migrate.md` and
//! `docs/migrate-output.md`. This library offers the command as one function, [`run`], for an
//! `xtask` to call.

mod allocator;
mod api;
mod apply;
mod audit;
mod baseline;
mod cargo;
mod cli;
mod compare;
mod diagnostic;
mod edit;
mod error;
mod git;
mod gone;
mod graph;
mod hurdles;
mod lockfile;
mod paths;
mod process;
mod progress;
mod report;
mod revert;
mod scan;
mod shadow;
mod sides;
mod source;
mod test_util;
mod trial;
mod workspace;

pub use cli::run;

/// What the targets in `fuzz/` call.
#[cfg(tokaido_fuzzing)]
#[doc(hidden)]
pub mod fuzzing {
    pub use crate::edit::fuzzing::manifest;
    pub use crate::scan::fuzzing::{cfg, source};
}
