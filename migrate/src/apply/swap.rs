//! Finds the edits that put a workspace on tokaido, by trying them on a copy.

use std::fmt::Write;
use std::path::Path;

use super::plan::{Plan, Planner};
use super::repository::Repository;
use super::stand_in::Local;
use super::{Choice, Mode};
use crate::audit::patch::requirements_excluding;
use crate::cargo::{DependencyExt, Features, PackageExt};
use crate::diagnostic::{Code, Diagnostic};
use crate::edit::manifest::Address;
use crate::edit::{self, Change};
use crate::error::{Error, Result};
use crate::graph::{Chain, Edges, Packages, Platform, arrows};
use crate::lockfile::{Lockfile, Move};
use crate::shadow::{Edits, Shadow};
use crate::workspace::Workspace;

/// A plan, resolved on a copy of the workspace.
pub(crate) struct Swap<'a> {
    pub(crate) mode: Mode,
    pub(super) plan: Plan,
    pub(super) shadow: Shadow<'a>,
    lockfile: Lockfile,
    repository: Repository,
    /// The files as they were when the plan was made.
    originals: Edits,
    /// Why it is no rename, where one was tried.
    reason: Option<String>,
}

pub(crate) struct Blocked {
    pub(crate) mode: Mode,
    pub(crate) why: Diagnostic,
}

impl<'a> Swap<'a> {
    pub(crate) fn find(
        workspace: &'a Workspace,
        choice: &Choice,
        guard: bool,
    ) -> Result<std::result::Result<Self, Blocked>> {
        if guard && choice.mode == Some(Mode::Rename) {
            return Err(Error("`--guard` needs the patch, so it excludes `--mode rename`".into()));
        }
        let planner = Planner::new(workspace, choice, guard)?;
        let patches = guard || planner.is_patched() || planner.cannot_exclude_tokaido();
        let mode = choice.mode.unwrap_or(if patches { Mode::Patch } else { Mode::Rename });
        let swap = Self::new(&planner, mode).and_then(|swap| {
            let may_patch = choice.mode.is_none() && mode == Mode::Rename;
            let Some(chain) = may_patch.then(|| swap.chain_to_upstream()).transpose()?.flatten()
            else {
                return Ok(swap);
            };
            let reason = format!("A rename would leave upstream tokio in: {}", arrows(&chain));
            Ok(Self { reason: Some(reason), ..Self::new(&planner, Mode::Patch)? })
        });
        Ok(match swap {
            Ok(swap) => match swap.obstacle(&planner)? {
                Some(why) => Err(Blocked { mode: swap.mode, why }),
                None => Ok(swap),
            },
            Err(error) => Err(Blocked { mode, why: not_vendored(workspace, error)? }),
        })
    }

    fn new(planner: &Planner<'a>, mode: Mode) -> Result<Self> {
        let resolve = |plan: Plan| {
            let shadow = Shadow::new(planner.workspace, &plan.edits)?;
            let (lockfile, originals) = (shadow.resolve_making_room()?, planner.originals.clone());
            let repository = planner.repository.clone();
            Ok(Self { mode, plan, lockfile, repository, shadow, originals, reason: None })
        };
        let mut version = planner.stand_in_version();
        let local = planner.lacks_guard().then(|| planner.local(version.clone(), None));
        let mut swap = resolve(planner.plan(mode, local.transpose()?.as_ref())?)?;
        let unused = !swap.lockfile.unused_patches.is_empty();
        match (mode, swap.lockfile.release().map(|release| release.version.clone())) {
            (Mode::Patch, Some(release)) => {
                let packages = Packages::all(&swap.shadow)?;
                let excluding = requirements_excluding(&packages, &version);
                // Cargo has found a release that every requirement accepts: the stand-in poses as it.
                if excluding.iter().any(|it| it.range.matches(&release)) && planner.owns_patch() {
                    let mut all = packages.metadata.packages.iter();
                    let upstream = all.find(|it| it.name == "tokio" && it.version == release);
                    let local: Local = planner.local(release.clone(), upstream)?;
                    (version, swap) = (release, resolve(planner.plan(mode, Some(&local))?)?);
                } else if excluding.iter().any(|it| it.range.matches(&release)) {
                    return Ok(swap);
                }
                // A locked release wins over a patch, so it has to go.
                if swap.lockfile.release().is_some() {
                    swap.lockfile = swap.shadow.resolve_with_tokio(&version)?;
                }
            }
            // Nothing asks crates.io for tokio, so there is no use in adding the patch.
            (Mode::Patch, None) if unused && !planner.is_patched() => {
                swap = resolve(planner.plan(Mode::Rename, None)?)?;
            }
            (Mode::Rename, None) if unused => {
                planner.remove_patch(&mut swap.plan)?;
                swap = resolve(swap.plan)?;
            }
            _ => {}
        }
        Ok(swap)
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
        let packages = Packages::all(&self.shadow)?;
        let (workspace, renames) = (self.shadow.workspace, self.mode == Mode::Rename);
        let mut members =
            workspace.members.iter().filter(|it| renames || workspace.is_selected(it));
        Ok(members.find_map(|package| {
            let builds = package.runtimes().any(|need| need.is_for_build());
            let edges = if renames && builds { Edges::Anywhere } else { Edges::InTests };
            let graph = packages.graph(package, edges, &Platform::All, &Features::ALL);
            let reached =
                workspace.is_selected(package) || graph.find(|id| id.name == "tokaido").is_some();
            graph.chains_to_upstream().into_iter().next().filter(|_| reached)
        }))
    }

