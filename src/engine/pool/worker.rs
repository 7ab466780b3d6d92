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
use super::policy::{Cause, Facts, Place, Policy, Step};
use super::priority::Shares;
use super::run_queue::{self, Producer};
use super::shared::Cursor;
use super::{Flavor, Pool, Watch};
use crate::engine::coop::{self, Budget};
use crate::engine::observe::Event;
use crate::engine::task::{Priority, Task};
use crate::sys::panic;
use crate::sys::sync::atomic::Ordering::Relaxed;
use crate::sys::time::Stopwatch;

/// A private list with room for more than this gives its memory back when the worker parks.
const KEPT_CAPACITY: usize = 256;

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
    watch: Cell<Watch>,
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
            searching: Cell::new(was_asleep && !pool.idle.wake_up(index)),
            policy: RefCell::new(Policy::new(pool.config.rules)),
            stopwatch: RefCell::new(Stopwatch::start()),
            watch: Cell::new(Watch::Settled),
            cursor: Cursor::new(index),
            shares: Shares::new(),
            woken: Cell::default(),
        })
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
    pub(super) fn has_core(&self) -> bool {
        self.producers.borrow().is_some()
    }

    #[inline(always)]
    fn is_current_thread(&self) -> bool {
        self.pool.config.flavor == Flavor::CurrentThread
    }

    /// Queues a task that was woken on this thread, or gives it back for the shared queue.
    ///
    /// `just_ran` says that the task was woken during its own poll, which has now ended.
    #[inline(always)]
    pub(super) fn accept(&self, task: Task, just_ran: bool) -> Option<Task> {
        let cause = match (self.phase.get(), just_ran) {
            (Phase::Parked, _) => return Some(task),
            _ if !self.has_core() => return Some(task),
            (_, true) if coop::has_yielded() => Cause::Yield,
            (_, true) => Cause::Itself,
            (Phase::Running, false) => Cause::RunningTask,
            (Phase::Scheduling, false) => Cause::Event,
        };
        #[cfg(tokio_unstable)]
        self.core.statistics.tasks.accepted.add(1);
        if self.is_current_thread() {
            match cause {
                Cause::Yield => self.deferred.borrow_mut().push(task),
                _ => self.push_ready(task),
            }
            #[cfg(tokio_unstable)]
            self.publish_private();
            return None;
        }
        if task.priority() != Priority::Normal {
            self.accept_ranked(task, cause);
            return None;
        }

        let place = self.policy.borrow().place(cause);
        match place {
            Place::Lifo => match self.core.ready.replace_lifo(task) {
                Some(displaced) => self.push_ready(displaced),
                None => {
                    if self.watch.replace(Watch::Settled) == Watch::OnRequest {
                        self.pool.driver.watch();
                    }
                    return None;
                }
            },
            Place::Ready => self.push_ready(task),
            Place::Yielded => {
                self.policy.borrow_mut().task_yielded();
                self.push_to(|producers| &mut producers.yielded, task);
            }
        }
        // Events come in batches, and help is called after the last.
        if cause != Cause::Event && self.pool.idle.may_need_waking() {
            self.share(cause);
        }
        None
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

    #[inline(never)]
    fn share(&self, cause: Cause) {
        if Policy::wants_help(cause, self) {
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
        self.core.statistics.overflows.add(1);
        self.pool.shared.extend(producer.take_half().chain([task]));
    }

    /// The task to run next, of those that need no stealing and are not `Idle`.
    #[inline(always)]
    pub(super) fn next(&self) -> Option<Task> {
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
                Step::DemoteLifo | Step::Balance | Step::PollEvents => {
                    self.rearrange(step);
                    None
                }
            };
            if task.is_some() {
                return task;
            }
        }
    }

    #[inline(never)]
    fn rearrange(&self, step: Step) {
        if step == Step::DemoteLifo {
            self.demote_lifo();
            return self.share(Cause::Itself);
        }
        if step == Step::Balance {
            self.balance();
        }
        self.poll_events(true);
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
    pub(super) fn run_task(&self, task: Task) -> bool {
        self.end_search();
        self.policy.borrow_mut().count_poll();
        self.phase.set(Phase::Running);
        #[cfg(tokio_unstable)]
        {
            self.core.statistics.tasks.polls.add(1);
            self.publish_private();
        }
        let is_observed = self.pool.observer().is_on();
        let yielded = if is_observed { self.run_observed(task) } else { task.run(Budget::FULL) };
        self.phase.set(Phase::Scheduling);
        yielded
    }

    #[cfg(not(tokio_unstable))]
    #[cold]
    fn run_observed(&self, task: Task) -> bool {
        use crate::engine::{observe::Span, task::TaskRef};

        let view = TaskRef::new(task.header());
        let _span = self.pool.observer().span(Span::Poll(Some(&view)));
        task.run(Budget::FULL)
    }

    #[inline(always)]
    pub(super) fn events_are_due(&self) -> bool {
        self.policy.borrow_mut().events_are_due(self)
    }

    /// In place of a park that would probably end at once: tells whether there were events.
    #[inline]
    pub(super) fn finds_events(&self) -> bool {
        let polls = || self.policy.borrow_mut().events_first.polls(|| self.siblings_position());
        if self.searching.get() || !polls() {
            return false;
        }
        let events = self.poll_events(false);
        self.policy.borrow_mut().events_first.found(events, Duration::ZERO);
        events > 0
    }

    /// Wakes the tasks whose I/O or timers are due, without waiting, and tells how many.
    pub(super) fn poll_events(&self, is_busy: bool) -> usize {
        let mut woken = self.woken.take();
        self.pool.driver.poll(&mut woken, is_busy);
        let events = woken.len();
        self.wake_all(woken);
        events
    }

    #[inline]
    fn wake_all(&self, mut woken: Vec<Waker>) {
        if !woken.is_empty() {
            #[cfg(feature = "test-util")]
            self.pool.shared.seeded.as_ref().inspect(|ready| ready.shuffle(&mut woken));
            let mut wakers = woken.drain(..);
            if let Err(payload) = panic::catch(|| wakers.by_ref().for_each(Waker::wake)) {
                self.wake_after_panic(wakers, payload);
            } else {
                drop(wakers);
            }
            if self.pool.idle.may_need_waking() {
                self.share(Cause::Event);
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

    pub(super) fn has_own_work(&self) -> bool {
        self.ready() + self.yielded() > 0 || self.has_lifo()
    }

    /// Sleeps until there may be work. `has_work` is asked once the worker counts as asleep.
    pub(super) fn park(&self, has_work: impl Fn() -> bool, stranded: &dyn Fn() -> bool) {
        self.pool.observer().tell(Event::Parking);

        let mut woken = self.woken.take();
        self.pool.idle.fall_asleep(self.index, self.searching.take());
        // While another worker searches, the siblings' queues are its concern.
        let can_steal = || self.pool.idle.may_need_waking() && self.pool.has_stealable_work();
        let parks =
            !(self.has_own_work() || self.pool.has_shared_work() || can_steal() || has_work());
        if parks {
            // Without std, a pool that parks has no private queues.
            if cfg!(feature = "std") {
                self.give_memory_back();
            }
            woken.shrink_to(KEPT_CAPACITY);
            self.policy.borrow_mut().read_clock(self);
            self.core.statistics.count_park_or_unpark();
            self.phase.set(Phase::Parked);
            self.watch.set(self.pool.driver.park(self.index, &mut woken, stranded));
            self.phase.set(Phase::Scheduling);
            self.core.statistics.count_park_or_unpark();
            let waited = self.stopwatch.borrow_mut().lap();
            self.policy.borrow_mut().events_first.found(woken.len(), waited);
            self.policy.borrow_mut().spin.parked(waited, self.shared() > 0);
        }
        self.searching.set(!self.pool.idle.wake_up(self.index));

        if parks {
            self.wake_all(woken)
        } else {
            self.woken.set(woken);
            // A hook that always makes work must not keep timers and I/O from their turn.
            if self.is_current_thread() {
                self.poll_events(true);
            }
        }
        self.pool.observer().tell(Event::Unparked);
    }

    pub(super) fn give_memory_back(&self) {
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

    pub(super) fn requeue_deferred(&self) {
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
        self.core.statistics.add_busy(busy);
        busy
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.end_search();
        if self.has_core() {
            self.lap();
            #[cfg(tokio_unstable)]
            self.publish_private();
            self.core.stash((self.private.take(), self.deferred.take()));
            if self.core.queued() > 0 && !self.core.left_asleep.load(Relaxed) {
                // This worker may have told nobody of them, since it meant to run them itself.
                self.pool.notify();
            }
        }
    }
}
