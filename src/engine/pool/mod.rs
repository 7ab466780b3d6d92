//! The pool runs tasks. It knows nothing of time or I/O: it asks its [`Driver`] to wait.
//!
//! A pool has a *core* for each worker, with that worker's run queues, and one queue that they all
//! share. A thread becomes a [`Worker`] by claiming a core. The pool starts no thread.
//!
//! `policy` decides which task runs next, and `idle` which worker is woken. The rest carries that out.

#[cfg(feature = "std")]
mod all;
mod block_on;
mod cores;
mod current;
mod idle;
#[cfg(all(test, loom))]
pub(super) mod models;
mod policy;
mod priority;
mod run_queue;
#[cfg(feature = "test-util")]
mod seeded;
mod shared;
mod statistics;
mod stealing;
#[cfg(all(tokio_unstable, feature = "std"))]
mod turn;
#[cfg(tokio_unstable)]
mod unstable;
mod worker;

use alloc::boxed::Box;
use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;
use core::task::Waker;

#[cfg(feature = "std")]
pub(crate) use self::all::live_tasks;
use self::cores::Core;
use self::idle::Idle;
pub(crate) use self::policy::Rules;
use self::priority::RankedQueues;
use self::shared::SharedQueue;
pub(crate) use self::statistics::Statistics;
#[cfg(tokio_unstable)]
pub(crate) use self::statistics::TaskStatistics;
pub(crate) use self::worker::Worker;
use super::observe::Observer;
use super::task::{Priority, Registry, Scheduler, Task};
use crate::sys::sync::Padded;
use crate::sys::sync::atomic::Ordering::SeqCst;
use crate::sys::sync::atomic::{AtomicBool, AtomicUsize, fence};

/// What a pool needs from the world around it.
pub(crate) trait Driver: Send + Sync {
    /// Waits until `unpark(worker)` is called, or there are wakers to add to `woken`. An earlier
    /// `unpark` counts, and returning for no reason is allowed.
    ///
    /// A driver may also return when `stranded` says that tasks are waiting behind another worker.
    fn park(&self, worker: usize, woken: &mut Vec<Waker>, stranded: &dyn Fn() -> bool) -> Watch;

    /// See [`Watch::OnRequest`].
    fn watch(&self) {}

    fn unpark(&self, worker: usize);

    /// Adds the wakers of whatever is due to `woken`, without waiting. `is_busy` says that the
    /// worker has tasks to run.
    fn poll(&self, _woken: &mut Vec<Waker>, _is_busy: bool) {}

    /// How much is lost by unparking `worker`. The pool picks the lowest.
    fn cost_to_unpark(&self, _worker: usize) -> u8 {
        0
    }

    /// The pool has shut down, and has dropped its tasks. May be called more than once.
    fn finish(&self) {}
}

/// Whether a driver checks that a worker, which has come back from `park`, strands no task.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Watch {
    /// The worker has nothing to do about it.
    Settled,
    /// The worker has to call [`Driver::watch`] once it has a task that no sibling can steal.
    OnRequest,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flavor {
    /// One worker, which runs tasks in the order in which they were woken.
    CurrentThread,
    /// Workers that steal tasks from each other.
    MultiThread,
}

#[derive(Clone)]
pub(crate) struct Config {
    pub(crate) flavor: Flavor,
    pub(crate) workers: usize,
    pub(crate) rules: Rules,
    pub(crate) observer: Observer,
    /// It runs inside a task of another pool, as a `LocalSet` does.
    pub(crate) is_nested: bool,
    #[cfg(tokio_unstable)]
    pub(crate) measures: unstable::Measures,
}

impl Config {
    pub(crate) fn new(flavor: Flavor, workers: usize) -> Self {
        let rules = Rules {
            lifo_slot: flavor == Flavor::MultiThread,
            event_interval: 61,
            shared_interval: (flavor == Flavor::CurrentThread).then_some(31),
        };
        Self {
            flavor,
            workers,
            rules,
            observer: Observer::default(),
            is_nested: false,
            #[cfg(tokio_unstable)]
            measures: unstable::Measures::default(),
        }
    }
}

pub(crate) struct Pool {
    config: Config,
    driver: Arc<dyn Driver>,
    cores: Box<[Padded<Core>]>,
    shared: SharedQueue,
    ranked: Padded<RankedQueues>,
    idle: Padded<Idle>,
    registry: Registry,
    closed: AtomicBool,
    /// The tasks whose threads have given up their cores in order to block.
    blocked: AtomicUsize,
    #[cfg(tokio_unstable)]
    unstable: unstable::State,
}

impl Pool {
    pub(crate) fn new(config: Config, driver: Arc<dyn Driver>) -> Arc<Self> {
        #[cfg(all(feature = "std", not(feature = "test-util")))]
        super::seeded::refuse_seed();
        let pool = Arc::new_cyclic(|this: &Weak<Self>| Self {
            cores: (0..config.workers).map(|index| Padded(Core::new(config.flavor, &driver, index))).collect(),
            driver,
            shared: SharedQueue::new(config.workers),
            ranked: Padded::default(),
            idle: Padded(Idle::new(config.workers)),
            #[allow(unsafe_code)]
            // SAFETY: it is becoming a field of `this`, and is never moved out.
            registry: unsafe { Registry::new(this.clone(), config.workers) },
            closed: AtomicBool::new(false),
            blocked: AtomicUsize::new(0),
            #[cfg(tokio_unstable)]
            unstable: unstable::State::default(),
            config,
        });
        #[cfg(all(feature = "std", not(all(test, loom))))]
        all::add(&pool);
        pool
    }

