//! Runs each workload on each runtime in turn.
//!
//! Criterion warms up, picks the number of operations, and compares tokaido with its own last run.
//! Each time that it asks for a sample, every runtime gives one, so that all meet the same noise.

mod runner;

use std::fmt::Write;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use criterion::{Criterion, SamplingMode};
use harness::{Sample, Shape, fail, option_value, quantile};

use runner::Runner;

const USAGE: &str = "expected [WORKLOAD…] [--quick] [--workers N] [--scale N] [--samples FILE]";

struct Options {
    workloads: Vec<String>,
    quick: bool,
    shape: Shape,
    /// Gets a line for each sample: the workload, the runtime, the figure and the CPU time.
    samples: Option<PathBuf>,
}

impl Options {
    fn from_arguments() -> Self {
        let mut options =
            Self { workloads: Vec::new(), quick: false, shape: Shape::STANDARD, samples: None };
        let mut arguments = std::env::args().skip(1);
        while let Some(argument) = arguments.next() {
            match argument.as_str() {
                // Cargo adds this.
                "--bench" => {}
                "--quick" => options.quick = true,
                "--workers" => options.shape.workers = option_value(&argument, arguments.next()),
                "--scale" => options.shape.scale = option_value(&argument, arguments.next()),
                "--samples" => options.samples = Some(option_value(&argument, arguments.next())),
                option if option.starts_with('-') => fail(USAGE),
                _ => options.workloads.push(argument),
            }
        }
        options
    }
}

/// A list of samples for each runner. Tokaido's is the first.
type Samples = Vec<Vec<Sample>>;

fn main() -> ExitCode {
    let options = Options::from_arguments();
    let mut runners =
        vec![Runner::build("on-tokaido", "tokaido"), Runner::build("on-tokio", "tokio")];
    if let Some(unknown) = options.workloads.iter().find(|name| !runners[0].has(name)) {
        let known: Vec<_> =
            runners[0].workloads.iter().map(|listed| listed.name.as_str()).collect();
        fail(&format!("no workload is called `{unknown}`. There are: {}", known.join(", ")));
    }
    if cfg!(feature = "peers") && options.shape == Shape::STANDARD {
        runners.extend(["smol", "nagoya", "floor"].map(|runtime| Runner::build("peers", runtime)));
    }

    let (mut log, mut status) = (String::new(), ExitCode::SUCCESS);
    for listed in &runners[0].workloads {
        let name = &listed.name;
        if !options.workloads.is_empty() && !options.workloads.contains(name) {
            continue;
        }
        let entrants: Vec<&Runner> = runners.iter().filter(|runner| runner.has(name)).collect();
        let race = if listed.needs_fresh_process { race_afresh } else { race_under_criterion };
        let Ok(samples) = catch_unwind(AssertUnwindSafe(|| race(name, &entrants, &options))) else {
            eprintln!("error: {name} gave no result");
            status = ExitCode::FAILURE;
            continue;
        };

        print!("{name}:");
        let median = |of: &[Sample]| quantile(of.iter().map(|sample| sample.figure).collect(), 0.5);
        for (runner, samples) in entrants.iter().zip(&samples) {
            print!(" {} {:.1},", runner.runtime, median(samples));
            for sample in samples {
                writeln!(log, "{name} {} {sample}", runner.runtime).unwrap();
            }
        }
        let ratios = samples[0].iter().zip(&samples[1]).map(|(a, b)| a.figure / b.figure);
        println!(" tokaido / tokio = {:.3}\n", quantile(ratios.collect(), 0.5));
    }
    if let Some(path) = &options.samples {
        std::fs::write(path, log)
            .unwrap_or_else(|error| fail(&format!("{}: {error}", path.display())));
    }
    status
}

/// Takes one sample from each runner. Each round starts with the next one.
fn round(samples: &mut Samples, mut sample: impl FnMut(usize) -> Sample) {
    let (first, count) = (samples[0].len(), samples.len());
    for index in (first..first + count).map(|turn| turn % count) {
        samples[index].push(sample(index));
    }
}

fn race_afresh(name: &str, runners: &[&Runner], options: &Options) -> Samples {
    let mut samples = vec![Vec::new(); runners.len()];
    for _ in 0..if options.quick { 1 } else { 5 } {
        round(&mut samples, |index| runners[index].start(name, options.shape).answer());
    }
    samples
}

fn race_under_criterion(name: &str, runners: &[&Runner], options: &Options) -> Samples {
    let (rounds, time_each) = if options.quick { (15, 350) } else { (60, 1_500) };
    let time = Duration::from_millis(time_each) * runners.len() as u32;

    let mut processes: Vec<_> =
        runners.iter().map(|runner| runner.start(name, options.shape)).collect();
    for process in &mut processes {
        // Waits for the set-up, which would mislead the warm-up.
        process.sample(1);
    }

    let mut samples = vec![Vec::new(); runners.len()];
    let mut criterion = Criterion::default().without_plots().nresamples(1_001);
    let Shape { workers, scale } = options.shape;
    criterion
        .benchmark_group(name)
        .sampling_mode(SamplingMode::Flat)
        .sample_size(rounds)
        .warm_up_time(time / 4)
        .measurement_time(time)
        .bench_function(format!("{workers} workers, scale {scale}"), |bencher| {
            bencher.iter_custom(|operations| {
                round(&mut samples, |index| processes[index].sample(operations));
                let ours = samples[0].last().unwrap();
                Duration::from_secs_f64(ours.figure * operations as f64 / 1e9)
            });
        });
    // The earlier ones were the warm-up.
    samples.iter().map(|all| all[all.len() - rounds..].to_vec()).collect()
}
