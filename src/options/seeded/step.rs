//! One poll of a seeded task, with its forced yields and spurious wakes.
//!
//! A forced yield is like a budget that has run out: once a step has *stopped*, each later await
//! point is pending too, and `select!`, `join!` and `timeout` look at nothing more. So no later
//! branch gets ahead of one that was ready.
//!
//! Code that polls by hand expects a ready future to say so. It is told from a combinator, which has
//! wakers of its own too, by this: a combinator keeps the task's waker before it polls. To see that,
//! each step that takes liberties has a waker of its own.

#![allow(unsafe_code)]

use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Wake, Waker};
use std::thread;

use super::actor::{Actor, End, Outcome};
use super::clue::{Clue, Site};
use super::departure::{Kind, Position};
use super::place::Stack;
use super::run::Run;
use super::sequence::Sequence;
use super::threads;
use crate::engine::context::Scoped;
use crate::engine::coop::{self, Awaited};

/// After so many steps in a row that the seed has cut short or repeated, one is left alone. That
/// lets a timeout fire, and a runtime fall idle.
const LONGEST_STREAK: u8 = 8;

/// Many races lie on the way from one lock to the next, so any plan yields there once in so many times.
const BETWEEN_LOCKS: u32 = 2;

/// Code that polls a stopped step this often is waiting in a loop, and is let through.
const MOST_REFUSALS: u8 = 32;

thread_local! {
    /// The innermost step on this thread's stack.
    static CURRENT: Cell<Option<NonNull<Step<'static>>>> = const { Cell::new(None) };
    /// This thread is in our own code, whose allocations are not the program's.
    static IS_CHOOSING: Cell<bool> = const { Cell::new(false) };
    /// The last step ended in a forced yield, and its task has not been queued yet.
    pub(super) static WAS_STOPPED: Cell<bool> = const { Cell::new(false) };
}

pub(super) struct Step<'a> {
    pub(super) actor: &'a Arc<Actor>,
    /// Its run, and the actor's key there.
    membership: Option<&'a (Arc<Run>, usize)>,
    /// `None` in a step that takes no liberties.
    waker: Option<Arc<StepWaker>>,
    dice: Cell<Sequence>,
    points: Cell<usize>,
    /// The task whose wake has led to this step.
    woken_by: Option<Site>,
    position: Cell<Position>,
    /// The budget when `position` was last brought up to date. Each operation spends some.
    budget: Cell<Option<u8>>,
    stop: Cell<Stop>,
    pub(super) has_met_fault: Cell<bool>,
    /// It is polling the future of a `timeout`, whose timer may not have been armed yet.
    pub(super) is_under_timeout: Cell<bool>,
    /// Where the last such future returned `Pending`.
    pub(super) timed_wait: Cell<Stack>,
    /// The address of the lock that it released last.
    pub(super) released: Cell<Option<usize>>,
    pub(super) outcome: RefCell<Outcome>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stop {
    Allowed,
    /// With the number of await points that have been refused.
    Stopped(u8),
    Forbidden,
}

struct StepWaker {
    waker: Waker,
    actor: Arc<Actor>,
}

impl Wake for StepWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        with(|step| {
            if !Arc::ptr_eq(step.actor, &self.actor) {
                let site = step.site();
                self.actor.trail.with(|trail| trail.woken_by = Some(site));
            }
        });
        choosing(|| self.waker.wake_by_ref());
    }
}

/// Runs `f`, which is our own code.
#[inline]
pub(super) fn choosing<R>(f: impl FnOnce() -> R) -> R {
    IS_CHOOSING.with(|is_choosing| {
        let _choosing = Scoped::set(is_choosing, true);
        f()
    })
}

#[inline]
pub(super) fn is_choosing() -> bool {
    IS_CHOOSING.get()
}

/// Lends `f` the innermost step on this thread's stack, if there is one.
#[inline(always)]
pub(super) fn with<R>(f: impl for<'a> FnOnce(&Step<'a>) -> R) -> Option<R> {
    // SAFETY: the slot is set only while `Actor::run_step` runs, further up this thread's stack, and
    // borrows the step. `f` works for any `'a`, so it learns nothing from the one here.
    CURRENT.get().map(|step| unsafe { step.as_ref() }).map(|step| choosing(|| f(step)))
}

