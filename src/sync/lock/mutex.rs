//! The lock for one task at a time.

use alloc::sync::Arc;
use core::cell::UnsafeCell;
use core::fmt;
use core::ops::Deref;

use super::access::{Owner, Write};
use super::{MutexGuard, NEVER_CLOSED, OwnedMutexGuard, TryLockError, debug_lock};
#[cfg(feature = "std")]
use crate::engine::wait::block_on;
use crate::options::instrument;
use crate::sync::permits::Permits;
use crate::sys::sync::const_fn;

/// A lock whose guard may be held across an `.await`.
///
/// Tasks get it in the order in which they asked. A panic unlocks it, and does not poison it. For
/// data that is never locked across an `.await`, std's mutex is cheaper.
///
/// A task that is cancelled at an `.await` unlocks it too, and leaves the value as it was at that
/// moment. So keep the value valid at each `.await`.
///
/// ```
/// use std::sync::Arc;
/// use tokaido::sync::Mutex;
///
/// # #[tokaido::main(flavor = "current_thread")] async fn main() {
/// let stops = Arc::new(Mutex::new(vec!["Edo"]));
/// let shared = stops.clone();
/// tokaido::spawn(async move { shared.lock().await.push("Kyoto") }).await.unwrap();
/// assert_eq!(*stops.lock().await, ["Edo", "Kyoto"]);
/// # }
/// ```
///
/// It cannot share a value that must stay on its thread:
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// share(tokaido::sync::Mutex::new(std::rc::Rc::new(0)));
/// ```
///
/// Blocking code takes the lock with [`blocking_lock`](Self::blocking_lock):
///
/// ```
/// use std::sync::Arc;
/// use tokaido::sync::Mutex;
/// use tokaido::task;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() {
/// let fares = Arc::new(Mutex::new(vec![210, 140]));
/// let shared = fares.clone();
/// task::spawn_blocking(move || shared.blocking_lock().sort()).await.unwrap();
/// assert_eq!(*fares.lock().await, [140, 210]);
/// # }
/// ```
pub struct Mutex<T: ?Sized> {
    permits: Permits,
    value: UnsafeCell<T>,
}

impl<T> Mutex<T> {
    /// Makes an unlocked mutex.
    #[track_caller]
    pub fn new(t: T) -> Self {
        let mut mutex = Self::const_new(t);
        mutex.permits.trace = instrument::Permits::mutex();
        mutex
    }

    const_fn! {
        /// As [`new`](Self::new), for a `static`.
        pub const fn const_new(t: T) -> Self {
            Self { permits: Permits::new(1), value: UnsafeCell::new(t) }
        }
    }

    /// Returns the value.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: ?Sized> Mutex<T> {
    /// Waits for the lock, and returns a guard that unlocks it when dropped.
    ///
    /// A task that already holds the lock waits forever. That happens easily in a `match` or a
    /// `while let` on `mutex.lock().await.something()`, where the guard lives to the end of the
    /// body. Store the result in a variable first.
    ///
    /// # Cancel safety
    ///
    /// A cancelled call loses its place in the queue. If its turn had come, the next task gets it.
    ///
    /// # Examples
    ///
    /// The lock keeps each pair of lines together, though the tasks wait in between:
    ///
    /// ```
    /// use tokaido::sync::Mutex;
    /// use tokaido::task;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let log = Mutex::new(Vec::new());
    /// let request = async |name| {
    ///     let mut log = log.lock().await;
    ///     log.push((name, "sent"));
    ///     task::yield_now().await;
    ///     log.push((name, "answered"));
    /// };
    ///
    /// tokaido::join!(biased; request('a'), request('b'));
    /// assert_eq!(
    ///     *log.lock().await,
    ///     [('a', "sent"), ('a', "answered"), ('b', "sent"), ('b', "answered")],
    /// );
    /// # }
    /// ```
    pub async fn lock(&self) -> MutexGuard<'_, T> {
        self.permits.acquire(1, "Mutex::lock").await.expect(NEVER_CLOSED);
        // SAFETY: we have just taken the permit.
        MutexGuard(unsafe { write(self) })
    }

    /// As [`lock`](Self::lock), with a guard that keeps the mutex alive.
    ///
    /// That guard has no lifetime, so it can move into a task.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::sync::Arc;
    /// use tokaido::sync::Mutex;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let cache = Arc::new(Mutex::new("stale"));
    /// let mut guard = cache.clone().lock_owned().await;
    /// tokaido::spawn(async move { *guard = "fresh" });
    ///
    /// assert_eq!(*cache.lock().await, "fresh");
    /// # }
    /// ```
    pub async fn lock_owned(self: Arc<Self>) -> OwnedMutexGuard<T> {
        self.permits.acquire(1, "Mutex::lock_owned").await.expect(NEVER_CLOSED);
        // SAFETY: we have just taken the permit.
        OwnedMutexGuard(unsafe { write(self) })
    }

    /// Takes the lock if it is free now.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::Mutex;
    ///
    /// let mutex = Mutex::new(0);
    /// let guard = mutex.try_lock().unwrap();
    /// assert!(mutex.try_lock().is_err());
    ///
    /// drop(guard);
    /// assert!(mutex.try_lock().is_ok());
    /// ```
    pub fn try_lock(&self) -> Result<MutexGuard<'_, T>, TryLockError> {
        try_write(self).map(MutexGuard)
    }

    /// As [`try_lock`](Self::try_lock), with a guard that keeps the mutex alive.
    pub fn try_lock_owned(self: Arc<Self>) -> Result<OwnedMutexGuard<T>, TryLockError> {
        try_write(self).map(OwnedMutexGuard)
    }

    #[doc = blocking_docs!("lock")]
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn blocking_lock(&self) -> MutexGuard<'_, T> {
        block_on(self.lock())
    }

    #[doc = blocking_docs!("lock_owned")]
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn blocking_lock_owned(self: Arc<Self>) -> OwnedMutexGuard<T> {
        block_on(self.lock_owned())
    }

    /// The value. No locking is needed, since nobody else can have the mutex.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::Mutex;
    ///
    /// let mut mutex = Mutex::new(1);
    /// *mutex.get_mut() += 1;
    /// assert_eq!(mutex.into_inner(), 2);
    /// ```
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }
}

/// # Safety
///
/// The caller hands over the permit of `mutex`, which is a reference or an `Arc`.
#[inline]
unsafe fn write<O: Owner + Deref<Target = Mutex<T>>, T: ?Sized>(mutex: O) -> Write<O, T> {
    let value = mutex.value.get();
    // SAFETY: that is the only permit, and `mutex` keeps the value in place.
    unsafe { Write::new(mutex, 1, value) }
}

fn try_write<O, T: ?Sized>(mutex: O) -> Result<Write<O, T>, TryLockError>
where
    O: Owner + Deref<Target = Mutex<T>>,
{
    mutex.permits.try_acquire(1).map_err(|_| TryLockError(()))?;
    // SAFETY: we have just taken the permit.
    Ok(unsafe { write(mutex) })
}

impl<T: ?Sized> Owner for Mutex<T> {
    #[inline]
    fn permits(&self) -> &Permits {
        &self.permits
    }
}

impl<T> From<T> for Mutex<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Default> Default for Mutex<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for Mutex<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_lock("Mutex", self.try_lock(), f)
    }
}
