//! Running code that blocks.

use super::JoinHandle;
use crate::engine::spawn::{self, boxed_if_large};

/// Runs `f` on a thread that may block, of the current runtime or else of the global one.
///
/// Threads are started as needed, up to [`max_blocking_threads`]. Beyond that, jobs wait in order.
/// A job that has started cannot be aborted, and dropping the runtime waits for it.
///
/// ```
/// # #[tokaido::main]
/// # async fn main() {
/// let folder = tokaido::task::spawn_blocking(std::env::current_dir).await.unwrap();
/// assert!(folder.is_ok());
/// # }
/// ```
///
/// # Panics
///
/// If the system refuses a thread and there is no other, and outside a runtime in strict mode.
///
/// [`max_blocking_threads`]: crate::runtime::Builder::max_blocking_threads
#[track_caller]
pub fn spawn_blocking<F, R>(f: F) -> JoinHandle<R>
where
    F: FnOnce() -> R + Send + 'static,
    R: Send + 'static,
{
    JoinHandle(boxed_if_large!(f: F, new, spawn::blocking(f)))
}

/// Runs `f`, which may block, on this thread, after handing the worker's other tasks to another.
///
/// `f` may borrow from the task. Whatever else this task is doing, such as the other branches of a
/// `select!`, stops until `f` returns. Outside a runtime it just calls `f`.
///
/// # Panics
///
/// On a current-thread runtime and in a [`LocalSet`](super::LocalSet), whose tasks cannot move.
#[cfg(feature = "rt-multi-thread")]
#[track_caller]
pub fn block_in_place<F, R>(f: F) -> R
where
    F: FnOnce() -> R,
{
    crate::engine::runtime::block_in_place(f)
}
