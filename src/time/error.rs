//! The errors of timers.

use core::fmt;

/// A [`timeout`](super::timeout()) ran out before its future completed.
///
/// It converts to an `io::Error` of the kind `TimedOut`, so `?` works on it in a function that
/// returns `io::Result`.
///
/// # Examples
///
/// ```
/// use std::future::pending;
/// use std::io::ErrorKind;
/// use tokaido::time::{Duration, timeout};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let elapsed = timeout(Duration::from_secs(1), pending::<()>()).await.unwrap_err();
/// assert_eq!(std::io::Error::from(elapsed).kind(), ErrorKind::TimedOut);
/// # }
/// ```
#[derive(Debug, PartialEq, Eq)]
pub struct Elapsed(pub(super) ());

impl fmt::Display for Elapsed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad("deadline has elapsed")
    }
}

impl core::error::Error for Elapsed {}

impl From<Elapsed> for crate::io::Error {
    fn from(_: Elapsed) -> Self {
        crate::io::ErrorKind::TimedOut.into()
    }
}

/// A timer cannot work. Nothing here returns it: it is for crates that build timers of their own.
#[derive(Clone, Copy, Debug)]
pub struct Error(Cause);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Cause {
    Shutdown,
    AtCapacity,
    Invalid,
}

impl Error {
    /// The error of a timer whose runtime has shut down.
    pub fn shutdown() -> Error {
        Self(Cause::Shutdown)
    }

    /// The error of one timer too many.
    pub fn at_capacity() -> Error {
        Self(Cause::AtCapacity)
    }

    /// The error of a duration that is too long.
    pub fn invalid() -> Error {
        Self(Cause::Invalid)
    }

    /// Whether this is [`Error::shutdown`].
    pub fn is_shutdown(&self) -> bool {
        self.0 == Cause::Shutdown
    }

    /// Whether this is [`Error::at_capacity`].
    pub fn is_at_capacity(&self) -> bool {
        self.0 == Cause::AtCapacity
    }

    /// Whether this is [`Error::invalid`].
    pub fn is_invalid(&self) -> bool {
        self.0 == Cause::Invalid
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Cause::Shutdown => {
                "the timer is shutdown, must be called from the context of Tokio runtime"
            }
            Cause::AtCapacity => "timer is at capacity and cannot create a new entry",
            Cause::Invalid => "timer duration exceeds maximum duration",
        })
    }
}

impl core::error::Error for Error {}

/// [`set_clock`](super::set_clock) came too late: there is a clock already. With std there always
/// is.
#[cfg(feature = "portable")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SetClockError(pub(super) ());

#[cfg(feature = "portable")]
impl fmt::Display for SetClockError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if cfg!(feature = "std") {
            "the clock cannot be set: with the feature `std`, it is std's"
        } else {
            "the clock has been set already"
        })
    }
}

#[cfg(feature = "portable")]
impl core::error::Error for SetClockError {}
