//! Counting the senders of a channel.

use crate::sys::sync::atomic::AtomicUsize;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed};

/// How many strong and weak senders there are. Each also holds an `Arc`, which rules out overflow.
pub(super) struct SenderCount {
    strong: AtomicUsize,
    weak: AtomicUsize,
}

impl SenderCount {
    /// Starts with one strong sender.
    pub(super) fn new() -> Self {
        Self { strong: AtomicUsize::new(1), weak: AtomicUsize::new(0) }
    }

    pub(super) fn strong(&self) -> usize {
        self.strong.load(Acquire)
    }

    pub(super) fn weak(&self) -> usize {
        self.weak.load(Acquire)
    }

    #[inline]
    pub(super) fn add_strong(&self) {
        self.strong.fetch_add(1, Relaxed);
    }

    /// Adds a strong sender, unless the last one has gone.
    pub(super) fn upgrade(&self) -> bool {
        self.strong.fetch_update(AcqRel, Acquire, |count| (count > 0).then(|| count + 1)).is_ok()
    }

    /// Returns whether that was the last one.
    #[inline]
    pub(super) fn remove_strong(&self) -> bool {
        self.strong.fetch_sub(1, AcqRel) == 1
    }

    pub(super) fn add_weak(&self) {
        self.weak.fetch_add(1, Relaxed);
    }

    pub(super) fn remove_weak(&self) {
        self.weak.fetch_sub(1, AcqRel);
    }
}
