//! The lock for many readers or one writer.

use alloc::sync::Arc;
use core::cell::UnsafeCell;
use core::fmt;

use super::access::{Owner, Read, Write};
use super::{
    NEVER_CLOSED, OwnedRwLockReadGuard, OwnedRwLockWriteGuard, RwLockReadGuard, RwLockWriteGuard,
    TryLockError, debug_lock,
};
#[cfg(feature = "std")]
use crate::engine::wait::block_on;
use crate::options::instrument;
use crate::sync::permits::Permits;
use crate::sys::sync::const_fn;

/// As many as a 32-bit target has permits.
const MAX_READERS: u32 = u32::MAX >> 3;

/// A lock for many readers or one writer, whose guards may be held across an `.await`.
///
/// Tasks get it in the order in which they asked, so a waiting writer holds back the readers that
/// come after it. A task that asks to read while it is already reading can therefore wait forever.
///
/// ```
/// use tokaido::sync::RwLock;
///
/// # #[tokaido::main(flavor = "current_thread")] async fn main() {
/// let fare = RwLock::new(140);
/// {
///     let (one, other) = (fare.read().await, fare.read().await);
///     assert_eq!(*one + *other, 280);
///     assert!(fare.try_write().is_err());
/// }
/// *fare.write().await += 10;
/// assert_eq!(fare.into_inner(), 150);
/// # }
/// ```
///
/// Readers run side by side, so a shared lock needs a value that is `Sync`:
///
/// ```compile_fail,E0277
/// fn share(_: impl Sync) {}
/// share(tokaido::sync::RwLock::new(std::cell::Cell::new(0)));
/// ```
pub struct RwLock<T: ?Sized> {
    permits: Permits,
    max_readers: u32,
    value: UnsafeCell<T>,
}

impl<T> RwLock<T> {
    /// Makes an unlocked lock.
    #[track_caller]
    pub fn new(value: T) -> Self {
        Self::with_max_readers(value, MAX_READERS)
    }

    /// Makes an unlocked lock that admits at most `max_reads` readers at once.
    ///
    /// # Panics
    ///
    /// Panics if `max_reads` is 0, or above `u32::MAX >> 3`.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::RwLock;
    ///
    /// let lock = RwLock::with_max_readers("timetable", 2);
    /// let _readers = (lock.try_read().unwrap(), lock.try_read().unwrap());
    /// assert!(lock.try_read().is_err());
    /// ```
    #[track_caller]
    pub fn with_max_readers(value: T, max_reads: u32) -> Self {
        let mut lock = Self::const_with_max_readers(value, max_reads);
        lock.permits.trace = instrument::Permits::rw_lock(max_reads);
        lock
    }

    const_fn! {
        /// As [`new`](Self::new), for a `static`.
        pub const fn const_new(value: T) -> Self {
            Self::const_with_max_readers(value, MAX_READERS)
        }
    }

    const_fn! {
        /// As [`with_max_readers`](Self::with_max_readers), for a `static`.
        #[track_caller]
        pub const fn const_with_max_readers(value: T, max_reads: u32) -> Self {
            assert!(max_reads > 0, "a RwLock may not be created with 0 readers");
            assert!(
                max_reads <= MAX_READERS,
                "a RwLock may not be created with more than 536870911 readers"
            );
            let permits = Permits::new(max_reads as usize);
            Self { permits, max_readers: max_reads, value: UnsafeCell::new(value) }
        }
    }

    /// Returns the value.
    pub fn into_inner(self) -> T {
        self.value.into_inner()
    }
}

