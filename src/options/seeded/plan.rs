//! What a seed stands for.
//!
//! No one mix of liberties finds each bug: one needs a task that runs far ahead, and another needs a
//! single yield in an otherwise usual run. So each seed draws a mix of its own.

use super::departure::Script;
use super::sequence::Sequence;
use super::threads;
use crate::engine::settings;

/// After this many steps and await points a run is a long one, which has to stay fast.
pub(super) const SHORT_RUN: u64 = 4096;

/// How ready tasks are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Strategy {
    /// Each task keeps a random rank, and one step in so many drops its task below all the others.
    /// This is PCT, which finds the orders in which one task gets far ahead of another.
    Ranked { demotes: u32 },
    /// A task gets a new rank whenever it becomes ready.
    Redrawn,
    /// Tasks run in the order in which they became ready, but one in so many is held back.
    Delayed { delays: u32 },
}

/// A field of the form "one in so many" means never where it is 0.
#[derive(Clone, Copy, Debug)]
pub(super) struct Plan {
    pub(super) seed: u64,
    pub(super) strategy: Strategy,
    /// One await point in so many yields.
    pub(super) yields: u32,
    /// One such yield in so many drops its task below the others, whatever the strategy.
    pub(super) preempts: u32,
    /// One wait in so many ends for no reason.
    pub(super) spurious_wakes: u32,
    /// One read or write in so many is short.
    pub(super) shorts: u32,
    /// One step in so many is put off for a moment, on a multi-thread runtime.
    pub(super) pauses: u32,
    /// One write to a file in so many is made late.
    pub(super) late_writes: u32,
    /// Its thread is held up at one allocation in so many, on a multi-thread runtime.
    pub(super) holds: u32,
    /// One call in a run may fail.
    pub(super) has_faults: bool,
    pub(super) script: &'static Script,
    /// Each step records the stack at which it ended.
    pub(super) traces: bool,
}

impl Plan {
    /// The plan of `TOKAIDO_SEED`, if that is set.
    pub(super) fn from_env() -> Option<Self> {
        let parse = |text: &str| match text.trim() {
            "" => Some(None),
            number => number.parse().ok().map(Some),
        };
        let seed = settings::read("TOKAIDO_SEED", "a whole number below 2^64", parse)??;
        let mut plan = Self::of(seed);
        plan.traces = settings::flag("TOKAIDO_TRACE");
        plan.script = Script::from_env();
        if threads::are_wanted() {
            plan.holds = Sequence::new(seed, 2).pick(&[2, 3, 4, 8, 16, 64]);
        }
        if settings::flag("TOKAIDO_FAULTS") {
            // Each piece of a cut message is a call, and the fault would seldom get past the first.
            (plan.has_faults, plan.shorts) = (true, 0);
        }
        Some(plan)
    }

    pub(super) fn of(seed: u64) -> Self {
        let mut dice = Sequence::new(seed, 0);
        let strategy = match dice.below(8) {
            0..4 => Strategy::Ranked { demotes: dice.pick(&[4, 16, 64, 0]) },
            4..6 => Strategy::Redrawn,
            _ => Strategy::Delayed { delays: dice.pick(&[2, 4, 16]) },
        };
        Self {
            seed,
            strategy,
            yields: dice.pick(&[2, 2, 3, 3, 4, 4, 6, 16, 0]),
            preempts: dice.pick(&[1, 1, 2, 2, 4, 0]),
            spurious_wakes: dice.pick(&[3, 8, 32, 0]),
            shorts: dice.pick(&[2, 2, 4, 16, 0]),
            pauses: dice.pick(&[2, 4, 16]),
            late_writes: dice.pick(&[1, 1, 2, 4, 0]),
            holds: 0,
            has_faults: false,
            script: &Script::Seed,
            traces: false,
        }
    }

    /// The seed of the runtime's own random numbers, by which `select!` picks.
    pub(super) fn select_seed(&self) -> u32 {
        Sequence::new(self.seed, 1).below(u32::MAX)
    }

    /// The random numbers of the `ordinal`th user of `stream`.
    pub(super) fn dice(&self, stream: Stream, ordinal: u32) -> Sequence {
        Sequence::new(self.seed, ((stream as u64) << 32) | u64::from(ordinal))
    }
}

/// Each of these draws from numbers of its own, so that one's draws do not shift another's.
#[derive(Clone, Copy)]
pub(super) enum Stream {
    Order = 1,
    Main,
    Task,
    LocalTask,
    Faults,
}
