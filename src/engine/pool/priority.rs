//! Task priorities. `Normal` tasks never come here, and pay one load of a line that nobody writes.

use alloc::collections::VecDeque;
use core::cell::Cell;

use crate::engine::task::Task;
use crate::sys::sync::Lock;
use crate::sys::sync::atomic::AtomicU8;
use crate::sys::sync::atomic::Ordering::Relaxed;

/// How urgent a task is. It keeps its priority for life.
///
/// A worker runs the most urgent task that is ready, but within a share: while every level has
/// work, `Realtime`, `High`, `Normal` and `Low` get 16, 8, 4 and 1 of each 29 polls. So only `Idle`
/// can starve. A poll that has begun is never interrupted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Priority {
    /// Runs only on a worker that has found nothing else to do.
    Idle,
    /// Bulk work, which gives way to ordinary tasks.
    Low,
    /// The priority of every task that was not given another.
    #[default]
    Normal,
    /// Goes ahead of ordinary tasks.
    High,
    /// Goes ahead of everything else. It is no promise of a deadline.
    Realtime,
}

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
            queues[level].pop_front()
        })
    }
}

/// What is left of each level's share in a worker's current round.
pub(super) struct Round(Cell<[u8; LEVELS]>);

impl Round {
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
