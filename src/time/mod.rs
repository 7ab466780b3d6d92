//! Sleeping, time limits and intervals.
//!
//! ```
//! use tokaido::time::{Duration, sleep, timeout};
//!
//! # #[tokaido::main]
//! # async fn main() {
//! let slow = sleep(Duration::from_secs(60));
//! assert!(timeout(Duration::from_millis(5), slow).await.is_err());
//! # }
//! ```
//!
//! Timers count in microseconds, and never end early. One may wait a hundredth of its duration
//! longer, and 1 ms at most, to share a wake-up with its neighbours. In strict mode and under a
//! paused clock, deadlines are rounded up to the millisecond, as tokio's are.

mod deadline;
pub mod error;
mod instant;
mod interval;
#[cfg(feature = "test-util")]
mod pause;
#[cfg(feature = "portable")]
mod portable;
mod sleep;
mod timeout;

#[doc(no_inline)]
pub use core::time::Duration;

pub use self::instant::Instant;
pub use self::interval::{Interval, MissedTickBehavior, interval, interval_at};
#[cfg(feature = "test-util")]
pub(crate) use self::pause::expect_pausable;
#[cfg(feature = "test-util")]
pub use self::pause::{advance, pause, resume};
#[cfg(feature = "portable")]
pub use self::portable::{poll, set_clock};
pub use self::sleep::{Sleep, sleep, sleep_until};
pub use self::timeout::{Timeout, timeout, timeout_at};
