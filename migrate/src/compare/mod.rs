//! `compare`: measures one binary on tokio and on tokaido.

mod measure;
mod statistics;

use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::Serialize;

use self::measure::{Failure, Sample, Setup};
use self::statistics::Comparison;
use crate::apply::{Choice, Mode};
use crate::cargo::{Features, Package, Target};
use crate::diagnostic::{Code, Diagnostic, few};
use crate::error::{Error, Result};
use crate::lockfile::Move;
use crate::progress::{self, Progress};
use crate::report::Report;
use crate::sides::{Artifact, Both, Engine, OrFinding, Side, Sides};
use crate::workspace::Workspace;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    features: Features,
    /// The binary to measure [default: the only one, or the package's `default-run`]
    #[arg(long, value_name = "NAME", conflicts_with = "example")]
    bin: Option<String>,
    /// The example to measure
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
    /// The profile to build with
    #[arg(long, value_name = "NAME", default_value = "release")]
    profile: String,
    /// A shell command that gives the running binary a fixed amount of work
    #[arg(long, value_name = "COMMAND")]
    load: Option<String>,
    /// Start the load once this TCP port of localhost accepts [default: after one second]
    #[arg(long, requires = "load")]
    port: Option<u16>,
    /// How often to run each, after one run that does not count
    #[arg(long, value_name = "N", default_value_t = 10)]
    #[arg(value_parser = clap::value_parser!(u16).range(2..))]
    rounds: u16,
    /// Give up on a run that takes longer
    #[arg(long, value_name = "SECONDS", default_value_t = 300)]
    #[arg(value_parser = clap::value_parser!(u64).range(1..))]
    timeout: u64,
    /// Arguments for the binary
    #[arg(last = true, value_name = "ARGUMENTS")]
    arguments: Vec<String>,
}

/// The JSON of a compare.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Details {
    mode: Option<Mode>,
    moved: Vec<Move>,
    binary: Option<String>,
    /// In seconds.
    time: Option<Comparison>,
    /// In seconds.
    cpu: Option<Comparison>,
    /// In bytes.
    memory: Option<Comparison>,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    let (package, target) = choose(workspace, options)?;
    let sides = match Sides::prepare(workspace, &options.choice)? {
        Ok(sides) => sides,
        Err(finding) => return Ok(Report::of(finding)),
    };
    let samples = match build(&sides, package, target, options)? {
        Ok(programs) => race(&programs, options)?,
        Err(finding) => Err(finding),
    };
    let samples = match samples {
        Ok(samples) => samples,
        Err(finding) => return Ok(Report::of(finding)),
    };
    let compare = |figure: fn(&Sample) -> f64| {
        let [tokio, tokaido] =
            [&samples.tokio, &samples.tokaido].map(|all| all.iter().map(figure).collect());
        Comparison::of(Both { tokio, tokaido })
    };
    let details = Details {
        mode: Some(sides.mode),
        moved: sides.moved.clone(),
        binary: Some(target.name.clone()),
        time: compare(|sample| sample.time.as_secs_f64()),
        cpu: compare(|sample| sample.cpu.as_secs_f64()),
        memory: compare(|sample| sample.memory as f64),
    };
    Ok(Report {
        preface: sides.preface(),
        summary: table(&details, options),
        details,
        ..Report::default()
    })
}

fn choose<'a>(workspace: &'a Workspace, options: &Options) -> Result<(&'a Package, &'a Target)> {
    let kind = if options.example.is_some() { "example" } else { "bin" };
    let all = workspace
        .selected()
        .flat_map(|package| package.targets.iter().map(move |it| (package, it)));
    let all: Vec<_> = all.filter(|(_, target)| target.is_kind((*kind).into())).collect();
    let named = options.bin.as_ref().or(options.example.as_ref());
    let mut fitting = all.clone();
    fitting.retain(|(package, it)| {
        named.or(package.default_run.as_ref()).is_none_or(|name| it.name == *name)
    });
    let names = few(all.iter().map(|(_, target)| &target.name));
    Err(Error(match (&fitting[..], named) {
        ([one], _) => return Ok(*one),
        _ if all.is_empty() => format!(
            "no selected package has a target of the kind `{kind}`; see `--bin` and `--example`"
        ),
        ([], Some(name)) => format!("there is no {kind} `{name}`; there are {names}"),
        (_, Some(name)) => {
            format!("several packages have the {kind} `{name}`; choose one with `-p`")
        }
        (_, None) => format!("choose a binary with `--bin`: there are {names}"),
    }))
}

