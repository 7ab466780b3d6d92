//! The one mechanism under every signal stream: a count of arrivals, and how much of it was seen.
//!
//! Listeners belong to the process, not to a runtime.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll, Waker};

use crate::engine::coop;
use crate::sys::per_process::PerProcess;

pub(super) struct Asleep {
    arrivals: Arc<AtomicUsize>,
    seen: usize,
    waker: Waker,
}

#[derive(Debug)]
pub(super) struct Listener {
    arrivals: Arc<AtomicUsize>,
    seen: usize,
    /// Its address tells this listener from the others, also in a child of `fork`.
    key: Box<u8>,
}

impl Listener {
    /// Listens for the arrivals from now on.
    pub(super) fn new(arrivals: Arc<AtomicUsize>) -> Self {
        let seen = arrivals.load(Ordering::SeqCst);
        Self { arrivals, seen, key: Box::new(0) }
    }

    fn key(&self) -> usize {
        (&raw const *self.key).addr()
    }

    /// Is ready once for all the arrivals since it last was.
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        coop::awaiting(coop::Awaited::Event("a signal"), cx, |cx| {
            if self.catch_up() {
                return Poll::Ready(());
            }
            let (arrivals, waker) = (self.arrivals.clone(), cx.waker().clone());
            let earlier = waiters().insert(self.key(), Asleep { arrivals, seen: self.seen, waker });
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
        let waiter = waiters().remove(&self.key());
        drop(waiter);
    }
}

/// Wakes the listeners whose signal has arrived.
pub(super) fn wake_due() {
    wake_if(|waiter| waiter.arrivals.load(Ordering::SeqCst) != waiter.seen);
}

pub(super) fn wake_if(due: fn(&Asleep) -> bool) {
    let woken: Vec<_> = {
        let mut waiters = waiters();
        let keys: Vec<_> = waiters.iter().filter(|(_, w)| due(w)).map(|(key, _)| *key).collect();
        keys.iter().filter_map(|key| waiters.remove(key)).collect()
    };
    for waiter in woken {
        // One waker's panic must not cost the others their signal.
        crate::sys::panic::contain(|| waiter.waker.wake());
    }
}

fn waiters() -> MutexGuard<'static, BTreeMap<usize, Asleep>> {
    static WAITERS: PerProcess<Mutex<BTreeMap<usize, Asleep>>> = PerProcess::new();

    WAITERS.get_or_init(Mutex::default).lock().unwrap_or_else(PoisonError::into_inner)
}
