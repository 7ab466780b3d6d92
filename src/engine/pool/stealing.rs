//! The loop of a worker that shares tasks with its siblings.

use super::worker::Phase;
use super::{CurrentWorker, Priority, Worker};
use crate::engine::task::Task;
use crate::sys::sync::atomic::Ordering::SeqCst;

impl Worker<'_> {
    /// Runs tasks until the pool has shut down, or the lane has gone to another thread.
    pub(crate) fn run(&self) {
        self.pace.start();
        CurrentWorker::scope(self, || {
            while self.has_lane() {
                if self.step() {
                    continue;
                }
                if self.pool.is_drained() {
                    if self.lane.statistics.parks_and_unparks() > 0 {
                        return self.pool.host.finish();
                    }
                    // As on tokio, even a worker that starts too late has parked once.
                    self.pool.unpark(self.index());
                }
                self.park(|| false, &|| self.sees_stranded());
                if !self.has_own_work() && !self.searching.get() {
                    self.rescue();
                }
            }
        });
        if self.pool.closed.load(SeqCst) {
            // They may be waiting for a task that this thread has just dropped.
            self.pool.unpark_all();
        }
    }

    /// Runs one task or fetches some, and tells whether there were any.
    #[inline]
    fn step(&self) -> bool {
        if self.until_events.get() == 0 {
            self.poll_events();
        }
        let task = match self.next() {
            Some(task) => task,
            None if self.finds_events() => return true,
            None => match self.search(true) {
                Some(task) => task,
                None => return false,
            },
        };
        self.end_search();
        self.run_task(task);
        true
    }

    /// Looks further than `next`: in the siblings' rings, and among the `Idle` tasks if `is_idle`.
    pub(super) fn search(&self, is_idle: bool) -> Option<Task> {
        self.steal().or_else(|| is_idle.then(|| self.pool.ranked.pop(Priority::Idle))?)
    }

    #[inline(never)]
    fn steal(&self) -> Option<Task> {
        let workers = self.pool.workers();
        let starts = || self.pool.has_stealable_work() && self.pool.idle.start_search(workers);
        if workers == 1 || !(self.searching.get() || starts()) {
            return None;
        }
        self.searching.set(true);
        let producer = self.producer.borrow();
        let producer = producer.as_ref()?;
        // Each worker starts with its own neighbour, so that thieves spread over the victims.
        (1..workers).find_map(|offset| {
            let victim = &self.pool.lanes[(self.index() + offset) % workers];
            producer.steal(&victim.ring).then(|| producer.pop())?
        })
    }

    /// Whether a task is waiting although this worker sleeps. Its own worker may be blocked.
    fn sees_stranded(&self) -> bool {
        self.pool.has_shared_work()
            || self.pool.has_stealable_work()
            || self.pool.lanes.iter().any(|lane| lane.ring.has_next())
    }

    /// Takes the tasks in the siblings' slots, which stealing leaves alone.
    fn rescue(&self) {
        let stranded = self.pool.lanes.iter().filter_map(|lane| lane.ring.take_next());
        stranded.for_each(|task| self.push_back(task));
    }

    /// Runs `block` without the lane, if a task is running. `replace` should have another thread
    /// claim the lane. The worker takes it back afterwards unless that has happened.
    pub(crate) fn lend_lane<R>(&self, replace: impl FnOnce(), block: impl FnOnce() -> R) -> R {
        struct Reclaim<'a, 'pool>(&'a Worker<'pool>);

        impl Drop for Reclaim<'_, '_> {
            fn drop(&mut self) {
                self.0.pool.blocked.fetch_sub(1, SeqCst);
                self.0.producer.replace(self.0.lane.ring.claim());
                self.0.pace.start();
            }
        }

        if self.phase.get() != Phase::Running || !self.has_lane() {
            return block();
        }
        if let Some(task) = self.lane.ring.take_next() {
            self.push_back(task);
        }
        self.pace.stop();
        self.pool.blocked.fetch_add(1, SeqCst);
        self.producer.take();
        let _reclaim = Reclaim(self);
        if self.lane.ring.len() > 0 {
            self.pool.notify();
        }
        replace();
        block()
    }
}
