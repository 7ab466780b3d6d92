//! The results of a seeded run, in words.

use std::fmt::Write;

use super::Details;
use super::rounds::{Ending, Fault};
use super::search::{Failure, Verdict};
use crate::diagnostic::{Code, Diagnostic, count};
use crate::process::first_lines;
use crate::trial::Counts;
use crate::trial::results::is_stuck;

/// A test that has failed under each of so many seeds is not failing by a rare order.
const MANY: u64 = 5;

/// A failure that a search has found.
pub(super) fn found(failure: &Failure) -> Diagnostic {
    let Failure { test, fault, seeds_run, seeds_failed, .. } = failure;
    let (verb, gist) = (verb(fault), Some(gist(fault)).filter(|it| !it.is_empty()));
    let (Some(seed), Some(first)) = (failure.seed, failure.first_seed) else {
        let message = format!("{test} {verb} without a seed, so it ran under none");
        return Diagnostic::warning(Code::FailsWithoutSeed, message)
            .notes(gist)
            .help("`tokaido-migrate try` shows whether it does so on tokio too");
    };
    let tally = format!(
        "{seeds_failed} of the {} that it ran under failed, first seed {first}",
        seeds(*seeds_run)
    );
    if failure.verdict == Verdict::Flaky {
        let also = "it passed without a seed at first, but failed without one later".to_owned();
        let flaky = Diagnostic::warning(Code::Flaky, format!("{test} is flaky"));
        return flaky.notes([tally, also]).notes(gist);
    }
    let mut found =
        Diagnostic::error(Code::FailsUnderSeed, format!("{test} {verb} under seed {seed}"))
            .notes([tally])
            .notes(gist);
    if seeds_failed == seeds_run && *seeds_run >= MANY {
        found = found.help(
            "it fails under every seed, so the test itself may count on what tokio does not \
             promise, such as a first poll that is ready",
        );
    }
    let replay = failure.replay.as_deref().unwrap_or_default();
    found.help(match failure.replays {
        Some(false) => format!(
            "it passed when it ran again alone under that seed, so it also depends on threads, \
             real time, I/O or other tests; this may take several tries:\n{replay}"
        ),
        _ => format!("replay it, with a report of its last steps:\n{replay}"),
    })
}

/// A failure under the one seed that the user has named, with all its output.
pub(super) fn replayed(failure: &Failure, seed: u64) -> Diagnostic {
    let Failure { test, fault, .. } = failure;
    Diagnostic::error(Code::FailsUnderSeed, format!("{test} {} under seed {seed}", verb(fault)))
        .notes(Some(fault.output.clone()).filter(|output| !output.is_empty()))
}

pub(super) fn search_summary(details: &Details) -> String {
    let Counts { passed, failed, ignored } = details.tests.tokaido;
    let mut text =
        format!("Without a seed: {passed} passed, {failed} failed, {ignored} ignored.\n");
    let with = |verdict| details.failures.iter().filter(|it| it.verdict == verdict).count();
    let (flaky, seeds) = (with(Verdict::Flaky), seeds(details.seeds));
    if flaky > 0 {
        let _ = writeln!(text, "{} varied from run to run.", count(flaky, "test"));
    }
    match with(Verdict::FailsUnderSeed) {
        0 => format!("{text}Clean: in {seeds}, no test fails only under a seed.\n"),
        number => {
            format!("{text}In {seeds}, {} failed only under a seed.\n", count(number, "test"))
        }
    }
}

pub(super) fn replay_summary(details: &Details, seed: u64) -> String {
    let Counts { passed, failed, ignored } = details.tests.tokaido;
    format!("Under seed {seed}: {passed} passed, {failed} failed, {ignored} ignored.\n")
}

/// The part of a test's output that says what went wrong: its first panic, or who waits for what.
pub(super) fn gist(fault: &Fault) -> String {
    let lines: Vec<&str> = fault.output.lines().collect();
    let start = match fault.ending {
        Ending::Failed => lines.iter().position(|line| line.contains(" panicked at ")),
        Ending::Hung => lines.iter().position(|line| is_stuck(line)),
        Ending::Crashed => None,
    };
    let Some(start) = start else { return lines[lines.len().saturating_sub(12)..].join("\n") };
    let is_past = |line: &str| {
        line.starts_with("tokaido: ") && line.contains("TOKAIDO_SEED=")
            || line.starts_with("note: run with `RUST_BACKTRACE")
            || line == "stack backtrace:"
    };
    // The message has a line at least, and that may be tokaido's own.
    let length = lines[start..].iter().skip(2).take_while(|line| !is_past(line)).count() + 2;
    first_lines(&lines[start..lines.len().min(start + length)].join("\n"))
}

fn verb(fault: &Fault) -> &'static str {
    match fault.ending {
        Ending::Failed => "fails",
        Ending::Hung => "hangs",
        Ending::Crashed => "crashes",
    }
}

fn seeds(number: u64) -> String {
    format!("{number} seed{}", if number == 1 { "" } else { "s" })
}
