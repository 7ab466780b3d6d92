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

const QUIET: u8 = 0;
const AWAITED: u8 = 1;
const RUNG: u8 = 2;

/// One thread at a time waits, and any thread rings. A ring is kept until the next wait.
///
/// Unlike `thread::park`, it belongs to no thread and shares its token with no other code.
#[derive(Default)]
pub(crate) struct Bell {
    state: AtomicU8,
    lock: Mutex<()>,
    changed: Condvar,
}

impl Bell {
    /// Waits for a ring or for `deadline`, and tells whether it was a ring.
    pub(crate) fn wait(&self, deadline: Option<Instant>) -> bool {
        if self.state.compare_exchange(RUNG, QUIET, Acquire, Acquire).is_ok() {
            return true;
        }
        let mut guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        let _ = self.state.compare_exchange(QUIET, AWAITED, Acquire, Acquire);
        while self.state.load(Acquire) == AWAITED {
            guard = match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
                None => self.changed.wait(guard).unwrap_or_else(PoisonError::into_inner),
                Some(None) => break,
                Some(Some(left)) => {
                    self.changed.wait_timeout(guard, left).unwrap_or_else(PoisonError::into_inner).0
                }
            };
        }
        self.state.swap(QUIET, AcqRel) == RUNG
    }

    pub(crate) fn ring(&self) {
        if self.state.swap(RUNG, AcqRel) == AWAITED {
            // The waiter holds the lock until it is inside the condition variable.
            drop(self.lock.lock());
            self.changed.notify_one();
        }
    }
}

impl Wake for Bell {
    fn wake(self: std::sync::Arc<Self>) {
        self.ring();
    }

    fn wake_by_ref(self: &std::sync::Arc<Self>) {
        self.ring();
    }
}
