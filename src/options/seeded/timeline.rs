//! When the timers of a seeded current-thread runtime fire.
//!
//! Two sleeps of 10 ms that begin a moment apart may or may not share a wake-up, and other tasks may
//! or may not have run by then. So that a seed replays, timers fire in *groups*: those of one length
//! that began with no idle moment between them. A group fires when its last deadline has passed and
//! no task is ready, and the next one waits until that holds again.
//!
//! Groups never overlap, so no timer fires before one with an earlier deadline.

use std::collections::BTreeMap;

use super::plan::Plan;
use crate::engine::timer::{MILLISECOND, Tick};
use crate::sys::sync::Lock;

/// The deadlines of a group lie closer together than this.
const WIDEST_GROUP: Tick = 10 * MILLISECOND;

/// A group that is this late fires even if tasks are ready.
const OVERDUE: Tick = 50 * MILLISECOND;

/// So does any that is due, once the runtime has polled for events this often without falling idle.
const BUSY_POLLS: u32 = 1024;

pub(crate) struct Timeline(Lock<Groups>);

impl Timeline {
    pub(crate) fn new() -> Option<Self> {
        Plan::from_env().map(|_| Self(Lock::default()))
    }

    pub(crate) fn enter(&self, deadline: Tick, length: Tick) {
        self.0.with(|groups| groups.enter(deadline, length));
    }

    pub(crate) fn wake_at(&self) -> Option<Tick> {
        self.0.with(|groups| groups.wake_at())
    }

    /// The end of the next group if that is due and nothing else is, and else of what is overdue.
    pub(crate) fn reach(&self, now: Tick, is_busy: bool, has_woken: bool) -> Tick {
        self.0.with(|groups| {
            let is_calm = groups.is_calm(is_busy) && !has_woken;
            let mut reached = groups.take_due(now, is_calm);
            while let Some(overdue) = groups.take_due(now, false) {
                reached = Some(overdue);
            }
            reached.unwrap_or_else(|| now.saturating_sub(OVERDUE + WIDEST_GROUP))
        })
    }
}

#[derive(Default)]
struct Groups {
    /// By their first deadlines. Cancelled timers stay in them.
    groups: BTreeMap<Tick, Group>,
    /// How often the runtime has been idle.
    epoch: u64,
    busy_polls: u32,
}

struct Group {
    last: Tick,
    /// The epoch in which its waits began, and their length in whole milliseconds.
    kind: (u64, u64),
}

impl Groups {
    fn enter(&mut self, deadline: Tick, length: Tick) {
        let kind = (self.epoch, length.saturating_add(MILLISECOND / 2) / MILLISECOND);
        if let Some((first, before)) = self.groups.range_mut(..=deadline).next_back() {
            if deadline <= before.last || (before.kind == kind && deadline - first < WIDEST_GROUP) {
                before.last = before.last.max(deadline);
                return;
            }
        }
        let after = self.groups.range(deadline..).next();
        let alike = after.filter(|(_, it)| it.kind == kind && it.last - deadline < WIDEST_GROUP);
        let joined = alike.map(|(&first, _)| first).and_then(|first| self.groups.remove(&first));
        self.groups.insert(deadline, joined.unwrap_or(Group { last: deadline, kind }));
    }

    /// When the next group is due.
    fn wake_at(&self) -> Option<Tick> {
        self.groups.first_key_value().map(|(_, group)| group.last)
    }

    /// Notes a poll for events, and tells whether a group may fire in it without being overdue.
    fn is_calm(&mut self, is_busy: bool) -> bool {
        self.epoch += u64::from(!is_busy);
        self.busy_polls = if is_busy { self.busy_polls.saturating_add(1) } else { 0 };
        !is_busy || self.busy_polls > BUSY_POLLS
    }

    /// Takes the next group if it is due, and returns its last deadline.
    fn take_due(&mut self, now: Tick, is_calm: bool) -> Option<Tick> {
        let lateness = if is_calm { 0 } else { OVERDUE };
        let due = self.groups.first_entry().filter(|first| first.get().last + lateness <= now)?;
        Some(due.remove().last)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The last deadline of each group, for sleeps that begin and last as given.
    fn groups(sleeps: &[(Tick, Tick)]) -> Vec<Tick> {
        let mut timeline = Groups::default();
        for &(start, length) in sleeps {
            timeline.enter(start + length, length);
        }
        std::iter::from_fn(|| timeline.take_due(Tick::MAX, true)).collect()
    }

    #[test]
    fn equal_sleeps_that_begin_a_moment_apart_fire_together_in_whichever_order_they_are_armed() {
        assert_eq!(groups(&[(100, 20_000), (7_300, 20_000)]), [27_300]);
        assert_eq!(groups(&[(7_300, 20_000), (100, 20_000)]), [27_300]);
    }

    #[test]
    fn sleeps_that_differ_in_length_or_begin_far_apart_do_not() {
        assert_eq!(groups(&[(0, 1_000), (10, 2_000)]), [1_000, 2_010]);
        assert_eq!(groups(&[(0, 30_000), (25_000, 30_000)]), [30_000, 55_000]);
    }

    #[test]
    fn a_group_never_reaches_across_another_timer() {
        assert_eq!(groups(&[(0, 10_000), (0, 12_000), (4_000, 10_000)]), [10_000, 12_000, 14_000]);
    }

    #[test]
    fn an_idle_moment_begins_a_new_group() {
        let mut timeline = Groups::default();
        timeline.enter(10_000, 10_000);
        assert!(timeline.is_calm(false));
        timeline.enter(12_000, 10_000);
        assert_eq!(timeline.wake_at(), Some(10_000));
    }

    #[test]
    fn a_busy_runtime_fires_only_what_is_overdue() {
        let mut timeline = Groups::default();
        timeline.enter(1_000, 1_000);
        assert_eq!(timeline.take_due(999, true), None);
        assert_eq!(timeline.take_due(OVERDUE, false), None);
        assert_eq!(timeline.take_due(OVERDUE + 1_000, false), Some(1_000));
    }
}
