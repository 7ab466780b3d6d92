//! The write guards of a `RwLock`. Their functions take `this`, so as not to hide the value's
//! methods.

use alloc::sync::Arc;

use super::access::Write;
use super::{OwnedRwLockReadGuard, RwLock, RwLockReadGuard};
use crate::sync::permits::Permits;

/// Holds a [`RwLock`] for writing, and derefs to its value.
///
/// Dropping it lets the next writer or the waiting readers in. Drop it before an `.await` that does
/// not need the value.
///
/// # Examples
///
/// ```
/// use tokaido::sync::RwLock;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let stops = RwLock::new(vec!["Edo"]);
/// let mut guard = stops.write().await;
/// guard.push("Kyoto");
/// drop(guard);
///
/// assert_eq!(stops.read().await.len(), 2);
/// # }
/// ```
#[clippy::has_significant_drop]
#[must_use = "if unused the RwLock will immediately unlock"]
pub struct RwLockWriteGuard<'a, T: ?Sized>(pub(super) Write<&'a Permits, T>);

impl<'a, T: ?Sized> RwLockWriteGuard<'a, T> {
    guard_maps!([F, U: ?Sized] &mut T => &mut U, RwLockMappedWriteGuard<'a, U>);

    /// Turns this into a mapped guard of the whole value.
    pub fn into_mapped(this: Self) -> RwLockMappedWriteGuard<'a, T> {
        RwLockMappedWriteGuard(this.0)
    }

    /// Turns this into a read guard, with no moment in between at which a writer could get in.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::RwLock;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let fare = RwLock::new(140);
    /// let mut writer = fare.write().await;
    /// *writer += 10;
    ///
    /// let reader = writer.downgrade();
    /// assert_eq!((*reader, *fare.read().await), (150, 150));
    /// assert!(fare.try_write().is_err());
    /// # }
    /// ```
    pub fn downgrade(self) -> RwLockReadGuard<'a, T> {
        Self::downgrade_map(self, |value| value)
    }

    /// As [`downgrade`](Self::downgrade), narrowed to the part of the value that `f` picks.
    pub fn downgrade_map<F, U: ?Sized>(this: Self, f: F) -> RwLockReadGuard<'a, U>
    where
        F: FnOnce(&T) -> &U,
    {
        RwLockReadGuard(this.0.downgrade(f))
    }

    /// As [`downgrade_map`](Self::downgrade_map), but gives the write guard back if `f` picks
    /// nothing.
    pub fn try_downgrade_map<F, U: ?Sized>(this: Self, f: F) -> Result<RwLockReadGuard<'a, U>, Self>
    where
        F: FnOnce(&T) -> Option<&U>,
    {
        this.0.try_downgrade(f).map(RwLockReadGuard).map_err(Self)
    }
}

