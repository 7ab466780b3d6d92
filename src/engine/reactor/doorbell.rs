//! Decides which notifications have to enter the kernel.

use crate::sys::sync::atomic::{AtomicU8, Ordering};

const QUIET: u8 = 0;
const WAITING: u8 = 1;
const RUNG: u8 = 2;

/// Every change is a swap, so the end of a wait sees what was written before any ring that it uses
/// up.
pub(super) struct Doorbell(AtomicU8);

impl Doorbell {
    pub(super) fn new() -> Self {
        Self(AtomicU8::new(QUIET))
    }

    /// Returns whether a thread is blocked, and it falls to the caller to wake it.
    #[inline]
    pub(super) fn ring(&self) -> bool {
        self.0.swap(RUNG, Ordering::AcqRel) == WAITING
    }

    /// Returns whether the caller may block: not if the bell has rung since the last wait.
    #[inline]
    pub(super) fn begin_wait(&self) -> bool {
        self.0.compare_exchange(QUIET, WAITING, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }

    #[inline]
    pub(super) fn end_wait(&self) {
        self.0.swap(QUIET, Ordering::AcqRel);
    }
}
