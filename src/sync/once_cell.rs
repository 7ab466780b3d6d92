//! A value that async code computes once.

use core::convert::Infallible;
use core::error::Error;
use core::{fmt, mem};

use super::cell::WriteOnce;
use super::{Semaphore, SemaphorePermit, TryAcquireError};
use crate::sys::sync::const_fn;

/// A cell that is filled once, by an async function if need be.
///
/// Use it for a value that is made on first use, such as a connection pool. If making it needs no
/// `.await`, `std::sync::OnceLock` is enough. To wait for a value that another task provides, use
/// [`SetOnce`](super::SetOnce).
///
/// A socket in a `static` cell stops working when the runtime that made it shuts down. That matters
/// in tests, where each has a runtime of its own.
///
/// ```
/// use tokaido::sync::OnceCell;
///
/// static PORT: OnceCell<u16> = OnceCell::const_new();
///
/// # #[tokaido::main(flavor = "current_thread")] async fn main() {
/// assert_eq!(PORT.get_or_init(|| async { 8080 }).await, &8080);
/// assert_eq!(PORT.get_or_init(|| async { 9090 }).await, &8080);
/// # }
/// ```
pub struct OnceCell<T> {
    value: WriteOnce<T>,
    /// Its one permit is the right to fill the cell. Whoever does so closes it.
    initializing: Semaphore,
}

impl<T> OnceCell<T> {
    /// Makes an empty cell.
    pub fn new() -> Self {
        Self::const_new()
    }

    /// Makes a cell that holds `value`, if there is one.
    pub fn new_with(value: Option<T>) -> Self {
        Self { value: WriteOnce::new(value), initializing: Semaphore::new(1) }
    }

    const_fn! {
        /// Makes an empty cell, for a `static`.
        pub const fn const_new() -> Self {
            Self { value: WriteOnce::new(None), initializing: Semaphore::const_new(1) }
        }
    }

    const_fn! {
        /// Makes a cell that holds `value`, for a `static`.
        pub const fn const_new_with(value: T) -> Self {
            Self { value: WriteOnce::new(Some(value)), initializing: Semaphore::const_new(1) }
        }
    }

    /// Whether the cell holds a value.
    pub fn initialized(&self) -> bool {
        self.get().is_some()
    }

    /// The value, if there is one.
    pub fn get(&self) -> Option<&T> {
        self.value.get()
    }

    /// The value, if there is one, to be changed.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.value.get_mut()
    }

    /// Fills the cell, unless it is full or another task is filling it.
    ///
    /// # Errors
    ///
    /// The [`SetError`] says which of the two it was, and gives `value` back.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::{OnceCell, SetError};
    ///
    /// let cell = OnceCell::new();
    /// assert_eq!(cell.set(1), Ok(()));
    /// assert_eq!(cell.set(2), Err(SetError::AlreadyInitializedError(2)));
    /// assert_eq!(cell.get(), Some(&1));
    /// ```
    pub fn set(&self, value: T) -> Result<(), SetError<T>> {
        if self.initialized() {
            return Err(SetError::AlreadyInitializedError(value));
        }
        match self.initializing.try_acquire() {
            Ok(permit) => {
                self.fill(value, permit);
                Ok(())
            }
            Err(TryAcquireError::Closed) => Err(SetError::AlreadyInitializedError(value)),
            Err(TryAcquireError::NoPermits) => Err(SetError::InitializingError(value)),
        }
    }

    /// Returns the value, which `f` computes if the cell is empty.
    ///
    /// Only one `f` runs at a time, and other callers wait for it. An `f` that calls this on the
    /// same cell therefore waits forever.
    ///
    /// # Cancel safety
    ///
    /// If the running `f` is cancelled or panics, the next caller in the queue runs its own.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::OnceCell;
    /// use tokaido::time::{Duration, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let token = OnceCell::new();
    /// let fetch = |name| async move {
    ///     sleep(Duration::from_secs(1)).await;
    ///     name
    /// };
    ///
    /// let (one, other) = tokaido::join!(
    ///     biased;
    ///     token.get_or_init(|| fetch("first")),
    ///     token.get_or_init(|| fetch("second")),
    /// );
    /// assert_eq!((*one, *other), ("first", "first"));
    /// # }
    /// ```
    pub async fn get_or_init<F, Fut>(&self, f: F) -> &T
    where
        F: FnOnce() -> Fut,
        Fut: Future<Output = T>,
    {
        let Ok(value) = self.get_or_try_init(|| async { Ok::<T, Infallible>(f().await) }).await;
        value
    }

    /// As [`get_or_init`](Self::get_or_init), with an `f` that may fail. Its error goes to this
    /// caller, and the next in the queue tries its own.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::OnceCell;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let port = OnceCell::<u16>::new();
    /// assert!(port.get_or_try_init(|| async { "http".parse() }).await.is_err());
    /// assert_eq!(port.get_or_try_init(|| async { "80".parse() }).await, Ok(&80));
    /// # }
    /// ```
    pub async fn get_or_try_init<E, F, Fut>(&self, f: F) -> Result<&T, E>
    where
        F: FnOnce() -> Fut,
        Fut: Future<Output = Result<T, E>>,
    {
        if !self.initialized() {
            if let Ok(permit) = self.initializing.acquire().await {
                self.fill(f().await?, permit);
            }
        }
        Ok(self.get().expect("the semaphore is closed only once the cell is full"))
    }

    /// Returns the value, if there is one.
    pub fn into_inner(self) -> Option<T> {
        self.value.into_inner()
    }

    /// Empties the cell, so that it can be filled again, and returns what it held.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::OnceCell;
    ///
    /// let mut cell = OnceCell::new_with(Some("stale"));
    /// assert_eq!(cell.take(), Some("stale"));
    /// assert!(!cell.initialized());
    /// ```
    pub fn take(&mut self) -> Option<T> {
        mem::take(self).into_inner()
    }

    fn fill(&self, value: T, permit: SemaphorePermit<'_>) {
        assert!(self.value.set(value).is_ok(), "only the holder of the permit fills the cell");
        permit.forget();
        self.initializing.close();
    }
}

cell_traits!(OnceCell);

/// Why [`OnceCell::set`] failed, with the value that it was given.
#[derive(Debug, PartialEq, Eq)]
pub enum SetError<T> {
    /// The cell is full.
    AlreadyInitializedError(T),
    /// Another task is filling the cell.
    InitializingError(T),
}

impl<T> SetError<T> {
    /// Whether the cell was full.
    pub fn is_already_init_err(&self) -> bool {
        matches!(self, Self::AlreadyInitializedError(_))
    }

    /// Whether another task was filling the cell.
    pub fn is_initializing_err(&self) -> bool {
        matches!(self, Self::InitializingError(_))
    }
}

impl<T> fmt::Display for SetError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AlreadyInitializedError(_) => "AlreadyInitializedError",
            Self::InitializingError(_) => "InitializingError",
        })
    }
}

impl<T: fmt::Debug> Error for SetError<T> {}
