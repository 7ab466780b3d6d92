//! What a worker counts. What it would count for each task is there only under `tokio_unstable`.

use core::time::Duration;

use crate::engine::observe::Counter;

/// Only the thread that has the core writes these.
#[derive(Default)]
pub(crate) struct Statistics {
    /// Odd while the worker is parked.
    pub(crate) parks_and_unparks: Counter,
    busy_nanos: Counter,
    pub(crate) steals: Counter,
    pub(crate) stolen_tasks: Counter,
    pub(crate) overflows: Counter,
    #[cfg(tokio_unstable)]
    pub(crate) tasks: TaskStatistics,
}

impl Statistics {
    pub(crate) fn busy(&self) -> Duration {
        Duration::from_nanos(self.busy_nanos.get())
    }

    pub(super) fn count_park_or_unpark(&self) {
        self.parks_and_unparks.add(1);
        #[cfg(tokio_unstable)]
        if self.parks_and_unparks.get() % 2 == 1 {
            self.tasks.count_park();
        }
    }

    pub(super) fn add_busy(&self, busy: Duration) {
        self.busy_nanos.add(busy.as_nanos() as u64);
        #[cfg(tokio_unstable)]
        self.tasks.add_busy(busy.as_nanos() as u64);
    }

    /// Counts an attempt that has got so many `tasks`, and tells whether there were any.
    #[inline]
    pub(super) fn count_steal(&self, tasks: usize) -> bool {
        if tasks > 0 {
            self.steals.add(1);
            self.stolen_tasks.add(tasks as u64);
        }
        tasks > 0
    }
}

#[cfg(tokio_unstable)]
#[derive(Default)]
pub(crate) struct TaskStatistics {
    pub(crate) polls: Counter,
    /// The tasks that were spawned or woken on the worker's thread.
    pub(crate) accepted: Counter,
    /// The parks with no poll since the one before, or since the start.
    pub(crate) fruitless_parks: Counter,
    pub(crate) mean_poll_nanos: Counter,
    /// How many tasks a current-thread worker has in the queues that only it can see.
    pub(super) private: Counter,
    polls_at_park: Counter,
    polls_in_mean: Counter,
    #[cfg(feature = "std")]
    thread: crate::sys::sync::Lock<Option<std::thread::ThreadId>>,
}

#[cfg(tokio_unstable)]
impl TaskStatistics {
    /// The thread that has the core, or had it last.
    #[cfg(feature = "std")]
    pub(crate) fn thread(&self) -> Option<std::thread::ThreadId> {
        self.thread.with(|thread| *thread)
    }

    pub(crate) fn move_to_this_thread(&self) {
        #[cfg(feature = "std")]
        self.thread.with(|thread| *thread = Some(std::thread::current().id()));
    }

    fn count_park(&self) {
        self.fruitless_parks.add((self.polls.get() == self.polls_at_park.get()).into());
        self.polls_at_park.set(self.polls.get());
    }

    /// Moves the mean toward that of the polls since the last call, which took `nanos` together.
    fn add_busy(&self, nanos: u64) {
        /// The old mean weighs as much as so many polls.
        const INERTIA: u64 = 9;

        let (before, polls) = (self.polls_in_mean.get(), self.polls.get());
        if polls != before {
            let inertia = if before == 0 { 0 } else { INERTIA };
            let total = self.mean_poll_nanos.get().saturating_mul(inertia).saturating_add(nanos);
            self.mean_poll_nanos.set(total / (inertia + polls - before));
            self.polls_in_mean.set(polls);
        }
    }
}
