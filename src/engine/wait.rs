//! Blocking a thread on a future, and what that means inside a runtime.

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use super::context::{self, Scoped};
use super::coop::Budget;
use crate::sys::bell::Bell;

/// What this thread is doing for a runtime, as far as that bears on blocking it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Duty {
    /// Nothing, so it may block.
    Free,
    /// It polls futures, but the runtime can do without it.
    Replaceable,
    /// It polls futures that no other thread can.
    Irreplaceable,
}

thread_local!(static DUTY: Cell<Duty> = const { Cell::new(Duty::Free) });

impl Duty {
    pub(crate) fn current() -> Self {
        DUTY.get()
    }

    /// Has the thread be on this duty while `f` runs.
    pub(crate) fn scope<R>(self, f: impl FnOnce() -> R) -> R {
        DUTY.with(|duty| {
            let _duty = Scoped::set(duty, self);
            f()
        })
    }
}

/// Blocks the thread until `future` completes, for the `blocking_*` methods.
///
/// # Panics
///
/// Where that would stall a runtime: see [`super::runtime::may_nest`].
#[track_caller]
pub(crate) fn block_on<F: Future>(future: F) -> F::Output {
    let future = pin!(future);
    #[cfg(feature = "__engine")]
    if Duty::current() != Duty::Free {
        assert!(
            super::runtime::may_nest(),
            "Cannot block the current thread from within a runtime. This happens because a \
             function attempted to block the current thread while the thread is being used to \
             drive asynchronous tasks."
        );
        return super::runtime::wait_nested(|| until_ready(future));
    }
    until_ready(future)
}

/// Polls `future` on this thread, which sleeps between the polls.
pub(crate) fn until_ready<F: Future>(mut future: Pin<&mut F>) -> F::Output {
    let bell = Arc::new(Bell::default());
    let waker = Waker::from(Arc::clone(&bell));
    loop {
        let poll = context::with(|thread| {
            #[cfg(feature = "__engine")]
            let _waker = Scoped::set(&thread.own_waker, waker.data());
            let _budget = Scoped::set(&thread.budget, Budget::FULL);
            let _yielded = Scoped::set(&thread.yielded, false);
            future.as_mut().poll(&mut Context::from_waker(&waker))
        });
        if let Poll::Ready(output) = poll {
            return output;
        }
        bell.wait(None);
    }
}
