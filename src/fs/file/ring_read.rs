//! A read that may wait for a disk, made through io_uring in place of a blocking thread of its own.

use std::sync::Arc;

use super::descriptor::Descriptor;
use super::transfer::spawn_read;
use crate::engine::{runtime, spawn};
use crate::io::offload::Baton;
use crate::sys::uring::{Client, Read, Ring};

/// One thread copies for the whole ring, so larger reads are better off on the blocking pool.
const LARGEST: usize = 256 << 10;

struct RingRead {
    // Dropped first: whoever has the baton next finds this reference gone.
    descriptor: Arc<Descriptor>,
    total: usize,
    baton: Baton,
}

/// Starts a read of `total` bytes, or gives the baton back if the read does not suit the ring.
#[inline]
pub(super) fn start(descriptor: &Arc<Descriptor>, total: usize, baton: Baton) -> Result<(), Baton> {
    if !cfg!(feature = "io-uring") || total > LARGEST {
        return Err(baton);
    }
    let Some(volume) = descriptor.disk() else { return Err(baton) };
    let Some(ring) = Ring::get() else { return Err(baton) };
    let client = Client { runtime: runtime::current().id(), volume };
    let read = RingRead { descriptor: Arc::clone(descriptor), total, baton };
    if let Some(shift) = ring.submit(client, Box::new(read)) {
        drop(spawn::blocking(shift));
    }
    Ok(())
}

impl Read for RingRead {
    fn target(&mut self) -> (&std::fs::File, &mut Vec<u8>, usize) {
        (&self.descriptor.std, self.baton.incoming(), self.total)
    }

    fn finish(mut self: Box<Self>, is_done: bool) {
        if is_done {
            self.baton.end_read(Ok(()));
        } else {
            // This gives the bytes if only the ring was at fault, and else the file's own error.
            spawn_read(self.descriptor, self.total, self.baton);
        }
    }
}
