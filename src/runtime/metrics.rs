//! A runtime's counters.

use std::time::Duration;

use super::Handle;

/// A view of a runtime's counters. Each call reads them afresh.
///
/// The methods that take a `worker` panic unless it is below [`num_workers`](Self::num_workers).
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

    /// How long a worker has spent not parked. It lags by up to some hundred polls.
    pub fn worker_total_busy_duration(&self, worker: usize) -> Duration {
        self.0.0.pool().statistics(worker).busy()
    }

    /// How often a worker has parked for want of work.
    pub fn worker_park_count(&self, worker: usize) -> u64 {
        self.worker_park_unpark_count(worker).div_ceil(2)
    }

    /// How often a worker has parked or unparked. It is odd while the worker is parked.
    pub fn worker_park_unpark_count(&self, worker: usize) -> u64 {
        self.0.0.pool().statistics(worker).parks_and_unparks()
    }
}
