//! The numbers that metrics are read from.

use crate::sys::sync::atomic::AtomicU64;
use crate::sys::sync::atomic::Ordering::Relaxed;

/// A number that any thread may read. It orders nothing.
#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub(crate) fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    /// For a counter that one thread writes at a time. It needs no atomic instruction.
    #[inline]
    pub(crate) fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    /// Adds one to a counter that several threads may write at once.
    #[cfg(tokio_unstable)]
    #[inline]
    pub(crate) fn count_shared(&self) {
        self.0.fetch_add(1, Relaxed);
    }
}
