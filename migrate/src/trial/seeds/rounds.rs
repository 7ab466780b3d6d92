//! Runs tests under one seed, and gives each its result even if its program crashes or hangs.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::Serialize;

use super::arguments::Arguments;
use crate::diagnostic::few;
use crate::error::Result;
use crate::sides::SEED;
use crate::trial::results::{Outcome, Results, Suite, Test};
use crate::trial::runner::Runner;

/// How a test has failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Ending {
    /// It came to its end, as a test that panics does.
    Failed,
    Hung,
    /// It took its program down.
    Crashed,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct Fault {
    pub(super) ending: Ending,
    /// All that the test printed.
    pub(super) output: String,
}

impl Fault {
    /// The fault of `test`, which has failed or is to blame for the end of its program.
    fn of(test: &Test, results: &Results) -> Self {
        let transcript = results.transcripts.get(&test.suite);
        let has_ended = test.name.is_some() && results.finished.contains_key(test);
        let ending = match transcript {
            _ if has_ended => Ending::Failed,
            Some(transcript) if transcript.has_hung => Ending::Hung,
            _ if results.opaque.contains(&test.suite) => Ending::Failed,
            _ => Ending::Crashed,
        };
        let output = transcript.map(|it| it.output_of(test.name.as_deref())).unwrap_or_default();
        Self { ending, output }
    }
}

/// The results of some tests under one seed, or under none.
#[derive(Debug, Default)]
pub(super) struct Round {
    pub(super) passed: BTreeSet<Test>,
    pub(super) failed: BTreeMap<Test, Fault>,
    pub(super) ignored: BTreeSet<Test>,
    pub(super) longest_wait: Duration,
    /// What each program printed past its harness.
    pub(super) uncaptured: BTreeMap<Suite, String>,
}

impl Round {
    pub(super) fn has(&self, test: &Test) -> bool {
        self.passed.contains(test) || self.failed.contains_key(test) || self.ignored.contains(test)
    }

    /// Takes from `results` what they say of `tests`.
    fn note<'a>(&mut self, results: &Results, tests: impl IntoIterator<Item = &'a Test>) {
        for test in tests {
            match results.finished.get(test).map(|it| it.outcome) {
                Some(Outcome::Passed) => {
                    self.passed.insert(test.clone());
                }
                Some(Outcome::Ignored) => {
                    self.ignored.insert(test.clone());
                }
                Some(Outcome::Failed) => self.blame(test, results),
                None => {}
            }
        }
    }

    fn blame(&mut self, test: &Test, results: &Results) {
        self.failed.insert(test.clone(), Fault::of(test, results));
    }
}

#[derive(Clone)]
pub(super) struct Rounds<'a> {
    pub(super) runner: Runner<'a>,
    pub(super) arguments: Arguments<'a>,
    /// How long each program took at first. A test that runs by itself may be silent for that long.
    pub(super) durations: BTreeMap<Suite, Duration>,
    /// How long a test that has no fault may go without a result, with some room.
    pub(super) pace: Duration,
}

