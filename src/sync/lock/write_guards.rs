//! The write guards of a `RwLock`. Their functions take `this`, so as not to hide the value's
//! methods.

use alloc::sync::Arc;

use super::access::Write;
use super::{OwnedRwLockReadGuard, RwLock, RwLockReadGuard};
use crate::sync::permits::Permits;

/// Holds a [`RwLock`] for writing, and derefs to its value.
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
#[clippy::has_significant_drop]
pub struct RwLockMappedWriteGuard<'a, T: ?Sized>(pub(super) Write<&'a Permits, T>);

impl<'a, T: ?Sized> RwLockMappedWriteGuard<'a, T> {
    guard_maps!([F, U: ?Sized] &mut T => &mut U, RwLockMappedWriteGuard<'a, U>);
}

guard_traits!(mut RwLockMappedWriteGuard<'_, T>, [T] => T);

/// Holds a [`RwLock`] in an [`Arc`] for writing, and derefs to a part of its value. Made by
/// [`OwnedRwLockWriteGuard::map`]. It cannot be downgraded.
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
