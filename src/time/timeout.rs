//! Giving a future a time limit.

use core::pin::Pin;
use core::task::{Context, Poll};
use core::time::Duration;

use pin_project_lite::pin_project;

use super::Instant;
use super::deadline::Deadline;
use super::error::Elapsed;
use crate::engine::{chooser, coop};

/// Runs `future` for at most `duration`, counting from this call.
///
/// The future is polled before the time is checked, so one that is ready always wins. One that
/// blocks or computes without yielding cannot be interrupted, and gives `Ok` however late it is.
///
/// # Errors
///
/// Gives [`Elapsed`] if the time runs out. The future's own result stays inside the `Ok`, so a
/// fallible operation needs two `?`.
///
/// # Cancel safety
///
/// After a timeout the future is dropped wherever it stood, just as in
/// [`select!`](crate::select#cancel-safety). To be able to go on with it, pin it and pass
/// `&mut future`. Dropping a `JoinHandle` does not stop its task.
///
/// # Panics
///
/// Panics where [`sleep`](super::sleep()) does.
///
/// # Examples
///
/// ```
/// use tokaido::sync::mpsc;
/// use tokaido::time::{Duration, timeout};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let (sender, mut receiver) = mpsc::channel(1);
/// let limit = Duration::from_secs(1);
/// assert!(timeout(limit, receiver.recv()).await.is_err());
///
/// sender.send("late").await.unwrap();
/// assert_eq!(timeout(limit, receiver.recv()).await, Ok(Some("late")));
/// # }
/// ```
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

/// Runs `future` until `deadline` at the latest. In all else it is like [`timeout`].
///
/// # Examples
///
/// Several steps can share one deadline:
///
/// ```
/// use tokaido::time::{Duration, Instant, sleep, timeout_at};
///
/// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
/// # async fn main() {
/// let deadline = Instant::now() + Duration::from_secs(5);
/// let step = || sleep(Duration::from_secs(3));
///
/// assert!(timeout_at(deadline, step()).await.is_ok());
/// assert!(timeout_at(deadline, step()).await.is_err());
/// # }
/// ```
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
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::oneshot;
    /// use tokaido::time::{Duration, timeout};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let (sender, receiver) = oneshot::channel();
    /// let receiver = timeout(Duration::ZERO, receiver).into_inner();
    /// sender.send(1).unwrap();
    /// assert_eq!(receiver.await, Ok(1));
    /// # }
    /// ```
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
        if let Poll::Ready(output) = chooser::under_timeout(|| this.future.poll(cx)) {
            return Poll::Ready(Ok(output));
        }
        if chooser::has_stopped(cx) {
            return Poll::Pending;
        }
        if let Some(wait) = this.wait.take() {
            this.deadline.put_off(wait);
        }
        // A future that uses up the budget in each poll would otherwise never time out.
        let used_it_up = had_budget && !coop::has_budget();
        let poll =
            if used_it_up { this.deadline.poll_unconstrained(cx) } else { this.deadline.poll(cx) };
        core::task::ready!(poll);
        chooser::note_timeout();
        Poll::Ready(Err(Elapsed(())))
    }
}
