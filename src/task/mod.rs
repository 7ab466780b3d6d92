//! Tasks: futures that the runtime runs on its own, many to a thread.
//!
//! A task is like a thread, but costs only one allocation, so a program can have one for each
//! connection or request. [`spawn`] starts one, and its documentation is the guide to tasks.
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
//!
//! # Which one to use
//!
//! | To | Use |
//! |---|---|
//! | run a future in the background | [`spawn`] |
//! | run many, collect their results, and cancel them together | [`JoinSet`] |
//! | wait for a few futures that borrow local variables | [`join!`](crate::join) or [`select!`](crate::select), which need no task |
//! | run a future that is not `Send` | [`spawn_local`], in a [`LocalSet`] |
//! | call code that blocks, or that computes for long | [`spawn_blocking`] |
//! | do the same with borrowed data, on a multi-thread runtime | [`block_in_place`] |
//! | block for the life of the program | a thread of its own, from `std::thread::spawn` |
//! | give each task its own value of a variable | [`task_local!`](crate::task_local) |
//!
//! Prefer `spawn_blocking` to `block_in_place`. It works on every runtime, and the calling task
//! stays free to time out or to do other things meanwhile.
//!
//! # Differences from tokio
//!
//! - Outside a runtime, `spawn` and `spawn_blocking` use a global runtime, where tokio panics.
//!   `TOKAIDO_STRICT=1` brings the panic back.
//! - If a task blocks its worker, an idle worker takes over I/O, the timers and the waiting task
//!   within 5 ms. That does not help once all workers are blocked.
//! - A multi-thread runtime runs ready tasks in another order. Neither crate promises an order.
//! - [`Builder`] needs no `tokio_unstable`, and can give a task a [`Priority`].

pub mod coop;
mod error;
mod handle;
mod id;
#[cfg(not(tokio_unstable))]
mod join_set;
#[cfg(tokio_unstable)]
pub mod join_set;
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
