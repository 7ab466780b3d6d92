//! What can be plugged into the core, at the seams that [`crate::engine`] lists.
//!
//! | Option | Seam |
//! |---|---|
//! | `seeded` | It is the chooser |
//! | `metrics`, `per_task`, `watchdog`, `panics`, `pools`, `instrument`, `dump` | `listener` passes the core's events on to them |
//! | `event_loop` | It is a driver |

// As in the core, each build uses its own part.
#![cfg_attr(
    not(all(feature = "full", feature = "test-util", feature = "portable", not(loom))),
    allow(dead_code, unused_imports)
)]

#[cfg(all(tokio_unstable, feature = "taskdump", target_os = "linux"))]
pub(crate) mod dump;
#[cfg(all(tokio_unstable, feature = "std", feature = "__engine"))]
pub(crate) mod event_loop;
#[cfg_attr(not(all(tokio_unstable, feature = "tracing")), path = "instrument/off.rs")]
pub(crate) mod instrument;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod listener;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod metrics;
#[cfg(all(feature = "std", feature = "__engine"))]
mod panics;
#[cfg(all(tokio_unstable, feature = "std", feature = "__engine"))]
pub(crate) mod per_task;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod pools;
#[cfg(feature = "test-util")]
pub(crate) mod seeded;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod watchdog;
