//! Finding the worker that runs on this thread.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::ptr;

use super::{Pool, Worker};
use crate::engine::context::{self, Scoped};

impl Worker<'_> {
    /// Makes this the thread's current worker while `f` runs.
    pub(super) fn as_current<R>(&self, f: impl FnOnce() -> R) -> R {
        #[cfg(tokio_unstable)]
        self.core.statistics.tasks.move_to_this_thread();
        context::with(|thread| {
            let _worker = Scoped::set(&thread.worker, ptr::from_ref(self).cast());
            f()
        })
    }

    /// Has this worker take its pool's wakes while `f` runs, and leaves the current worker as it is.
    pub(super) fn as_inner<R>(&self, f: impl FnOnce() -> R) -> R {
        context::with(|thread| {
            let _worker = Scoped::set(&thread.inner_worker, ptr::from_ref(self).cast());
            f()
        })
    }

    /// Lends `f` the worker that this thread is for `pool`.
    #[inline(always)]
    pub(super) fn with_worker_of<R>(
        pool: &Pool,
        f: impl for<'pool> FnOnce(Option<&Worker<'pool>>) -> R,
    ) -> R {
        let own = |slot: &Cell<*const ()>| {
            // SAFETY: as in `with_current`, and `as_inner` does the same for its slot.
            unsafe { slot.get().cast::<Worker<'_>>().as_ref() }.filter(|it| it.belongs_to(pool))
        };
        f(context::with(|thread| own(&thread.worker).or_else(|| own(&thread.inner_worker))))
    }

    /// Lends `f` the innermost worker on this thread's stack.
    #[inline(always)]
    pub(crate) fn with_current<R>(f: impl for<'pool> FnOnce(Option<&Worker<'pool>>) -> R) -> R {
        let worker: *const Worker<'_> = context::with(|thread| thread.worker.get()).cast();
        // SAFETY: the slot is set only while `as_current` runs, further up this thread's stack, and
        // borrows the worker. `f` works for any `'pool`, so it learns nothing from the one here.
        f(unsafe { worker.as_ref() })
    }

    /// The index of the current worker, unless it has given up its core.
    #[inline]
    pub(crate) fn current_index() -> Option<usize> {
        Self::with_current(|worker| worker.filter(|worker| worker.has_core()).map(Worker::index))
    }
}
