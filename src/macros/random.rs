//! Cheap random numbers for the fairness of `select!`. They are easy to predict.

/// The generator is SplitMix: a counter that moves by this odd step, and is then scrambled.
const STEP: u32 = 0x9e37_79b9;

/// A number in `0..bound`.
#[inline]
pub(super) fn below(bound: u32) -> u32 {
    let mut bits = advance();
    bits = (bits ^ (bits >> 16)).wrapping_mul(0x85eb_ca6b);
    bits = (bits ^ (bits >> 13)).wrapping_mul(0xc2b2_ae35);
    ((u64::from(bits) * u64::from(bound)) >> 32) as u32
}

#[cfg(feature = "std")]
#[inline]
fn advance() -> u32 {
    use core::cell::Cell;
    use core::hash::BuildHasher;

    std::thread_local! {
        static COUNTER: Cell<u32> = Cell::new(std::hash::RandomState::new().hash_one(()) as u32);
    }
    COUNTER.with(|counter| counter.replace(counter.get().wrapping_add(STEP)))
}

#[cfg(not(feature = "std"))]
#[inline]
fn advance() -> u32 {
    use core::sync::atomic::{AtomicU32, Ordering::Relaxed};

    // Two threads that race draw the same number, which does no harm.
    static COUNTER: AtomicU32 = AtomicU32::new(0);
    let count = COUNTER.load(Relaxed).wrapping_add(STEP);
    COUNTER.store(count, Relaxed);
    count
}
