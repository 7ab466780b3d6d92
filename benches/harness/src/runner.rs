use std::io;
use std::time::{Duration, Instant};

use crate::{Sample, Shape, fail, option_value, process};

/// A runner that takes this long over one sample is stuck, and is ended.
const PATIENCE: Duration = Duration::from_secs(30);

/// A named piece of work. `R` is what it runs on.
pub struct Workload<R> {
    name: &'static str,
    needs_fresh_process: bool,
    run: fn(&R, Session),
}

impl<R> Workload<R> {
    /// A workload that can do any number of operations, again and again.
    pub const fn repeated(name: &'static str, run: fn(&R, Session)) -> Self {
        Self { name, needs_fresh_process: false, run }
    }

    /// A workload of a fixed size, which gives one sample and needs a new process for the next.
    pub const fn once(name: &'static str, run: fn(&R, Session)) -> Self {
        Self { name, needs_fresh_process: true, run }
    }
}

/// A workload's way to report.
pub struct Session {
    /// Multiplies the number of tasks, timers and connections.
    pub scale: usize,
    /// If set, nobody sends requests: the runner keeps itself busy for this long.
    alone_for: Option<Duration>,
}

impl Session {
    /// Times `work`, which does about as many operations as it is asked for, and returns how many.
    pub fn time(self, mut work: impl FnMut(u64) -> u64) {
        self.serve(|wanted| {
            let (start, cpu_start) = (Instant::now(), process::cpu_time());
            let done = work(wanted);
            Sample {
                figure: per(start.elapsed(), done),
                cpu: per(process::cpu_time() - cpu_start, done),
            }
        });
    }

    /// Reports the figure that `work` finds in the given number of operations.
    pub fn gauge(self, mut work: impl FnMut(u64) -> f64) {
        self.serve(|operations| {
            let cpu_start = process::cpu_time();
            let figure = work(operations);
            Sample { figure, cpu: per(process::cpu_time() - cpu_start, operations) }
        });
    }

    /// Reports the one figure of a [`Workload::once`].
    pub fn report(self, figure: f64) {
        println!("{}", Sample { figure, cpu: 0.0 });
    }

    fn serve(self, mut sample: impl FnMut(u64) -> Sample) {
        let mut answer = |operations| {
            process::end_after(PATIENCE);
            println!("{}", sample(operations));
            process::end_after(Duration::ZERO);
        };
        let Some(length) = self.alone_for else {
            let requests = io::stdin().lines().map_while(Result::ok);
            return requests.for_each(|line| answer(option_value("a request", Some(line))));
        };
        let (end, mut operations) = (Instant::now() + length, 1);
        while Instant::now() < end {
            let start = Instant::now();
            answer(operations);
            if start.elapsed() < Duration::from_millis(100) {
                operations *= 4;
            }
        }
    }
}

fn per(time: Duration, operations: u64) -> f64 {
    time.as_nanos() as f64 / operations as f64
}

/// The `main` of a runner. `start` makes the runtime from a number of workers.
pub fn run<R>(groups: &[&[Workload<R>]], start: fn(usize) -> R) -> ! {
    const USAGE: &str = "expected --list, or WORKLOAD [--workers N] [--scale N] [--seconds N]";

    let mut workloads = groups.iter().copied().flatten();
    let mut arguments = std::env::args().skip(1);
    let name = arguments.next().unwrap_or_else(|| fail(USAGE));
    if name == "--list" {
        for workload in workloads {
            let kind = if workload.needs_fresh_process { "once" } else { "repeated" };
            println!("{} {kind}", workload.name);
        }
        std::process::exit(0);
    }
    let Some(workload) = workloads.find(|workload| workload.name == name) else {
        fail(&format!("no workload is called `{name}`: --list shows them"));
    };

    let (mut shape, mut alone_for) = (Shape::STANDARD, None);
    while let Some(option) = arguments.next() {
        let value = option_value(&option, arguments.next());
        match option.as_str() {
            "--workers" => shape.workers = value,
            "--scale" => shape.scale = value.max(1),
            "--seconds" => alone_for = Some(Duration::from_secs(value as u64)),
            _ => fail(USAGE),
        }
    }

    process::allow_many_files();
    process::end_after(PATIENCE);
    let runtime = start(shape.workers);
    (workload.run)(&runtime, Session { scale: shape.scale, alone_for });
    // Shutting down is no part of any workload, and some leave many tasks behind.
    std::process::exit(0)
}
