//! Finds the edits that put a workspace on tokaido, by trying them on a copy.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::path::Path;

use semver::Version;

use super::copy::{self, Copy};
use super::plan::{Plan, Planner};
use super::repository::Repository;
use super::stand_in::StandIn;
use super::{Choice, Mode, Wishes};
use crate::audit::patch::{features_asked, requirements_excluding};
use crate::cargo::{DependencyExt, Features, PackageExt};
use crate::diagnostic::{Code, Diagnostic};
use crate::edit::manifest::Address;
use crate::edit::{self, Change};
use crate::error::{Error, Result};
use crate::gone;
use crate::graph::{Chain, Edges, Packages, Platform, arrows};
use crate::lockfile::{self, Lockfile, Move};
use crate::shadow::{Edits, Shadow};
use crate::source::Sources;
use crate::workspace::Workspace;

/// A plan, resolved on a copy of the workspace.
pub(crate) struct Swap<'a> {
    pub(crate) mode: Mode,
    pub(super) plan: Plan,
    pub(super) shadow: Shadow<'a>,
    pub(super) lockfile: Lockfile,
    pub(super) repository: Repository,
    /// What the workspace's copy of tokaido is to hold, if the plan names that.
    copy: Option<Copy>,
    /// The files as they were when the plan was made.
    originals: Edits,
    /// What was decided for the user, and why.
    remarks: Vec<String>,
}

pub(crate) struct Blocked {
    pub(crate) mode: Mode,
    pub(crate) why: Diagnostic,
}

impl<'a> Swap<'a> {
    pub(crate) fn find(
        workspace: &'a Workspace,
        choice: &Choice,
        wishes: &Wishes,
    ) -> Result<std::result::Result<Self, Blocked>> {
        let patch_only = [(wishes.guard, "--guard"), (wishes.no_std, "--no-std")];
        if let Some((_, flag)) = patch_only.iter().find(|(is_given, _)| *is_given)
            && choice.mode == Some(Mode::Rename)
        {
            return Err(Error(format!("`{flag}` needs the patch, so it excludes `--mode rename`")));
        }
        let planner = match Planner::new(workspace, choice, wishes) {
            Ok(planner) => planner,
            Err(error) => {
                let mode = choice.mode.unwrap_or(Mode::Patch);
                return Ok(Err(Blocked { mode, why: not_vendored(workspace, error)? }));
            }
        };
        let patches = wishes.guard
            || !planner.has_std
            || planner.is_patched()
            || planner.cannot_exclude_tokaido()
            || planner.member_with_both().is_some();
        let mode = choice.mode.unwrap_or(if patches { Mode::Patch } else { Mode::Rename });
        if let Some(member) = planner.member_with_both()
            && mode == Mode::Rename
            && workspace.is_selected(member)
        {
            let note = format!(
                "`{}` depends on tokaido too, and cannot have it under two names",
                member.name
            );
            return Ok(Err(Blocked { mode, why: blocked(vec![note], "use `--mode patch`") }));
        }
        let swap = match mode {
            Mode::Patch => Self::by_patch(&planner),
            Mode::Rename => Self::by_rename(&planner).and_then(|swap| {
                let chain = if choice.mode.is_none() { swap.chain_to_upstream()? } else { None };
                let Some(chain) = chain else { return Ok(swap) };
                let mut swap = Self::by_patch(&planner)?;
                swap.remarks
                    .push(format!("A rename would leave upstream tokio in: {}", arrows(&chain)));
                Ok(swap)
            }),
        };
        Ok(match swap {
            Ok(swap) => match swap.obstacle(&planner)? {
                Some(why) => Err(Blocked { mode: swap.mode, why }),
                None => Ok(swap),
            },
            Err(error)
                if planner.cannot_exclude_tokaido()
                    && error.0.contains("multiple workspace roots") =>
            {
                Err(Blocked { mode, why: not_excluded() })
            }
            Err(error) => Err(Blocked { mode, why: not_vendored(workspace, error)? }),
        })
    }

