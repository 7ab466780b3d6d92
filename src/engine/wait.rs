//! The wait under the `blocking_*` methods.

use std::pin::pin;

use super::park::{self, AsyncContext};

/// Blocks the thread until `future` completes.
///
/// # Panics
///
/// Where that would stall a runtime: see [`super::runtime::may_nest`].
#[track_caller]
pub(crate) fn block_on<F: Future>(future: F) -> F::Output {
    let future = pin!(future);
    let wait = || {
        #[cfg(feature = "__engine")]
        let _bridge = super::runtime::Bridge::begin();
        park::until_ready(future)
    };
    #[cfg(feature = "__engine")]
    if AsyncContext::current() != AsyncContext::Outside {
        assert!(
            super::runtime::may_nest(),
            "Cannot block the current thread from within a runtime. This happens because a \
             function attempted to block the current thread while the thread is being used to \
             drive asynchronous tasks."
        );
        return super::runtime::wait_nested(wait);
    }
    wait()
}
