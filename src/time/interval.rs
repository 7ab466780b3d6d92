//! Ticking at a steady rate.

use core::future::poll_fn;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use super::Instant;
use super::deadline::Deadline;
use crate::options::instrument;

/// A tick that is taken later than this counts as missed.
const TOLERANCE: Duration = Duration::from_millis(5);

/// Makes an [`Interval`] that ticks every `period`.
///
/// The first tick comes at once. To wait for one period first, use [`interval_at`]. Make the
/// interval before the loop: one that is made in each round only ever gives its first tick.
///
/// After a long delay, the missed ticks all come at once. [`MissedTickBehavior`] changes that.
///
/// # Panics
///
/// Panics if `period` is zero, and where [`sleep`](super::sleep()) does.
///
/// # Examples
///
/// ```
/// use tokaido::time::{Duration, Instant, interval, sleep};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let start = Instant::now();
/// let mut ticks = interval(Duration::from_secs(10));
/// let mut times = Vec::new();
/// for _ in 0..3 {
///     ticks.tick().await;
///     times.push(start.elapsed().as_secs());
///     sleep(Duration::from_secs(3)).await; // The work does not delay the next tick.
/// }
/// assert_eq!(times, [0, 10, 20]);
/// # }
/// ```
#[track_caller]
pub fn interval(period: Duration) -> Interval {
    interval_at(Instant::now(), period)
}

/// Ticks every `period`, the first time at `start`.
///
/// # Panics
///
/// Panics where [`interval`] does.
///
/// # Examples
///
/// ```
/// use tokaido::time::{Duration, Instant, interval_at};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let start = Instant::now();
/// let period = Duration::from_secs(30);
/// let mut heartbeat = interval_at(start + period, period);
/// assert_eq!(heartbeat.tick().await, start + period);
/// # }
/// ```
#[track_caller]
pub fn interval_at(start: Instant, period: Duration) -> Interval {
    assert!(!period.is_zero(), "`period` must be non-zero.");
    Interval {
        next: Deadline::new(start, Some(period), instrument::Timer::interval()),
        period,
        missed_tick_behavior: MissedTickBehavior::default(),
    }
}

/// What an [`Interval`] does once a tick has been taken more than 5 ms late.
///
/// With a period of 10 and the tick of 10 taken at 35, the following ones come at:
///
/// | | |
/// |---|---|
/// | `Burst` | 35, 35, 40, 50 |
/// | `Delay` | 45, 55, 65, 75 |
/// | `Skip` | 40, 50, 60, 70 |
///
/// Choose `Burst` if the number of ticks matters, `Delay` if there must always be a full period
/// between two rounds of work, and `Skip` if the ticks should stay on their schedule.
///
/// # Examples
///
/// ```
/// use tokaido::time::{Duration, Instant, MissedTickBehavior, interval, sleep};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let start = Instant::now();
/// let mut ticks = interval(Duration::from_secs(10));
/// ticks.set_missed_tick_behavior(MissedTickBehavior::Skip);
/// ticks.tick().await;
/// sleep(Duration::from_secs(35)).await;
///
/// let mut times = Vec::new();
/// for _ in 0..3 {
///     ticks.tick().await;
///     times.push(start.elapsed().as_secs());
/// }
/// assert_eq!(times, [35, 40, 50]);
/// # }
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MissedTickBehavior {
    /// Delivers the missed ticks at once, and keeps the schedule.
    #[default]
    Burst,
    /// Starts a new schedule from the late tick.
    Delay,
    /// Leaves the missed ticks out, and keeps the schedule.
    Skip,
}

/// A steady series of ticks. Unlike a loop of sleeps, it does not drift by the work in between.
///
/// ```
/// use tokaido::time::{Duration, interval};
///
/// # #[tokaido::main]
/// # async fn main() {
/// let mut ticks = interval(Duration::from_millis(2));
/// let first = ticks.tick().await;
/// assert_eq!(ticks.tick().await - first, Duration::from_millis(2));
/// # }
/// ```
#[derive(Debug)]
pub struct Interval {
    next: Deadline,
    period: Duration,
    missed_tick_behavior: MissedTickBehavior,
}

