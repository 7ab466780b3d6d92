//! A thread outside the runtimes, which ends the process on a stall and holds the work to its pace.
//!
//! All work is finite. So one lost wake-up, among a million, stops the progress in the end.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};
use std::{panic, process, thread};

use tokaido::sync::watch;

use crate::plan::{Fault, Plan};
use crate::usage::cpu_time;

const TICK: Duration = Duration::from_millis(20);

pub struct Monitor {
    progress: AtomicU64,
    phase: Mutex<&'static str>,
    may_work: watch::Sender<bool>,
    pub fault: Option<Fault>,
}

impl Monitor {
    /// Also has any panic end the process, so that none is lost in a task that nobody joins.
    pub fn start(plan: &Plan) -> &'static Self {
        static MONITOR: OnceLock<Monitor> = OnceLock::new();
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            report(panic);
            process::exit(1);
        }));
        let monitor = MONITOR.get_or_init(|| Self {
            progress: AtomicU64::new(0),
            phase: Mutex::new("starting"),
            may_work: watch::Sender::new(true),
            fault: plan.fault,
        });
        let (cores, patience) = (plan.cores, plan.patience);
        thread::spawn(move || monitor.watch(cores, patience));
        monitor
    }

    pub fn begin(&self, phase: &'static str) {
        *self.phase.lock().unwrap() = phase;
        self.advance();
    }

    pub fn advance(&self) {
        self.progress.fetch_add(1, Relaxed);
    }

    /// Notes progress, and waits while the process is ahead of its share of the CPU.
    pub async fn pace(&self) {
        self.advance();
        self.may_work.subscribe().wait_for(|&may_work| may_work).await.unwrap();
    }

    fn watch(&self, cores: f64, patience: Duration) {
        let (mut seen, mut still) = (0, Duration::ZERO);
        // The seconds of CPU that have been used beyond the share.
        let (mut debt, mut before) = (0.0, (Instant::now(), cpu_time()));
        loop {
            thread::sleep(TICK);
            let now = (Instant::now(), cpu_time());
            debt += (now.1 - before.1).as_secs_f64() - cores * (now.0 - before.0).as_secs_f64();
            // The upper limit keeps the pause after a burst from looking like a stall.
            (debt, before) = (debt.clamp(0.0, 5.0), now);
            let may_work = debt == 0.0;
            self.may_work.send_if_modified(|old| std::mem::replace(old, may_work) != may_work);

            // It counts ticks and not time, so that a machine that stands still is no stall.
            let progress = self.progress.load(Relaxed);
            still = if progress == seen { still + TICK } else { Duration::ZERO };
            seen = progress;
            if still > patience {
                let (phase, alive) = (*self.phase.lock().unwrap(), crate::crowd::alive());
                panic!("stalled while {phase}, with {alive} of the crowd's tasks alive");
            }
        }
    }
}
