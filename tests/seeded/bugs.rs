//! Each bug of `examples/races` is found and replays, and its mended twin passes.
//!
//! The programs are tests of this binary too, which shows that they pass with no seed.

use std::panic::catch_unwind;
use std::time::{Duration, Instant};

use crate::isolate::{child, child_argument};
use crate::programs;
use crate::support::{set_seed, under_seeds};
use crate::tries::tries;

/// Ends what each failed run prints.
const END: &str = "-- end of the run --\n";

/// Ends what a run has printed that is made again.
const VOID: &str = "-- that run was held up --\n";

/// Runs the calling test's program under each of `seeds`, in one new process. Returns the seeds
/// that it failed under, each with its panic and its report.
fn failures(seeds: impl IntoIterator<Item = u64>) -> Vec<(u64, String)> {
    let seeds: Vec<_> = seeds.into_iter().map(|seed| seed.to_string()).collect();
    let output = child(seeds.join(" ")).env("RUST_BACKTRACE", "0").output().unwrap();
    let printed = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{printed}");
    let runs = printed.split_inclusive(END).filter_map(|run| run.strip_suffix(END));
    let runs = runs.map(|run| run.rsplit(VOID).next().unwrap());
    let runs = runs.map(|run| run.trim_end().rsplit_once('\n').unwrap());
    runs.map(|(report, seed)| (seed.parse().unwrap(), without_ids(report))).collect()
}

/// The other side of [`failures`]. A run that takes over `limit` is made again, a few times at most.
fn print_failures(program: fn(), seeds: &str, limit: Duration) {
    for seed in seeds.split(' ') {
        for tries_left in (0..10).rev() {
            set_seed(seed.parse().unwrap());
            let start = Instant::now();
            let has_failed = catch_unwind(program).is_err();
            if start.elapsed() <= limit || tries_left == 0 {
                if has_failed {
                    eprint!("{seed}\n{END}");
                }
                break;
            }
            eprint!("{VOID}");
        }
    }
}

/// Takes out what differs between two runs that are the same: the ids of a thread and of a task.
fn without_ids(report: &str) -> String {
    let lines = report.lines().filter(|line| !line.is_empty() && !line.contains("RUST_BACKTRACE"));
    let lines = lines.map(|line| line.split_once(" panicked at ").map_or(line, |(_, place)| place));
    let lines = lines.map(|line| line.split_once("Panic(Id(").map_or(line, |(start, _)| start));
    lines.collect::<Vec<_>>().join("\n")
}

fn is_found_and_replays(program: fn(), symptom: &str, limit: Duration) {
    if let Some(seeds) = child_argument() {
        return print_failures(program, &seeds, limit);
    }
    let found = failures(1..=100);
    let (seed, report) = found.first().expect("100 seeds did not find the bug");
    println!("first under seed {seed}, and under {} of 100", found.len());
    assert!(report.contains(symptom), "{report}");

    let replays = failures([*seed; 100]);
    assert_eq!(replays.len(), 100);
    for (_, replay) in replays {
        assert_eq!(replay, *report);
    }
}

macro_rules! bugs {
    ($($name:ident: $symptom:literal $(within $limit:expr)?,)*) => {$(
        mod $name {
            use super::*;

            #[test]
            fn is_found_and_replays() {
                let [limit, ..] = [$($limit,)? Duration::MAX];
                super::is_found_and_replays(programs::$name::buggy, $symptom, limit);
            }

            #[test]
            fn its_twin_passes() {
                under_seeds(tries(100, 10_000) as u64, programs::$name::mended);
            }
        }
    )*};
}

bugs! {
    abort_mid_update: "a job has vanished",
    borrow_across_await: "already borrowed",
    cancelled_read_exact: "a frame is torn",
    cancelled_send: "an item is lost",
    check_then_act: "the name is given twice",
    late_subscriber: "it hangs",
    lock_order: "it hangs",
    lock_upgrade: "the wrong member has left",
    lost_update: "a deposit is lost",
    missed_notification: "it hangs",
    one_read: "the request is cut short",
    one_write: "the reply is cut short",
    permits_one_by_one: "it hangs",
    recursive_read: "it hangs",
    // A seed replays only while its blocking jobs are quick.
    short_file_read: "the header is cut short" within Duration::from_millis(20),
    shutdown_drops_queue: "a record is lost",
    skipped_watch_value: "the commit is never seen",
    spawn_order: "the journal is out of order",
    spurious_wake: "woken with no answer",
    stale_cache: "the cache is stale",
    timers_together: "the lease ran out",
    try_lock: "a hit is not counted",
    try_recv: "a price is left out",
    unawaited_setup: "the settings are not loaded",
    unordered_results: "the sizes are mixed up",
}
