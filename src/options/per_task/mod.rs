//! What the listener does for each task under `tokio_unstable`: it counts, calls the hooks, and may
//! shut a pool down for a panic.

mod counts;
mod histogram;

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

pub(crate) use self::counts::TaskCounts;
pub(crate) use self::histogram::Histogram;
use super::metrics::Counter;
use crate::engine::pool::{Config, Flavor, Pool, Worker};
use crate::engine::runtime;
use crate::engine::task::{Header, Priority, Task, TaskRef};
use crate::sys::panic;
use crate::sys::sync::Padded;

/// Is given a task, and how long that was queued if the pool measures it.
pub(crate) type TaskHook = Arc<dyn Fn(&Header, Option<Duration>) + Send + Sync>;

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) on_spawn: Option<TaskHook>,
    pub(crate) before_poll: Option<TaskHook>,
    pub(crate) after_poll: Option<TaskHook>,
    pub(crate) on_end: Option<TaskHook>,
    /// The edges of each histogram that is wanted.
    pub(crate) poll_time_edges: Option<Box<[u64]>>,
    pub(crate) latency_edges: Option<Box<[u64]>>,
    #[cfg(feature = "schedule-latency")]
    pub(crate) measures_latency: bool,
    pub(crate) stops_on_panic: bool,
}

pub(crate) struct PerTask {
    settings: Settings,
    /// Whether there is more to do for a poll than to count it.
    follows_polls: bool,
    pub(crate) workers: Box<[Padded<TaskCounts>]>,
    pub(crate) spawns: Padded<Counter>,
    /// The spawns and wakes on threads that are not the pool's workers.
    pub(crate) remote_wakes: Padded<Counter>,
    /// The polls that have had to yield for want of budget.
    pub(crate) forced_yields: Padded<Counter>,
    pub(crate) poll_times: Option<Histogram>,
    pub(crate) latencies: Option<Histogram>,
    stops_on_panic: AtomicBool,
    has_stopped: AtomicBool,
}

impl PerTask {
    pub(super) fn new(config: &Config) -> Self {
        let mut settings = config.listener.per_task.clone();
        let histogram = |edges: Box<[u64]>| Histogram::new(edges, config.workers);
        let poll_times = settings.poll_time_edges.take().map(histogram);
        let latencies = settings.latency_edges.take().map(histogram);
        let has_poll_hook = settings.before_poll.is_some() || settings.after_poll.is_some();
        let workers: Box<[Padded<TaskCounts>]> =
            (0..config.workers).map(|_| Padded::default()).collect();
        if config.flavor == Flavor::CurrentThread {
            workers[0].move_to_this_thread();
        }
        Self {
            follows_polls: has_poll_hook || poll_times.is_some() || latencies.is_some(),
            workers,
            spawns: Padded::default(),
            remote_wakes: Padded::default(),
            forced_yields: Padded::default(),
            poll_times,
            latencies,
            stops_on_panic: AtomicBool::new(settings.stops_on_panic),
            has_stopped: AtomicBool::new(false),
            settings,
        }
    }

    #[inline]
    pub(super) fn has_spawn_hook(&self) -> bool {
        self.settings.on_spawn.is_some()
    }

    /// If the hook panics, the task is cancelled and the panic goes on to the spawner.
    #[inline]
    pub(super) fn spawned(&self, task: Task, queue: impl FnOnce(Task)) {
        self.spawns.count_shared();
        let Some(hook) = &self.settings.on_spawn else { return queue(task) };
        let called = panic::catch(|| hook(task.header(), None));
        if called.is_err() {
            task.header().abort();
        }
        queue(task);
        called.unwrap_or_else(panic::resume);
    }

    #[inline]
    pub(super) fn woken(&self, task: &Header, worker: Option<&Worker<'_>>) {
        #[cfg(feature = "schedule-latency")]
        if self.settings.measures_latency {
            task.notes.queued_at.set(since_epoch());
        }
        let Some(worker) = worker else { return self.remote_wakes.count_shared() };
        self.workers[worker.index()].accepted.add(1);
        self.note_private_queues(worker, usize::from(task.priority() == Priority::Normal));
    }