impl Actor {
    /// Runs `poll` as one step, with a waker that passes on to that of `cx`.
    pub(super) fn step<T>(
        self: &Arc<Self>,
        cx: &Context<'_>,
        poll: impl FnOnce(&mut Context<'_>) -> Poll<T>,
    ) -> Poll<T> {
        let (mut poll, mut result) = (Some(poll), Poll::Pending);
        self.run_step(cx, &mut |cx| {
            result = poll.take().expect("a step polls once")(cx);
            if result.is_ready() { Poll::Ready(()) } else { Poll::Pending }
        });
        result
    }

    fn run_step(
        self: &Arc<Self>,
        cx: &Context<'_>,
        poll: &mut dyn FnMut(&mut Context<'_>) -> Poll<()>,
    ) {
        let step = Step::begin(self, cx.waker());
        let own = step.waker.clone().map(Waker::from);
        CURRENT.with(|current| {
            let _step = Scoped::set(current, Some(NonNull::from(&step).cast()));
            threads::before_step();
            let poll = coop::poll_with_stand_in(own.as_ref().unwrap_or(cx.waker()), poll);
            let end = match step.stop.get() {
                _ if poll.is_ready() => End::Finished,
                Stop::Stopped(_) => End::MadeToYield,
                _ if coop::has_yielded() => End::Yielded,
                Stop::Allowed if choosing(|| step.wakes_for_no_reason()) => {
                    cx.waker().wake_by_ref();
                    End::WokenSpuriously
                }
                _ => End::Waited,
            };
            step.outcome.borrow_mut().end = end;
            WAS_STOPPED.set(end == End::MadeToYield);
        });
    }
}

/// A step is recorded when it is dropped, so also after a panic.
impl Drop for Step<'_> {
    fn drop(&mut self) {
        let (actor, position) = (self.actor, self.position());
        let outcome = Outcome { done: position.done, ..self.outcome.take() };
        let has_waited = matches!(outcome.end, End::Waited | End::WokenSpuriously);
        actor.trail.with(|trail| {
            if outcome.end == End::MadeToYield && position.done == trail.position.done {
                // It has yet to take what it was woken for.
                trail.woken_by = trail.woken_by.take().or(self.woken_by.take());
            }
            (trail.position, trail.stack) = (position, outcome.stack.clone());
            trail.yielded.take_if(|_| has_waited);
        });
        if self.has_met_fault.get() && outcome.end == End::Finished {
            self.note(Clue::EndedByFault(actor.who.clone()));
        }
        let is_forced = matches!(outcome.end, End::MadeToYield | End::WokenSpuriously);
        actor.streak.store(if is_forced { actor.streak.load(Relaxed) + 1 } else { 0 }, Relaxed);
        actor.dice.store(self.dice.get().0, Relaxed);
        if let Some((run, key)) = self.membership {
            if has_waited && outcome.waits[..2] == [Some(Awaited::Timer), None] {
                run.late_writes.make_all();
            }
            run.record(*key, &actor.who, outcome, self.points.get());
        }
        actor.is_running.store(false, Relaxed);
    }
}

impl<'a> Step<'a> {
    fn begin(actor: &'a Arc<Actor>, waker: &Waker) -> Self {
        actor.is_running.store(true, Relaxed);
        let mut dice = Sequence(actor.dice.load(Relaxed));
        let membership = actor.membership.get().or_else(|| Run::admit(actor));
        let shakes = membership.is_none_or(|(run, _)| run.shakes_step(&mut dice));
        let may_stop = shakes && actor.streak.load(Relaxed) < LONGEST_STREAK;
        let (position, woken_by) = actor.trail.with(|it| (it.position, it.woken_by.take()));
        let own_waker = || Arc::new(StepWaker { waker: waker.clone(), actor: Arc::clone(actor) });
        Self {
            actor,
            membership,
            waker: shakes.then(own_waker),
            woken_by,
            position: Cell::new(position),
            budget: Cell::new(coop::budget_left()),
            has_met_fault: Cell::new(false),
            is_under_timeout: Cell::new(false),
            timed_wait: Cell::default(),
            dice: Cell::new(dice),
            points: Cell::new(0),
            stop: Cell::new(if may_stop { Stop::Allowed } else { Stop::Forbidden }),
            released: Cell::new(None),
            outcome: RefCell::default(),
        }
    }

    pub(super) fn run(&self) -> Option<&'a Arc<Run>> {
        self.membership.map(|(run, _)| run)
    }

    fn position(&self) -> Position {
        let mut position = self.position.get();
        if let Some(left) = coop::budget_left() {
            position.complete(self.budget.replace(Some(left)).unwrap_or(left).saturating_sub(left));
            self.position.set(position);
        }
        position
    }

    /// The amount by which the run departs here, if it does. The seed has `proposed` one or none.
    pub(super) fn departs(&self, kind: Kind, proposed: Option<u32>) -> Option<u32> {
        self.departs_at(kind, proposed, || self.site())
    }

    pub(super) fn departs_at(
        &self,
        kind: Kind,
        proposed: Option<u32>,
        site: impl FnOnce() -> Site,
    ) -> Option<u32> {
        let Some(run) = self.run().filter(|run| run.keeps(kind)) else { return proposed };
        let mut position = self.position();
        let point = position.pass(kind);
        self.position.set(position);
        let departure = run.plan.script.decide(point, proposed)?;
        run.note_departure(departure, Some(site()));
        Some(departure.1)
    }

    fn wakes_for_no_reason(&self) -> bool {
        let proposed = self.one_in(self.actor.plan.spurious_wakes).then_some(1);
        let site =
            || Site { who: self.actor.who.clone(), stack: self.outcome.borrow().stack.clone() };
        self.departs_at(Kind::Wake, proposed, site).is_some()
    }

