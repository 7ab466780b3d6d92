//! Running code that blocks.

use super::JoinHandle;
use crate::engine::spawn::{self, boxed_if_large};

/// Runs `f` on a thread that is allowed to block, and returns a handle to its result.
///
/// Use it for synchronous I/O, for libraries that are not async, and for long computations. Threads
/// are started as needed, up to [`max_blocking_threads`]. Beyond that, calls wait in order. That
/// limit is far above the number of cores, so limit heavy computations with a
/// [`Semaphore`](crate::sync::Semaphore).
///
/// Once `f` has started, nothing can stop it: neither `abort` nor a timeout on the handle. Dropping
/// the runtime waits for it, so an endless loop belongs on a thread of its own.
///
/// Unlike on tokio, a call outside a runtime uses the global runtime, and all calls that were
/// queued before a shutdown still run.
///
/// ```
/// # #[tokaido::main]
/// # async fn main() {
/// let folder = tokaido::task::spawn_blocking(std::env::current_dir).await.unwrap();
/// assert!(folder.is_ok());
/// # }
/// ```
///
/// `f` talks to async code through the `blocking_*` methods of a channel. Here it also stops when
/// the receiver is dropped, which is the way to cancel it:
///
/// ```
/// use tokaido::sync::mpsc;
/// use tokaido::task;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let (sender, mut squares) = mpsc::channel(1);
/// let producer = task::spawn_blocking(move || {
///     for number in 1_u64.. {
///         if sender.blocking_send(number * number).is_err() {
///             break;
///         }
///     }
/// });
///
/// assert_eq!(squares.recv().await, Some(1));
/// assert_eq!(squares.recv().await, Some(4));
/// drop(squares);
/// producer.await.unwrap();
/// # }
/// ```
///
/// # Panics
///
/// Panics if the system refuses a thread and there is no other, and outside a runtime with
/// `TOKAIDO_STRICT=1`.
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
/// `#[tokaido::test]` uses a current-thread runtime by default, and a library does not know which
/// runtime its caller has. So prefer [`spawn_blocking`] unless `f` has to borrow.
///
/// # Panics
///
/// Panics on a current-thread runtime and in a [`LocalSet`](super::LocalSet), whose tasks cannot
/// move.
///
/// # Examples
///
/// ```
/// use tokaido::task;
///
/// # #[tokaido::main(worker_threads = 2)]
/// # async fn main() {
/// let task = tokaido::spawn(async {
///     let mut fares = vec![300, 140, 210];
///     task::block_in_place(|| fares.sort());
///     fares
/// });
/// assert_eq!(task.await.unwrap(), [140, 210, 300]);
/// # }
/// ```
#[cfg(feature = "rt-multi-thread")]
#[track_caller]
pub fn block_in_place<F, R>(f: F) -> R
where
    F: FnOnce() -> R,
{
    crate::engine::runtime::block_in_place(f)
}
