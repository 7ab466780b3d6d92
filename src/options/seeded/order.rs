//! Which ready task runs next.
//!
//! A task that becomes ready is due a number of steps from now, which is its *rank*, and the task
//! that is due first runs. So a task of a low rank keeps going ahead of one of a high rank, but only
//! until that one's step has come: each ready task runs in the end, whatever the strategy.

use std::cmp::{Ordering, Reverse};
use std::collections::BinaryHeap;
use std::collections::binary_heap::PeekMut;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};

use super::plan::{Plan, SHORT_RUN, Strategy, Stream};
use super::sequence::Sequence;
use super::step;
use crate::sys::sync::Lock;

/// Ranks lie below this, and those of demoted tasks below twice this.
const SPREAD: u32 = 1024;

/// The rank that a task had when it was last ready. Only its [`ReadySet`] touches it.
pub(super) struct Rank(AtomicU32);

impl Rank {
    const NONE: u32 = u32::MAX;
}

impl Default for Rank {
    fn default() -> Self {
        Self(AtomicU32::new(Self::NONE))
    }
}

/// Why a task has become ready.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Cause {
    Wake,
    Yield,
    ForcedYield,
}

impl Cause {
    /// The cause for a task that is being queued on this thread, perhaps at the end of its own step.
    pub(super) fn of(has_yielded: bool) -> Self {
        match (step::WAS_STOPPED.take(), has_yielded) {
            (true, _) => Self::ForcedYield,
            (false, true) => Self::Yield,
            (false, false) => Self::Wake,
        }
    }
}

/// A place in the order: the step at which it is due, and then the order of arrival.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Due(u64, u64);

/// The ready tasks of a seeded pool.
pub(super) struct ReadySet<T> {
    plan: Plan,
    state: Lock<State<T>>,
    /// A copy, to be read without the lock.
    len: AtomicUsize,
    admitted: AtomicU32,
}

struct State<T> {
    heap: BinaryHeap<Reverse<Entry<T>>>,
    dice: Sequence,
    arrivals: u64,
}

struct Entry<T>(Due, T);

impl<T> ReadySet<T> {
    pub(super) fn new(plan: Plan) -> Self {
        let state =
            State { heap: BinaryHeap::new(), dice: plan.dice(Stream::Order, 0), arrivals: 0 };
        Self { plan, state: Lock::new(state), len: 0.into(), admitted: 0.into() }
    }

    pub(super) fn plan(&self) -> Plan {
        self.plan
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    /// The number of a new task.
    pub(super) fn admit(&self) -> u32 {
        self.admitted.fetch_add(1, Relaxed).wrapping_add(1)
    }

    /// The seed's rank for something that has become ready.
    pub(super) fn draw_rank(&self, last: &Rank, cause: Cause) -> u32 {
        self.state.with(|state| state.draw_rank(&self.plan, last, cause))
    }

    pub(super) fn push(&self, task: T, rank: u32) {
        self.state.with(|state| {
            let due = state.due(rank);
            state.heap.push(Reverse(Entry(due, task)));
            self.len.store(state.heap.len(), Relaxed);
        });
    }

    /// A place for something that has become ready and is kept elsewhere.
    pub(super) fn due(&self, rank: u32) -> Due {
        self.state.with(|state| state.due(rank))
    }

    /// The task that is due first, unless `other` is due before it.
    pub(super) fn pop_before(&self, other: Option<Due>) -> Option<T> {
        if self.len() == 0 {
            return None;
        }
        self.state.with(|state| {
            let first = state.heap.peek_mut()?;
            if other.is_some_and(|other| other < first.0.0) {
                return None;
            }
            let Reverse(Entry(_, task)) = PeekMut::pop(first);
            self.len.store(state.heap.len(), Relaxed);
            Some(task)
        })
    }

    /// Random numbers for a worker, which it can draw without the lock.
    pub(super) fn fork(&self) -> Sequence {
        self.state.with(|state| Sequence::new(state.dice.below(u32::MAX).into(), 0))
    }

    /// A number in `0..bound`.
    pub(super) fn below(&self, bound: u32) -> u32 {
        self.state.with(|state| state.dice.below(bound))
    }

    /// True once in `rate` calls, on average.
    pub(super) fn one_in(&self, rate: u32) -> bool {
        self.state.with(|state| state.dice.one_in(rate))
    }
}

impl<T> State<T> {
    fn due(&mut self, rank: u32) -> Due {
        // Each step is followed by one arrival at most of its task, so arrivals stand for steps.
        self.arrivals += 1;
        Due(self.arrivals + u64::from(rank), self.arrivals)
    }

    fn draw_rank(&mut self, plan: &Plan, rank: &Rank, cause: Cause) -> u32 {
        let (dice, last) = (&mut self.dice, rank.0.load(Relaxed));
        // In a long run, a loop that yields until another task has run should not spin for long.
        let gives_way = cause == Cause::Yield && self.arrivals >= SHORT_RUN;
        // A forced yield shows a bug only if another task gets ahead, and often far ahead.
        let is_preempted = cause == Cause::ForcedYield && dice.one_in(plan.preempts);
        let next = match plan.strategy {
            _ if is_preempted => SPREAD + dice.below(SPREAD),
            Strategy::Ranked { .. } if last == Rank::NONE => dice.below(SPREAD),
            Strategy::Ranked { .. } if gives_way => dice.below(4 * SPREAD).min(2 * SPREAD),
            Strategy::Ranked { demotes } if dice.one_in(demotes) => SPREAD + dice.below(SPREAD),
            Strategy::Ranked { .. } => last,
            Strategy::Delayed { delays } if !dice.one_in(delays) => 0,
            Strategy::Delayed { .. } => 1 << dice.below(SPREAD.ilog2()),
            Strategy::Redrawn => dice.below(SPREAD),
        };
        rank.0.store(next, Relaxed);
        next
    }
}

impl<T> Ord for Entry<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

impl<T> PartialOrd for Entry<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T> PartialEq for Entry<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Entry<T> {}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    /// The order in which tasks run that each become ready again at once, for so many `steps`.
    fn order(seed: u64, tasks: usize, steps: usize) -> Vec<usize> {
        let set = ReadySet::new(Plan::of(seed));
        let push = |task: (usize, Rank)| {
            let rank = set.draw_rank(&task.1, Cause::Wake);
            set.push(task, rank);
        };
        (0..tasks).for_each(|index| push((index, Rank::default())));
        let step = |_| {
            let task = set.pop_before(None).unwrap();
            let index = task.0;
            push(task);
            index
        };
        (0..steps).map(step).collect()
    }

    #[test]
    fn each_order_of_three_steps_comes_up() {
        let orders: HashSet<_> = (0..1000).map(|seed| order(seed, 3, 3)).collect();
        assert_eq!(orders.len(), 27);
    }

    #[test]
    fn either_task_can_get_a_hundred_steps_ahead() {
        for leader in 0..2 {
            let leads = |seed: &u64| order(*seed, 2, 100).iter().all(|&task| task == leader);
            assert!((1..=100).filter(leads).count() >= 3);
        }
    }

    #[test]
    fn no_ready_task_waits_for_more_than_twice_the_spread() {
        for seed in 0..40 {
            let order = order(seed, 3, 10_000);
            for task in 0..3 {
                let longest = order.split(|&ran| ran == task).map(<[usize]>::len).max();
                assert!(longest <= Some(2 * SPREAD as usize + 3), "seed {seed}: {longest:?}");
            }
        }
    }
}