    pub(super) fn stack(&self) -> Stack {
        if self.actor.plan.traces { Stack::capture() } else { Stack::default() }
    }

    pub(super) fn takes_liberties(&self) -> bool {
        self.waker.is_some()
    }

    pub(super) fn draw<R>(&self, f: impl FnOnce(&mut Sequence) -> R) -> R {
        let mut dice = self.dice.get();
        let result = f(&mut dice);
        self.dice.set(dice);
        result
    }

    pub(super) fn one_in(&self, rate: u32) -> bool {
        self.draw(|dice| dice.one_in(rate))
    }

    /// Whether the step takes liberties with a future that is polled with `waker`. It does if that
    /// is on behalf of the task.
    pub(super) fn shakes(&self, waker: &Waker) -> bool {
        let Some(own) = &self.waker else { return false };
        self.points.set(self.points.get() + 1);
        // One count is the step's own, and one is that of the waker in its `Context`.
        let is_kept = || Arc::strong_count(own) > 2;
        waker.data() == Arc::as_ptr(own).cast() || (coop::is_waiting(waker) && is_kept())
    }

    /// Stops once in `rate` calls, or else because it has stopped before.
    #[inline(never)]
    fn stops(&self, waker: &Waker, rate: u32) -> bool {
        if !self.shakes(waker) || !coop::is_constrained() || thread::panicking() {
            return false;
        }
        self.stop.set(match self.stop.get() {
            Stop::Allowed
                if self.departs(Kind::Yield, self.one_in(rate).then_some(1)).is_some() =>
            {
                Stop::Stopped(0)
            }
            Stop::Stopped(MOST_REFUSALS) => Stop::Forbidden,
            Stop::Stopped(refusals) => Stop::Stopped(refusals + 1),
            same => same,
        });
        let has_stopped = matches!(self.stop.get(), Stop::Stopped(_));
        if has_stopped {
            self.trace();
            waker.wake_by_ref();
        }
        has_stopped
    }

    fn trace(&self) {
        if self.actor.plan.traces && self.outcome.borrow().stack.is_empty() {
            self.outcome.borrow_mut().stack = Stack::capture();
        }
    }

    #[inline(never)]
    fn waits_for(&self, awaited: Awaited) {
        self.trace();
        for place in &mut self.outcome.borrow_mut().waits {
            if *place.get_or_insert(awaited) == awaited {
                break;
            }
        }
    }
}

/// Whether this thread is polling a seeded task.
#[inline]
pub(crate) fn is_on() -> bool {
    with(|_| ()).is_some()
}

/// Whether an await point may have to yield, though it is ready.
#[inline]
pub(crate) fn may_stop() -> bool {
    matches!(with(|step| step.stop.get()), Some(Stop::Allowed | Stop::Stopped(_)))
}

/// Whether an await point has to return `Pending`. If so, `cx` has been woken.
#[inline]
pub(crate) fn stops(cx: &Context<'_>) -> bool {
    with(|step| step.stops(cx.waker(), step.actor.plan.yields)) == Some(true)
}

/// As [`stops`], before a lock that is free. A task that asks for a lock expects to be ahead of
/// those that ask later, so this yields only on the way from one lock to another.
#[inline]
pub(crate) fn stops_before_lock(cx: &Context<'_>, lock: usize) -> bool {
    let is_between = |step: &Step<'_>| step.released.take().is_some_and(|last| last != lock);
    with(|step| is_between(step) && step.stops(cx.waker(), BETWEEN_LOCKS)) == Some(true)
}

/// Whether a future that has just returned `Pending` may have been made to. If so, its caller has to
/// return `Pending` too, before it looks at another future.
#[inline]
pub(crate) fn has_stopped(cx: &Context<'_>) -> bool {
    with(|step| matches!(step.stop.get(), Stop::Stopped(_)) && step.stops(cx.waker(), 0))
        == Some(true)
}

/// The branch at which a `select!` begins. A run that is being shrunk has to name each such choice,
/// since one poll less would shift all the later draws.
#[inline]
pub(crate) fn first_branch(drawn: u32, count: u32) -> u32 {
    let choose = |step: &Step<'_>| {
        step.run().filter(|run| run.keeps(Kind::Select))?;
        let usual = step.position().usual_branch(count);
        let chosen = step.departs(Kind::Select, (drawn != usual).then_some(drawn));
        Some(chosen.unwrap_or(usual) % count)
    };
    with(choose).flatten().unwrap_or(drawn)
}

/// Notes that `awaited` has returned `Pending`.
#[inline]
pub(crate) fn waits_for(awaited: Awaited) {
    with(|step| step.waits_for(awaited));
}

/// Notes where the task asks to let others run.
#[inline]
pub(crate) fn note_yield() {
    with(|step| {
        step.trace();
        let site = step.site();
        step.actor.trail.with(|trail| trail.yielded = Some(site));
    });
}
