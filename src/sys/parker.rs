//! Putting a thread to sleep until another one calls.

use std::sync::PoisonError;
use std::task::Wake;
use std::time::Instant;

#[cfg(all(test, loom))]
use loom::sync::{Condvar, Mutex};
#[cfg(not(all(test, loom)))]
use std::sync::{Condvar, Mutex};

use super::wait_word::WaitWord;

/// One thread at a time parks, and any thread unparks. An unpark is kept until the next park.
///
/// Unlike `thread::park`, it belongs to no thread and shares its token with no other code.
#[derive(Default)]
pub(crate) struct Parker {
    word: WaitWord<()>,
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
            let is_notified = self.word.end();
            if !is_notified {
                super::time::model::advance_to(deadline);
            }
            return is_notified;
        }
        if self.word.is_notified() {
            return self.word.end();
        }
        let mut guard = self.lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.word.begin(());
        while !self.word.is_notified() {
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
        self.word.end()
    }

    pub(crate) fn unpark(&self) {
        if self.word.notify().is_some() {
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
