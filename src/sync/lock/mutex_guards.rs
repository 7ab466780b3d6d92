//! The guards of a `Mutex`. Their functions take `this`, so as not to hide the value's methods.

use alloc::sync::Arc;

use super::Mutex;
use super::access::Write;
use crate::sync::permits::Permits;

/// Holds a [`Mutex`] locked, and derefs to its value.
///
/// Sharing the guard shares the value:
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// let mutex = tokaido::sync::Mutex::new(std::cell::Cell::new(0));
/// share(mutex.try_lock().unwrap());
/// ```
#[clippy::has_significant_drop]
#[must_use = "if unused the Mutex will immediately unlock"]
pub struct MutexGuard<'a, T: ?Sized>(pub(super) Write<&'a Mutex<T>, T>);

impl<'a, T: ?Sized> MutexGuard<'a, T> {
    guard_maps!([U: ?Sized, F] &mut T => &mut U, MappedMutexGuard<'a, U>, erase);

    /// The mutex that this guard holds.
    pub fn mutex(this: &Self) -> &'a Mutex<T> {
        this.0.owner()
    }
}

guard_traits!(mut MutexGuard<'_, T>, [T] => T);

/// Holds a [`Mutex`] in an [`Arc`] locked, and derefs to its value.
#[clippy::has_significant_drop]
pub struct OwnedMutexGuard<T: ?Sized>(pub(super) Write<Arc<Mutex<T>>, T>);

impl<T: ?Sized> OwnedMutexGuard<T> {
    guard_maps!([U: ?Sized, F] &mut T => &mut U, OwnedMappedMutexGuard<T, U>);

    /// The mutex that this guard holds.
    pub fn mutex(this: &Self) -> &Arc<Mutex<T>> {
        this.0.owner()
    }
}

guard_traits!(mut OwnedMutexGuard<T>, [T] => T);

/// Holds a [`Mutex`] locked, and derefs to a part of its value. Made by [`MutexGuard::map`].
///
/// As with `&mut T`, a shorter lifetime cannot be written through it:
///
/// ```compile_fail
/// use tokaido::sync::MappedMutexGuard as Guard;
/// fn shorten<'a>(guard: Guard<'a, &'static str>) -> Guard<'a, &'a str> { guard }
/// ```
#[clippy::has_significant_drop]
#[must_use = "if unused the Mutex will immediately unlock"]
pub struct MappedMutexGuard<'a, T: ?Sized>(pub(super) Write<&'a Permits, T>);

impl<'a, T: ?Sized> MappedMutexGuard<'a, T> {
    guard_maps!([U, F] &mut T => &mut U, MappedMutexGuard<'a, U>);
}

guard_traits!(mut MappedMutexGuard<'_, T>, [T] => T);

/// Holds a [`Mutex`] in an [`Arc`] locked, and derefs to a part of its value. Made by
/// [`OwnedMutexGuard::map`].
#[clippy::has_significant_drop]
#[must_use = "if unused the Mutex will immediately unlock"]
pub struct OwnedMappedMutexGuard<T: ?Sized, U: ?Sized = T>(pub(super) Write<Arc<Mutex<T>>, U>);

impl<T: ?Sized, U: ?Sized> OwnedMappedMutexGuard<T, U> {
    guard_maps!([S, F] &mut U => &mut S, OwnedMappedMutexGuard<T, S>);
}

guard_traits!(mut OwnedMappedMutexGuard<T, U>, [T, U] => U);
