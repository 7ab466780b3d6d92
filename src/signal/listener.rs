//! The one mechanism under every signal stream: a count of arrivals, and how much of it was seen.
//!
//! Listeners belong to the process, not to a runtime.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use slab::Slab;

use crate::engine::coop;

static WAITERS: Mutex<Slab<Option<Waiter>>> = Mutex::new(Slab::new());

pub(super) struct Waiter {
    arrivals: Arc<AtomicUsize>,
    seen: usize,
    waker: Waker,
}

#[derive(Debug)]
pub(super) struct Listener {
    arrivals: Arc<AtomicUsize>,
    seen: usize,
    /// The place in `WAITERS`.
    index: usize,
}

impl Listener {
    /// Listens for the arrivals from now on.
    pub(super) fn new(arrivals: Arc<AtomicUsize>) -> Self {
        let seen = arrivals.load(Ordering::SeqCst);
        Self { arrivals, seen, index: waiters().insert(None) }
    }

    /// Is ready once for all the arrivals since it last was.
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        coop::budgeted(cx, |cx| {
            if self.catch_up() {
                return Poll::Ready(());
            }
            let (arrivals, waker) = (self.arrivals.clone(), cx.waker().clone());
            let earlier =
                waiters()[self.index].replace(Waiter { arrivals, seen: self.seen, waker });
            drop(earlier);
            if self.catch_up() { Poll::Ready(()) } else { Poll::Pending }
        })
    }

    fn catch_up(&mut self) -> bool {
        let now = self.arrivals.load(Ordering::SeqCst);
        std::mem::replace(&mut self.seen, now) != now
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let waiter = waiters().remove(self.index);
        drop(waiter);
    }
}

/// Wakes the listeners whose signal has arrived.
pub(super) fn wake_due() {
    wake_if(|waiter| waiter.arrivals.load(Ordering::SeqCst) != waiter.seen);
}

pub(super) fn wake_if(due: fn(&Waiter) -> bool) {
    let mut woken = Vec::new();
    for (_, place) in waiters().iter_mut() {
        if let Some(waiter) = place.take_if(|waiter| due(waiter)) {
            woken.push(waiter);
        }
    }
    for waiter in woken {
        // One waker's panic must not cost the others their signal.
        crate::sys::panic::contain(|| waiter.waker.wake());
    }
}

fn waiters() -> MutexGuard<'static, Slab<Option<Waiter>>> {
    WAITERS.lock().unwrap_or_else(PoisonError::into_inner)
}
