//! Blocking a thread on a future, and whether this thread may do that.

use std::cell::Cell;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use super::context::Scoped;
use super::coop::{self, Budget};
use crate::sys::parker::Parker;

/// Whether this thread is polling futures for a runtime, as far as that bears on blocking it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum AsyncContext {
    /// It is not, so it may block.
    Outside,
    /// It is, but the runtime can do without it.
    Replaceable,
    /// It polls futures that no other thread can.
    Irreplaceable,
}

thread_local!(static CURRENT: Cell<AsyncContext> = const { Cell::new(AsyncContext::Outside) });

impl AsyncContext {
    #[inline]
    pub(crate) fn current() -> Self {
        CURRENT.get()
    }

    /// Has the thread be in this context while `f` runs.
    #[inline]
    pub(crate) fn scope<R>(self, f: impl FnOnce() -> R) -> R {
        crate::sys::local::with(&CURRENT, |current| {
            let _context = Scoped::set(current, self);
            f()
        })
    }
}

/// Polls `future` on this thread, which parks between the polls.
pub(crate) fn until_ready<F: Future>(mut future: Pin<&mut F>) -> F::Output {
    thread_local!(static SPARE: Cell<Option<Arc<Parker>>> = const { Cell::new(None) });

    // A waker that outlives the call can only cause a needless poll in a later one.
    let parker = SPARE.try_with(Cell::take).ok().flatten().unwrap_or_default();
    let waker = Waker::from(Arc::clone(&parker));
    loop {
        let poll = || future.as_mut().poll(&mut Context::from_waker(&waker));
        if let (Poll::Ready(output), _) = coop::run_poll(waker.data().addr(), Budget::FULL, poll) {
            _ = SPARE.try_with(|spare| spare.set(Some(parker)));
            return output;
        }
        parker.park(None);
    }
}
