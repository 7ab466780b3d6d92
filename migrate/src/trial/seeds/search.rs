//! Goes through the seeds, and keeps for each test what they did to it.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;

use super::rounds::{Ending, Fault, Round, Rounds};
use super::shrink::shrink;
use crate::diagnostic::count;
use crate::error::Result;
use crate::progress;
use crate::trial::results::Test;

/// How many of a test's failing seeds are run again, in search of one that replays.
const REPLAYS: u64 = 3;
/// How many more times a test that has failed under a seed runs without one.
const CONTROLS: usize = 2;
/// How many seeds are kept for each way in which a test fails, and how many are shrunk at most.
const SAMPLES: usize = 2;
const MOST_SHRUNK: usize = 3;
/// A failure that shrinks to more than these may be simpler under another seed.
const FEW_DEPARTURES: usize = 3;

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
    /// The fewest departures from tokio's usual run with which it fails, as a list and in words.
    pub(super) departures: Option<String>,
    pub(super) cause: Option<String>,
    #[serde(skip)]
    samples: Vec<(u64, Fault)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Verdict {
    FailsUnderSeed,
    FailsAfterFault,
    TrustsTooMuch,
    Flaky,
    FailsWithoutSeed,
}

impl Verdict {
    /// The verdict on a failure under a seed.
    fn of(fault: &Fault) -> Self {
        // A hang is the program's own fault, unless a task has first died of the injected error.
        let has_hung = fault.ending == Ending::Hung && !fault.only_propagates();
        match (fault.injected(), fault.trust()) {
            (Some(_), _) if !has_hung => Self::FailsAfterFault,
            (None, Some(_)) => Self::TrustsTooMuch,
            _ => Self::FailsUnderSeed,
        }
    }
}

impl Failure {
    /// The failure of a test that has run only once, under `seed`.
    pub(super) fn new(test: Test, fault: Fault, seed: Option<u64>) -> Self {
        let runs = u64::from(seed.is_some());
        Self {
            test,
            verdict: seed.map_or(Verdict::FailsWithoutSeed, |_| Verdict::of(&fault)),
            fault,
            seeds_run: runs,
            seeds_failed: runs,
            first_seed: seed,
            seed,
            replays: None,
            replay: None,
            departures: None,
            cause: None,
            samples: Vec::new(),
        }
    }

    fn key(&self) -> Key {
        let injected = self.fault.injected().filter(|_| self.verdict == Verdict::FailsAfterFault);
        (self.test.clone(), injected.map(|(kind, _)| kind.to_owned()))
    }
}

/// A test, and the kind of fault after which it fails, unless it hangs or fails without one.
type Key = (Test, Option<String>);

pub(super) struct Search<'a> {
    /// Runs the tests as `cargo test` does.
    pub(super) ordinary: &'a Rounds<'a>,
    /// Runs them in the modes that the user has asked for.
    pub(super) seeded: &'a Rounds<'a>,
    /// The first round, which was an ordinary one.
    pub(super) plain: &'a Round,
    pub(super) threads: bool,
}

