//! The machinery under the public modules. It knows nothing of tokio's shapes.
//!
//! `docs/architecture.md` follows a task, a timer and a read through it.

// Each set of features uses its own part of the engine. Only together do they use all of it.
#![cfg_attr(
    not(all(feature = "full", feature = "test-util", feature = "portable", not(loom))),
    allow(dead_code, unused_imports)
)]

pub(crate) mod context;
pub(crate) mod coop;
#[cfg_attr(
    not(all(feature = "std", feature = "__engine", not(all(test, loom)))),
    path = "watchdog/off.rs"
)]
pub(crate) mod watchdog;

#[cfg(feature = "std")]
pub(crate) mod settings;
#[cfg(feature = "std")]
pub(crate) mod wait;

#[cfg(feature = "__engine")]
pub(crate) mod pool;
#[cfg(feature = "__engine")]
pub(crate) mod spawn;
#[cfg(feature = "__engine")]
pub(crate) mod task;
#[cfg(feature = "__engine")]
pub(crate) mod timer;

#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod blocking;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod driver;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod local;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod runtime;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod threads;

#[cfg(feature = "portable")]
pub(crate) mod hosted;
#[cfg(feature = "__reactor")]
pub(crate) mod reactor;
#[cfg(feature = "__reactor")]
pub(crate) mod source;

/// What a timer or a socket says once its runtime has shut down.
pub(crate) const SHUT_DOWN: &str = "A Tokio 1.x context was found, but it is being shutdown.";

#[cfg(feature = "std")]
pub(crate) fn shutdown_error() -> std::io::Error {
    std::io::Error::other(SHUT_DOWN)
}
