//! The pool runs tasks. It knows nothing of time or I/O: it asks its [`Host`] to wait.
//!
//! A pool has one *lane* for each worker, and a queue that they all share. A thread becomes a
//! [`Worker`] by claiming a lane. The pool starts no thread.

mod current;
mod idle;
mod lane;
#[cfg(all(test, loom))]
mod models;
mod pace;
mod priority;
mod ring;
mod shared;
mod shortcut;
mod solo;
mod stealing;
mod worker;

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::task::Waker;

pub(crate) use self::current::CurrentWorker;
use self::idle::Idle;
use self::lane::Lane;
pub(crate) use self::lane::Statistics;
pub use self::priority::Priority;
use self::priority::RankedQueues;
use self::shared::SharedQueue;
pub(crate) use self::worker::Worker;
use super::task::{Registry, Task};
use crate::sys::sync::Padded;
use crate::sys::sync::atomic::Ordering::SeqCst;
use crate::sys::sync::atomic::{AtomicBool, AtomicUsize, fence};

/// What a pool needs from the world around it.
pub(crate) trait Host: Send + Sync {
    /// Waits until `unpark(worker)` is called, or there are wakers to add to `woken`. An earlier
    /// `unpark` counts, and returning for no reason is allowed.
    ///
    /// A host may also return when `stranded` says that tasks are waiting behind another worker.
    fn park(&self, worker: usize, woken: &mut Vec<Waker>, stranded: &dyn Fn() -> bool);

    fn unpark(&self, worker: usize);

    /// Adds the wakers of whatever is due to `woken`, without waiting.
    fn poll(&self, _woken: &mut Vec<Waker>) {}

    /// How much is lost by unparking `worker`. The pool picks the lowest.
    fn cost_to_unpark(&self, _worker: usize) -> u8 {
        0
    }

    /// The pool has shut down, and has dropped its tasks. May be called more than once.
    fn finish(&self) {}
}

/// A function that the user has asked to be called.
pub(crate) type Hook = Arc<dyn Fn() + Send + Sync>;

/// How a pool orders its tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    /// One worker, which runs tasks in the order in which they were woken.
    Solo,
    /// Workers that take tasks from each other.
    Stealing {
        /// A task that is woken by the running one goes next, in a slot that siblings leave alone.
        /// It needs a host that looks for stranded tasks.
        next_slot: bool,
    },
}

#[derive(Clone)]
pub(crate) struct Config {
    pub(crate) kind: Kind,
    pub(crate) workers: usize,
    /// A busy worker asks the host what is due after this many polls.
    pub(crate) event_interval: u32,
    /// A busy worker takes a task from the shared queue after this many polls.
    pub(crate) shared_interval: u32,
    /// The user has chosen that number, so it holds for each single task.
    pub(crate) shared_interval_is_exact: bool,
    /// A worker that finds work wakes another, even if it has left none.
    pub(crate) wakes_eagerly: bool,
    pub(crate) before_park: Option<Hook>,
    pub(crate) after_unpark: Option<Hook>,
}

impl Config {
    /// Whether a task that waits behind a long poll is found although no sibling was called to it.
    fn finds_stranded_tasks(&self) -> bool {
        self.kind == Kind::Stealing { next_slot: true }
            && !self.wakes_eagerly
            && !cfg!(all(test, loom))
    }

    /// Whether nobody would notice that a worker has asked for events in place of parking.
    fn may_skip_parks(&self) -> bool {
        self.before_park.is_none()
            && self.after_unpark.is_none()
            && !self.wakes_eagerly
            && !cfg!(all(test, loom))
    }

    pub(crate) fn new(kind: Kind, workers: usize) -> Self {
        let shared_interval = if kind == Kind::Solo { 31 } else { 7 };
        Self {
            kind,
            workers,
            event_interval: 61,
            shared_interval,
            shared_interval_is_exact: false,
            wakes_eagerly: false,
            before_park: None,
            after_unpark: None,
        }
    }
}

pub(crate) struct Pool {
    config: Config,
    host: Arc<dyn Host>,
    lanes: Box<[Padded<Lane>]>,
    shared: Padded<SharedQueue>,
    ranked: Padded<RankedQueues>,
    idle: Padded<Idle>,
    registry: Registry,
    closed: AtomicBool,
    /// The tasks whose threads have given up their lanes in order to block.
    blocked: AtomicUsize,
}

impl Pool {
    pub(crate) fn new(config: Config, host: Arc<dyn Host>) -> Arc<Self> {
        let pool = Arc::new(Self {
            host,
            lanes: (0..config.workers).map(|_| Padded(Lane::new(config.kind))).collect(),
            shared: Padded::default(),
            ranked: Padded::default(),
            idle: Padded(Idle::new(config.workers)),
            registry: Registry::new(config.workers),
            closed: AtomicBool::new(false),
            blocked: AtomicUsize::new(0),
            config,
        });
        super::watchdog::add_pool(&pool);
        pool
    }

    pub(crate) fn workers(&self) -> usize {
        self.config.workers
    }

    #[inline]
    pub(crate) fn registry(&self) -> &Registry {
        &self.registry
    }

    pub(crate) fn shared_len(&self) -> usize {
        self.shared.len()
    }

    pub(crate) fn statistics(&self, worker: usize) -> &Statistics {
        &self.lanes[worker].statistics
    }

    /// Queues a task that was made for this pool. A closed pool gives it back, to be cancelled.
    pub(crate) fn admit(self: &Arc<Self>, mut task: Task) -> Result<(), Task> {
        if self.registry.insert(task.bind(Some(self)), self).is_err() {
            return Err(task);
        }
        if let Some(task) = CurrentWorker::offer((&**self).into(), task, false) {
            self.push_shared(task);
        }
        Ok(())
    }

    /// Queues a task from any thread, and makes sure that a worker will see it.
    #[inline(never)]
    pub(super) fn push_shared(&self, task: Task) {
        match task.priority() {
            Priority::Normal => self.shared.push(task),
            _ => self.ranked.push(task),
        }
        self.notify();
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
        if let Some(worker) = self.idle.pick(|worker| self.host.cost_to_unpark(worker)) {
            self.host.unpark(worker);
        }
    }

    pub(crate) fn unpark(&self, worker: usize) {
        self.host.unpark(worker);
    }

    fn unpark_all(&self) {
        (0..self.workers()).for_each(|worker| self.host.unpark(worker));
    }

    /// Whether there is a task in a queue that belongs to no worker.
    #[inline]
    fn has_shared_work(&self) -> bool {
        self.shared.len() > 0 || !self.ranked.is_empty()
    }

    fn has_stealable_work(&self) -> bool {
        self.lanes.iter().any(|lane| lane.ring.len() > 0)
    }

    /// Refuses new tasks and aborts the others. The workers go on until those are dropped.
    pub(crate) fn close(&self) {
        self.registry.close();
        self.closed.store(true, SeqCst);
        self.unpark_all();
    }

    /// Whether the pool is closed, and has no task left that needs a worker.
    ///
    /// A task that is blocking drops itself when its poll returns.
    fn is_drained(&self) -> bool {
        self.closed.load(SeqCst) && self.registry.len() <= self.blocked.load(SeqCst)
    }
}
