//! The loop of a worker that shares tasks with its siblings.

use super::Worker;
use super::cores::Core;
use super::policy::{self, Facts};
use super::worker::Phase;
use crate::engine::task::{Priority, Task};
use crate::sys::sync::atomic::Ordering::SeqCst;
use crate::sys::time::Stopwatch;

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
                self.park(|| false);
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

    /// Runs one task, and tells whether there was one.
    #[inline]
    fn step(&self) -> bool {
        if self.events_are_due() {
            self.poll_events(true);
            if self.policy.borrow().steals_during_round(self) {
                self.balance();
            }
        }
        let Some(task) = self.next().or_else(|| self.search(true)) else { return false };
        self.run_task(task);
        true
    }

    /// Looks further than `next`: in the siblings' queues, and among the `Idle` tasks if `is_idle`.
    pub(crate) fn search(&self, is_idle: bool) -> Option<Task> {
        match self.steal() {
            None if is_idle => self.pool.ranked.pop(Priority::Idle),
            stolen => stolen,
        }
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
            if self.has_stolen(own.ready.steal(&victim.ready, half)) {
                self.core.ready.pop()
            } else if self.has_stolen(own.yielded.steal(&victim.yielded, half)) {
                self.core.yielded.pop()
            } else {
                None
            }
        })
    }

    /// Steals in and between rounds, since a worker whose tasks keep yielding never runs out of them.
    pub(super) fn balance(&self) {
        let producers = self.producers.borrow();
        let Some(own) = producers.as_ref() else { return };
        let surplus = |theirs: usize| policy::surplus(self.yielded(), theirs);
        for victim in self.siblings() {
            if self.has_stolen(own.ready.steal(&victim.ready, |available| available.div_ceil(2)))
                || self.has_stolen(own.yielded.steal(&victim.yielded, surplus))
            {
                return;
            }
        }
    }

    /// Counts the tasks that an attempt has `stolen`, and tells whether there were any.
    fn has_stolen(&self, stolen: usize) -> bool {
        if stolen > 0 {
            self.pool.listener.stole(self.index(), stolen);
        }
        stolen > 0
    }

    /// Whether a task is waiting although this worker sleeps. Its own worker may be blocked.
    pub(super) fn sees_stranded(&self) -> bool {
        self.pool.has_shared_work()
            || self.pool.has_stealable_work()
            || self.siblings().any(|core| core.ready.has_lifo())
    }

    /// Takes the tasks in the siblings' LIFO slots, which stealing leaves alone.
    fn rescue(&self) {
        for task in self.siblings().filter_map(|core| core.ready.take_lifo()) {
            self.has_stolen(1);
            self.push_ready(task);
        }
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
                if self.0.has_core() {
                    self.0.pool.listener.worker_began(self.0);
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
