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
use crate::cargo::{Dependency, DependencyExt, Package, PackageExt, Target};
use crate::diagnostic::{Code, Diagnostic, Location, count};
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

/// What `apply --no-std` needs of a scan: each use that needs std, in a member that does not turn it
/// on by itself, and the members that have tests on tokio.
pub(crate) fn gaps_without_std(workspace: &Workspace) -> Result<(Vec<Diagnostic>, Vec<String>)> {
    let brings_std = |need: &Dependency| {
        let is_portable =
            !need.uses_default_features && need.features.iter().all(|it| it == "portable");
        need.name == "tokaido" && need.is_normal() && !is_portable
    };
    let bare = workspace.members.iter().filter(|member| !member.runtimes().any(brings_std));
    let bare =
        Workspace { chosen: bare.map(|it| it.name.to_string()).collect(), ..workspace.clone() };
    if bare.chosen.is_empty() {
        return Ok(Default::default());
    }
    let Report { diagnostics, details, .. } =
        run(&bare, &Options { no_std: true, ..Options::default() })?;
    let help = "the patch reaches every member: give one that has std a dependency on tokaido, with \
                the features that it needs, and choose the others with `-p`";
    let gaps = diagnostics.into_iter().filter(|found| found.code == Code::NeedsStd);
    let gaps = gaps.map(|gap| if workspace.members.len() > 1 { gap.help(help) } else { gap });
    let tested = bare.selected().filter(|member| {
        member.runtimes().any(|need| need.name == "tokio" && need.is_for_tests())
            || details.uses.iter().any(|it| it.gate == Gate::Test && member.name == it.package)
    });
    Ok((gaps.collect(), tested.map(|member| member.name.to_string()).collect()))
}

/// A warning for a library on tokio that does not say `#![no_std]`, under any condition.
fn links_std(workspace: &Workspace, package: &Package) -> Option<Diagnostic> {
    package.runtimes().find(|need| need.is_normal())?;
    let root =
        package.targets.iter().find(|it| it.is_lib() || it.is_rlib())?.src_path.as_std_path();
    let text = read::load(root).ok()?;
    let mut code = text.lines().filter_map(|line| line.split("//").next());
    let message = format!("`{}` links std itself, since it lacks `#![no_std]`", package.name);
    let warning =
        Diagnostic::warning(Code::LinksStd, message).at(Location::file(workspace.name(root)));
    (!code.any(|line| line.contains("no_std")))
        .then(|| warning.help("add that, and import from `core` and `alloc`"))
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
    if options.no_std {
        report.diagnostics.extend(workspace.selected().filter_map(|it| links_std(workspace, it)));
    }
    let sources = Sources::read(workspace)?;
    let hurdles = if options.no_std { Vec::new() } else { hurdles::blocking(workspace, &sources)? };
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