    /// What keeps the swap from being whole, if anything.
    fn obstacle(&self, planner: &Planner<'_>) -> Result<Option<Diagnostic>> {
        if !self.plan.obstacles.is_empty() {
            return Ok(Some(blocked(
                self.plan.obstacles.clone(),
                "move the code to tokio 1.x first",
            )));
        }
        if self.mode == Mode::Rename {
            let note = "tokaido lies in a folder that `workspace.members` lists, so cargo cannot exclude it";
            let help = "move it out of that folder, or use `--mode patch`";
            let stuck = planner.cannot_exclude_tokaido() && !self.plan.renamed.is_empty();
            return Ok(stuck.then(|| blocked(vec![note.to_owned()], help)));
        }
        let chain = self.chain_to_upstream()?;
        if chain.is_none() && self.lockfile.release().is_none() {
            return Ok(None);
        }
        let version = self.lockfile.stand_ins().next().map(|locked| locked.version.clone());
        let version = version.unwrap_or_else(|| planner.stand_in_version());
        let requirements = requirements_excluding(&Packages::all(&self.shadow)?, &version);
        if requirements.is_empty() {
            let notes = chain.map(|chain| format!("the patch does not reach {}", arrows(&chain)));
            return Ok(Some(blocked(
                notes.into_iter().collect(),
                "have that crate take tokio from crates.io",
            )));
        }
        let help = if planner.owns_patch() {
            "move to a release of that crate that takes tokio 1.x, or patch the crate"
        } else {
            "take the patch of tokio out of cargo's configuration, so that `apply` can write its own"
        };
        Ok(Some(blocked(requirements.into_iter().map(|it| it.words).collect(), help)))
    }

    /// How the manifest at `manifest` would name the tokaido that is swapped in.
    pub(crate) fn tokaido(&self, manifest: &Path) -> Address {
        self.repository.tokaido(manifest)
    }

    /// The new text of each file that the swap may change, the lockfile included.
    pub(crate) fn files(&self) -> Result<Edits> {
        let mut files = self.plan.edits.clone();
        files.insert(self.shadow.workspace.lockfile(), self.shadow.lockfile()?);
        Ok(files)
    }

    pub(crate) fn changes(&self) -> Result<Vec<Change>> {
        let manifests = self.plan.edits.iter().map(|(path, new)| Change {
            path: path.clone(),
            old: self.originals.get(path).cloned(),
            new: Some(new.clone()),
        });
        let mut changes: Vec<Change> = manifests.collect();
        let path = self.shadow.workspace.lockfile();
        // With no other change, the lockfile matters only if it keeps the patch out.
        let pinned = self.mode == Mode::Patch && Lockfile::read(&path)?.release().is_some();
        if pinned || !changes.is_empty() {
            let old = self.originals.get(&path).cloned();
            let new = Some(edit::with_endings_of(old.as_deref(), self.shadow.lockfile()?));
            changes.push(Change { path, old, new });
        }
        changes.retain(|change| change.old != change.new);
        Ok(changes)
    }

    /// A line for each thing that it does.
    pub(crate) fn steps(&self, moved: &[Move]) -> String {
        let mut text = String::new();
        for line in self.reason.iter().chain(&self.plan.steps) {
            let _ = writeln!(text, "{line}");
        }
        let lockfile = self.shadow.workspace.name(&self.shadow.workspace.lockfile());
        for Move { name, from, to } in moved {
            let _ = writeln!(text, "{lockfile}: `{name}` moves from {from} to {to}");
        }
        text
    }
}

fn blocked(notes: Vec<String>, help: &str) -> Diagnostic {
    Diagnostic::error(Code::Blocked, "tokaido cannot replace tokio here").notes(notes).help(help)
}

/// Explains `error` if it comes of vendored sources that lack what tokaido needs, or passes it on.
fn not_vendored(workspace: &Workspace, error: Error) -> Result<Diagnostic> {
    let Some(vendored) = &workspace.config.vendored else { return Err(error) };
    let lacks = ["no matching package", "failed to select a version for the requirement"];
    let lack = error.0.lines().find(|line| lacks.iter().any(|words| line.contains(words)));
    let Some(lack) = lack.map(|line| line.trim_start_matches("error: ").to_owned()) else {
        return Err(error);
    };
    // If the workspace does not resolve as it is, the fault is not tokaido's.
    Shadow::new(workspace, &Edits::new())?.resolve()?;
    let (folder, file) = (workspace.name(&vendored.folder), workspace.name(&vendored.file));
    let note =
        format!("the sources are vendored in `{folder}`, which lacks what tokaido needs: {lack}");
    let help = format!(
        "comment out `replace-with` in {file}, run `apply` again and then `cargo vendor {folder}`, \
         and put the line back, with any that `cargo vendor` adds"
    );
    Ok(blocked(vec![note], &help))
}
