//! What a seeded run prints after a panic, and when it hangs.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::Stdio;
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use tokaido::runtime::Runtime;
use tokaido::sync::{Barrier, Mutex, mpsc, oneshot};
use tokaido::task::{Builder, yield_now};

use crate::isolate::{child, child_argument};
use crate::support::{current_thread, multi_thread};

/// Longer than it takes a run to count as stuck.
const LONG: Duration = Duration::from_secs(4);

/// Runs `program` in a process of its own under seed 42, and gives `check` whether it passed and
/// what it printed.
fn run(variables: &[(&str, &str)], program: impl FnOnce(), check: impl FnOnce(bool, &str)) {
    if child_argument().is_some() {
        return program();
    }
    let mut command = child("report");
    command.env("TOKAIDO_SEED", "42").env("RUST_BACKTRACE", "0").env_remove("TOKAIDO_TRACE");
    let output = command.envs(variables.iter().copied()).output().unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    println!("{printed}");
    check(output.status.success(), &printed);
}

/// The place of the line of this file that ends in the comment `mark`.
fn place(mark: &str) -> String {
    let is_marked = |line: &str| line.ends_with(&format!("// {mark}"));
    let index = include_str!("reports.rs").lines().position(is_marked).unwrap();
    format!("reports.rs:{}:", index + 1)
}

/// Checks that some line of `text` has all of `parts`.
#[track_caller]
fn has_line(text: &str, parts: &[&str]) {
    let found = text.lines().any(|line| parts.iter().all(|part| line.contains(part)));
    assert!(found, "no line has {parts:?} in:\n{text}");
}

fn fail_beside_a_listener(runtime: Runtime) {
    runtime.block_on(async {
        let (_sender, mut receiver) = mpsc::channel::<()>(1);
        let (started, has_started) = oneshot::channel();
        let listen = async move {
            started.send(()).unwrap();
            receiver.recv().await
        };
        Builder::new().name("listener").spawn(listen).unwrap(); // spawns the listener
        has_started.await.unwrap();
        tokaido::time::sleep(Duration::from_millis(100)).await;
        let fail = async { panic!("the sum is wrong") };
        tokaido::spawn(fail).await.unwrap() // spawns the failure
    })
}

fn has_the_seed_the_steps_and_the_tasks(passed: bool, printed: &str) {
    assert!(!passed);
    let (panic, report) = printed.split_once("\ntokaido: ").unwrap();
    assert!(panic.contains("the sum is wrong"));
    has_line(report.lines().next().unwrap(), &["task 2 panicked", "TOKAIDO_SEED=42"]);
    let (steps, tasks) = report.split_once("The tasks now").unwrap();
    has_line(steps, &["task 1 \"listener\"", &place("spawns the listener")]);
    has_line(steps, &["main", "waited for a timer"]);
    has_line(tasks, &["task 2", &place("spawns the failure"), "is running"]);
}

#[test]
fn a_panic_prints_the_seed_the_last_steps_and_the_tasks() {
    let program = || fail_beside_a_listener(current_thread());
    run(&[], program, |passed, printed| {
        has_the_seed_the_steps_and_the_tasks(passed, printed);
        has_line(printed, &["task 1 \"listener\"", "waits for", "mpsc"]);
    });
}

#[test]
fn a_panic_on_a_worker_prints_them_too() {
    run(&[], || fail_beside_a_listener(multi_thread()), has_the_seed_the_steps_and_the_tasks);
}

#[test]
fn a_trace_adds_the_line_of_each_await_and_changes_no_step() {
    if child_argument().is_some() {
        return crate::programs::lost_update::buggy();
    }
    let steps = |seed: u64, trace: &str| {
        let mut command = child("trace");
        command.env("TOKAIDO_SEED", seed.to_string()).env("TOKAIDO_TRACE", trace);
        let printed = command.env("RUST_BACKTRACE", "0").output().unwrap().stderr;
        let printed = String::from_utf8(printed).unwrap();
        // Looking up the lines can take so long that the report of a hang comes too.
        let rest = printed.lines().skip_while(|line| !line.contains("main panicked, under"));
        let report = rest.skip(1).take_while(|line| line.starts_with("  "));
        report.filter(|line| line.starts_with("    ")).map(String::from).collect::<Vec<_>>()
    };
    let seed = (1..=100).find(|&seed| !steps(seed, "").is_empty()).unwrap();
    let (plain, traced) = (steps(seed, ""), steps(seed, "1"));
    assert_eq!(plain.len(), traced.len());
    assert!(plain.iter().zip(&traced).all(|(plain, traced)| traced.starts_with(plain)));
    // Only a build with debug info knows its lines.
    if std::backtrace::Backtrace::force_capture().to_string().contains("reports.rs:") {
        has_line(&traced.join("\n"), &["was made to yield, at ", "lost_update.rs:"]);
    }
}

