//! A task, or the future of a `block_on`, as a seeded run knows it.

use std::backtrace::Backtrace;
use std::collections::VecDeque;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};
use std::sync::{Arc, OnceLock};

use super::plan::{Plan, Stream};
use super::run::Run;
use super::{Awaited, Label, Rank, step};
use crate::engine::random::Sequence;
use crate::sys::sync::Lock;

pub(crate) struct Actor {
    pub(super) who: Who,
    pub(super) plan: Plan,
    pub(crate) rank: Rank,
    /// The state of its random numbers. Only its own steps touch this and `streak`.
    pub(super) dice: AtomicU32,
    /// How many steps in a row have ended with a wake that the seed asked for.
    pub(super) streak: AtomicU8,
    pub(super) is_running: AtomicBool,
    /// Its run, and its key there. It joins the run in which it is first polled.
    pub(super) membership: OnceLock<(Arc<Run>, usize)>,
    pub(super) held: Lock<VecDeque<HeldLock>>,
}

/// What a report says of an actor, even after it has ended.
#[derive(Clone)]
pub(super) struct Who {
    pub(super) label: Label,
    pub(super) name: Option<Arc<str>>,
    /// Where it was spawned.
    pub(super) location: &'static Location<'static>,
}

/// What a step did.
#[derive(Clone, Default)]
pub(super) struct Outcome {
    pub(super) end: End,
    /// The first few things that returned `Pending`.
    pub(super) waits: [Option<Awaited>; 3],
    /// The last read or write that was cut short, and to how many bytes.
    pub(super) short: Option<(Transfer, u32)>,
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
pub(super) enum Transfer {
    Read,
    Write,
}

#[derive(Clone, Copy)]
pub(super) struct HeldLock {
    pub(super) address: usize,
    /// Gives the name of the type that it guards.
    pub(super) contents: fn() -> &'static str,
    /// Its guard is an owned one, which may have been handed to anybody.
    pub(super) is_owned: bool,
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
        Arc::new(Self {
            who,
            plan,
            rank: Rank::default(),
            dice: AtomicU32::new(dice.0),
            streak: AtomicU8::new(0),
            is_running: AtomicBool::new(false),
            membership: OnceLock::new(),
            held: Lock::default(),
        })
    }

    pub(crate) fn label(&self) -> Label {
        self.who.label
    }

    /// Its future has been dropped.
    pub(crate) fn end(&self) {
        if let Some((run, key)) = self.membership.get() {
            run.remove(*key, &self.who);
        }
    }
}

/// Part of a lock's guard. It counts the lock as held by the task that took it, even if the guard
/// has moved on.
pub(crate) struct Holding(Option<(Arc<Actor>, usize)>);

impl Holding {
    #[inline]
    pub(crate) fn new(address: usize, contents: fn() -> &'static str, is_owned: bool) -> Self {
        Self(step::with(|step| {
            step.actor.held.with(|held| held.push_back(HeldLock { address, contents, is_owned }));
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
        actor.held.with(|held| match held.back() {
            Some(last) if last.address == *address => held.pop_back(),
            _ => {
                held.iter().position(|lock| lock.address == *address).and_then(|it| held.remove(it))
            }
        });
        step::with(|step| step.released.set(Some(*address)));
    }
}

// Its lock ignores poison, and it is only ever read for a report.
impl std::panic::UnwindSafe for Actor {}
impl std::panic::RefUnwindSafe for Actor {}
