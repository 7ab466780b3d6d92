//! The edits to all of a workspace's manifests, for one mode.

use std::path::{Path, PathBuf};

use semver::Version;
use toml_edit::Item;

use super::repository::Repository;
use super::stand_in::{self, Local};
use super::{Choice, Mode};
use crate::cargo::{Dependency, DependencyExt, Package, PackageExt};
use crate::edit::manifest::{self, Address, Entry};
use crate::edit::text::{Edit, Text};
use crate::error::{Error, Result};
use crate::paths;
use crate::shadow::Edits;
use crate::source::{GUARD, Sources, dependency_tables, stand_in_at};
use crate::workspace::Workspace;

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) edits: Edits,
    /// Each change, in words.
    pub(super) steps: Vec<String>,
    /// The workspace's own requirements that tokaido cannot meet, in words.
    pub(super) obstacles: Vec<String>,
    /// Each renamed dependency: the manifest that has or inherits it, and its key.
    pub(super) renamed: Vec<(PathBuf, String)>,
    /// The manifest that gets the guard.
    pub(super) guarded: Option<PathBuf>,
}

pub(super) struct Planner<'a> {
    pub(super) workspace: &'a Workspace,
    /// Each manifest, the lockfile and the workspace's own stand-in, as they were read.
    pub(super) originals: Edits,
    pub(super) repository: Repository,
    /// Whether the command line names the repository, so that entries for another one move to it.
    moves: bool,
    /// Whether to add the guard.
    guards: bool,
    sources: Sources,
}

