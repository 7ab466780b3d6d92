//! Finding the worker that runs on this thread.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::ptr::{self, NonNull};

use super::{Pool, Worker};
use crate::engine::context::{self, Scoped};
use crate::engine::task::Task;

/// Points at the innermost worker on this thread's stack.
pub(crate) struct CurrentWorker(Cell<Option<NonNull<Worker<'static>>>>);

impl CurrentWorker {
    pub(crate) const fn none() -> Self {
        Self(Cell::new(None))
    }

    /// Makes `worker` the current one while `f` runs.
    pub(super) fn scope<R>(worker: &Worker<'_>, f: impl FnOnce() -> R) -> R {
        context::with(|thread| {
            let _worker = Scoped::set(&thread.worker.0, Some(NonNull::from(worker).cast()));
            f()
        })
    }

    #[inline(always)]
    pub(crate) fn with<R>(f: impl for<'pool> FnOnce(Option<&Worker<'pool>>) -> R) -> R {
        let worker = context::with(|thread| thread.worker.0.get());
        // SAFETY: the pointer is set only while `scope` runs, further up this thread's stack, and
        // borrows the worker. `f` works for any `'pool`, so it learns nothing from `'static`.
        f(worker.map(|worker| unsafe { worker.as_ref() }))
    }

    /// Gives `task` to the current worker if that belongs to `pool`, and back otherwise.
    #[inline(always)]
    pub(crate) fn offer(pool: NonNull<Pool>, task: Task, just_ran: bool) -> Option<Task> {
        Self::with(
            #[inline(always)]
            |worker| match worker {
                Some(worker) if ptr::eq(&**worker.pool(), pool.as_ptr()) => {
                    worker.accept(task, just_ran)
                }
                _ => Some(task),
            },
        )
    }

    /// Tells the current worker that its task has ended in its first poll.
    #[inline]
    pub(crate) fn end_brief_task() {
        Self::with(|worker| worker.into_iter().for_each(Worker::end_brief_task));
    }

    /// The lane of the current worker.
    #[inline]
    pub(crate) fn index() -> Option<usize> {
        Self::with(|worker| worker.filter(|worker| worker.has_lane()).map(Worker::index))
    }
}