/// Builds the two programs, and returns where they are.
fn build(
    sides: &Sides<'_>,
    package: &Package,
    target: &Target,
    options: &Options,
) -> Result<OrFinding<Both<PathBuf>>> {
    let kind = if options.example.is_some() { "--example" } else { "--bin" };
    let cargo =
        ["build", "--profile", &options.profile, "--package", &package.name, kind, &target.name];
    let keep = |side: &Side<'_>, built: Vec<Artifact>| {
        let program =
            built.iter().rfind(|it| it.target.name == target.name).map(|it| &it.executable);
        let program = program.ok_or_else(|| Error(format!("`{}` is no program", target.name)))?;
        let folder = sides.folder.join("bin").join(side.engine.to_string());
        let copy = folder.join(program.file_name().unwrap_or_default());
        let copied = fs::create_dir_all(&folder).and_then(|()| fs::copy(program, &copy));
        copied.map_err(|cause| Error::file("write", &copy, cause))?;
        Ok(copy)
    };
    sides.build(&[&cargo[..], &options.features.flags()].concat(), keep)
}

/// Runs the two in turn. Each goes first in every other round, so that a drift favours neither.
fn race(programs: &Both<PathBuf>, options: &Options) -> Result<OrFinding<Both<Vec<Sample>>>> {
    let setup = Setup {
        arguments: &options.arguments,
        load: options.load.as_deref(),
        port: options.port,
        timeout: Duration::from_secs(options.timeout),
    };
    progress::announce(&format!("Running {} rounds", options.rounds));
    let (mut progress, mut samples) = (Progress::new(), Both::<Vec<Sample>>::default());
    for round in 0..=options.rounds {
        let mut turns = [
            (Engine::Tokio, &programs.tokio, &mut samples.tokio),
            (Engine::Tokaido, &programs.tokaido, &mut samples.tokaido),
        ];
        turns.rotate_left(usize::from(round % 2));
        for (engine, program, samples) in turns {
            progress.show(format_args!("  round {round} of {}, on {engine}", options.rounds));
            match setup.measure(program)? {
                // The first round fills the system's caches.
                Ok(sample) => samples.extend((round > 0).then_some(sample)),
                Err(Failure { what, output }) if engine == Engine::Tokio => {
                    return Err(Error(format!("on tokio, {what}\n{output}")));
                }
                Err(Failure { what, output }) => {
                    let found =
                        Diagnostic::error(Code::FailsOnTokaido, format!("on tokaido only, {what}"));
                    let help =
                        "run the same with `TOKAIDO_STRICT=1` to see whether strict mode cures it";
                    return Ok(Err(found
                        .notes(Some(output).filter(|it| !it.is_empty()))
                        .help(help)));
                }
            }
        }
    }
    Ok(Ok(samples))
}

fn table(details: &Details, options: &Options) -> String {
    let seconds: fn(f64) -> String =
        |it| if it < 1.0 { format!("{:.1} ms", it * 1e3) } else { format!("{it:.3} s") };
    let megabytes: fn(f64) -> String = |it| format!("{:.1} MB", it / 1e6);
    let rows = [
        ("time", &details.time, seconds),
        ("CPU", &details.cpu, seconds),
        ("peak memory", &details.memory, megabytes),
    ];
    let mut text =
        format!("{:11} {:>10} {:>10} {:>6}  95% interval\n", "", "tokio", "tokaido", "ratio");
    for (name, row, unit) in rows {
        let Some(Comparison { median, ratio, low, high, noise, .. }) = row else {
            let _ = writeln!(text, "{name:11} is too small to measure");
            continue;
        };
        let verdict = match (noise, (ratio - 1.0) * 100.0) {
            (true, _) => "noise".to_owned(),
            (false, change) if change < 0.0 => format!("{:.0}% less", -change.min(-1.0)),
            (false, change) => format!("{:.0}% more", change.max(1.0)),
        };
        let (tokio, tokaido) = (unit(median.tokio), unit(median.tokaido));
        let _ = writeln!(
            text,
            "{name:11} {tokio:>10} {tokaido:>10} {ratio:6.2}  {low:.2} to {high:.2}  {verdict}"
        );
    }
    let _ = writeln!(
        text,
        "\nMedians of {} rounds. The ratio is the geometric mean of each round's tokaido ÷ tokio.",
        options.rounds
    );
    if options.load.is_some() {
        text.push_str("The time is the load's. The CPU and the memory are the binary's.\n");
    }
    if rows.iter().any(|(_, row, _)| row.as_ref().is_some_and(|row| row.noise)) {
        text.push_str(
            "Where the interval includes 1, the difference is noise; more `--rounds` narrow it.\n",
        );
    }
    text
}
