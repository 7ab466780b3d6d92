//! Finds the source that an event is for.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use slab::Slab;

use super::entry::Entry;
use crate::sys::poll::{Event, Ready};
use crate::sys::sync::Lock;

/// A key is a slot's index, under a serial number that tells the slot's tenants apart. So an event
/// that was already fetched for a closed descriptor reaches nobody.
const INDEX_BITS: u32 = if usize::BITS > 32 { 32 } else { 22 };
const INDEX_MASK: usize = (1 << INDEX_BITS) - 1;

#[derive(Default)]
pub(super) struct Table {
    slots: Lock<Slots>,
    len: AtomicUsize,
}

#[derive(Default)]
struct Slots {
    sources: Slab<(usize, Arc<Entry>)>,
    serial: usize,
}

impl Table {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.len.load(Ordering::Relaxed) == 0
    }

    /// Returns the key for the source's events.
    pub(super) fn insert(&self, source: Arc<Entry>) -> usize {
        self.slots.with(|slots| {
            slots.serial = slots.serial.wrapping_add(1);
            let key = (slots.serial << INDEX_BITS) | slots.sources.vacant_key();
            slots.sources.insert((key, source));
            self.len.store(slots.sources.len(), Ordering::Relaxed);
            key
        })
    }

    /// Once this returns, no event is being delivered to the source, and none will be.
    pub(super) fn remove(&self, key: usize) -> Arc<Entry> {
        self.slots.with(|slots| {
            let (_, source) = slots.sources.remove(key & INDEX_MASK);
            self.len.store(slots.sources.len(), Ordering::Relaxed);
            source
        })
    }

    #[inline]
    pub(super) fn dispatch(&self, events: &[Event], mut deliver: impl FnMut(&Entry, Ready)) {
        // In portions, so that a large batch does not hold up the threads that register.
        for portion in events.chunks(64) {
            self.slots.with(|slots| {
                for event in portion {
                    match slots.sources.get(event.key & INDEX_MASK) {
                        Some((key, source)) if *key == event.key => deliver(source, event.ready),
                        _ => {}
                    }
                }
            });
        }
    }

    pub(super) fn for_each(&self, mut f: impl FnMut(&Entry)) {
        self.slots.with(|slots| slots.sources.iter().for_each(|(_, (_, source))| f(source)));
    }
}
