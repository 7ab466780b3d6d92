//! The queue for tasks that come from outside the pool, or do not fit in a worker's run queue.

use alloc::collections::VecDeque;

use crate::engine::task::Task;
use crate::sys::sync::Lock;
use crate::sys::sync::atomic::AtomicUsize;
use crate::sys::sync::atomic::Ordering::Relaxed;

/// A queue with room for no more tasks than this never shrinks.
pub(super) const KEPT_CAPACITY: usize = 256;

#[derive(Default)]
pub(super) struct SharedQueue {
    tasks: Lock<VecDeque<Task>>,
    /// A copy, so that finding the queue empty writes nothing.
    len: AtomicUsize,
}

impl SharedQueue {
    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len.load(Relaxed)
    }

    #[inline(never)]
    fn edit<R>(&self, f: impl FnOnce(&mut VecDeque<Task>) -> R) -> R {
        self.tasks.with(|tasks| {
            let result = f(tasks);
            self.len.store(tasks.len(), Relaxed);
            if tasks.capacity() > KEPT_CAPACITY.max(tasks.len() * 8) {
                tasks.shrink_to(tasks.len() * 2);
            }
            result
        })
    }

    pub(super) fn push(&self, task: Task) {
        self.edit(|tasks| tasks.push_back(task));
    }

    pub(super) fn extend(&self, more: impl Iterator<Item = Task>) {
        self.edit(|tasks| tasks.extend(more));
    }

    #[inline]
    pub(super) fn pop(&self) -> Option<Task> {
        if self.len() == 0 { None } else { self.edit(VecDeque::pop_front) }
    }

    pub(super) fn take_all(&self) -> impl Iterator<Item = Task> + use<> {
        (self.len() > 0).then(|| self.edit(core::mem::take)).into_iter().flatten()
    }

    /// Returns the first task, and offers up to `more` of the following ones to `take`.
    pub(super) fn pop_batch(
        &self,
        more: usize,
        take: impl Fn(Task) -> Result<(), Task>,
    ) -> Option<Task> {
        self.edit(|tasks| {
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
