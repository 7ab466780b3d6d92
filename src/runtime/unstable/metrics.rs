//! The metrics that cost something for each task, and the old names of others.

use std::ops::Range;
use std::thread::ThreadId;
use std::time::Duration;

#[cfg(feature = "net")]
use crate::options::metrics::{Counter, ReactorCounts};
use crate::options::per_task::{Histogram, PerTask, TaskCounts};
use crate::runtime::RuntimeMetrics;

impl RuntimeMetrics {
    fn per_task(&self) -> &PerTask {
        &self.0.0.pool().listener().per_task
    }

    #[cfg(feature = "net")]
    fn io_count(&self, counter: fn(&ReactorCounts) -> &Counter) -> u64 {
        let reactor = self.0.0.poller().and_then(|poller| poller.started_reactor());
        reactor.map_or(0, |reactor| counter(reactor.listener()).get())
    }

    #[track_caller]
    fn tasks_of(&self, worker: usize) -> &TaskCounts {
        self.check(worker);
        &self.per_task().workers[worker]
    }

    /// How many tasks have been spawned, without the blocking ones and those of a `LocalSet`.
    pub fn spawned_tasks_count(&self) -> u64 {
        self.per_task().spawns.get()
    }

    /// How often a task has been spawned or woken on a thread that is no worker of this runtime.
    /// Such a task goes to the queue that all workers share.
    pub fn remote_schedule_count(&self) -> u64 {
        self.per_task().remote_wakes.get()
    }

    /// How many polls have ended early because the task had used up its
    /// [budget](crate::task::coop).
    pub fn budget_forced_yield_count(&self) -> u64 {
        self.per_task().forced_yields.get()
    }

    /// The thread that is a worker, or `None` until that has started.
    ///
    /// `block_in_place` moves a worker to another thread. The worker of a current-thread runtime is
    /// the thread that ran it last, or else the one that built it.
    #[track_caller]
    pub fn worker_thread_id(&self, worker: usize) -> Option<ThreadId> {
        self.tasks_of(worker).thread()
    }

    /// How many tasks wait in a worker's own queues, those that have yielded included. The one in
    /// its LIFO slot does not count.
    #[track_caller]
    pub fn worker_local_queue_depth(&self, worker: usize) -> usize {
        self.tasks_of(worker).private.get() as usize + self.0.0.pool().stealable_len(worker)
    }

    /// How often a task has been spawned or woken on a worker's thread.
    #[track_caller]
    pub fn worker_local_schedule_count(&self, worker: usize) -> u64 {
        self.tasks_of(worker).accepted.get()
    }

    /// How many polls of tasks a worker has begun.
    #[track_caller]
    pub fn worker_poll_count(&self, worker: usize) -> u64 {
        self.tasks_of(worker).polls.get()
    }

    /// How often a worker has parked without having polled a task since it last parked, or since it
    /// started.
    #[track_caller]
    pub fn worker_noop_count(&self, worker: usize) -> u64 {
        self.tasks_of(worker).fruitless_parks.get()
    }

    /// A moving average of a worker's busy time for each poll, in which the latest ten or so weigh
    /// most. It includes the worker's own work between the polls.
    ///
    /// As on tokio, it is zero on a current-thread runtime, whose worker also spends its time on
    /// the future in `block_on`.
    #[track_caller]
    pub fn worker_mean_poll_time(&self, worker: usize) -> Duration {
        let mean = Duration::from_nanos(self.tasks_of(worker).mean_poll_nanos.get());
        if self.0.0.is_current_thread() { Duration::ZERO } else { mean }
    }

    /// How many descriptors have been added to the system's poller. One is added when it is first
    /// waited for, so a socket that has always been ready may not count.
    #[cfg(feature = "net")]
    pub fn io_driver_fd_registered_count(&self) -> u64 {
        self.io_count(|counts| &counts.added)
    }

    /// How many of those descriptors have been removed again.
    #[cfg(feature = "net")]
    pub fn io_driver_fd_deregistered_count(&self) -> u64 {
        self.io_count(|counts| &counts.removed)
    }

    /// How many events the system has reported for the runtime's descriptors.
    #[cfg(feature = "net")]
    pub fn io_driver_ready_count(&self) -> u64 {
        self.io_count(|counts| &counts.events)
    }

    fn poll_times(&self) -> Option<&Histogram> {
        self.per_task().poll_times.as_ref()
    }

