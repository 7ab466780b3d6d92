//! `audit`: whether upstream tokio is linked, and through whom.

mod no_std;
pub(crate) mod patch;

use std::fmt::Write;

use serde::Serialize;

use crate::cargo::{DependencyExt, Features, Package, PackageExt};
use crate::diagnostic::{Code, Diagnostic, Level, Location, count, quoted};
use crate::error::{Error, Result};
use crate::gone;
use crate::graph::{self, Chain, Edges, Graph, Packages, Platform, arrows};
use crate::lockfile::Lockfile;
use crate::report::Report;
use crate::shadow::{Edits, Shadow};
use crate::source::{self, Sources};
use crate::workspace::Workspace;

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Options {
    #[command(flatten)]
    features: Features,
    /// A platform to look at, or `all` (repeatable) [default: the one that cargo builds for]
    #[arg(long, value_name = "TRIPLE")]
    target: Vec<String>,
    /// Also fail on whoever turns tokaido's `std` feature on
    #[arg(long)]
    no_std: bool,
}

/// The JSON of an audit.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Details {
    packages: Vec<Verdict>,
}

/// The chains that bring upstream tokio into one package on one platform.
#[derive(Debug, Default, Serialize)]
struct Verdict {
    package: String,
    target: Option<String>,
    linked: Vec<Chain>,
    feature_only: Vec<FeatureChain>,
    test_only: Vec<Chain>,
}

#[derive(Debug, Serialize)]
struct FeatureChain {
    /// The features that each bring it in alone.
    features: Vec<String>,
    chain: Chain,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    let gone = gone::find(workspace, &Sources::read(workspace)?)?;
    if !gone.is_empty() {
        let mut report = Report { diagnostics: gone, ..Report::default() };
        report.summary = summary(&report, options);
        return Ok(report);
    }
    audit(&Shadow::new(workspace, &Edits::new())?, options)
}

pub(crate) fn audit(shadow: &Shadow<'_>, options: &Options) -> Result<Report<Details>> {
    let mut report = Report::<Details>::default();
    options.check_features(shadow.workspace)?;
    match shadow.resolve() {
        Ok(lockfile) => look(shadow, options, &lockfile, &mut report)?,
        // Two copies from two paths cannot even be locked.
        Err(Error(said))
            if said.contains("package collision") && said.contains("packages tokaido v") =>
        {
            report.diagnostics.push(two_copies(said.lines().skip(1).map(str::to_owned)));
        }
        Err(error) => return Err(error),
    }
    report.summary = summary(&report, options);
    Ok(report)
}

fn look(
    shadow: &Shadow<'_>,
    options: &Options,
    lockfile: &Lockfile,
    report: &mut Report<Details>,
) -> Result<()> {
    // The lockfile covers every feature and platform: what it lacks, no build links.
    let upstream_locked = lockfile.upstream().next().is_some();
    let copies = lockfile.tokaidos().count();
    let mut targets: Vec<Option<&str>> =
        options.target.iter().map(|it| Some(it.as_str())).collect();
    if targets.is_empty() {
        targets.push(None);
    }
    let patched = !lockfile.unused_patches.is_empty() || lockfile.stand_ins().next().is_some();
    let checks_std = options.no_std && copies == 1;
    let load = || Packages::load(shadow, &targets, &options.features);
    let packages = (upstream_locked || checks_std).then(load).transpose()?;
    let mut builds = Vec::new();
    for &target in &targets {
        let build = |it| Ok((it, Platform::of(shadow.workspace, target)?));
        builds.push((target, packages.as_ref().map(build).transpose()?));
    }
    for package in shadow.workspace.selected() {
        for (target, build) in &builds {
            let mut verdict = Verdict {
                package: package.name.to_string(),
                target: target.map(Into::into),
                ..Verdict::default()
            };
            // A proc macro runs in the compiler, and is linked into nothing.
            if let Some((packages, platform)) = build.as_ref().filter(|_| !package.is_proc_macro())
            {
                let built = verdict.find_chains(packages, package, platform, &options.features);
                report.diagnostics.extend(verdict.diagnostics(
                    shadow.workspace,
                    package,
                    patched,
                    options.no_std,
                ));
                if checks_std {
                    report.diagnostics.extend(no_std::check(packages, &built, &verdict.subject()));
                }
            }
            report.details.packages.push(verdict);
        }
    }
    report.diagnostics.extend(patch::check(shadow, lockfile)?);
    if copies > 1 {
        report.diagnostics.push(two_copies(lockfile.tokaidos().map(|copy| {
            format!("tokaido v{} from {}", copy.version, copy.source.as_deref().unwrap_or("a path"))
        })));
    }
    report.diagnostics.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.level));
    Ok(())
}

fn two_copies(copies: impl Iterator<Item = String>) -> Diagnostic {
    Diagnostic::error(
        Code::TwoCopies,
        "there is more than one copy of tokaido, each with its own runtime and types",
    )
    .notes(copies)
    .help(
        "give each `tokaido` dependency and the patch the same `git` and `rev`, or the same `path`",
    )
}

impl Options {
    /// The default features, on the default platform.
    pub(crate) fn plain(no_std: bool) -> Self {
        Self { no_std, ..Self::default() }
    }

    /// As in cargo, a feature goes to each selected package that has it, and one of them must.
    fn check_features(&self, workspace: &Workspace) -> Result<()> {
        let known = |name: &&str| workspace.selected().any(|it| it.own_feature(name).is_some());
        match self.features.named().find(|name| !known(name)) {
            Some(name) => Err(Error(format!("no selected package has the feature `{name}`"))),
            None => Ok(()),
        }
    }
}

