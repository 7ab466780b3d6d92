//! `scan`: every written use of tokio, and what gates it.
//!
//! `read` turns each file into `facts`, in parallel (`files`). `tree` hangs the files into each
//! target's module tree. `conditions` says when a piece of it is compiled, and `names` which paths
//! lead to tokio. `uses` puts the two together, and `verdict` decides which uses are findings.

mod cfg;
mod conditions;
mod deps;
mod facts;
mod files;
#[cfg(tokaido_fuzzing)]
pub(crate) mod fuzzing;
mod names;
mod outlook;
mod portable;
mod read;
mod summary;
mod tree;
mod uses;
mod verdict;

use std::thread;

use self::cfg::{Cfg, Gate};
use self::facts::Origin;
use self::verdict::{Details, Judge};
use crate::cargo::{Package, Target};
use crate::diagnostic::{Code, Diagnostic, count};
use crate::error::{Error, Result};
use crate::hurdles;
use crate::report::Report;
use crate::source::Sources;
use crate::workspace::Workspace;

/// How a comment that accepts a use starts.
const ACCEPT: &str = "tokaido-migrate: allow";

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Options {
    /// Also look at the code that proc-macro dependencies generate
    #[arg(long)]
    deps: bool,
    /// Make an ungated use a finding on tokaido too
    #[arg(long)]
    deny_ungated: bool,
    /// Find the ungated uses that need std, and name their portable replacements
    #[arg(long)]
    no_std: bool,
    /// Show every use, the gated ones and those in tests too
    #[arg(long)]
    all: bool,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    thread::scope(|scope| {
        let builder = thread::Builder::new().stack_size(read::STACK_SIZE);
        let thread = builder.spawn_scoped(scope, || scan(workspace, options));
        let thread = thread.map_err(|cause| Error(format!("cannot start a thread: {cause}")))?;
        thread.join().unwrap_or_else(|_| Err(Error("the scan failed: this is a bug".to_owned())))
    })
}

/// What `apply` needs of a scan: each use of an item that tokaido lacks, and whether there may be more.
pub(crate) fn gaps_in_tokaido(workspace: &Workspace) -> Result<Vec<Diagnostic>> {
    let Report { mut diagnostics, incomplete, .. } = run(workspace, &Options::default())?;
    diagnostics.retain(|found| found.code == Code::Unsupported);
    if let Some(first) = incomplete.first() {
        let message = format!("{} of the code could not be read", count(incomplete.len(), "part"));
        let help = "`scan` names each, and `--check` has the compiler look for what tokaido lacks";
        diagnostics.push(Diagnostic::warning(first.code, message).help(help));
    }
    Ok(diagnostics)
}

/// A package to read.
struct Subject<'a> {
    package: &'a Package,
    when: Cfg,
    always_on: &'a [String],
    /// Whether only what it generates is of interest.
    is_dependency: bool,
}

fn scan(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    let mut judge = Judge::new(workspace, options)?;
    let generators = if options.deps { deps::generators(workspace) } else { Ok(Vec::new()) };
    let generators = generators.unwrap_or_else(|error| {
        judge.without_dependencies(&error);
        Vec::new()
    });
    let members = workspace.selected().map(|package| Subject {
        package,
        when: Cfg::TRUE,
        always_on: &[],
        is_dependency: false,
    });
    let generators = generators.iter().map(|generator| Subject {
        package: &generator.package,
        when: generator.when.clone(),
        always_on: &generator.always_on,
        is_dependency: true,
    });
    let subjects: Vec<Subject<'_>> = members.chain(generators).collect();

    let targets = subjects.iter().flat_map(|Subject { package, when, .. }| {
        let targets = package.targets.iter();
        targets.map(move |target| (*package, target, Cfg::all([when.clone(), built_when(target)])))
    });
    let mut files = files::Files::new();
    let mut trees = tree::grow(targets.collect(), &mut files).into_iter();
    let totals = files.totals();
    drop(files);

    for subject in &subjects {
        let mut collector = uses::Collector::new(subject.package, subject.always_on);
        trees.by_ref().take(subject.package.targets.len()).for_each(|tree| collector.add(&tree));
        let mut uses = collector.take_uses();
        if subject.is_dependency {
            uses.retain(|found| found.origin == Origin::Generated);
            // A published crate may leave its tests out.
            collector.problems.retain(|(.., gate)| *gate != Gate::Test);
        }
        let problems = collector.problems.into_iter().map(|(path, problem, _)| (path, problem));
        judge.add(subject.package, uses, problems.collect());
    }
    let mut report = judge.finish(totals);
    let sources = Sources::read(workspace)?;
    let hurdles = if options.no_std { Vec::new() } else { hurdles::blocking(workspace, &sources) };
    report.summary = summary::write(&report, options, !hurdles.is_empty());
    if !options.all {
        report.preface = outlook::write(workspace, &sources, &report, options, hurdles);
        report.abridged = true;
    }
    Ok(report)
}

fn built_when(target: &Target) -> Cfg {
    let kinds = [
        ("test", "test_target"),
        ("bench", "bench_target"),
        ("example", "example_target"),
        ("custom-build", "build_script"),
    ];
    let unshipped = kinds.into_iter().filter(|(kind, _)| target.is_kind((*kind).into()));
    let features = target.required_features.iter().map(|name| Cfg::feature(name));
    Cfg::all(unshipped.map(|(_, name)| Cfg::Target(name)).chain(features))
}
