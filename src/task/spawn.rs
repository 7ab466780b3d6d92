//! Starting a task, and letting the others run.

use core::future::poll_fn;
use core::task::Poll;

use super::JoinHandle;
use crate::engine::spawn::boxed_if_large;
use crate::engine::task::Options;
use crate::engine::{self, coop};

/// Starts a task on the current runtime, or outside any on the global one.
///
/// The task runs whether or not its handle is awaited. It is never polled inside this call.
///
/// ```
/// # #[tokaido::main]
/// # async fn main() {
/// let halves = [0..50u32, 50..100].map(|range| tokaido::spawn(async move { range.sum::<u32>() }));
/// let mut total = 0;
/// for half in halves {
///     total += half.await.unwrap();
/// }
/// assert_eq!(total, 4950);
/// # }
/// ```
///
/// The task may move between threads at each `.await`, so what it holds there has to be `Send`:
///
/// ```compile_fail
/// let shared = std::rc::Rc::new(1);
/// tokaido::spawn(async move { *shared });
/// ```
///
/// # Panics
///
/// Outside a runtime in strict mode, and without std until a pool has been installed.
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
pub async fn yield_now() {
    let mut has_yielded = false;
    poll_fn(|cx| {
        core::task::ready!(engine::dump::leaf(cx));
        if core::mem::replace(&mut has_yielded, true) {
            return Poll::Ready(());
        }
        coop::yield_turn(cx);
        Poll::Pending
    })
    .await;
}
