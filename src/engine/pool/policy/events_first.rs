//! Whether a worker that has run out of tasks polls for events before it steals or parks.
//!
//! Where a program's own tasks make the events, they are nearly always waiting by then. The poll saves
//! a park's bookkeeping, and the workers do not all run dry at once. A wrong guess costs one system call.

use core::time::Duration;

/// A park that is over this soon, and a little later for each event, has put no thread to sleep.
const NO_SLEEP: Duration = Duration::from_micros(4);
const PER_EVENT: Duration = Duration::from_micros(1);

#[derive(Default)]
pub(crate) struct EventsFirst {
    expects_events: bool,
    /// Where the siblings' queues stood when this worker last ran out of tasks.
    siblings_position: Option<usize>,
}

impl EventsFirst {
    /// The worker had no task, and got so many `events` after it had `waited`.
    #[inline]
    pub(crate) fn found(&mut self, events: usize, waited: Duration) {
        self.expects_events = events > 0 && waited < NO_SLEEP + PER_EVENT * events as u32;
    }

    /// `siblings_position` changes whenever a task leaves their queues, and is `None` if those are
    /// empty. A sibling whose queue stands still is in a long poll or has lost its core, and is
    /// helped first.
    #[inline]
    pub(crate) fn polls(&mut self, siblings_position: impl FnOnce() -> Option<usize>) -> bool {
        super::HAS_CLOCK && self.expects_events && {
            let position = siblings_position();
            core::mem::replace(&mut self.siblings_position, position) != position
                || position.is_none()
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn only_events_that_came_at_once_are_expected_again() {
        let polls = |events: usize, waited: Duration| {
            let mut rule = EventsFirst::default();
            rule.found(events, waited);
            rule.polls(|| None)
        };
        assert!(polls(1, NO_SLEEP));
        assert!(!polls(0, Duration::ZERO));
        assert!(!polls(1, NO_SLEEP + PER_EVENT));
    }

    #[test]
    fn a_sibling_whose_queue_stands_still_is_helped_first() {
        let mut rule = EventsFirst::default();
        rule.found(1, Duration::ZERO);
        assert_eq!([1, 2, 2, 9].map(|at| rule.polls(|| Some(at))), [true, true, false, true]);
    }
}
