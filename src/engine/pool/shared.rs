//! The queue for tasks that come from outside the pool, or do not fit in a worker's run queue.
//!
//! It is in shards, so that no lock is shared by all threads. A thread always adds to the same shard,
//! so its tasks stay in order. A worker takes from each shard in turn.

use alloc::boxed::Box;
use alloc::collections::VecDeque;
use core::cell::Cell;
use core::{mem, ptr};

use crate::engine::chooser::Order;
use crate::engine::context;
use crate::engine::task::Task;
use crate::sys::sync::atomic::AtomicUsize;
use crate::sys::sync::atomic::Ordering::Relaxed;
use crate::sys::sync::{Lock, Padded};

/// A queue with room for no more tasks than this never shrinks.
const KEPT_CAPACITY: usize = 256;

/// A worker that has run out of tasks looks at each shard, so there are few.
const MOST_SHARDS: usize = 8;

pub(super) struct SharedQueue {
    shards: Box<[Padded<Shard>]>,
    /// If the chooser orders the tasks, all that are ready are in here, and the shards stay empty.
    order: Option<Order>,
}

#[derive(Default)]
struct Shard {
    tasks: Lock<VecDeque<Task>>,
    /// A copy, so that finding the shard empty writes nothing.
    len: AtomicUsize,
}

/// The shard at which a worker begins to look.
pub(super) struct Cursor(Cell<usize>);

impl Cursor {
    /// Workers begin at different shards.
    pub(super) fn new(worker: usize) -> Self {
        Self(Cell::new(worker % MOST_SHARDS))
    }
}

impl SharedQueue {
    pub(super) fn new(workers: usize, order: Option<Order>) -> Self {
        // A model must take the same path in each run, wherever its threads' contexts lie. Without
        // std, all locks are one critical section anyway.
        let has_shards = cfg!(all(feature = "std", not(all(test, loom))));
        let count = if has_shards { workers.min(MOST_SHARDS) } else { 1 };
        Self { shards: (0..count).map(|_| Padded::default()).collect(), order }
    }

    #[inline]
    pub(super) fn order(&self) -> Option<&Order> {
        self.order.as_ref()
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        if let Some(order) = &self.order {
            return order.len();
        }
        self.shards.iter().map(|shard| shard.len.load(Relaxed)).sum()
    }

    fn shard_of_this_thread(&self) -> &Shard {
        // Threads' contexts lie whole pages apart, so the address is mixed by the golden ratio.
        let page = context::with(|thread| ptr::from_ref(thread).addr() >> 12) as u32;
        let mixed = page.wrapping_mul(0x9e37_79b9) >> 16;
        &self.shards[(mixed as usize * self.shards.len()) >> 16]
    }

    pub(super) fn push(&self, task: Task) {
        if let Some(order) = &self.order {
            return order.push(task);
        }
        self.shard_of_this_thread().edit(|tasks| tasks.push_back(task));
    }

    pub(super) fn extend(&self, more: impl Iterator<Item = Task>) {
        self.shard_of_this_thread().edit(|tasks| tasks.extend(more));
    }

    #[inline]
    pub(super) fn pop(&self, cursor: &Cursor) -> Option<Task> {
        self.pop_batch(cursor, 0, Err)
    }

    pub(super) fn take_all(&self) -> impl Iterator<Item = Task> {
        let filled = self.shards.iter().filter(|shard| shard.len.load(Relaxed) > 0);
        filled.flat_map(|shard| shard.edit(mem::take))
    }

    /// Returns the first task of the next shard that has any, and offers up to `more` of the
    /// following ones to `take`.
    pub(super) fn pop_batch(
        &self,
        cursor: &Cursor,
        more: usize,
        take: impl Fn(Task) -> Result<(), Task>,
    ) -> Option<Task> {
        if let Some(order) = &self.order {
            return order.pop();
        }
        let mut in_turn = self.shards.iter().map(|_| {
            let next = cursor.0.get() + 1;
            cursor.0.set(if next < self.shards.len() { next } else { 0 });
            &self.shards[cursor.0.get()]
        });
        in_turn.find(|shard| shard.len.load(Relaxed) > 0)?.edit(|tasks| {
            let first = tasks.pop_front();
            for _ in 0..more {
                let Some(task) = tasks.pop_front() else { break };
                if let Err(refused) = take(task) {
                    tasks.push_front(refused);
                    break;
                }
            }
            first
        })
    }
}

impl Shard {
    #[inline(never)]
    fn edit<R>(&self, f: impl FnOnce(&mut VecDeque<Task>) -> R) -> R {
        self.tasks.with(|tasks| {
            let result = f(tasks);
            self.len.store(tasks.len(), Relaxed);
            shrink_after_peak(tasks);
            result
        })
    }
}

#[inline]
pub(super) fn shrink_after_peak(tasks: &mut VecDeque<Task>) {
    #[cold]
    #[inline(never)]
    fn shrink(tasks: &mut VecDeque<Task>) {
        tasks.shrink_to(tasks.len() * 2);
    }

    if tasks.capacity() > KEPT_CAPACITY.max(tasks.len() * 8) {
        shrink(tasks);
    }
}