    /// Lets other threads see how many tasks a current-thread worker has, and is about to get.
    #[inline]
    pub(super) fn note_private_queues(&self, worker: &Worker<'_>, arriving: usize) {
        if worker.pool().flavor() == Flavor::CurrentThread {
            self.workers[0].private.set((worker.private_len() + arriving) as u64);
        }
    }

    #[inline]
    pub(super) fn poll<R>(
        &self,
        worker: &Worker<'_>,
        task: Task,
        poll: impl FnOnce(Task) -> R,
    ) -> R {
        self.workers[worker.index()].polls.add(1);
        self.note_private_queues(worker, 0);
        if self.follows_polls { self.follow(worker.index(), task, poll) } else { poll(task) }
    }

    /// Polls `task` even if a hook panics, since a task must not be dropped.
    #[cold]
    fn follow<R>(&self, worker: usize, task: Task, poll: impl FnOnce(Task) -> R) -> R {
        let (header, latency) = (TaskRef::new(task.header()), self.latency_of(task.header()));
        let call = |hook: &Option<TaskHook>| {
            if let Some(hook) = hook {
                hook(&header, latency);
            }
        };
        if let (Some(histogram), Some(latency)) = (&self.latencies, latency) {
            histogram.record(worker, latency);
        }
        let called = panic::catch(|| call(&self.settings.before_poll));
        let timed = self.poll_times.as_ref().map(|histogram| (histogram, Instant::now()));
        let result = poll(task);
        if let Some((histogram, start)) = timed {
            histogram.record(worker, start.elapsed());
        }
        call(&self.settings.after_poll);
        called.unwrap_or_else(panic::resume);
        result
    }

    fn latency_of(&self, _task: &Header) -> Option<Duration> {
        #[cfg(feature = "schedule-latency")]
        if self.settings.measures_latency {
            let waited = since_epoch().saturating_sub(_task.notes.queued_at.get());
            return Some(Duration::from_nanos(waited));
        }
        None
    }

    #[inline]
    pub(super) fn ended(&self, pool: &Pool, task: &Header, has_panicked: bool) {
        if let Some(hook) = &self.settings.on_end {
            panic::contain(|| hook(task, None));
        }
        let stops = has_panicked && task.is_registered() && self.stops_on_panic.load(Relaxed);
        if stops && !self.has_stopped.swap(true, Relaxed) {
            pool.registry().close();
            pool.wake_main();
        }
    }

    /// Says whether a task's panic closes this current-thread pool.
    pub(crate) fn stop_on_panic(&self, stops: bool) {
        self.stops_on_panic.store(stops, Relaxed);
    }

    /// If a task's panic has closed the pool, drops the other tasks and panics in turn.
    #[inline]
    pub(super) fn pass_panic_on(&self, worker: &Worker<'_>) {
        if self.has_stopped.load(Relaxed) {
            worker.shut_down();
            if worker.pool().is_nested() {
                panic!(
                    "a spawned task panicked and the LocalSet is configured to shutdown on \
                     unhandled panic"
                );
            }
            panic!(
                "a spawned task panicked and the runtime is configured to shut down on unhandled \
                 panic"
            );
        }
    }
}

/// Counts a poll that has had to yield for want of budget, on the runtime that it ran in.
pub(super) fn count_forced_yield() {
    runtime::with_entered(|entered| {
        if let Some(runtime) = entered {
            runtime.pool().listener().per_task.forced_yields.count_shared();
        }
    });
}

/// The time in nanoseconds since the first call, which fits in a task's header.
#[cfg(feature = "schedule-latency")]
fn since_epoch() -> u64 {
    static EPOCH: std::sync::OnceLock<Instant> = std::sync::OnceLock::new();
    EPOCH.get_or_init(Instant::now).elapsed().as_nanos() as u64
}
