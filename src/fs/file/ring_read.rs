//! A read that has missed the page cache, made through io_uring in place of a blocking thread.

use std::sync::Arc;

use super::descriptor::Descriptor;
use crate::engine::runtime::{self, Runtime};
use crate::engine::timer::Timers;
use crate::io::offload::Turn;
use crate::sys::uring::{Read, Ring};

/// One thread copies for the whole ring, so larger reads are better off on the blocking pool.
const LARGEST: usize = 256 << 10;

struct RingRead {
    // Dropped first: whoever has the next turn finds this reference gone.
    descriptor: Arc<Descriptor>,
    wanted: usize,
    turn: Turn,
}

/// Starts to fill the staging buffer up to `wanted` bytes, or gives the turn back if the ring cannot.
#[inline]
pub(super) fn start(descriptor: &Arc<Descriptor>, wanted: usize, turn: Turn) -> Result<(), Turn> {
    // Only a job of the blocking pool keeps a paused clock from jumping.
    let is_paused = |timers: &Timers| timers.clock().is_paused();
    let allows = |runtime: &Arc<Runtime>| !runtime.started_timers().is_some_and(is_paused);
    let suits = cfg!(feature = "io-uring")
        && (1..=LARGEST).contains(&wanted)
        && descriptor.may_read_cached()
        && descriptor.is_cursor_free()
        && runtime::with_entered(|entered| entered.is_some_and(allows));
    let Some(ring) = suits.then(Ring::get).flatten() else { return Err(turn) };
    ring.submit(Box::new(RingRead { descriptor: Arc::clone(descriptor), wanted, turn }));
    Ok(())
}

impl Read for RingRead {
    fn target(&mut self) -> (&std::fs::File, &mut [u8]) {
        (&self.descriptor.std, self.turn.room(self.wanted))
    }

    fn advance(&mut self, count: usize) -> bool {
        self.turn.record_read(Ok(count));
        count > 0 && !self.turn.room(self.wanted).is_empty()
    }

    fn finish(mut self: Box<Self>, has_failed: bool) {
        if has_failed {
            // This gives the bytes if only the ring was at fault, and else the file's own error.
            self.turn.fill(&self.descriptor.std, self.wanted);
        }
    }
}
