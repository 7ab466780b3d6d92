//! Learns that a source has just one read's worth for each event.
//!
//! An edge-triggered source has to be read until a call blocks. For one datagram, one connection or
//! one message at a time, that doubles the calls. Such a source is made level-triggered instead, and
//! its reader waits after each read: if there was more after all, the poller says so again.
//!
//! These are hints. A wrong one costs time and loses nothing, so updates may overwrite each other.

use crate::sys::sync::atomic::AtomicUsize;
use crate::sys::sync::atomic::Ordering::Relaxed;

/// So many events in a row, with one read each, make a habit. It pays for changing the trigger.
const PROOF: usize = 16;

/// Even then, one read in so many is followed by another. That finds a backlog, of which each
/// read would otherwise wait for a turn of the poller.
const CHECK_EVERY: usize = 8;

#[derive(Default)]
pub(super) struct Habit {
    /// The tick of the event that the last read followed.
    last_read: AtomicUsize,
    streak: AtomicUsize,
}

impl Habit {
    /// A read has succeeded after the event `tick`. Tells whether to skip the next one.
    #[inline]
    pub(super) fn read(&self, tick: usize, is_level: bool) -> bool {
        if self.last_read.load(Relaxed) == tick {
            self.forget();
            return false;
        }
        self.last_read.store(tick, Relaxed);
        let streak = self.streak.load(Relaxed);
        let skips = is_level && streak >= PROOF && streak % CHECK_EVERY != CHECK_EVERY - 1;
        if skips {
            self.streak.store(streak.wrapping_add(1), Relaxed);
        }
        skips
    }

    /// A read would have blocked after the event `tick`. Tells whether the habit holds.
    #[inline]
    pub(super) fn blocked(&self, tick: usize) -> bool {
        let follows_a_read = self.last_read.load(Relaxed) == tick;
        let streak = if follows_a_read { self.streak.load(Relaxed).wrapping_add(1) } else { 0 };
        self.streak.store(streak, Relaxed);
        streak >= PROOF
    }

    #[inline]
    pub(super) fn forget(&self) {
        self.streak.store(0, Relaxed);
    }
}
