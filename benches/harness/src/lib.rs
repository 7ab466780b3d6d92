//! What the race and its runners say to each other, and how a runner measures.
//!
//! A runner is a program that holds the workloads for one runtime. It sets one of them up, and then
//! answers each line of its input, a number of operations, with a [`Sample`]. Each runtime has a
//! process to itself, so its CPU time and memory are its own.

pub mod process;
mod runner;

use std::fmt;
use std::str::FromStr;

pub use runner::{Session, Workload, run};

/// The runtime and the load that a workload runs with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Shape {
    /// Zero stands for the current-thread flavour.
    pub workers: usize,
    /// Multiplies the number of tasks, timers and connections.
    pub scale: usize,
}

impl Shape {
    /// The shape in which the goals are set.
    pub const STANDARD: Self = Self { workers: 2, scale: 1 };
}

/// One measurement.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Nanoseconds per operation, unless the workload says otherwise.
    pub figure: f64,
    /// Nanoseconds of CPU time per operation, over all threads.
    pub cpu: f64,
}

impl fmt::Display for Sample {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.2} {:.2}", self.figure, self.cpu)
    }
}

impl FromStr for Sample {
    type Err = String;

    fn from_str(line: &str) -> Result<Self, String> {
        let mut numbers = line.split_whitespace().map(str::parse);
        match (numbers.next(), numbers.next()) {
            (Some(Ok(figure)), Some(Ok(cpu))) => Ok(Self { figure, cpu }),
            _ => Err(format!("expected two numbers, not {line:?}")),
        }
    }
}

/// The value below which `fraction` of the values lie.
pub fn quantile(mut values: Vec<f64>, fraction: f64) -> f64 {
    values.sort_by(f64::total_cmp);
    values[((values.len() - 1) as f64 * fraction).round() as usize]
}

/// Parses the value of a command-line option, or ends the program.
pub fn option_value<T: FromStr>(option: &str, value: Option<String>) -> T {
    value
        .and_then(|value| value.parse().ok())
        .unwrap_or_else(|| fail(&format!("{option} needs a value")))
}

/// Ends the program because of how it was called.
pub fn fail(message: &str) -> ! {
    eprintln!("error: {message}");
    std::process::exit(2)
}
