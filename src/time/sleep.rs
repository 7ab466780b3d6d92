//! Waiting for a while.

use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

use pin_project_lite::pin_project;

use super::Instant;
use super::deadline::Deadline;

/// Waits until `duration` has passed, counting from this call. Even a zero sleep yields once.
///
/// # Panics
///
/// In strict mode, outside a runtime or in one without timers.
#[inline]
#[track_caller]
pub fn sleep(duration: Duration) -> Sleep {
    Sleep { deadline: Deadline::after(duration) }
}

/// Waits until `deadline`.
///
/// # Panics
///
/// As [`sleep`].
#[inline]
#[track_caller]
pub fn sleep_until(deadline: Instant) -> Sleep {
    Sleep { deadline: Deadline::at(deadline) }
}

pin_project! {
    /// The future that [`sleep`] and [`sleep_until`] return. Dropping it cancels the timer.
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
    /// When it is polled after its runtime has shut down.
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
