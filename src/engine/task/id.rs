//! Task ids.

use core::num::NonZeroU64;
#[cfg(target_has_atomic = "64")]
use core::sync::atomic::AtomicU64;
use core::sync::atomic::Ordering::Relaxed;

#[cfg(not(target_has_atomic = "64"))]
use portable_atomic::AtomicU64;

use crate::engine::context;

/// A number that no other task of the process has had.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Id(pub(crate) NonZeroU64);

static UNUSED: AtomicU64 = AtomicU64::new(0);

impl Id {
    /// A thread takes this many ids at a time, so that spawning threads share no cache line.
    const BLOCK: u64 = 64;

    #[cfg(feature = "std")]
    #[inline]
    pub(crate) fn next() -> Self {
        std::thread_local!(static NEXT: core::cell::Cell<u64> = const { core::cell::Cell::new(0) });
        let mut number = NEXT.get();
        if number % Self::BLOCK == 0 {
            number = UNUSED.fetch_add(Self::BLOCK, Relaxed);
        }
        NEXT.set(number + 1);
        Self(NonZeroU64::MIN.saturating_add(number))
    }

    #[cfg(not(feature = "std"))]
    pub(crate) fn next() -> Self {
        Self(NonZeroU64::MIN.saturating_add(UNUSED.fetch_add(1, Relaxed)))
    }

    /// The id of the task that is being polled or dropped on this thread.
    #[inline]
    pub(crate) fn current() -> Option<Self> {
        context::with(|thread| thread.task.get().map(Self))
    }

    /// The number of the block that this id came from.
    #[inline]
    pub(in crate::engine) fn block(self) -> usize {
        ((self.0.get() - 1) / Self::BLOCK) as usize
    }
}
