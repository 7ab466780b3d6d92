//! What every worker does: queue woken tasks, take the next one, poll for events, and park.
//!
//! The loops that put these together are in `stealing` and `block_on`.

use alloc::collections::VecDeque;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::ptr;
use core::task::Waker;
use core::time::Duration;

use super::cores::{Core, Producers};
use super::policy::{Cause, Destination, Facts, Policy, Step};
use super::priority::Shares;
use super::run_queue::{self, Producer};
use super::shared::Cursor;
use super::{Flavor, Pool};
use crate::engine::coop::{self, Budget};
use crate::engine::task::{Priority, Task};
use crate::sys::panic;
use crate::sys::sync::atomic::Ordering::Relaxed;
use crate::sys::time::Stopwatch;

/// A private list with room for more than this gives its memory back when the worker parks.
const KEPT_CAPACITY: usize = 256;

/// More tasks than this are worth a sibling, however quick each is.
const FEW_TASKS: usize = 8;

/// What a worker is in the middle of.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Between polls.
    Scheduling,
    Running,
    /// Inside the driver's `park`. A woken task has to unpark somebody, as from any other thread.
    Parked,
}

/// A thread's claim on a core.
pub(crate) struct Worker<'pool> {
    pub(super) pool: &'pool Pool,
    pub(super) core: &'pool Core,
    index: usize,
    /// `None` once the core has been given up.
    pub(super) producers: RefCell<Option<Producers<'pool>>>,
    /// The ready tasks of a current-thread pool, which need no atomics and have no limit.
    pub(super) private: RefCell<VecDeque<Task>>,
    /// Its tasks that have yielded. They wait until events have been polled.
    pub(super) deferred: RefCell<Vec<Task>>,
    pub(super) phase: Cell<Phase>,
    pub(super) searching: Cell<bool>,
    pub(super) policy: RefCell<Policy>,
    pub(super) stopwatch: RefCell<Stopwatch>,
    /// The running task is taken to be quick, so the tasks behind it wake no sibling.
    is_trusting: Cell<bool>,
    cursor: Cursor,
    shares: Shares,
    woken: Cell<Vec<Waker>>,
}

impl<'pool> Worker<'pool> {
    /// Claims a core, unless another thread has it.
    pub(crate) fn claim(pool: &'pool Pool, index: usize) -> Option<Self> {
        let core = &pool.cores[index];
        let producers = core.claim()?;
        let (private, deferred) = core.unstash();
        let was_asleep = core.left_asleep.load(Relaxed);
        core.left_asleep.store(false, Relaxed);
        Some(Self {
            pool,
            core,
            index,
            producers: RefCell::new(Some(producers)),
            private: RefCell::new(private),
            deferred: RefCell::new(deferred),
            phase: Cell::new(Phase::Scheduling),
            searching: Cell::new(was_asleep && pool.idle.wake_up(index)),
            policy: RefCell::new(Policy::new(pool.rules)),
            stopwatch: RefCell::new(Stopwatch::start()),
            is_trusting: Cell::new(false),
            cursor: Cursor::new(index),
            shares: Shares::new(),
            woken: Cell::default(),
        })
    }

