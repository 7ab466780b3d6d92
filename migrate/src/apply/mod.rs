//! `apply`: swaps tokio for tokaido.
//!
//! The whole change is tried on a [`Shadow`] first: edited, resolved and audited. The real files
//! are written last, together.

mod commit;
#[cfg(tokaido_fuzzing)]
pub(crate) mod fuzzing;
mod manifest;
mod plan;
mod repository;
mod text;

use std::fmt::Write;
use std::path::PathBuf;

use serde::Serialize;

use self::commit::Change;
use self::plan::{Plan, Planner};
use crate::audit;
use crate::diagnostic::{Code, Diagnostic, Level, Location, quoted};
use crate::error::Result;
use crate::graph::{Chain, Graph, LINKED_ANYWHERE, LINKED_IN_TESTS, arrows};
use crate::lockfile::Lockfile;
use crate::paths;
use crate::report::Report;
use crate::shadow::Shadow;
use crate::workspace::Workspace;

#[derive(Debug, clap::Args)]
pub(crate) struct Options {
    /// The folder of tokaido's repository [default: the one in use, or the one this tool came from]
    #[arg(long, value_name = "DIR", conflicts_with = "git")]
    path: Option<PathBuf>,
    /// The URL of tokaido's repository
    #[arg(long, value_name = "URL")]
    git: Option<String>,
    /// The commit to take from `--git`
    #[arg(long, value_name = "REV", requires = "git")]
    rev: Option<String>,
    /// How to swap [default: rename, unless a dependency brings tokio in]
    #[arg(long, value_enum)]
    mode: Option<Mode>,
    /// Print the diff, and change nothing
    #[arg(long)]
    dry_run: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
enum Mode {
    /// Make each `tokio` dependency of the workspace name the package `tokaido`
    Rename,
    /// Replace tokio in the whole dependency tree, through `[patch.crates-io]`
    Patch,
}

/// The JSON of an apply.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Details {
    mode: Option<Mode>,
    /// Whether the files in `changes` were written.
    written: bool,
    changes: Vec<FileDiff>,
    #[serde(flatten)]
    audit: audit::Details,
}

#[derive(Debug, Serialize)]
struct FileDiff {
    file: String,
    diff: String,
}

/// A plan, resolved on a copy of the workspace.
struct Trial<'a> {
    mode: Mode,
    plan: Plan,
    shadow: Shadow<'a>,
    lockfile: Lockfile,
}

pub(crate) fn run(workspace: &Workspace, options: &Options) -> Result<Report<Details>> {
    let old_lockfile = paths::read_if_present(&workspace.lockfile())?;
    let planner = Planner::new(workspace, options)?;
    let first =
        options.mode.unwrap_or(if planner.is_patched() { Mode::Patch } else { Mode::Rename });
    let mut trial = Trial::new(workspace, &planner, first)?;
    let mut preface = String::new();
    if options.mode.is_none() && first == Mode::Rename {
        if let Some(chain) = trial.chain_to_upstream()? {
            let _ = writeln!(preface, "A rename would leave upstream tokio in: {}", arrows(&chain));
            trial = Trial::new(workspace, &planner, Mode::Patch)?;
        }
    }
    if let Some(blocked) = trial.obstacle(&planner)? {
        let details = Details { mode: Some(trial.mode), ..Details::default() };
        let summary = "No file was changed.\n".to_owned();
        return Ok(Report { details, diagnostics: vec![blocked], summary, ..Report::default() });
    }

    let audit = audit::audit(&trial.shadow, &audit::Options::default())?;
    let changes = trial.changes(&planner, old_lockfile)?;
    let diffs: Vec<FileDiff> = changes.iter().map(|change| diff(workspace, change)).collect();
    preface.extend(trial.plan.steps.iter().map(|step| format!("{step}\n")));
    let files = quoted(diffs.iter().map(|diff| &diff.file));
    let _ = if changes.is_empty() {
        writeln!(preface, "Nothing to change.\n")
    } else if options.dry_run {
        let whole: String = diffs.iter().map(|file| &*file.diff).collect();
        writeln!(
            preface,
            "\n{whole}\nThis is a dry run: it would write {files}. The audit would say:\n"
        )
    } else {
        commit::commit(&changes)?;
        writeln!(preface, "Wrote {files}.\n")
    };
    let written = !options.dry_run && !changes.is_empty();
    Ok(Report {
        details: Details { mode: Some(trial.mode), written, changes: diffs, audit: audit.details },
        diagnostics: [trial.warnings(&planner), audit.diagnostics].concat(),
        incomplete: audit.incomplete,
        preface,
        summary: audit.summary,
    })
}

impl<'a> Trial<'a> {
    fn new(workspace: &'a Workspace, planner: &Planner<'_>, mode: Mode) -> Result<Self> {
        let resolve = |plan: Plan| {
            let shadow = Shadow::new(workspace, &plan.edits)?;
            Ok(Self { mode, plan, lockfile: shadow.resolve_making_room()?, shadow })
        };
        let mut trial = resolve(planner.plan(mode)?)?;
        let unused = !trial.lockfile.unused_patches.is_empty();
        match (mode, trial.lockfile.release()) {
            // A locked release wins over a patch. If no requirement holds it there, it goes.
            (Mode::Patch, Some(release)) => {
                let version = planner.repository().stand_in_version();
                let excluding = audit::patch::requirements_excluding(&trial.shadow, &version)?;
                if !excluding.iter().any(|it| it.range.matches(&release.version)) {
                    trial.lockfile = trial.shadow.resolve_with_tokio(&version)?;
                }
            }
            // Nothing asks crates.io for tokio, so there is no use in adding the patch.
            (Mode::Patch, None) if unused && !planner.is_patched() => {
                trial = resolve(planner.plan(Mode::Rename)?)?;
            }
            (Mode::Rename, None) if unused => {
                planner.remove_patch(&mut trial.plan)?;
                trial = resolve(trial.plan)?;
            }
            _ => {}
        }
        Ok(trial)
    }

