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
mod priority;
mod registry;
mod traced_waker;

use core::ptr::NonNull;

use async_task::{Runnable, ScheduleInfo, WithInfo};

use self::harness::Harness;
pub(crate) use self::header::{Header, Options, TaskRef};
pub(crate) use self::id::Id;
pub(crate) use self::join::{Failure, Join};
pub use self::priority::Priority;
pub(crate) use self::registry::{Registry, Scheduler};
use super::context::{self, Scoped};
use super::coop::{self, Budget};
use super::instrument;
pub(crate) use super::observe::Activity;

/// The right to poll a task once.
#[must_use = "a task has to be run or cancelled"]
pub(crate) struct Task(Runnable<Header>);

/// Makes a task. The caller enters it in a [`Registry`], unless it completes in one poll.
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
    let (id, Options { kind, name, location, .. }) = (Id::next(), options);
    let (future, span) = instrument::task(future, kind, id.0, name, location);
    let builder = async_task::Builder::new().metadata(Header::new(id, span, options));
    // SAFETY: the future is `'static`. By rule 1 it is dropped only by a run, which the caller
    // confines to the right thread. `schedule` is `Send`, `Sync` and `'static`.
    let (runnable, task) = unsafe {
        builder.spawn_unchecked(|header| Harness::new(header, future), WithInfo(schedule))
    };
    (Task(runnable), Join::new(task))
}

/// Hands a woken task to its scheduler.
fn schedule(runnable: Runnable<Header>, info: ScheduleInfo) {
    let task = Task(runnable);
    task.header().set_activity(Activity::Queued);
    let registry = task.header().registry().expect("an unregistered task completes in one poll");
    // SAFETY: the task has not finished, so by rule 2 its registry is alive.
    unsafe { Registry::schedule(registry, task, info.woken_while_running) };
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

    /// Ties a new task to its registry, if it has one, and makes the first [`TaskRef`]. Each task
    /// goes through this before its [`Join`] is handed out.
    #[inline]
    pub(crate) fn bind(&mut self, registry: Option<&Registry>) -> TaskRef {
        self.header().bind(registry, self.0.waker())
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
