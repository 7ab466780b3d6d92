//! The jobs that wait for a thread.

use std::collections::VecDeque;

use super::{Obligation, Urgency};
use crate::engine::driver::ClockHold;
use crate::engine::task::Task;

/// A queue with room for no more jobs than this never shrinks.
const KEPT_CAPACITY: usize = 256;

pub(super) enum Job {
    Task {
        task: Task,
        obligation: Obligation,
        _hold: Option<ClockHold>,
    },
    Worker {
        index: usize,
        urgency: Urgency,
        /// A thread within the limit was called for it. Tasks may have passed the limit since.
        has_thread: bool,
    },
}

impl Job {
    pub(super) fn is_task(&self) -> bool {
        matches!(self, Self::Task { .. })
    }

    pub(super) fn is_mandatory(&self) -> bool {
        matches!(self, Self::Task { obligation: Obligation::Mandatory, .. })
    }
}

#[derive(Default)]
pub(super) struct Queue {
    jobs: VecDeque<Job>,
    tasks: usize,
}

impl Queue {
    /// How many of the jobs are tasks.
    pub(super) fn tasks(&self) -> usize {
        self.tasks
    }

    pub(super) fn push(&mut self, job: Job) {
        self.tasks += usize::from(job.is_task());
        self.jobs.push_back(job);
    }

    pub(super) fn has_worker(&self) -> bool {
        self.jobs.len() > self.tasks
    }

    pub(super) fn take_first(&mut self, is_wanted: impl Fn(&Job) -> bool) -> Option<Job> {
        let job = self.jobs.remove(self.jobs.iter().position(is_wanted)?)?;
        self.tasks -= usize::from(job.is_task());
        if self.jobs.capacity() > KEPT_CAPACITY.max(self.jobs.len() * 8) {
            self.jobs.shrink_to(self.jobs.len() * 2);
        }
        Some(job)
    }
}