    /// A chain by which a normal or dev dependency still brings upstream into a selected package,
    /// under any feature and on any platform.
    ///
    /// A rename must not leave two runtimes side by side either: not in another member that it
    /// reaches, and not in a build script.
    fn chain_to_upstream(&self) -> Result<Option<Chain>> {
        if self.lockfile.upstream().next().is_none() {
            return Ok(None);
        }
        let (workspace, renames) = (self.shadow.workspace, self.mode == Mode::Rename);
        for package in workspace.members.iter().filter(|it| renames || workspace.is_selected(it)) {
            let builds = package.runtimes().any(|need| need.kind.as_deref() == Some("build"));
            let edges = if renames && builds { LINKED_ANYWHERE } else { LINKED_IN_TESTS };
            let everything = ["--all-features", "--target", "all"];
            let graph = Graph::of(&self.shadow, package, edges, &everything)?;
            if workspace.is_selected(package) || graph.find(|id| id.name == "tokaido").is_some() {
                if let Some(chain) = graph.chains_to_upstream().into_iter().next() {
                    return Ok(Some(chain));
                }
            }
        }
        Ok(None)
    }

    /// What keeps the swap from being whole, if anything.
    fn obstacle(&self, planner: &Planner<'_>) -> Result<Option<Diagnostic>> {
        let blocked = |notes, help: &str| {
            let message = "tokaido cannot replace tokio here";
            Ok(Some(Diagnostic::error(Code::Blocked, message).notes(notes).help(help)))
        };
        if !self.plan.obstacles.is_empty() {
            return blocked(self.plan.obstacles.clone(), "move the code to tokio 1.x first");
        }
        if self.mode == Mode::Rename {
            return Ok(None);
        }
        let chain = self.chain_to_upstream()?;
        if chain.is_none() && self.lockfile.release().is_none() {
            return Ok(None);
        }
        let version = planner.repository().stand_in_version();
        let requirements = audit::patch::requirements_excluding(&self.shadow, &version)?;
        if requirements.is_empty() {
            let notes = chain.map(|chain| format!("the patch does not reach {}", arrows(&chain)));
            return blocked(
                notes.into_iter().collect(),
                "have that crate take tokio from crates.io",
            );
        }
        blocked(
            requirements.into_iter().map(|it| it.words).collect(),
            "move to a release of that crate that accepts this version, or patch the crate",
        )
    }

    fn changes(&self, planner: &Planner<'_>, old_lockfile: Option<String>) -> Result<Vec<Change>> {
        let manifests = self.plan.edits.iter().map(|(path, new)| Change {
            path: path.clone(),
            old: planner.originals.get(path).cloned(),
            new: new.clone(),
        });
        let mut changes: Vec<Change> = manifests.collect();
        let path = self.shadow.workspace.lockfile();
        let mut new = paths::read(&self.shadow.path(&path))?;
        if old_lockfile.as_ref().is_some_and(|old| old.contains("\r\n")) && !new.contains('\r') {
            new = new.replace('\n', "\r\n");
        }
        // With no other change, the lockfile matters only if it keeps the patch out.
        let pinned = self.mode == Mode::Patch && Lockfile::read(&path)?.release().is_some();
        if pinned || !changes.is_empty() {
            changes.push(Change { path, old: old_lockfile, new });
        }
        changes.retain(|change| change.old.as_ref() != Some(&change.new));
        Ok(changes)
    }

    /// What the change means for the users of each published library.
    fn warnings(&self, planner: &Planner<'_>) -> Vec<Diagnostic> {
        let workspace = self.shadow.workspace;
        let mut warnings = Vec::new();
        for library in workspace.members.iter().filter(|member| member.is_publishable_library()) {
            let (name, manifest) = (&library.name, &library.manifest_path);
            let renamed = library.runtimes().filter(|need| need.is_normal()).any(|need| {
                self.plan.renamed.iter().any(|(path, key)| {
                    key == need.key()
                        && path
                            .as_ref()
                            .map_or_else(|| planner.inherits(manifest, key), |it| it == manifest)
                })
            });
            let warning = if renamed {
                let message =
                    format!("`{name}` can be published, and a rename changes its public types");
                Diagnostic::new(Level::Warning, Code::TypesChange, message)
                    .notes(["wherever its API shows a type of tokio, its users now need tokaido's".to_owned()])
                    .help("release it as a breaking change, or use `--mode patch` to leave the choice to them")
            } else if self.mode == Mode::Patch
                && !self.plan.edits.is_empty()
                && workspace.is_selected(library)
            {
                let message =
                    format!("`{name}` can be published, and a patch does not reach its users");
                Diagnostic::new(Level::Warning, Code::PatchIsLocal, message)
                    .notes([
                        "cargo reads `[patch]` only from the workspace that it builds".to_owned()
                    ])
                    .help("its users get upstream tokio, until they apply the patch themselves")
            } else {
                continue;
            };
            warnings.push(warning.at(Location::file(workspace.name(manifest))));
        }
        warnings
    }
}

fn diff(workspace: &Workspace, change: &Change) -> FileDiff {
    let file = workspace.name(&change.path);
    let before = change.old.as_ref().map_or("/dev/null".to_owned(), |_| format!("a/{file}"));
    let lines = similar::TextDiff::from_lines(change.old.as_deref().unwrap_or(""), &change.new);
    FileDiff { diff: lines.unified_diff().header(&before, &format!("b/{file}")).to_string(), file }
}
