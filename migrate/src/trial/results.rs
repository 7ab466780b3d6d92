//! Reads the output of `cargo test`. Stable Rust has no form of it that is meant for machines.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::time::Duration;

use serde::Serialize;

use super::transcript::Transcript;
use crate::cargo::Target;
use crate::process::HUNG;
use crate::sides::Artifact;
use crate::workspace::Workspace;

/// One test program, or the doc tests of one library.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Suite {
    package: String,
    /// As in cargo's flags: `lib`, `bin`, `test`, `example`, `bench` or `doc`.
    kind: &'static str,
    target: String,
}

impl Suite {
    /// The arguments that make `cargo test` run it. Those of the same name in other members run too:
    /// a narrower choice of packages would change their features, and build them anew.
    pub(super) fn flags(&self) -> Vec<&str> {
        match self.kind {
            "lib" => vec!["--lib"],
            "doc" => vec!["--doc"],
            "bin" => vec!["--bin", &self.target],
            "example" => vec!["--example", &self.target],
            "bench" => vec!["--bench", &self.target],
            _ => vec!["--test", &self.target],
        }
    }

    /// rustdoc splits a filter at its spaces, and the name of a doc test has some.
    pub(super) fn can_run_one_test(&self) -> bool {
        self.kind != "doc"
    }
}

impl Display for Suite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`-p {} {}`", self.package, self.flags().join(" "))
    }
}

/// The suite behind each line with which cargo starts one, by the end of that line.
#[derive(Clone)]
pub(super) struct Programs(Vec<(String, Suite)>);

impl Programs {
    pub(super) fn new(workspace: &Workspace, built: &[Artifact]) -> Self {
        let mut programs = Vec::new();
        for member in &workspace.members {
            let suite = |kind, target: &Target| Suite {
                package: member.name.to_string(),
                kind,
                target: target.name.clone(),
            };
            let kind = |target: &Target| {
                ["bin", "test", "example", "bench"]
                    .into_iter()
                    .find(|it| target.is_kind((*it).into()))
            };
            for Artifact { target, executable, .. } in
                built.iter().filter(|it| it.manifest_path == member.manifest_path)
            {
                let file = executable.file_name().unwrap_or_default().to_string_lossy();
                let end = format!("{}{file})", std::path::MAIN_SEPARATOR);
                programs.push((end, suite(kind(target).unwrap_or("lib"), target)));
            }
            for target in member.targets.iter().filter(|it| kind(it).is_none()) {
                let end = format!("Doc-tests {}", target.name.replace('-', "_"));
                programs.push((end, suite("doc", target)));
            }
        }
        Self(programs)
    }

    fn started_by(&self, line: &str) -> Option<&Suite> {
        let mut all = self.0.iter().filter(|_| starts_suite(line));
        all.find(|(end, _)| line.ends_with(end)).map(|(_, suite)| suite)
    }

    /// The lines of `output` that each suite has printed.
    fn split<'a>(&self, output: &'a str) -> Vec<(&Suite, Vec<&'a str>)> {
        let mut suites: Vec<(&Suite, Vec<&str>)> = Vec::new();
        for line in output.lines() {
            match (self.started_by(line), suites.last_mut()) {
                (Some(suite), _) => suites.push((suite, Vec::new())),
                (None, Some((_, lines))) => lines.push(line),
                (None, None) => {}
            }
        }
        suites
    }
}

/// The last test may have left its line open.
fn starts_suite(line: &str) -> bool {
    line.contains("     Running ") || line.contains("   Doc-tests ")
}

pub(super) fn is_progress(line: &str) -> bool {
    starts_suite(line)
        || line.starts_with("running ")
        || line.starts_with("test ") && line.contains(" ... ")
}

/// Whether `line` opens the report that a seeded runtime prints when it has long had nothing to do.
pub(super) fn is_stuck(line: &str) -> bool {
    line.contains("tokaido: ") && line.contains("has waited")
}

