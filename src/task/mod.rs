//! Tasks: futures that the runtime runs on its own, many to a thread.
//!
//! ```
//! use tokaido::task;
//!
//! # #[tokaido::main]
//! # async fn main() {
//! let sum = task::spawn(async { 2 + 2 });
//! let product = task::spawn_blocking(|| (1..=10).product::<u64>());
//! assert_eq!(sum.await.unwrap(), 4);
//! assert_eq!(product.await.unwrap(), 3_628_800);
//! # }
//! ```
//!
//! A task gives its thread back only at an `.await`. Code that blocks, or computes for long,
//! belongs in [`spawn_blocking`] or [`block_in_place`].
//!
//! # Cancellation
//!
//! Dropping a [`JoinHandle`] lets the task run on. [`JoinHandle::abort`] has the task's future
//! dropped in place of its next poll, and so does the shutdown of its runtime. A blocking task that
//! has started cannot be cancelled.

pub mod coop;
mod error;
mod handle;
mod id;
mod join_set;
mod local;
mod spawn;
pub(crate) mod task_local;

#[cfg(feature = "std")]
mod blocking;
#[cfg(feature = "std")]
mod builder;

#[cfg(feature = "rt-multi-thread")]
pub use self::blocking::block_in_place;
#[doc(hidden)]
pub use self::coop::{Unconstrained, consume_budget, unconstrained};
pub use self::error::JoinError;
pub use self::handle::{AbortHandle, JoinHandle};
pub use self::id::{Id, id, try_id};
pub use self::join_set::JoinSet;
pub use self::local::{LocalEnterGuard, LocalSet, spawn_local};
pub use self::spawn::{spawn, yield_now};
pub use self::task_local::LocalKey;
#[cfg(feature = "std")]
pub use self::{blocking::spawn_blocking, builder::Builder};
#[cfg(feature = "std")]
pub use crate::engine::task::Priority;

/// The futures that this module's functions return.
pub mod futures {
    pub use super::task_local::TaskLocalFuture;
}
