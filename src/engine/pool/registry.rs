//! The live tasks of a pool.
//!
//! The registry keeps a task that nothing will wake until shutdown, and finds it then.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::Pool;
use crate::engine::task::{Header, TaskRef};
use crate::sys::sync::atomic::Ordering::Relaxed;
use crate::sys::sync::{Lock, Padded};

/// A shard with room for no more tasks than this never shrinks.
const KEPT_CAPACITY: usize = 32;

pub(crate) struct Registry {
    /// A power of two in number. Tasks with neighbouring ids share a shard, so that a spawner is
    /// usually in another shard than a worker that finishes its earlier tasks.
    shards: Box<[Padded<Lock<Shard>>]>,
}

#[derive(Default)]
struct Shard {
    /// Without gaps, so that the room of a peak is given back without a pass over the tasks.
    tasks: Vec<TaskRef>,
    /// One count on behalf of all the tasks, which spares each of them a count of its own.
    pool: Option<Arc<Pool>>,
    closed: bool,
}

impl Registry {
    pub(super) fn new(workers: usize) -> Self {
        // A model must take the same path in each run, whichever ids its tasks get.
        let count = if workers == 1 || cfg!(all(test, loom)) {
            1
        } else {
            (workers * 8).next_power_of_two()
        };
        Self { shards: (0..count).map(|_| Padded::default()).collect() }
    }

    #[inline]
    fn shard(&self, header: &Header) -> &Lock<Shard> {
        &self.shards[header.id().block() & (self.shards.len() - 1)]
    }

    /// Adds a new task of `pool`, which owns this registry, unless that is closed. Tells whether it
    /// did.
    #[inline]
    pub(super) fn insert(&self, task: TaskRef, pool: &Pool) -> bool {
        let refused = self.shard(&task).with(|shard| {
            if shard.closed {
                return Some(task);
            }
            let key = u32::try_from(shard.tasks.len()).expect("too many tasks");
            task.registry_key.store(key, Relaxed);
            shard.tasks.push(task);
            shard.pool.get_or_insert_with(|| pool.to_arc());
            None
        });
        refused.is_none()
    }

    #[inline]
    pub(super) fn remove(&self, header: &Header) {
        let _dropped_outside_the_lock = self.shard(header).with(|shard| {
            let key = header.registry_key.load(Relaxed);
            let task = shard.tasks.swap_remove(key as usize);
            if let Some(moved) = shard.tasks.get(key as usize) {
                moved.registry_key.store(key, Relaxed);
            }
            if shard.tasks.capacity() > KEPT_CAPACITY.max(shard.tasks.len() * 4) {
                shard.tasks.shrink_to(shard.tasks.len() * 2);
            }
            (task, shard.pool.take_if(|_| shard.tasks.is_empty()))
        });
    }

    pub(crate) fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.with(|shard| shard.tasks.len())).sum()
    }

    /// The tasks that are alive now.
    pub(crate) fn snapshot(&self) -> Vec<TaskRef> {
        let mut tasks = Vec::new();
        for shard in &self.shards {
            shard.with(|shard| tasks.extend_from_slice(&shard.tasks));
        }
        tasks
    }

    /// Refuses new tasks, and aborts the others, oldest first.
    pub(crate) fn close(&self) {
        for shard in &self.shards {
            shard.with(|shard| shard.closed = true);
        }
        let mut tasks = self.snapshot();
        tasks.sort_unstable_by_key(|task| task.id());
        // All are marked before one is woken, so that none is polled to see another one vanish.
        tasks.iter().for_each(|task| task.mark_aborted());
        tasks.iter().for_each(|task| task.abort());
    }
}
