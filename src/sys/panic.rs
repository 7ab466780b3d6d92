//! Catching panics, where the platform can.

use alloc::boxed::Box;
use core::any::Any;

/// The value that a panic carries.
pub(crate) type Payload = Box<dyn Any + Send + 'static>;

/// Runs `f`, and returns the payload if it panics. Without std, panics are not caught.
#[inline]
pub(crate) fn catch<T>(f: impl FnOnce() -> T) -> Result<T, Payload> {
    #[cfg(feature = "std")]
    return std::panic::catch_unwind(std::panic::AssertUnwindSafe(f));
    #[cfg(not(feature = "std"))]
    return Ok(f());
}

/// Runs `f` where a panic has nobody to go to. The panic hook has reported it by then.
#[inline]
pub(crate) fn contain(f: impl FnOnce()) {
    if let Err(payload) = catch(f) {
        discard(payload);
    }
}

/// The payload is user code too, and may panic in its destructor.
#[cold]
pub(crate) fn discard(payload: Payload) {
    if let Err(second) = catch(|| drop(payload)) {
        core::mem::forget(second);
    }
}

/// Goes on with a panic that [`catch`] has caught.
pub(crate) fn resume(_payload: Payload) {
    #[cfg(feature = "std")]
    std::panic::resume_unwind(_payload);
}
