//! The random numbers of a seeded run.

use crate::engine::random::{STEP, scale, scramble};

/// Random numbers that follow from a seed alone.
#[derive(Clone, Copy)]
pub(super) struct Sequence(pub(super) u32);

impl Sequence {
    /// Each `stream` of a seed is another sequence.
    pub(super) fn new(seed: u64, stream: u64) -> Self {
        let words = [seed, seed >> 32, stream, stream >> 32];
        Self(words.iter().fold(0, |state, &word| scramble(state.wrapping_add(STEP) ^ word as u32)))
    }

    /// A number in `0..bound`.
    pub(super) fn below(&mut self, bound: u32) -> u32 {
        self.0 = self.0.wrapping_add(STEP);
        scale(scramble(self.0), bound)
    }

    /// True once in `rate` calls on average, and never if that is 0.
    pub(super) fn one_in(&mut self, rate: u32) -> bool {
        rate > 0 && self.below(rate) == 0
    }

    pub(super) fn pick(&mut self, choices: &[u32]) -> u32 {
        choices[self.below(choices.len() as u32) as usize]
    }
}
