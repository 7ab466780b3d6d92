//! Sleeping, time limits and intervals.
//!
//! | To | Use |
//! |---|---|
//! | wait for a while, or until a given time | [`sleep()`], [`sleep_until`] |
//! | give up on one operation | [`timeout()`] |
//! | give several operations one deadline | [`timeout_at`] |
//! | do something at a steady rate | [`interval()`] |
//! | notice that nothing has happened for a while | one [`Sleep`], and its [`reset`](Sleep::reset) |
//! | test any of these without waiting | [`pause`], with the feature `test-util` |
//!
//! Never call `std::thread::sleep` in async code. It stops the thread, and so all the tasks that
//! wait for that thread.
//!
//! # Examples
//!
//! ```
//! use tokaido::time::{Duration, sleep, timeout};
//!
//! # #[tokaido::main(worker_threads = 2)]
//! # async fn main() {
//! let slow = sleep(Duration::from_secs(60));
//! assert!(timeout(Duration::from_millis(5), slow).await.is_err());
//! # }
//! ```
//!
//! # Precision
//!
//! A timer never ends early. It may end late, if the runtime is busy or the system is slow to wake
//! the thread.
//!
//! tokio rounds every deadline up to the next millisecond. Here a lone timer is not rounded, so a
//! sleep of 200 µs takes about that long. Timers of 1 ms or more that are due in the same
//! millisecond share one wake-up, at the end of that millisecond. A wait under 50 µs is rounded as on
//! tokio, since a loop of them would otherwise keep a core busy. So is every wait with
//! `TOKAIDO_STRICT=1`, and under a paused clock.
//!
//! Timers fire in the order of their deadlines. So one that is exact takes along the earlier ones that
//! were waiting for the end of the millisecond.
//!
//! # Other differences from tokio
//!
//! A timer works outside a runtime, and in a runtime that was built without `enable_time`. It also
//! fires for any runtime or executor that awaits it, even if the one that made it stands still or has
//! ended. `TOKAIDO_STRICT=1` turns all of that off.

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