/// The tests of `suite`, from a run with `--list`.
pub(super) fn read_list(output: &str, programs: &Programs, suite: &Suite) -> Vec<Test> {
    let own = programs.split(output).into_iter().filter(|(it, _)| *it == suite);
    let names = own.flat_map(|(_, lines)| lines).filter_map(|line| line.strip_suffix(": test"));
    names.map(|name| Test { suite: suite.clone(), name: Some(name.to_owned()) }).collect()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Outcome {
    Passed,
    Failed,
    Ignored,
}

#[derive(Clone, Debug)]
pub(super) struct Finished {
    pub(super) outcome: Outcome,
    /// What a failed test printed.
    pub(super) output: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub(super) struct Test {
    #[serde(flatten)]
    pub(super) suite: Suite,
    /// Nothing for the program as a whole. That fails if it crashes, hangs, or has a harness of its
    /// own that fails: in any way but by a listed test.
    #[serde(rename = "test")]
    pub(super) name: Option<String>,
}

impl Test {
    pub(super) fn whole(suite: &Suite) -> Self {
        Self { suite: suite.clone(), name: None }
    }
}

impl Display for Test {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.name {
            Some(name) => write!(f, "`{name}` of {}", self.suite),
            None => write!(f, "the program of {}", self.suite),
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Results {
    pub(super) finished: BTreeMap<Test, Finished>,
    /// The suites that have a harness of their own, and so count as one test.
    pub(super) opaque: Vec<Suite>,
    pub(super) transcripts: BTreeMap<Suite, Transcript>,
    pub(super) longest_wait: Duration,
}

impl Results {
    pub(super) fn read(output: &str, programs: &Programs, longest_wait: Duration) -> Self {
        let mut results = Self { longest_wait, ..Self::default() };
        for (suite, lines) in programs.split(output) {
            results.read_suite(suite, &lines);
            results.transcripts.insert(suite.clone(), Transcript::new(&lines));
        }
        results
    }

    fn read_suite(&mut self, suite: &Suite, lines: &[&str]) {
        let has_failed = |line: &&str| {
            ["error: test failed", "error: doctest failed"].iter().any(|it| line.contains(it))
        };
        let starts_harness = |line: &str| {
            let count = line.strip_prefix("running ").and_then(|it| it.split_once(" test"));
            count.is_some_and(|(count, _)| count.parse::<usize>().is_ok())
        };
        // Doc tests come in several runs of the harness.
        let (mut rest, mut has_harness, mut is_explained) = (lines, false, false);
        while let Some(start) = rest.iter().position(|line| starts_harness(line)) {
            let end = rest[start..].iter().position(|line| line.starts_with("test result: "));
            let (run, after) = rest[start..].split_at(end.unwrap_or(rest.len() - start));
            let tests = read_harness(run, end.is_some());
            is_explained = end.is_some()
                && (is_explained || tests.iter().any(|it| it.1.outcome == Outcome::Failed));
            let named = |(name, it): (&str, _)| {
                (Test { suite: suite.clone(), name: Some(name.to_owned()) }, it)
            };
            self.finished.extend(tests.into_iter().map(named));
            (rest, has_harness) = (after, true);
        }
        if !has_harness && suite.can_run_one_test() {
            self.opaque.push(suite.clone());
        }
        let whole = if lines.contains(&HUNG) || lines.iter().any(has_failed) && !is_explained {
            Finished { outcome: Outcome::Failed, output: ending(lines) }
        } else {
            Finished { outcome: Outcome::Passed, output: String::new() }
        };
        self.finished.insert(Test::whole(suite), whole);
    }

    /// The tests as a user counts them. A program is one only if it has no others, or has failed
    /// without one of them failing.
    pub(super) fn tests(&self) -> impl Iterator<Item = (&Test, &Finished)> {
        let fails = |suite: &Suite| {
            let mut named =
                self.finished.iter().filter(|(it, _)| it.suite == *suite && it.name.is_some());
            named.any(|(_, it)| it.outcome == Outcome::Failed)
        };
        self.finished.iter().filter(move |(test, it)| {
            test.name.is_some()
                || self.opaque.contains(&test.suite)
                || it.outcome == Outcome::Failed && !fails(&test.suite)
        })
    }

    pub(super) fn has_failure(&self) -> bool {
        self.finished.values().any(|it| it.outcome == Outcome::Failed)
    }

    pub(super) fn was_cut_short(&self, suite: &Suite) -> bool {
        self.finished.get(&Test::whole(suite)).is_some_and(|it| it.outcome == Outcome::Failed)
    }

    /// The result of `test`. One that has none, in a program that was cut short, shares that failure.
    pub(super) fn of(&self, test: &Test) -> Option<&Finished> {
        let whole = || {
            self.finished.get(&Test::whole(&test.suite)).filter(|_| self.was_cut_short(&test.suite))
        };
        self.finished.get(test).or_else(whole)
    }
}

/// The tests of one run of Rust's harness, which `is_complete` if it came to its summary.
fn read_harness<'a>(lines: &[&'a str], is_complete: bool) -> Vec<(&'a str, Finished)> {
    let heading = |line: &&str| *line == "failures:";
    let (listing, details) = lines.split_at(lines.iter().position(heading).unwrap_or(lines.len()));
    let (details, names) = details.split_at(details.iter().rposition(heading).unwrap_or(0));
    let failed: Vec<&str> = names.iter().filter_map(|line| line.strip_prefix("    ")).collect();

    let mut outcomes: BTreeMap<&str, Outcome> = BTreeMap::new();
    for (name, result) in
        listing.iter().filter_map(|it| it.strip_prefix("test ")?.split_once(" ... "))
    {
        let marks = [" - should panic", " - compile fail", " - compile"];
        let name = marks.iter().find_map(|mark| name.strip_suffix(mark)).unwrap_or(name);
        // A test's child process may write into this line, so the closing list has the last word.
        let outcome = match result {
            _ if result.starts_with("ignored") => Outcome::Ignored,
            _ if is_complete || result == "ok" => Outcome::Passed,
            "FAILED" => Outcome::Failed,
            _ => continue,
        };
        outcomes.insert(name, outcome);
    }
    outcomes.extend(failed.iter().map(|&name| (name, Outcome::Failed)));
    let finish = |(name, outcome)| {
        let output =
            if outcome == Outcome::Failed { captured(details, name) } else { String::new() };
        (name, Finished { outcome, output })
    };
    outcomes.into_iter().map(finish).collect()
}

/// What the harness captured of the test `name`, without the backtrace.
fn captured(details: &[&str], name: &str) -> String {
    let title = format!("---- {name} stdout ----");
    let own = details.iter().skip_while(|line| **line != title).skip(1);
    let ends = |line: &str| {
        line.starts_with("---- ")
            || line.eq_ignore_ascii_case("stack backtrace:")
            || line.starts_with("note: run with `RUST_BACKTRACE")
    };
    own.take_while(|line| !ends(line)).copied().collect::<Vec<_>>().join("\n")
}

/// How a program that was cut short ended.
fn ending(lines: &[&str]) -> String {
    if lines.contains(&HUNG) {
        return "it hung: no test finished in time, and the program was ended".to_owned();
    }
    let said = lines.iter().filter(|line| !line.trim().is_empty() && !line.ends_with(" ... ok"));
    let own = said.take_while(|line| !line.ends_with(" failed:"));
    let own: Vec<&str> = own.copied().collect();
    own[own.len().saturating_sub(12)..].join("\n")
}