#[test]
fn a_run_that_passes_prints_nothing() {
    let program = || current_thread().block_on(yield_now());
    run(&[], program, |passed, printed| assert_eq!((passed, printed), (true, "")));
}

#[test]
fn a_panic_without_a_seed_prints_no_report() {
    run(
        &[("TOKAIDO_SEED", "")],
        || fail_beside_a_listener(current_thread()),
        |passed, printed| {
            assert!(!passed && !printed.contains("tokaido: "));
        },
    );
}

#[test]
fn a_hang_is_reported_while_it_lasts_and_may_still_end() {
    if child_argument().is_some() {
        let (answer, answered) = oneshot::channel();
        thread::spawn(|| answer.send(std::io::stdin().read(&mut [0]).unwrap()));
        return current_thread().block_on(async {
            tokaido::spawn(answered).await.unwrap().unwrap(); // spawns the waiter
        });
    }
    let mut command = child("hang");
    command.env("TOKAIDO_SEED", "42").stdin(Stdio::piped());
    let mut child = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    let (mut stderr, mut report) = (BufReader::new(child.stderr.take().unwrap()), String::new());
    stderr.read_line(&mut report).unwrap();
    has_line(&report, &["tokaido: ", "has waited", "TOKAIDO_SEED=42"]);

    child.stdin.take().unwrap().write_all(b"!").unwrap();
    stderr.read_to_string(&mut report).unwrap();
    assert!(child.wait().unwrap().success(), "{report}");
    has_line(&report, &["main", "waits for task 1"]);
    has_line(&report, &["task 1", &place("spawns the waiter"), "waits for", "oneshot"]);
}

/// Two locks, and a barrier at which two tasks meet once each holds one.
type Crossing = Arc<([Mutex<()>; 2], Barrier)>;

fn crossing() -> Crossing {
    Arc::new(([Mutex::new(()), Mutex::new(())], Barrier::new(2)))
}

async fn cross(crossing: Crossing, first: usize) {
    let (locks, barrier) = &*crossing;
    let _held = locks[first].lock().await;
    barrier.wait().await;
    drop(locks[1 - first].lock().await);
}

fn deadlock(runtime: Runtime) {
    runtime.block_on(async {
        let crossing = crossing();
        let there = tokaido::spawn(cross(crossing.clone(), 0)); // spawns there
        let back = tokaido::spawn(cross(crossing, 1)); // spawns back
        tokaido::try_join!(there, back).unwrap();
    });
}

fn has_the_circle(passed: bool, printed: &str) {
    assert!(!passed);
    let (_, circle) = printed.split_once("A circle of locks").unwrap();
    has_line(circle, &["task 1 (", &place("spawns there"), "held by task 2"]);
    has_line(circle, &["task 2 (", &place("spawns back"), "held by task 1"]);
}

#[test]
fn a_circle_of_locks_fails_the_test() {
    run(&[], || deadlock(current_thread()), has_the_circle);
}

#[test]
fn a_circle_of_locks_on_workers_fails_the_test() {
    run(&[], || deadlock(multi_thread()), has_the_circle);
}

#[test]
fn a_guard_that_a_thread_has_taken_over_is_no_deadlock() {
    let program = || {
        current_thread().block_on(async {
            let mutex = Arc::new(Mutex::new(()));
            let guard = mutex.clone().lock_owned().await;
            thread::spawn(move || (thread::sleep(LONG), drop(guard)));
            drop(mutex.lock().await);
        });
    };
    run(&[], program, |passed, _| assert!(passed));
}

#[test]
fn a_circle_that_a_thread_will_break_is_no_deadlock() {
    let program = || {
        let (crossing, (give_up, gives_up)) = (crossing(), oneshot::channel());
        thread::spawn(move || (thread::sleep(LONG), give_up.send(())));
        current_thread().block_on(async {
            let other = tokaido::spawn(cross(crossing.clone(), 0));
            tokaido::select! {
                () = cross(crossing, 1) => unreachable!(),
                _ = gives_up => other.await.unwrap(),
            }
        });
    };
    run(&[], program, |passed, _| assert!(passed));
}
