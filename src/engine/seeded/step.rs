//! One poll of a seeded task, with its forced yields and spurious wakes.
//!
//! A forced yield is like a budget that has run out: once a step has *stopped*, each later await
//! point is pending too, and `select!`, `join!` and `timeout` look at nothing more. So no later
//! branch gets ahead of one that was ready.
//!
//! Code that polls by hand expects a ready future to say so. It is told from a combinator, which has
//! wakers of its own too, by this: a combinator keeps the task's waker before it polls. To see that,
//! each step has a waker of its own.

#![allow(unsafe_code)]

use std::backtrace::Backtrace;
use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::{ptr, thread};

use super::Awaited;
use super::actor::{Actor, End, Outcome};
use super::plan::thinned;
use super::run::Run;
use crate::engine::context::{self, Scoped};
use crate::engine::random::Sequence;

/// After so many steps in a row that the seed has cut short or repeated, one is left alone. That
/// lets a timeout fire, and a runtime fall idle.
const LONGEST_STREAK: u8 = 8;

/// Code that polls a stopped step this often is waiting in a loop, and is let through.
const MOST_REFUSALS: u8 = 32;

pub(super) struct Step<'a> {
    pub(super) actor: &'a Arc<Actor>,
    /// How many steps the run has taken before.
    number: u64,
    waker: &'a Arc<StepWaker>,
    dice: Cell<Sequence>,
    stop: Cell<Stop>,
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

struct StepWaker(Waker);

impl Wake for StepWaker {
    fn wake(self: Arc<Self>) {
        self.0.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.0.wake_by_ref();
    }
}

/// Lends `f` the innermost step on this thread's stack, if there is one.
#[inline(always)]
pub(super) fn with<R>(f: impl for<'a> FnOnce(&Step<'a>) -> R) -> Option<R> {
    let step: *const Step<'_> = context::with(|thread| thread.step.get()).cast();
    // SAFETY: the slot is set only while `Actor::step` runs, further up this thread's stack, and
    // borrows the step. `f` works for any `'a`, so it learns nothing from the one here.
    if step.is_null() { None } else { Some(f(unsafe { &*step })) }
}

impl Actor {
    /// Runs `poll` as one step, with a waker that passes on to that of `cx`.
    pub(crate) fn step(
        self: &Arc<Self>,
        cx: &Context<'_>,
        poll: &mut dyn FnMut(&mut Context<'_>) -> Poll<()>,
    ) {
        let shared = Arc::new(StepWaker(cx.waker().clone()));
        let waker = Waker::from(Arc::clone(&shared));
        let running = Running::begin(self, &shared);
        context::with(|thread| {
            let _step = Scoped::set(&thread.step, ptr::from_ref(&running.step).cast());
            running.step.end(poll(&mut Context::from_waker(&waker)).is_ready());
        });
    }
}

/// Records its step when it is dropped, so also after a panic.
struct Running<'a> {
    step: Step<'a>,
    run: Option<Arc<Run>>,
}

impl<'a> Running<'a> {
    fn begin(actor: &'a Arc<Actor>, waker: &'a Arc<StepWaker>) -> Self {
        let (mut dice, streak, run) = actor.state.with(|state| {
            state.last = None;
            (state.dice, state.streak, state.membership.as_ref().map(|(run, _)| Arc::clone(run)))
        });
        let run = run.or_else(|| Run::admit(actor));
        let number = run.as_ref().map_or(0, |run| run.begin_step(&mut dice));
        let step = Step {
            actor,
            number,
            waker,
            dice: Cell::new(dice),
            stop: Cell::new(if streak < LONGEST_STREAK { Stop::Allowed } else { Stop::Forbidden }),
            released: Cell::new(None),
            outcome: RefCell::default(),
        };
        Self { step, run }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let (actor, outcome) = (self.step.actor, self.step.outcome.take());
        if let Some(run) = &self.run {
            run.record(&actor.who, outcome.clone());
        }
        actor.state.with(|state| {
            let is_forced = matches!(outcome.end, End::MadeToYield | End::WokenSpuriously);
            state.streak = if is_forced { state.streak + 1 } else { 0 };
            (state.dice, state.last) = (self.step.dice.get(), Some(outcome));
        });
    }
}

