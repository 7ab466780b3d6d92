//! The monotonic clock: std's, or without std the one that the program has set.

use core::time::Duration;

#[cfg(feature = "std")]
pub(crate) use std::time::Instant;

#[cfg(not(feature = "std"))]
pub(crate) use self::supplied::{Instant, has_clock, set_clock};

/// Whether [`Instant::now`] works.
#[cfg(feature = "std")]
#[inline]
pub(crate) fn has_clock() -> bool {
    cfg!(not(all(target_family = "wasm", target_os = "unknown")))
}

/// Measures stretches of time for the statistics, which exist only with std.
pub(crate) struct Stopwatch(core::cell::Cell<Option<Instant>>);

impl Stopwatch {
    pub(crate) fn stopped() -> Self {
        Self(None.into())
    }

    #[inline]
    pub(crate) fn start(&self) {
        self.0.set((cfg!(feature = "std") && has_clock()).then(Instant::now));
    }

    /// Returns the time since the start, or zero if it was not running.
    #[inline]
    pub(crate) fn stop(&self) -> Duration {
        let since = |start| Instant::now().saturating_duration_since(start);
        self.0.take().map_or(Duration::ZERO, since)
    }

    /// Like [`Stopwatch::stop`], but starts afresh if it was running.
    pub(crate) fn lap(&self) -> Duration {
        let Some(start) = self.0.get() else { return Duration::ZERO };
        let now = Instant::now();
        self.0.set(Some(now));
        now.saturating_duration_since(start)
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

    pub(crate) fn has_clock() -> bool {
        CLOCK.get().is_some()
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