    #[inline]
    pub(crate) fn pool(&self) -> &'pool Pool {
        self.pool
    }

    #[inline]
    pub(crate) fn belongs_to(&self, pool: &Pool) -> bool {
        ptr::eq(self.pool, pool)
    }

    #[inline]
    pub(crate) fn index(&self) -> usize {
        self.index
    }

    #[inline]
    pub(crate) fn has_core(&self) -> bool {
        self.producers.borrow().is_some()
    }

    #[inline(always)]
    fn is_current_thread(&self) -> bool {
        self.pool.flavor == Flavor::CurrentThread
    }

    /// Queues a task that was woken on this thread, or gives it back for the shared queue.
    ///
    /// `just_ran` says that the task was woken during its own poll, which has now ended.
    #[inline(always)]
    pub(super) fn accept(&self, task: Task, just_ran: bool) -> Result<(), Task> {
        let cause = match (self.phase.get(), just_ran) {
            (Phase::Parked, _) => return Err(task),
            _ if !self.has_core() => return Err(task),
            (_, true) if coop::has_yielded() => Cause::Yield,
            (_, true) => Cause::Itself,
            (Phase::Running, false) => Cause::RunningTask,
            (Phase::Scheduling, false) => Cause::Event,
        };
        self.pool.listener.woken(task.header(), Some(self));
        if self.is_current_thread() {
            match cause {
                Cause::Yield => self.deferred.borrow_mut().push(task),
                _ => self.push_ready(task),
            }
            return Ok(());
        }
        if task.priority() != Priority::Normal {
            self.accept_ranked(task, cause);
            return Ok(());
        }

        let destination = self.policy.borrow().destination(cause);
        match destination {
            Destination::Lifo => match self.core.ready.replace_lifo(task) {
                Some(displaced) => self.push_ready(displaced),
                None => return Ok(()),
            },
            Destination::Ready => self.push_ready(task),
            Destination::Yielded => {
                self.policy.borrow_mut().task_yielded();
                self.push_to(|producers| &mut producers.yielded, task);
            }
        }
        // Between two polls, the decision is left to the next one.
        if cause == Cause::RunningTask && !self.is_trusting.get() {
            self.pool.call_for_help();
        }
        Ok(())
    }

    #[inline(never)]
    fn accept_ranked(&self, task: Task, cause: Cause) {
        if cause == Cause::Yield {
            self.policy.borrow_mut().ranked_task_yielded(self);
        }
        let has_company = self.has_own_work() || !self.pool.ranked.is_empty();
        self.pool.ranked.push(task);
        if cause == Cause::RunningTask || has_company {
            self.pool.call_for_help();
        }
    }

    #[cfg_attr(feature = "std", inline(always))]
    pub(super) fn push_ready(&self, task: Task) {
        if task.priority() != Priority::Normal {
            self.pool.ranked.push(task);
        } else if self.is_current_thread() {
            self.private.borrow_mut().push_back(task);
        } else {
            self.push_to(|producers| &mut producers.ready, task);
        }
    }

    /// If the queue is full, its older half goes to the shared queue.
    #[cfg_attr(feature = "std", inline(always))]
    fn push_to(
        &self,
        choose: impl for<'a> FnOnce(&'a mut Producers<'pool>) -> &'a mut Producer<'pool>,
        task: Task,
    ) {
        let mut producers = self.producers.borrow_mut();
        let producer = choose(producers.as_mut().expect("a worker without a core queues nothing"));
        if let Err(task) = producer.push(task) {
            self.overflow(producer, task);
        }
    }

    #[cold]
    fn overflow(&self, producer: &mut Producer<'_>, task: Task) {
        self.pool.listener.overflowed(self.index);
        self.pool.shared.extend(producer.take_half().chain([task]));
    }

    /// The task to run next, of those that need no stealing and are not `Idle`.
    #[inline(always)]
    pub(crate) fn next(&self) -> Option<Task> {
        if self.pool.ranked.is_empty() { self.next_normal() } else { self.next_ranked() }
    }

    #[inline(never)]
    fn next_ranked(&self) -> Option<Task> {
        self.shares.pick(|priority| match priority {
            Priority::Normal => self.next_normal(),
            _ => self.pool.ranked.pop(priority),
        })
    }

    /// Follows the policy until that gives a task. A queue may be empty after all, by a thief.
    #[cfg_attr(feature = "std", inline(always))]
    fn next_normal(&self) -> Option<Task> {
        loop {
            let step = self.policy.borrow_mut().next(self);
            let task = match step {
                Step::RunLifo => self.core.ready.take_lifo(),
                Step::RunReady if self.is_current_thread() => self.private.borrow_mut().pop_front(),
                Step::RunReady => self.core.ready.pop(),
                Step::RunYielded => self.core.yielded.pop(),
                Step::RunShared => self.pool.shared.pop(&self.cursor),
                Step::Refill => self.refill(),
                Step::Search => return None,
                Step::DemoteLifo => {
                    self.demote_lifo();
                    continue;
                }
                Step::Balance => {
                    self.balance();
                    self.poll_events(true);
                    continue;
                }
                Step::PollEvents => {
                    self.poll_events(true);
                    continue;
                }
            };
            if task.is_some() {
                return task;
            }
        }
    }

    pub(super) fn demote_lifo(&self) {
        if let Some(task) = self.core.ready.take_lifo() {
            self.push_ready(task);
        }
    }

    /// Takes this worker's part of the shared queue.
    #[inline(never)]
    fn refill(&self) -> Option<Task> {
        let producers = self.producers.borrow();
        let Some(producers) = producers.as_ref().filter(|_| !self.is_current_thread()) else {
            return self.pool.shared.pop(&self.cursor);
        };
        let more = (self.pool.shared.len() / self.pool.workers()).min(run_queue::CAPACITY / 2);
        let first =
            self.pool.shared.pop_batch(&self.cursor, more, |task| producers.ready.push(task));
        if self.core.ready.len() > 0 {
            // A sibling that was woken for these tasks may have missed them on their way here.
            self.pool.notify();
        }
        first
    }

    /// Polls `task`, and tells whether it yielded.
    #[inline(always)]
    pub(crate) fn run_task(&self, task: Task) -> bool {
        self.end_search();
        let timed = self.policy.borrow().has_head_start().then(|| task.header().family());
        let is_quick = |family| self.pool.reputations.is_quick(family);
        self.begin_poll(timed.is_some_and(is_quick) && self.core.queued() <= FEW_TASKS);
        let yielded = self.pool.listener.poll(self, task, |task| task.run(Budget::FULL));
        self.phase.set(Phase::Scheduling);
        if let Some(family) = timed {
            self.judge(family);
        }
        yielded
    }

    /// Wakes a sibling for the tasks that would wait behind this poll, unless it `is_quick`.
    #[inline(always)]
    pub(super) fn begin_poll(&self, is_quick: bool) {
        self.policy.borrow_mut().count_poll();
        self.phase.set(Phase::Running);
        self.is_trusting.set(is_quick);
        if !is_quick && self.pool.idle.may_need_waking() && self.core.queued() > 0 {
            self.pool.wake_one();
        }
    }

    /// Times the poll that a task of `family` has just had.
    #[inline(never)]
    fn judge(&self, family: usize) {
        // Without its core the task has blocked, and the worker's statistics are another thread's.
        let was_quick = self.has_core() && self.policy.borrow_mut().was_quick(self);
        self.pool.reputations.record(family, was_quick);
    }

    #[inline(always)]
    pub(super) fn events_are_due(&self) -> bool {
        self.policy.borrow_mut().events_are_due(self)
    }

    /// Wakes the tasks whose I/O or timers are due, without waiting. `is_busy` says that the worker
    /// has other tasks to run.
    #[inline(never)]
    pub(crate) fn poll_events(&self, is_busy: bool) {
        let mut woken = self.woken.take();
        self.pool.driver.poll(&mut woken, is_busy);
        self.wake_all(woken);
    }

    #[inline]
    fn wake_all(&self, mut woken: Vec<Waker>) {
        if !woken.is_empty() {
            if let Some(order) = self.pool.order() {
                order.shuffle(&mut woken);
            }
            let mut wakers = woken.drain(..);
            if let Err(payload) = panic::catch(|| wakers.by_ref().for_each(Waker::wake)) {
                self.wake_after_panic(wakers, payload);
            }
        }
        self.woken.set(woken);
        self.policy.borrow_mut().events_polled(self);
    }

    /// Only a current-thread worker has a caller that a waker's panic can go to.
    #[cold]
    fn wake_after_panic(&self, rest: impl Iterator<Item = Waker>, payload: panic::Payload) {
        rest.for_each(|waker| panic::contain(|| waker.wake()));
        if self.is_current_thread() { panic::resume(payload) } else { panic::discard(payload) }
    }

    pub(crate) fn has_own_work(&self) -> bool {
        self.ready() + self.yielded() > 0 || self.has_lifo()
    }

    /// Whether a task of a current-thread worker has yielded, and waits for a poll for events.
    pub(crate) fn has_deferred(&self) -> bool {
        !self.deferred.borrow().is_empty()
    }

    /// How many tasks a current-thread worker has.
    pub(crate) fn private_len(&self) -> usize {
        self.private.borrow().len() + self.deferred.borrow().len()
    }

    /// Sleeps until there may be work. `has_work` is asked once the worker counts as asleep.
    pub(crate) fn park(&self, has_work: impl Fn() -> bool) {
        self.pool.listener.idle_began();
        self.pool.idle.fall_asleep(self.index, self.searching.take());
        // While another worker searches, the siblings' queues are its concern.
        let can_steal = || self.pool.idle.may_need_waking() && self.pool.has_stealable_work();
        let parks =
            !(self.has_own_work() || self.pool.has_shared_work() || can_steal() || has_work());
        let woken = parks.then(|| self.wait_in_driver());
        self.searching.set(self.pool.idle.wake_up(self.index));

        match woken {
            Some(woken) => self.wake_all(woken),
            // A hook that always makes work must not keep timers and I/O from their turn.
            None if self.is_current_thread() => self.poll_events(true),
            None => {}
        }
        self.pool.listener.idle_ended();
    }

    /// Returns the wakers of the events that have ended the wait.
    fn wait_in_driver(&self) -> Vec<Waker> {
        // Without std, a pool that parks has no private queues.
        if cfg!(feature = "std") {
            self.give_memory_back();
        }
        let mut woken = self.woken.take();
        woken.shrink_to(KEPT_CAPACITY);
        self.policy.borrow_mut().read_clock(self);
        self.phase.set(Phase::Parked);
        self.pool.listener.park(self.index, || {
            self.pool.driver.park(self.index, &mut woken, &|| self.sees_stranded());
        });
        self.phase.set(Phase::Scheduling);
        self.stopwatch.borrow_mut().lap();
        if self.pool.workers() > 1 {
            self.policy.borrow_mut().unparked();
        }
        woken
    }

    pub(crate) fn give_memory_back(&self) {
        self.private.borrow_mut().shrink_to(KEPT_CAPACITY);
        self.deferred.borrow_mut().shrink_to(KEPT_CAPACITY);
    }

    /// Leaves the searchers, and passes the search on if there is work left.
    #[inline]
    pub(super) fn end_search(&self) {
        if self.searching.take() && self.pool.idle.end_search() {
            let work_is_left = self.pool.has_shared_work() || self.pool.has_stealable_work();
            if work_is_left {
                self.pool.call_for_help();
            }
        }
    }

    pub(crate) fn requeue_deferred(&self) {
        self.deferred.borrow_mut().drain(..).for_each(|task| self.push_ready(task));
    }
}

impl Facts for Worker<'_> {
    #[inline(always)]
    fn has_lifo(&self) -> bool {
        self.core.ready.has_lifo()
    }

    #[inline(always)]
    fn ready(&self) -> usize {
        if self.is_current_thread() { self.private.borrow().len() } else { self.core.ready.len() }
    }

    #[inline(always)]
    fn yielded(&self) -> usize {
        self.core.yielded.len()
    }

    #[inline(always)]
    fn shared(&self) -> usize {
        self.pool.shared.len()
    }

    fn lap(&self) -> Duration {
        let busy = self.stopwatch.borrow_mut().lap();
        self.pool.listener.was_busy(self.index, busy);
        busy
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.end_search();
        if self.has_core() {
            self.lap();
            self.pool.listener.worker_left(self);
            self.core.stash((self.private.take(), self.deferred.take()));
            if self.core.queued() > 0 && !self.core.left_asleep.load(Relaxed) {
                // This worker may have told nobody of them, since it meant to run them itself.
                self.pool.notify();
            }
        }
    }
}
