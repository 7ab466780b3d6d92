//! The edits to all of a workspace's manifests, for one mode.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use semver::Version;
use toml_edit::Item;

use super::existing::{has_local, in_use, manifests, own_stand_in, refuse_fork};
use super::origin::Origin;
use super::repository::Repository;
use super::stand_in::{self, StandIn};
use super::{Choice, Mode, Wishes};
use crate::cargo::{Dependency, DependencyExt, Package, PackageExt};
use crate::edit::manifest::{self, Address, Entry, STAND_IN_FOLDER};
use crate::edit::text::{Edit, Text};
use crate::error::{Error, Result};
use crate::shadow::Edits;
use crate::source::{GUARD, Sources, dependency_tables};
use crate::workspace::Workspace;
use crate::{gone, paths};

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) edits: Edits,
    /// The files that go.
    pub(super) removed: Vec<PathBuf>,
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
    pub(super) origin: Origin,
    /// The workspace's own stand-in, if the patch names one.
    pub(super) present: Option<StandIn>,
    pub(super) has_std: bool,
    /// The repository's stand-in. Cargo may have to fetch it, so it is read on first need.
    offered: OnceCell<StandIn>,
    /// Whether to add the guard.
    guards: bool,
    /// The members whose tests need std where the stand-in leaves it off.
    tested: Vec<String>,
    sources: Sources,
}

/// What one plan aims at.
#[derive(Clone, Copy)]
struct Goal<'a> {
    mode: Mode,
    /// The stand-in that the workspace is to have of its own, if any.
    local: Option<&'a StandIn>,
    /// The version of the stand-in that the patch is to name.
    version: Option<&'a Version>,
}

impl<'a> Planner<'a> {
    pub(super) fn new(workspace: &'a Workspace, choice: &Choice, wishes: &Wishes) -> Result<Self> {
        let sources = Sources::read(workspace)?;
        refuse_fork(workspace, &sources, choice)?;
        let present = own_stand_in(workspace, &sources)?;
        let mut originals = Edits::new();
        let own = stand_in::files(workspace).into_iter().filter(|_| present.is_some());
        for path in workspace.manifests().into_iter().chain(own).chain([workspace.lockfile()]) {
            originals.extend(paths::read_if_present(&path)?.map(|text| (path, text)));
        }
        let in_use = in_use(workspace, &sources, &originals)?;
        let mut needs = workspace.members.iter().flat_map(Package::runtimes);
        Ok(Self {
            workspace,
            originals,
            origin: Origin::choose(workspace, choice, wishes, in_use)?,
            has_std: !wishes.no_std && present.as_ref().is_none_or(|it| it.has_std),
            present,
            offered: OnceCell::new(),
            guards: wishes.guard && !needs.any(|need| need.features.iter().any(|it| it == GUARD)),
            tested: wishes.tested.clone(),
            sources,
        })
    }

    /// Whether a patch already names the stand-in. One that names anything else has been refused.
    pub(super) fn is_patched(&self) -> bool {
        self.sources.patch.is_some()
    }

    /// The first member that depends on tokaido beside tokio. After a rename it would have one
    /// package under two names, which cargo refuses.
    pub(super) fn member_with_both(&self) -> Option<&Package> {
        self.workspace.members.iter().find(|member| {
            let named =
                |name: &'static str| member.runtimes().filter(move |need| need.name == name);
            named("tokaido").any(|ours| named("tokio").any(|theirs| ours.key() != theirs.key()))
        })
    }

    /// Whether the patch is one that a plan can edit, and not one in cargo's configuration.
    pub(super) fn owns_patch(&self) -> bool {
        self.sources.patch.as_ref().is_none_or(|patch| patch.file == self.workspace.manifest())
    }

    pub(super) fn offered(&self) -> Result<&StandIn> {
        if let Some(offered) = self.offered.get() {
            return Ok(offered);
        }
        let mut offered = match &self.origin.copy {
            Some(copy) => StandIn::read(&copy.checkout.join(STAND_IN_FOLDER))?,
            None => self.origin.repository.stand_in(&self.workspace.cargo)?,
        };
        offered.version = self.version_in_use().unwrap_or(offered.version);
        Ok(self.offered.get_or_init(|| offered))
    }

    /// The version of the repository's stand-in under a patch that stays as it is, which may be locked
    /// to an older commit.
    fn version_in_use(&self) -> Option<Version> {
        let stays = !self.origin.moves && !has_local(self.workspace, &self.sources);
        self.sources.patched_to().filter(|_| stays || !self.owns_patch())
    }

