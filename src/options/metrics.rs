//! The numbers that `RuntimeMetrics` reads in any build. `per_task` has the rest.

#[cfg(target_has_atomic = "64")]
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

#[cfg(not(target_has_atomic = "64"))]
use portable_atomic::AtomicU64;

/// A number that any thread may read. It orders nothing.
#[derive(Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    #[inline]
    pub(crate) fn get(&self) -> u64 {
        self.0.load(Relaxed)
    }

    #[inline]
    pub(super) fn set(&self, value: u64) {
        self.0.store(value, Relaxed);
    }

    /// For a counter that one thread writes at a time. It needs no atomic instruction.
    #[inline]
    pub(super) fn add(&self, amount: u64) {
        self.set(self.get().wrapping_add(amount));
    }

    /// Adds one to a counter that several threads may write at once.
    #[cfg(tokio_unstable)]
    #[inline]
    pub(super) fn count_shared(&self) {
        self.0.fetch_add(1, Relaxed);
    }
}

/// Only the thread that has the worker's core writes these.
#[derive(Default)]
pub(crate) struct WorkerCounts {
    /// Odd while the worker is parked.
    pub(crate) parks_and_unparks: Counter,
    pub(crate) busy_nanos: Counter,
    pub(crate) steals: Counter,
    pub(crate) stolen_tasks: Counter,
    pub(crate) overflows: Counter,
}

/// Listens to one reactor.
#[cfg(tokio_unstable)]
#[derive(Default)]
pub(crate) struct ReactorCounts {
    pub(crate) added: Counter,
    pub(crate) removed: Counter,
    pub(crate) events: Counter,
    pub(super) last_batch: Counter,
}

/// Only the unstable API reads a reactor's counts.
#[cfg(not(tokio_unstable))]
#[derive(Default)]
pub(crate) struct ReactorCounts {}

impl ReactorCounts {
    #[inline]
    pub(crate) fn source_added(&self) {
        #[cfg(tokio_unstable)]
        self.added.count_shared();
    }

    #[inline]
    pub(crate) fn source_removed(&self) {
        #[cfg(tokio_unstable)]
        self.removed.count_shared();
    }

    /// One thread at a time takes events.
    #[inline]
    pub(crate) fn took_batch(&self, _events: usize) {
        #[cfg(tokio_unstable)]
        {
            self.events.add(_events as u64);
            self.last_batch.set(_events as u64);
        }
    }
}
