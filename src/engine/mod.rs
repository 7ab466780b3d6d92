//! The machinery under the public modules. It knows nothing of tokio's shapes.
//!
//! The parts are listed from the bottom up, and each uses only those before it.
//! `docs/architecture.md` follows a task, a timer and a read through them.

// Each set of features uses its own part of the engine. Only together do they use all of it.
#![cfg_attr(
    not(all(feature = "full", feature = "test-util", feature = "portable", not(loom))),
    allow(dead_code, unused_imports, unused_macros)
)]

pub(crate) mod context;

#[cfg(feature = "std")]
pub(crate) mod settings;

pub(crate) mod random;

#[cfg_attr(
    not(all(tokio_unstable, feature = "taskdump", target_os = "linux")),
    path = "dump/off.rs"
)]
pub(crate) mod dump;

#[cfg_attr(not(feature = "test-util"), path = "seeded/off.rs")]
pub(crate) mod seeded;

pub(crate) mod coop;

#[cfg_attr(not(all(tokio_unstable, feature = "tracing")), path = "instrument/off.rs")]
pub(crate) mod instrument;

pub(crate) mod observe;

#[cfg(feature = "std")]
pub(crate) mod park;

#[cfg(feature = "__engine")]
pub(crate) mod task;

#[cfg(feature = "__engine")]
pub(crate) mod pool;

#[cfg(feature = "__engine")]
pub(crate) mod timer;

#[cfg(feature = "__reactor")]
pub(crate) mod reactor;

#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod driver;

#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod blocking;

#[cfg(all(feature = "std", feature = "__engine", not(all(test, loom))))]
pub(crate) mod watchdog;

#[cfg(feature = "__engine")]
pub(crate) mod runtime;

#[cfg(feature = "__engine")]
pub(crate) mod spawn;

#[cfg(feature = "__engine")]
pub(crate) mod local;

#[cfg(feature = "__reactor")]
pub(crate) mod source;

#[cfg(feature = "std")]
pub(crate) mod wait;

/// What a timer or a socket says once its runtime has shut down.
pub(crate) const SHUT_DOWN: &str = "A Tokio 1.x context was found, but it is being shutdown.";

#[cfg(feature = "std")]
pub(crate) fn shutdown_error() -> std::io::Error {
    std::io::Error::other(SHUT_DOWN)
}
