//! The results of a seeded run, in words.

use std::fmt::Write;

use super::Details;
use super::account::{is_panic, is_past_message};
use super::rounds::{Ending, Fault};
use super::search::{Failure, Verdict};
use crate::diagnostic::{Code, Diagnostic, Level, count, few};
use crate::process::first_lines;
use crate::trial::Counts;
use crate::trial::results::{Test, is_stuck};

/// A test that has failed under each of so many seeds is not failing by a rare order.
const MANY: u64 = 5;

/// A failure that a search has found, perhaps on several `threads`.
pub(super) fn found(failure: &Failure, threads: bool) -> Diagnostic {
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
    let message = format!("{test} {verb} under seed {seed}");
    let mut found = match (failure.verdict, fault.injected(), fault.trust()) {
        (Verdict::FailsAfterFault, Some((_, what)), _) => {
            Diagnostic::warning(Code::FailsAfterFault, format!("{message}, after {what}"))
        }
        (Verdict::TrustsTooMuch, _, Some((what, cure))) => Diagnostic::error(
            Code::FailsUnderSeed,
            format!("{message}, only because it trusts {what}"),
        )
        .help(cure),
        _ => Diagnostic::error(Code::FailsUnderSeed, message),
    };
    found = match &failure.cause {
        Some(cause) => {
            // A test that returns an error has not failed yet when its runtime reports.
            let cause =
                cause.replacen("In this run,", "It fails if", failure.departures.iter().count());
            let gist = gist.filter(|_| fault.ending != Ending::Hung);
            let tasks = fault.tasks().filter(|tasks| tasks.contains(" waits for "));
            found.notes([cause]).notes(gist).notes(tasks.as_deref().map(first_lines)).notes([tally])
        }
        None => found.notes([tally]).notes(gist),
    };
    if failure.verdict == Verdict::FailsUnderSeed && seeds_failed == seeds_run && *seeds_run >= MANY
    {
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
        _ if threads => format!("replay it, which on threads may take several tries:\n{replay}"),
        _ => format!("replay it, with a report of its last steps:\n{replay}"),
    })
}

/// The `tests` that ran under no seed, since they need one thread.
pub(super) fn left_out(tests: &[Test]) -> Option<Diagnostic> {
    let message = format!(
        "{} left out, for failing on several threads without a seed",
        count(tests.len(), "test")
    );
    let names = few(tests.iter().map(|test| test.name.as_deref().unwrap_or("a whole program")));
    let note = Diagnostic::new(Level::Note, Code::NeedsOneThread, message).notes([names]);
    (!tests.is_empty()).then(|| {
        note.help("a test that pauses the clock needs one thread; run it without `--threads`")
    })
}

pub(super) fn foreign_allocator() -> Diagnostic {
    let message = "a global allocator could not be set aside, so threads were seldom held up";
    Diagnostic::warning(Code::ForeignAllocator, message)
        .help("it is declared outside the workspace; turn off the feature that brings it in")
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
    let after_fault = with(Verdict::FailsAfterFault);
    if after_fault > 0 {
        let failures = count(after_fault, "failure");
        let _ = writeln!(text, "{failures} after a fault did more than pass its error on.");
    }
    match with(Verdict::FailsUnderSeed) + with(Verdict::TrustsTooMuch) {
        0 if after_fault > 0 => {
            format!("{text}In {seeds}, no test hangs, or fails without a fault.\n")
        }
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
        Ending::Failed => lines.iter().position(|line| is_panic(line)),
        Ending::Hung => lines.iter().position(|line| is_stuck(line)),
        Ending::Crashed => None,
    };
    let Some(start) = start else {
        let returned = lines.iter().rposition(|line| line.starts_with("Error: "));
        return first_lines(
            &lines[returned.unwrap_or(lines.len().saturating_sub(12))..].join("\n"),
        );
    };
    // The message has a line at least, and that may be tokaido's own.
    let length =
        lines[start..].iter().skip(2).take_while(|line| !is_past_message(line)).count() + 2;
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
