//! How a histogram divides time into buckets.
//!
//! Each layout comes down to a list of edges in nanoseconds. The first bucket runs from 0 to the
//! first edge, and the last one from the last edge on.

use std::time::Duration;
use std::{error, fmt, iter};

/// The buckets of a histogram. Unless it is given one, a histogram has ten of 100 µs each.
///
/// ```
/// use std::time::Duration;
/// use tokaido::runtime::{Builder, HistogramConfiguration, LogHistogram};
///
/// let buckets = LogHistogram::builder().min_value(Duration::from_micros(1)).max_error(0.1);
/// let runtime = Builder::new_current_thread()
///     .enable_metrics_poll_time_histogram()
///     .metrics_poll_time_histogram_configuration(HistogramConfiguration::log(buckets))
///     .build()?;
/// assert!(runtime.metrics().poll_time_histogram_bucket_range(0).end <= Duration::from_micros(1));
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct HistogramConfiguration(Layout);

#[derive(Clone, Copy, Debug)]
enum Layout {
    Counted(Counted),
    Log(LogHistogram),
}

impl HistogramConfiguration {
    /// Buckets of one width, of which the last also takes all that is longer.
    ///
    /// If either argument is zero, building a runtime that uses the histogram panics.
    pub fn linear(bucket_width: Duration, num_buckets: usize) -> Self {
        Counted { scale: HistogramScale::Linear, first: bucket_width, count: num_buckets }.into()
    }

    /// Buckets that grow with the times in them.
    pub fn log(configuration: impl Into<LogHistogram>) -> Self {
        Self(Layout::Log(configuration.into()))
    }

    pub(super) fn edges(&self) -> Box<[u64]> {
        match self.0 {
            Layout::Counted(counted) => counted.edges().collect(),
            Layout::Log(log) => log.edges().collect(),
        }
    }
}

/// How the buckets grow, for
/// [`metrics_poll_count_histogram_scale`](crate::runtime::Builder::metrics_poll_count_histogram_scale).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum HistogramScale {
    /// All are as wide as the first.
    Linear,
    /// The first ends at a power of two in nanoseconds, and each of the others ends at twice that
    /// of the one before.
    Log,
}

/// A layout that is given by the width of its first bucket and by their number.
#[derive(Clone, Copy, Debug)]
pub(super) struct Counted {
    pub(super) scale: HistogramScale,
    pub(super) first: Duration,
    pub(super) count: usize,
}

impl Counted {
    fn edges(self) -> impl Iterator<Item = u64> {
        assert!(self.count > 0, "a histogram needs at least one bucket");
        assert!(!self.first.is_zero(), "a histogram's buckets must be wider than 0");
        let first = match self.scale {
            HistogramScale::Linear => nanos(self.first),
            HistogramScale::Log => nanos(self.first).next_power_of_two(),
        };
        let next = move |&edge: &u64| match self.scale {
            HistogramScale::Linear => Some(edge.saturating_add(first)),
            HistogramScale::Log => Some(edge.saturating_mul(2)),
        };
        iter::successors(Some(first), next).take(self.count - 1)
    }
}

impl Default for Counted {
    fn default() -> Self {
        Self { scale: HistogramScale::Linear, first: Duration::from_micros(100), count: 10 }
    }
}

impl From<Counted> for HistogramConfiguration {
    fn from(counted: Counted) -> Self {
        Self(Layout::Counted(counted))
    }
}

/// Buckets whose width is a bounded share of the times in them.
///
/// The range from one power of two in nanoseconds to the next is divided into 2<sup>p</sup> equal
/// buckets, where `p` is the precision. One more bucket at each end takes what is out of range. The
/// default has 119 buckets, and tells times from 100 ns to 60 s apart to within 25%.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LogHistogram {
    precision: u32,
    first_edge: u64,
    last_edge: u64,
}

impl LogHistogram {
    /// A builder with the default settings.
    pub fn builder() -> LogHistogramBuilder {
        LogHistogramBuilder::default()
    }

    /// Where the last bucket begins, in nanoseconds. Longer times are not told apart.
    pub fn max_value(&self) -> u64 {
        self.last_edge
    }

    fn edges(self) -> impl Iterator<Item = u64> {
        iter::successors(Some(self.first_edge), move |&edge| {
            (edge < self.last_edge).then(|| edge.saturating_add(width_at(edge, self.precision)))
        })
    }
}