impl Step<'_> {
    fn end(&self, is_ready: bool) {
        let end = match self.stop.get() {
            _ if is_ready => End::Finished,
            Stop::Stopped(_) => End::MadeToYield,
            _ if context::with(|thread| thread.yielded.get()) => End::Yielded,
            Stop::Allowed if self.one_in(self.actor.plan.spurious_wakes) => {
                self.waker.0.wake_by_ref();
                End::WokenSpuriously
            }
            _ => End::Waited,
        };
        self.outcome.borrow_mut().end = end;
    }

    pub(super) fn draw<R>(&self, f: impl FnOnce(&mut Sequence) -> R) -> R {
        let mut dice = self.dice.get();
        let result = f(&mut dice);
        self.dice.set(dice);
        result
    }

    pub(super) fn one_in(&self, rate: u32) -> bool {
        self.draw(|dice| dice.one_in(thinned(rate, self.number)))
    }

    /// Whether a future that is polled with `waker` is polled on behalf of the task.
    pub(super) fn is_behind(&self, waker: &Waker) -> bool {
        // One count is the step's own, and one is that of the waker in its `Context`.
        let is_kept = || Arc::strong_count(self.waker) > 2;
        // A waker without data, such as the no-op one, belongs to no combinator.
        waker.data() == Arc::as_ptr(self.waker).cast() || (!waker.data().is_null() && is_kept())
    }

    #[inline(never)]
    fn stops(&self, waker: &Waker) -> bool {
        let is_constrained = || context::with(|thread| thread.budget.get() != u8::MAX);
        if !self.is_behind(waker) || !is_constrained() || thread::panicking() {
            return false;
        }
        self.stop.set(match self.stop.get() {
            Stop::Allowed if self.one_in(self.actor.plan.yields) => Stop::Stopped(0),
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
        if self.actor.plan.traces && self.outcome.borrow().stack.is_none() {
            self.outcome.borrow_mut().stack = Some(Arc::new(Backtrace::force_capture()));
        }
    }

    #[inline(never)]
    fn waits_for(&self, awaited: Awaited) {
        self.trace();
        let waits = &mut self.outcome.borrow_mut().waits;
        if let Some(place) = waits.iter_mut().find(|place| place.is_none_or(|it| it == awaited)) {
            *place = Some(awaited);
        }
    }
}

/// Whether this thread is polling a seeded task.
#[inline]
pub(crate) fn is_on() -> bool {
    with(|_| ()).is_some()
}

/// Whether an await point has to return `Pending`. If so, `cx` has been woken.
#[inline]
pub(crate) fn stops(cx: &Context<'_>) -> bool {
    with(|step| step.stops(cx.waker())) == Some(true)
}

/// As [`stops`], before a lock that is free. A task that asks for a lock expects to be ahead of
/// those that ask later, so this yields only on the way from one lock to another.
#[inline]
pub(crate) fn stops_before_lock(cx: &Context<'_>, lock: usize) -> bool {
    let is_between = |step: &Step<'_>| step.released.take().is_some_and(|last| last != lock);
    with(|step| is_between(step) && step.stops(cx.waker())) == Some(true)
}

/// Whether a future that has just returned `Pending` may have been made to. If so, its caller has to
/// return `Pending` too, before it looks at another future.
#[inline]
pub(crate) fn has_stopped(cx: &Context<'_>) -> bool {
    with(|step| matches!(step.stop.get(), Stop::Stopped(_)) && step.stops(cx.waker())) == Some(true)
}

/// Notes that `awaited` has returned `Pending`.
#[inline]
pub(crate) fn waits_for(awaited: Awaited) {
    with(|step| step.waits_for(awaited));
}