    fn resolved(planner: &Planner<'a>, mode: Mode, plan: Plan) -> Result<Self> {
        let (workspace, origin) = (planner.workspace, &planner.origin);
        let mut edits = plan.edits.clone();
        let is_named = copy::is_named(workspace, &after(&planner.originals, &plan))?;
        let copy = origin.copy.clone().filter(|_| is_named);
        edits.extend(copy.iter().flat_map(|copy| copy.outline.clone()));
        let shadow = Shadow::new(workspace, &edits)?;
        let is_used = is_named || !plan.edits.is_empty();
        Ok(Self {
            mode,
            lockfile: shadow.resolve_making_room()?,
            shadow,
            repository: origin.repository.clone(),
            remarks: Vec::from_iter(origin.remark.clone().filter(|_| is_used)),
            copy,
            plan,
            originals: planner.originals.clone(),
        })
    }

    fn by_rename(planner: &Planner<'a>) -> Result<Self> {
        let mut swap = Self::resolved(planner, Mode::Rename, planner.plan(Mode::Rename, None)?)?;
        if swap.lockfile.release().is_none() && !swap.lockfile.unused_patches.is_empty() {
            planner.remove_patch(&mut swap.plan)?;
            swap = Self::resolved(planner, Mode::Rename, swap.plan)?;
        }
        Ok(swap)
    }

