//! Waiting for a while.

use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

use pin_project_lite::pin_project;

use super::Instant;
use super::deadline::Deadline;

/// Waits until `duration` has passed, while the thread runs other tasks.
///
/// The time counts from this call, not from the first poll. Nothing waits unless the result is
/// awaited. Even a sleep of zero yields once, and `Duration::MAX` is a safe way to say never.
///
/// Unlike on tokio, the duration is not rounded up to a millisecond: see
/// [precision](super#precision). A loop of sleeps drifts by the time of the work in between, so use
/// an [`interval`](super::interval()) for a steady rate.
///
/// # Panics
///
/// With `TOKAIDO_STRICT=1`, this panics outside a runtime or in one without timers.
///
/// # Examples
///
/// This retries with a growing pause:
///
/// ```
/// use tokaido::time::{Duration, Instant, sleep};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// # let mut failures = 0..3;
/// # let mut try_to_connect = || failures.next().map_or(Ok(()), Err);
/// let start = Instant::now();
/// let mut pause = Duration::from_secs(1);
/// while try_to_connect().is_err() {
///     sleep(pause).await;
///     pause *= 2;
/// }
/// assert_eq!(start.elapsed().as_secs(), 1 + 2 + 4);
/// # }
/// ```
#[inline]
#[track_caller]
pub fn sleep(duration: Duration) -> Sleep {
    Sleep { deadline: Deadline::after(duration) }
}

/// Waits until `deadline`.
///
/// The deadline may be in the past. Unlike [`sleep`], this can be made anew in each round of a
/// `select!` loop without losing the time that has passed.
///
/// # Panics
///
/// Panics where [`sleep`] does.
///
/// # Examples
///
/// ```
/// use tokaido::time::{Duration, Instant, sleep_until};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let deadline = Instant::now() + Duration::from_secs(5);
/// sleep_until(deadline).await;
/// assert!(Instant::now() >= deadline);
/// # }
/// ```
#[inline]
#[track_caller]
pub fn sleep_until(deadline: Instant) -> Sleep {
    Sleep { deadline: Deadline::at(deadline) }
}

pin_project! {
    /// The future that [`sleep`] and [`sleep_until`] return. Dropping it cancels the timer.
    ///
    /// It is not `Unpin`. To await it by reference or to reset it, pin it with `pin!`. To keep it
    /// in a struct, use `Pin<Box<Sleep>>`.
    ///
    /// ```
    /// use tokaido::time::{Duration, Instant, sleep};
    ///
    /// # #[tokaido::main]
    /// # async fn main() {
    /// let mut idle = std::pin::pin!(sleep(Duration::from_secs(3600)));
    /// idle.as_mut().reset(Instant::now() + Duration::from_millis(2));
    /// idle.as_mut().await;
    /// assert!(idle.is_elapsed());
    /// # }
    /// ```
    ///
    /// # Panics
    ///
    /// Panics when it is polled inside a runtime that has shut down. Anywhere else it goes on after the
    /// end of its runtime, save in strict mode.
    #[project(!Unpin)]
    #[derive(Debug)]
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Sleep {
        deadline: Deadline,
    }
}

impl Sleep {
    /// When the sleep ends.
    pub fn deadline(&self) -> Instant {
        self.deadline.instant()
    }

    /// Whether the timer has fired. One that has never been polled has not.
    pub fn is_elapsed(&self) -> bool {
        self.deadline.is_reached()
    }

    /// Moves the end of the sleep, whether or not it has been reached.
    ///
    /// This is cheaper than making a new sleep. Call it through `as_mut()`, to keep the pinned
    /// reference.
    ///
    /// # Examples
    ///
    /// This ends a session after 30 seconds without a message:
    ///
    /// ```
    /// use std::pin::pin;
    /// use tokaido::sync::mpsc;
    /// use tokaido::time::{Duration, Instant, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let (sender, mut messages) = mpsc::channel(1);
    /// tokaido::spawn(async move {
    ///     sleep(Duration::from_secs(20)).await;
    ///     sender.send("hello").await
    /// });
    ///
    /// let (start, limit) = (Instant::now(), Duration::from_secs(30));
    /// let mut idle = pin!(sleep(limit));
    /// loop {
    ///     tokaido::select! {
    ///         Some(_) = messages.recv() => idle.as_mut().reset(Instant::now() + limit),
    ///         () = &mut idle => break,
    ///     }
    /// }
    /// assert_eq!(start.elapsed().as_secs(), 50);
    /// # }
    /// ```
    pub fn reset(self: Pin<&mut Self>, deadline: Instant) {
        self.project().deadline.reset(deadline);
    }
}

impl Future for Sleep {
    type Output = ();

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        self.project().deadline.poll(cx)
    }
}
