//! One turn of a current-thread worker, for a program with an event loop of its own.

use super::{Pool, Worker};
use crate::sys::sync::atomic::Ordering::Relaxed;

impl Pool {
    /// Whether a current-thread pool that no thread is running has tasks to run.
    pub(crate) fn has_queued_tasks(&self) -> bool {
        self.queued_for(0) > 0 || self.has_shared_work()
    }
}

impl Worker<'_> {
    /// Runs `f` as this worker. Afterwards, even after a panic, the worker counts as asleep until
    /// its core is claimed again, so the next wake unparks it.
    pub(crate) fn take_turn<R>(&self, f: impl FnOnce() -> R) -> R {
        struct Leave<'a, 'pool>(&'a Worker<'pool>);

        impl Drop for Leave<'_, '_> {
            fn drop(&mut self) {
                self.0.pool.idle.fall_asleep(self.0.index(), self.0.searching.take());
                self.0.core.left_asleep.store(true, Relaxed);
            }
        }

        let _leave = Leave(self);
        // Turns may be too short for the shared queue's interval ever to come round.
        self.pool.shared.take_all().for_each(|task| self.push_ready(task));
        self.as_current(f)
    }

    /// Wakes the tasks whose I/O or timers are due. With nothing to run, it waits if it `may_wait`.
    pub(crate) fn gather(&self, may_wait: bool) {
        let has_work = self.has_own_work()
            || !self.deferred.borrow().is_empty()
            || self.pool.has_shared_work();
        if may_wait && !has_work {
            self.park(|| false, &|| false);
        } else {
            self.poll_events(has_work);
        }
        self.requeue_deferred();
    }

    /// Polls up to `limit` tasks, none of them twice if it yields, and tells how many.
    pub(crate) fn run_at_most(&self, limit: usize) -> usize {
        let next = || self.next().or_else(|| self.search(self.deferred.borrow().is_empty()));
        let mut polls = 0;
        for task in core::iter::from_fn(next).take(limit) {
            self.run_task(task);
            polls += 1;
        }
        if !self.has_own_work() {
            self.give_memory_back();
        }
        polls
    }
}
