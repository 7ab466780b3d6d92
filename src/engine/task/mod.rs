//! Tasks, on `async-task`.
//!
//! A task is one allocation: a [`Header`], and the user's future inside a `Harness`. Three kinds
//! of handle point at it: the [`Task`] that sits in a run queue, the [`Join`] that takes its
//! output, and any number of [`TaskRef`]s.
//!
//! 1. A `Task` is never dropped, only run. To cancel one is to mark it aborted and run it. So a
//!    future is dropped where it is polled, which is what a `!Send` one needs.
//! 2. A task of a pool is in that pool's [`Registry`] from before it is first queued until its
//!    future has been dropped.
//! 3. No panic of the user's reaches `async-task`, which would abort the process.

#![allow(unsafe_code)]

mod harness;
mod header;
mod id;
mod join;
mod origin;
mod registry;

use alloc::boxed::Box;
use alloc::sync::Arc;
use core::ptr::NonNull;

use async_task::{Runnable, ScheduleInfo, WithInfo};

use self::harness::Harness;
pub(crate) use self::header::{Activity, Header, Options, TaskRef};
pub(crate) use self::id::Id;
pub(crate) use self::join::{Failure, Join};
pub(crate) use self::registry::Registry;
use super::context::{self, Scoped};
use super::coop::Budget;
use super::pool::{CurrentWorker, Pool, Priority};

/// Futures above this size are boxed first, since each move on the way in may copy them on the
/// stack.
const LARGEST_INLINE_FUTURE: usize = if cfg!(debug_assertions) { 2 << 10 } else { 16 << 10 };

/// The right to poll a task once.
#[must_use = "a task has to be run or cancelled"]
pub(crate) struct Task(Runnable<Header>);

/// Makes a task. The caller passes it to [`Pool::admit`], unless it completes in one poll.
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
    let header = Header::new(options);
    // SAFETY: the caller's promise, which a box does not affect.
    unsafe {
        if const { size_of::<F>() > LARGEST_INLINE_FUTURE } {
            allocate(Box::pin(future), header)
        } else {
            allocate(future, header)
        }
    }
}

/// # Safety
///
/// As for [`new_unchecked`].
#[inline]
unsafe fn allocate<F: Future + 'static>(future: F, header: Header) -> (Task, Join<F::Output>) {
    let builder = async_task::Builder::new().metadata(header);
    // SAFETY: the future is `'static`. By rule 1 it is dropped only by a run, which the caller
    // confines to the right thread. `schedule` is `Send`, `Sync` and `'static`.
    let (runnable, task) = unsafe {
        builder.spawn_unchecked(|header| Harness::new(header, future), WithInfo(schedule))
    };
    (Task(runnable), Join::new(task))
}

/// Puts a woken task in a queue of its pool.
fn schedule(runnable: Runnable<Header>, info: ScheduleInfo) {
    let task = Task(runnable);
    task.header().set_activity(Activity::Queued);
    let pool = task.header().pool().expect("a task without a pool completes in one poll");
    if let Some(task) = CurrentWorker::offer(pool, task, info.woken_while_running) {
        // SAFETY: the task has not finished, so by rule 2 the registry still keeps its pool alive.
        // That ends once the task is queued and another thread finishes it: hence our own count.
        let pool = unsafe {
            Arc::increment_strong_count(pool.as_ptr());
            Arc::from_raw(pool.as_ptr())
        };
        pool.push_shared(task);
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

    /// Ties a new task to its pool, if it has one, and makes the first [`TaskRef`]. Each task goes
    /// through this before its [`Join`] is handed out.
    #[inline]
    pub(crate) fn bind(&mut self, pool: Option<&Arc<Pool>>) -> TaskRef {
        self.header().bind(pool, self.0.waker())
    }

    /// Polls the task with `budget`, and tells whether it yielded.
    #[inline]
    pub(crate) fn run(self, budget: Budget) -> bool {
        context::with(|thread| {
            let _id = Scoped::set(&thread.task, Some(self.header().id()));
            let _waker = Scoped::set(&thread.own_waker, self.header().waker_address());
            let _budget = Scoped::set(&thread.budget, budget);
            let _yielded = Scoped::set(&thread.yielded, false);
            self.0.run() && thread.yielded.get()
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
