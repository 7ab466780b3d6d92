//! A value that one task sets and others wait for.

use core::error::Error;
use core::fmt;

use super::Notify;
use super::cell::WriteOnce;
use crate::sys::sync::const_fn;

/// A cell that is set once, and that any number of tasks can wait for.
///
/// ```
/// use tokaido::sync::SetOnce;
///
/// static LEADER: SetOnce<&str> = SetOnce::const_new();
///
/// # #[tokaido::main(flavor = "current_thread")] async fn main() {
/// tokaido::spawn(async { LEADER.set("kyoto") });
/// assert_eq!(*LEADER.wait().await, "kyoto");
/// # }
/// ```
pub struct SetOnce<T> {
    value: WriteOnce<T>,
    filled: Notify,
}

impl<T> SetOnce<T> {
    /// Makes an empty cell.
    pub fn new() -> Self {
        Self::const_new()
    }

    /// Makes a cell that holds `value`, if there is one.
    pub fn new_with(value: Option<T>) -> Self {
        Self { value: WriteOnce::new(value), filled: Notify::new() }
    }

    const_fn! {
        /// Makes an empty cell, for a `static`.
        pub const fn const_new() -> Self {
            Self { value: WriteOnce::new(None), filled: Notify::const_new() }
        }
    }

    const_fn! {
        /// Makes a cell that holds `value`, for a `static`.
        pub const fn const_new_with(value: T) -> Self {
            Self { value: WriteOnce::new(Some(value)), filled: Notify::const_new() }
        }
    }

    /// Whether the value has been set.
    pub fn initialized(&self) -> bool {
        self.get().is_some()
    }

    /// The value, if it has been set.
    pub fn get(&self) -> Option<&T> {
        self.value.get()
    }

    /// The value, if it has been set, to be changed.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        self.value.get_mut()
    }

    /// Sets the value and wakes those that wait for it, unless it has been set before.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::SetOnce;
    ///
    /// let cause = SetOnce::new();
    /// assert!(cause.set("disk full").is_ok());
    /// assert_eq!(cause.set("timed out").unwrap_err().0, "timed out");
    /// assert_eq!(cause.get(), Some(&"disk full"));
    /// ```
    pub fn set(&self, value: T) -> Result<(), SetOnceError<T>> {
        self.value.set(value).map_err(SetOnceError)?;
        self.filled.notify_waiters();
        Ok(())
    }

    /// Returns the value, if it has been set.
    pub fn into_inner(self) -> Option<T> {
        self.value.into_inner()
    }

    /// Waits until the value has been set.
    ///
    /// It returns at once if the value is there. If nobody ever sets it, this waits forever. A
    /// [`oneshot`](super::oneshot) channel would report that its sender is gone.
    ///
    /// # Cancel safety
    ///
    /// This method is cancel safe.
    pub async fn wait(&self) -> &T {
        self.filled.until("the value of a `SetOnce`", || self.get()).await
    }
}

cell_traits!(SetOnce);

/// The cell had been set before. Holds the value that [`SetOnce::set`] was given.
#[derive(Debug, PartialEq, Eq)]
pub struct SetOnceError<T>(pub T);

impl<T> fmt::Display for SetOnceError<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("SetOnceError")
    }
}

impl<T: fmt::Debug> Error for SetOnceError<T> {}
