//! Which workers sleep, and whether to wake one.
//!
//! A worker is busy, *searching* for work, or *asleep*. New work wakes a sleeper only if nobody is
//! searching, so that a burst of tasks wakes one worker at a time. In return:
//!
//! 1. A worker looks at the queues once more after it has said that it sleeps.
//! 2. The last worker to stop searching looks at them too, and wakes another if work is left.

use alloc::vec::Vec;

use crate::sys::sync::Lock;
use crate::sys::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sys::sync::atomic::{AtomicUsize, fence};

/// The low half of `counts` holds the sleepers, the high half the searchers.
const SLEEPER: usize = 1;
const SEARCHER: usize = 1 << (usize::BITS / 2);

pub(super) struct Idle {
    counts: AtomicUsize,
    /// The latest sleeper is last.
    sleepers: Lock<Vec<usize>>,
}

impl Idle {
    pub(super) fn new(workers: usize) -> Self {
        Self { counts: AtomicUsize::new(0), sleepers: Lock::new(Vec::with_capacity(workers)) }
    }

    /// Whether somebody sleeps and nobody searches.
    #[inline]
    pub(super) fn may_need_waking(&self) -> bool {
        (SLEEPER..SEARCHER).contains(&self.counts.load(Relaxed))
    }

    /// Turns the sleeper with the lowest `cost` into a searcher, if there is none yet. The caller
    /// unparks it.
    pub(super) fn pick(&self, cost: impl Fn(usize) -> u8) -> Option<usize> {
        self.sleepers.with(|sleepers| {
            if !self.may_need_waking() {
                return None;
            }
            // At most two sleepers have a cost, so the best is among any three.
            let candidates = sleepers.iter().enumerate().rev().take(3);
            let (position, _) = candidates.min_by_key(|&(_, &worker)| cost(worker))?;
            self.counts.fetch_add(SEARCHER - SLEEPER, SeqCst);
            Some(sleepers.remove(position))
        })
    }

    /// Counts a busy worker as searching, unless half of all `workers` already are.
    pub(super) fn start_search(&self, workers: usize) -> bool {
        let allowed = 2 * (self.counts.load(Relaxed) / SEARCHER) < workers;
        if allowed {
            self.counts.fetch_add(SEARCHER, SeqCst);
        }
        allowed
    }

    /// Counts a searcher as busy, and tells whether it was the last.
    pub(super) fn end_search(&self) -> bool {
        let was_last = self.counts.fetch_sub(SEARCHER, SeqCst) / SEARCHER == 1;
        fence(SeqCst);
        was_last
    }

    pub(super) fn fall_asleep(&self, worker: usize, was_searching: bool) {
        self.sleepers.with(|sleepers| {
            sleepers.push(worker);
            let change = if was_searching { SLEEPER.wrapping_sub(SEARCHER) } else { SLEEPER };
            self.counts.fetch_add(change, SeqCst);
        });
        fence(SeqCst);
    }

    /// Ends the sleep of `worker`, and tells whether it is searching. It is if it has been picked.
    pub(super) fn wake_up(&self, worker: usize) -> bool {
        self.sleepers.with(|sleepers| {
            let position = sleepers.iter().rposition(|&sleeper| sleeper == worker);
            if let Some(position) = position {
                sleepers.remove(position);
                self.counts.fetch_sub(SLEEPER, SeqCst);
            }
            position.is_none()
        })
    }
}
