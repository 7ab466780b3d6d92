//! Asking for the histograms of poll times and of schedule latencies.

use std::time::Duration;

use super::buckets::Counted;
use super::{HistogramConfiguration, HistogramScale};
use crate::options::per_task::Settings;
use crate::runtime::Builder;

/// What a builder has been asked for.
#[derive(Default)]
pub(super) struct Plan {
    poll_time: Request,
    latency: Request,
    /// What the deprecated methods have set. It goes before the layout of `poll_time`.
    deprecated: Option<Counted>,
}

#[derive(Default)]
struct Request {
    is_enabled: bool,
    layout: Option<HistogramConfiguration>,
}

impl Plan {
    pub(super) fn apply(&self, settings: &mut Settings) {
        let edges = |request: &Request, preferred: Option<Counted>| {
            let layout = preferred.map(Into::into).or_else(|| request.layout.clone());
            let layout = layout.unwrap_or_else(|| Counted::default().into());
            request.is_enabled.then(|| layout.edges())
        };
        settings.poll_time_edges = edges(&self.poll_time, self.deprecated);
        settings.latency_edges = edges(&self.latency, None);
    }
}

impl Builder {
    /// Has each worker count its polls by how long they take. It costs two readings of the clock
    /// for each poll.
    ///
    /// [`poll_time_histogram_bucket_count`](crate::runtime::RuntimeMetrics::poll_time_histogram_bucket_count)
    /// reads the counts.
    pub fn enable_metrics_poll_time_histogram(&mut self) -> &mut Self {
        self.unstable.histograms.poll_time.is_enabled = true;
        self
    }

    /// Sets the buckets of the histogram of poll times. It does not enable that.
    pub fn metrics_poll_time_histogram_configuration(
        &mut self,
        configuration: HistogramConfiguration,
    ) -> &mut Self {
        self.unstable.histograms.poll_time.layout = Some(configuration);
        self
    }

    #[doc(hidden)]
    #[deprecated = "it is now called `enable_metrics_poll_time_histogram`"]
    pub fn enable_metrics_poll_count_histogram(&mut self) -> &mut Self {
        self.enable_metrics_poll_time_histogram()
    }

    /// Sets how the buckets of the histogram of poll times grow. The default is linear.
    #[deprecated = "use `metrics_poll_time_histogram_configuration`"]
    pub fn metrics_poll_count_histogram_scale(
        &mut self,
        histogram_scale: HistogramScale,
    ) -> &mut Self {
        self.unstable.histograms.deprecated.get_or_insert_default().scale = histogram_scale;
        self
    }

    /// Sets the width of the first bucket of the histogram of poll times. The default is 100 µs.
    ///
    /// # Panics
    ///
    /// If `resolution` is zero, or above a second.
    #[deprecated = "use `metrics_poll_time_histogram_configuration`"]
    #[track_caller]
    pub fn metrics_poll_count_histogram_resolution(&mut self, resolution: Duration) -> &mut Self {
        let is_in_range = !resolution.is_zero() && resolution <= Duration::from_secs(1);
        assert!(is_in_range, "a histogram's resolution must be above 0 and at most 1 s");
        self.unstable.histograms.deprecated.get_or_insert_default().first = resolution;
        self
    }

    /// Sets how many buckets the histogram of poll times has. The default is 10.
    #[deprecated = "use `metrics_poll_time_histogram_configuration`"]
    pub fn metrics_poll_count_histogram_buckets(&mut self, buckets: usize) -> &mut Self {
        self.unstable.histograms.deprecated.get_or_insert_default().count = buckets;
        self
    }
}

#[cfg(feature = "schedule-latency")]
impl Builder {
    /// Has the runtime measure how long a task is queued before each poll, for
    /// [`TaskMeta::schedule_latency`](super::TaskMeta::schedule_latency). It costs two readings of
    /// the clock for each poll.
    pub fn track_task_schedule_latency(&mut self) -> &mut Self {
        self.per_task().measures_latency = true;
        self
    }

    /// Does what [`track_task_schedule_latency`](Self::track_task_schedule_latency) does, and has
    /// each worker count its polls by that time.
    pub fn enable_metrics_schedule_latency_histogram(&mut self) -> &mut Self {
        self.unstable.histograms.latency.is_enabled = true;
        self.track_task_schedule_latency()
    }

    /// Sets the buckets of the histogram of schedule latencies. It does not enable that.
    pub fn metrics_schedule_latency_histogram_configuration(
        &mut self,
        configuration: HistogramConfiguration,
    ) -> &mut Self {
        self.unstable.histograms.latency.layout = Some(configuration);
        self
    }
}
