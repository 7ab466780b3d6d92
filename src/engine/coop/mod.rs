//! The cooperative budget, and yielding.
//!
//! A task whose resources are always ready would never return to its worker. So each poll of a task
//! may complete a fixed number of operations, after which every resource reports `Pending`.

mod awaited;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(super) mod deferred;

use core::task::{Context, Poll, Waker};

pub(crate) use self::awaited::{Awaited, Label};
use super::context::{self, Scoped, ThreadContext};
use super::{chooser, listener};
use crate::sys::panic;

/// How many operations the running task may still complete in this poll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget(u8);

impl Budget {
    pub(crate) const FULL: Self = Self(128);
    pub(crate) const UNLIMITED: Self = Self(u8::MAX);
}

/// A poll may yield this often with wakers that are not the engine's, and have them woken at once.
/// That tells a `FuturesUnordered` to return. Code that goes on yielding is polling in a loop.
const PROMPT_WAKES: u32 = 128;

/// Whether the running task may complete another operation.
#[inline]
pub(crate) fn has_budget() -> bool {
    context::with(|thread| thread.budget.get() != 0)
}

/// Whether the running poll has a budget at all.
#[inline]
pub(crate) fn is_constrained() -> bool {
    context::with(|thread| Budget(thread.budget.get()) != Budget::UNLIMITED)
}

/// How many more operations this poll may complete, unless there is no limit.
#[inline]
pub(crate) fn budget_left() -> Option<u8> {
    context::with(|thread| {
        Some(thread.budget.get()).filter(|&left| Budget(left) != Budget::UNLIMITED)
    })
}

/// Is ready if an operation may go ahead, and has the task woken otherwise. Spends nothing.
#[inline]
pub(crate) fn poll_budget(cx: &Context<'_>) -> Poll<()> {
    core::task::ready!(listener::await_point(cx));
    poll_budget_only(cx)
}

/// As [`poll_budget`], for a future that polls others. A task dump goes on into those.
#[inline]
pub(crate) fn poll_budget_only(cx: &Context<'_>) -> Poll<()> {
    if has_budget() {
        return if chooser::stops(cx) { Poll::Pending } else { Poll::Ready(()) };
    }
    if !has_yielded() {
        listener::budget_ran_out();
    }
    yield_turn(cx);
    Poll::Pending
}

/// Counts one completed operation, and returns the budget as it was.
#[inline]
pub(crate) fn spend() -> Budget {
    spend_many(1)
}

/// Counts work that is worth so many operations, and returns the budget as it was.
#[inline]
pub(crate) fn spend_many(units: usize) -> Budget {
    context::with(|thread| {
        let before = Budget(thread.budget.get());
        if before != Budget::UNLIMITED {
            thread.budget.set(before.0.saturating_sub(units.try_into().unwrap_or(u8::MAX)));
        }
        before
    })
}

/// Whether an operation may complete without a look at its task's `Context`.
#[inline]
pub(crate) fn allows_shortcut() -> bool {
    has_budget() && !chooser::may_stop() && !listener::wants_await_points()
}

