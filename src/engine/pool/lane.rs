//! The state of one worker that other threads can see.

use alloc::collections::VecDeque;
use core::time::Duration;

use super::Kind;
use super::ring::Ring;
use crate::engine::task::Task;
use crate::sys::sync::atomic::Ordering::Relaxed;
use crate::sys::sync::atomic::{AtomicBool, AtomicU64};
use crate::sys::sync::{Lock, Padded};

pub(super) struct Lane {
    pub(super) ring: Ring,
    /// The private queue of a solo worker, while no thread has the lane.
    pub(super) stash: Lock<VecDeque<Task>>,
    /// The last worker left the lane among the sleepers, to hear of new work while it is away.
    pub(super) left_asleep: AtomicBool,
    pub(super) statistics: Padded<Statistics>,
}

impl Lane {
    pub(super) fn new(kind: Kind) -> Self {
        Self {
            ring: Ring::new(kind != Kind::Solo),
            stash: Lock::default(),
            left_asleep: AtomicBool::new(false),
            statistics: Padded::default(),
        }
    }
}

/// Counters that only the lane's worker writes.
#[derive(Default)]
pub(crate) struct Statistics {
    parks_and_unparks: AtomicU64,
    busy_nanos: AtomicU64,
}

impl Statistics {
    /// Odd while the worker is parked.
    pub(crate) fn parks_and_unparks(&self) -> u64 {
        self.parks_and_unparks.load(Relaxed)
    }

    pub(crate) fn busy(&self) -> Duration {
        Duration::from_nanos(self.busy_nanos.load(Relaxed))
    }

    pub(super) fn count_park_or_unpark(&self) {
        self.parks_and_unparks.store(self.parks_and_unparks() + 1, Relaxed);
    }

    pub(super) fn add_busy(&self, nanos: u64) {
        let total = self.busy_nanos.load(Relaxed).saturating_add(nanos);
        self.busy_nanos.store(total, Relaxed);
    }
}
