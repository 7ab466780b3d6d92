//! The loops of a worker that has its pool to itself, or shares a thread with other code.

use alloc::sync::Arc;
use alloc::task::Wake;
use core::pin::Pin;
use core::task::{Context, Poll, Waker};

use super::worker::Phase;
use super::{CurrentWorker, Pool, Worker};
use crate::engine::context::{self, Scoped};
use crate::engine::coop::Budget;
use crate::sys::sync::atomic::AtomicBool;
use crate::sys::sync::atomic::Ordering::{Acquire, Relaxed, Release};

/// The waker of a future that a worker polls between its tasks.
struct MainWaker {
    woken: AtomicBool,
    pool: Arc<Pool>,
    worker: usize,
}

impl MainWaker {
    fn is_woken(&self) -> bool {
        self.woken.load(Relaxed)
    }
}

impl Wake for MainWaker {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        let will_notice = |worker: &Worker<'_>| {
            Arc::ptr_eq(worker.pool, &self.pool)
                && worker.index() == self.worker
                && worker.phase.get() != Phase::Parked
        };
        if !self.woken.swap(true, Release) && !CurrentWorker::with(|w| w.is_some_and(will_notice)) {
            self.pool.unpark(self.worker);
        }
    }
}

impl Worker<'_> {
    /// Runs tasks until `future` completes.
    ///
    /// The future is polled first, and then after each batch of tasks if it has been woken.
    pub(crate) fn block_on<F: Future>(&self, mut future: Pin<&mut F>) -> F::Output {
        let mut output = None;
        self.drive(&mut |cx| future.as_mut().poll(cx).map(|value| output = Some(value)));
        output.expect("the future has completed")
    }

    fn drive(&self, poll: &mut dyn FnMut(&mut Context<'_>) -> Poll<()>) {
        let pool = Arc::clone(self.pool);
        let main = Arc::new(MainWaker { woken: AtomicBool::new(true), pool, worker: self.index() });
        let waker = Waker::from(Arc::clone(&main));
        self.pace.start();
        CurrentWorker::scope(self, || {
            loop {
                let mut yielded = false;
                if main.is_woken() && main.woken.swap(false, Acquire) {
                    self.count_poll();
                    self.phase.set(Phase::Running);
                    let done = context::with(|thread| {
                        let _watch = crate::engine::watchdog::poll(None);
                        let _waker = Scoped::set(&thread.own_waker, waker.data());
                        let _budget = Scoped::set(&thread.budget, Budget::FULL);
                        let _yielded = Scoped::set(&thread.yielded, false);
                        let poll = poll(&mut Context::from_waker(&waker));
                        yielded = thread.yielded.get();
                        poll.is_ready()
                    });
                    self.phase.set(Phase::Scheduling);
                    if done {
                        return;
                    }
                }

                let waits = || yielded || !self.deferred.borrow().is_empty();
                self.run_batch(|| !waits() && !main.is_woken());
                if waits() || self.until_events.get() == 0 {
                    self.poll_events();
                    self.requeue_deferred();
                } else if !main.is_woken() && !self.finds_events() {
                    self.park(|| main.is_woken(), &|| false);
                }
            }
        });
    }

    /// Runs up to one interval's worth of tasks. `is_idle` says whether `Idle` ones may be among
    /// them.
    fn run_batch(&self, is_idle: impl Fn() -> bool) {
        for _ in 0..self.pool.config.event_interval {
            let Some(task) = self.next().or_else(|| self.search(is_idle())) else { return };
            self.end_search();
            self.run_task(task);
        }
    }

    pub(super) fn requeue_deferred(&self) {
        self.deferred.borrow_mut().drain(..).for_each(|task| self.push_back(task));
    }

    /// Runs a batch of tasks and returns, for a caller with a loop of its own. It stops before a
    /// task that has yielded would run again.
    ///
    /// Returns whether more tasks are ready. If not, the worker counts as asleep until its lane
    /// is claimed again, so the next wake unparks it.
    pub(crate) fn run_ready(&self) -> bool {
        let mut left = self.pool.config.event_interval as usize;
        while left > 0 {
            let Some(task) = self.next().or_else(|| self.search(true)) else { break };
            self.end_search();
            left -= 1;
            if self.run_task(task) {
                left = left.min((self.pool.shared.len() + self.lane.ring.len()).saturating_sub(1));
            }
        }
        self.pool.idle.fall_asleep(self.index(), self.searching.take());
        self.lane.left_asleep.store(true, Relaxed);
        self.has_own_work() || self.pool.has_shared_work()
    }

    /// Like [`Worker::run_ready`], with this as the thread's current worker.
    pub(crate) fn run_ready_as_current(&self) -> bool {
        CurrentWorker::scope(self, || self.run_ready())
    }

    /// Closes a solo pool, and drops its tasks on this thread.
    #[cfg(feature = "std")]
    pub(crate) fn shut_down(&self) {
        self.pool.registry.close();
        while self.pool.registry.len() > 0 {
            match self.next().or_else(|| self.search(true)) {
                Some(task) => task.cancel(),
                // Another thread has woken a task, and is about to queue it.
                None => crate::sys::sync::yield_thread(),
            }
        }
        self.pool.host.finish();
    }
}
