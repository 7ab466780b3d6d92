//! The pool runs tasks. It knows nothing of time or I/O: it asks its [`Driver`] to wait.
//!
//! A pool has a *core* for each worker, with that worker's run queues, and one queue that they all
//! share. A thread becomes a [`Worker`] by claiming a core. The pool starts no thread.
//!
//! `policy` decides which task runs next, and `idle` which worker is woken. The rest carries that out.

mod block_on;
mod cores;
mod current;
mod idle;
#[cfg(all(test, loom))]
pub(super) mod models;
mod policy;
mod priority;
mod registry;
mod run_queue;
mod shared;
mod stealing;
mod worker;

use alloc::boxed::Box;
use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;
use core::task::Waker;

pub(crate) use self::block_on::MainFuture;
use self::cores::Core;
pub(super) use self::current::CurrentWorkers;
use self::idle::Idle;
use self::policy::Reputations;
pub(crate) use self::policy::Rules;
use self::priority::RankedQueues;
use self::registry::Registry;
use self::shared::SharedQueue;
pub(crate) use self::worker::Worker;
use super::chooser::Order;
use super::listener::{self, Listener};
use super::task::{Header, Priority, Task};
use crate::sys::sync::Padded;
use crate::sys::sync::atomic::Ordering::SeqCst;
use crate::sys::sync::atomic::{AtomicBool, AtomicUsize, fence};

/// The seam at which a pool waits for the world around it.
pub(crate) trait Driver: Send + Sync {
    /// Waits until `unpark(worker)` is called, or there are wakers to add to `woken`. An earlier
    /// `unpark` counts, and returning for no reason is allowed.
    ///
    /// A driver may also return when `stranded` says that tasks are waiting behind another worker.
    fn park(&self, worker: usize, woken: &mut Vec<Waker>, stranded: &dyn Fn() -> bool);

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
    pub(crate) listener: listener::Settings,
    /// It runs inside a task of another pool, as a `LocalSet` does.
    pub(crate) is_nested: bool,
}

impl Config {
    pub(crate) fn new(flavor: Flavor, workers: usize) -> Self {
        let rules = Rules {
            lifo_slot: flavor == Flavor::MultiThread,
            event_interval: 61,
            shared_interval: (flavor == Flavor::CurrentThread).then_some(31),
        };
        Self { flavor, workers, rules, listener: listener::Settings::default(), is_nested: false }
    }
}

pub(crate) struct Pool {
    this: Weak<Self>,
    flavor: Flavor,
    rules: Rules,
    is_nested: bool,
    driver: Arc<dyn Driver>,
    listener: Listener,
    cores: Box<[Padded<Core>]>,
    shared: SharedQueue,
    ranked: Padded<RankedQueues>,
    idle: Padded<Idle>,
    reputations: Padded<Reputations>,
    registry: Registry,
    closed: AtomicBool,
    /// The tasks whose threads have given up their cores in order to block.
    blocked: AtomicUsize,
}

impl Pool {
    pub(crate) fn new(config: Config, driver: Arc<dyn Driver>) -> Arc<Self> {
        let Config { flavor, workers, rules, is_nested, .. } = config;
        let pool = Arc::new_cyclic(|this| Self {
            this: Weak::clone(this),
            flavor,
            rules,
            is_nested,
            listener: Listener::new(&config),
            cores: (0..workers).map(|index| Padded(Core::new(flavor, &driver, index))).collect(),
            driver,
            shared: SharedQueue::new(workers, Order::new(is_nested)),
            ranked: Padded::default(),
            idle: Padded(Idle::new(workers)),
            reputations: Padded(Reputations::new()),
            registry: Registry::new(workers),
            closed: AtomicBool::new(false),
            blocked: AtomicUsize::new(0),
        });
        listener::pool_started(&pool);
        pool
    }

    pub(crate) fn to_arc(&self) -> Arc<Self> {
        self.this.upgrade().expect("a pool that is in use is alive")
    }