/// What one plan aims at.
#[derive(Clone, Copy)]
struct Goal<'a> {
    mode: Mode,
    /// The stand-in to write into the workspace, if any.
    local: Option<&'a Local>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(workspace: &'a Workspace, choice: &Choice, guard: bool) -> Result<Self> {
        let sources = Sources::read(workspace)?;
        let mut originals = Edits::new();
        let others = stand_in::files(workspace).into_iter().chain([workspace.lockfile()]);
        for path in workspace.manifests().into_iter().chain(others) {
            originals.extend(paths::read_if_present(&path)?.map(|text| (path, text)));
        }
        let mut in_use = None;
        for (path, text) in manifests(&originals) {
            let manifest = Text::of_file(path, text)?;
            let is_stand_in = sources.patched_to().is_some() && !has_local(workspace, &sources);
            let entries = manifest::entries(&manifest);
            let mut named =
                entries.iter().filter(|it| it.is_tokaido || it.is_patch_of_tokio() && is_stand_in);
            in_use = in_use.or_else(|| named.find_map(|it| Repository::of(it, &manifest, path)));
        }
        let mut needs = workspace.members.iter().flat_map(Package::runtimes);
        let planner = Self {
            workspace,
            originals,
            repository: Repository::choose(choice, in_use)?,
            moves: choice.path.is_some() || choice.git.is_some(),
            guards: guard && !needs.any(|need| need.features.iter().any(|it| it == GUARD)),
            sources,
        };
        planner.refuse_fork()?;
        Ok(planner)
    }

    /// The user's own tokio has changes that a swap would silently lose.
    fn refuse_fork(&self) -> Result<()> {
        let root = self.workspace.manifest();
        let manifest = Text::of_file(&root, &self.originals[&root])?;
        let replaced = manifest.get(&["replace"]).and_then(Item::as_table_like);
        let is_tokio = |(id, _): (&str, &Item)| id.split([':', '@']).next() == Some("tokio");
        let file = match &self.sources.patch {
            Some(patch) if !self.is_patched() => &patch.file,
            _ if replaced.is_some_and(|table| table.iter().any(is_tokio)) => &root,
            _ => return Ok(()),
        };
        Err(Error(format!(
            "{} already patches tokio with something other than tokaido, and a swap would lose that \
             fork's changes; if you can do without them, remove that entry first",
            self.workspace.name(file)
        )))
    }

    /// Whether a patch already names the stand-in.
    pub(super) fn is_patched(&self) -> bool {
        let git = self.sources.patch.as_ref().and_then(|patch| patch.git.as_ref());
        let same_url =
            matches!(&self.repository, Repository::Git(address) if git == Some(&address[0].1));
        self.sources.patched_to().is_some() || same_url
    }

    /// Whether the patch is one that a plan can edit, and not one in cargo's configuration.
    pub(super) fn owns_patch(&self) -> bool {
        self.sources.patch.as_ref().is_none_or(|patch| patch.file == self.workspace.manifest())
    }

    /// The version that the stand-in has, unless a plan gives it another.
    pub(super) fn stand_in_version(&self) -> Version {
        let stays = has_local(self.workspace, &self.sources) || !self.moves || !self.owns_patch();
        let in_use = self.sources.patched_to().filter(|_| stays);
        in_use.unwrap_or_else(|| self.repository.stand_in_version())
    }

    /// Whether the guard is wanted, and the repository is from before its stand-in had that feature.
    pub(super) fn lacks_guard(&self) -> bool {
        let features = || self.repository.stand_in_features(&self.workspace.cargo);
        self.guards
            && !has_local(self.workspace, &self.sources)
            && features().is_ok_and(|features| !features.contains_key(GUARD))
    }

    /// A stand-in of this `version`. A feature that only `upstream` has turns nothing on.
    pub(super) fn local(&self, version: Version, upstream: Option<&Package>) -> Result<Local> {
        let folder = self.workspace.root.join(stand_in::FOLDER);
        if folder.exists() && stand_in_at(&folder).is_none() {
            return Err(Error::file("write", &folder, "it holds something else; move that away"));
        }
        let mut features = self.repository.stand_in_features(&self.workspace.cargo)?;
        let newer = upstream.into_iter().flat_map(|package| package.features.keys().cloned());
        for name in newer.chain([GUARD.to_owned()]) {
            features.entry(name).or_default();
        }
        Ok(Local { version, features })
    }

    pub(super) fn plan(&self, mode: Mode, local: Option<&Local>) -> Result<Plan> {
        let (mut plan, goal) = (Plan::default(), Goal { mode, local });
        let root = self.workspace.manifest();
        for (path, original) in manifests(&self.originals) {
            let mut manifest = Text::of_file(path, original)?;
            let failed = |cause| Error::file("edit", path, cause);
            for entry in manifest::entries(&manifest) {
                self.edit_entry(goal, path, &mut manifest, &entry, &mut plan).map_err(failed)?;
            }
            if mode == Mode::Patch {
                self.add_guard(path, &mut manifest, &mut plan).map_err(failed)?;
            }
            if mode == Mode::Patch && *path == root && self.sources.patch.is_none() {
                plan.steps
                    .push("Cargo.toml: `patch.crates-io.tokio` names the stand-in".to_owned());
                manifest::add_patch(&mut manifest, &self.stand_in(goal, path)).map_err(failed)?;
            }
            plan.edits.insert(path.clone(), manifest.finish());
        }
        if let Some(local) = local {
            let [manifest, library] = stand_in::files(self.workspace);
            let (folder, version) = (stand_in::FOLDER, &local.version);
            plan.steps.push(format!("{folder}: the stand-in answers to tokio {version} here"));
            plan.edits
                .insert(manifest.clone(), local.manifest(&self.repository.tokaido(&manifest)));
            plan.edits.insert(library, stand_in::LIBRARY.to_owned());
        }
        plan.edits.retain(|path, text| self.originals.get(path) != Some(text));
        if !plan.edits.is_empty() {
            self.exclude_tokaido(&mut plan)?;
        }
        Ok(plan)
    }

    /// How the manifest at `path` names the stand-in.
    fn stand_in(&self, goal: Goal<'_>, path: &Path) -> Address {
        match goal.local {
            Some(_) => vec![("path", stand_in::FOLDER.to_owned())],
            None => self.repository.stand_in(path),
        }
    }

    fn edit_entry(
        &self,
        goal: Goal<'_>,
        path: &Path,
        manifest: &mut Text,
        entry: &Entry,
        plan: &mut Plan,
    ) -> Edit {
        let place = format!("{}: `{}`", self.workspace.name(path), entry.route().join("."));
        if entry.is_tokaido || entry.is_patch() {
            let is_other = Repository::of(entry, manifest, path).as_ref() != Some(&self.repository);
            let follows = entry.is_patch_of_tokio() && !has_local(self.workspace, &self.sources);
            if follows && goal.local.is_some() {
                manifest::point_at(manifest, entry, &self.stand_in(goal, path))?;
                plan.steps.push(format!("{place} moves to `{}`", stand_in::FOLDER));
            } else if (entry.is_tokaido || follows) && self.moves && is_other {
                let address = if follows { Repository::stand_in } else { Repository::tokaido };
                manifest::point_at(manifest, entry, &address(&self.repository, path))?;
                plan.steps.push(format!("{place} moves to the given repository"));
            }
            return Ok(());
        }
        let selected = self.is_selected(path, entry);
        let requirement = manifest::requirement(manifest, entry).1;
        if let Some(other) = requirement.filter(|it| manifest::is_for_another_major(it)) {
            let words = format!("{place} requires tokio `{other}`, and tokaido replaces 1.x");
            plan.obstacles.extend(selected.then_some(words));
        } else if goal.mode == Mode::Rename && entry.is_guard(manifest) {
            manifest.remove_whole(&entry.route(), |_| false)?;
            plan.steps.push(format!("{place}, the guard, goes"));
        } else if (goal.mode == Mode::Rename || entry.is_elsewhere) && selected {
            manifest::rename(manifest, entry, &self.repository.tokaido(path))?;
            plan.steps.push(format!("{place} becomes tokaido"));
            let served = self.workspace.members.iter().filter(|it| self.serves(path, entry, it));
            plan.renamed
                .extend(served.map(|it| (it.manifest().to_owned(), entry.key().to_owned())));
        } else if goal.mode == Mode::Patch && !entry.is_elsewhere {
            let version =
                goal.local.map_or_else(|| self.stand_in_version(), |it| it.version.clone());
            let widened = manifest::widen(manifest, entry, &version)?;
            plan.steps.extend(
                widened.map(|(old, new)| format!("{place} widens from `{old}` to `{new}`")),
            );
        }
        Ok(())
    }

    /// A lockfile has one tokio 1.x, so one member's guard serves all. It would keep that member
    /// from being published, so it goes to one that is not, if there is any.
    fn add_guard(&self, path: &Path, manifest: &mut Text, plan: &mut Plan) -> Edit {
        let members = self.workspace.members.iter();
        let host = members.min_by_key(|it| (it.is_publishable(), it.is_library()));
        let Some(host) = host.filter(|it| self.guards && it.manifest_path == path) else {
            return Ok(());
        };
        // A package must know one crate by one name.
        let is_released = |need: &&Dependency| need.name == "tokio" && need.is_from_registry();
        let is_taken = host.dependencies.iter().any(|need| need.key() == "tokio");
        let own = host.dependencies.iter().find(is_released).map(Dependency::key);
        manifest::add_guard(
            manifest,
            own.unwrap_or(if is_taken { "tokaido-guard" } else { "tokio" }),
        )?;
        let file = self.workspace.name(path);
        plan.steps.push(format!(
            "{file}: the guard asks for the feature `{GUARD}`, which upstream lacks"
        ));
        plan.guarded = Some(path.to_owned());
        Ok(())
    }

    /// tokaido's folder from the workspace's root, if it lies below that. Cargo would take a
    /// dependency on it for a member, and then find two roots.
    fn tokaido_inside(&self) -> Option<&Path> {
        let Repository::Folder { path, .. } = &self.repository else { return None };
        let is_member = self.workspace.members.iter().any(|member| member.folder() == path);
        path.strip_prefix(&self.workspace.root).ok().filter(|_| !is_member)
    }

    /// Whether this list of `[workspace]` names tokaido's folder, or one above it.
    fn lists_tokaido(&self, list: &str) -> bool {
        let (Some(inside), root) = (self.tokaido_inside(), &self.workspace.root) else {
            return false;
        };
        let Ok(manifest) = Text::parse(&self.originals[&self.workspace.manifest()]) else {
            return false;
        };
        let folders = manifest.get(&["workspace", list]).and_then(Item::as_array);
        let mut folders = folders.into_iter().flatten().filter_map(|it| it.as_str());
        folders.any(|folder| root.join(inside).starts_with(root.join(folder)))
    }

    /// Cargo excludes nothing below a folder that `members` lists, such as `"."`.
    pub(super) fn cannot_exclude_tokaido(&self) -> bool {
        self.lists_tokaido("members")
    }

    fn exclude_tokaido(&self, plan: &mut Plan) -> Result<()> {
        let path = self.workspace.manifest();
        let mut manifest = self.edited(plan, &path)?;
        let is_needed = manifest.get(&["workspace"]).is_some()
            && !self.lists_tokaido("exclude")
            && !self.cannot_exclude_tokaido();
        if let Some(inside) = self.tokaido_inside().filter(|_| is_needed) {
            let folder = self.workspace.name(&self.workspace.root.join(inside));
            manifest::exclude(&mut manifest, &folder)
                .map_err(|cause| Error::file("edit", &path, cause))?;
            plan.steps.push(format!("Cargo.toml: `workspace.exclude` gets `{folder}`"));
            plan.edits.insert(path, manifest.finish());
        }
        Ok(())
    }

    /// Drops the patch, which a rename has left without use.
    pub(super) fn remove_patch(&self, plan: &mut Plan) -> Result<()> {
        let path = self.workspace.manifest();
        let mut manifest = self.edited(plan, &path)?;
        let entry = manifest::entries(&manifest).into_iter().find(Entry::is_patch_of_tokio);
        // If it is not in this manifest, it stays, and the audit says to remove it.
        if entry.is_some_and(|entry| manifest.remove_whole(&entry.route(), |_| false).is_ok()) {
            plan.steps.push("Cargo.toml: the patch of tokio, now unused, goes".to_owned());
            plan.edits.insert(path, manifest.finish());
        }
        Ok(())
    }

    fn edited(&self, plan: &Plan, path: &Path) -> Result<Text> {
        Text::of_file(path, plan.edits.get(path).unwrap_or(&self.originals[path]))
    }

    /// Whether an entry serves a selected package. A shared one may serve others as well.
    fn is_selected(&self, path: &Path, entry: &Entry) -> bool {
        let workspace = self.workspace;
        entry.is_shared() && workspace.members.iter().all(|member| workspace.is_selected(member))
            || workspace.selected().any(|member| self.serves(path, entry, member))
    }

    /// Whether `entry` of the manifest at `path` is one that `member` has, or inherits.
    fn serves(&self, path: &Path, entry: &Entry, member: &Package) -> bool {
        if !entry.is_shared() {
            return member.manifest_path == path;
        }
        Text::parse(&self.originals[member.manifest()]).is_ok_and(|manifest| {
            let tables = dependency_tables(manifest.root());
            tables.iter().any(|(_, table)| {
                table.get(entry.key()).is_some_and(|it| it.get("workspace").is_some())
            })
        })
    }
}

fn manifests(files: &Edits) -> impl Iterator<Item = (&PathBuf, &String)> {
    files.iter().filter(|(path, _)| path.ends_with("Cargo.toml"))
}

/// Whether the patch names a stand-in of the workspace's own.
fn has_local(workspace: &Workspace, sources: &Sources) -> bool {
    let folder = workspace.root.join(stand_in::FOLDER);
    sources.patch.as_ref().is_some_and(|patch| patch.path.as_ref() == Some(&folder))
}