impl Interval {
    /// Waits for the next tick, and returns the time for which it was planned.
    ///
    /// # Cancel safety
    ///
    /// It is cancel safe: no tick is lost.
    ///
    /// # Examples
    ///
    /// This gathers messages, and passes them on once a second:
    ///
    /// ```
    /// use tokaido::sync::mpsc;
    /// use tokaido::time::{Duration, Instant, interval_at};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let (sender, mut messages) = mpsc::unbounded_channel();
    /// sender.send("a").unwrap();
    /// sender.send("b").unwrap();
    ///
    /// let period = Duration::from_secs(1);
    /// let mut flush = interval_at(Instant::now() + period, period);
    /// let mut batch = Vec::new();
    /// loop {
    ///     tokaido::select! {
    ///         Some(message) = messages.recv() => batch.push(message),
    ///         _ = flush.tick() => break,
    ///     }
    /// }
    /// assert_eq!(batch, ["a", "b"]);
    /// # }
    /// ```
    pub async fn tick(&mut self) -> Instant {
        poll_fn(|cx| self.poll_tick(cx)).await
    }

    /// Polls for the next tick. Only the waker of the latest call is woken.
    pub fn poll_tick(&mut self, cx: &mut Context<'_>) -> Poll<Instant> {
        ready!(self.next.poll(cx));
        let planned = self.next.instant();
        self.next.restart(self.tick_after(planned), self.period);
        Poll::Ready(planned)
    }

    fn tick_after(&self, planned: Instant) -> Instant {
        if self.missed_tick_behavior == MissedTickBehavior::Burst {
            return planned.after(self.period);
        }
        let now = Instant::now();
        let lateness = now - planned;
        if lateness <= TOLERANCE {
            planned.after(self.period)
        } else if self.missed_tick_behavior == MissedTickBehavior::Delay {
            now.after(self.period)
        } else {
            let into_period = lateness.as_nanos() % self.period.as_nanos();
            let into_period = Duration::from_nanos(into_period.try_into().unwrap_or(u64::MAX));
            now.after(self.period - into_period)
        }
    }

    /// Has the next tick come one period from now.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::time::{Duration, Instant, interval, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let start = Instant::now();
    /// let mut keepalive = interval(Duration::from_secs(10));
    /// keepalive.tick().await;
    ///
    /// sleep(Duration::from_secs(4)).await;
    /// keepalive.reset(); // Other traffic has just been sent.
    /// keepalive.tick().await;
    /// assert_eq!(start.elapsed().as_secs(), 14);
    /// # }
    /// ```
    pub fn reset(&mut self) {
        self.reset_after(self.period);
    }

    /// Has the next tick come now.
    pub fn reset_immediately(&mut self) {
        self.reset_at(Instant::now());
    }

    /// Has the next tick come `after` from now.
    pub fn reset_after(&mut self, after: Duration) {
        self.reset_at(Instant::now().after(after));
    }

    /// Has the next tick come at `deadline`. If that has passed, the tick counts as late.
    pub fn reset_at(&mut self, deadline: Instant) {
        self.next.reset(deadline);
    }

    /// What the interval does about missed ticks.
    pub fn missed_tick_behavior(&self) -> MissedTickBehavior {
        self.missed_tick_behavior
    }

    /// Sets what the interval does about missed ticks.
    ///
    /// The default is `Burst`. A periodic job usually wants `Delay` or `Skip`, so that a slow round
    /// is not followed by several at once. [`MissedTickBehavior`] has an example.
    pub fn set_missed_tick_behavior(&mut self, behavior: MissedTickBehavior) {
        self.missed_tick_behavior = behavior;
    }

    /// The time between two ticks.
    pub fn period(&self) -> Duration {
        self.period
    }

    /// The time for which the next tick is planned.
    pub fn deadline(&self) -> Instant {
        self.next.instant()
    }
}