impl<T: ?Sized> RwLock<T> {
    /// Waits until no writer has the lock, or is ahead in the queue.
    ///
    /// # Cancel safety
    ///
    /// A cancelled call loses its place in the queue. If its turn had come, the next task gets it.
    ///
    /// # Examples
    ///
    /// A writer that waits keeps new readers out, even in the task that is already reading:
    ///
    /// ```
    /// use std::sync::Arc;
    /// use tokaido::sync::RwLock;
    /// use tokaido::time::{Duration, sleep, timeout};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let lock = Arc::new(RwLock::new(1));
    /// let first = lock.read().await;
    /// tokaido::spawn(lock.clone().write_owned());
    /// sleep(Duration::from_secs(1)).await;
    ///
    /// assert!(timeout(Duration::from_secs(1), lock.read()).await.is_err());
    /// drop(first);
    /// assert_eq!(*lock.read().await, 1);
    /// # }
    /// ```
    pub async fn read(&self) -> RwLockReadGuard<'_, T> {
        self.permits.acquire(1, "RwLock::read").await.expect(NEVER_CLOSED);
        // SAFETY: we have just taken a permit, and a writer needs them all.
        RwLockReadGuard(unsafe { Read::new(&self.permits, self.value.get()) })
    }

    /// As [`read`](Self::read), with a guard that keeps the lock alive.
    pub async fn read_owned(self: Arc<Self>) -> OwnedRwLockReadGuard<T> {
        self.permits.acquire(1, "RwLock::read_owned").await.expect(NEVER_CLOSED);
        let value = self.value.get();
        // SAFETY: as in `read`, and the `Arc` keeps the value in place.
        OwnedRwLockReadGuard(unsafe { Read::new(self, value) })
    }

    /// Takes the lock for reading, if that needs no waiting.
    ///
    /// It fails while a writer has the lock or waits for it.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::RwLock;
    ///
    /// let lock = RwLock::new(0);
    /// let writer = lock.try_write().unwrap();
    /// assert!(lock.try_read().is_err());
    ///
    /// drop(writer);
    /// assert!(lock.try_read().is_ok());
    /// ```
    pub fn try_read(&self) -> Result<RwLockReadGuard<'_, T>, TryLockError> {
        self.try_take(1)?;
        // SAFETY: as in `read`.
        Ok(RwLockReadGuard(unsafe { Read::new(&self.permits, self.value.get()) }))
    }

    /// As [`try_read`](Self::try_read), with a guard that keeps the lock alive.
    pub fn try_read_owned(self: Arc<Self>) -> Result<OwnedRwLockReadGuard<T>, TryLockError> {
        self.try_take(1)?;
        let value = self.value.get();
        // SAFETY: as in `read_owned`.
        Ok(OwnedRwLockReadGuard(unsafe { Read::new(self, value) }))
    }

    /// Waits until this task alone has the lock.
    ///
    /// A read guard cannot be upgraded, and a task that holds one waits here forever. Drop it
    /// first, and check again what you had read, since another writer may have come in between.
    ///
    /// # Cancel safety
    ///
    /// A cancelled call loses its place in the queue, and lets in the readers that it held back.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::collections::HashMap;
    /// use tokaido::sync::RwLock;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let cache = RwLock::new(HashMap::new());
    ///
    /// let cached = cache.read().await.get("fare").copied();
    /// let fare = match cached {
    ///     Some(fare) => fare,
    ///     None => *cache.write().await.entry("fare").or_insert(140),
    /// };
    /// assert_eq!(fare, 140);
    /// # }
    /// ```
    pub async fn write(&self) -> RwLockWriteGuard<'_, T> {
        self.permits.acquire(self.max_readers as usize, "RwLock::write").await.expect(NEVER_CLOSED);
        // SAFETY: we have just taken all the permits.
        RwLockWriteGuard(unsafe { Write::new(&self.permits, self.max_readers, self.value.get()) })
    }

    /// As [`write`](Self::write), with a guard that keeps the lock alive.
    pub async fn write_owned(self: Arc<Self>) -> OwnedRwLockWriteGuard<T> {
        self.permits
            .acquire(self.max_readers as usize, "RwLock::write_owned")
            .await
            .expect(NEVER_CLOSED);
        let (all, value) = (self.max_readers, self.value.get());
        // SAFETY: as in `write`, and the `Arc` keeps the value in place.
        OwnedRwLockWriteGuard(unsafe { Write::new(self, all, value) })
    }

    /// Takes the lock for writing, if it is free now.
    pub fn try_write(&self) -> Result<RwLockWriteGuard<'_, T>, TryLockError> {
        let (all, value) = (self.max_readers, self.value.get());
        self.try_take(all)?;
        // SAFETY: as in `write`.
        Ok(RwLockWriteGuard(unsafe { Write::new(&self.permits, all, value) }))
    }

    /// As [`try_write`](Self::try_write), with a guard that keeps the lock alive.
    pub fn try_write_owned(self: Arc<Self>) -> Result<OwnedRwLockWriteGuard<T>, TryLockError> {
        let (all, value) = (self.max_readers, self.value.get());
        self.try_take(all)?;
        // SAFETY: as in `write_owned`.
        Ok(OwnedRwLockWriteGuard(unsafe { Write::new(self, all, value) }))
    }

    /// The value. No locking is needed, since nobody else can have the lock.
    pub fn get_mut(&mut self) -> &mut T {
        self.value.get_mut()
    }

    #[inline]
    fn try_take(&self, count: u32) -> Result<(), TryLockError> {
        self.permits.try_acquire(count as usize).map_err(|_| TryLockError(()))
    }
}

#[cfg(feature = "std")]
impl<T: ?Sized> RwLock<T> {
    #[doc = blocking_docs!("read")]
    #[track_caller]
    pub fn blocking_read(&self) -> RwLockReadGuard<'_, T> {
        block_on(self.read())
    }

    #[doc = blocking_docs!("read_owned")]
    #[track_caller]
    pub fn blocking_read_owned(self: Arc<Self>) -> OwnedRwLockReadGuard<T> {
        block_on(self.read_owned())
    }

    #[doc = blocking_docs!("write")]
    #[track_caller]
    pub fn blocking_write(&self) -> RwLockWriteGuard<'_, T> {
        block_on(self.write())
    }

    #[doc = blocking_docs!("write_owned")]
    #[track_caller]
    pub fn blocking_write_owned(self: Arc<Self>) -> OwnedRwLockWriteGuard<T> {
        block_on(self.write_owned())
    }
}

impl<T: ?Sized> Owner for RwLock<T> {
    #[inline]
    fn permits(&self) -> &Permits {
        &self.permits
    }
}

impl<T> From<T> for RwLock<T> {
    fn from(value: T) -> Self {
        Self::new(value)
    }
}

impl<T: Default> Default for RwLock<T> {
    fn default() -> Self {
        Self::new(T::default())
    }
}

impl<T: ?Sized + fmt::Debug> fmt::Debug for RwLock<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        debug_lock("RwLock", self.try_read(), f)
    }
}
