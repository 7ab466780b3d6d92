//! Starting a task, and letting the others run.

use core::future::poll_fn;
use core::task::Poll;

use super::JoinHandle;
use crate::engine::spawn::boxed_if_large;
use crate::engine::task::Options;
use crate::engine::{self, coop};

/// Starts a task that runs `future`, and returns a handle to its output.
///
/// The task runs whether or not the handle is awaited, and may run on another thread. It is never
/// polled inside this call, so it is safe to spawn while holding a lock that the task needs.
///
/// # Examples
///
/// ```
/// # #[tokaido::main(worker_threads = 2)]
/// # async fn main() {
/// let halves = [0..50u32, 50..100].map(|range| tokaido::spawn(async { range.sum::<u32>() }));
/// let mut total = 0;
/// for half in halves {
///     total += half.await.unwrap();
/// }
/// assert_eq!(total, 4950);
/// # }
/// ```
///
/// Spawn all the tasks before you await the first. A loop that awaits each handle as soon as it has
/// it runs them one after another.
///
/// # Giving a task its data
///
/// A task can outlive the function that spawned it, so it cannot borrow that function's variables.
/// That is what the bound `'static` means. Write `async move` to move them into the task, and share
/// a value by giving each task a clone of an `Arc`.
///
/// ```
/// use std::sync::Arc;
///
/// # #[tokaido::main(worker_threads = 2)]
/// # async fn main() {
/// let stations = Arc::new(vec!["Edo", "Hakone", "Kyoto"]);
///
/// let count = tokaido::spawn({
///     let stations = Arc::clone(&stations);
///     async move { stations.len() }
/// });
/// assert_eq!(count.await.unwrap(), stations.len());
/// # }
/// ```
///
/// # When the future is not `Send`
///
/// A task may move to another thread at each `.await`, so all that it holds there has to be `Send`.
/// An `Rc`, the guard of a std mutex and a `Box<dyn Error>` are not:
///
/// ```compile_fail
/// let shared = std::rc::Rc::new(1);
/// tokaido::spawn(async move { *shared });
/// ```
///
/// Such a value is fine between two `.await`s. Put it in a block that ends before the next one,
/// since the compiler does not always take `drop` into account. For errors, use
/// `Box<dyn Error + Send + Sync>`. If the value has to live longer, use
/// [`spawn_local`](super::spawn_local).
///
/// ```
/// use std::sync::Arc;
/// use tokaido::task;
///
/// # #[tokaido::main(worker_threads = 2)]
/// # async fn main() {
/// let visits = Arc::new(std::sync::Mutex::new(0));
///
/// let task = tokaido::spawn(async move {
///     let count = {
///         let mut visits = visits.lock().unwrap();
///         *visits += 1;
///         *visits
///     };
///     task::yield_now().await;
///     count
/// });
/// assert_eq!(task.await.unwrap(), 1);
/// # }
/// ```
///
/// # Errors and panics in a task
///
/// Awaiting the handle gives a [`JoinError`](super::JoinError) if the task panicked or was
/// cancelled. A task that returns a `Result` therefore gives two nested results. To use `?` in the
/// async block, name the error type in its last expression.
///
/// ```
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let task = tokaido::spawn(async {
///     let port: u16 = "8080".parse().map_err(std::io::Error::other)?;
///     Ok::<_, std::io::Error>(port)
/// });
/// assert_eq!(task.await??, 8080);
/// # Ok(())
/// # }
/// ```
///
/// A panic ends only its own task. If nobody awaits the handle, the panic's message is printed as
/// usual, but an `Err` that the task returns is dropped silently. Log it inside the task.
///
/// # Stopping a task
///
/// Dropping the handle does not stop the task. [`JoinHandle::abort`] does, at the `.await` where
/// the task waits, and so does the shutdown of the runtime when `main` returns. Only destructors
/// run then. If a task has to finish its work first, ask it to stop, and await its handle:
///
/// ```
/// use tokaido::sync::mpsc;
///
/// # #[tokaido::main(worker_threads = 2)]
/// # async fn main() {
/// let (jobs, mut queue) = mpsc::channel(8);
/// let worker = tokaido::spawn(async move {
///     let mut total = 0;
///     while let Some(job) = queue.recv().await {
///         total += job;
///     }
///     total
/// });
///
/// jobs.send(5).await.unwrap();
/// drop(jobs); // The worker empties the queue, and then ends.
/// assert_eq!(worker.await.unwrap(), 5);
/// # }
/// ```
///
/// # Common mistakes
///
/// - **Blocking in a task**, with `std::thread::sleep`, std's I/O or a long computation, takes a
///   worker away from all the other tasks. Use [`spawn_blocking`](super::spawn_blocking).
/// - **Spawning without a limit** uses up memory when work arrives faster than it is done. Take a
///   permit of a [`Semaphore`](crate::sync::Semaphore) before each spawn.
/// - **Relying on the order** in which tasks run works by luck. Use a channel to order them.
///
/// # Which runtime runs the task
///
/// The task runs on the current runtime. Outside any runtime, tokio panics, while tokaido uses a
/// global multi-thread runtime that it starts on first need. To choose the runtime, call
/// [`Handle::spawn`](crate::runtime::Handle::spawn). If the runtime has shut down, the task never
/// runs, and its handle reports that it was cancelled.
///
/// # Panics
///
/// Panics outside a runtime if `TOKAIDO_STRICT=1` is set. Without std, it panics until a pool has
/// been installed.
#[inline]
#[track_caller]
pub fn spawn<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future + Send + 'static,
    F::Output: Send + 'static,
{
    let (task, join) = boxed_if_large!(future: F, pin, engine::task::new(future, Options::here()));
    engine::spawn::here(task);
    JoinHandle(join)
}

/// Lets other tasks, timers and I/O have a turn before this task goes on.
///
/// It does not promise that each of them has had one. Inside `select!` or `join!`, the other
/// branches are polled first.
///
/// Do not call it in a loop to wait for something, since that keeps a core busy. Wait on a channel
/// or a [`Notify`](crate::sync::Notify) instead.
///
/// # Examples
///
/// A long computation can yield between its pieces, so that it can be cancelled and other tasks can
/// run:
///
/// ```
/// use tokaido::task;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let readings = vec![1_u64; 10_000];
/// let mut sum = 0;
/// for piece in readings.chunks(1000) {
///     sum += piece.iter().sum::<u64>();
///     task::yield_now().await;
/// }
/// assert_eq!(sum, 10_000);
/// # }
/// ```
pub async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|cx| {
        core::task::ready!(engine::listener::await_point(cx));
        if core::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        engine::chooser::note_yield();
        coop::yield_turn(cx);
        Poll::Pending
    })
    .await;
}