impl Rounds<'_> {
    /// The same, with one more variable in the tests' environment.
    pub(super) fn with(&self, name: &'static str, value: &str) -> Self {
        Self { runner: self.runner.with(name, value), ..self.clone() }
    }

    /// The same, with time for a report to look its lines up.
    pub(super) fn slower(mut self) -> Self {
        self.runner.stuck_timeout = self.runner.stuck_timeout.map(|it| it + self.pace * 5);
        self.runner.timeout += self.pace * 5;
        self
    }

    /// The same, for runs that only have to show whether they come to this `ending`. A hang then
    /// need not wait for tokaido's report.
    pub(super) fn hastier(&self, ending: Ending) -> Self {
        let mut rounds = self.clone();
        if ending == Ending::Hung && self.runner.stuck_timeout.is_some() {
            rounds.runner.timeout = self.pace;
        }
        rounds
    }

    /// Runs every test of `targets` that the user has chosen, and so finds out which there are.
    pub(super) fn first(&mut self, seed: Option<u64>, targets: &[&str]) -> Result<Round> {
        let results = self.under(seed).only(targets, &self.arguments.all)?;
        let mut tests: BTreeSet<Test> = results.finished.keys().cloned().collect();
        tests.retain(|test| test.name.is_some() || results.opaque.contains(&test.suite));
        let mut round = Round { longest_wait: results.longest_wait, ..Round::default() };
        for (suite, transcript) in &results.transcripts {
            if results.was_cut_short(suite) && !results.opaque.contains(suite) {
                tests.extend(self.under(seed).list(suite)?);
            }
            round.uncaptured.insert(suite.clone(), transcript.uncaptured());
            self.durations.extend(transcript.duration().map(|it| (suite.clone(), it)));
        }
        self.settle(seed, &tests.iter().collect::<Vec<_>>(), &results, &mut round)?;
        Ok(round)
    }

    /// Runs `tests`, and none of the `others` that the first round found, where a name tells them apart.
    pub(super) fn run(
        &self,
        seed: Option<u64>,
        tests: &[&Test],
        others: &[&Test],
    ) -> Result<Round> {
        let (named, opaque): (Vec<&Test>, Vec<&Test>) =
            tests.iter().partition(|test| test.name.is_some());
        let kept = names(&named);
        let mut dropped = names(others);
        dropped.retain(|name| kept.binary_search(name).is_err());

        let mut round = Round::default();
        // A harness of its own may know none of the arguments that narrow the choice.
        let batches = [
            (named, self.arguments.narrowed(&kept, &dropped)),
            (opaque, self.arguments.all.clone()),
        ];
        for (tests, arguments) in batches.iter().filter(|(tests, _)| !tests.is_empty()) {
            let targets: BTreeSet<Vec<&str>> = tests.iter().map(|it| it.suite.flags()).collect();
            let targets: Vec<&str> = targets.into_iter().flatten().collect();
            let results = self.under(seed).only(&targets, arguments)?;
            round.longest_wait = round.longest_wait.max(results.longest_wait);
            self.settle(seed, tests, &results, &mut round)?;
        }
        Ok(round)
    }

    /// Runs `test` by itself, which `ends` or is expected not to. Returns its fault, if it has one.
    pub(super) fn alone(
        &self,
        seed: Option<u64>,
        test: &Test,
        ends: bool,
    ) -> Result<Option<Fault>> {
        let results = self.few(seed, &test.suite, &self.arguments_for(test, ends))?;
        let has_failed = results.of(test).is_some_and(|it| it.outcome == Outcome::Failed);
        Ok(has_failed.then(|| Fault::of(test, &results)))
    }

    /// The arguments with which `test` runs by itself.
    pub(super) fn arguments_for<'a>(&'a self, test: &'a Test, ends: bool) -> Vec<&'a str> {
        let named = test.name.as_deref().map(|name| self.arguments.alone(name, ends));
        named.unwrap_or_else(|| self.arguments.all.clone())
    }

    /// Adds a result for each of `tests` to `round`: from `results`, or else from further runs.
    fn settle(
        &self,
        seed: Option<u64>,
        tests: &[&Test],
        results: &Results,
        round: &mut Round,
    ) -> Result<()> {
        round.note(results, tests.iter().copied());
        let suites: BTreeSet<&Suite> = tests.iter().map(|test| &test.suite).collect();
        for suite in suites {
            if !results.was_cut_short(suite) || results.opaque.contains(suite) {
                continue;
            }
            let own = || tests.iter().copied().filter(|test| test.suite == *suite);
            let unfinished: Vec<&Test> = own().filter(|test| !round.has(test)).collect();
            if let [culprit] = unfinished[..] {
                round.blame(culprit, results);
            } else if !self.find_culprits(seed, unfinished.clone(), round)? {
                let mut fault = Fault::of(&Test::whole(suite), results);
                if !unfinished.is_empty() {
                    let names = few(names(&unfinished));
                    fault.output.insert_str(0, &format!("These had not finished: {names}.\n"));
                }
                round.failed.insert(Test::whole(suite), fault);
            }
            // The harness prints what it has captured only at its end, which never came.
            for test in own() {
                if let Some(lost) =
                    round.failed.get_mut(test).filter(|it| it.ending == Ending::Failed)
                {
                    lost.output =
                        self.alone(seed, test, true)?.map(|it| it.output).unwrap_or_default();
                }
            }
        }
        Ok(())
    }

    /// Runs the `unfinished` tests of one program in turn, so that the one at fault shows, and goes
    /// on past it. Says whether there was any.
    fn find_culprits(
        &self,
        seed: Option<u64>,
        mut unfinished: Vec<&Test>,
        round: &mut Round,
    ) -> Result<bool> {
        let mut has_found = false;
        while let Some(suite) = unfinished.first().map(|test| &test.suite) {
            let results = self.few(seed, suite, &self.arguments.in_turn(&names(&unfinished)))?;
            round.note(&results, unfinished.iter().copied());
            let last = results.transcripts.get(suite).and_then(|it| it.last_started());
            let is_culprit = |test: &&&Test| test.name.as_deref() == last && !round.has(test);
            let Some(culprit) = unfinished.iter().find(is_culprit) else { break };
            round.blame(culprit, &results);
            unfinished.retain(|test| !round.has(test));
            has_found = true;
        }
        Ok(has_found)
    }

    /// Runs a part of `suite`. No other test then shows progress while a slow one runs.
    fn few(&self, seed: Option<u64>, suite: &Suite, arguments: &[&str]) -> Result<Results> {
        let mut runner = self.under(seed);
        if let (Some(stuck), Some(&duration)) = (runner.stuck_timeout, self.durations.get(suite)) {
            runner.stuck_timeout = Some(stuck + duration);
            runner.timeout += duration;
        }
        runner.only(&suite.flags(), arguments)
    }

    fn under(&self, seed: Option<u64>) -> Runner<'_> {
        self.runner.with(SEED, &seed.map(|seed| seed.to_string()).unwrap_or_default())
    }
}

/// The names of `tests`, in order and each once.
fn names<'a>(tests: &[&'a Test]) -> Vec<&'a str> {
    let names: BTreeSet<&str> = tests.iter().filter_map(|test| test.name.as_deref()).collect();
    names.into_iter().collect()
}
