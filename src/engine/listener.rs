//! The seam at which the core tells what happens. No decision of the scheduler depends on it.
//!
//! This file listens to nothing, and compiles to nothing. With std, `options::listener` takes its
//! place, and passes each event on to the metrics, the hooks, tracing, dumps and the watchdog.
//!
//! A listener may run the user's code, so the core holds no lock while it tells one.

use core::task::{Context, Poll, Waker};

/// A future has come to an await point. It has to return `Pending` if this does, which is how a task
/// dump finds out where it waits.
#[inline(always)]
pub(crate) fn await_point(_cx: &Context<'_>) -> Poll<()> {
    Poll::Ready(())
}

/// Whether [`await_point`] has to be called, even by an operation that could complete at once.
#[inline(always)]
pub(crate) fn wants_await_points() -> bool {
    false
}

/// The running poll has to yield for want of budget.
#[inline(always)]
pub(crate) fn budget_ran_out() {}

/// Part of a future that waits for a lock or for permits.
#[derive(Default)]
pub(crate) struct LockWait {}

impl LockWait {
    /// The future is being polled with `_waker`, and may have to wait for the lock at the address
    /// `_lock`. Returns the waker that it should wait with, if that is another.
    #[inline(always)]
    pub(crate) fn polled(&mut self, _lock: usize, _waker: &Waker) -> Option<Waker> {
        None
    }

    /// The future has what it asked for, but may have to yield before it uses that.
    #[inline(always)]
    pub(crate) fn granted(&self) {}
}

#[cfg(feature = "__engine")]
pub(crate) use self::scheduling::{
    Boxed, Listener, Notes, Settings, failure_dropped, pool_started, task_future,
};

#[cfg(feature = "__engine")]
mod scheduling {
    use alloc::sync::Arc;
    use core::time::Duration;

    use crate::engine::pool::{Config, Pool, Worker};
    use crate::engine::task::{Failure, Header, Id, Options, Task};

    /// While this lives, the next task of this thread is one that has been boxed for its size.
    pub(crate) struct Boxed;

    impl Boxed {
        #[inline(always)]
        pub(crate) fn from_size(_size: usize) -> Self {
            Self
        }
    }

    /// Wraps the future of a new task.
    #[inline(always)]
    pub(crate) fn task_future<F>(future: F, _id: Id, _options: Options<'_>) -> F {
        future
    }

    /// Nobody has taken the failure of this thread's current task, and nobody can any more.
    #[inline(always)]
    pub(crate) fn failure_dropped(_failure: &Failure) {}

    /// What the listener keeps in each task.
    #[derive(Default)]
    pub(crate) struct Notes {}

    /// What the builder of a pool has asked of its listener.
    #[derive(Clone, Default)]
    pub(crate) struct Settings {}

    #[inline(always)]
    pub(crate) fn pool_started(_pool: &Arc<Pool>) {}

    /// Listens to one pool.
    pub(crate) struct Listener {}

    impl Listener {
        pub(crate) fn new(_config: &Config) -> Self {
            Self {}
        }

        /// Whether [`Listener::spawned`] runs the user's code.
        pub(crate) fn has_spawn_hook(&self) -> bool {
            false
        }

        /// `task` is new. The listener has to pass it on to `queue`.
        #[inline(always)]
        pub(crate) fn spawned(&self, task: Task, queue: impl FnOnce(Task)) {
            queue(task);
        }

        /// `_task` is about to be queued, by `_worker` or else by a thread that is none.
        pub(crate) fn woken(&self, _task: &Header, _worker: Option<&Worker<'_>>) {}

        /// `_worker` polls `task`, which the listener has to pass on to `poll`.
        #[inline(always)]
        pub(crate) fn poll<R>(
            &self,
            _worker: &Worker<'_>,
            task: Task,
            poll: impl FnOnce(Task) -> R,
        ) -> R {
            poll(task)
        }

        /// `_worker` polls the future of its `block_on`.
        #[inline(always)]
        pub(crate) fn poll_main<R>(&self, _worker: &Worker<'_>, poll: impl FnOnce() -> R) -> R {
            poll()
        }

        /// `_worker` has run a batch of tasks inside a poll, and is about to return to that.
        pub(crate) fn batch_ended(&self, _worker: &Worker<'_>) {}

        /// The future of `_task`, or the closure of a blocking one, has been dropped.
        pub(crate) fn ended(&self, _pool: &Pool, _task: &Header, _has_panicked: bool) {}

        /// This thread has become `_worker`.
        pub(crate) fn worker_began(&self, _worker: &Worker<'_>) {}

        /// `_worker` is about to give up its core.
        pub(crate) fn worker_left(&self, _worker: &Worker<'_>) {}

        /// `_worker` has been busy for `_time` more.
        pub(crate) fn was_busy(&self, _worker: usize, _time: Duration) {}

        /// `_worker` has taken so many `_tasks` from another.
        pub(crate) fn stole(&self, _worker: usize, _tasks: usize) {}

        /// A run queue of `_worker` was full.
        pub(crate) fn overflowed(&self, _worker: usize) {}

        /// A worker has run out of tasks. It does not park if the listener makes some.
        pub(crate) fn idle_began(&self) {}

        /// The worker is back from [`Listener::idle_began`].
        pub(crate) fn idle_ended(&self) {}

        /// `_worker` parks, for as long as `park` runs.
        #[inline(always)]
        pub(crate) fn park(&self, _worker: usize, park: impl FnOnce()) {
            park();
        }
    }
}
