//! An open file, and what is known of it.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, OnceLock};

use crate::engine::settings;
use crate::fs::shortcut;
use crate::io::offload::Staging;
use crate::io::offload::backlog::{Abandoned, Destination};
use crate::sys::fs::{self as sys, FileId, Local};

pub(super) struct Descriptor {
    pub(super) std: std::fs::File,
    /// Empty until a thread that may block has examined the file.
    facts: OnceLock<Facts>,
    /// Another handle may have the same cursor. The system locks it during that one's slow calls.
    is_shared: AtomicBool,
}

#[derive(Default)]
struct Facts {
    /// `None` unless it is a regular file.
    id: Option<FileId>,
    local: Option<Local>,
    is_stream: bool,
}

impl Descriptor {
    pub(super) fn new(std: std::fs::File, is_shared: bool) -> Self {
        Self { std, facts: OnceLock::new(), is_shared: is_shared.into() }
    }

    /// Finds out what kind of file this is, and gives its identity. This may block.
    ///
    /// In strict mode it asks nothing, so the file counts as a device.
    pub(super) fn examine(&self) -> Option<FileId> {
        let find_out = || {
            if settings::strict() {
                return Facts::default();
            }
            let id = sys::id_of(&self.std);
            let may_be_local = id.is_some() && sys::can_prove();
            let local = if may_be_local { Local::of(&self.std) } else { None };
            Facts { id, local, is_stream: id.is_none() && sys::is_stream(&self.std) }
        };
        self.facts.get_or_init(find_out).id
    }

    /// Blocks until `earlier` has no write left for this file. Each job begins with this.
    pub(super) fn prepare(&self, earlier: Abandoned) {
        let id = self.examine();
        earlier.finish_for(|| id);
    }

    /// Does not keep the file open, or in use.
    pub(super) fn destination(self: &Arc<Self>) -> Destination {
        let this = Arc::downgrade(self);
        Destination::File(LazyLock::new(Box::new(move || this.upgrade()?.examine())))
    }

    /// Whether this is known to be a pipe, a socket or a terminal, whose reads may wait for ever.
    pub(super) fn is_stream(&self) -> bool {
        self.facts.get().is_some_and(|facts| facts.is_stream)
    }

    /// Whether the file can be described on this thread now.
    pub(super) fn is_local(&self) -> bool {
        self.local().is_some()
    }

    /// The local disk that the file is on, if its cursor is free.
    pub(super) fn disk(&self) -> Option<u64> {
        let facts = self.facts.get()?;
        (facts.local.as_ref()?.is_on_disk() && self.is_cursor_free()).then_some(facts.id?.volume)
    }

    fn local(&self) -> Option<&Local> {
        self.facts.get()?.local.as_ref().filter(|_| shortcut::is_allowed())
    }

    pub(super) fn share_cursor(&self) {
        self.is_shared.store(true, Relaxed);
    }

    /// Whether the cursor can be moved on this thread now.
    pub(super) fn is_cursor_free(&self) -> bool {
        !self.is_shared.load(Relaxed) && self.is_local()
    }

    /// Makes as much of a read of `total` bytes as needs no waiting, and tells whether that is all.
    pub(super) fn read_cached(&self, staging: &mut Staging, total: usize) -> bool {
        let Some(local) = self.local() else { return false };
        let is_shared = self.is_shared.load(Relaxed);
        let is_done = local.read_cached(&self.std, is_shared, staging.incoming(), total);
        if is_done {
            staging.end_read(Ok(()));
        }
        is_done
    }
}
