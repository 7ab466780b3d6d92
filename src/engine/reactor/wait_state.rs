//! Decides which notifications have to enter the kernel.

use crate::sys::sync::atomic::{AtomicU8, Ordering};

const RUNNING: u8 = 0;
const WAITING: u8 = 1;
const NOTIFIED: u8 = 2;

/// Whether a thread is blocked in the poller, and whether it has been notified.
///
/// Every change is a swap, so the end of a wait sees what was written before any notification that
/// it uses up.
pub(super) struct WaitState(AtomicU8);

impl WaitState {
    pub(super) fn new() -> Self {
        Self(AtomicU8::new(RUNNING))
    }

    /// Returns whether a thread is blocked, and it falls to the caller to wake it.
    #[inline]
    pub(super) fn notify(&self) -> bool {
        self.0.swap(NOTIFIED, Ordering::AcqRel) == WAITING
    }

    /// Returns whether the caller may block: not if it has been notified since the last wait.
    #[inline]
    pub(super) fn begin_wait(&self) -> bool {
        self.0.compare_exchange(RUNNING, WAITING, Ordering::AcqRel, Ordering::Acquire).is_ok()
    }

    #[inline]
    pub(super) fn end_wait(&self) {
        self.0.swap(RUNNING, Ordering::AcqRel);
    }
}
