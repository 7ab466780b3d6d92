//! `try`: runs the tests on tokio and on tokaido, and finds those whose result differs.
//!
//! A `runner` runs tests on one side under some variables, and `results` reads what they print.
//! `differences` runs again what differs, and `wording` reports it. With `--seeds` or `--seed`,
//! `seeds` takes over, and runs the tests on tokaido alone.

mod differences;
mod results;
mod runner;
pub(crate) mod seeds;
mod transcript;
mod wording;

use std::time::Duration;

use serde::Serialize;

use self::differences::Difference;
use self::results::{Outcome, Results, Test};
use self::runner::Runner;
use crate::apply::{Choice, Mode};
use crate::baseline::Baseline;
use crate::cargo::Features;
use crate::error::{Error, Result};
use crate::lockfile::Move;
use crate::process;
use crate::report::Report;
use crate::sides::{Both, Sides};
use crate::workspace::Workspace;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    features: Features,
    /// The profile to build with [default: test]
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// End a test program in which no test has finished for this long [default: 300, and less
    /// once the tests' pace is known]
    #[arg(long, value_name = "SECONDS")]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: Option<u64>,
    /// Arguments for each test program, such as a filter or `--skip NAME`
    #[arg(last = true, value_name = "ARGUMENTS")]
    arguments: Vec<String>,
    #[command(flatten)]
    seeding: seeds::Seeding,
}

impl Options {
    pub(crate) fn is_seeded(&self) -> bool {
        self.seeding.is_on()
    }

    /// The flags that say how to build, as both cargo and this tool take them.
    fn build_flags(&self) -> Vec<&str> {
        let profile = self.profile.iter().flat_map(|name| ["--profile", name]);
        self.features.flags().into_iter().chain(profile).collect()
    }

    /// The arguments for the test programs, without those that change the form of their output.
    fn test_arguments(&self) -> Vec<String> {
        let (mut kept, mut given) = (Vec::new(), self.arguments.iter());
        while let Some(argument) = given.next() {
            match argument.split_once('=').map_or(argument.as_str(), |(name, _)| name) {
                "--format" | "--color" if !argument.contains('=') => {
                    given.next();
                }
                "--format" | "--color" | "-q" | "--quiet" => {}
                _ => kept.push(argument.clone()),
            }
        }
        kept
    }

    fn timeout(&self) -> Duration {
        Duration::from_secs(self.timeout.unwrap_or(300))
    }
}

/// The JSON of a try.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Details {
    mode: Option<Mode>,
    moved: Vec<Move>,
    /// The results of the first run.
    tests: Both<Counts>,
    differences: Vec<Difference>,
    failing_on_both: Vec<Test>,
}

#[derive(Debug, Default, Serialize)]
struct Counts {
    passed: usize,
    failed: usize,
    ignored: usize,
}

impl Counts {
    fn of(results: &Results) -> Self {
        let count = |outcome| results.tests().filter(|(_, it)| it.outcome == outcome).count();
        let [passed, failed, ignored] =
            [Outcome::Passed, Outcome::Failed, Outcome::Ignored].map(count);
        Self { passed, failed, ignored }
    }
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    let sides = match Sides::prepare(workspace, &options.choice, Baseline::Locked)? {
        Ok(sides) => sides,
        Err(finding) => return Ok(Report::of(finding)),
    };
    let cargo = [vec!["test"], workspace.selection(), options.build_flags()].concat();
    let built = match sides.build(&[&cargo[..], &["--no-run"]].concat(), |_, built| Ok(built))? {
        Ok(built) => built,
        Err(finding) => return Ok(Report::of(finding)),
    };
    let (arguments, timeout) = (&options.test_arguments(), options.timeout());
    let runner = |side, built| Runner::new(workspace, side, built, &cargo, arguments, timeout);
    let mut runners = Both {
        tokio: runner(&sides.copies.tokio, &built.tokio),
        tokaido: runner(&sides.copies.tokaido, &built.tokaido),
    };

    let tokio = runners.tokio.everything()?;
    let counts = Counts::of(&tokio);
    if let (0, Some((_, failure))) =
        (counts.passed, tokio.tests().find(|(_, it)| it.outcome == Outcome::Failed))
    {
        let said = process::first_lines(&failure.output);
        return Err(Error(format!(
            "no test passes on tokio, so a run would prove nothing\n{said}"
        )));
    }
    // Now that the tests' pace is known, one that hangs need not cost the whole timeout.
    let timeout = timeout.min(Duration::from_secs(30) + tokio.longest_wait * 10);
    (runners.tokio.timeout, runners.tokaido.timeout) = (timeout, timeout);
    let mut first = Both { tokio, tokaido: runners.tokaido.everything()? };
    let differences = differences::find(&runners, &mut first)?;

    let tests = Both { tokio: Counts::of(&first.tokio), tokaido: Counts::of(&first.tokaido) };
    let failing_on_both = differences::failing_on_both(&first);
    let (mode, moved) = (Some(sides.mode), sides.moved.clone());
    let details = Details { mode, moved, tests, differences, failing_on_both };
    Ok(Report {
        diagnostics: wording::diagnostics(&details),
        preface: wording::age(sides.release.as_ref()) + &sides.preface(),
        summary: wording::summary(&details),
        details,
        ..Report::default()
    })
}
