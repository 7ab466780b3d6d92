//! Which registry a new timer goes to.

use super::Timer;
#[cfg(feature = "portable")]
use crate::engine::hosted;
#[cfg(feature = "std")]
use crate::engine::{runtime, settings};

impl Timer {
    /// A timer of the runtime or pool that this thread is working for, or else of the one for
    /// everybody.
    #[cfg(feature = "std")]
    #[track_caller]
    pub(crate) fn here() -> Self {
        let entered = runtime::with_entered(|entered| {
            let runtime = entered?;
            let allowed = runtime.drivers().time || !settings::strict();
            Some(allowed.then(|| runtime.poller().timers().timer()))
        });
        if let Some(timer) = entered {
            return timer.expect(
                "A Tokio 1.x context was found, but timers are disabled. Call `enable_time` on the \
                 runtime builder to enable timers.",
            );
        }
        #[cfg(feature = "portable")]
        if hosted::installed().is_some() || crate::engine::pool::CurrentWorker::index().is_some() {
            return hosted::timers().timer();
        }
        runtime::current().poller().timers().timer()
    }

    /// A timer of the one registry that there is without std.
    #[cfg(not(feature = "std"))]
    #[track_caller]
    pub(crate) fn here() -> Self {
        hosted::timers().timer()
    }

    /// A timer that belongs to the runtime in which it was made, not the one that first polls it,
    /// where the difference shows: in strict mode, and under a clock that has been paused.
    #[inline]
    #[track_caller]
    pub(crate) fn here_if_early() -> Option<Self> {
        #[cfg(feature = "std")]
        if settings::strict()
            || (super::Clock::any_was_paused()
                && runtime::with_entered(|entered| entered.is_some()))
        {
            return Some(Self::here());
        }
        None
    }

    /// Whether deadlines are rounded up to the millisecond, as tokio's are.
    #[inline]
    pub(crate) fn is_coarse(&self) -> bool {
        #[cfg(feature = "std")]
        return settings::strict() || self.clock().is_paused();
        #[cfg(not(feature = "std"))]
        return false;
    }
}