    /// Whether the runtime was built
    /// [with a histogram of poll times](crate::runtime::Builder::enable_metrics_poll_time_histogram).
    pub fn poll_time_histogram_enabled(&self) -> bool {
        self.poll_times().is_some()
    }

    /// How many buckets the histogram of poll times has, or 0 if there is none.
    pub fn poll_time_histogram_num_buckets(&self) -> usize {
        self.poll_times().map_or(0, Histogram::buckets)
    }

    /// The poll times that a bucket counts. Without a histogram, the range is empty.
    ///
    /// # Panics
    ///
    /// If there is a histogram, and it has no such bucket.
    #[track_caller]
    pub fn poll_time_histogram_bucket_range(&self, bucket: usize) -> Range<Duration> {
        range_in(self.poll_times(), bucket)
    }

    /// How many of a worker's polls have taken a time in a bucket's range, or 0 without a histogram.
    ///
    /// # Panics
    ///
    /// If there is a histogram, and it has no such bucket.
    #[track_caller]
    pub fn poll_time_histogram_bucket_count(&self, worker: usize, bucket: usize) -> u64 {
        self.count_in(self.poll_times(), worker, bucket)
    }

    #[track_caller]
    fn count_in(&self, histogram: Option<&Histogram>, worker: usize, bucket: usize) -> u64 {
        self.check(worker);
        let Some(histogram) = histogram else { return 0 };
        histogram.count(worker, bucket)
    }

    /// The old name of [`num_alive_tasks`](Self::num_alive_tasks).
    #[deprecated = "it is now called `num_alive_tasks`"]
    pub fn active_tasks_count(&self) -> usize {
        self.num_alive_tasks()
    }

    #[doc(hidden)]
    #[deprecated = "it is now called `global_queue_depth`"]
    pub fn injection_queue_depth(&self) -> usize {
        self.global_queue_depth()
    }

    #[doc(hidden)]
    #[deprecated = "it is now called `poll_time_histogram_enabled`"]
    pub fn poll_count_histogram_enabled(&self) -> bool {
        self.poll_time_histogram_enabled()
    }

    #[doc(hidden)]
    #[deprecated = "it is now called `poll_time_histogram_num_buckets`"]
    pub fn poll_count_histogram_num_buckets(&self) -> usize {
        self.poll_time_histogram_num_buckets()
    }

    #[doc(hidden)]
    #[deprecated = "it is now called `poll_time_histogram_bucket_range`"]
    #[track_caller]
    pub fn poll_count_histogram_bucket_range(&self, bucket: usize) -> Range<Duration> {
        self.poll_time_histogram_bucket_range(bucket)
    }

    #[doc(hidden)]
    #[deprecated = "it is now called `poll_time_histogram_bucket_count`"]
    #[track_caller]
    pub fn poll_count_histogram_bucket_count(&self, worker: usize, bucket: usize) -> u64 {
        self.poll_time_histogram_bucket_count(worker, bucket)
    }
}

#[cfg(feature = "schedule-latency")]
impl RuntimeMetrics {
    fn latencies(&self) -> Option<&Histogram> {
        self.per_task().latencies.as_ref()
    }

    /// Whether the runtime was built
    /// [with a histogram of schedule latencies](crate::runtime::Builder::enable_metrics_schedule_latency_histogram).
    pub fn schedule_latency_histogram_enabled(&self) -> bool {
        self.latencies().is_some()
    }

    /// How many buckets the histogram of schedule latencies has, or 0 if there is none.
    pub fn schedule_latency_histogram_num_buckets(&self) -> usize {
        self.latencies().map_or(0, Histogram::buckets)
    }

    /// The latencies that a bucket counts. Without a histogram, the range is empty.
    ///
    /// # Panics
    ///
    /// If there is a histogram, and it has no such bucket.
    #[track_caller]
    pub fn schedule_latency_histogram_bucket_range(&self, bucket: usize) -> Range<Duration> {
        range_in(self.latencies(), bucket)
    }

    /// How many of a worker's polls came after the task had been queued for a time in a bucket's
    /// range, or 0 without a histogram.
    ///
    /// # Panics
    ///
    /// If there is a histogram, and it has no such bucket.
    #[track_caller]
    pub fn schedule_latency_histogram_bucket_count(&self, worker: usize, bucket: usize) -> u64 {
        self.count_in(self.latencies(), worker, bucket)
    }
}

#[track_caller]
fn range_in(histogram: Option<&Histogram>, bucket: usize) -> Range<Duration> {
    let Some(histogram) = histogram else { return Range::default() };
    histogram.range(bucket)
}
