//! Which families of tasks have proved quick. A family is one type of future, spawned in one place.

use core::sync::atomic::AtomicU8;
use core::sync::atomic::Ordering::Relaxed;

/// A family is quick once so many of its timed polls in a row have been.
const PROOF: u8 = 16;

/// Families that share a place in the table are judged together.
const PLACES: usize = if super::HAS_CLOCK { 128 } else { 0 };

/// The quick polls in a row of each family. Workers that race here miscount by a few, and nothing is
/// written while a family stays quick.
pub(crate) struct Reputations([AtomicU8; PLACES]);

impl Reputations {
    pub(crate) fn new() -> Self {
        Self([const { AtomicU8::new(0) }; PLACES])
    }

    pub(crate) fn is_quick(&self, family: usize) -> bool {
        self.streak(family).load(Relaxed) >= PROOF
    }

    pub(crate) fn record(&self, family: usize, was_quick: bool) {
        let streak = self.streak(family);
        let before = streak.load(Relaxed);
        let after = if was_quick { PROOF.min(before + 1) } else { 0 };
        if after != before {
            streak.store(after, Relaxed);
        }
    }

    fn streak(&self, family: usize) -> &AtomicU8 {
        // The number comes from addresses, so it is mixed by the golden ratio.
        let mixed = (family as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32;
        &self.0[((mixed * PLACES as u64) >> 32) as usize]
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    #[test]
    fn one_long_poll_costs_a_family_its_whole_proof() {
        let reputations = Reputations::new();
        for _ in 0..2 {
            for _ in 0..PROOF {
                assert!(!reputations.is_quick(1));
                reputations.record(1, true);
            }
            assert!(reputations.is_quick(1) && !reputations.is_quick(2));
            reputations.record(1, false);
        }
    }
}