    #[inline]
    pub(crate) fn flavor(&self) -> Flavor {
        self.flavor
    }

    pub(crate) fn is_nested(&self) -> bool {
        self.is_nested
    }

    #[inline]
    pub(crate) fn workers(&self) -> usize {
        self.cores.len()
    }

    #[inline]
    pub(crate) fn listener(&self) -> &Listener {
        &self.listener
    }

    /// What picks the next task in place of the policy, if the chooser does.
    #[inline]
    pub(crate) fn order(&self) -> Option<&Order> {
        self.shared.order()
    }

    #[inline]
    pub(crate) fn registry(&self) -> &Registry {
        &self.registry
    }

    pub(crate) fn shared_len(&self) -> usize {
        self.shared.len()
    }

    /// How many tasks can be stolen from `worker`.
    pub(crate) fn stealable_len(&self, worker: usize) -> usize {
        self.cores[worker].queued()
    }

    /// Queues a new task. If the pool has shut down, the task is cancelled.
    #[inline]
    pub(crate) fn spawn(&self, mut task: Task) {
        let is_admitted = self.admit(&mut task);
        self.listener
            .spawned(task, |task| if is_admitted { self.queue(task) } else { task.cancel() });
    }

    /// Like [`Pool::spawn`], but gives the task back where that would run the user's code.
    pub(super) fn try_spawn(&self, mut task: Task) -> Result<(), Task> {
        if self.listener.has_spawn_hook() || !self.admit(&mut task) {
            return Err(task);
        }
        self.listener.spawned(task, |task| self.queue(task));
        Ok(())
    }

    /// Enters a new task in the registry, unless that is closed.
    #[inline]
    fn admit(&self, task: &mut Task) -> bool {
        if let Some(order) = self.order() {
            order.admit(task.header());
        }
        self.registry.insert(task.bind(Some(self)), self)
    }

    fn queue(&self, task: Task) {
        if let Err(task) = self.queue_here(task, false) {
            self.queue_shared(task);
        }
    }

    /// Queues `task` for the calling thread, or gives it back if that is no worker of this pool.
    /// `just_ran` says that the task was woken during its own poll, which has now ended.
    #[inline(always)]
    pub(super) fn queue_here(&self, task: Task, just_ran: bool) -> Result<(), Task> {
        if self.order().is_some() {
            return Err(task);
        }
        Worker::with_worker_of(
            self,
            #[inline(always)]
            |worker| match worker {
                Some(worker) => worker.accept(task, just_ran),
                None => Err(task),
            },
        )
    }

    /// Queues `task` from any thread.
    #[inline(never)]
    pub(super) fn queue_shared(&self, task: Task) {
        self.listener.woken(task.header(), None);
        match task.priority() {
            Priority::Normal => self.shared.push(task),
            _ => self.ranked.push(task),
        }
        self.notify();
    }

    /// The future of `task` has been dropped.
    #[inline]
    pub(super) fn task_ended(&self, task: &Header, has_panicked: bool) {
        self.listener.ended(self, task, has_panicked);
        task.mark_complete();
        if task.is_registered() {
            self.registry.remove(task);
        }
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
    pub(crate) fn has_worker(&self, index: usize) -> bool {
        self.cores[index].ready.is_claimed()
    }

    /// Has the future of a current-thread pool's `block_on` polled again.
    pub(crate) fn wake_main(&self) {
        self.cores[0].main_waker.1.wake_by_ref();
    }

    pub(crate) fn unpark_all(&self) {
        (0..self.workers()).for_each(|worker| self.driver.unpark(worker));
    }

    /// Whether there is a task in a queue that belongs to no worker.
    #[inline]
    pub(crate) fn has_shared_work(&self) -> bool {
        self.shared.len() > 0 || !self.ranked.is_empty()
    }

    /// Whether a task with a priority other than `Normal` is ready.
    pub(crate) fn has_ranked_work(&self) -> bool {
        !self.ranked.is_empty()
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
