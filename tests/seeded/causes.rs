//! The departures of a run, which can be listed and replayed in part, and the clues in its report.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use tokaido::io::AsyncWriteExt;
use tokaido::runtime::Builder;
use tokaido::sync::oneshot;
use tokaido::task::yield_now;
use tokaido::time::timeout;

use crate::isolate::{child, child_argument};
use crate::programs;
use crate::support::{current_thread, paused};

/// The report of the calling test under `seed` and `departures`, if it fails.
fn failure(seed: u64, departures: &str, traces: bool) -> Option<String> {
    let mut command = child("cause");
    command.env("TOKAIDO_SEED", seed.to_string()).env("TOKAIDO_DEPARTURES", departures);
    command.env("TOKAIDO_TRACE", if traces { "1" } else { "0" }).env("RUST_BACKTRACE", "0");
    let output = command.output().unwrap();
    (!output.status.success()).then(|| String::from_utf8(output.stderr).unwrap())
}

/// Finds a seed that fails `program`, and leaves out each departure that is not needed. Then the
/// report has to have all of `parts`.
fn shrinks_to(program: fn(), parts: &[&str]) {
    shrinks_and_replays(program, parts, 1);
}

/// The same, where one of so many `replays` has to fail.
fn shrinks_and_replays(program: fn(), parts: &[&str], replays: usize) {
    if child_argument().is_some() {
        return program();
    }
    let listed = |seed| Some((seed, failure(seed, "all", false)?));
    let (seed, report) = (1..=100).find_map(listed).expect("no seed fails");
    let list = report.lines().rev().find_map(|line| line.strip_prefix("  TOKAIDO_DEPARTURES="));
    let mut kept: Vec<&str> = list.unwrap().split(',').collect();
    assert_eq!(failure(seed, "none", false), None);
    for index in (0..kept.len()).rev() {
        let rest = [&kept[..index], &kept[index + 1..]].concat();
        if !rest.is_empty() && failure(seed, &rest.join(","), false).is_some() {
            kept = rest;
        }
    }
    let replay = |_| failure(seed, &kept.join(","), true);
    let report = (0..replays).find_map(replay).expect("the list does not replay");
    for part in ["  It fails if "].iter().chain(parts) {
        assert!(report.contains(part), "no `{part}` in:\n{report}");
    }
    let is_trust = |text: &&str| text.contains("It trusts");
    assert_eq!(is_trust(&report.as_str()), parts.iter().any(is_trust), "{report}");
}

#[test]
fn a_lost_update_needs_a_yield() {
    shrinks_to(programs::lost_update::buggy, &[" yields"]);
}

#[test]
fn a_notification_that_woke_nobody_is_a_clue() {
    shrinks_to(programs::missed_notification::buggy, &["woke nobody", "and only then did"]);
}

#[test]
fn a_half_done_read_is_a_clue() {
    shrinks_to(programs::cancelled_read_exact::buggy, &["dropped a half-done"]);
}

#[test]
fn a_cancel_after_a_wake_is_a_clue() {
    let program = || {
        current_thread().block_on(async {
            let (hand_over, handed) = oneshot::channel();
            let waiter = tokaido::spawn(handed);
            tokaido::time::pause();
            tokaido::time::sleep(Duration::from_secs(1)).await;
            hand_over.send(()).unwrap();
            tokaido::spawn(async {}).await.unwrap();
            waiter.abort();
            waiter.await.unwrap().unwrap();
        })
    };
    shrinks_to(program, &["task 1 was cancelled after its wake", "main had woken it"]);
}

#[test]
fn a_read_that_overtook_a_write_is_a_clue() {
    let program = || {
        // With one thread, only a write that is put off can be overtaken.
        let runtime = Builder::new_current_thread().max_blocking_threads(1).build().unwrap();
        runtime.block_on(async {
            let folder = tempfile::tempdir().unwrap();
            let path = folder.path().join("file");
            let mut file = tokaido::fs::File::create(&path).await.unwrap();
            file.write_all(b"x").await.unwrap();
            assert_eq!(tokaido::fs::read(&path).await.unwrap(), b"x");
        })
    };
    // A write is put off for some milliseconds of the real clock, which a busy machine can use up.
    shrinks_and_replays(program, &["is made late", "overtook a write"], 50);
}

#[test]
fn repeated_lines_are_folded() {
    if child_argument().is_some() {
        return paused().block_on(async {
            for _ in 0..3 {
                timeout(Duration::from_secs(1), std::future::pending::<()>()).await.unwrap_err();
            }
            panic!("nothing came");
        });
    }
    let report = failure(1, "none", false).unwrap();
    assert_eq!(report.matches("a `timeout` of main dropped its future").count(), 1, "{report}");
    assert!(report.contains("(3 times)"), "{report}");
}

#[test]
fn trust_in_one_read_is_named_with_its_cure() {
    shrinks_to(programs::one_read::buggy, &["brings only", "It trusts one read", "`read_exact`"]);
}

#[test]
fn trust_in_one_write_is_named_with_its_cure() {
    shrinks_to(programs::one_write::buggy, &["takes only", "It trusts one write", "`write_all`"]);
}

#[test]
fn trust_in_a_yield_is_named_with_its_cure() {
    let program = || {
        current_thread().block_on(async {
            let has_run = Arc::new(AtomicBool::new(false));
            let flag = Arc::clone(&has_run);
            tokaido::spawn(async move { flag.store(true, SeqCst) });
            yield_now().await;
            assert!(has_run.load(SeqCst));
        })
    };
    shrinks_to(program, &["It trusts a `yield_now`", "Await that task"]);
}
