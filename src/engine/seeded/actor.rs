//! A task, or the future of a `block_on`, as a seeded run knows it.

use std::backtrace::Backtrace;
use std::panic::Location;
use std::sync::Arc;

use super::plan::{Plan, Stream};
use super::run::Run;
use super::{Awaited, Label, Rank, step};
use crate::engine::random::Sequence;
use crate::sys::sync::Lock;

pub(crate) struct Actor {
    pub(super) who: Who,
    pub(super) plan: Plan,
    pub(crate) rank: Rank,
    pub(super) state: Lock<State>,
}

/// What a report says of an actor, even after it has ended.
#[derive(Clone)]
pub(super) struct Who {
    pub(super) label: Label,
    pub(super) name: Option<Arc<str>>,
    /// Where it was spawned.
    pub(super) location: &'static Location<'static>,
}

pub(super) struct State {
    pub(super) dice: Sequence,
    /// How many steps in a row have ended with a wake that the seed asked for.
    pub(super) streak: u8,
    /// Its run, and its key there. It joins the run in which it is first polled.
    pub(super) membership: Option<(Arc<Run>, usize)>,
    /// What its last step did, or `None` during a step.
    pub(super) last: Option<Outcome>,
    pub(super) held: Vec<HeldLock>,
}

/// What a step did.
#[derive(Clone, Default)]
pub(super) struct Outcome {
    pub(super) end: End,
    /// The first few things that returned `Pending`.
    pub(super) waits: [Option<Awaited>; 4],
    /// The last read or write that was cut short, and to how many bytes.
    pub(super) short: Option<(&'static str, usize)>,
    /// Where it first returned `Pending`, if the plan traces.
    pub(super) stack: Option<Arc<Backtrace>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum End {
    Waited,
    /// It waited, and the seed woke it for no reason.
    WokenSpuriously,
    Yielded,
    MadeToYield,
    Finished,
    Cancelled,
    #[default]
    Panicked,
}

#[derive(Clone, Copy)]
pub(super) struct HeldLock {
    pub(super) address: usize,
    /// Gives the name of the type that it guards.
    pub(super) contents: fn() -> &'static str,
}

impl Actor {
    pub(crate) fn new(
        plan: Plan,
        label: Label,
        name: Option<&str>,
        location: &'static Location<'static>,
    ) -> Arc<Self> {
        let dice = match label {
            Label::Main => plan.dice(Stream::Main, 0),
            Label::Task(number) => plan.dice(Stream::Task, number),
            Label::Local(number) => plan.dice(Stream::LocalTask, number),
        };
        Self::with_dice(plan, Who { label, name: name.map(Arc::from), location }, dice)
    }

    pub(super) fn with_dice(plan: Plan, who: Who, dice: Sequence) -> Arc<Self> {
        let state = State { dice, streak: 0, membership: None, last: None, held: Vec::new() };
        Arc::new(Self { who, plan, rank: Rank::default(), state: Lock::new(state) })
    }

    pub(crate) fn label(&self) -> Label {
        self.who.label
    }

    /// Its future has been dropped.
    pub(crate) fn end(&self) {
        let (membership, last) =
            self.state.with(|state| (state.membership.take(), state.last.take()));
        let Some((run, key)) = membership else { return };
        if last.is_some_and(|last| !matches!(last.end, End::Finished | End::Panicked)) {
            run.record(&self.who, Outcome { end: End::Cancelled, ..Outcome::default() });
        }
        run.remove(key);
    }
}

/// Part of a lock's guard. It counts the lock as held by the task that took it, even if the guard
/// has moved on.
pub(crate) struct Holding(Option<(Arc<Actor>, usize)>);

impl Holding {
    #[inline]
    pub(crate) fn new(address: usize, contents: fn() -> &'static str) -> Self {
        Self(step::with(|step| {
            step.actor.state.with(|state| state.held.push(HeldLock { address, contents }));
            (Arc::clone(step.actor), address)
        }))
    }

    pub(crate) fn take(&mut self) -> Self {
        Self(self.0.take())
    }
}

impl Drop for Holding {
    #[inline]
    fn drop(&mut self) {
        let Some((actor, address)) = &self.0 else { return };
        actor.state.with(|state| {
            let position = state.held.iter().rposition(|held| held.address == *address);
            position.map(|position| state.held.remove(position))
        });
        step::with(|step| step.released.set(Some(*address)));
    }
}

// Its lock ignores poison, and it is only ever read for a report.
impl std::panic::UnwindSafe for Actor {}
impl std::panic::RefUnwindSafe for Actor {}