    /// Whether the workspace's own stand-in has code of the user's.
    pub(super) fn has_edited_stand_in(&self) -> bool {
        let [_, library] = stand_in::files(self.workspace);
        self.originals.get(&library).is_some_and(|text| stand_in::is_edited(text))
    }

    /// The edits for `mode`. A patch names the stand-in `local`, or else the repository's.
    pub(super) fn plan(&self, mode: Mode, local: Option<&StandIn>) -> Result<Plan> {
        let version = match (mode, local, self.version_in_use()) {
            (Mode::Rename, ..) => None,
            (_, Some(local), _) => Some(local.version.clone()),
            (_, None, None) => Some(self.offered()?.version.clone()),
            (_, None, in_use) => in_use,
        };
        let goal = Goal { mode, local, version: version.as_ref() };
        let mut plan = Plan::default();
        let root = self.workspace.manifest();
        for (path, original) in manifests(&self.originals) {
            let mut manifest = Text::of_file(path, original)?;
            let failed = |cause| Error::file("edit", path, cause);
            for entry in manifest::entries(&manifest) {
                self.edit_entry(goal, path, &mut manifest, &entry, &mut plan).map_err(failed)?;
            }
            if mode == Mode::Patch {
                self.add_guard(path, &mut manifest, &mut plan).map_err(failed)?;
                self.keep_tests_on_std(path, &mut manifest, &mut plan)?;
            }
            if mode == Mode::Patch && *path == root && self.sources.patch.is_none() {
                plan.steps
                    .push("Cargo.toml: `patch.crates-io.tokio` names the stand-in".to_owned());
                manifest::add_patch(&mut manifest, &self.stand_in(goal, path)).map_err(failed)?;
            }
            plan.edits.insert(path.clone(), manifest.finish());
        }
        match local {
            Some(local) => self.write_stand_in(local, &mut plan)?,
            None if mode == Mode::Patch => self.remove_stand_in(&mut plan),
            None => {}
        }
        plan.edits.retain(|path, text| self.originals.get(path) != Some(text));
        if !plan.edits.is_empty() {
            self.exclude(local.is_some(), &mut plan)?;
        }
        Ok(plan)
    }

    fn write_stand_in(&self, local: &StandIn, plan: &mut Plan) -> Result<()> {
        let ([manifest, library], folder) = (stand_in::files(self.workspace), stand_in::FOLDER);
        let old = self.present.as_ref().filter(|old| old.has_std == local.has_std);
        if let Some(old) = old {
            let mut text = self.edited(plan, &manifest)?;
            local.update(old, &mut text).map_err(|cause| Error::file("edit", &manifest, cause))?;
            plan.edits.insert(manifest, text.finish());
        } else if self.has_edited_stand_in()
            || self.present.is_none() && (manifest.exists() || library.exists())
        {
            let folder = paths::folder(&manifest);
            return Err(Error::file("write", folder, "it holds something else; move that away"));
        } else {
            let text = local.manifest(&self.origin.repository.tokaido(&manifest));
            plan.edits.extend([(manifest, text), (library, local.library().to_owned())]);
        }
        if old.is_none_or(|old| old.version != local.version) {
            let platform = if local.has_std { "" } else { ", and leaves std off" };
            let version = &local.version;
            plan.steps
                .push(format!("{folder}: the stand-in answers to tokio {version} here{platform}"));
        }
        Ok(())
    }

    fn remove_stand_in(&self, plan: &mut Plan) {
        if self.present.is_some() && !self.has_edited_stand_in() {
            plan.removed = stand_in::files(self.workspace).into();
            plan.edits.retain(|path, _| !plan.removed.contains(path));
            plan.steps.push(format!("{}: it is no longer needed, and goes", stand_in::FOLDER));
        }
    }

    /// Tests run where there is std, and need the runtime. `cargo package` drops the entry, which has
    /// no version.
    fn keep_tests_on_std(&self, path: &Path, manifest: &mut Text, plan: &mut Plan) -> Result<()> {
        let member = self.workspace.members.iter().find(|member| member.manifest() == path);
        let Some(member) = member.filter(|it| self.tested.contains(&it.name)) else {
            return Ok(());
        };
        // A package must know one crate by one name.
        let is_in_the_way = |need: &Dependency| {
            need.name == "tokaido" && (need.is_for_tests() || need.key() != "tokaido")
        };
        if self.has_std || member.runtimes().any(is_in_the_way) {
            return Ok(());
        }
        let offered = &self.offered()?.features;
        let is_forwarded = |name: &&str| offered.get(*name).is_some_and(|it| !it.is_empty());
        let asked = member.runtimes().flat_map(|need| &need.features).map(String::as_str);
        let features = Vec::from_iter(asked.filter(is_forwarded).collect::<BTreeSet<_>>());
        manifest::add_for_tests(manifest, &self.origin.repository.tokaido(path), &features)
            .map_err(|cause| Error::file("edit", path, cause))?;
        let file = self.workspace.name(path);
        plan.steps.push(format!("{file}: `dev-dependencies.tokaido` keeps std on for the tests"));
        Ok(())
    }

