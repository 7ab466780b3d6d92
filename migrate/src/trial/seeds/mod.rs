//! `try --seeds N` finds the tests that fail in some order of their tasks, and `try --seed N` runs
//! one such order again.
//!
//! `rounds` runs tests under one seed, with the `arguments` that choose them. `search` goes through
//! the seeds, and `shrink` cuts each failure down, by the `account` that tokaido gives of it.
//! `replay` makes the command for each failure, and `wording` reports it.

mod account;
mod arguments;
mod replay;
mod rounds;
mod search;
mod shrink;
mod wording;

use std::collections::BTreeMap;
use std::time::Duration;

use serde::Serialize;

use self::arguments::Arguments;
use self::replay::Replay;
use self::rounds::{Ending, Round, Rounds};
use self::search::{Failure, Search};
use super::results::Test;
use super::runner::Runner;
use super::{Counts, Options};
use crate::apply::Mode;
use crate::diagnostic::Code;
use crate::error::{Error, Result};
use crate::lockfile::Move;
use crate::progress;
use crate::report::Report;
use crate::sides::Sides;
use crate::test_util::Needs;
use crate::workspace::Workspace;

/// The variable that makes tokaido's report name the line of each await.
const TRACE: &str = "TOKAIDO_TRACE";
const THREADS: &str = "TOKAIDO_THREADS";
const FAULTS: &str = "TOKAIDO_FAULTS";
const DEPARTURES: &str = "TOKAIDO_DEPARTURES";
const HEADING: &str = "Finding races";

#[derive(Debug, clap::Args)]
#[command(group(clap::ArgGroup::new("seeded").args(["seeds", "seed"])))]
pub(super) struct Seeding {
    /// Run the tests on tokaido under the seeds 1 to N, each of which orders the tasks in its own
    /// way, and print a command that replays each failure
    #[arg(long, value_name = "N", value_parser = at_least_one, help_heading = HEADING)]
    seeds: Option<u64>,
    /// Run the tests on tokaido under this one seed, and show each failure's whole output and its
    /// last steps
    #[arg(long, value_name = "N", help_heading = HEADING)]
    seed: Option<u64>,
    /// With a seed, run each test's tasks on several threads, and hold threads up between two awaits
    #[arg(long, requires = "seeded", help_heading = HEADING)]
    threads: bool,
    /// With a seed, give each run one fault: a failed `accept`, a reset, a failed file call or a
    /// stalled peer
    #[arg(long, requires = "seeded", help_heading = HEADING)]
    faults: bool,
    /// With `--seed`, depart from tokio's usual run only at these places, which a search prints
    #[arg(long, value_name = "LIST", requires = "seed", conflicts_with = "seeds")]
    #[arg(help_heading = HEADING)]
    departures: Option<String>,
    /// With a seed, run the library's unit tests [default: all tests but doc tests]
    #[arg(long, requires = "seeded", help_heading = HEADING)]
    lib: bool,
    /// With a seed, run this integration test (repeatable)
    #[arg(long, value_name = "NAME", requires = "seeded", help_heading = HEADING)]
    test: Vec<String>,
    /// With a seed, run this binary's unit tests (repeatable)
    #[arg(long, value_name = "NAME", requires = "seeded", help_heading = HEADING)]
    bin: Vec<String>,
    /// With a seed, run this example's tests (repeatable)
    #[arg(long, value_name = "NAME", requires = "seeded", help_heading = HEADING)]
    example: Vec<String>,
    /// With a seed, run this benchmark's tests (repeatable)
    #[arg(long, value_name = "NAME", requires = "seeded", help_heading = HEADING)]
    bench: Vec<String>,
}

fn at_least_one(text: &str) -> std::result::Result<u64, &'static str> {
    text.parse().ok().filter(|&number| number > 0).ok_or("give a number of seeds, 1 or more")
}