guard_traits!(mut RwLockWriteGuard<'_, T>, [T] => T);

/// Holds a [`RwLock`] in an [`Arc`] for writing, and derefs to its value.
///
/// It has no lifetime, so it can move into a task or to a blocking thread.
///
/// # Examples
///
/// ```
/// use std::sync::Arc;
/// use tokaido::sync::RwLock;
/// use tokaido::task;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let fares = Arc::new(RwLock::new(vec![210, 140]));
/// let mut guard = fares.clone().write_owned().await;
/// task::spawn_blocking(move || guard.sort());
///
/// assert_eq!(*fares.read().await, [140, 210]);
/// # }
/// ```
#[clippy::has_significant_drop]
pub struct OwnedRwLockWriteGuard<T: ?Sized>(pub(super) Write<Arc<RwLock<T>>, T>);

impl<T: ?Sized> OwnedRwLockWriteGuard<T> {
    guard_maps!([F, U: ?Sized] &mut T => &mut U, OwnedRwLockMappedWriteGuard<T, U>);

    /// Turns this into a mapped guard of the whole value.
    pub fn into_mapped(this: Self) -> OwnedRwLockMappedWriteGuard<T> {
        OwnedRwLockMappedWriteGuard(this.0)
    }

    /// Turns this into a read guard, with no moment in between at which a writer could get in.
    pub fn downgrade(self) -> OwnedRwLockReadGuard<T> {
        Self::downgrade_map(self, |value| value)
    }

    /// As [`downgrade`](Self::downgrade), narrowed to the part of the value that `f` picks.
    pub fn downgrade_map<F, U: ?Sized>(this: Self, f: F) -> OwnedRwLockReadGuard<T, U>
    where
        F: FnOnce(&T) -> &U,
    {
        OwnedRwLockReadGuard(this.0.downgrade(f))
    }

    /// As [`downgrade_map`](Self::downgrade_map), but gives the write guard back if `f` picks
    /// nothing.
    pub fn try_downgrade_map<F, U: ?Sized>(
        this: Self,
        f: F,
    ) -> Result<OwnedRwLockReadGuard<T, U>, Self>
    where
        F: FnOnce(&T) -> Option<&U>,
    {
        this.0.try_downgrade(f).map(OwnedRwLockReadGuard).map_err(Self)
    }

    /// The lock that this guard holds.
    pub fn rwlock(this: &Self) -> &Arc<RwLock<T>> {
        this.0.owner()
    }
}

guard_traits!(mut OwnedRwLockWriteGuard<T>, [T] => T);

/// Holds a [`RwLock`] for writing, and derefs to a part of its value. Made by
/// [`RwLockWriteGuard::map`]. It cannot be downgraded.
///
/// # Examples
///
/// ```
/// use tokaido::sync::{RwLock, RwLockWriteGuard};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let route = RwLock::new(("Edo", "Hakone"));
/// *RwLockWriteGuard::map(route.write().await, |route| &mut route.1) = "Kyoto";
/// assert_eq!(*route.read().await, ("Edo", "Kyoto"));
/// # }
/// ```
#[clippy::has_significant_drop]
pub struct RwLockMappedWriteGuard<'a, T: ?Sized>(pub(super) Write<&'a Permits, T>);

impl<'a, T: ?Sized> RwLockMappedWriteGuard<'a, T> {
    guard_maps!([F, U: ?Sized] &mut T => &mut U, RwLockMappedWriteGuard<'a, U>);
}

guard_traits!(mut RwLockMappedWriteGuard<'_, T>, [T] => T);

/// Holds a [`RwLock`] in an [`Arc`] for writing, and derefs to a part of its value. Made by
/// [`OwnedRwLockWriteGuard::map`]. It cannot be downgraded.
///
/// # Examples
///
/// ```
/// use std::sync::Arc;
/// use tokaido::sync::{OwnedRwLockWriteGuard, RwLock};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let route = Arc::new(RwLock::new(("Edo", "Hakone")));
/// let whole = route.clone().write_owned().await;
/// let mut end = OwnedRwLockWriteGuard::map(whole, |route| &mut route.1);
/// tokaido::spawn(async move { *end = "Kyoto" });
///
/// assert_eq!(*route.read().await, ("Edo", "Kyoto"));
/// # }
/// ```
#[clippy::has_significant_drop]
pub struct OwnedRwLockMappedWriteGuard<T: ?Sized, U: ?Sized = T>(
    pub(super) Write<Arc<RwLock<T>>, U>,
);

impl<T: ?Sized, U: ?Sized> OwnedRwLockMappedWriteGuard<T, U> {
    guard_maps!([F, V: ?Sized] &mut U => &mut V, OwnedRwLockMappedWriteGuard<T, V>);

    /// The lock that this guard holds.
    pub fn rwlock(this: &Self) -> &Arc<RwLock<T>> {
        this.0.owner()
    }
}

guard_traits!(mut OwnedRwLockMappedWriteGuard<T, U>, [T, U] => U);
