//! An open file, and what may be done with it without a trip to another thread.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::io::ReadBuf;
use crate::io::offload::backlog::{self, Destination};
use crate::sys::fs::{self as sys, Cached, FileId};

pub(super) struct Descriptor {
    pub(super) std: std::fs::File,
    facts: OnceLock<Facts>,
    /// Another `File` has the same cursor. The system locks it during that one's slow calls.
    cursor_shared: AtomicBool,
}

struct Facts {
    id: Option<FileId>,
    may_read_cached: AtomicBool,
}

impl Descriptor {
    pub(super) fn new(std: std::fs::File) -> Self {
        Self { std, facts: OnceLock::new(), cursor_shared: AtomicBool::new(false) }
    }

    fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| {
            let id = sys::id_of(&self.std);
            Facts { id, may_read_cached: (id.is_some() && sys::may_read_cached(&self.std)).into() }
        })
    }

    /// `None` unless this is a regular file. A write to a pipe or a device may wait for ever, so
    /// no other handle must wait for it.
    pub(super) fn destination(&self) -> Option<Destination> {
        self.facts().id.map(Destination::File)
    }

    /// Blocks until the writes that any handle has accepted for this file are made.
    pub(super) fn settle(&self) {
        if let Some(destination) = self.destination() {
            backlog::settle(destination);
        }
    }

    pub(super) fn share_cursor(&self) {
        self.cursor_shared.store(true, Relaxed);
    }

    /// Whether the cursor can be used now, without blocking and without overtaking a write.
    pub(super) fn is_cursor_free(&self) -> bool {
        !self.cursor_shared.load(Relaxed)
            && self.destination().is_some_and(|destination| !backlog::holds(destination))
    }

    /// Appends up to `wanted` bytes from the page cache, and says whether that is the whole read.
    pub(super) fn read_cached(&self, into: &mut ReadBuf<'_>, wanted: usize) -> bool {
        let may_read_cached = &self.facts().may_read_cached;
        if !may_read_cached.load(Relaxed) || !self.is_cursor_free() {
            return false;
        }
        let cached = sys::read_cached(&self.std, into, wanted);
        if cached == Cached::Refused {
            may_read_cached.store(false, Relaxed);
        }
        cached == Cached::Hit
    }
}