impl Seeding {
    pub(super) fn is_on(&self) -> bool {
        self.seeds.is_some() || self.seed.is_some()
    }

    /// The flags that widen what a seed does.
    fn modes(&self) -> impl Iterator<Item = &'static str> {
        self.threads.then_some("--threads").into_iter().chain(self.faults.then_some("--faults"))
    }

    /// `rounds` in those modes.
    fn widen<'a>(&self, rounds: &Rounds<'a>) -> Rounds<'a> {
        let flag = |is_on| if is_on { "1" } else { "0" };
        rounds.with(THREADS, flag(self.threads)).with(FAULTS, flag(self.faults))
    }

    /// The targets, as flags of cargo. Doc tests stay out, since each run would compile them anew.
    fn targets(&self) -> Vec<&str> {
        let Self { test, bin, example, bench, .. } = self;
        let mut flags = Vec::from_iter(self.lib.then_some("--lib"));
        for (flag, names) in
            [("--test", test), ("--bin", bin), ("--example", example), ("--bench", bench)]
        {
            flags.extend(names.iter().flat_map(|name| [flag, name]));
        }
        if flags.is_empty() { vec!["--tests"] } else { flags }
    }
}

/// The JSON of a seeded try.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Details {
    mode: Option<Mode>,
    moved: Vec<Move>,
    /// How many seeds were asked for.
    seeds: u64,
    /// The results of the first run.
    tests: Tests,
    failures: Vec<Failure>,
    /// The tests that `--threads` has left out.
    need_one_thread: Vec<Test>,
}

#[derive(Debug, Default, Serialize)]
struct Tests {
    tokaido: Counts,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    if !options.seeding.threads {
        let needs = if options.seeding.faults { Needs::Modes } else { Needs::Seeds };
        return run_with(workspace, options, needs);
    }
    let report = run_with(workspace, options, Needs::Allocator)?;
    let said = report.diagnostics.iter().filter(|it| it.code == Code::BuildFails);
    if !said.flat_map(|it| &it.notes).any(|note| note.contains("global allocator")) {
        return Ok(report);
    }
    let mut report = run_with(workspace, options, Needs::Modes)?;
    report.diagnostics.push(wording::foreign_allocator());
    Ok(report)
}

fn run_with(workspace: &Workspace, options: &Options, needs: Needs) -> Result<Report<Details>> {
    let sides = match Sides::prepare_for_seeds(workspace, &options.choice, needs)? {
        Ok(sides) => sides,
        Err(finding) => return Ok(Report::of(finding)),
    };
    let cargo = [vec!["test"], workspace.selection(), options.build_flags()].concat();
    let targets = options.seeding.targets();
    let built = match sides.build_on_tokaido(&[&cargo[..], &targets, &["--no-run"]].concat())? {
        Ok(built) => built,
        Err(finding) => return Ok(Report::of(finding)),
    };
    let (side, arguments, seed) =
        (&sides.copies.tokaido, &options.test_arguments(), options.seeding.seed);
    let mut runner = Runner::new(workspace, side, &built, &cargo, arguments, options.timeout());
    if seed.is_some() && std::env::var_os(TRACE).is_none() {
        runner = runner.with(TRACE, "1");
    }
    let departures = options.seeding.departures.as_deref().unwrap_or_default();
    let mut rounds = Rounds {
        runner: runner.with(THREADS, "0").with(DEPARTURES, departures),
        arguments: Arguments::new(arguments),
        durations: BTreeMap::new(),
        pace: Duration::from_secs(1),
    };
    if seed.is_some() {
        rounds = options.seeding.widen(&rounds);
    }

    let under = seed.map_or("without a seed".to_owned(), |seed| format!("under seed {seed}"));
    progress::announce(&format!("Running the tests on tokaido {under}"));
    let first = rounds.first(seed, &targets)?;
    let (passed, failed, ignored) = (first.passed.len(), first.failed.len(), first.ignored.len());
    if passed + failed == 0 {
        return Err(Error(
            "no test ran; check the filters and the features, and note that doc tests do not run \
             under a seed"
                .into(),
        ));
    }
    let failures =
        first.failed.iter().map(|(test, it)| Failure::new(test.clone(), it.clone(), seed));
    let details = Details {
        mode: Some(sides.mode),
        moved: sides.moved.clone(),
        seeds: options.seeding.seeds.unwrap_or(1),
        tests: Tests { tokaido: Counts { passed, failed, ignored } },
        failures: failures.collect(),
        need_one_thread: Vec::new(),
    };
    match seed {
        Some(seed) => Ok(report_replay(seed, &first, details)),
        None => find_races(workspace, options, rounds, &first, details),
    }
}

