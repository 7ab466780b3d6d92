//! An open file, and what may be done with it without a trip to another thread.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use crate::io::ReadBuf;
use crate::io::offload::backlog::{self, Destination};
use crate::sys::fs::{self as sys, Cached, FileId, Mount};

pub(super) struct Descriptor {
    pub(super) std: std::fs::File,
    facts: OnceLock<Facts>,
    /// Another `File` has the same cursor. The system locks it during that one's slow calls.
    cursor_shared: AtomicBool,
}

struct Facts {
    id: Option<FileId>,
    mount: Mount,
    is_stream: bool,
    may_read_cached: AtomicBool,
}

impl Descriptor {
    pub(super) fn new(std: std::fs::File) -> Self {
        Self { std, facts: OnceLock::new(), cursor_shared: AtomicBool::new(false) }
    }

    /// For a regular file that has just been opened with no special flags.
    pub(super) fn located(std: std::fs::File, id: FileId, mount: Mount) -> Self {
        let facts = Facts { id: Some(id), mount, is_stream: false, may_read_cached: true.into() };
        Self { facts: facts.into(), ..Self::new(std) }
    }

    fn facts(&self) -> &Facts {
        self.facts.get_or_init(|| {
            let (id, mount) = sys::locate(&self.std);
            let is_stream = id.is_none() && sys::is_stream(&self.std);
            let may_read_cached = (id.is_some() && sys::may_read_cached(&self.std)).into();
            Facts { id, mount, is_stream, may_read_cached }
        })
    }

    /// Finds out what kind of file this is. This may block.
    pub(super) fn examine(&self) {
        if self.facts().id.is_some() {
            self.facts().mount.learn(&self.std);
        }
    }

    /// Whether this is a pipe, a socket or a terminal, whose reads may wait for ever.
    pub(super) fn is_stream(&self) -> bool {
        self.facts().is_stream
    }

    /// Whether the file can be described now, without blocking and without overtaking a write.
    pub(super) fn may_describe(&self) -> bool {
        self.facts().mount.is_local() == Some(true) && self.is_settled()
    }

    fn is_settled(&self) -> bool {
        self.destination().is_some_and(|destination| !backlog::holds(destination))
    }

    pub(super) fn may_read_cached(&self) -> bool {
        self.facts().may_read_cached.load(Relaxed)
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
        !self.cursor_shared.load(Relaxed) && self.is_settled()
    }

    /// Appends up to `wanted` bytes from the page cache, and says whether that is the whole read.
    pub(super) fn read_cached(&self, into: &mut ReadBuf<'_>, wanted: usize) -> bool {
        if !self.may_read_cached() || !self.is_cursor_free() {
            return false;
        }
        let cached = sys::read_cached(&self.std, into, wanted);
        if cached == Cached::Refused {
            self.facts().may_read_cached.store(false, Relaxed);
        }
        cached == Cached::Hit
    }
}
