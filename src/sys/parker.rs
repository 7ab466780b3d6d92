//! Putting a thread to sleep until another one calls.

use std::sync::PoisonError;
use std::task::Wake;
use std::time::Instant;

#[cfg(all(test, loom))]
use loom::sync::{Condvar, Mutex};
#[cfg(not(all(test, loom)))]
use std::sync::{Condvar, Mutex};

use super::sync::atomic::AtomicU8;
use super::sync::atomic::Ordering::{AcqRel, Acquire};

const EMPTY: u8 = 0;
const PARKED: u8 = 1;
const NOTIFIED: u8 = 2;

/// One thread at a time parks, and any thread unparks. An unpark is kept until the next park.
///
/// Unlike `thread::park`, it belongs to no thread and shares its token with no other code.
#[derive(Default)]
pub(crate) struct Parker {
    state: AtomicU8,
    lock: Mutex<()>,
    changed: Condvar,
}

impl Parker {
    /// Waits for an unpark or for `deadline`, and tells whether it was an unpark.
    pub(crate) fn park(&self, deadline: Option<Instant>) -> bool {
        #[cfg(all(test, loom))]
        if let Some(deadline) = deadline {
            // loom has no timeouts. The other threads get their chance, and then the time is up.
            loom::thread::yield_now();
            let is_notified = self.state.swap(EMPTY, AcqRel) == NOTIFIED;
            if !is_notified {
                super::time::model::advance_to(deadline);
            }
            return is_notified;
        }
        if self.state.compare_exchange(NOTIFIED, EMPTY, Acquire, Acquire).is_ok() {
            return true;
        }
        let mut guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = self.state.compare_exchange(EMPTY, PARKED, Acquire, Acquire);
        while self.state.load(Acquire) == PARKED {
            guard = match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
                None => self.changed.wait(guard).unwrap_or_else(PoisonError::into_inner),
                Some(None) => break,
                // No other thread can unpark us, and on Rust 1.85 the timed wait panics.
                Some(Some(left))
                    if cfg!(all(target_family = "wasm", not(target_feature = "atomics"))) =>
                {
                    std::thread::sleep(left);
                    guard
                }
                Some(Some(left)) => {
                    self.changed.wait_timeout(guard, left).unwrap_or_else(PoisonError::into_inner).0
                }
            };
        }
        self.state.swap(EMPTY, AcqRel) == NOTIFIED
    }

    pub(crate) fn unpark(&self) {
        if self.state.swap(NOTIFIED, AcqRel) == PARKED {
            // The waiter holds the lock until it is inside the condition variable.
            drop(self.lock.lock());
            self.changed.notify_one();
        }
    }
}

impl Wake for Parker {
    fn wake(self: std::sync::Arc<Self>) {
        self.unpark();
    }

    fn wake_by_ref(self: &std::sync::Arc<Self>) {
        self.unpark();
    }
}
