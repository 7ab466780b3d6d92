//! The live tasks of a pool.
//!
//! The registry keeps a task that nothing will wake until shutdown, and finds it then.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;

use slab::Slab;

use super::{Header, TaskRef};
use crate::engine::pool::Pool;
use crate::sys::sync::atomic::Ordering::Relaxed;
use crate::sys::sync::{Lock, Padded};

/// An emptied shard with room for more tasks than this gives its memory back.
const KEPT_CAPACITY: usize = 1024;

pub(crate) struct Registry {
    /// A power of two in number. Tasks with neighbouring ids share a shard, so that a spawner is
    /// usually in another shard than a worker that finishes its earlier tasks.
    shards: Box<[Padded<Lock<Shard>>]>,
}

#[derive(Default)]
struct Shard {
    tasks: Slab<TaskRef>,
    /// One count on behalf of all the tasks, which spares each of them a count of its own.
    pool: Option<Arc<Pool>>,
    closed: bool,
}

impl Registry {
    pub(crate) fn new(workers: usize) -> Self {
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

    /// Adds a task of `pool`, unless the registry is closed.
    #[inline]
    pub(crate) fn insert(&self, task: TaskRef, pool: &Arc<Pool>) -> Result<(), TaskRef> {
        self.shard(&task).with(|shard| {
            if shard.closed {
                return Err(task);
            }
            let key = u32::try_from(shard.tasks.vacant_key()).expect("too many tasks");
            task.registry_key.store(key, Relaxed);
            shard.tasks.insert(task);
            shard.pool.get_or_insert_with(|| Arc::clone(pool));
            Ok(())
        })
    }

    #[inline]
    pub(super) fn remove(&self, header: &Header) {
        let _dropped_outside_the_lock = self.shard(header).with(|shard| {
            let task = shard.tasks.remove(header.registry_key.load(Relaxed) as usize);
            if !shard.tasks.is_empty() {
                return (task, None);
            }
            if shard.tasks.capacity() > KEPT_CAPACITY {
                shard.tasks = Slab::new();
            }
            (task, shard.pool.take())
        });
    }

    pub(crate) fn len(&self) -> usize {
        self.shards.iter().map(|shard| shard.with(|shard| shard.tasks.len())).sum()
    }

    /// The tasks that are alive now.
    pub(crate) fn snapshot(&self) -> Vec<TaskRef> {
        let mut tasks = Vec::new();
        for shard in &self.shards {
            shard.with(|shard| tasks.extend(shard.tasks.iter().map(|(_, task)| task.clone())));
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
