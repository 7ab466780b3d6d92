//! `audit`: whether upstream tokio is linked, and through whom.

mod no_std;
pub(crate) mod patch;

use std::fmt::Write;

use serde::Serialize;

use crate::cargo::Package;
use crate::diagnostic::{Code, Diagnostic, Level, Location, count, quoted};
use crate::error::{Error, Result};
use crate::graph::{self, Chain, Graph, LINKED, LINKED_IN_TESTS, arrows};
use crate::lockfile::Lockfile;
use crate::report::Report;
use crate::shadow::{Edits, Shadow};
use crate::source;
use crate::workspace::Workspace;

#[derive(Debug, Default, clap::Args)]
pub(crate) struct Options {
    /// Features to turn on, separated by commas or spaces
    #[arg(short = 'F', long, value_name = "FEATURES")]
    features: Vec<String>,
    /// Turn on every feature
    #[arg(long)]
    all_features: bool,
    /// Leave the default features off
    #[arg(long)]
    no_default_features: bool,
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
    report.summary = summary(&report);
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
    for package in shadow.workspace.selected() {
        for &target in &targets {
            let platform: Vec<&str> = target.into_iter().flat_map(|it| ["--target", it]).collect();
            let flags = [platform.clone(), options.feature_flags(package)].concat();
            let mut verdict = Verdict {
                package: package.name.clone(),
                target: target.map(Into::into),
                ..Verdict::default()
            };
            // A proc macro runs in the compiler, and is linked into nothing.
            if !package.is_proc_macro() {
                if upstream_locked {
                    verdict.find_chains(shadow, package, &platform, &flags)?;
                }
                report.diagnostics.extend(verdict.diagnostics(shadow.workspace, package, patched));
                if options.no_std && copies == 1 {
                    report.diagnostics.extend(no_std::check(
                        shadow,
                        package,
                        &flags,
                        &verdict.subject(),
                    )?);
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
    fn named_features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().flat_map(|list| list.split([',', ' '])).filter(|name| !name.is_empty())
    }

    /// As in cargo, a feature goes to each selected package that has it, and one of them must.
    fn check_features(&self, workspace: &Workspace) -> Result<()> {
        let known = |name: &&str| workspace.selected().any(|it| own_feature(it, name).is_some());
        match self.named_features().find(|name| !known(name)) {
            Some(name) => Err(Error(format!("no selected package has the feature `{name}`"))),
            None => Ok(()),
        }
    }

    fn feature_flags(&self, package: &Package) -> Vec<&str> {
        let own = self.named_features().filter_map(|name| own_feature(package, name));
        let mut flags: Vec<&str> = own.flat_map(|name| ["--features", name]).collect();
        flags.extend(self.all_features.then_some("--all-features"));
        flags.extend(self.no_default_features.then_some("--no-default-features"));
        flags
    }
}

/// What `--features name` means to `package`, if anything.
fn own_feature<'a>(package: &Package, name: &'a str) -> Option<&'a str> {
    match name.split_once('/') {
        Some((owner, feature)) if owner == package.name => own_feature(package, feature),
        Some((key, _)) => package.dependencies.iter().any(|need| need.key() == key).then_some(name),
        None => (name == "default" || package.features.contains_key(name)).then_some(name),
    }
}

impl Verdict {
    fn find_chains(
        &mut self,
        shadow: &Shadow<'_>,
        package: &Package,
        platform: &[&str],
        flags: &[&str],
    ) -> Result<()> {
        let graph = |edges, flags: &[&str]| Graph::of(shadow, package, edges, flags);
        let built = graph(LINKED, flags)?;
        self.linked = built.chains_to_upstream();

        let everything = [platform, &["--all-features"]].concat();
        let featured =
            if package.features.is_empty() { None } else { Some(graph(LINKED, &everything)?) };
        let mut by_feature = std::collections::HashMap::new();
        for chain in
            featured.iter().flat_map(Graph::chains_to_upstream).filter(|it| !built.contains(it))
        {
            let mut features = Vec::new();
            for feature in
                chain.get(1).map(|it| package.features_touching(&it.name)).unwrap_or_default()
            {
                if !by_feature.contains_key(feature) {
                    by_feature.insert(
                        feature,
                        graph(LINKED, &[flags, &["--features", feature]].concat())?,
                    );
                }
                features.extend(by_feature[feature].contains(&chain).then(|| feature.to_owned()));
            }
            self.feature_only.push(FeatureChain { features, chain });
        }

        if package.dependencies.iter().any(|need| need.kind.as_deref() == Some("dev")) {
            self.test_only = graph(LINKED_IN_TESTS, &everything)?.chains_to_upstream();
            self.test_only.retain(|chain| !featured.as_ref().unwrap_or(&built).contains(chain));
        }
        Ok(())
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
    ) -> Vec<Diagnostic> {
        let subject = self.subject();
        let word = |level, code, message, chains: Vec<(&Chain, String)>| {
            let location = locate(workspace, package, chains.first()?.0);
            let help = fix(chains.iter().map(|(chain, _)| *chain), patched);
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
    source::locate(workspace, &package.manifest_path, key, own)
}

fn fix<'a>(chains: impl Iterator<Item = &'a Chain> + Clone, patched: bool) -> String {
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

fn summary(report: &Report<Details>) -> String {
    let mut text = String::new();
    for verdict in &report.details.packages {
        let linked = if verdict.linked.is_empty() { "does not link" } else { "links" };
        let _ = writeln!(text, "{} {linked} upstream tokio.", verdict.subject());
    }
    let _ = match report.findings() {
        0 => writeln!(text, "Clean: no findings."),
        findings => writeln!(text, "{}.", count(findings, "finding")),
    };
    text
}
