//! Controlling a runtime's clock in tests.

use std::sync::Arc;
use std::time::Duration;

use crate::engine::runtime::{self, Runtime};

/// Stops the current runtime's clock, so that a test need not wait for its timers.
///
/// Whenever the runtime then has nothing to do, the clock jumps to the next timer. It does not jump
/// while a blocking task runs. `#[tokaido::test(start_paused = true)]` pauses the clock from the
/// start. std's `Instant` is not affected.
///
/// Waiting for a socket or another thread counts as having nothing to do. So a `timeout` around
/// real I/O can expire at once. Test with [`io::duplex`](crate::io::duplex) instead of a socket.
///
/// ```
/// use tokaido::time::{self, Duration, Instant};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// time::pause();
/// let start = Instant::now();
/// time::sleep(Duration::from_secs(3600)).await;
/// assert_eq!(start.elapsed().as_secs(), 3600);
/// # }
/// ```
///
/// # Panics
///
/// Panics if the clock is paused already, and outside a current-thread runtime.
#[track_caller]
pub fn pause() {
    let runtime = entered();
    expect_pausable(runtime.is_current_thread());
    let timers = runtime.timers();
    assert!(timers.clock().pause(), "time is already frozen");
    timers.interrupt();
}

/// Lets a paused clock run again, from where it stands.
///
/// # Panics
///
/// Panics if the clock is not paused, and outside a runtime.
///
/// # Examples
///
/// ```
/// use tokaido::time::{Duration, Instant, sleep};
/// use tokaido::time;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// time::pause();
/// let start = Instant::now();
/// sleep(Duration::from_secs(60)).await;
///
/// time::resume();
/// assert!(start.elapsed() >= Duration::from_secs(60)); // The skipped time stays skipped.
/// # }
/// ```
#[track_caller]
pub fn resume() {
    let runtime = entered();
    let timers = runtime.timers();
    assert!(timers.clock().resume(), "time is not frozen");
    timers.interrupt();
}

/// Moves a paused clock forward in one jump, and yields once.
///
/// It does not wait for the tasks whose timers it has passed. To let them run, sleep instead.
///
/// # Panics
///
/// Panics where [`resume`] does.
///
/// # Examples
///
/// ```
/// use tokaido::time::{Duration, Instant};
/// use tokaido::time;
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let expires = Instant::now() + Duration::from_secs(300);
///
/// time::advance(Duration::from_secs(299)).await;
/// assert!(Instant::now() < expires);
/// time::advance(Duration::from_secs(1)).await;
/// assert_eq!(Instant::now(), expires);
/// # }
/// ```
pub async fn advance(duration: Duration) {
    {
        let runtime = entered();
        let timers = runtime.timers();
        assert!(timers.clock().advance(duration), "time is not frozen");
        timers.interrupt();
    }
    crate::task::yield_now().await;
}

#[track_caller]
fn entered() -> Arc<Runtime> {
    runtime::with_entered(|entered| entered.cloned())
        .expect("time cannot be frozen from outside the Tokio runtime")
}

#[track_caller]
pub(crate) fn expect_pausable(is_current_thread: bool) {
    assert!(
        is_current_thread,
        "`time::pause()` requires the `current_thread` Tokio runtime. This is the default Runtime \
         used by `#[tokio::test]."
    );
}

/// The time by the current runtime's clock, if there is one.
#[inline]
pub(super) fn runtime_now() -> Option<std::time::Instant> {
    runtime::with_entered(|entered| Some(entered?.started_timers()?.clock().now()))
}
