//! Finds the tests whose result differs, and runs them again to tell the engine's doing from chance.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::results::{Finished, Outcome, Results, Suite, Test};
use super::runner::Runner;
use crate::error::Result;
use crate::sides::Both;

/// How often a test has to give the same pair of results, the first run included.
const RUNS: usize = 3;

#[derive(Debug, Serialize)]
pub(super) struct Difference {
    #[serde(flatten)]
    pub(super) test: Test,
    /// The result of each run.
    #[serde(flatten)]
    pub(super) runs: Both<Vec<Outcome>>,
    pub(super) verdict: Verdict,
    /// Whether it passes in strict mode, if it fails on tokaido only.
    pub(super) strict_cures: Option<bool>,
    /// What it printed when it failed.
    pub(super) output: String,
    /// Whether it has to run alone, since another test of its program may crash or hang.
    #[serde(skip)]
    alone: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Verdict {
    FailsOnTokaido,
    Flaky,
    FailsOnTokio,
}

/// Adds to `first` the tests that a crash or a hang kept from running, and then compares.
pub(super) fn find(
    runners: &Both<Runner<'_>>,
    first: &mut Both<Results>,
) -> Result<Vec<Difference>> {
    complete(&runners.tokaido, &mut first.tokaido, &first.tokio)?;
    complete(&runners.tokio, &mut first.tokio, &first.tokaido)?;
    let mut found = compare(first);
    for _ in 1..RUNS {
        let mut open: Vec<_> = found.iter_mut().filter(|it| it.verdict != Verdict::Flaky).collect();
        let (tokio, tokaido) = (again(&runners.tokio, &open)?, again(&runners.tokaido, &open)?);
        for ((difference, tokio), tokaido) in open.iter_mut().zip(tokio).zip(tokaido) {
            let runs = &mut difference.runs;
            let failed = |outcome: Outcome| outcome == Outcome::Failed;
            if [tokio, tokaido].map(failed) != [runs.tokio[0], runs.tokaido[0]].map(failed) {
                difference.verdict = Verdict::Flaky;
            }
            runs.tokio.push(tokio);
            runs.tokaido.push(tokaido);
        }
    }

    let mut failing: Vec<_> =
        found.iter_mut().filter(|it| it.verdict == Verdict::FailsOnTokaido).collect();
    let strict = again(&runners.tokaido.with("TOKAIDO_STRICT", "1"), &failing)?;
    for (difference, outcome) in failing.iter_mut().zip(strict) {
        difference.strict_cures = Some(outcome == Outcome::Passed);
    }
    found.sort_by_key(|difference| difference.verdict);
    Ok(found)
}

/// Runs each test alone that has a result in `other`, and none in `results`.
fn complete(runner: &Runner<'_>, results: &mut Results, other: &Results) -> Result<()> {
    for (test, finished) in other.finished.iter().filter(|(test, _)| test.suite.can_run_one_test())
    {
        let Some(name) = test.name.as_deref().filter(|_| !results.finished.contains_key(test))
        else {
            continue;
        };
        let result = match finished.outcome {
            Outcome::Ignored => Some(finished.clone()),
            _ => runner.alone(&test.suite, name)?.of(test).cloned(),
        };
        results.finished.extend(result.map(|result| (test.clone(), result)));
    }
    Ok(())
}

/// The tests that fail on tokio too, and so say nothing of tokaido.
pub(super) fn failing_on_both(first: &Both<Results>) -> Vec<Test> {
    let has_failed = |finished: &Finished| finished.outcome == Outcome::Failed;
    let failing = first.tokaido.tests().filter(|(_, finished)| has_failed(finished));
    let tests = failing.map(|(test, _)| test);
    tests.filter(|test| first.tokio.of(test).is_some_and(has_failed)).cloned().collect()
}

fn compare(first: &Both<Results>) -> Vec<Difference> {
    let tests: BTreeSet<&Test> =
        first.tokio.finished.keys().chain(first.tokaido.finished.keys()).collect();
    let differing = tests.into_iter().filter_map(|test| {
        // Only a failure on tokio explains one on tokaido. The lack of a result there does not.
        let unknown = Finished { outcome: Outcome::Ignored, output: String::new() };
        let (tokio, tokaido) = (first.tokio.of(test).unwrap_or(&unknown), first.tokaido.of(test)?);
        let (verdict, Finished { output, .. }) = match (tokio.outcome, tokaido.outcome) {
            (Outcome::Passed | Outcome::Ignored, Outcome::Failed) => {
                (Verdict::FailsOnTokaido, tokaido)
            }
            (Outcome::Failed, Outcome::Passed) => (Verdict::FailsOnTokio, tokio),
            _ => return None,
        };
        let is_cut_short =
            first.tokio.was_cut_short(&test.suite) || first.tokaido.was_cut_short(&test.suite);
        Some(Difference {
            test: test.clone(),
            runs: Both { tokio: vec![tokio.outcome], tokaido: vec![tokaido.outcome] },
            verdict,
            strict_cures: None,
            output: output.clone(),
            alone: is_cut_short && test.suite.can_run_one_test(),
        })
    });
    let mut found: Vec<Difference> = differing.collect();
    // Where a named test fails, that is why its program does.
    let named = found.iter().filter(|it| it.test.name.is_some());
    let named: BTreeSet<_> = named.map(|it| (it.test.suite.clone(), it.verdict)).collect();
    found.retain(|it| {
        it.test.name.is_some() || !named.contains(&(it.test.suite.clone(), it.verdict))
    });
    found
}

/// One more result for each of `differences`. A test runs beside the others of its suite, as it did
/// at first: it may fail only then.
fn again(runner: &Runner<'_>, differences: &[&mut Difference]) -> Result<Vec<Outcome>> {
    let mut runs: BTreeMap<Vec<&str>, Results> = BTreeMap::new();
    let mut outcomes = Vec::new();
    for Difference { test, alone, .. } in differences.iter().map(|it| &**it) {
        let suite: &Suite = &test.suite;
        let outcome =
            |results: &Results| results.of(test).map_or(Outcome::Ignored, |it| it.outcome);
        if let Some(name) = test.name.as_deref().filter(|_| *alone) {
            outcomes.push(outcome(&runner.alone(suite, name)?));
            continue;
        }
        outcomes.push(outcome(match runs.entry(suite.flags()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(slot) => slot.insert(runner.suite(suite)?),
        }));
    }
    Ok(outcomes)
}
