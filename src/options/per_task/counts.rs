//! What is counted of one worker's tasks.

use std::thread::{self, ThreadId};

use crate::options::metrics::Counter;
use crate::sys::sync::Lock;

/// Only the thread that has the worker's core writes these.
#[derive(Default)]
pub(crate) struct TaskCounts {
    pub(crate) polls: Counter,
    /// The tasks that were spawned or woken on the worker's thread.
    pub(crate) accepted: Counter,
    /// The parks with no poll since the one before, or since the start.
    pub(crate) fruitless_parks: Counter,
    pub(crate) mean_poll_nanos: Counter,
    /// How many tasks a current-thread worker has in the queues that only it can see.
    pub(crate) private: Counter,
    polls_at_park: Counter,
    polls_in_mean: Counter,
    thread: Lock<Option<ThreadId>>,
}

impl TaskCounts {
    /// The thread that has the core, or had it last.
    pub(crate) fn thread(&self) -> Option<ThreadId> {
        self.thread.with(|thread| *thread)
    }

    pub(crate) fn move_to_this_thread(&self) {
        self.thread.with(|thread| *thread = Some(thread::current().id()));
    }

    pub(crate) fn count_park(&self) {
        self.fruitless_parks.add((self.polls.get() == self.polls_at_park.get()).into());
        self.polls_at_park.set(self.polls.get());
    }

    /// Moves the mean toward that of the polls since the last call, which took `nanos` together.
    pub(crate) fn add_busy(&self, nanos: u64) {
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
