//! Finds the source that an event is for.
//!
//! Each registration gets a new key, so an event that was already fetched for a closed descriptor
//! reaches nobody. The table is sharded by key, and a shard is locked for one look-up at a time.

use std::collections::hash_map::{self, HashMap};
use std::hash::{BuildHasherDefault, Hasher};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::entry::Entry;
use crate::sys::poll::Watch;
use crate::sys::sync::{Lock, Padded};

const SHARDS: usize = 16;

/// A shard with no more room than this is not worth shrinking.
const SMALL_SHARD: usize = 3;

type Shard = HashMap<usize, Arc<Entry>, BuildHasherDefault<KeyHasher>>;

#[derive(Default)]
pub(super) struct Table {
    shards: [Padded<Lock<Shard>>; SHARDS],
    next_key: AtomicUsize,
    len: AtomicUsize,
}

impl Table {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.len.load(Relaxed) == 0
    }

    /// Returns the key for the entry's events.
    pub(super) fn insert(&self, entry: &Arc<Entry>) -> usize {
        self.len.fetch_add(1, Relaxed);
        loop {
            // With 32 bits the keys come round again, and an old one may still be in use.
            let key = self.next_key.fetch_add(1, Relaxed) & Watch::MAX_KEY;
            let was_free = self.shard(key).with(|shard| match shard.entry(key) {
                hash_map::Entry::Vacant(place) => {
                    place.insert(Arc::clone(entry));
                    true
                }
                hash_map::Entry::Occupied(_) => false,
            });
            if was_free {
                return key;
            }
        }
    }

    /// Removes an entry of which the caller holds a reference too.
    pub(super) fn remove(&self, key: usize) {
        self.shard(key).with(|shard| {
            shard.remove(&key);
            if shard.capacity() > SMALL_SHARD.max(8 * shard.len()) {
                shard.shrink_to(SMALL_SHARD.max(2 * shard.len()));
            }
        });
        self.len.fetch_sub(1, Relaxed);
    }

    #[inline]
    pub(super) fn get(&self, key: usize) -> Option<Arc<Entry>> {
        self.shard(key).with(|shard| shard.get(&key).cloned())
    }

    pub(super) fn entries(&self) -> Vec<Arc<Entry>> {
        let mut entries = Vec::new();
        for shard in &self.shards {
            shard.with(|shard| entries.extend(shard.values().cloned()));
        }
        entries
    }

    #[inline]
    fn shard(&self, key: usize) -> &Lock<Shard> {
        &self.shards[key % SHARDS]
    }
}

/// The keys are our own, so one multiplication spreads them well enough.
#[derive(Default)]
struct KeyHasher(u64);

impl Hasher for KeyHasher {
    #[inline]
    fn write_usize(&mut self, key: usize) {
        // The low bits of a product are poor, and the map takes its bucket from those of the hash.
        self.0 = (key as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(32);
    }

    fn write(&mut self, _: &[u8]) {
        unreachable!("a key is a `usize`");
    }

    #[inline]
    fn finish(&self) -> u64 {
        self.0
    }
}
