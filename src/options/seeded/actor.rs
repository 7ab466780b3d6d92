//! A task, or the future of a `block_on`, as a seeded run knows it.

use std::backtrace::Backtrace;
use std::collections::VecDeque;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use super::order::Rank;
use super::plan::{Plan, Stream};
use super::run::Run;
use super::sequence::Sequence;
use super::step;
use crate::engine::coop::{Awaited, Label};
use crate::sys::sync::Lock;

/// The actor of a task, which a seeded pool gives it before it is first queued.
#[derive(Default)]
pub(crate) struct Role(pub(super) OnceLock<Arc<Actor>>);

impl Role {
    #[inline(always)]
    pub(crate) fn poll<T>(
        &self,
        cx: &mut Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        match self.0.get() {
            Some(actor) => actor.step(cx, poll),
            None => poll(cx),
        }
    }

    #[inline]
    pub(crate) fn end(&self) {
        if let Some(actor) = self.0.get() {
            actor.end();
        }
    }

    #[inline]
    pub(crate) fn as_awaited(&self) -> Awaited {
        self.0.get().map_or(Awaited::BlockingJob, |actor| Awaited::Task(actor.who.label))
    }
}

pub(super) struct Actor {
    pub(super) who: Who,
    pub(super) plan: Plan,
    pub(super) rank: Rank,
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
    pub(super) fn new(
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

    /// Its future has been dropped.
    pub(super) fn end(&self) {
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