/// As [`budgeted`], for an operation that waits for `awaited` itself, not through another one.
#[inline]
pub(crate) fn awaiting<T>(
    awaited: Awaited,
    cx: &mut Context<'_>,
    operation: impl FnOnce(&mut Context<'_>) -> Poll<T>,
) -> Poll<T> {
    budgeted(cx, |cx| {
        let poll = operation(cx);
        if poll.is_pending() {
            chooser::waits_for(awaited);
        }
        poll
    })
}

/// Polls `operation` if there is budget for it, and counts it if it completes.
#[inline]
pub(crate) fn budgeted<T>(
    cx: &mut Context<'_>,
    operation: impl FnOnce(&mut Context<'_>) -> Poll<T>,
) -> Poll<T> {
    core::task::ready!(poll_budget(cx));
    let poll = operation(cx);
    if poll.is_ready() {
        spend();
    }
    poll
}

/// Sets the budget, and returns the one that it replaces.
#[inline]
pub(crate) fn replace(budget: Budget) -> Budget {
    context::with(|thread| Budget(thread.budget.replace(budget.0)))
}

/// Runs `f` with `budget`, and then restores the earlier one.
#[inline]
pub(crate) fn with_budget<T>(budget: Budget, f: impl FnOnce() -> T) -> T {
    context::with(|thread| {
        let _budget = Scoped::set(&thread.budget, budget.0);
        f()
    })
}

/// Runs `poll`, to which the engine passes the waker at `waker_address`. Also tells whether it
/// yielded.
#[inline]
pub(super) fn run_poll<T>(
    waker_address: usize,
    budget: Budget,
    poll: impl FnOnce() -> T,
) -> (T, bool) {
    context::with(|thread| {
        let _waker = Scoped::set(&thread.own_waker, waker_address);
        let _budget = Scoped::set(&thread.budget, budget.0);
        let _yielded = Scoped::set(&thread.yielded, false);
        let _yields = Scoped::set(&thread.foreign_yields, 0);
        let _wake = WakeDeferred;
        (poll(), thread.yielded.get())
    })
}

/// Runs `poll`, which lies inside [`run_poll`], with `waker` in the place of the engine's own. It has
/// to pass each wake on to that one.
pub(crate) fn poll_with_stand_in<T>(
    waker: &Waker,
    poll: impl FnOnce(&mut Context<'_>) -> Poll<T>,
) -> Poll<T> {
    context::with(|thread| {
        let _waker = Scoped::set(&thread.own_waker, waker.data().addr());
        let _wake = WakeDeferred;
        poll(&mut Context::from_waker(waker))
    })
}

struct WakeDeferred;

impl Drop for WakeDeferred {
    #[inline]
    fn drop(&mut self) {
        wake_deferred();
    }
}

/// Wakes what the running poll has deferred. Its future has returned.
#[inline]
pub(super) fn wake_deferred() {
    #[cfg(all(feature = "std", feature = "__engine"))]
    context::with(|thread| {
        if thread.foreign_yields.get() > PROMPT_WAKES {
            thread.foreign_yields.set(0);
            deferred::wake(thread);
        }
    });
}

/// Wakes `waker` when the running poll has ended, or now if there is none.
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) fn wake_after_poll(waker: &Waker) {
    let is_deferred = context::with(|thread| {
        if thread.own_waker.get() == 0 || is_own(waker) {
            return false;
        }
        thread.foreign_yields.set(thread.foreign_yields.get().max(PROMPT_WAKES + 1));
        deferred::defer(thread, waker)
    });
    if !is_deferred {
        waker.wake_by_ref();
    }
}

/// Whether the running poll has yielded.
#[inline]
pub(crate) fn has_yielded() -> bool {
    context::with(|thread| thread.yielded.get())
}

/// Whether the engine passed `waker` to the running poll.
#[inline]
pub(super) fn is_own(waker: &Waker) -> bool {
    is_waiting(waker) && context::with(|thread| thread.own_waker.get() == waker.data().addr())
}

/// Whether anybody waits for `waker`. One without data, such as the no-op one, only asks.
#[inline]
pub(crate) fn is_waiting(waker: &Waker) -> bool {
    !waker.data().is_null()
}

/// Asks for the task to be polled again, once other tasks, timers and I/O have had a turn.
#[inline]
pub(crate) fn yield_turn(cx: &Context<'_>) {
    let waker = cx.waker();
    let is_deferred = context::with(|thread| {
        thread.yielded.set(true);
        // The engine's own waker acts only once the poll has ended.
        thread.own_waker.get() != waker.data().addr() && defers(thread, waker)
    });
    if !is_deferred {
        // A yield stands for a later wake, whose panic would not be the task's either.
        panic::contain(|| waker.wake_by_ref());
    }
}

/// Counts a yield with a waker that is not the engine's, and tells whether its wake has to wait.
#[inline(never)]
fn defers(thread: &ThreadContext, waker: &Waker) -> bool {
    if Budget(thread.budget.get()) == Budget::UNLIMITED || !is_waiting(waker) {
        return false;
    }
    thread.foreign_yields.set(thread.foreign_yields.get().saturating_add(1));
    if thread.foreign_yields.get() <= PROMPT_WAKES {
        return false;
    }
    #[cfg(all(feature = "std", feature = "__engine"))]
    if deferred::defer(thread, waker) {
        return true;
    }
    // The poll cannot be made to end, so it has to be able to finish its work.
    thread.budget.set(Budget::FULL.0);
    false
}
