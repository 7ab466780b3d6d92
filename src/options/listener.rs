//! The listener of a build with std. It passes each of the core's events on to the options that want
//! it. `engine/listener.rs` says what the events mean, save for those that need std.

use std::panic::Location;
use std::pin::Pin;
use std::sync::{Arc, Once};
use std::task::{Context, Poll};
use std::time::Duration;

#[cfg(all(tokio_unstable, feature = "taskdump", target_os = "linux"))]
use super::dump;
use super::instrument;
pub(crate) use super::instrument::Boxed;
pub(crate) use super::metrics::ReactorCounts;
use super::metrics::WorkerCounts;
pub(crate) use super::panics::failure_dropped;
#[cfg(tokio_unstable)]
use super::per_task::{self, PerTask};
use super::pools::Membership;
use super::watchdog::{self, Span};
pub(crate) use super::watchdog::{LockWait, global_runtime_started};
use crate::engine::blocking::Hook;
use crate::engine::pool::{Config, Flavor, Pool, Worker};
use crate::engine::task::{Header, Id, Options, Task};
use crate::sys::sync::Padded;

/// What takes the place of task dumps in a build without them.
#[cfg(not(all(tokio_unstable, feature = "taskdump", target_os = "linux")))]
mod dump {
    use super::{Context, Id, Poll};

    #[inline(always)]
    pub(super) fn leaf(_cx: &Context<'_>) -> Poll<()> {
        Poll::Ready(())
    }

    #[inline(always)]
    pub(super) fn is_tracing() -> bool {
        false
    }

    #[inline(always)]
    pub(super) fn answering<F>(future: F) -> F {
        future
    }

    #[inline(always)]
    pub(super) fn task_ended(_task: Id) {}

    #[inline(always)]
    pub(super) fn step_aside<R>(f: impl FnOnce() -> R) -> R {
        f()
    }
}

#[inline(always)]
pub(crate) fn await_point(cx: &Context<'_>) -> Poll<()> {
    dump::leaf(cx)
}

#[inline(always)]
pub(crate) fn wants_await_points() -> bool {
    dump::is_tracing()
}

#[inline]
pub(crate) fn budget_ran_out() {
    #[cfg(tokio_unstable)]
    per_task::count_forced_yield();
}

#[inline(always)]
pub(crate) fn task_future<F: Future>(
    future: F,
    id: Id,
    options: Options<'_>,
) -> impl Future<Output = F::Output> + use<F> {
    instrument::task(dump::answering(future), id, options)
}

/// Wraps the future of a `block_on`.
#[inline(always)]
#[track_caller]
pub(crate) fn main_future<F: Future>(future: Pin<&mut F>) -> impl Future<Output = F::Output> {
    instrument::block_on(future)
}

/// A task blocks its thread while `f` runs: in a nested wait at `place`, or else in `block_in_place`.
pub(crate) fn block<R>(place: Option<&'static Location<'static>>, f: impl FnOnce() -> R) -> R {
    let _span = watchdog::is_on().then(|| place.map_or_else(Span::blocking, Span::nested_wait));
    dump::step_aside(f)
}

pub(crate) fn pool_started(pool: &Arc<Pool>) {
    static SETTINGS: Once = Once::new();
    SETTINGS.call_once(|| {
        super::panics::read_setting();
        watchdog::read_settings();
    });
    pool.listener().membership.begin(pool);
}

/// The runtime of `pool` has shut down. This thread may wait for `patience`, or else for any time.
pub(crate) fn runtime_ended(pool: &Pool, patience: Option<Duration>) {
    pool.listener().membership.end(patience);
}

#[derive(Default)]
pub(crate) struct Notes {
    #[cfg(all(tokio_unstable, feature = "schedule-latency"))]
    pub(super) queued_at: super::metrics::Counter,
}

#[derive(Clone, Default)]
pub(crate) struct Settings {
    pub(crate) on_park: Option<Hook>,
    pub(crate) on_unpark: Option<Hook>,
    #[cfg(tokio_unstable)]
    pub(crate) per_task: per_task::Settings,
}

pub(crate) struct Listener {
    pub(crate) workers: Box<[Padded<WorkerCounts>]>,
    pub(super) membership: Membership,
    on_park: Option<Hook>,
    on_unpark: Option<Hook>,
    #[cfg(tokio_unstable)]
    pub(crate) per_task: PerTask,
}

