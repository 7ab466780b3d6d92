//! Why a task has no output.

use alloc::boxed::Box;
use core::any::Any;
use core::fmt;

use super::Id;
use crate::engine::task::Failure;

/// The reason why a task has no output: it was cancelled, or it panicked.
///
/// An `Err` that the task returns is its output, and not a `JoinError`. This type converts to
/// `io::Error`, so `?` works on a handle in a function that returns `io::Result`.
///
/// ```
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let error = tokaido::spawn(async { panic!("out of tea") }).await.unwrap_err();
/// assert_eq!(error.into_panic().downcast_ref(), Some(&"out of tea"));
/// # }
/// ```
pub struct JoinError {
    pub(super) id: Id,
    pub(super) failure: Failure,
}

impl JoinError {
    /// Whether the task was aborted, or its runtime shut down.
    pub fn is_cancelled(&self) -> bool {
        matches!(self.failure, Failure::Cancelled)
    }

    /// Whether the task panicked.
    pub fn is_panic(&self) -> bool {
        !self.is_cancelled()
    }

    /// The value that the task panicked with, as `std::panic::resume_unwind` takes it.
    ///
    /// # Panics
    ///
    /// Panics if the task was cancelled.
    #[track_caller]
    pub fn into_panic(self) -> Box<dyn Any + Send + 'static> {
        self.try_into_panic().expect("`JoinError` reason is not a panic.")
    }

    /// The value that the task panicked with, or this error if it was cancelled.
    ///
    /// # Examples
    ///
    /// This passes a task's panic on to the caller, and tolerates a cancellation:
    ///
    /// ```
    /// use std::future::pending;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let task = tokaido::spawn(pending::<()>());
    /// task.abort();
    ///
    /// if let Err(error) = task.await {
    ///     match error.try_into_panic() {
    ///         Ok(panic) => std::panic::resume_unwind(panic),
    ///         Err(error) => assert!(error.is_cancelled()),
    ///     }
    /// }
    /// # }
    /// ```
    pub fn try_into_panic(self) -> Result<Box<dyn Any + Send + 'static>, JoinError> {
        match self.failure {
            Failure::Panicked(payload) => Ok(payload),
            Failure::Cancelled => Err(self),
        }
    }

    /// The id of the task.
    pub fn id(&self) -> Id {
        self.id
    }
}

impl fmt::Display for JoinError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let what = if self.is_cancelled() { "was cancelled" } else { "panicked" };
        write!(f, "task {} {what}", self.id)?;
        self.failure.message().map_or(Ok(()), |message| write!(f, " with message {message:?}"))
    }
}

impl fmt::Debug for JoinError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let id = self.id;
        match self.failure.message() {
            _ if self.is_cancelled() => write!(f, "JoinError::Cancelled({id:?})"),
            Some(message) => write!(f, "JoinError::Panic({id:?}, {message:?}, ...)"),
            None => write!(f, "JoinError::Panic({id:?}, ...)"),
        }
    }
}

impl core::error::Error for JoinError {}

impl From<JoinError> for crate::io::Error {
    fn from(error: JoinError) -> Self {
        error.failure.into()
    }
}
