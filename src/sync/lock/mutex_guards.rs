//! The guards of a `Mutex`. Their functions take `this`, so as not to hide the value's methods.

use alloc::sync::Arc;

use super::Mutex;
use super::access::Write;
use crate::sync::permits::Permits;

/// Holds a [`Mutex`] locked, and derefs to its value. Dropping it unlocks the mutex.
///
/// Unlike std's guard it is `Send`, so a spawned task can hold it across an `.await`. Its functions
/// are called as `MutexGuard::map(guard, …)`, so that they hide no method of the value.
///
/// Sharing the guard shares the value, so that needs a value that is `Sync`:
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// let mutex = tokaido::sync::Mutex::new(std::cell::Cell::new(0));
/// share(mutex.try_lock().unwrap());
/// ```
///
/// A function can hand out one field of a locked value:
///
/// ```
/// use tokaido::sync::{MappedMutexGuard, Mutex, MutexGuard};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// struct Account {
///     balance: u32,
/// }
///
/// async fn balance(account: &Mutex<Account>) -> MappedMutexGuard<'_, u32> {
///     MutexGuard::map(account.lock().await, |account| &mut account.balance)
/// }
///
/// let account = Mutex::new(Account { balance: 10 });
/// *balance(&account).await += 5;
/// assert_eq!(account.lock().await.balance, 15);
/// # }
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
///
/// [`Mutex::lock_owned`] makes it, and has an example.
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
///
/// # Examples
///
/// ```
/// use std::sync::Arc;
/// use tokaido::sync::{Mutex, OwnedMutexGuard};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let route = Arc::new(Mutex::new(("Edo", "Hakone")));
/// let mut end = OwnedMutexGuard::map(route.clone().lock_owned().await, |route| &mut route.1);
/// tokaido::spawn(async move { *end = "Kyoto" });
///
/// assert_eq!(*route.lock().await, ("Edo", "Kyoto"));
/// # }
/// ```
#[clippy::has_significant_drop]
#[must_use = "if unused the Mutex will immediately unlock"]
pub struct OwnedMappedMutexGuard<T: ?Sized, U: ?Sized = T>(pub(super) Write<Arc<Mutex<T>>, U>);

impl<T: ?Sized, U: ?Sized> OwnedMappedMutexGuard<T, U> {
    guard_maps!([S, F] &mut U => &mut S, OwnedMappedMutexGuard<T, S>);
}

guard_traits!(mut OwnedMappedMutexGuard<T, U>, [T, U] => U);
