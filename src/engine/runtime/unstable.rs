//! What a runtime does under `tokio_unstable` only.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;

use super::{Runtime, with_entered};
use crate::engine::pool::Worker;

/// Counts a poll that has had to yield for want of budget, on the runtime that it ran in.
pub(super) fn count_forced_yield() {
    with_entered(|entered| _ = entered.inspect(|it| it.pool.forced_yields().count_shared()));
}

impl Runtime {
    #[cfg(feature = "__reactor")]
    pub(crate) fn started_reactor(&self) -> Option<&crate::engine::reactor::Reactor> {
        self.poller()?.started_reactor()
    }

    /// Like [`Worker::block_on`], but panics once a task's panic has closed the pool.
    pub(super) fn work_unless_panicked<F: Future>(
        &self,
        worker: &Worker<'_>,
        mut future: Pin<&mut F>,
    ) -> F::Output {
        let output = worker.block_on(pin!(poll_fn(|cx| match self.pool.has_panicked() {
            true => Poll::Ready(None),
            false => future.as_mut().poll(cx).map(Some),
        })));
        output.unwrap_or_else(|| shut_down_for_panic(worker))
    }
}

/// Drops the tasks that a panic has aborted, and tells the caller.
#[cold]
pub(super) fn shut_down_for_panic(worker: &Worker<'_>) -> ! {
    worker.shut_down();
    panic!("a spawned task panicked and the runtime is configured to shut down on unhandled panic")
}
