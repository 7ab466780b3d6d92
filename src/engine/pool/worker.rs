//! What every worker does: queue woken tasks, choose the next one, ask the host, and park.
//!
//! The loops that put these together are in `solo` and `stealing`.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::{Cell, RefCell};
use core::task::Waker;
use core::time::Duration;

use super::lane::Lane;
use super::pace::Pace;
use super::priority::Round;
use super::ring::{self, Producer};
use super::shortcut::{Backlog, Shortcut};
use super::{Kind, Pool, Priority};
use crate::engine::context;
use crate::engine::coop::Budget;
use crate::engine::task::Task;
use crate::sys::panic;
use crate::sys::sync::atomic::Ordering::Relaxed;

/// So many tasks in a row may come from the slot while others wait in the ring.
const LONGEST_STREAK: u8 = 3;

/// How many of a crowded shared queue's turns are taken in one go.
const TURNS_AT_ONCE: u32 = 32;

/// What a worker is in the middle of. It decides where a task that is woken meanwhile goes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    /// Between tasks. A woken task goes to the back, and the worker then decides whom to tell.
    Scheduling,
    /// A woken task probably follows from the running one, and goes next.
    Running,
    /// Inside the host's `park`. A woken task has to unpark somebody, as from any other thread.
    Parked,
}

/// A thread's claim on a lane.
pub(crate) struct Worker<'pool> {
    pub(super) pool: &'pool Arc<Pool>,
    pub(super) lane: &'pool Lane,
    index: usize,
    /// `None` once the lane has been given up.
    pub(super) producer: RefCell<Option<Producer<'pool>>>,
    /// A solo worker's queue, which needs no atomics and has no limit.
    pub(super) private: RefCell<VecDeque<Task>>,
    /// A solo worker's tasks that have yielded. They wait until the host has been asked.
    pub(super) deferred: RefCell<Vec<Task>>,
    pub(super) phase: Cell<Phase>,
    pub(super) searching: Cell<bool>,
    /// The polls that are left until the host is asked what is due.
    pub(super) until_events: Cell<u32>,
    until_shared: Cell<u32>,
    /// How many tasks in a row have come from the slot.
    streak: Cell<u8>,
    /// The running task was one of a batch, and has ended.
    ends_one_of_many: Cell<bool>,
    round: Round,
    woken: Cell<Vec<Waker>>,
    pub(super) pace: Pace<'pool>,
    shortcut: Shortcut,
}

impl<'pool> Worker<'pool> {
    /// Claims a lane, unless another thread has it.
    pub(crate) fn claim(pool: &'pool Arc<Pool>, index: usize) -> Option<Self> {
        let lane = &pool.lanes[index];
        let producer = lane.ring.claim()?;
        let was_picked = lane.left_asleep.swap(false, Relaxed) && !pool.idle.wake_up(index);
        Some(Self {
            pool,
            lane,
            index,
            producer: RefCell::new(Some(producer)),
            private: RefCell::new(lane.stash.with(core::mem::take)),
            deferred: RefCell::default(),
            phase: Cell::new(Phase::Scheduling),
            searching: Cell::new(was_picked),
            until_events: Cell::new(pool.config.event_interval),
            until_shared: Cell::new(pool.config.shared_interval),
            streak: Cell::new(0),
            ends_one_of_many: Cell::new(false),
            round: Round::new(),
            woken: Cell::default(),
            pace: Pace::new(&lane.statistics, pool.config.finds_stranded_tasks()),
            shortcut: Shortcut::new(pool.config.may_skip_parks()),
        })
    }

