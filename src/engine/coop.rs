//! The cooperative budget.
//!
//! A task whose resources are always ready would never return to its worker. So each poll of a task
//! may complete a fixed number of operations, after which every resource reports `Pending` once.

use core::task::{Context, Poll};

use super::context::{self, Scoped};
use crate::sys::panic;

/// How many operations the running task may still complete in this poll.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Budget(u8);

impl Budget {
    pub(crate) const FULL: Self = Self(128);
    pub(crate) const UNLIMITED: Self = Self(u8::MAX);
    const SPENT: Self = Self(0);
}

/// Whether the running task may complete another operation.
#[inline]
pub(crate) fn has_budget() -> bool {
    context::with(|thread| thread.budget.get() != Budget::SPENT)
}

/// Is ready if the running task has budget left, and yields otherwise. Spends nothing.
#[inline]
pub(crate) fn poll_budget(cx: &Context<'_>) -> Poll<()> {
    if has_budget() {
        return Poll::Ready(());
    }
    yield_turn(cx);
    Poll::Pending
}

/// Counts one completed operation, and returns the budget as it was.
#[inline]
pub(crate) fn spend() -> Budget {
    context::with(|thread| {
        let before = thread.budget.get();
        if before != Budget::UNLIMITED {
            thread.budget.set(Budget(before.0.saturating_sub(1)));
        }
        before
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
    context::with(|thread| thread.budget.replace(budget))
}

/// Runs `f` with `budget`, and then restores the earlier one.
#[inline]
pub(crate) fn with_budget<T>(budget: Budget, f: impl FnOnce() -> T) -> T {
    context::with(|thread| {
        let _budget = Scoped::set(&thread.budget, budget);
        f()
    })
}

/// Asks for the task to be polled again, once other tasks, timers and I/O have had a turn.
#[inline]
pub(crate) fn yield_turn(cx: &Context<'_>) {
    context::with(|thread| thread.yielded.set(true));
    // A yield stands for a later wake, whose panic would not be the task's either.
    panic::contain(|| cx.waker().wake_by_ref());
}
