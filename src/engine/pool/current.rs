//! Finding the worker that runs on this thread.
//!
//! A slot is set only while `as_current` or `as_inner` runs, further up the thread's stack, and that
//! call borrows the worker. Whoever is lent the worker has to work for any `'pool`, and so learns
//! nothing from the `'static` here.

#![allow(unsafe_code)]

use core::cell::Cell;
use core::ptr::NonNull;

use super::{Pool, Worker};
use crate::engine::context::{self, Scoped};

type Slot = Cell<Option<NonNull<Worker<'static>>>>;

/// A thread's slots for the workers that it is.
pub(in crate::engine) struct CurrentWorkers {
    /// The innermost worker on this thread's stack.
    current: Slot,
    /// The worker of the innermost pool that runs inside a poll.
    inner: Slot,
}

impl CurrentWorkers {
    pub(in crate::engine) const fn new() -> Self {
        Self { current: Cell::new(None), inner: Cell::new(None) }
    }
}

impl Worker<'_> {
    /// Makes this the thread's current worker while `f` runs.
    pub(crate) fn as_current<R>(&self, f: impl FnOnce() -> R) -> R {
        self.pool.listener.worker_began(self);
        context::with(|thread| {
            let _worker = Scoped::set(&thread.workers.current, Some(NonNull::from(self).cast()));
            f()
        })
    }

    /// Has this worker take its pool's wakes while `f` runs, and leaves the current worker as it is.
    pub(super) fn as_inner<R>(&self, f: impl FnOnce() -> R) -> R {
        context::with(|thread| {
            let _worker = Scoped::set(&thread.workers.inner, Some(NonNull::from(self).cast()));
            f()
        })
    }

    /// Lends `f` the worker that this thread is for `pool`.
    #[inline(always)]
    pub(super) fn with_worker_of<R>(
        pool: &Pool,
        f: impl for<'pool> FnOnce(Option<&Worker<'pool>>) -> R,
    ) -> R {
        // SAFETY: see the top of this file.
        let own =
            |slot: &Slot| Some(unsafe { slot.get()?.as_ref() }).filter(|it| it.belongs_to(pool));
        f(context::with(|thread| {
            own(&thread.workers.current).or_else(|| own(&thread.workers.inner))
        }))
    }

    /// Lends `f` the innermost worker on this thread's stack.
    #[inline(always)]
    pub(crate) fn with_current<R>(f: impl for<'pool> FnOnce(Option<&Worker<'pool>>) -> R) -> R {
        let worker = context::with(|thread| thread.workers.current.get());
        // SAFETY: see the top of this file.
        f(worker.map(|worker| unsafe { worker.as_ref() }))
    }

    /// The index of the current worker, unless it has given up its core.
    #[inline]
    pub(crate) fn current_index() -> Option<usize> {
        Self::with_current(|worker| worker.filter(|worker| worker.has_core()).map(Worker::index))
    }
}
