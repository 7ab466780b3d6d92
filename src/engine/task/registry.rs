//! The live tasks of a pool.
//!
//! The registry keeps a task that nothing will wake until shutdown, and finds it then.

use alloc::boxed::Box;
use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;
use core::ptr::NonNull;

use slab::Slab;

use super::{Header, Task, TaskRef};
use crate::sys::sync::atomic::Ordering::Relaxed;
use crate::sys::sync::{Lock, Padded};

/// A shard with room for no more tasks than this never shrinks.
const KEPT_CAPACITY: usize = 32;

/// Queues the tasks of a [`Registry`] when they are woken.
pub(crate) trait Scheduler: Send + Sync {
    /// Queues `task` for the calling thread, or gives it back if that is no worker of this
    /// scheduler. `just_ran` says that the task was woken during its own poll, which has now ended.
    fn push_local(&self, task: Task, just_ran: bool) -> Option<Task>;

    /// Queues `task` from any thread.
    fn push_remote(&self, task: Task);

    /// The future of `task` has been dropped.
    #[cfg(tokio_unstable)]
    fn task_ended(&self, _task: &Header, _has_panicked: bool) {}
}

pub(crate) struct Registry {
    /// Owns this registry.
    scheduler: Weak<dyn Scheduler>,
    /// A power of two in number. Tasks with neighbouring ids share a shard, so that a spawner is
    /// usually in another shard than a worker that finishes its earlier tasks.
    shards: Box<[Padded<Lock<Shard>>]>,
}

#[derive(Default)]
struct Shard {
    tasks: Slab<TaskRef>,
    /// One count on behalf of all the tasks, which spares each of them a count of its own.
    scheduler: Option<Arc<dyn Scheduler>>,
    closed: bool,
    #[cfg(tokio_unstable)]
    inserted: u64,
}

impl Registry {
    /// # Safety
    ///
    /// The registry becomes a field of `scheduler` before it is used, and stays one.
    pub(crate) unsafe fn new(scheduler: Weak<dyn Scheduler>, workers: usize) -> Self {
        // A model must take the same path in each run, whichever ids its tasks get.
        let count = if workers == 1 || cfg!(all(test, loom)) {
            1
        } else {
            (workers * 8).next_power_of_two()
        };
        Self { scheduler, shards: (0..count).map(|_| Padded::default()).collect() }
    }

    #[inline]
    fn shard(&self, header: &Header) -> &Lock<Shard> {
        &self.shards[header.id().block() & (self.shards.len() - 1)]
    }

    /// Adds a new task, unless the registry is closed. Tells whether it did.
    #[inline]
    pub(crate) fn insert(&self, task: &mut Task) -> bool {
        let task = task.bind(Some(self));
        let refused = self.shard(&task).with(|shard| {
            if shard.closed {
                return Some(task);
            }
            let key = u32::try_from(shard.tasks.vacant_key()).expect("too many tasks");
            task.registry_key.store(key, Relaxed);
            shard.tasks.insert(task);
            #[cfg(tokio_unstable)]
            {
                shard.inserted += 1;
            }
            if shard.scheduler.is_none() {
                shard.scheduler = self.scheduler.upgrade();
            }
            None
        });
        refused.is_none()
    }

    /// # Safety
    ///
    /// `task` is in the registry at `this`.
    #[inline]
    pub(super) unsafe fn schedule(this: NonNull<Self>, task: Task, just_ran: bool) {
        // SAFETY: the task's shard keeps the scheduler alive, and with it the registry. If
        // `push_local` queues the task, then this thread is a worker, which keeps them alive too.
        let task = unsafe { (*this.as_ref().scheduler.as_ptr()).push_local(task, just_ran) };
        if let Some(task) = task {
            // SAFETY: as above. Once the task is queued another thread may finish it, and so the
            // rest of the call needs a count of its own.
            let scheduler = unsafe { this.as_ref() }.scheduler.upgrade();
            scheduler.expect("a registered task keeps its scheduler").push_remote(task);
        }
    }

    #[inline]
    pub(super) fn remove(&self, header: &Header) {
        let _dropped_outside_the_lock = self.shard(header).with(|shard| {
            let task = shard.tasks.remove(header.registry_key.load(Relaxed) as usize);
            if shard.tasks.capacity() > KEPT_CAPACITY.max(shard.tasks.len() * 4) {
                shard.shrink();
            }
            (task, shard.scheduler.take_if(|_| shard.tasks.is_empty()))
        });
    }

    /// The task with `header` is in the registry.
    #[cfg(tokio_unstable)]
    #[inline]
    pub(super) fn tell_of_end(&self, header: &Header, has_panicked: bool) {
        // SAFETY: `self` is a field of the scheduler, which a registered task keeps alive.
        unsafe { &*self.scheduler.as_ptr() }.task_ended(header, has_panicked);
    }

    /// How many tasks have ever been added.
    #[cfg(tokio_unstable)]
    pub(crate) fn inserted(&self) -> u64 {
        self.shards.iter().map(|shard| shard.with(|shard| shard.inserted)).sum()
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

impl Shard {
    /// Moves the tasks that are left of a peak together, and gives the room back.
    #[cold]
    fn shrink(&mut self) {
        self.tasks.compact(|task, _, key| {
            task.registry_key.store(key as u32, Relaxed);
            true
        });
    }
}