    /// Tries the stand-in that the workspace has or would usually get. The tree that comes of that
    /// shows which one it needs.
    fn by_patch(planner: &Planner<'a>) -> Result<Self> {
        let with = |local: Option<&StandIn>| {
            Self::resolved(planner, Mode::Patch, planner.plan(Mode::Patch, local)?)
        };
        let mut local = match &planner.present {
            Some(present) if present.has_std == planner.has_std => Some(present.clone()),
            _ if planner.has_std || !planner.owns_patch() => None,
            _ => Some(
                planner
                    .offered()
                    .map(|it| it.adapted(it.version.clone(), BTreeSet::new(), false))?,
            ),
        };
        let mut swap = with(local.as_ref())?;
        let own = || swap.lockfile.stand_ins().next().filter(|_| local.is_some());
        let Some(locked) = swap.lockfile.release().or_else(own).map(|it| it.version.clone()) else {
            // If nothing asks crates.io for tokio, there is no use in adding the patch.
            let is_idle = !swap.lockfile.unused_patches.is_empty() && !planner.is_patched();
            return if is_idle { Self::by_rename(planner) } else { Ok(swap) };
        };
        let needed = needed_stand_in(planner, &Packages::all(&swap.shadow)?, locked)?;
        if !planner.owns_patch() && needed.is_some() {
            return Ok(swap);
        } else if needed != local {
            local = needed;
            swap = with(local.as_ref())?;
        }
        // A locked release wins over a patch, so it has to go.
        if swap.lockfile.release().is_some() {
            let version = &local.as_ref().unwrap_or(planner.offered()?).version;
            swap.lockfile = swap.shadow.resolve_with_tokio(version)?;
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
            let stuck = planner.cannot_exclude_tokaido() && !self.plan.renamed.is_empty();
            return Ok(stuck.then(not_excluded));
        }
        let chain = self.chain_to_upstream()?;
        if chain.is_none() && self.lockfile.release().is_none() {
            return Ok(None);
        }
        let version = self.lockfile.stand_ins().next().map(|locked| locked.version.clone());
        let version = version.unwrap_or(planner.offered()?.version.clone());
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

    /// What to write, and a warning if a copy of tokaido is left behind.
    pub(super) fn changes(&self) -> Result<(Vec<Change>, Option<Diagnostic>)> {
        let workspace = self.shadow.workspace;
        let written = self.plan.edits.iter().map(|(path, new)| (path, Some(new.clone())));
        let manifests =
            written.chain(self.plan.removed.iter().map(|path| (path, None))).map(|(path, new)| {
                Change { path: path.clone(), old: self.originals.get(path).cloned(), new }
            });
        let (of_copy, warning) = match &self.copy {
            Some(copy) => (copy.changes.clone(), None),
            None if copy::is_named(workspace, &after(&self.originals, &self.plan))? => {
                (Vec::new(), None)
            }
            None => copy::removal(workspace)?,
        };
        let mut changes: Vec<Change> = manifests.chain(of_copy).collect();
        let path = self.shadow.workspace.lockfile();
        // With no other change, the lockfile matters only if it has another tokio or tokaido.
        let locked = Lockfile::read(&path)?;
        if !changes.is_empty()
            || self.originals.contains_key(&path) && !locked.has_runtimes_of(&self.lockfile)
        {
            let old = self.originals.get(&path).cloned();
            let new = Some(edit::with_endings_of(old.as_deref(), self.shadow.lockfile()?));
            changes.push(Change { path, old, new });
        }
        changes.retain(|change| change.old != change.new);
        Ok((changes, warning))
    }

    /// A line for each thing that it does.
    pub(crate) fn steps(&self, moved: &[Move]) -> String {
        let mut text = String::new();
        let copied = self.copy.iter().filter(|copy| !copy.changes.is_empty()).map(|copy| {
            let (folder, checkout) = (copy::FOLDER, copy.checkout.display());
            format!("{folder}: a copy of tokaido, from {checkout}, lets every clone build")
        });
        for line in self.remarks.iter().cloned().chain(copied).chain(self.plan.steps.clone()) {
            let _ = writeln!(text, "{line}");
        }
        text + &lockfile::listing(self.shadow.workspace, moved)
    }
}

/// `originals`, as they are after `plan`.
fn after(originals: &Edits, plan: &Plan) -> Edits {
    let mut files = originals.clone();
    files.extend(plan.edits.clone());
    files.retain(|path, _| !plan.removed.contains(path));
    files
}

/// The stand-in that `packages` need, unless the repository's will do. Cargo has found that every
/// requirement on tokio 1.x accepts the version `locked`.
fn needed_stand_in(
    planner: &Planner<'_>,
    packages: &Packages,
    locked: Version,
) -> Result<Option<StandIn>> {
    let offered = planner.offered()?;
    let excluding = requirements_excluding(packages, &offered.version);
    let is_pinned = excluding.iter().any(|it| it.range.matches(&locked));
    let version = if is_pinned { locked } else { offered.version.clone() };
    let mut newer = features_asked(packages);
    newer.retain(|name| !offered.features.contains_key(name));
    let needed = offered.adapted(version, newer, planner.has_std);
    Ok((needed != *offered || planner.has_edited_stand_in()).then_some(needed))
}

fn blocked(notes: Vec<String>, help: &str) -> Diagnostic {
    Diagnostic::error(Code::Blocked, "tokaido cannot replace tokio here").notes(notes).help(help)
}

fn not_excluded() -> Diagnostic {
    let note =
        "tokaido lies in a folder that `workspace.members` lists, so cargo cannot exclude it";
    let help = "take `\".\"` out of that list, since the root's package is a member anyway; or take tokaido \
                from elsewhere, with `--git` or `--path`";
    blocked(vec![note.to_owned()], help)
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
    if gone::find(workspace, &Sources::read(workspace)?)?.is_empty() {
        Shadow::new(workspace, &Edits::new())?.resolve()?;
    }
    let (folder, file) = (workspace.name(&vendored.folder), workspace.name(&vendored.file));
    let note =
        format!("the sources are vendored in `{folder}`, which lacks what tokaido needs: {lack}");
    let help = format!(
        "comment out `replace-with` in {file}, run `apply` again and then `cargo vendor {folder}`, \
         and put the line back, with any that `cargo vendor` adds"
    );
    Ok(blocked(vec![note], &help))
}
