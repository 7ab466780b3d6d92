//! The monotonic clock: std's, or without std the one that the program has set.

use core::time::Duration;

#[cfg(feature = "std")]
pub(crate) use std::time::Instant;

#[cfg(not(feature = "std"))]
pub(crate) use self::supplied::{Instant, set_clock};

/// Whether [`Instant::now`] works.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn has_clock() -> bool {
    cfg!(not(all(target_family = "wasm", target_os = "unknown")))
}

/// The engine's time. In a model, it passes only when a wait times out.
#[inline]
#[track_caller]
pub(crate) fn now() -> Instant {
    #[cfg(all(test, loom))]
    return model::now();
    #[cfg(not(all(test, loom)))]
    return Instant::now();
}

/// Measures time for the scheduler and its statistics. Without std, it stands still.
pub(crate) struct Stopwatch(#[cfg(feature = "std")] Option<Instant>);

impl Stopwatch {
    #[inline]
    pub(crate) fn start() -> Self {
        Self(
            #[cfg(feature = "std")]
            has_clock().then(now),
        )
    }

    /// Returns the time since the last lap, or else since the start.
    #[inline]
    pub(crate) fn lap(&mut self) -> Duration {
        #[cfg(feature = "std")]
        if let Some(last) = &mut self.0 {
            let start = core::mem::replace(last, now());
            return last.saturating_duration_since(start);
        }
        Duration::ZERO
    }
}

/// The clock of the models. All of a model's threads run on one thread of the system.
#[cfg(all(test, loom))]
pub(crate) mod model {
    use std::cell::Cell;
    use std::time::Instant;

    std::thread_local!(static NOW: Cell<Instant> = Cell::new(Instant::now()));

    pub(super) fn now() -> Instant {
        NOW.get()
    }

    pub(crate) fn advance_to(time: Instant) {
        NOW.set(NOW.get().max(time));
    }
}

#[cfg(not(feature = "std"))]
mod supplied {
    use core::time::Duration;

    use crate::sys::once::Once;

    static CLOCK: Once<fn() -> u64> = Once::new();

    /// Returns `false` if there is a clock already.
    pub(crate) fn set_clock(nanoseconds: fn() -> u64) -> bool {
        CLOCK.set(nanoseconds).is_ok()
    }

    /// A reading of the clock.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub(crate) struct Instant(Duration);

    impl Instant {
        /// Added to each reading, so that `now - duration` works just after boot, as with std.
        const HEADROOM: Duration = Duration::from_secs(1 << 40);

        #[track_caller]
        pub(crate) fn now() -> Self {
            let clock =
                CLOCK.get().expect("there is no clock: call `tokaido::time::set_clock` first");
            Self(Self::HEADROOM + Duration::from_nanos(clock()))
        }

        pub(crate) fn checked_duration_since(&self, earlier: Self) -> Option<Duration> {
            self.0.checked_sub(earlier.0)
        }

        pub(crate) fn saturating_duration_since(&self, earlier: Self) -> Duration {
            self.0.saturating_sub(earlier.0)
        }

        pub(crate) fn checked_add(&self, duration: Duration) -> Option<Self> {
            self.0.checked_add(duration).map(Self)
        }

        pub(crate) fn checked_sub(&self, duration: Duration) -> Option<Self> {
            self.0.checked_sub(duration).map(Self)
        }
    }
}
