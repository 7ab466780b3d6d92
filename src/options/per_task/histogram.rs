//! Counts of times, by bucket and by worker.

use std::ops::Range;
use std::time::Duration;

use crate::options::metrics::Counter;

pub(crate) struct Histogram {
    edges: Box<[u64]>,
    /// A row for each worker.
    counts: Box<[Box<[Counter]>]>,
}

impl Histogram {
    /// So many unused counters end a row, so that two workers write to no common cache line.
    const PADDING: usize = 16;

    pub(super) fn new(edges: Box<[u64]>, workers: usize) -> Self {
        let row = |_| (0..=edges.len() + Self::PADDING).map(|_| Counter::default()).collect();
        Self { counts: (0..workers).map(row).collect(), edges }
    }

    /// A poll that has blocked in place may end while another thread is its worker.
    pub(super) fn record(&self, worker: usize, time: Duration) {
        let time = u64::try_from(time.as_nanos()).unwrap_or(u64::MAX);
        self.counts[worker][self.edges.partition_point(|&edge| edge <= time)].count_shared();
    }

    pub(crate) fn buckets(&self) -> usize {
        self.edges.len() + 1
    }

    #[track_caller]
    pub(crate) fn range(&self, bucket: usize) -> Range<Duration> {
        self.check(bucket);
        let start = bucket.checked_sub(1).map_or(0, |before| self.edges[before]);
        let end = self.edges.get(bucket).copied().unwrap_or(u64::MAX);
        Duration::from_nanos(start)..Duration::from_nanos(end)
    }

    #[track_caller]
    pub(crate) fn count(&self, worker: usize, bucket: usize) -> u64 {
        self.check(bucket);
        self.counts[worker][bucket].get()
    }

    #[track_caller]
    fn check(&self, bucket: usize) {
        let buckets = self.buckets();
        assert!(bucket < buckets, "there is no bucket {bucket} in a histogram of {buckets}");
    }
}
