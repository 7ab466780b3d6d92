//! Taking figures.

use std::time::{Duration, Instant};

use harness::{process, quantile};

/// How long a shape goes on, unless its size is fixed.
pub const RUN: Duration = millis(100);

pub const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

pub const fn micros(count: u64) -> Duration {
    Duration::from_micros(count)
}

/// The `index`th of a series of times that fill `range` evenly, in no rhythm that a runtime has.
pub fn scattered(index: usize, range: Duration) -> Duration {
    range.mul_f64((index as f64 * std::f64::consts::SQRT_2).fract())
}

/// Latencies, collected for the length of a run.
pub struct Samples {
    start: Instant,
    nanos: Vec<f64>,
}

impl Samples {
    pub fn start() -> Self {
        Self { start: Instant::now(), nanos: Vec::new() }
    }

    pub fn wanted(&self) -> bool {
        self.nanos.is_empty() || self.start.elapsed() < RUN
    }

    /// Records the time since `start`.
    pub fn since(&mut self, start: impl Into<Instant>) {
        self.add(start.into().elapsed());
    }

    pub fn add(&mut self, latency: Duration) {
        self.nanos.push(latency.as_nanos() as f64);
    }

    /// Blocks for about a millisecond, so that the next sample meets the runtime at a random point.
    pub fn pause(&self) {
        std::thread::sleep(micros(300) + scattered(self.nanos.len(), millis(1)));
    }

    pub fn median(self) -> f64 {
        quantile(self.nanos, 0.5)
    }

    pub fn mean(self) -> f64 {
        self.nanos.iter().sum::<f64>() / self.nanos.len() as f64
    }

    pub fn p90(self) -> f64 {
        quantile(self.nanos, 0.9)
    }
}

/// The time and the CPU time since its start.
#[derive(Clone, Copy)]
pub struct Stopwatch {
    start: Instant,
    cpu: Duration,
}

impl Stopwatch {
    pub fn start() -> Self {
        Self { start: Instant::now(), cpu: process::cpu_time() }
    }

    /// Whether less than the length of a run has passed.
    pub fn running(self) -> bool {
        self.start.elapsed() < RUN
    }

    pub fn time(self) -> f64 {
        self.start.elapsed().as_nanos() as f64
    }

    pub fn cpu(self) -> f64 {
        (process::cpu_time() - self.cpu).as_nanos() as f64
    }
}

/// How much one of the process's counts has grown since the start.
pub struct Growth {
    read: fn() -> u64,
    start: u64,
}

impl Growth {
    pub fn of(read: fn() -> u64) -> Self {
        Self { read, start: read() }
    }

    pub fn now(&self) -> f64 {
        (self.read)().saturating_sub(self.start) as f64
    }
}