    #[inline]
    pub(crate) fn pool(&self) -> &'pool Arc<Pool> {
        self.pool
    }

    #[inline]
    pub(crate) fn index(&self) -> usize {
        self.index
    }

    #[inline]
    pub(super) fn has_lane(&self) -> bool {
        self.producer.borrow().is_some()
    }

    /// Queues a task that was woken on this thread, or gives it back for the shared queue.
    ///
    /// `just_ran` says that the task was woken during its own poll, which has now ended.
    #[inline(always)]
    pub(super) fn accept(&self, task: Task, just_ran: bool) -> Option<Task> {
        if self.phase.get() == Phase::Parked || !self.has_lane() {
            return Some(task);
        }
        let yielded = just_ran && context::with(|thread| thread.yielded.get());
        let Kind::Stealing { next_slot } = self.pool.config.kind else {
            if yielded {
                self.deferred.borrow_mut().push(task);
            } else {
                self.push_back(task);
            }
            return None;
        };

        if just_ran {
            let ahead = self.lane.ring.len() as u32;
            if yielded {
                // The host is asked before the task's turn comes again.
                self.until_events.set(self.until_events.get().min(ahead));
            }
            self.push_back(task);
            if ahead > 0 || self.lane.ring.has_next() {
                self.share();
            }
        } else if self.phase.get() == Phase::Scheduling {
            self.push_back(task);
        } else if self.ends_one_of_many.take() {
            self.push_back(task);
            self.share();
        } else if next_slot && task.priority() == Priority::Normal {
            let displaced = self.producer.borrow().as_ref()?.replace_next(task);
            if let Some(displaced) = displaced {
                self.push_back(displaced);
                self.share();
            }
        } else {
            self.push_back(task);
            self.pool.call_for_help();
        }
        None
    }

    #[inline(always)]
    pub(super) fn push_back(&self, task: Task) {
        if task.priority() != Priority::Normal {
            self.pool.ranked.push(task);
        } else if self.pool.config.kind == Kind::Solo {
            self.private.borrow_mut().push_back(task);
        } else if let Err(task) = self.with_producer(|producer| producer.push(task)) {
            self.overflow(task);
        }
    }

    #[inline(always)]
    fn with_producer<R>(&self, f: impl FnOnce(&mut Producer<'pool>) -> R) -> R {
        f(self.producer.borrow_mut().as_mut().expect("a worker without a lane queues nothing"))
    }

    #[cold]
    fn overflow(&self, task: Task) {
        self.with_producer(|producer| self.pool.shared.extend(producer.take_half().chain([task])));
    }

    /// The task to run next, of those that need no stealing and are not `Idle`.
    #[inline(always)]
    pub(super) fn next(&self) -> Option<Task> {
        if self.pool.ranked.is_empty() { self.next_normal() } else { self.next_ranked() }
    }

    #[inline(never)]
    fn next_ranked(&self) -> Option<Task> {
        self.round.pick(|priority| match priority {
            Priority::Normal => self.next_normal(),
            _ => self.pool.ranked.pop(priority),
        })
    }

    #[inline(always)]
    fn next_normal(&self) -> Option<Task> {
        self.until_shared.set(self.until_shared.get() - 1);
        if self.until_shared.get() == 0 {
            self.until_shared.set(self.pool.config.shared_interval);
            if self.pool.shared.len() > 0 {
                if let Some(task) = self.take_shared_turn() {
                    return Some(task);
                }
            }
        }
        if self.pool.config.kind == Kind::Solo {
            let task = self.private.borrow_mut().pop_front();
            return task.or_else(|| self.pool.shared.pop());
        }

        if let Some(task) = self.lane.ring.take_next() {
            if self.streak.get() < LONGEST_STREAK || self.lane.ring.len() == 0 {
                self.streak.set(self.streak.get().saturating_add(1));
                return Some(task);
            }
            self.push_back(task);
        }
        self.streak.set(0);
        let producer = self.producer.borrow();
        let producer = producer.as_ref()?;
        producer.pop().or_else(|| self.refill(producer))
    }

    /// Gives the shared queue its turn. With short polls and a long queue, its lock would cost more
    /// than the tasks, so several turns are taken at once and the next comes that much later.
    #[inline(never)]
    fn take_shared_turn(&self) -> Option<Task> {
        let (shared, config) = (&self.pool.shared, &self.pool.config);
        let producer = self.producer.borrow();
        let takes_many = shared.len() >= ring::CAPACITY / 2
            && self.pace.is_brisk()
            && !config.shared_interval_is_exact;
        let Some(producer) = producer.as_ref().filter(|_| takes_many) else { return shared.pop() };
        self.until_shared.set(config.shared_interval * TURNS_AT_ONCE);
        shared.pop_batch(TURNS_AT_ONCE as usize - 1, |task| producer.push(task))
    }

    /// Takes this worker's part of the shared queue.
    #[inline(never)]
    fn refill(&self, producer: &Producer<'_>) -> Option<Task> {
        let waiting = self.pool.shared.len();
        if waiting == 0 {
            return None;
        }

        let more = (waiting / self.pool.workers()).min(ring::CAPACITY / 2);
        let first = self.pool.shared.pop_batch(more, |task| producer.push(task));
        if self.lane.ring.len() > 0 && !self.pace.is_brisk() {
            // A sibling that was woken for these tasks may have missed them on their way here.
            self.pool.notify();
        }
        first
    }

    /// Polls `task`, and tells whether it yielded.
    #[inline(always)]
    pub(super) fn run_task(&self, task: Task) -> bool {
        self.count_poll();
        self.phase.set(Phase::Running);
        let _watch = crate::engine::watchdog::poll(Some(task.header()));
        let yielded = task.run(Budget::FULL);
        self.phase.set(Phase::Scheduling);
        self.ends_one_of_many.set(false);
        yielded
    }

    /// A new task has to queue when more are spawned after it. Whoever joins it probably waits for
    /// those too, and so goes behind them, instead of being polled after each.
    #[inline]
    pub(super) fn end_brief_task(&self) {
        self.ends_one_of_many.set(self.streak.get() == 0 && self.lane.ring.len() > 0);
    }

    #[inline]
    pub(super) fn count_poll(&self) {
        self.until_events.set(self.until_events.get().saturating_sub(1));
        self.pace.count_poll();
    }

    /// In place of a park that would probably end at once: tells whether the host had events.
    #[inline]
    pub(super) fn finds_events(&self) -> bool {
        let backlog = || {
            let mut lanes = self.pool.lanes.iter().enumerate();
            lanes.find_map(|(lane, it)| Some(Backlog { lane, position: it.ring.front()? }))
        };
        !self.searching.get() && self.shortcut.take(backlog) && self.poll_events()
    }

    /// Asks the host what is due, without waiting, wakes it, and tells whether there was anything.
    pub(super) fn poll_events(&self) -> bool {
        self.until_events.set(self.pool.config.event_interval);
        self.pace.keep_up();
        let mut woken = self.woken.take();
        self.pool.host.poll(&mut woken);
        let found = !woken.is_empty();
        self.shortcut.record(woken.len(), Duration::ZERO);
        self.wake_all(woken);
        found
    }

    #[inline]
    fn wake_all(&self, mut woken: Vec<Waker>) {
        if !woken.is_empty() {
            let mut wakers = woken.drain(..);
            if let Err(payload) = panic::catch(|| wakers.by_ref().for_each(Waker::wake)) {
                self.wake_after_panic(wakers, payload);
            } else {
                drop(wakers);
            }
            self.share_woken();
        }
        self.woken.set(woken);
    }

    /// Only a solo worker has a caller that a waker's panic can go to.
    #[cold]
    fn wake_after_panic(&self, rest: impl Iterator<Item = Waker>, payload: panic::Payload) {
        rest.for_each(|waker| panic::contain(|| waker.wake()));
        match self.pool.config.kind {
            Kind::Solo => panic::resume(payload),
            Kind::Stealing { .. } => panic::discard(payload),
        }
    }

    /// Calls a sibling to the tasks in the ring, unless moving them costs more than running them.
    #[inline]
    fn share(&self) {
        if !self.pace.is_brisk() {
            self.pool.call_for_help();
        }
    }

    /// This worker takes one of the tasks that events have woken, and may call a sibling for the rest.
    fn share_woken(&self) {
        let queued = self.lane.ring.len() + usize::from(!self.pool.ranked.is_empty());
        if queued > 1 && !self.pace.finishes_soon(queued - 1) {
            self.pool.call_for_help();
        }
    }

    pub(super) fn has_own_work(&self) -> bool {
        self.lane.ring.len() > 0 || self.lane.ring.has_next() || !self.private.borrow().is_empty()
    }

    /// Sleeps until there may be work. `has_work` is asked once the worker counts as asleep.
    pub(super) fn park(&self, has_work: impl Fn() -> bool, stranded: &dyn Fn() -> bool) {
        let config = &self.pool.config;
        config.before_park.iter().for_each(|hook| hook());

        let mut woken = self.woken.take();
        self.pool.idle.fall_asleep(self.index, self.searching.take());
        // While another worker searches, the siblings' rings are its concern.
        let can_steal = || self.pool.idle.may_need_waking() && self.pool.has_stealable_work();
        if self.has_own_work() || self.pool.has_shared_work() || can_steal() || has_work() {
            // A hook that always finds work must not keep timers and I/O from their turn.
            if config.before_park.is_some() {
                self.pool.host.poll(&mut woken);
            }
        } else {
            let waited = self.pace.pause(|| {
                self.lane.statistics.count_park_or_unpark();
                self.phase.set(Phase::Parked);
                self.pool.host.park(self.index, &mut woken, stranded);
                self.phase.set(Phase::Scheduling);
                self.lane.statistics.count_park_or_unpark();
            });
            self.shortcut.record(woken.len(), waited);
            self.until_events.set(config.event_interval);
        }
        self.searching.set(!self.pool.idle.wake_up(self.index));

        self.wake_all(woken);
        config.after_unpark.iter().for_each(|hook| hook());
    }

    /// Leaves the searchers, and passes the search on if there is work left.
    #[inline]
    pub(super) fn end_search(&self) {
        if self.searching.take() && self.pool.idle.end_search() {
            let work_is_left = self.pool.has_shared_work() || self.pool.has_stealable_work();
            if work_is_left || self.pool.config.wakes_eagerly {
                self.pool.call_for_help();
            }
        }
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.end_search();
        if self.has_lane() {
            self.pace.stop();
            self.requeue_deferred();
            self.lane.stash.with(|stash| *stash = self.private.take());
            if self.lane.ring.len() > 0 && !self.lane.left_asleep.load(Relaxed) {
                // This worker may have told nobody of them, since it meant to run them itself.
                self.pool.notify();
            }
        }
    }
}
