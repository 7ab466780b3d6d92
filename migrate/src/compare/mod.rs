//! `compare`: measures one binary on tokio and on tokaido.

mod measure;
mod requests;
mod statistics;
mod wording;

use std::fs;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use semver::Version;
use serde::Serialize;

use self::measure::{Failure, Sample, Setup};
use self::requests::{Requests, Served};
use self::statistics::{Comparison, Difference};
use crate::apply::{Choice, Mode};
use crate::baseline::Baseline;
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
    /// The release of tokio to measure against [default: the newest that the requirements accept]
    #[arg(long, value_name = "VERSION")]
    tokio: Option<String>,
    /// A shell command that gives the running binary a fixed amount of work
    #[arg(long, value_name = "COMMAND", group = "work")]
    load: Option<String>,
    /// Start the load once this TCP port of localhost accepts [default: the port of `--url`, or
    /// else after one second]
    #[arg(long, requires = "work")]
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
    #[command(flatten)]
    requests: Requests,
}

impl Options {
    /// Where the binary will accept connections, if that is known.
    fn addresses(&self) -> Result<Vec<SocketAddr>> {
        let Some((host, port)) =
            self.port.map(|port| ("localhost", port)).or(self.requests.address())
        else {
            return Ok(Vec::new());
        };
        // A machine may know only one of the two by that name.
        let hosts = if host == "localhost" { vec!["127.0.0.1", "::1"] } else { vec![host] };
        let found = hosts.into_iter().map(|host| (host, port).to_socket_addrs());
        let found: std::io::Result<Vec<_>> = found.collect();
        let found =
            found.map_err(|cause| Error(format!("cannot find the host `{host}`: {cause}")))?;
        Ok(found.into_iter().flatten().collect())
    }
}

/// The JSON of a compare.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Details {
    mode: Option<Mode>,
    moved: Vec<Move>,
    binary: Option<String>,
    /// The release of tokio that was measured, unless it is from a path or from git.
    tokio: Option<Version>,
    profile: Option<String>,
    cores: Option<usize>,
    command: Option<String>,
    load: Option<String>,
    /// In seconds.
    time: Option<Comparison>,
    /// In seconds.
    cpu: Option<Comparison>,
    /// In bytes.
    memory: Option<Comparison>,
    /// In seconds. This and the rest are only there with `--url`.
    cpu_per_request: Option<Comparison>,
    p50: Option<Comparison>,
    p99: Option<Comparison>,
    /// In responses a second.
    rate: Option<Comparison>,
    /// As a share of the requests.
    errors: Option<Difference>,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    let (package, target) = choose(workspace, options)?;
    options.requests.check_program()?;
    let setup = Setup {
        arguments: &options.arguments,
        load: options.load.as_deref(),
        requests: &options.requests,
        addresses: options.addresses()?,
        timeout: Duration::from_secs(options.timeout).saturating_add(
            options.requests.url.as_ref().map_or(Duration::ZERO, |_| options.requests.duration()),
        ),
    };
    let baseline = options.tokio.as_deref().map_or(Baseline::Newest, Baseline::Named);
    let sides = match Sides::prepare(workspace, &options.choice, baseline)? {
        Ok(sides) => sides,
        Err(finding) => return Ok(Report::of(finding)),
    };
    let samples = match build(&sides, package, target, options)? {
        Ok(programs) => race(&programs, &setup, options.rounds)?,
        Err(finding) => Err(finding),
    };
    let samples = match samples {
        Ok(samples) => samples,
        Err(finding) => return Ok(Report::of(finding)),
    };
    let series = |figure: &dyn Fn(&Sample) -> Option<f64>| {
        let each = |all: &[Sample]| all.iter().map(figure).collect::<Option<Vec<f64>>>();
        Some(Both { tokio: each(&samples.tokio)?, tokaido: each(&samples.tokaido)? })
    };
    let compare = |figure: fn(&Sample) -> Option<f64>| Comparison::of(series(&figure)?);
    let served = |figure: fn(&Served) -> f64| series(&|sample| sample.served.as_ref().map(figure));
    let line = |words: Vec<String>| shlex::try_join(words.iter().map(String::as_str)).ok();
    let details = Details {
        mode: Some(sides.mode),
        moved: sides.moved.clone(),
        binary: Some(target.name.clone()),
        tokio: sides.release.clone(),
        profile: Some(options.profile.clone()),
        cores: std::thread::available_parallelism().ok().map(usize::from),
        command: line([target.name.clone()].into_iter().chain(options.arguments.clone()).collect()),
        load: options.load.clone().or_else(|| line(options.requests.words()?)),
        time: compare(|sample| Some(sample.time.as_secs_f64())),
        cpu: compare(|sample| Some(sample.cpu.as_secs_f64())),
        memory: compare(|sample| Some(sample.memory as f64)),
        cpu_per_request: compare(|it| {
            Some(it.cpu.as_secs_f64() / it.served.as_ref()?.responses as f64)
        }),
        p50: served(|it| it.p50).and_then(Comparison::of),
        p99: served(|it| it.p99).and_then(Comparison::of),
        rate: served(|it| it.rate).and_then(Comparison::of),
        errors: served(Served::error_share).and_then(Difference::of),
    };
    Ok(Report {
        diagnostics: wording::warnings(&details, &samples, options),
        preface: sides.preface(),
        summary: wording::summary(&details, options),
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
fn race(
    programs: &Both<PathBuf>,
    setup: &Setup<'_>,
    rounds: u16,
) -> Result<OrFinding<Both<Vec<Sample>>>> {
    progress::announce(&format!("Running {rounds} rounds"));
    let (mut progress, mut samples) = (Progress::new(), Both::<Vec<Sample>>::default());
    for round in 0..=rounds {
        let mut turns = [
            (Engine::Tokio, &programs.tokio, &mut samples.tokio),
            (Engine::Tokaido, &programs.tokaido, &mut samples.tokaido),
        ];
        turns.rotate_left(usize::from(round % 2));
        for (engine, program, samples) in turns {
            progress.show(format_args!("  round {round} of {rounds}, on {engine}"));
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
