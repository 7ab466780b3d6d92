//! The ratio of two series of paired measurements, and how far to trust it.

use serde::Serialize;

use crate::sides::Both;

#[derive(Debug, Serialize)]
pub(super) struct Comparison {
    /// The figure of each round.
    samples: Both<Vec<f64>>,
    pub(super) median: Both<f64>,
    /// The geometric mean of the rounds' ratios, tokaido's figure over tokio's.
    pub(super) ratio: f64,
    /// The ends of its 95% confidence interval.
    pub(super) low: f64,
    pub(super) high: f64,
    /// Whether that interval includes 1.
    pub(super) noise: bool,
}

impl Comparison {
    /// Student's interval for the mean logarithm of each round's ratio. Pairing the runs of one round
    /// cancels what slows both. There is no ratio if a figure is zero.
    pub(super) fn of(samples: Both<Vec<f64>>) -> Option<Self> {
        let pairs = samples.tokio.iter().zip(&samples.tokaido);
        let logs: Vec<f64> = pairs.map(|(tokio, tokaido)| (tokaido / tokio).ln()).collect();
        let (mean, margin) = mean_and_margin(&logs)?;
        Some(Self {
            median: Both { tokio: median(&samples.tokio), tokaido: median(&samples.tokaido) },
            samples,
            ratio: mean.exp(),
            low: (mean - margin).exp(),
            high: (mean + margin).exp(),
            noise: mean.abs() <= margin,
        })
    }
}

/// The same for a figure that is often zero, which has no ratio.
#[derive(Debug, Serialize)]
pub(super) struct Difference {
    samples: Both<Vec<f64>>,
    pub(super) mean: Both<f64>,
    /// The mean of the rounds' differences, tokaido's figure less tokio's.
    pub(super) difference: f64,
    pub(super) low: f64,
    pub(super) high: f64,
    /// Whether the interval includes 0.
    pub(super) noise: bool,
}

impl Difference {
    pub(super) fn of(samples: Both<Vec<f64>>) -> Option<Self> {
        let pairs = samples.tokio.iter().zip(&samples.tokaido);
        let each: Vec<f64> = pairs.map(|(tokio, tokaido)| tokaido - tokio).collect();
        let (difference, margin) = mean_and_margin(&each)?;
        Some(Self {
            mean: Both { tokio: mean(&samples.tokio), tokaido: mean(&samples.tokaido) },
            samples,
            difference,
            low: difference - margin,
            high: difference + margin,
            noise: difference.abs() <= margin,
        })
    }
}

fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// The mean, and half the width of its 95% confidence interval.
fn mean_and_margin(values: &[f64]) -> Option<(f64, f64)> {
    let (mean, count) = (mean(values), values.len() as f64);
    let variance = values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / (count - 1.0);
    variance.is_finite().then(|| (mean, student(values.len() - 1) * (variance / count).sqrt()))
}

/// The 97.5th percentile of Student's t. Past the table, a series in `1 / freedom` is within 0.2%.
fn student(freedom: usize) -> f64 {
    const FIRST: [f64; 6] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447];
    let series = |n: f64| 1.96 + 2.372 / n + 2.822 / (n * n) + 2.556 / (n * n * n);
    FIRST.get(freedom - 1).copied().unwrap_or_else(|| series(freedom as f64))
}

fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_percentiles_are_those_of_the_printed_tables() {
        for (freedom, expected) in [(1, 12.706), (7, 2.365), (9, 2.262), (30, 2.042), (120, 1.980)]
        {
            assert!((student(freedom) - expected).abs() < 0.004, "{freedom}");
        }
    }

    #[test]
    fn a_steady_ratio_shows_through_a_drift_that_both_share() {
        let samples = Both { tokio: vec![1.0, 2.0, 4.0, 8.0], tokaido: vec![0.5, 1.02, 1.96, 4.0] };
        let found = Comparison::of(samples).unwrap();
        assert!(!found.noise && found.low > 0.48 && found.high < 0.52, "{found:?}");
        assert_eq!((found.median.tokio, found.median.tokaido), (3.0, 1.49));
    }

    #[test]
    fn equal_programs_are_called_noise_19_times_in_20() {
        let mut rng = fastrand::Rng::with_seed(1);
        let mut series = || (0..10).map(|_| 1.0 + rng.f64() * rng.f64()).collect();
        let trials = (0..2000).map(|_| Comparison::of(Both { tokio: series(), tokaido: series() }));
        let noise = trials.flatten().filter(|found| found.noise).count();
        assert!((1860..=1940).contains(&noise), "{noise}");
    }

    #[test]
    fn a_zero_gives_no_ratio() {
        assert!(Comparison::of(Both { tokio: vec![0.0, 1.0], tokaido: vec![1.0, 1.0] }).is_none());
    }
}