fn report_replay(seed: u64, round: &Round, details: Details) -> Report<Details> {
    // A failure without captured output already quotes what its program printed.
    let is_new = |text: &&String| round.failed.values().all(|fault| fault.output != **text);
    let printed = round.uncaptured.values().filter(|text| !text.is_empty()).filter(is_new);
    Report {
        diagnostics: details.failures.iter().map(|it| wording::replayed(it, seed)).collect(),
        preface: printed.flat_map(|text| [text, "\n"]).chain(["\n"]).collect(),
        summary: wording::replay_summary(&details, seed),
        details,
        ..Report::default()
    }
}

fn find_races(
    workspace: &Workspace,
    options: &Options,
    mut rounds: Rounds<'_>,
    plain: &Round,
    mut details: Details,
) -> Result<Report<Details>> {
    if let (true, Some(fault)) = (plain.passed.is_empty(), plain.failed.values().next()) {
        let said = wording::gist(fault);
        return Err(Error(format!(
            "no test passes without a seed, so seeds would prove nothing\n{said}"
        )));
    }
    // Now that the tests' pace is known, one that hangs need not cost the whole timeout.
    rounds.pace += plain.longest_wait;
    let (pace, threads) = (rounds.pace, options.seeding.threads);
    if options.timeout.is_none() {
        rounds.runner.timeout = options.timeout().min(pace * 10);
        rounds.runner.stuck_timeout = Some(options.timeout().min(pace * 3));
    }
    let seeded = options.seeding.widen(&rounds);
    let search = Search { ordinary: &rounds, seeded: &seeded, plain, threads };
    if threads {
        details.need_one_thread = search.need_one_thread()?;
    }
    details.failures.extend(search.run(details.seeds, &details.need_one_thread)?);

    let replay = Replay::new(workspace, options)?;
    for Failure { test, fault, seed, departures, replay: command, .. } in &mut details.failures {
        let Some(seed) = *seed else { continue };
        // A replay is slower, since it traces each step.
        let alone = pace * 8 + rounds.durations.get(&test.suite).copied().unwrap_or_default();
        let timeout = options
            .timeout
            .map(Duration::from_secs)
            .or((fault.ending == Ending::Hung).then_some(alone));
        let arguments = rounds.arguments_for(test, fault.ending == Ending::Failed);
        *command =
            Some(replay.command(seed, departures.as_deref(), &test.suite, timeout, &arguments)?);
    }
    // The rarer a failure is, the likelier it is a race, and not what the test takes for granted.
    let is_rarer = |a: &Failure, b: &Failure| {
        (a.seeds_failed * b.seeds_run).cmp(&(b.seeds_failed * a.seeds_run))
    };
    details.failures.sort_by(|a, b| a.verdict.cmp(&b.verdict).then(is_rarer(a, b)));
    let found = details.failures.iter().map(|failure| wording::found(failure, threads));
    Ok(Report {
        diagnostics: found.chain(wording::left_out(&details.need_one_thread)).collect(),
        preface: "\n".to_owned(),
        summary: wording::search_summary(&details),
        details,
        ..Report::default()
    })
}
