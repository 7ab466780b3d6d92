//! Whether a worker that runs out of tasks is likely to find events waiting.
//!
//! While it is, the worker just asks for them. That spares it the bookkeeping of a park. It also
//! keeps it from stealing, by which all workers would run dry, and reach for the poller, at once.
//! But a sibling whose queue stands still has lost its core or is in a long poll, and is helped first.

use core::cell::Cell;
use core::time::Duration;

/// A park that is over this soon has put no thread to sleep.
const NO_SLEEP: Duration = Duration::from_micros(4);

/// Each event that it brings may take this much longer.
const PER_EVENT: Duration = Duration::from_micros(1);

/// After so many shortcuts the worker goes the long way once. There it helps its siblings, reads
/// the clock, and shows the host that it is not blocked.
const SHORTCUTS: u8 = 15;

/// The head of a sibling's queue that has tasks waiting.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Backlog {
    pub(super) lane: usize,
    pub(super) position: usize,
}

pub(super) struct Shortcut {
    is_allowed: bool,
    is_on: Cell<bool>,
    taken: Cell<u8>,
    seen: Cell<Option<Backlog>>,
}

impl Shortcut {
    pub(super) fn new(is_allowed: bool) -> Self {
        Self { is_allowed, is_on: Cell::new(false), taken: Cell::new(0), seen: Cell::new(None) }
    }

    /// The host has been asked, and had so many `events` after `waiting`.
    #[inline]
    pub(super) fn record(&self, events: usize, waiting: Duration) {
        let was_at_once = || waiting.is_zero() || waiting < NO_SLEEP + PER_EVENT * events as u32;
        self.is_on.set(self.is_allowed && events > 0 && was_at_once());
    }

    /// Whether to ask for events now, ahead of stealing and parking.
    #[inline]
    pub(super) fn take(&self, backlog: impl FnOnce() -> Option<Backlog>) -> bool {
        if self.is_on.get() {
            let backlog = backlog();
            self.is_on.set(self.seen.replace(backlog) != backlog || backlog.is_none());
        }
        let takes = self.is_on.get() && self.taken.get() < SHORTCUTS;
        self.taken.set(if takes { self.taken.get() + 1 } else { 0 });
        takes
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn a_steady_stream_of_events_does_not_keep_a_worker_from_stealing() {
        let shortcut = Shortcut::new(true);
        let takes = |_| {
            shortcut.record(1, Duration::ZERO);
            shortcut.take(|| None)
        };
        let taken: alloc::vec::Vec<bool> = (0..100).map(takes).collect();
        assert_eq!(taken.split(|takes| !takes).map(<[bool]>::len).max(), Some(SHORTCUTS.into()));
    }

    #[test]
    fn a_sibling_whose_queue_stands_still_is_helped_until_events_are_found_again() {
        let shortcut = Shortcut::new(true);
        let at = |position: usize| shortcut.take(|| Some(Backlog { lane: 1, position }));
        shortcut.record(1, Duration::ZERO);
        assert_eq!([at(1), at(2), at(2), at(9)], [true, true, false, false]);
        shortcut.record(1, Duration::ZERO);
        assert!(at(12));
    }

    #[test]
    fn only_events_that_came_at_once_and_a_permission_open_the_shortcut() {
        let after = |is_allowed: bool, events: usize, waiting: Duration| {
            let shortcut = Shortcut::new(is_allowed);
            shortcut.record(events, waiting);
            shortcut.take(|| None)
        };
        assert!(after(true, 1, NO_SLEEP));
        assert!(!after(false, 1, NO_SLEEP));
        assert!(!after(true, 0, Duration::ZERO));
        assert!(!after(true, 1, NO_SLEEP + PER_EVENT));
    }
}
