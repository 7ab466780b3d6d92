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
use crate::sys::sync::atomic::AtomicBool;
use crate::sys::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// Polls the future of a `block_on`, and keeps its output.
pub(crate) type MainFuture<'a> = dyn FnMut(&mut Context<'_>) -> Poll<()> + 'a;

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
        let main: &mut MainFuture<'_> =
            &mut |cx| future.as_mut().poll(cx).map(|value| output = Some(value));
        self.as_current(|| match self.pool.order() {
            Some(order) => order.block_on(self, main),
            None => self.alternate_with(main),
        });
        output.expect("the future has completed")
    }

    fn alternate_with(&self, main: &mut MainFuture<'_>) {
        let mut is_first = true;
        loop {
            let mut yielded = false;
            if self.take_main_wake() | core::mem::take(&mut is_first) {
                let result;
                (result, yielded) = self.poll_main(main);
                if result.is_ready() {
                    return;
                }
            }

            let waits = || yielded || self.has_deferred();
            self.run_batch(|| !waits() && !self.is_main_woken());
            if self.events_are_due() || waits() {
                self.poll_events(true);
                self.requeue_deferred();
            } else if !self.is_main_woken() {
                self.park(|| self.is_main_woken());
            }
        }
    }

    pub(crate) fn is_main_woken(&self) -> bool {
        self.core.main_waker.0.woken.load(Relaxed)
    }

    /// Whether the future of `block_on` has been woken since the last call.
    pub(crate) fn take_main_wake(&self) -> bool {
        self.is_main_woken() && self.core.main_waker.0.woken.swap(false, Acquire)
    }

    /// Polls the future of `block_on`, and also tells whether it yielded.
    #[inline]
    pub(crate) fn poll_main(&self, main: &mut MainFuture<'_>) -> (Poll<()>, bool) {
        let waker = &self.core.main_waker.1;
        let poll = || main(&mut Context::from_waker(waker));
        self.begin_poll(false);
        let run = || coop::run_poll(waker.data().addr(), Budget::FULL, poll);
        let polled = self.pool.listener.poll_main(self, run);
        self.phase.set(Phase::Scheduling);
        polled
    }

    /// Runs up to one interval's worth of tasks. `is_idle` says whether `Idle` ones may be among
    /// them.
    fn run_batch(&self, is_idle: impl Fn() -> bool) {
        for _ in 0..self.pool.rules.event_interval {
            let Some(task) = self.next().or_else(|| self.search(is_idle())) else { return };
            self.run_task(task);
        }
    }

    /// Runs a batch of tasks and returns, for a caller with a loop of its own. It stops before a
    /// task that has yielded would run again.
    ///
    /// Returns whether more tasks are ready, and leaves the worker asleep.
    fn run_ready(&self) -> bool {
        let mut left = self.pool.rules.event_interval as usize;
        let mut has_yielded = false;
        while left > 0 && !self.pool.order().is_some_and(|order| order.ends_batch(has_yielded)) {
            let Some(task) = self.next().or_else(|| self.search(!self.has_deferred())) else {
                break;
            };
            left -= 1;
            has_yielded = self.run_task(task);
            if has_yielded && self.pool.flavor() == Flavor::MultiThread {
                left = left.min((self.shared() + self.core.queued()).saturating_sub(1));
            }
        }
        self.leave_asleep();
        self.has_any_work()
    }

    /// Has the worker count as asleep until its core is claimed again, so the next wake unparks it.
    pub(crate) fn leave_asleep(&self) {
        self.pool.idle.fall_asleep(self.index(), self.searching.take());
        self.core.left_asleep.store(true, Relaxed);
    }

    /// Whether the worker could run a task without stealing one.
    pub(crate) fn has_any_work(&self) -> bool {
        self.has_own_work() || self.has_deferred() || self.pool.has_shared_work()
    }

    /// Makes all of the shared queue this worker's own.
    pub(crate) fn take_shared(&self) {
        self.pool.shared.take_all().for_each(|task| self.push_ready(task));
    }

    /// Like [`Worker::run_ready`], for a current-thread pool that runs inside a poll of another.
    pub(crate) fn run_ready_inside_poll(&self) -> bool {
        // The caller has yielded since the last batch, and what was woken meanwhile goes first.
        self.take_shared();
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