    /// How the manifest at `path` names the stand-in.
    fn stand_in(&self, goal: Goal<'_>, path: &Path) -> Address {
        match goal.local {
            Some(_) => vec![("path", stand_in::FOLDER.to_owned())],
            None => self.origin.repository.address(STAND_IN_FOLDER, path),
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
        if !entry.is_tokio() || entry.is_patch() {
            let repository = &self.origin.repository;
            let moves = self.origin.moves || gone::folder_of(entry, manifest, path).is_some();
            let address =
                match (entry.is_patch_of_tokio(), has_local(self.workspace, &self.sources)) {
                    (true, true) if goal.local.is_some() || goal.mode == Mode::Rename => {
                        return Ok(());
                    }
                    (true, is_local) if is_local || goal.local.is_some() => {
                        self.stand_in(goal, path)
                    }
                    (false, _) if entry.is_tokio() => return Ok(()),
                    _ if moves => repository.address(entry.folder, path),
                    _ => return Ok(()),
                };
            if !entry.has_address(manifest, &address) {
                manifest::point_at(manifest, entry, &address)?;
                plan.steps.push(format!("{place} moves to `{}`", address[0].1));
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
            manifest::rename(manifest, entry, &self.origin.repository.tokaido(path))?;
            plan.steps.push(format!("{place} becomes tokaido"));
            let served = self.workspace.members.iter().filter(|it| self.serves(path, entry, it));
            plan.renamed
                .extend(served.map(|it| (it.manifest().to_owned(), entry.key().to_owned())));
        } else if let Some(version) = goal.version.filter(|_| !entry.is_elsewhere) {
            let widened = manifest::widen(manifest, entry, version)?;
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

    /// tokaido's folder, if it lies below the workspace's root. Cargo would take a dependency on it
    /// for a member, and then find two roots.
    fn tokaido_inside(&self) -> Option<&Path> {
        let Repository::Folder { path, .. } = &self.origin.repository else { return None };
        let is_member = self.workspace.members.iter().any(|member| member.folder() == path);
        (path.starts_with(&self.workspace.root) && !is_member).then_some(path)
    }

    /// The folders in this list of `[workspace]`.
    fn listed(&self, list: &str) -> Vec<PathBuf> {
        let Ok(manifest) = Text::parse(&self.originals[&self.workspace.manifest()]) else {
            return Vec::new();
        };
        let folders = manifest.get(&["workspace", list]).and_then(Item::as_array);
        let folders = folders.into_iter().flatten().filter_map(|it| it.as_str());
        folders.map(|folder| self.workspace.root.join(folder)).collect()
    }

    /// Whether that list names `folder`, or one above it.
    fn lists(&self, list: &str, folder: &Path) -> bool {
        self.listed(list).iter().any(|listed| folder.starts_with(listed))
    }

    /// Cargo excludes nothing below a folder that `members` lists, such as `"."`.
    pub(super) fn cannot_exclude_tokaido(&self) -> bool {
        self.tokaido_inside().is_some_and(|folder| self.lists("members", folder))
    }

    /// Keeps tokaido from becoming a member, and the workspace's own stand-in if it `has_one`.
    fn exclude(&self, has_one: bool, plan: &mut Plan) -> Result<()> {
        let (root, path) = (&self.workspace.root, self.workspace.manifest());
        let takes_all = self.listed("members").contains(&root.join("*"));
        let stand_in = Some(root.join(stand_in::FOLDER)).filter(|_| has_one && takes_all);
        for folder in self.tokaido_inside().into_iter().chain(stand_in.as_deref()) {
            let mut manifest = self.edited(plan, &path)?;
            let is_settled = self.lists("exclude", folder) || self.lists("members", folder);
            if manifest.get(&["workspace"]).is_some() && !is_settled {
                let name = self.workspace.name(folder);
                manifest::exclude(&mut manifest, &name)
                    .map_err(|cause| Error::file("edit", &path, cause))?;
                plan.steps.push(format!("Cargo.toml: `workspace.exclude` gets `{name}`"));
                plan.edits.insert(path.clone(), manifest.finish());
            }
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
            self.remove_stand_in(plan);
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
