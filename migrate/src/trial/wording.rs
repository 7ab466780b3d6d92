//! The results of `try`, in words.

use std::fmt::Write;

use semver::Version;

use super::differences::{Difference, Verdict};
use super::results::Outcome;
use super::{Counts, Details};
use crate::diagnostic::{Code, Diagnostic, Level, count};
use crate::process::first_lines;
use crate::source::FOLLOWED;

/// A line, if the side on tokio has an older `release` than tokaido follows.
pub(super) fn age(release: Option<&Version>) -> String {
    match release.filter(|release| release.minor < FOLLOWED.minor) {
        Some(release) => format!(
            "The lockfile has tokio {release}, and tokaido follows {FOLLOWED}: a difference may be tokio's own.\n"
        ),
        None => String::new(),
    }
}

pub(super) fn diagnostics(details: &Details) -> Vec<Diagnostic> {
    let mut all: Vec<Diagnostic> = details.differences.iter().map(diagnostic).collect();
    if !details.failing_on_both.is_empty() {
        let tests = count(details.failing_on_both.len(), "test");
        let found = Diagnostic::warning(Code::FailsOnBoth, format!("{tests} failed on both"))
            .notes(details.failing_on_both.iter().map(ToString::to_string))
            .help("a test that fails on tokio says nothing of tokaido: mend it, or `-- --skip` it");
        all.push(found);
    }
    all
}

fn diagnostic(difference: &Difference) -> Diagnostic {
    let Difference { test, runs, output, .. } = difference;
    let (level, code, claim) = match difference.verdict {
        Verdict::FailsOnTokaido => (Level::Error, Code::FailsOnTokaido, "fails only on tokaido"),
        Verdict::Flaky => (Level::Warning, Code::Flaky, "is flaky"),
        Verdict::FailsOnTokio => (Level::Note, Code::FailsOnTokio, "fails only on tokio"),
    };
    let failures = |runs: &[Outcome]| runs.iter().filter(|&&it| it == Outcome::Failed).count();
    let (tokio, tokaido, all) = (failures(&runs.tokio), failures(&runs.tokaido), runs.tokio.len());
    let found = Diagnostic::new(level, code, format!("{test} {claim}"))
        .notes([format!("of {all} runs on each, {tokio} failed on tokio and {tokaido} on tokaido")])
        .notes(Some(first_lines(output)).filter(|output| !output.is_empty()));
    match difference.strict_cures {
        Some(true) => found.help(
            "strict mode cures it: it passes with `TOKAIDO_STRICT=1`, so it relies on a row marked \
             strict in tokaido's docs/compatibility.md",
        ),
        Some(false) => found.help(
            "strict mode does not cure it: look for the cause in tokaido's docs/compatibility.md, \
             and report a bug if it is not there",
        ),
        None => found,
    }
}

pub(super) fn summary(details: &Details) -> String {
    let mut text = format!("{:7} {:>8} {:>8} {:>8}\n", "", "passed", "failed", "ignored");
    for (engine, counts) in [("tokio", &details.tests.tokio), ("tokaido", &details.tests.tokaido)] {
        let Counts { passed, failed, ignored } = counts;
        let _ = writeln!(text, "{engine:7} {passed:8} {failed:8} {ignored:8}");
    }
    let failing = || details.differences.iter().filter(|it| it.verdict == Verdict::FailsOnTokaido);
    let cured = failing().filter(|it| it.strict_cures == Some(true)).count();
    let flaky = details.differences.iter().filter(|it| it.verdict == Verdict::Flaky).count();
    text.push('\n');
    if flaky > 0 {
        let _ = writeln!(text, "{} varied from run to run.", count(flaky, "test"));
    }
    let verdict = match failing().count() {
        0 if details.tests.tokio.passed == 0 => "It builds on tokaido, but no test ran.".to_owned(),
        0 => "Clean: no test fails only on tokaido.".to_owned(),
        number => {
            format!(
                "{} failed only on tokaido, and strict mode cures {cured}.",
                count(number, "test")
            )
        }
    };
    format!("{text}{verdict}\n")
}
