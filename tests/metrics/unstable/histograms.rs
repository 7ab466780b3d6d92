use std::ops::Range;
use std::time::Duration;

use tokaido::runtime::{
    Builder, HistogramConfiguration, InvalidHistogramConfiguration, LogHistogram,
};

use crate::support::{ms, panic_of};

fn ranges(configuration: HistogramConfiguration) -> Vec<Range<u128>> {
    let mut builder = Builder::new_current_thread();
    builder.enable_metrics_poll_time_histogram();
    let runtime = builder.metrics_poll_time_histogram_configuration(configuration).build().unwrap();
    let metrics = runtime.metrics();
    (0..metrics.poll_time_histogram_num_buckets())
        .map(|bucket| metrics.poll_time_histogram_bucket_range(bucket))
        .map(|range| range.start.as_nanos()..range.end.as_nanos())
        .collect()
}

#[test]
fn log_buckets_cover_all_times_and_keep_their_precision() {
    let mut random = fastrand::Rng::with_seed(15);
    for _ in 0..200 {
        let mut time = || Duration::from_nanos(random.u64(1..) >> random.u32(0..64) | 1);
        let (a, b) = (time(), time());
        let (min, max, precision) = (a.min(b), a.max(b), random.u32(0..=5));
        let layout = LogHistogram::builder().min_value(min).max_value(max);
        let layout = layout.precision_exact(precision).build();
        let all = ranges(HistogramConfiguration::log(layout));
        let [first, inner @ .., last] = &all[..] else { panic!("{layout:?} has no two ends") };

        assert_eq!((first.start, last.end), (0, u64::MAX.into()));
        assert!(all.windows(2).all(|pair| pair[0].end == pair[1].start));
        assert!(first.end <= min.as_nanos() && last.start >= max.as_nanos());
        assert_eq!(last.start, layout.max_value().into());
        for range in inner {
            assert!(range.end - range.start <= (range.start >> precision).max(1), "{range:?}");
            assert!(range.end > min.as_nanos() && range.start < max.as_nanos(), "{range:?}");
        }
    }
}

#[test]
fn extreme_layouts_overflow_nothing() {
    let widest = LogHistogram::builder().min_value(Duration::ZERO).max_value(Duration::MAX);
    assert_eq!(ranges(HistogramConfiguration::log(widest.precision_exact(0))).len(), 66);
    let reversed = LogHistogram::builder().min_value(ms(9)).max_value(ms(1));
    assert_eq!(ranges(HistogramConfiguration::log(reversed)).len(), 2);
    assert_eq!(ranges(HistogramConfiguration::linear(Duration::MAX, 3)).len(), 3);
    assert_eq!(ranges(HistogramConfiguration::linear(ms(1), 1))[0], 0..u64::MAX.into());
}

#[test]
fn a_bad_layout_is_refused_with_its_cause() {
    let linear = |width, count| panic_of(|| ranges(HistogramConfiguration::linear(width, count)));
    assert_eq!(linear(ms(1), 0), "a histogram needs at least one bucket");
    assert_eq!(linear(ms(0), 4), "a histogram's buckets must be wider than 0");
    assert!(LogHistogram::builder().max_buckets(119).is_ok());
    let refused = LogHistogram::builder().max_buckets(118).unwrap_err();
    let InvalidHistogramConfiguration::TooManyBuckets { required_bucket_count } = refused;
    assert_eq!(required_bucket_count, 119);
}

#[test]
fn an_error_picks_the_lowest_precision_that_meets_it() {
    for (error, precision) in [(0.9, 2), (0.25, 2), (0.24, 3), (0.1, 4), (1e-9, 10)] {
        let builder = LogHistogram::builder();
        assert_eq!(builder.max_error(error).build(), builder.precision_exact(precision).build());
    }
}

#[test]
fn a_poll_is_counted_in_the_bucket_of_its_time() {
    let mut builder = Builder::new_current_thread();
    builder.enable_metrics_poll_time_histogram();
    builder.metrics_poll_time_histogram_configuration(HistogramConfiguration::linear(ms(2), 3));
    let runtime = builder.build().unwrap();
    runtime.block_on(runtime.spawn(async { std::thread::sleep(ms(4)) })).unwrap();
    let count = |bucket| runtime.metrics().poll_time_histogram_bucket_count(0, bucket);
    assert_eq!([0, 1, 2].map(count), [0, 0, 1]);
    assert_eq!(panic_of(|| count(3)), "there is no bucket 3 in a histogram of 3");
}

#[cfg(feature = "schedule-latency")]
#[test]
fn latency_runs_from_the_first_wake_and_leaves_out_the_wait_before() {
    use std::sync::mpsc;
    use std::time::Instant;

    let (sender, latencies) = mpsc::channel();
    let runtime = Builder::new_current_thread()
        .enable_metrics_schedule_latency_histogram()
        .on_after_task_poll(move |task| sender.send(task.schedule_latency().unwrap()).unwrap())
        .build()
        .unwrap();
    let (wake, mut woken) = tokaido::sync::mpsc::unbounded_channel();
    let task = runtime.spawn(async move { woken.recv().await });
    runtime.block_on(tokaido::time::sleep(ms(30)));
    let since_wake = Instant::now();
    wake.send(()).unwrap();
    std::thread::sleep(ms(5));
    wake.send(()).unwrap();
    runtime.block_on(task).unwrap();

    let latency = latencies.try_iter().nth(1).unwrap();
    assert!((ms(5)..=since_wake.elapsed()).contains(&latency), "{latency:?}");
    assert!(runtime.metrics().schedule_latency_histogram_bucket_count(0, 9) >= 1);
}