/// The width of the bucket that holds `nanos`, which is not 0.
fn width_at(nanos: u64, precision: u32) -> u64 {
    1 << nanos.ilog2().saturating_sub(precision)
}

impl Default for LogHistogram {
    fn default() -> Self {
        Self::builder().build()
    }
}

impl From<LogHistogramBuilder> for LogHistogram {
    fn from(value: LogHistogramBuilder) -> Self {
        value.build()
    }
}

/// Chooses the range and the precision of a [`LogHistogram`].
#[derive(Clone, Copy, Debug)]
pub struct LogHistogramBuilder {
    precision: u32,
    min: Duration,
    max: Duration,
}

const USUAL_PRECISION: u32 = 2;
const HIGHEST_PRECISION: u32 = 10;

impl LogHistogramBuilder {
    /// Sets the lowest precision at which no bucket is wider than this share of its times, but at
    /// least 2 (25%) and at most 10 (0.1%).
    ///
    /// # Panics
    ///
    /// Unless `max_error` is above 0 and below 1.
    #[track_caller]
    pub fn max_error(self, max_error: f64) -> Self {
        assert!(max_error > 0.0, "max_error must be greater than 0");
        assert!(max_error < 1.0, "max_error must be less than 1");
        let suffices = |precision: &u32| max_error * f64::from(1 << precision) >= 1.0;
        let lowest = (USUAL_PRECISION..HIGHEST_PRECISION).find(suffices);
        self.precision_exact(lowest.unwrap_or(HIGHEST_PRECISION))
    }

    /// Sets the precision. At 0, each bucket is twice as wide as the one before. The default is 2.
    ///
    /// # Panics
    ///
    /// If `p` is above 10.
    #[track_caller]
    pub fn precision_exact(self, p: u32) -> Self {
        assert!(p <= HIGHEST_PRECISION, "precision must be <= {HIGHEST_PRECISION}");
        Self { precision: p, ..self }
    }

    /// Sets the shortest time that is told from shorter ones. The default is 100 ns.
    pub fn min_value(self, duration: Duration) -> Self {
        Self { min: duration, ..self }
    }

    /// Sets the longest time that is told from longer ones. The default is 60 s.
    ///
    /// # Panics
    ///
    /// If `duration` is zero.
    #[track_caller]
    pub fn max_value(self, duration: Duration) -> Self {
        assert!(!duration.is_zero(), "max value must be greater than 0");
        Self { max: duration, ..self }
    }

    /// Builds the layout, if it has at most `max_buckets`. Each takes 8 bytes for each worker.
    pub fn max_buckets(
        &mut self,
        max_buckets: usize,
    ) -> Result<LogHistogram, InvalidHistogramConfiguration> {
        let histogram = self.build();
        match histogram.edges().count() + 1 {
            count if count <= max_buckets => Ok(histogram),
            count => {
                Err(InvalidHistogramConfiguration::TooManyBuckets { required_bucket_count: count })
            }
        }
    }

    /// Builds the layout, however many buckets it has.
    pub fn build(&self) -> LogHistogram {
        let (min, max) = (nanos(self.min).max(1), nanos(self.max));
        let first_edge = min - min % width_at(min, self.precision);
        let last_edge = max.checked_next_multiple_of(width_at(max, self.precision));
        let last_edge = last_edge.unwrap_or(u64::MAX).max(first_edge);
        LogHistogram { precision: self.precision, first_edge, last_edge }
    }
}

impl Default for LogHistogramBuilder {
    fn default() -> Self {
        let (min, max) = (Duration::from_nanos(100), Duration::from_secs(60));
        Self { precision: USUAL_PRECISION, min, max }
    }
}

/// Why [`LogHistogramBuilder::max_buckets`] has refused.
#[derive(Debug)]
pub enum InvalidHistogramConfiguration {
    /// The range and the precision need more buckets than were allowed.
    TooManyBuckets {
        /// How many they need.
        required_bucket_count: usize,
    },
}

impl fmt::Display for InvalidHistogramConfiguration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self::TooManyBuckets { required_bucket_count: count } = self;
        write!(f, "the histogram needs {count} buckets for its range and precision")
    }
}

impl error::Error for InvalidHistogramConfiguration {}

pub(super) fn nanos(duration: Duration) -> u64 {
    duration.as_nanos().try_into().unwrap_or(u64::MAX)
}
