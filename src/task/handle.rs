//! The handles of a task.

use core::fmt;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::pin::Pin;
use core::task::{Context, Poll, Waker};

use super::{Id, JoinError};
use crate::engine::task::{Failure, Join, TaskRef};

/// A future of a task's output, which can also abort the task.
///
/// Awaiting it gives the output, or a [`JoinError`] if the task panicked or was cancelled. By then
/// the task's future has been dropped, with all that it held. Do not poll the handle again after
/// that.
///
/// Dropping the handle lets the task run on, and loses the output. For tasks that should end with
/// their owner, use a [`JoinSet`](super::JoinSet).
///
/// ```
/// # #[tokaido::main]
/// # async fn main() {
/// let endless = tokaido::spawn(std::future::pending::<()>());
/// endless.abort();
/// assert!(endless.await.unwrap_err().is_cancelled());
/// # }
/// ```
///
/// # Cancel safety
///
/// Awaiting `&mut handle` is cancel safe: the output stays until it is taken.
pub struct JoinHandle<T>(pub(crate) Join<T>);

impl<T> JoinHandle<T> {
    /// Cancels the task: its future is dropped instead of being polled again.
    ///
    /// This returns at once, and the task may still be running on another thread. Await the handle
    /// to know that it has ended. A task that completes first keeps its output, and so does a
    /// blocking task that has started. A task that never reaches an `.await` cannot be aborted.
    ///
    /// # Examples
    ///
    /// A timeout on a handle does not stop the task, so abort it afterwards:
    ///
    /// ```
    /// use tokaido::time::{Duration, sleep, timeout};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let mut task = tokaido::spawn(sleep(Duration::from_secs(60)));
    ///
    /// if timeout(Duration::from_secs(1), &mut task).await.is_err() {
    ///     task.abort();
    ///     assert!(task.await.unwrap_err().is_cancelled());
    /// }
    /// # }
    /// ```
    pub fn abort(&self) {
        self.0.header().abort();
    }

    /// Whether the task has ended, so that awaiting the handle would not wait.
    ///
    /// It may still be false just after [`abort`](Self::abort).
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::time::{Duration, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let task = tokaido::spawn(sleep(Duration::from_secs(1)));
    /// assert!(!task.is_finished());
    ///
    /// sleep(Duration::from_secs(2)).await;
    /// assert!(task.is_finished());
    /// # }
    /// ```
    pub fn is_finished(&self) -> bool {
        self.0.is_finished()
    }

    /// A handle that can abort the task, but not await it.
    ///
    /// # Examples
    ///
    /// A supervisor keeps the right to abort, while somebody else awaits the output:
    ///
    /// ```
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let task = tokaido::spawn(std::future::pending::<()>());
    /// let supervisor = task.abort_handle();
    /// supervisor.abort();
    /// assert!(task.await.unwrap_err().is_cancelled());
    /// # Ok(())
    /// # }
    /// ```
    #[must_use = "an `AbortHandle` does nothing until `abort` is called"]
    pub fn abort_handle(&self) -> AbortHandle {
        AbortHandle(TaskRef::new(self.0.header()))
    }

    /// The id of the task.
    pub fn id(&self) -> Id {
        Id::new(self.0.header().id())
    }

    /// Polls outside the budget, with a waker that cannot panic.
    #[inline]
    pub(crate) fn poll_with_trusted(&mut self, waker: &Waker) -> Poll<Result<T, JoinError>> {
        self.0.poll_with_trusted(waker).map_err(|failure| self.error(failure))
    }

    fn error(&self, failure: Failure) -> JoinError {
        JoinError { id: self.id(), failure }
    }
}

impl<T> Future for JoinHandle<T> {
    type Output = Result<T, JoinError>;

    #[inline]
    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        Pin::new(&mut self.0).poll(cx).map_err(|failure| self.error(failure))
    }
}

impl<T> fmt::Debug for JoinHandle<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinHandle").field("id", &self.id()).finish()
    }
}

/// The right to abort a task. Dropping it does nothing to the task.
///
/// ```
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let endless = tokaido::spawn(std::future::pending::<()>());
/// let switch = endless.abort_handle();
/// tokaido::spawn(async move { switch.abort() });
/// assert!(endless.await.unwrap_err().is_cancelled());
/// # }
/// ```
#[derive(Clone)]
pub struct AbortHandle(TaskRef);

impl AbortHandle {
    /// As [`JoinHandle::abort`].
    pub fn abort(&self) {
        self.0.abort();
    }

    /// Whether the task has ended, and its future has been dropped.
    pub fn is_finished(&self) -> bool {
        self.0.is_complete()
    }

    /// The id of the task.
    pub fn id(&self) -> Id {
        Id::new(self.0.id())
    }
}

impl UnwindSafe for AbortHandle {}
impl RefUnwindSafe for AbortHandle {}

impl fmt::Debug for AbortHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AbortHandle").field("id", &self.id()).finish()
    }
}
