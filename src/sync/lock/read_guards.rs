//! The read guards of a `RwLock`. Their functions take `this`, so as not to hide the value's
//! methods.

use alloc::sync::Arc;

use super::RwLock;
use super::access::Read;
use crate::sync::permits::Permits;

/// Holds a [`RwLock`] for reading, and derefs to its value or to a part of that.
///
/// # Examples
///
/// ```
/// use std::collections::HashMap;
/// use tokaido::sync::{RwLock, RwLockReadGuard};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let fares = RwLock::new(HashMap::from([("Kyoto", 140)]));
/// let fare = RwLockReadGuard::try_map(fares.read().await, |fares| fares.get("Kyoto"));
/// assert_eq!(*fare.unwrap(), 140);
/// # }
/// ```
#[clippy::has_significant_drop]
#[must_use = "if unused the RwLock will immediately unlock"]
pub struct RwLockReadGuard<'a, T: ?Sized>(pub(super) Read<&'a Permits, T>);

impl<'a, T: ?Sized> RwLockReadGuard<'a, T> {
    guard_maps!([F, U: ?Sized] &T => &U, RwLockReadGuard<'a, U>);
}

guard_traits!(RwLockReadGuard<'_, T>, [T] => T);

/// Holds a [`RwLock`] in an [`Arc`] for reading, and derefs to its value or to a part of that.
///
/// It has no lifetime, so it can move into a task.
///
/// # Examples
///
/// ```
/// use std::sync::Arc;
/// use tokaido::sync::RwLock;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let fares = Arc::new(RwLock::new(vec![140, 210]));
/// let guard = fares.clone().read_owned().await;
/// let total = tokaido::spawn(async move { guard.iter().sum::<u32>() });
///
/// fares.write().await.clear(); // This waits for the task.
/// assert_eq!(total.await.unwrap(), 350);
/// # }
/// ```
#[clippy::has_significant_drop]
pub struct OwnedRwLockReadGuard<T: ?Sized, U: ?Sized = T>(pub(super) Read<Arc<RwLock<T>>, U>);

impl<T: ?Sized, U: ?Sized> OwnedRwLockReadGuard<T, U> {
    guard_maps!([F, V: ?Sized] &U => &V, OwnedRwLockReadGuard<T, V>);

    /// The lock that this guard holds.
    pub fn rwlock(this: &Self) -> &Arc<RwLock<T>> {
        this.0.owner()
    }
}

guard_traits!(OwnedRwLockReadGuard<T, U>, [T, U] => U);