    #[inline]
    pub(crate) fn flavor(&self) -> Flavor {
        self.config.flavor
    }

    pub(crate) fn workers(&self) -> usize {
        self.config.workers
    }

    #[inline]
    pub(crate) fn observer(&self) -> &Observer {
        &self.config.observer
    }

    #[inline]
    pub(crate) fn registry(&self) -> &Registry {
        &self.registry
    }

    pub(crate) fn shared_len(&self) -> usize {
        self.shared.len()
    }

    pub(crate) fn statistics(&self, worker: usize) -> &Statistics {
        &self.cores[worker].statistics
    }

    /// Queues a new task. If the pool has shut down, the task is cancelled.
    #[inline]
    pub(crate) fn spawn(&self, task: Task) {
        #[cfg(tokio_unstable)]
        if self.observer().is_on() {
            return self.spawn_observed(task);
        }
        self.try_spawn(task).unwrap_or_else(Task::cancel);
    }

    /// Like [`Pool::spawn`], but runs none of the user's code: no listener hears of the task, and
    /// a closed pool gives it back.
    pub(crate) fn try_spawn(&self, mut task: Task) -> Result<(), Task> {
        if !self.admit(&mut task) {
            return Err(task);
        }
        if let Some(task) = self.push_local(task, false) {
            self.push_remote(task);
        }
        Ok(())
    }

    /// Enters a new task in the registry, unless that is closed.
    #[inline]
    fn admit(&self, task: &mut Task) -> bool {
        #[cfg(feature = "test-util")]
        self.give_actor(task);
        self.registry.insert(task)
    }

    /// Whether a batch has to end before its next task. `has_yielded` says that the last one did.
    #[inline]
    fn ends_seeded_batch(&self, _has_yielded: bool) -> bool {
        #[cfg(feature = "test-util")]
        if let Some(ready) = &self.shared.seeded {
            return _has_yielded || ready.one_in(seeded::BATCH_END_RATE);
        }
        false
    }

    /// Makes sure that a worker will look at the queues after this call.
    pub(crate) fn notify(&self) {
        // Pairs with the fences in `Idle`: we see the sleeper, or it sees what we have queued.
        fence(SeqCst);
        self.call_for_help();
    }

    /// Wakes a worker if none seems to be looking for work. Without a fence it may miss one that
    /// is just falling asleep, so the caller has to be able to do the work itself.
    #[inline]
    fn call_for_help(&self) {
        if self.idle.may_need_waking() {
            self.wake_one();
        }
    }

    #[inline(never)]
    fn wake_one(&self) {
        if let Some(worker) = self.idle.pick(|worker| self.driver.cost_to_unpark(worker)) {
            self.driver.unpark(worker);
        }
    }

    /// Whether a thread has claimed the core `index`.
    #[cfg(all(tokio_unstable, feature = "taskdump", target_os = "linux"))]
    pub(crate) fn has_worker(&self, index: usize) -> bool {
        self.cores[index].ready.is_claimed()
    }

    pub(crate) fn unpark_all(&self) {
        (0..self.workers()).for_each(|worker| self.driver.unpark(worker));
    }

    /// Whether there is a task in a queue that belongs to no worker.
    #[inline]
    fn has_shared_work(&self) -> bool {
        self.shared.len() > 0 || !self.ranked.is_empty()
    }

    fn has_stealable_work(&self) -> bool {
        self.cores.iter().any(|core| core.queued() > 0)
    }

    /// Refuses new tasks and aborts the others. The workers go on until those are dropped.
    pub(crate) fn close(&self) {
        self.registry.close();
        self.closed.store(true, SeqCst);
        self.unpark_all();
    }

    #[inline]
    pub(crate) fn is_closed(&self) -> bool {
        self.closed.load(SeqCst)
    }

    /// Whether the pool is closed, and has no task left that needs a worker.
    ///
    /// A task that is blocking drops itself when its poll returns.
    fn is_drained(&self) -> bool {
        self.is_closed() && self.registry.len() <= self.blocked.load(SeqCst)
    }
}

impl Scheduler for Pool {
    #[inline(always)]
    fn push_local(&self, task: Task, just_ran: bool) -> Option<Task> {
        #[cfg(tokio_unstable)]
        self.note_queued(&task);
        #[cfg(feature = "test-util")]
        if self.shared.seeded.is_some() {
            return Some(task);
        }
        Worker::with_worker_of(
            self,
            #[inline(always)]
            |worker| match worker {
                Some(worker) => worker.accept(task, just_ran),
                None => Some(task),
            },
        )
    }

    #[inline(never)]
    fn push_remote(&self, task: Task) {
        #[cfg(tokio_unstable)]
        self.unstable.remote_wakes.count_shared();
        match task.priority() {
            Priority::Normal => self.shared.push(task),
            _ => self.ranked.push(task),
        }
        self.notify();
    }

    #[cfg(tokio_unstable)]
    fn task_ended(&self, task: &super::task::Header, has_panicked: bool) {
        self.note_end(task, has_panicked);
    }
}
