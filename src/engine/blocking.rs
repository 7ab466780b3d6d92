//! Running a function that blocks on another thread.

use std::io;
use std::sync::Arc;
use std::task::Poll;

use super::runtime::{self, Runtime};
use super::task::{self, Join, Options};
pub(crate) use super::threads::Obligation;

/// Runs `f` on a thread of the current runtime, or else of the global one.
#[track_caller]
pub(crate) fn spawn<T: Send + 'static>(f: impl FnOnce() -> T + Send + 'static) -> Join<T> {
    expect_thread(spawn_on(&runtime::current(), f, Options::here(), Obligation::None))
}

/// Like [`spawn`], for a write that has been accepted. Neither a runtime that is dropped in async
/// code nor the end of `main` leaves before it is done.
#[track_caller]
pub(crate) fn spawn_mandatory<T: Send + 'static>(
    f: impl FnOnce() -> T + Send + 'static,
) -> Join<T> {
    expect_thread(spawn_on(&runtime::current(), f, Options::here(), Obligation::Mandatory))
}

/// Runs `f` on a thread of `runtime`. If that has shut down, the task is cancelled.
///
/// It is an error if the system refuses a thread and there is no other that will get to the job.
pub(crate) fn spawn_on<T: Send + 'static>(
    runtime: &Arc<Runtime>,
    f: impl FnOnce() -> T + Send + 'static,
    options: Options<'_>,
    obligation: Obligation,
) -> io::Result<Join<T>> {
    let mut f = Some(f);
    let future = std::future::poll_fn(move |_| Poll::Ready(f.take().expect("polled once")()));
    let (mut task, join) = task::new(future, options);
    drop(task.bind(None));
    runtime.threads().run_task(runtime, task, obligation).map(|()| join)
}

#[track_caller]
pub(crate) fn expect_thread<T>(spawned: io::Result<T>) -> T {
    match spawned {
        Ok(spawned) => spawned,
        Err(error) => panic!("OS can't spawn worker thread: {error}"),
    }
}
