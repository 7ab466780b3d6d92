//! The core: tasks, the workers that run them, and what those wait for.
//!
//! # How a task is woken and run
//!
//! 1. `spawn` makes a [`task`], and enters it in the registry of a [`pool`].
//! 2. Its waker calls `task::schedule`. On one of that pool's workers, `Worker::accept` puts the task
//!    in the worker's own queues, or in its *LIFO slot* to run next. From any other thread it goes to
//!    the pool's shared queue, and a parked worker is unparked for it.
//! 3. Each worker is in a loop, `Worker::run` or `Worker::block_on`. It asks its policy for the next
//!    task, and polls that with a fresh budget of operations ([`coop`]).
//! 4. A worker without a task steals one, or else parks in its [`driver`]. There it waits for the
//!    [`reactor`] and the [`timer`]s, and comes back with the wakers of what is due.
//!
//! A [`runtime`] is one pool with its driver and its threads.
//!
//! # Why a woken task always runs
//!
//! | The task is in | Who sees to it |
//! |---|---|
//! | the shared queue | Whoever queued it has woken a worker, unless one was searching (`pool/idle.rs`) |
//! | a worker's queue | That worker, which parks only when its queues are empty. Before a poll that may be long, it wakes a sibling to steal the rest |
//! | the LIFO slot or the queue of a worker that is stuck in a poll | A parked worker checks every few milliseconds (`driver/roles.rs`), and takes it (`pool/stealing.rs`) |
//!
//! # Seams
//!
//! Seeded runs, metrics, hooks, tracing, dumps, the watchdog and event loops are in `src/options`.
//! They use the core as the public modules do, and the core calls them in three places only:
//!
//! | Seam | Is asked or told |
//! |---|---|
//! | [`pool::Driver`] | to park a worker, to unpark one, and to poll for events |
//! | [`listener`] | what has happened to a task or a worker |
//! | [`chooser`] | whatever a seed decides |
//!
//! `listener.rs` and `chooser.rs` say what each call is for, and do nothing. A module of the same shape
//! takes the place of the listener in a build with std, and of the chooser with `test-util`. The
//! listener only takes notes and runs the user's hooks, and the chooser acts only under a seed.

// Each build uses its own part of the core. Only the one with every option uses all of it.
#![cfg_attr(
    not(all(
        feature = "full",
        feature = "test-util",
        feature = "portable",
        feature = "taskdump",
        feature = "tracing",
        target_os = "linux",
        tokio_unstable,
        not(loom)
    )),
    allow(dead_code, unused_imports, unused_macros)
)]

#[cfg(not(feature = "test-util"))]
pub(crate) mod chooser;
#[cfg(feature = "test-util")]
pub(crate) use crate::options::seeded as chooser;

#[cfg(not(all(feature = "std", feature = "__engine")))]
pub(crate) mod listener;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) use crate::options::listener;

#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod blocking;
pub(crate) mod context;
pub(crate) mod coop;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod driver;
#[cfg(feature = "__reactor")]
pub(crate) mod inherited;
#[cfg(feature = "__engine")]
pub(crate) mod local;
#[cfg(feature = "std")]
pub(crate) mod park;
#[cfg(feature = "__engine")]
pub(crate) mod pool;
pub(crate) mod random;
#[cfg(feature = "__reactor")]
pub(crate) mod reactor;
#[cfg(feature = "__engine")]
pub(crate) mod runtime;
#[cfg(feature = "std")]
pub(crate) mod settings;
#[cfg(feature = "__reactor")]
pub(crate) mod source;
#[cfg(feature = "__engine")]
pub(crate) mod spawn;
#[cfg(feature = "__engine")]
pub(crate) mod task;
#[cfg(feature = "__engine")]
pub(crate) mod timer;
#[cfg(feature = "std")]
pub(crate) mod wait;

/// What a timer or a socket says once its runtime has shut down.
pub(crate) const SHUT_DOWN: &str = "A Tokio 1.x context was found, but it is being shutdown.";

#[cfg(feature = "std")]
pub(crate) fn shutdown_error() -> std::io::Error {
    std::io::Error::other(SHUT_DOWN)
}