impl Search<'_> {
    /// The tests that keep failing on several threads, even without a seed.
    pub(super) fn need_one_thread(&self) -> Result<Vec<Test>> {
        progress::announce("Running the tests on several threads");
        let mut failing: BTreeSet<&Test> = self.plain.passed.iter().collect();
        for _ in 0..=CONTROLS {
            let round = self.round(self.seeded, None, &failing)?;
            failing.retain(|test| round.failed.contains_key(test));
        }
        Ok(failing.into_iter().cloned().collect())
    }

    /// Runs the tests that have passed, save those `left_out`, under the seeds from 1 to `last`.
    pub(super) fn run(&self, last: u64, left_out: &[Test]) -> Result<Vec<Failure>> {
        let mut failures = self.go_through_seeds(last, left_out)?;
        self.find_flaky(&mut failures)?;
        for failure in failures.iter_mut().filter(|it| it.verdict != Verdict::Flaky) {
            self.explain(failure)?;
        }
        // Several failures of a test may have turned out to need no fault.
        failures.sort_by_key(|it| (it.key(), it.verdict));
        failures.dedup_by_key(|it| it.key());
        Ok(failures)
    }

    fn go_through_seeds(&self, last: u64, left_out: &[Test]) -> Result<Vec<Failure>> {
        let mut running: BTreeSet<&Test> = self.plain.passed.iter().collect();
        running.retain(|test| !left_out.contains(test));
        let mut failures: BTreeMap<Key, Failure> = BTreeMap::new();
        let stride = last.div_ceil(10);
        for seed in 1..=last {
            if running.is_empty() {
                break;
            } else if (seed - 1) % stride == 0 {
                let tests = count(running.len(), "test");
                progress::announce(&format!("Running {tests} under seed {seed} of {last}"));
            }
            let round = self.round(self.seeded, Some(seed), &running)?;
            for failure in
                failures.values_mut().filter(|it| it.test.name.is_none() || round.has(&it.test))
            {
                failure.seeds_run +=
                    u64::from(running.iter().any(|it| it.suite == failure.test.suite));
            }
            // A test that fails only by a long timeout of its own costs as much as a hang.
            let is_slow = round.longest_wait > self.plain.longest_wait * 2 + Duration::from_secs(2)
                && round.failed.values().all(|fault| fault.ending != Ending::Hung);
            for (test, fault) in round.failed {
                if fault.ending == Ending::Failed && fault.only_propagates() {
                    continue;
                } else if is_slow || fault.ending != Ending::Failed {
                    running.remove(&test);
                }
                let new = Failure::new(test, fault.clone(), Some(seed));
                let failure = failures.entry(new.key()).or_insert_with(|| {
                    progress::announce(&format!("Under seed {seed}, {} fails", new.test));
                    Failure { seeds_run: seed, seeds_failed: 0, ..new }
                });
                self.count(failure, seed, fault)?;
            }
        }
        Ok(failures.into_values().collect())
    }

    /// Adds to `failure` that its test has come to this `fault` under `seed`.
    fn count(&self, failure: &mut Failure, seed: u64, mut fault: Fault) -> Result<()> {
        failure.seeds_failed += 1;
        if failure.replays != Some(true) && failure.seeds_failed <= REPLAYS {
            let ends = fault.ending == Ending::Failed;
            let again = self.seeded.alone(Some(seed), &failure.test, ends)?;
            let again = again.filter(|it| it.ending != Ending::Failed || !it.only_propagates());
            failure.replays = Some(again.is_some());
            if let Some(again) = again {
                (failure.verdict, fault) = (Verdict::of(&again), again);
                (failure.fault, failure.seed) = (fault.clone(), Some(seed));
            }
        }
        let alike = failure.samples.iter().filter(|(_, it)| it.symptom() == fault.symptom());
        if alike.count() < SAMPLES {
            failure.samples.push((seed, fault));
        }
        Ok(())
    }

    /// One pass without a seed may have been luck, or may have left files that fail each later run.
    fn find_flaky(&self, failures: &mut [Failure]) -> Result<()> {
        let mut suspects: BTreeSet<&Test> = self.plain.passed.iter().collect();
        suspects.retain(|test| failures.iter().any(|failure| failure.test == **test));
        if !suspects.is_empty() {
            let tests = count(suspects.len(), "test");
            progress::announce(&format!("Running {tests} again without a seed"));
        }
        for _ in 0..CONTROLS {
            for test in self.round(self.ordinary, None, &suspects)?.failed.keys() {
                suspects.remove(test);
                for failure in failures.iter_mut().filter(|failure| failure.test == *test) {
                    failure.verdict = Verdict::Flaky;
                }
            }
        }
        Ok(())
    }

    /// Shrinks `failure`. A false alarm under one seed must not hide a real find under another.
    fn explain(&self, failure: &mut Failure) -> Result<()> {
        progress::announce(&format!("Shrinking the failure of {}", failure.test));
        let mut samples = std::mem::take(&mut failure.samples);
        samples.sort_by_key(|(seed, _)| Some(*seed) != failure.seed);
        let mut best = None;
        for (seed, fault) in samples.iter().take(MOST_SHRUNK) {
            let Some(shrunk) = shrink(self.seeded, &failure.test, (*seed, fault), self.threads)?
            else {
                continue;
            };
            let verdict = Verdict::of(&shrunk.fault);
            let length = shrunk.departures.as_ref().map_or(usize::MAX, |it| it.split(',').count());
            if best.is_none_or(|best| (verdict, length) < best) {
                best = Some((verdict, length));
                (failure.verdict, failure.seed) = (verdict, Some(*seed));
                (failure.cause, failure.replays) = (shrunk.fault.cause(), Some(true));
                (failure.fault, failure.departures) = (shrunk.fault, shrunk.departures);
            }
            if verdict != Verdict::TrustsTooMuch && length <= FEW_DEPARTURES {
                break;
            }
        }
        Ok(())
    }

    fn round(
        &self,
        rounds: &Rounds<'_>,
        seed: Option<u64>,
        tests: &BTreeSet<&Test>,
    ) -> Result<Round> {
        let all = self.plain.passed.iter().chain(self.plain.failed.keys());
        let others: Vec<&Test> = all.filter(|test| !tests.contains(test)).collect();
        rounds.run(seed, &tests.iter().copied().collect::<Vec<_>>(), &others)
    }
}
