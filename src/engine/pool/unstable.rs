//! What a pool does for each task under `tokio_unstable`: it counts, tells its listeners, and may
//! shut down for a panic.

use core::time::Duration;

use super::{Pool, Worker};
use crate::engine::coop::Budget;
use crate::engine::observe::{Counter, Event, Span, TaskPoll};
use crate::engine::task::{Header, Scheduler, Task, TaskRef};
use crate::sys::panic;
use crate::sys::sync::Padded;
use crate::sys::sync::atomic::AtomicBool;
use crate::sys::sync::atomic::Ordering::Relaxed;
use crate::sys::time::Stopwatch;

/// What a pool measures for its listeners. Each costs two readings of the clock for each poll.
#[derive(Clone, Copy, Default)]
pub(crate) struct Measures {
    pub(crate) poll_time: bool,
    #[cfg(feature = "schedule-latency")]
    pub(crate) latency: bool,
}

#[derive(Default)]
pub(super) struct State {
    pub(super) remote_wakes: Padded<Counter>,
    forced_yields: Padded<Counter>,
    stops_on_panic: AtomicBool,
    has_panicked: AtomicBool,
}

impl Pool {
    /// How many tasks have been spawned or woken on threads that are not its workers.
    pub(crate) fn remote_wakes(&self) -> u64 {
        self.unstable.remote_wakes.get()
    }

    /// How many polls have had to yield for want of budget.
    pub(crate) fn forced_yields(&self) -> &Counter {
        &self.unstable.forced_yields
    }

    /// How many tasks are in the queues of `worker`, without the one in its LIFO slot.
    pub(crate) fn queued_for(&self, worker: usize) -> usize {
        self.cores[worker].queued() + self.statistics(worker).tasks.private.get() as usize
    }

    /// Says whether a task's panic closes this current-thread pool.
    pub(crate) fn stop_on_panic(&self, stops: bool) {
        self.unstable.stops_on_panic.store(stops, Relaxed);
    }

    /// Whether a task's panic has closed the pool.
    #[inline]
    pub(crate) fn has_panicked(&self) -> bool {
        self.unstable.has_panicked.load(Relaxed)
    }

    /// If a listener panics, the task is cancelled and the panic goes on to the spawner.
    #[cold]
    pub(super) fn spawn_observed(&self, mut task: Task) {
        let is_registered = self.admit(&mut task);
        let view = TaskRef::new(task.header());
        let told = panic::catch(|| self.observer().tell(Event::Spawned(&view)));
        if told.is_err() {
            view.abort();
        }
        if !is_registered {
            task.cancel();
            self.observer().tell(Event::Ended(&view));
        } else if let Some(task) = self.push_local(task, false) {
            self.push_remote(task);
        }
        told.unwrap_or_else(panic::resume);
    }

    #[inline]
    pub(super) fn note_end(&self, task: &Header, has_panicked: bool) {
        if self.observer().is_on() {
            self.observer().tell(Event::Ended(&TaskRef::new(task)));
        }
        if has_panicked && self.unstable.stops_on_panic.load(Relaxed) {
            self.close_for_panic();
        }
    }

    #[cold]
    fn close_for_panic(&self) {
        if !self.unstable.has_panicked.swap(true, Relaxed) {
            self.registry.close();
            self.cores[0].main_waker.1.wake_by_ref();
        }
    }

    #[inline]
    pub(super) fn note_queued(&self, _task: &Task) {
        #[cfg(feature = "schedule-latency")]
        if self.config.measures.latency {
            _task.header().queued_at.set(since_epoch());
        }
    }

    fn latency_of(&self, _task: &Task) -> Option<Duration> {
        #[cfg(feature = "schedule-latency")]
        if self.config.measures.latency {
            let waited = since_epoch().saturating_sub(_task.header().queued_at.get());
            return Some(Duration::from_nanos(waited));
        }
        None
    }
}

/// The time in nanoseconds since the first call, which fits in a task's header.
#[cfg(feature = "schedule-latency")]
fn since_epoch() -> u64 {
    static EPOCH: std::sync::OnceLock<std::time::Instant> = std::sync::OnceLock::new();
    EPOCH.get_or_init(std::time::Instant::now).elapsed().as_nanos() as u64
}

impl Worker<'_> {
    /// Polls `task` even if a listener panics, since a task must not be dropped.
    #[cold]
    pub(super) fn run_observed(&self, task: Task) -> bool {
        let (observer, view) = (self.pool.observer(), TaskRef::new(task.header()));
        let poll =
            TaskPoll { task: &view, worker: self.index(), latency: self.pool.latency_of(&task) };
        let _span = observer.span(Span::Poll(Some(&view)));
        let told = panic::catch(|| observer.tell(Event::Polling(&poll)));
        let stopwatch = self.pool.config.measures.poll_time.then(Stopwatch::start);
        let yielded = task.run(Budget::FULL);
        observer.tell(Event::Polled(&poll, stopwatch.map(|mut stopwatch| stopwatch.lap())));
        told.unwrap_or_else(panic::resume);
        yielded
    }

    /// Lets other threads see how many tasks are in the private queues.
    #[inline]
    pub(super) fn publish_private(&self) {
        let tasks = self.private.borrow().len() + self.deferred.borrow().len();
        self.core.statistics.tasks.private.set(tasks as u64);
    }
}
