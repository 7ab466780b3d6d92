//! The soak: a crowd of tasks and connections on one runtime after another, with nothing left over.
//!
//! As a test it is small and brief. `scripts/soak.py` runs it at full size, for as long as asked.

#![cfg(all(feature = "full", target_os = "linux"))]

mod crowd;
mod files;
#[path = "../support/isolate.rs"]
mod isolate;
mod monitor;
mod plan;
mod quiet;
mod traffic;
mod usage;

use std::time::{Duration, Instant};

use fastrand::Rng;
use tokaido::runtime::{Builder, Runtime};

use self::monitor::Monitor;
use self::plan::{Fault, Load, Plan};
use self::usage::Usage;

/// The numbers of workers that the runtimes have in turn. 0 is a current-thread runtime.
const WORKERS: [usize; 4] = [1, 2, 16, 0];

/// What each round asks of the one runtime that is never restarted, which would hide its leaks.
const STEADY_LOAD: Load = Load { tasks: 2000, connections: 20, abandons: false };

fn runtime(workers: usize) -> Runtime {
    let mut builder = Builder::new_current_thread();
    if workers > 0 {
        builder = Builder::new_multi_thread();
        builder.worker_threads(workers);
    }
    builder.max_blocking_threads(8).thread_keep_alive(Duration::from_millis(5));
    builder.enable_all().build().unwrap()
}

/// Puts `load` on a runtime, and returns the number of bytes that went there and back.
fn work(runtime: &Runtime, load: Load, monitor: &'static Monitor, random: &mut Rng) -> u64 {
    monitor.begin("waking an idle runtime");
    quiet::run(runtime, load, monitor, random.fork());
    runtime.block_on(async {
        monitor.begin("reading files");
        files::read(load, monitor, random.fork()).await;
        monitor.begin("spawning");
        let crowd = crowd::gather(load, monitor, random.fork()).await;
        monitor.begin("connecting");
        let traffic = traffic::connect(load, monitor, random.fork()).await;
        monitor.begin("running tasks and traffic");
        tokaido::join!(crowd.run(), traffic.run()).1
    })
}

fn soak(plan: &Plan) {
    let (monitor, start) = (Monitor::start(plan), Instant::now());
    let (mut random, steady) = (Rng::with_seed(plan.seed), runtime(2));
    let (mut warm, mut rounds, mut bytes) = (None, 0, 0);
    while rounds <= WORKERS.len() || start.elapsed() < plan.duration {
        let workers = WORKERS[rounds % WORKERS.len()];
        let runtime = runtime(workers);
        bytes += work(&runtime, plan.load, monitor, &mut random);
        monitor.begin("shutting down");
        drop(runtime);
        assert_eq!(crowd::alive(), 0, "tasks outlived their runtime");
        bytes += work(&steady, STEADY_LOAD, monitor, &mut random);
        assert_eq!(crowd::alive(), 0, "tasks outlived their join");

        rounds += 1;
        println!("{:6.0} s  round {rounds}, workers: {workers}", start.elapsed().as_secs_f64());
        monitor.begin("measuring");
        match warm {
            None if rounds == WORKERS.len() => warm = Some(Usage::settled()),
            None => {}
            Some(_) => plan.fault.into_iter().for_each(Fault::leak),
        }
    }

    let warm = warm.expect("each kind of runtime has had a round");
    let last = Usage::settled_within(&warm, plan);
    println!("after warm-up: {warm}\nat the end:    {last}");
    assert_eq!(last.excess_over(&warm, plan), None, "something has leaked");
    if files::have_used_a_ring() {
        println!("files were read through io_uring");
    }
    let Load { tasks, connections, .. } = plan.load;
    println!(
        "{rounds} rounds of {tasks} tasks and {connections} connections, {bytes} bytes echoed"
    );
}

#[test]
fn it_loses_no_wake_and_no_byte_and_leaks_nothing() {
    match isolate::child_argument() {
        Some(plan) => soak(&Plan::parse(&plan)),
        None => assert_eq!(run_alone(""), Ok(())),
    }
}

#[test]
fn each_of_its_checks_can_fail() {
    if let Some(plan) = isolate::child_argument() {
        return soak(&Plan::parse(&plan));
    }
    for (fault, complaint) in [
        ("lost-wake patience=2", "stalled while"),
        ("wrong-byte", "wrong checksum"),
        ("memory", "Some(\"heap\")"),
        ("thread", "Some(\"threads\")"),
        ("descriptor", "Some(\"descriptors\")"),
    ] {
        let report = run_alone(&format!("tasks=100 connections=4 settle=0 fault={fault}"));
        assert!(report.as_ref().is_err_and(|text| text.contains(complaint)), "{fault}: {report:?}");
    }
}

fn run_alone(plan: &str) -> Result<(), String> {
    let output = isolate::child(plan).output().unwrap();
    let report = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() && report.contains(" 1 passed") { Ok(()) } else { Err(report) }
}
