//! Giving a future a time limit.

use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

use pin_project_lite::pin_project;

use super::Instant;
use super::deadline::Deadline;
use super::error::Elapsed;
use crate::engine::coop;

/// Gives `future` until `duration` has passed, counting from this call.
///
/// The future is polled before the time is checked, so one that is ready always wins. One that does
/// not yield cannot be interrupted.
///
/// # Panics
///
/// As [`sleep`](super::sleep()).
#[inline]
#[track_caller]
pub fn timeout<F>(duration: Duration, future: F) -> Timeout<F::IntoFuture>
where
    F: IntoFuture,
{
    Timeout {
        deadline: Deadline::at(Instant::now()),
        wait: Some(duration),
        future: future.into_future(),
    }
}

/// Like [`timeout`], until `deadline`.
#[inline]
#[track_caller]
pub fn timeout_at<F>(deadline: Instant, future: F) -> Timeout<F::IntoFuture>
where
    F: IntoFuture,
{
    Timeout { deadline: Deadline::at(deadline), wait: None, future: future.into_future() }
}

pin_project! {
    /// The future that [`timeout`] and [`timeout_at`] return.
    #[project(!Unpin)]
    #[derive(Debug)]
    #[must_use = "futures do nothing unless you `.await` or poll them"]
    pub struct Timeout<T> {
        #[pin]
        future: T,
        deadline: Deadline,
        // Added to the deadline only if the future has to wait.
        wait: Option<Duration>,
    }
}

impl<T> Timeout<T> {
    /// The future inside.
    pub fn get_ref(&self) -> &T {
        &self.future
    }

    /// The future inside.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.future
    }

    /// Drops the time limit, and returns the future.
    pub fn into_inner(self) -> T {
        self.future
    }
}

impl<T: Future> Future for Timeout<T> {
    type Output = Result<T::Output, Elapsed>;

    #[inline]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        let had_budget = coop::has_budget();
        if let Poll::Ready(output) = this.future.poll(cx) {
            return Poll::Ready(Ok(output));
        }
        if let Some(wait) = this.wait.take() {
            this.deadline.put_off(wait);
        }
        // A future that uses up the budget in each poll would otherwise never time out.
        let used_it_up = had_budget && !coop::has_budget();
        let poll =
            if used_it_up { this.deadline.poll_unconstrained(cx) } else { this.deadline.poll(cx) };
        poll.map(|()| Err(Elapsed(())))
    }
}