impl Listener {
    pub(crate) fn new(config: &Config) -> Self {
        Self {
            workers: (0..config.workers).map(|_| Padded::default()).collect(),
            membership: Membership::new(config),
            on_park: config.listener.on_park.clone(),
            on_unpark: config.listener.on_unpark.clone(),
            #[cfg(tokio_unstable)]
            per_task: PerTask::new(config),
        }
    }

    #[inline]
    pub(crate) fn has_spawn_hook(&self) -> bool {
        #[cfg(tokio_unstable)]
        return self.per_task.has_spawn_hook();
        #[cfg(not(tokio_unstable))]
        return false;
    }

    #[inline(always)]
    pub(crate) fn spawned(&self, task: Task, queue: impl FnOnce(Task)) {
        #[cfg(tokio_unstable)]
        let queue = |task| self.per_task.spawned(task, queue);
        queue(task);
    }

    #[inline(always)]
    pub(crate) fn woken(&self, _task: &Header, _worker: Option<&Worker<'_>>) {
        #[cfg(tokio_unstable)]
        self.per_task.woken(_task, _worker);
    }

    #[inline(always)]
    pub(crate) fn poll<R>(
        &self,
        worker: &Worker<'_>,
        task: Task,
        poll: impl FnOnce(Task) -> R,
    ) -> R {
        let _span = watchdog::is_on().then(|| self.watch(worker, Some(task.header())));
        #[cfg(tokio_unstable)]
        let poll = |task| self.per_task.poll(worker, task, poll);
        poll(task)
    }

    #[inline(always)]
    pub(crate) fn poll_main<R>(&self, worker: &Worker<'_>, poll: impl FnOnce() -> R) -> R {
        #[cfg(tokio_unstable)]
        self.per_task.pass_panic_on(worker);
        let _span = watchdog::is_on().then(|| self.watch(worker, None));
        poll()
    }

    #[cold]
    fn watch(&self, worker: &Worker<'_>, task: Option<&Header>) -> Span {
        self.membership.renew(worker.pool());
        Span::poll(task)
    }

    #[inline]
    pub(crate) fn batch_ended(&self, _worker: &Worker<'_>) {
        #[cfg(tokio_unstable)]
        self.per_task.pass_panic_on(_worker);
    }

    #[inline]
    pub(crate) fn ended(&self, _pool: &Pool, task: &Header, _has_panicked: bool) {
        #[cfg(tokio_unstable)]
        self.per_task.ended(_pool, task, _has_panicked);
        dump::task_ended(task.id());
    }

    #[inline]
    pub(crate) fn worker_began(&self, _worker: &Worker<'_>) {
        #[cfg(tokio_unstable)]
        self.per_task.workers[_worker.index()].move_to_this_thread();
    }

    #[inline]
    pub(crate) fn worker_left(&self, worker: &Worker<'_>) {
        #[cfg(tokio_unstable)]
        self.per_task.note_private_queues(worker, 0);
        // On tokio, a worker whose thread starts after the shutdown learns of that in a park.
        let has_ended = worker.pool().is_closed() && worker.pool().flavor() == Flavor::MultiThread;
        if has_ended && self.workers[worker.index()].parks_and_unparks.get() == 0 {
            self.park(worker.index(), || {});
        }
    }

    #[inline]
    pub(crate) fn was_busy(&self, worker: usize, time: Duration) {
        self.workers[worker].busy_nanos.add(time.as_nanos() as u64);
        #[cfg(tokio_unstable)]
        self.per_task.workers[worker].add_busy(time.as_nanos() as u64);
    }

    #[inline]
    pub(crate) fn stole(&self, worker: usize, tasks: usize) {
        self.workers[worker].steals.add(1);
        self.workers[worker].stolen_tasks.add(tasks as u64);
    }

    pub(crate) fn overflowed(&self, worker: usize) {
        self.workers[worker].overflows.add(1);
    }

    #[inline]
    pub(crate) fn idle_began(&self) {
        if let Some(hook) = &self.on_park {
            hook();
        }
    }

    #[inline]
    pub(crate) fn idle_ended(&self) {
        if let Some(hook) = &self.on_unpark {
            hook();
        }
    }

    #[inline]
    pub(crate) fn park(&self, worker: usize, park: impl FnOnce()) {
        #[cfg(tokio_unstable)]
        self.per_task.workers[worker].count_park();
        self.workers[worker].parks_and_unparks.add(1);
        park();
        self.workers[worker].parks_and_unparks.add(1);
    }
}
