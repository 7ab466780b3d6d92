//! The counting semaphore and its permits.

use alloc::sync::Arc;
use core::error::Error;
use core::{fmt, mem, ptr};

use super::acquire::Supply;
use super::permits::Permits;
#[cfg(feature = "std")]
use crate::engine::wait::block_on;
use crate::options::instrument;
use crate::sys::sync::const_fn;

/// A stock of permits that tasks borrow, to limit how many of them do something at once.
///
/// Tasks are served in the order in which they asked. One that waits for several permits holds back
/// those behind it, even if there would be enough for them.
///
/// A permit goes back when it is dropped. Bind it to a name such as `_permit`, because `let _ = …`
/// drops it at once.
///
/// ```
/// use tokaido::sync::Semaphore;
///
/// # #[tokaido::main(flavor = "current_thread")] async fn main() {
/// let connections = Semaphore::new(2);
/// let first = connections.acquire().await.unwrap();
/// let _second = connections.acquire().await.unwrap();
/// assert!(connections.try_acquire().is_err());
///
/// drop(first);
/// assert_eq!(connections.available_permits(), 1);
/// # }
/// ```
pub struct Semaphore {
    permits: Permits,
}

impl Semaphore {
    /// The most permits that a semaphore can hold.
    pub const MAX_PERMITS: usize = Permits::MAX;

    /// Makes a semaphore with `permits` permits.
    ///
    /// # Panics
    ///
    /// Panics if `permits` is above [`MAX_PERMITS`](Self::MAX_PERMITS).
    #[track_caller]
    pub fn new(permits: usize) -> Self {
        let mut semaphore = Self::const_new(checked(permits));
        semaphore.permits.trace = instrument::Permits::semaphore(permits);
        semaphore
    }

    const_fn! {
        /// As [`new`](Self::new), for a `static`.
        #[track_caller]
        pub const fn const_new(permits: usize) -> Self {
            assert!(
                permits <= Self::MAX_PERMITS,
                "a semaphore may not have more than MAX_PERMITS permits"
            );
            Self { permits: Permits::new(permits) }
        }
    }

    /// How many permits are free now.
    pub fn available_permits(&self) -> usize {
        self.permits.available()
    }

    /// Adds `n` permits. Waiting tasks get them first.
    ///
    /// # Panics
    ///
    /// Panics if the free permits would exceed [`MAX_PERMITS`](Self::MAX_PERMITS).
    ///
    /// # Examples
    ///
    /// This limits a rate. Each request uses a permit up, and a timer adds a new one each second:
    ///
    /// ```
    /// use tokaido::sync::Semaphore;
    /// use tokaido::time::{Duration, Instant, interval};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// static TOKENS: Semaphore = Semaphore::const_new(0);
    ///
    /// let start = Instant::now();
    /// tokaido::spawn(async {
    ///     let mut refill = interval(Duration::from_secs(1));
    ///     loop {
    ///         refill.tick().await;
    ///         if TOKENS.available_permits() < 5 {
    ///             TOKENS.add_permits(1);
    ///         }
    ///     }
    /// });
    ///
    /// for _ in 0..3 {
    ///     TOKENS.acquire().await.unwrap().forget();
    /// }
    /// assert_eq!(start.elapsed().as_secs(), 2);
    /// # }
    /// ```
    #[track_caller]
    pub fn add_permits(&self, n: usize) {
        let most = Self::MAX_PERMITS;
        assert!(n <= most, "cannot add more than MAX_PERMITS permits ({most})");
        self.permits.release(n);
    }

    /// Removes up to `n` free permits for good, and returns how many it found.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::Semaphore;
    ///
    /// let slots = Semaphore::new(3);
    /// let _in_use = slots.try_acquire().unwrap();
    /// assert_eq!(slots.forget_permits(10), 2);
    /// ```
    pub fn forget_permits(&self, n: usize) -> usize {
        self.permits.forget(n)
    }

