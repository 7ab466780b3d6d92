//! The loop of a worker that shares tasks with its siblings.

use super::Worker;
use super::cores::Core;
use super::policy::{self, Facts};
use super::worker::Phase;
use crate::engine::task::{Priority, Task};
use crate::sys::sync::atomic::Ordering::SeqCst;
use crate::sys::time::{self, Stopwatch};

impl Worker<'_> {
    /// Runs tasks until the pool has shut down, or the core has gone to another thread.
    pub(crate) fn run(&self) {
        self.as_current(|| {
            // The thread that had the core before may not have got to that for a long time.
            self.poll_events(true);
            while self.has_core() {
                if self.step() {
                    continue;
                }
                if self.pool.is_drained() {
                    return self.pool.driver.finish();
                }
                self.park(|| false, &|| self.sees_stranded());
                if !self.has_own_work() && !self.searching.get() {
                    self.rescue();
                }
            }
        });
        if self.pool.is_closed() {
            // They may be waiting for a task that this thread has just dropped.
            self.pool.unpark_all();
        }
    }

    /// Runs one task or fetches some, and tells whether there were any.
    #[inline]
    fn step(&self) -> bool {
        if self.events_are_due() {
            self.poll_events(true);
            if self.policy.borrow().steals_during_round(self) {
                self.balance();
            }
        }
        let task = match self.next() {
            None if self.finds_events() => return true,
            own => own.or_else(|| self.search(true)),
        };
        match task {
            Some(task) => (self.run_task(task), true).1,
            None => self.spins_for_task(),
        }
    }

    /// Waits a moment for a task from another thread, if one is likely, and tells whether one came.
    fn spins_for_task(&self) -> bool {
        // A searcher is not woken for new work. One is enough, so the others park.
        let searches = || self.searching.get() || self.pool.idle.start_search(1);
        let limit = self.policy.borrow_mut().spin.limit();
        let Some(limit) = limit.filter(|_| self.pool.workers() > 1 && searches()) else {
            return false;
        };
        self.searching.set(true);
        self.policy.borrow_mut().read_clock(self);
        let has_work = || self.pool.has_shared_work() || self.pool.has_stealable_work();
        let has_found = time::spin_until(limit, has_work);
        self.stopwatch.borrow_mut().lap();
        self.policy.borrow_mut().spin.spun(has_found);
        has_found
    }

    /// Tells the current worker that its task has handed a job to a blocking thread.
    pub(crate) fn note_blocking_job() {
        Self::with_current(|worker| {
            _ = worker.inspect(|it| it.policy.borrow_mut().spin.started_job())
        });
    }

    /// A number that changes whenever a task leaves the first sibling's queue that has any.
    pub(super) fn siblings_position(&self) -> Option<usize> {
        self.siblings().find_map(|core| core.ready.position().or_else(|| core.yielded.position()))
    }

    /// Looks further than `next`: in the siblings' queues, and among the `Idle` tasks if `is_idle`.
    pub(super) fn search(&self, is_idle: bool) -> Option<Task> {
        self.steal().or_else(|| is_idle.then(|| self.pool.ranked.pop(Priority::Idle))?)
    }

    /// Each worker starts with its own neighbour, so that thieves spread over the victims.
    fn siblings(&self) -> impl Iterator<Item = &Core> {
        let (before, rest) = self.pool.cores.split_at(self.index());
        rest[1..].iter().chain(before).map(|core| &core.0)
    }

    #[inline(never)]
    fn steal(&self) -> Option<Task> {
        let workers = self.pool.workers();
        let starts = || self.pool.has_stealable_work() && self.pool.idle.start_search(workers);
        if workers == 1 || !(self.searching.get() || starts()) {
            return None;
        }
        self.searching.set(true);
        let producers = self.producers.borrow();
        let own = producers.as_ref()?;
        let half = |available: usize| available.div_ceil(2);
        self.siblings().find_map(|victim| {
            if self.count(own.ready.steal(&victim.ready, half)) {
                self.core.ready.pop()
            } else {
                self.count(own.yielded.steal(&victim.yielded, half))
                    .then(|| self.core.yielded.pop())?
            }
        })
    }

    /// Steals in and between rounds, since a worker whose tasks keep yielding never runs out of them.
    pub(super) fn balance(&self) {
        let producers = self.producers.borrow();
        let Some(own) = producers.as_ref() else { return };
        let surplus = |theirs: usize| policy::surplus(self.yielded(), theirs);
        _ = self.siblings().any(|victim| {
            self.count(own.ready.steal(&victim.ready, |available| available.div_ceil(2)))
                || self.count(own.yielded.steal(&victim.yielded, surplus))
        });
    }

    /// Counts the tasks that an attempt has `stolen`, and tells whether there were any.
    fn count(&self, stolen: usize) -> bool {
        self.core.statistics.count_steal(stolen)
    }

    /// Whether a task is waiting although this worker sleeps. Its own worker may be blocked.
    fn sees_stranded(&self) -> bool {
        self.pool.has_shared_work()
            || self.pool.has_stealable_work()
            || self.siblings().any(|core| core.ready.has_lifo())
    }

    /// Takes the tasks in the siblings' LIFO slots, which stealing leaves alone.
    fn rescue(&self) {
        let stranded = self.siblings().filter_map(|core| core.ready.take_lifo());
        self.count(stranded.map(|task| self.push_ready(task)).count());
    }

    /// Runs `block` without the core, if a task is running. `replace` should have another thread
    /// claim the core. The worker takes it back afterwards unless that has happened.
    pub(crate) fn lend_core<R>(&self, replace: impl FnOnce(), block: impl FnOnce() -> R) -> R {
        struct Reclaim<'a, 'pool>(&'a Worker<'pool>);

        impl Drop for Reclaim<'_, '_> {
            fn drop(&mut self) {
                self.0.pool.blocked.fetch_sub(1, SeqCst);
                self.0.producers.replace(self.0.core.claim());
                self.0.stopwatch.replace(Stopwatch::start());
                #[cfg(tokio_unstable)]
                if self.0.has_core() {
                    self.0.core.statistics.tasks.move_to_this_thread();
                }
            }
        }

        if self.phase.get() != Phase::Running || !self.has_core() {
            return block();
        }
        self.demote_lifo();
        self.lap();
        self.pool.blocked.fetch_add(1, SeqCst);
        self.producers.take();
        let _reclaim = Reclaim(self);
        if self.core.queued() > 0 {
            self.pool.notify();
        }
        replace();
        block()
    }
}
