//! Cheap random numbers for the fairness of `select!`. They are easy to predict.
//!
//! A thread draws from a sequence of its own, which the runtime that it works for has seeded.

use core::sync::atomic::AtomicU32;
use core::sync::atomic::Ordering::Relaxed;

#[cfg(feature = "std")]
use super::context::{self, Scoped};

/// The generator is SplitMix: a counter that moves by this odd step, and is then scrambled.
pub(crate) const STEP: u32 = 0x9e37_79b9;

/// A number in `0..bound`.
#[inline]
pub(crate) fn below(bound: u32) -> u32 {
    scale(scramble(advance()), bound)
}

#[inline]
pub(crate) fn scale(bits: u32, bound: u32) -> u32 {
    ((bits as u64 * bound as u64) >> 32) as u32
}

#[inline]
pub(crate) fn scramble(mut bits: u32) -> u32 {
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35)
}

#[cfg(feature = "std")]
#[inline]
fn advance() -> u32 {
    context::with(|thread| {
        let count = thread.random.get().unwrap_or_else(any_seed).wrapping_add(STEP);
        thread.random.set(Some(count));
        count
    })
}

#[cfg(not(feature = "std"))]
#[inline]
fn advance() -> u32 {
    static COUNTER: Seeds = Seeds(AtomicU32::new(0));
    COUNTER.advance()
}

#[cfg(feature = "std")]
#[cold]
fn any_seed() -> u32 {
    core::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), ()) as u32
}

/// A runtime's random numbers, from which it seeds its threads.
pub(super) struct Seeds(AtomicU32);

impl Seeds {
    #[cfg(feature = "std")]
    pub(super) fn new(seed: Option<u32>) -> Self {
        Self(AtomicU32::new(seed.unwrap_or_else(any_seed)))
    }

    /// Runs `f` with this thread's numbers seeded from here.
    #[cfg(feature = "std")]
    #[inline]
    pub(super) fn scope<R>(&self, f: impl FnOnce() -> R) -> R {
        context::with(|thread| {
            let _random = Scoped::set(&thread.random, Some(scramble(self.advance())));
            f()
        })
    }

    /// Two threads that race draw the same number, which does no harm.
    #[inline]
    fn advance(&self) -> u32 {
        let count = self.0.load(Relaxed).wrapping_add(STEP);
        self.0.store(count, Relaxed);
        count
    }
}
