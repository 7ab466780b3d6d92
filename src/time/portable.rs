//! The clock, for a program that brings its own.

use alloc::vec::Vec;
use core::task::Waker;
use core::time::Duration;

use super::error::SetClockError;
use crate::engine::runtime::hosted;

/// Supplies the clock: `nanoseconds` since any fixed moment, never running backwards.
///
/// Only the final binary calls this, once, before the first timer or [`Instant`](super::Instant).
/// The function is called from every thread or interrupt handler that uses either.
///
/// # Errors
///
/// If there is a clock already. With std there always is.
pub fn set_clock(nanoseconds: fn() -> u64) -> Result<(), SetClockError> {
    #[cfg(not(feature = "std"))]
    if crate::sys::time::set_clock(nanoseconds) {
        return Ok(());
    }
    let _ = nanoseconds;
    Err(SetClockError(()))
}

/// Fires the timers of [portable pools](crate::portable::Pool) that are due, and returns the time
/// until it should be called again. `None` means that no timer is armed.
///
/// A worker inside `run` or `block_on` does this itself. A main loop calls it before it sleeps.
pub fn poll() -> Option<Duration> {
    let mut woken = Vec::new();
    let next = hosted::poll_timers(&mut woken);
    woken.into_iter().for_each(Waker::wake);
    next
}
