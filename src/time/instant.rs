//! A point in time.

use core::fmt;
use core::ops::{Add, AddAssign, Sub, SubAssign};
use core::time::Duration;

use crate::sys;

/// Longer waits are cut to this, so that no deadline overflows.
const LONGEST_WAIT: Duration = Duration::from_secs(30 * 365 * 24 * 60 * 60);

/// A reading of the monotonic clock. It is std's `Instant`, except that it follows a paused clock.
///
/// Use it instead of std's in code that is tested with a paused clock. It never goes backwards, and
/// has no relation to the date: for that, use `std::time::SystemTime`.
///
/// ```
/// use tokaido::time::{Duration, Instant};
///
/// let start = Instant::now();
/// let deadline = start + Duration::from_secs(3);
/// assert_eq!(deadline - start, Duration::from_secs(3));
/// assert_eq!(start - deadline, Duration::ZERO);
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Instant(pub(super) sys::time::Instant);

impl Instant {
    /// The time now, by the current runtime's clock.
    ///
    /// # Panics
    ///
    /// Without std, this panics until `set_clock` has been called.
    #[inline]
    pub fn now() -> Instant {
        #[cfg(feature = "test-util")]
        if let Some(now) = super::pause::runtime_now() {
            return Self(now);
        }
        Self(sys::time::Instant::now())
    }

    /// Wraps one of std's instants.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::time::{Duration, Instant};
    ///
    /// let deadline = std::time::Instant::now() + Duration::from_secs(1);
    /// assert_eq!(Instant::from_std(deadline).into_std(), deadline);
    /// ```
    #[cfg(feature = "std")]
    pub fn from_std(std: std::time::Instant) -> Instant {
        Self(std)
    }

    /// The same point as one of std's instants.
    #[cfg(feature = "std")]
    pub fn into_std(self) -> std::time::Instant {
        self.0
    }

    /// The time since `earlier`, or zero if that is later.
    pub fn duration_since(&self, earlier: Instant) -> Duration {
        self.saturating_duration_since(earlier)
    }

    /// The time since `earlier`, or `None` if that is later.
    #[inline]
    pub fn checked_duration_since(&self, earlier: Instant) -> Option<Duration> {
        self.0.checked_duration_since(earlier.0)
    }

    /// The time since `earlier`, or zero if that is later.
    #[inline]
    pub fn saturating_duration_since(&self, earlier: Instant) -> Duration {
        self.0.saturating_duration_since(earlier.0)
    }

    /// The time from this instant until now, or zero if it is still to come.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::time::{Duration, Instant, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let start = Instant::now();
    /// sleep(Duration::from_secs(90)).await;
    /// assert!(start.elapsed() >= Duration::from_secs(90));
    /// # }
    /// ```
    pub fn elapsed(&self) -> Duration {
        Self::now() - *self
    }

    /// This instant plus `duration`, unless that overflows.
    ///
    /// The operator `+` panics on overflow, so use this for a duration that comes from outside.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::time::{Duration, Instant};
    ///
    /// let now = Instant::now();
    /// assert!(now.checked_add(Duration::from_secs(1)) > Some(now));
    /// assert_eq!(now.checked_add(Duration::MAX), None);
    /// ```
    #[inline]
    pub fn checked_add(&self, duration: Duration) -> Option<Instant> {
        self.0.checked_add(duration).map(Self)
    }

    /// This instant minus `duration`, unless that overflows.
    pub fn checked_sub(&self, duration: Duration) -> Option<Instant> {
        self.0.checked_sub(duration).map(Self)
    }

    /// The deadline of a wait that begins at this instant, however long.
    #[inline]
    pub(super) fn after(self, wait: Duration) -> Self {
        self.checked_add(wait.min(LONGEST_WAIT)).unwrap_or(self)
    }
}

#[cfg(feature = "std")]
impl From<std::time::Instant> for Instant {
    fn from(std: std::time::Instant) -> Self {
        Self(std)
    }
}

#[cfg(feature = "std")]
impl From<Instant> for std::time::Instant {
    fn from(instant: Instant) -> Self {
        instant.0
    }
}

impl Add<Duration> for Instant {
    type Output = Instant;

    fn add(self, duration: Duration) -> Instant {
        self.checked_add(duration).expect("overflow when adding duration to instant")
    }
}

impl Sub<Duration> for Instant {
    type Output = Instant;

    fn sub(self, duration: Duration) -> Instant {
        self.checked_sub(duration).expect("overflow when subtracting duration from instant")
    }
}

impl Sub for Instant {
    type Output = Duration;

    fn sub(self, earlier: Instant) -> Duration {
        self.saturating_duration_since(earlier)
    }
}

impl AddAssign<Duration> for Instant {
    fn add_assign(&mut self, duration: Duration) {
        *self = *self + duration;
    }
}

impl SubAssign<Duration> for Instant {
    fn sub_assign(&mut self, duration: Duration) {
        *self = *self - duration;
    }
}

impl fmt::Debug for Instant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
