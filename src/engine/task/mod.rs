//! Tasks, on `async-task`.
//!
//! A task is one allocation: a [`Header`], and the user's future inside a `Harness`. Three kinds
//! of handle point at it: the [`Task`] that sits in a run queue, the [`Join`] that takes its
//! output, and any number of [`TaskRef`]s.
//!
//! 1. A `Task` is never dropped, only run. To cancel one is to mark it aborted and run it. So a
//!    future is dropped where it is polled, which is what a `!Send` one needs.
//! 2. A task of a pool is in that pool's registry from before it is first queued until its
//!    future has been dropped.
//! 3. No panic of the user's reaches `async-task`, which would abort the process.

#![allow(unsafe_code)]

mod harness;
mod header;
mod id;
mod join;
mod origin;
mod priority;

use core::ptr::NonNull;

use async_task::{Runnable, ScheduleInfo, WithInfo};

use self::harness::Harness;
pub(crate) use self::header::{Activity, Header, Kind, Options, TaskRef};
pub(crate) use self::id::Id;
pub(crate) use self::join::{Failure, Join};
pub use self::priority::Priority;
use super::context::{self, Scoped};
use super::coop::{self, Budget};
use super::listener;
use super::pool::Pool;

/// The right to poll a task once.
#[must_use = "a task has to be run or cancelled"]
pub(crate) struct Task(Runnable<Header>);

/// Makes a task. The caller hands it to a pool, or to a blocking thread.
#[inline]
pub(crate) fn new<F>(future: F, options: Options<'_>) -> (Task, Join<F::Output>)
where
    F: Future<Output: Send + 'static> + Send + 'static,
{
    // SAFETY: the future and its output may go to any thread.
    unsafe { new_unchecked(future, options) }
}

/// Like [`new`], for any future.
///
/// # Safety
///
/// Unless the future and its output are `Send`, the task runs on the calling thread only.
#[inline]
pub(crate) unsafe fn new_unchecked<F: Future + 'static>(
    future: F,
    options: Options<'_>,
) -> (Task, Join<F::Output>) {
    let id = Id::next();
    let future = listener::task_future(future, id, options);
    let builder = async_task::Builder::new().metadata(Header::new(id, options));
    // SAFETY: the future is `'static`. By rule 1 it is dropped only by a run, which the caller
    // confines to the right thread. `schedule` is `Send`, `Sync` and `'static`.
    let (runnable, task) = unsafe {
        builder.spawn_unchecked(|header| Harness::new(header, future), WithInfo(schedule))
    };
    (Task(runnable), Join::new(task))
}

/// Is what a task's waker does: it hands the task to its pool.
fn schedule(runnable: Runnable<Header>, info: ScheduleInfo) {
    let task = Task(runnable);
    task.header().set_activity(Activity::Queued);
    let pool = task.header().pool().expect("a task is bound before it can be woken");
    // SAFETY: a blocking task completes in one poll, so this one is registered by rule 2, and that
    // keeps its pool alive. If `queue_here` takes the task, this thread is a worker, which does too.
    if let Err(task) = unsafe { pool.as_ref() }.queue_here(task, info.woken_while_running) {
        // SAFETY: as above. Once the task is queued another thread may finish it, and so the rest of
        // the call has a count of its own.
        unsafe { pool.as_ref() }.to_arc().queue_shared(task);
    }
}

impl Task {
    #[inline]
    pub(crate) fn header(&self) -> &Header {
        self.0.metadata()
    }

    #[inline]
    pub(crate) fn priority(&self) -> Priority {
        self.header().priority()
    }

    /// Ties a new task to its pool, and makes the first [`TaskRef`]. Each task goes through this
    /// before its [`Join`] is handed out. Whoever runs or cancels the task keeps that pool alive.
    #[inline]
    pub(crate) fn bind(&mut self, pool: Option<&Pool>) -> TaskRef {
        self.header().bind(pool, self.0.waker())
    }

    /// Polls the task with `budget`, and tells whether it yielded.
    #[inline]
    pub(crate) fn run(self, budget: Budget) -> bool {
        context::with(|thread| {
            let _id = Scoped::set(&thread.task, Some(self.header().id().0));
            let waker = self.header().waker_address();
            let (is_queued_again, yielded) = coop::run_poll(waker, budget, || self.0.run());
            is_queued_again && yielded
        })
    }

    /// Drops the future without polling it, and reports that to the join handle.
    pub(crate) fn cancel(self) {
        self.header().mark_aborted();
        self.run(Budget::UNLIMITED);
    }

    #[inline]
    pub(crate) fn into_raw(self) -> *mut () {
        self.0.into_raw().as_ptr()
    }

    /// # Safety
    ///
    /// `raw` came from [`Task::into_raw`], and is not turned back again.
    #[inline]
    pub(crate) unsafe fn from_raw(raw: *mut ()) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { Runnable::from_raw(NonNull::new_unchecked(raw)) })
    }
}
