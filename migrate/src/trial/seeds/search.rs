//! Goes through the seeds, and keeps for each test what they did to it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;

use super::rounds::{Ending, Fault, Round, Rounds};
use crate::diagnostic::count;
use crate::error::Result;
use crate::progress;
use crate::trial::results::Test;

/// How many of a test's failing seeds are run again, in search of one that replays.
const REPLAYS: u64 = 3;
/// How many more times a test that has failed under a seed runs without one.
const CONTROLS: usize = 2;

#[derive(Debug, Serialize)]
pub(super) struct Failure {
    #[serde(flatten)]
    pub(super) test: Test,
    pub(super) verdict: Verdict,
    #[serde(flatten)]
    pub(super) fault: Fault,
    pub(super) seeds_run: u64,
    pub(super) seeds_failed: u64,
    pub(super) first_seed: Option<u64>,
    /// The seed of `fault`: the first that replays, or else the first.
    pub(super) seed: Option<u64>,
    /// Whether it failed again when it ran alone under that seed, if that was tried.
    pub(super) replays: Option<bool>,
    /// The shell command that does so.
    pub(super) replay: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Verdict {
    FailsUnderSeed,
    Flaky,
    FailsWithoutSeed,
}

impl Failure {
    /// The failure of a test that has run only once, under `seed`.
    pub(super) fn new(test: Test, fault: Fault, seed: Option<u64>) -> Self {
        let runs = u64::from(seed.is_some());
        Self {
            test,
            verdict: seed.map_or(Verdict::FailsWithoutSeed, |_| Verdict::FailsUnderSeed),
            fault,
            seeds_run: runs,
            seeds_failed: runs,
            first_seed: seed,
            seed,
            replays: None,
            replay: None,
        }
    }
}

/// Runs the tests that passed in the `plain` round under the seeds from 1 to `last`.
pub(super) fn search(rounds: &Rounds<'_>, plain: &Round, last: u64) -> Result<Vec<Failure>> {
    let run = |seed, tests: &BTreeSet<&Test>| {
        let all = plain.passed.iter().chain(plain.failed.keys());
        let others: Vec<&Test> = all.filter(|test| !tests.contains(test)).collect();
        rounds.run(seed, &tests.iter().copied().collect::<Vec<_>>(), &others)
    };
    let mut running: BTreeSet<&Test> = plain.passed.iter().collect();
    let mut failures: BTreeMap<Test, Failure> = BTreeMap::new();
    let stride = last.div_ceil(10);
    for seed in 1..=last {
        if running.is_empty() {
            break;
        } else if (seed - 1) % stride == 0 {
            let tests = count(running.len(), "test");
            progress::announce(&format!("Running {tests} under seed {seed} of {last}"));
        }
        let round = run(Some(seed), &running)?;
        for failure in
            failures.values_mut().filter(|it| it.test.name.is_none() || round.has(&it.test))
        {
            failure.seeds_run += u64::from(running.iter().any(|it| it.suite == failure.test.suite));
        }
        // A test that fails only by a long timeout of its own costs as much as a hang.
        let is_slow = round.longest_wait > plain.longest_wait * 2 + Duration::from_secs(2)
            && round.failed.values().all(|fault| fault.ending != Ending::Hung);
        for (test, fault) in round.failed {
            if is_slow || fault.ending != Ending::Failed {
                running.remove(&test);
            }
            let failure = failures.entry(test).or_insert_with_key(|test| {
                progress::announce(&format!("Under seed {seed}, {test} fails"));
                let failure = Failure::new(test.clone(), fault.clone(), Some(seed));
                Failure { seeds_run: seed, seeds_failed: 0, ..failure }
            });
            failure.seeds_failed += 1;
            if failure.replays != Some(true) && failure.seeds_failed <= REPLAYS {
                let again =
                    rounds.alone(Some(seed), &failure.test, fault.ending == Ending::Failed)?;
                failure.replays = Some(again.is_some());
                if let Some(fault) = again {
                    (failure.fault, failure.seed) = (fault, Some(seed));
                }
            }
        }
    }

    // One pass without a seed may have been luck, or may have left files that fail each later run.
    let mut suspects: BTreeSet<&Test> = plain.passed.iter().collect();
    suspects.retain(|test| failures.contains_key(test));
    if !suspects.is_empty() {
        progress::announce(&format!(
            "Running {} again without a seed",
            count(suspects.len(), "test")
        ));
    }
    for _ in 0..CONTROLS {
        for test in run(None, &suspects)?.failed.keys() {
            suspects.remove(test);
            if let Some(failure) = failures.get_mut(test) {
                failure.verdict = Verdict::Flaky;
            }
        }
    }
    Ok(failures.into_values().collect())
}
