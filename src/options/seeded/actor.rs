//! A task, or the future of a `block_on`, as a seeded run knows it.

use std::collections::VecDeque;
use std::panic::Location;
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU32};
use std::sync::{Arc, OnceLock};
use std::task::{Context, Poll};

use super::clue::Site;
use super::departure::{Kind, Owner, Position, Script};
use super::order::Rank;
use super::place::Stack;
use super::plan::{Plan, Stream};
use super::run::Run;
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
    pub(super) trail: Lock<Trail>,
}

/// What an actor carries from one step to the next.
pub(super) struct Trail {
    pub(super) position: Position,
    /// Where its last step ended.
    pub(super) stack: Stack,
    /// The task that has woken it since.
    pub(super) woken_by: Option<Site>,
    /// Its last `yield_now`, unless it has waited since.
    pub(super) yielded: Option<Site>,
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
    pub(super) short: Option<(Kind, u32)>,
    /// Where it first returned `Pending`, if the plan traces.
    pub(super) stack: Stack,
    /// How many operations its actor had completed by the end.
    pub(super) done: u32,
    /// How many more steps in a row ended just so.
    pub(super) repeats: u32,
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
        Self::numbered(plan, Who { label, name: name.map(Arc::from), location }, 0)
    }

    /// `block_ons` is the number of those that came before it, if it is the future of one.
    pub(super) fn numbered(plan: Plan, who: Who, block_ons: u32) -> Arc<Self> {
        let (stream, letter, number) = match who.label {
            Label::Main => (Stream::Main, 'm', block_ons),
            Label::Task(number) => (Stream::Task, 't', number),
            Label::Local(number) => (Stream::LocalTask, 'l', number),
        };
        let dice = plan.dice(stream, number);
        Arc::new(Self {
            who,
            plan,
            rank: Rank::default(),
            dice: AtomicU32::new(dice.0),
            streak: AtomicU8::new(0),
            is_running: AtomicBool::new(false),
            membership: OnceLock::new(),
            held: Lock::default(),
            trail: Lock::new(Trail {
                position: Position::new(Owner(letter, number)),
                stack: Stack::default(),
                woken_by: None,
                yielded: None,
            }),
        })
    }

    /// For how many steps it waits, now that it is ready. That is `usual` on tokio.
    pub(super) fn delay(&self, proposed: u32, usual: u32) -> u32 {
        if *self.plan.script == Script::Seed {
            return proposed;
        }
        let (point, stack) =
            self.trail.with(|trail| (trail.position.pass(Kind::Delay), trail.stack.clone()));
        let proposed = Some(proposed).filter(|&delay| delay != usual);
        let Some(departure) = self.plan.script.decide(point, proposed) else { return usual };
        if let Some(run) =
            self.membership.get().map(|(run, _)| Arc::clone(run)).or_else(Run::current)
        {
            run.note_departure(departure, Some(Site { who: self.who.clone(), stack }));
        }
        departure.1
    }

    /// Its future has been dropped.
    pub(super) fn end(&self) {
        if let Some((run, key)) = self.membership.get() {
            run.remove(*key, self);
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