    /// Waits for a permit.
    ///
    /// # Errors
    ///
    /// Fails if the semaphore is [closed](Self::close) first. If your code never closes it,
    /// `unwrap` is safe.
    ///
    /// # Cancel safety
    ///
    /// A cancelled call loses its place in the queue, and passes on any permits it had collected.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::Semaphore;
    /// use tokaido::time::{Duration, Instant, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread", start_paused = true)]
    /// # async fn main() {
    /// let uploads = Semaphore::new(2);
    /// let upload = || async {
    ///     let _permit = uploads.acquire().await.unwrap();
    ///     sleep(Duration::from_secs(1)).await;
    /// };
    ///
    /// let start = Instant::now();
    /// tokaido::join!(upload(), upload(), upload());
    /// assert_eq!(start.elapsed().as_secs(), 2); // The third had to wait.
    /// # }
    /// ```
    pub async fn acquire(&self) -> Result<SemaphorePermit<'_>, AcquireError> {
        self.permits.acquire(1, "Semaphore::acquire").await.map_err(|_| AcquireError(()))?;
        Ok(SemaphorePermit { semaphore: self, permits: 1 })
    }

    /// Waits for `n` permits. Fails if the semaphore is closed first.
    ///
    /// If `n` is more than the semaphore will ever hold, this waits forever, and so does everyone
    /// behind it.
    ///
    /// # Panics
    ///
    /// Panics if `n` is above [`MAX_PERMITS`](Self::MAX_PERMITS).
    ///
    /// # Cancel safety
    ///
    /// As for [`acquire`](Self::acquire).
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::Semaphore;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let megabytes = Semaphore::new(100);
    /// let buffer = megabytes.acquire_many(64).await.unwrap();
    /// assert_eq!(megabytes.available_permits(), 36);
    ///
    /// drop(buffer);
    /// assert_eq!(megabytes.available_permits(), 100);
    /// # }
    /// ```
    pub async fn acquire_many(&self, n: u32) -> Result<SemaphorePermit<'_>, AcquireError> {
        self.permits
            .acquire(checked(n as usize), "Semaphore::acquire_many")
            .await
            .map_err(|_| AcquireError(()))?;
        Ok(SemaphorePermit { semaphore: self, permits: n as usize })
    }

    /// Takes a permit if one is free now.
    ///
    /// Use it to turn work away, instead of queueing it.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::{Semaphore, TryAcquireError};
    ///
    /// let slots = Semaphore::new(1);
    /// let _permit = slots.try_acquire().unwrap();
    /// assert_eq!(slots.try_acquire().unwrap_err(), TryAcquireError::NoPermits);
    /// ```
    pub fn try_acquire(&self) -> Result<SemaphorePermit<'_>, TryAcquireError> {
        self.try_acquire_many(1)
    }

    /// Takes `n` permits if that many are free now.
    ///
    /// # Panics
    ///
    /// Panics if `n` is above [`MAX_PERMITS`](Self::MAX_PERMITS).
    pub fn try_acquire_many(&self, n: u32) -> Result<SemaphorePermit<'_>, TryAcquireError> {
        self.permits.try_acquire(checked(n as usize))?;
        Ok(SemaphorePermit { semaphore: self, permits: n as usize })
    }

    /// As [`acquire`](Self::acquire), with a permit that keeps the semaphore alive.
    ///
    /// Such a permit can move into a task. Acquire it before the spawn, so that the number of tasks
    /// is limited too.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::sync::Arc;
    /// use tokaido::sync::Semaphore;
    /// use tokaido::task::JoinSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let slots = Arc::new(Semaphore::new(2));
    /// let mut tasks = JoinSet::new();
    /// for job in 1..=4 {
    ///     let permit = slots.clone().acquire_owned().await.unwrap();
    ///     tasks.spawn(async move {
    ///         let _permit = permit; // The task has to name it, or it is not moved in.
    ///         job * 10
    ///     });
    /// }
    /// assert_eq!(tasks.join_all().await.iter().sum::<i32>(), 100);
    /// # }
    /// ```
    pub async fn acquire_owned(self: Arc<Self>) -> Result<OwnedSemaphorePermit, AcquireError> {
        self.permits.acquire(1, "Semaphore::acquire_owned").await.map_err(|_| AcquireError(()))?;
        Ok(OwnedSemaphorePermit { semaphore: self, permits: 1 })
    }

    /// As [`acquire_many`](Self::acquire_many), with a permit that keeps the semaphore alive.
    pub async fn acquire_many_owned(
        self: Arc<Self>,
        n: u32,
    ) -> Result<OwnedSemaphorePermit, AcquireError> {
        self.acquire_many(n).await?.forget();
        Ok(OwnedSemaphorePermit { semaphore: self, permits: n as usize })
    }

    /// As [`try_acquire`](Self::try_acquire), with a permit that keeps the semaphore alive.
    pub fn try_acquire_owned(self: Arc<Self>) -> Result<OwnedSemaphorePermit, TryAcquireError> {
        self.try_acquire_many_owned(1)
    }

    /// As [`try_acquire_many`](Self::try_acquire_many), with a permit that keeps the semaphore
    /// alive.
    pub fn try_acquire_many_owned(
        self: Arc<Self>,
        n: u32,
    ) -> Result<OwnedSemaphorePermit, TryAcquireError> {
        self.try_acquire_many(n)?.forget();
        Ok(OwnedSemaphorePermit { semaphore: self, permits: n as usize })
    }

    /// Makes every waiting and every later attempt to acquire fail. Permits that are out stay
    /// valid.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::sync::Semaphore;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let slots = Semaphore::new(0);
    /// let (waited, ()) = tokaido::join!(slots.acquire(), async { slots.close() });
    /// assert!(waited.is_err());
    /// # }
    /// ```
    pub fn close(&self) {
        self.permits.close();
    }

    /// Whether [`close`](Self::close) has been called.
    pub fn is_closed(&self) -> bool {
        self.permits.is_closed()
    }
}

