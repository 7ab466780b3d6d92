//! A runtime's counters.

use std::time::Duration;

use super::Handle;
use crate::options::metrics::WorkerCounts;

/// A view of a runtime's counters. Each call reads them afresh.
///
/// The methods that take a `worker` panic unless it is below [`num_workers`](Self::num_workers).
/// Those whose counters would cost each task something exist only under `--cfg tokio_unstable`.
///
/// ```
/// let runtime = tokaido::runtime::Builder::new_current_thread().build()?;
/// runtime.spawn(async {});
/// assert_eq!(runtime.metrics().num_alive_tasks(), 1);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RuntimeMetrics(pub(super) Handle);

impl RuntimeMetrics {
    #[track_caller]
    pub(super) fn check(&self, worker: usize) {
        let workers = self.num_workers();
        assert!(worker < workers, "there is no worker {worker} in a runtime of {workers}");
    }

    #[track_caller]
    fn counts(&self, worker: usize) -> &WorkerCounts {
        self.check(worker);
        &self.0.0.pool().listener().workers[worker]
    }

    /// The number of workers, which is 1 for a current-thread runtime.
    pub fn num_workers(&self) -> usize {
        self.0.0.pool().workers()
    }

    /// The number of tasks that have been spawned and have not ended, without the blocking ones.
    pub fn num_alive_tasks(&self) -> usize {
        self.0.0.pool().registry().len()
    }

    /// The number of tasks in the queue that all workers share.
    pub fn global_queue_depth(&self) -> usize {
        self.0.0.pool().shared_len()
    }

    /// The number of threads besides the workers, whether they are running a blocking task or idle.
    pub fn num_blocking_threads(&self) -> usize {
        self.0.0.blocking().threads()
    }

    /// The number of those threads that are waiting for a blocking task.
    pub fn num_idle_blocking_threads(&self) -> usize {
        self.0.0.blocking().idle_threads()
    }

    /// The number of blocking tasks that are waiting for a thread.
    pub fn blocking_queue_depth(&self) -> usize {
        self.0.0.blocking().queued()
    }

    /// How many tasks a worker has taken from its siblings.
    #[track_caller]
    pub fn worker_steal_count(&self, worker: usize) -> u64 {
        self.counts(worker).stolen_tasks.get()
    }

    /// How often a worker has taken tasks from a sibling, however many at a time.
    #[track_caller]
    pub fn worker_steal_operations(&self, worker: usize) -> u64 {
        self.counts(worker).steals.get()
    }

    /// How often a worker has found its run queue full, and moved half of it to the shared one.
    #[track_caller]
    pub fn worker_overflow_count(&self, worker: usize) -> u64 {
        self.counts(worker).overflows.get()
    }

    /// How long a worker has spent not parked. It lags by up to some hundred polls.
    #[track_caller]
    pub fn worker_total_busy_duration(&self, worker: usize) -> Duration {
        Duration::from_nanos(self.counts(worker).busy_nanos.get())
    }

    /// How often a worker has parked for want of work.
    #[track_caller]
    pub fn worker_park_count(&self, worker: usize) -> u64 {
        self.worker_park_unpark_count(worker).div_ceil(2)
    }

    /// How often a worker has parked or unparked. It is odd while the worker is parked.
    #[track_caller]
    pub fn worker_park_unpark_count(&self, worker: usize) -> u64 {
        self.counts(worker).parks_and_unparks.get()
    }
}
