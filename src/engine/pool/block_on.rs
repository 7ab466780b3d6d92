//! The loops of a worker that shares its thread with a future, or with a loop of the program's.

use alloc::sync::Arc;
use alloc::task::Wake;
use core::pin::Pin;
use core::ptr;
use core::task::{Context, Poll, Waker};

use super::policy::Facts;
use super::worker::Phase;
use super::{Driver, Flavor, Worker};
use crate::engine::coop::{self, Budget};
use crate::engine::observe::Span;
use crate::sys::sync::atomic::AtomicBool;
use crate::sys::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The waker of the future that a core's worker polls between its tasks. Each `block_on` on that
/// core uses the same one, so an old copy causes at most a needless poll.
pub(super) struct MainWaker {
    woken: AtomicBool,
    driver: Arc<dyn Driver>,
    worker: usize,
}

impl MainWaker {
    pub(super) fn new(driver: &Arc<dyn Driver>, worker: usize) -> (Arc<Self>, Waker) {
        let woken = AtomicBool::new(false);
        let this = Arc::new(Self { woken, driver: Arc::clone(driver), worker });
        (Arc::clone(&this), this.into())
    }

    pub(super) fn is_woken(&self) -> bool {
        self.woken.load(Relaxed)
    }

    /// Whether it has been woken since the last call.
    pub(super) fn take_wake(&self) -> bool {
        self.is_woken() && self.woken.swap(false, Acquire)
    }
}

impl Wake for MainWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let will_notice = |worker: &Worker<'_>| {
            ptr::eq(&*worker.core.main_waker.0, &**self) && worker.phase.get() != Phase::Parked
        };
        if !self.woken.swap(true, Release) && !Worker::with_current(|w| w.is_some_and(will_notice))
        {
            self.driver.unpark(self.worker);
        }
    }
}

impl Worker<'_> {
    /// Runs tasks until `future` completes.
    ///
    /// The future is polled first, and then after each batch of tasks if it has been woken.
    pub(crate) fn block_on<F: Future>(&self, mut future: Pin<&mut F>) -> F::Output {
        let mut output = None;
        self.as_current(|| {
            self.drive(&mut |cx| future.as_mut().poll(cx).map(|value| output = Some(value)));
        });
        output.expect("the future has completed")
    }

    fn drive(&self, poll: &mut dyn FnMut(&mut Context<'_>) -> Poll<()>) {
        #[cfg(feature = "test-util")]
        if let Some(ready) = &self.pool.shared.seeded {
            return self.drive_seeded(ready, poll);
        }
        let main = &self.core.main_waker.0;
        let mut is_first = true;
        loop {
            let mut yielded = false;
            if main.take_wake() | core::mem::take(&mut is_first) {
                let result;
                (result, yielded) = self.poll_main(poll);
                if result.is_ready() {
                    return;
                }
            }

            let waits = || yielded || !self.deferred.borrow().is_empty();
            self.run_batch(|| !waits() && !main.is_woken());
            if self.events_are_due() || waits() {
                self.poll_events(true);
                self.requeue_deferred();
            } else if !main.is_woken() && !self.finds_events() {
                self.park(|| main.is_woken(), &|| false);
            }
        }
    }

    /// Polls the future of `block_on`, and also tells whether it yielded.
    #[inline]
    pub(super) fn poll_main(
        &self,
        poll: &mut dyn FnMut(&mut Context<'_>) -> Poll<()>,
    ) -> (Poll<()>, bool) {
        let waker = &self.core.main_waker.1;
        self.policy.borrow_mut().count_poll();
        self.phase.set(Phase::Running);
        let span = self.pool.observer().span(Span::Poll(None));
        let polled =
            coop::run_poll(waker.data(), Budget::FULL, || poll(&mut Context::from_waker(waker)));
        drop(span);
        self.phase.set(Phase::Scheduling);
        polled
    }

    /// Runs up to one interval's worth of tasks. `is_idle` says whether `Idle` ones may be among
    /// them.
    fn run_batch(&self, is_idle: impl Fn() -> bool) {
        for _ in 0..self.pool.config.rules.event_interval {
            let Some(task) = self.next().or_else(|| self.search(is_idle())) else { return };
            self.run_task(task);
        }
    }

    /// Runs a batch of tasks and returns, for a caller with a loop of its own. It stops before a
    /// task that has yielded would run again.
    ///
    /// Returns whether more tasks are ready. If not, the worker counts as asleep until its core
    /// is claimed again, so the next wake unparks it.
    fn run_ready(&self) -> bool {
        let mut left = self.pool.config.rules.event_interval as usize;
        let has_deferred = || !self.deferred.borrow().is_empty();
        let mut has_yielded = false;
        while left > 0 && !self.pool.ends_seeded_batch(has_yielded) {
            let Some(task) = self.next().or_else(|| self.search(!has_deferred())) else { break };
            left -= 1;
            has_yielded = self.run_task(task);
            if has_yielded && self.pool.flavor() == Flavor::MultiThread {
                left = left.min((self.shared() + self.core.queued()).saturating_sub(1));
            }
        }
        self.pool.idle.fall_asleep(self.index(), self.searching.take());
        self.core.left_asleep.store(true, Relaxed);
        self.has_own_work() || has_deferred() || self.pool.has_shared_work()
    }

    /// Like [`Worker::run_ready`], for a current-thread pool that runs inside a poll of another.
    pub(crate) fn run_ready_inside_poll(&self) -> bool {
        // The caller has yielded since the last batch, and what was woken meanwhile goes first.
        self.pool.shared.take_all().for_each(|task| self.push_ready(task));
        self.requeue_deferred();
        let has_more = self.as_inner(|| self.run_ready());
        if !has_more {
            self.give_memory_back();
        }
        has_more
    }

    /// Like [`Worker::run_ready`], with this as the thread's current worker.
    pub(crate) fn run_ready_as_current(&self) -> bool {
        self.as_current(|| self.run_ready())
    }

    /// Closes a current-thread pool, and drops its tasks on this thread.
    pub(crate) fn shut_down(&self) {
        self.pool.registry.close();
        self.requeue_deferred();
        while self.pool.registry.len() > 0 {
            match self.next().or_else(|| self.search(true)) {
                Some(task) => task.cancel(),
                // Another thread has woken a task, and is about to queue it.
                None => crate::sys::sync::yield_thread(),
            }
        }
        self.pool.closed.store(true, Release);
        self.pool.driver.finish();
    }
}
