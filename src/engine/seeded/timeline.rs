//! The order in which the timers of a seeded current-thread runtime fire.
//!
//! Two sleeps of 10 ms that begin a moment apart may or may not end in the same millisecond, and a
//! task may or may not have run by then. So that a seed replays, timers are ordered by a *logical*
//! time instead, which counts whole milliseconds and moves only when timers fire. Those with the same
//! logical deadline are a *group*. A group fires once the real deadlines of all its timers have
//! passed and no task is ready, so none is early.
//!
//! Logical time falls behind while tasks run or wait for other things. When it is [`SLACK`] behind,
//! it catches up: from there on, the clock is one of the program's inputs.

use std::collections::BTreeMap;

/// Microseconds since the origin of the runtime's clock.
type Tick = u64;

const MILLISECOND: Tick = 1000;

/// Logical time is at most this far behind, and a busy runtime fires a group at most this late.
const SLACK: Tick = 50 * MILLISECOND;

/// A runtime that has polled for events this often without falling idle fires groups all the same.
const BUSY_POLLS: u32 = 1024;

/// The logical and the real time at which a wait began.
#[derive(Clone, Copy)]
pub(crate) struct Stamp {
    logical: Tick,
    real: Tick,
}

impl Stamp {
    /// Whether a wait until `deadline` goes through the timeline, though it may be over by `now`.
    /// `is_relative` says that it was given as a length, so it was not over when it began.
    pub(crate) fn covers(self, deadline: Tick, now: Tick, is_relative: bool) -> bool {
        deadline > now || ((is_relative || deadline > self.real) && now - deadline < SLACK)
    }
}

#[derive(Default)]
pub(crate) struct Timeline {
    logical: Tick,
    /// The latest real deadline of each group, by its logical one. Cancelled timers stay in it.
    groups: BTreeMap<Tick, Tick>,
    busy_polls: u32,
}

impl Timeline {
    pub(crate) fn stamp(&mut self, now: Tick) -> Stamp {
        if now > self.logical + SLACK {
            self.logical = now / MILLISECOND * MILLISECOND;
        }
        Stamp { logical: self.logical, real: now }
    }

    /// Enters a timer, and returns the tick at which to arm it. That is never before `deadline`, so
    /// the timer is not early either if the clock is paused and the timeline no longer used.
    pub(crate) fn enter(&mut self, stamp: Stamp, deadline: Tick) -> Tick {
        let wait = (deadline.saturating_sub(stamp.real) + MILLISECOND / 2) / MILLISECOND;
        let logical = self.logical.max(stamp.logical + wait * MILLISECOND);
        let latest = self.groups.entry(logical).or_default();
        *latest = deadline.max(*latest);
        tick_of(logical)
    }

    /// The real time at which the next group is due.
    pub(crate) fn wake_at(&self) -> Option<Tick> {
        self.groups.first_key_value().map(|(_, &deadline)| deadline)
    }

    /// Notes a poll for events, and tells whether a group may fire in it without being overdue.
    pub(crate) fn is_calm(&mut self, is_busy: bool) -> bool {
        self.busy_polls = if is_busy { self.busy_polls.saturating_add(1) } else { 0 };
        !is_busy || self.busy_polls > BUSY_POLLS
    }

    /// Takes the next group if it is due, and returns the tick at which its timers are armed.
    pub(crate) fn take_due(&mut self, now: Tick, is_calm: bool) -> Option<Tick> {
        let lateness = if is_calm { 0 } else { SLACK };
        let (logical, _) =
            self.groups.first_entry().filter(|first| first.get() + lateness <= now)?.remove_entry();
        self.logical = self.logical.max(logical);
        Some(tick_of(logical))
    }
}

fn tick_of(logical: Tick) -> Tick {
    logical + SLACK + MILLISECOND
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sleep(timeline: &mut Timeline, now: Tick, length: Tick) -> Tick {
        let stamp = timeline.stamp(now);
        timeline.enter(stamp, now + length)
    }

    #[test]
    fn equal_sleeps_that_begin_apart_fire_together_when_the_last_is_due() {
        let mut timeline = Timeline::default();
        let first = sleep(&mut timeline, 100, 10_000);
        assert_eq!(sleep(&mut timeline, 7_300, 10_000), first);
        assert_eq!(timeline.take_due(17_299, true), None);
        assert_eq!(timeline.take_due(17_300, true), Some(first));
    }

    #[test]
    fn lateness_does_not_add_up_over_a_loop_of_sleeps() {
        let mut timeline = Timeline::default();
        let long = sleep(&mut timeline, 0, 3_000);
        let ticks = [0, 1_900, 4_500].map(|now| {
            let tick = sleep(&mut timeline, now, 1_000);
            assert_eq!(timeline.take_due(now + 1_000, true), Some(tick));
            tick
        });
        assert_eq!(ticks[2], long);
    }

    #[test]
    fn new_short_timeouts_do_not_keep_an_old_timer_waiting_for_ever() {
        let mut timeline = Timeline::default();
        let old = sleep(&mut timeline, 0, 100_000);
        assert!(sleep(&mut timeline, 100_000, 10_000) > old);
    }

    #[test]
    fn a_busy_runtime_fires_only_what_is_overdue() {
        let mut timeline = Timeline::default();
        let tick = sleep(&mut timeline, 0, 1_000);
        assert!(tick >= 1_000);
        assert_eq!(timeline.take_due(SLACK, false), None);
        assert_eq!(timeline.take_due(SLACK + 1_000, false), Some(tick));
    }
}