impl Verdict {
    /// Returns the graph of the build with `chosen`.
    fn find_chains(
        &mut self,
        packages: &Packages,
        package: &Package,
        platform: &Platform,
        chosen: &Features,
    ) -> Graph {
        let graph = |edges, features: &Features| packages.graph(package, edges, platform, features);
        let built = graph(Edges::Linked, chosen);
        self.linked = built.chains_to_upstream();

        let featured = graph(Edges::Linked, &Features::ALL);
        let mut by_feature = std::collections::HashMap::new();
        for chain in featured.chains_to_upstream().into_iter().filter(|it| !built.contains(it)) {
            let touching = chain.get(1).map(|it| package.features_touching(&it.name));
            let mut features = touching.unwrap_or_default();
            features.retain(|&feature| {
                let with_it = || graph(Edges::Linked, &chosen.and(feature));
                by_feature.entry(feature).or_insert_with(with_it).contains(&chain)
            });
            let features = features.into_iter().map(str::to_owned).collect();
            self.feature_only.push(FeatureChain { features, chain });
        }

        self.test_only = graph(Edges::InTests, &Features::ALL).chains_to_upstream();
        self.test_only.retain(|chain| !featured.contains(chain));
        built
    }

    /// "`app`", or "`app` on wasm32-unknown-unknown".
    fn subject(&self) -> String {
        match self.target.as_deref() {
            Some("all") => format!("`{}` on some platform", self.package),
            Some(target) => format!("`{}` on {target}", self.package),
            None => format!("`{}`", self.package),
        }
    }

    fn diagnostics(
        &self,
        workspace: &Workspace,
        package: &Package,
        patched: bool,
        no_std: bool,
    ) -> Vec<Diagnostic> {
        let subject = self.subject();
        let word = |level, code, message, chains: Vec<(&Chain, String)>| {
            let location = locate(workspace, package, chains.first()?.0);
            let help = fix(chains.iter().map(|(chain, _)| *chain), patched, no_std);
            let notes = chains.into_iter().map(|(chain, remark)| arrows(chain) + &remark);
            Some(Diagnostic::new(level, code, message).at(location).notes(notes).help(help))
        };
        let under_features = self.feature_only.iter().map(|FeatureChain { features, chain }| {
            (
                chain,
                if features.is_empty() {
                    String::new()
                } else {
                    format!(", with {}", quoted(features))
                },
            )
        });
        let plain = |chain| (chain, String::new());
        let linked = format!("{subject} links upstream tokio");
        let featured = format!("{subject} would link upstream tokio under a feature that is off");
        let tested = format!("the tests of {subject} link upstream tokio");
        let all = [
            word(
                Level::Error,
                Code::UpstreamLinked,
                linked,
                self.linked.iter().map(plain).collect(),
            ),
            word(Level::Warning, Code::UpstreamApart, featured, under_features.collect()),
            word(
                Level::Warning,
                Code::UpstreamApart,
                tested,
                self.test_only.iter().map(plain).collect(),
            ),
        ];
        all.into_iter().flatten().collect()
    }
}

/// Where `package` declares the first step of `chain`.
fn locate(workspace: &Workspace, package: &Package, chain: &[graph::Crate]) -> Location {
    let needs = package.dependencies.iter();
    let mut first = needs.filter(|need| chain.get(1).is_some_and(|step| step.name == need.name));
    let key = first.next().map_or("", |need| need.key());
    let own = |route: &[&str]| !matches!(route, ["workspace" | "patch", ..]);
    source::locate(workspace, package.manifest(), key, own)
}

fn fix<'a>(chains: impl Iterator<Item = &'a Chain> + Clone, patched: bool, no_std: bool) -> String {
    let users = |wanted: fn(&[graph::Crate]) -> bool| {
        let chains = chains.clone().filter(|chain| wanted(chain));
        let mut users: Vec<&str> =
            chains.filter_map(|it| Some(&*it.iter().nth_back(1)?.name)).collect();
        users.sort_unstable();
        users.dedup();
        quoted(users)
    };
    let outdated =
        users(|chain| chain.last().is_some_and(|tokio| !tokio.version.starts_with("1.")));
    let indirect = users(|chain| chain.len() > 2);
    if !outdated.is_empty() {
        format!(
            "tokaido replaces tokio 1.x only: move {outdated} to that, then run `tokaido-migrate apply`"
        )
    } else if no_std {
        "run `tokaido-migrate apply --no-std`".to_owned()
    } else if patched {
        "the patch does not replace this tokio: run `tokaido-migrate apply`".to_owned()
    } else if indirect.is_empty() {
        "run `tokaido-migrate apply`, which renames the dependency to tokaido".to_owned()
    } else {
        format!(
            "run `tokaido-migrate apply`: tokio comes in through {indirect}, so it takes a rename there or a patch in `[patch.crates-io]`"
        )
    }
}

fn summary(report: &Report<Details>, options: &Options) -> String {
    let mut text = String::new();
    for verdict in &report.details.packages {
        let linked = if verdict.linked.is_empty() { "does not link" } else { "links" };
        let _ = writeln!(text, "{} {linked} upstream tokio.", verdict.subject());
    }
    match report.findings() {
        0 if options.no_std => text + "Clean: nothing turns on tokaido's `std`.\n",
        0 => text + "Clean: no findings.\n",
        findings => format!("{text}{}.\n", count(findings, "finding")),
    }
}
