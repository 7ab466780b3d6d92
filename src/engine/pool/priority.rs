//! The queues of tasks with a priority. `Normal` tasks never come here, and pay one load of a line that nobody writes.

use alloc::collections::VecDeque;
use core::cell::Cell;

use super::shared::shrink_after_peak;
use crate::engine::task::{Priority, Task};
use crate::sys::sync::Lock;
use crate::sys::sync::atomic::AtomicU8;
use crate::sys::sync::atomic::Ordering::Relaxed;

const LEVELS: usize = Priority::Realtime as usize + 1;

/// The polls that each level may have in one round, from `Idle` up.
const SHARES: [u8; LEVELS] = [0, 1, 4, 8, 16];

/// A queue for each level, shared by all workers.
#[derive(Default)]
pub(super) struct RankedQueues {
    queues: Lock<[VecDeque<Task>; LEVELS]>,
    /// One bit for each level that has a task.
    occupied: AtomicU8,
}

impl RankedQueues {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.occupied.load(Relaxed) == 0
    }

    #[inline(never)]
    pub(super) fn push(&self, task: Task) {
        let level = task.priority() as usize;
        self.queues.with(|queues| {
            queues[level].push_back(task);
            self.occupied.fetch_or(1 << level, Relaxed);
        });
    }

    pub(super) fn pop(&self, priority: Priority) -> Option<Task> {
        let level = priority as usize;
        if self.occupied.load(Relaxed) & (1 << level) == 0 {
            return None;
        }
        self.queues.with(|queues| {
            if queues[level].len() == 1 {
                self.occupied.fetch_and(!(1 << level), Relaxed);
            }
            let task = queues[level].pop_front();
            shrink_after_peak(&mut queues[level]);
            task
        })
    }
}

/// What is left of each level's share for one worker.
pub(super) struct Shares(Cell<[u8; LEVELS]>);

impl Shares {
    pub(super) fn new() -> Self {
        Self(Cell::new(SHARES))
    }

    /// Takes a task from the highest level that has one and has some of its share left.
    pub(super) fn pick(&self, pop: impl Fn(Priority) -> Option<Task>) -> Option<Task> {
        use Priority::{High, Low, Normal, Realtime};
        [self.0.get(), SHARES].into_iter().find_map(|mut left| {
            let open = [Realtime, High, Normal, Low].into_iter();
            let task = open.filter(|&level| left[level as usize] > 0).find_map(&pop)?;
            left[task.priority() as usize] -= 1;
            self.0.set(left);
            Some(task)
        })
    }
}
