//! How long a worker is busy, and how long its polls take. It reads the clock around each park and
//! now and then in between, never for each poll.
//!
//! The estimate decides whether a sibling is woken. Where it is wrong, or the work piles up all the
//! same, the sibling comes by itself at its next look for stranded tasks.

use core::cell::Cell;
use core::time::Duration;

use super::Statistics;
use crate::sys::time::Stopwatch;

/// The clock is read again after this many polls, at the next look for events.
const POLLS_PER_READING: u32 = 256;

/// Work that takes less than this is done before a sibling has woken up and taken a part.
const WORTH_A_SIBLING: Duration = Duration::from_micros(25);

/// A poll that takes less than this costs more on another core, which first has to fetch the task.
const WORTH_A_MOVE: Duration = Duration::from_micros(2);

/// After a slow poll, the estimate sinks by this fraction of itself with each reading.
const RECOVERY: u64 = 16;

pub(super) struct Pace<'pool> {
    statistics: &'pool Statistics,
    busy: Stopwatch,
    /// The polls since the last reading.
    polls: Cell<u32>,
    /// A pessimistic estimate: it rises at once, and sinks slowly.
    nanos_per_poll: Cell<u64>,
    /// Without this, the estimate stays so high that all work is shared.
    estimates: bool,
}

impl<'pool> Pace<'pool> {
    pub(super) fn new(statistics: &'pool Statistics, estimates: bool) -> Self {
        let nanos_per_poll = Cell::new(WORTH_A_SIBLING.as_nanos() as u64);
        Self {
            statistics,
            busy: Stopwatch::stopped(),
            polls: Cell::new(0),
            nanos_per_poll,
            estimates,
        }
    }

    #[inline]
    pub(super) fn start(&self) {
        self.busy.start();
    }

    #[inline]
    pub(super) fn stop(&self) {
        self.record(self.busy.stop());
    }

    /// Runs `park` off the busy time, and returns how long it took.
    #[inline]
    pub(super) fn pause(&self, park: impl FnOnce()) -> Duration {
        self.record(self.busy.lap());
        park();
        self.busy.lap()
    }

    #[inline]
    pub(super) fn count_poll(&self) {
        self.polls.set(self.polls.get().wrapping_add(1));
    }

    #[inline]
    pub(super) fn keep_up(&self) {
        if self.polls.get() >= POLLS_PER_READING {
            self.record(self.busy.lap());
        }
    }

    /// Whether polls have lately been too short to gain from another core.
    #[inline]
    pub(super) fn is_brisk(&self) -> bool {
        self.nanos_per_poll.get() < WORTH_A_MOVE.as_nanos() as u64
    }

    /// Whether `tasks` polls are likely to be over before a sibling could be of help.
    pub(super) fn finishes_soon(&self, tasks: usize) -> bool {
        self.nanos_per_poll.get().saturating_mul(tasks as u64) < WORTH_A_SIBLING.as_nanos() as u64
    }

    fn record(&self, busy: Duration) {
        let nanos = busy.as_nanos() as u64;
        self.statistics.add_busy(nanos);
        if let Some(mean) = nanos.checked_div(self.polls.take().into()).filter(|_| self.estimates) {
            let earlier = self.nanos_per_poll.get();
            self.nanos_per_poll.set(mean.max(earlier - earlier / RECOVERY));
        }
    }
}
