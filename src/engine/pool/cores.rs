//! The state of one worker that other threads can see.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::mem;
use core::task::Waker;

use super::block_on::MainWaker;
use super::run_queue::{Producer, RunQueue};
use super::{Driver, Flavor};
use crate::engine::task::Task;
use crate::sys::sync::Lock;
use crate::sys::sync::atomic::AtomicBool;
use crate::sys::sync::atomic::Ordering::Relaxed;

/// The tasks that are ready, and those that have yielded.
type Stash = (VecDeque<Task>, Vec<Task>);

pub(super) struct Core {
    pub(super) ready: RunQueue,
    pub(super) yielded: RunQueue,
    /// The private queues of a current-thread worker, while no thread has the core.
    stash: Lock<Stash>,
    has_stash: AtomicBool,
    /// The last worker left the core among the sleepers, to hear of new work while it is away.
    pub(super) left_asleep: AtomicBool,
    pub(super) main_waker: (Arc<MainWaker>, Waker),
}

/// The right to add to a core's queues.
pub(super) struct Producers<'a> {
    /// Dropped first, so that whoever claims `ready` finds this one free too.
    pub(super) yielded: Producer<'a>,
    pub(super) ready: Producer<'a>,
}

impl Core {
    pub(super) fn new(flavor: Flavor, driver: &Arc<dyn Driver>, index: usize) -> Self {
        let queue = || RunQueue::new(flavor == Flavor::MultiThread);
        Self {
            ready: queue(),
            yielded: queue(),
            stash: Lock::default(),
            has_stash: AtomicBool::new(false),
            left_asleep: AtomicBool::new(false),
            main_waker: MainWaker::new(driver, index),
        }
    }

    pub(super) fn claim(&self) -> Option<Producers<'_>> {
        let ready = self.ready.claim()?;
        Some(Producers { yielded: self.yielded.claim()?, ready })
    }

    /// The number of tasks that can be stolen.
    #[inline]
    pub(super) fn queued(&self) -> usize {
        self.ready.len() + self.yielded.len()
    }

    /// Only the thread that has the core calls this and [`Core::unstash`].
    pub(super) fn stash(&self, tasks: Stash) {
        if tasks.0.capacity() + tasks.1.capacity() > 0 {
            self.stash.with(|stash| *stash = tasks);
            self.has_stash.store(true, Relaxed);
        }
    }

    pub(super) fn unstash(&self) -> Stash {
        if !self.has_stash.load(Relaxed) {
            return Stash::default();
        }
        self.has_stash.store(false, Relaxed);
        self.stash.with(mem::take)
    }
}