#[cfg(feature = "std")]
impl Semaphore {
    #[doc = blocking_docs!("acquire")]
    #[track_caller]
    pub fn blocking_acquire(&self) -> Result<SemaphorePermit<'_>, AcquireError> {
        block_on(self.acquire())
    }

    #[doc = blocking_docs!("acquire_many")]
    #[track_caller]
    pub fn blocking_acquire_many(&self, n: u32) -> Result<SemaphorePermit<'_>, AcquireError> {
        block_on(self.acquire_many(n))
    }

    #[doc = blocking_docs!("acquire_owned")]
    #[track_caller]
    pub fn blocking_acquire_owned(self: Arc<Self>) -> Result<OwnedSemaphorePermit, AcquireError> {
        block_on(self.acquire_owned())
    }

    #[doc = blocking_docs!("acquire_many_owned")]
    #[track_caller]
    pub fn blocking_acquire_many_owned(
        self: Arc<Self>,
        n: u32,
    ) -> Result<OwnedSemaphorePermit, AcquireError> {
        block_on(self.acquire_many_owned(n))
    }
}

impl fmt::Debug for Semaphore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Semaphore").field("permits", &self.available_permits()).finish()
    }
}

/// Returns `permits`, or panics if no semaphore can hold that many.
#[inline]
#[track_caller]
pub(super) fn checked(permits: usize) -> usize {
    let most = Permits::MAX;
    assert!(permits <= most, "a semaphore may not have more than MAX_PERMITS permits ({most})");
    permits
}

/// Permits from a [`Semaphore`]. Dropping it gives them back.
///
/// # Examples
///
/// ```
/// use tokaido::sync::Semaphore;
///
/// let slots = Semaphore::new(5);
/// let mut batch = slots.try_acquire_many(3).unwrap();
///
/// drop(batch.split(1)); // One goes back early.
/// assert_eq!(slots.available_permits(), 3);
/// batch.forget(); // The other two never do.
/// assert_eq!(slots.available_permits(), 3);
/// ```
#[must_use]
#[clippy::has_significant_drop]
#[derive(Debug)]
pub struct SemaphorePermit<'a> {
    semaphore: &'a Semaphore,
    permits: usize,
}

/// Permits from a [`Semaphore`] in an [`Arc`]. Dropping it gives them back.
///
/// It has no lifetime, so it can be kept in the value that it accounts for.
///
/// # Examples
///
/// ```
/// use std::sync::Arc;
/// use tokaido::sync::OwnedSemaphorePermit;
/// use tokaido::sync::Semaphore;
///
/// struct Session {
///     _slot: OwnedSemaphorePermit,
/// }
///
/// let slots = Arc::new(Semaphore::new(1));
/// let session = Session { _slot: slots.clone().try_acquire_owned().unwrap() };
/// assert_eq!(slots.available_permits(), 0);
/// drop(session);
/// assert_eq!(slots.available_permits(), 1);
/// ```
#[must_use]
#[clippy::has_significant_drop]
#[derive(Debug)]
pub struct OwnedSemaphorePermit {
    semaphore: Arc<Semaphore>,
    permits: usize,
}

macro_rules! permit_methods {
    ($permit:ty, $semaphore:ty) => {
        impl $permit {
            /// Keeps the permits from ever going back, which shrinks the semaphore.
            pub fn forget(mut self) {
                self.permits = 0;
            }

            /// Takes over the permits of `other`.
            ///
            /// # Panics
            ///
            /// Panics if they come from another semaphore.
            #[track_caller]
            pub fn merge(&mut self, mut other: Self) {
                assert!(
                    ptr::eq::<Semaphore>(&*self.semaphore, &*other.semaphore),
                    "merging permits from different semaphore instances"
                );
                let total = self.permits.checked_add(other.permits);
                self.permits = total.expect("number of permits overflowed");
                other.permits = 0;
            }

            /// Moves `n` of the permits into a value of their own, if there are that many.
            pub fn split(&mut self, n: usize) -> Option<Self> {
                self.permits = self.permits.checked_sub(n)?;
                Some(Self { semaphore: Clone::clone(&self.semaphore), permits: n })
            }

            /// The semaphore that the permits come from.
            pub fn semaphore(&self) -> &$semaphore {
                &self.semaphore
            }

            /// How many permits this holds.
            pub fn num_permits(&self) -> usize {
                self.permits
            }
        }

        impl Drop for $permit {
            #[inline]
            fn drop(&mut self) {
                if self.permits > 0 {
                    self.semaphore.add_permits(mem::take(&mut self.permits));
                }
            }
        }
    };
}

permit_methods!(SemaphorePermit<'_>, Semaphore);
permit_methods!(OwnedSemaphorePermit, Arc<Semaphore>);

/// The semaphore was [closed](Semaphore::close) before it had granted the permits.
#[derive(Debug)]
pub struct AcquireError(());

impl fmt::Display for AcquireError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("semaphore closed")
    }
}

impl Error for AcquireError {}

/// Why [`Semaphore::try_acquire`] or a similar method failed.
#[derive(Debug, PartialEq, Eq)]
pub enum TryAcquireError {
    /// The semaphore is [closed](Semaphore::close).
    Closed,
    /// Too few permits are free.
    NoPermits,
}

impl fmt::Display for TryAcquireError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Closed => "semaphore closed",
            Self::NoPermits => "no permits available",
        })
    }
}

impl Error for TryAcquireError {}
