//! A throwaway copy of a workspace's manifests and lockfile, for cargo to resolve.
//!
//! Cargo rewrites the lockfile whenever it resolves. Letting it loose on a copy means that `audit`
//! cannot disturb a workspace even if it is killed, and that `apply` knows the whole outcome
//! before it writes a byte. The copy keeps the real layout below a temporary folder, with empty
//! files for the targets. Path dependencies outside the workspace stay where they are.
//!
//! `try` and `compare` build in such a copy, which then has the project's other files too.

mod git;
mod sources;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};
use std::process::Command;

use semver::Version;
use tempfile::TempDir;
use toml_edit::{Array, DocumentMut, Item, Key, value};

use crate::cargo::{self, Cargo, Metadata, PackageExt};
use crate::error::{Error, Result};
use crate::lockfile::{self, Lockfile};
use crate::paths;
use crate::source::{GUARD, dependency_tables, package_of};
use crate::workspace::Workspace;

/// New contents for some files.
pub(crate) type Edits = BTreeMap<PathBuf, String>;

#[derive(Debug)]
pub(crate) struct Shadow<'a> {
    pub(crate) workspace: &'a Workspace,
    folder: PathBuf,
    /// It has the real workspace's configuration, with each path into the workspace redirected.
    cargo: Cargo,
    /// Removes the folder in the end. A copy with sources stays, for a look after the run.
    temporary: Option<TempDir>,
}

impl<'a> Shadow<'a> {
    /// Copies the manifests and the lockfile of `workspace`, as they would be after `edits`.
    pub(crate) fn new(workspace: &'a Workspace, edits: &Edits) -> Result<Self> {
        let temporary = paths::temporary_folder()?;
        let (folder, cargo) = (temporary.path().to_owned(), workspace.cargo.clone());
        Self { workspace, folder, cargo, temporary: Some(temporary) }.fill(edits)
    }

    /// Copies all its files, in place of what `folder` holds.
    pub(crate) fn with_sources(
        workspace: &'a Workspace,
        edits: &Edits,
        folder: PathBuf,
    ) -> Result<Self> {
        if folder.exists() {
            fs::remove_dir_all(&folder).map_err(|cause| Error::file("remove", &folder, cause))?;
        }
        Self { workspace, folder, cargo: workspace.cargo.clone(), temporary: None }.fill(edits)
    }

    fn fill(mut self, edits: &Edits) -> Result<Self> {
        let workspace = self.workspace;
        let copied = manifests_to_copy(workspace, edits)?;
        let lockfile = workspace.lockfile();
        let mut files = edits.clone();
        if let (false, Some(text)) =
            (files.contains_key(&lockfile), paths::read_if_present(&lockfile)?)
        {
            files.insert(lockfile.clone(), text);
        }
        for (path, manifest) in &copied {
            let mut manifest = manifest.clone();
            for (route, target) in path_dependencies(path, &manifest) {
                let stays = !copied.contains_key(&target);
                let target = if stays { target } else { self.path(&target) };
                let entry = route.iter().fold(manifest.as_item_mut(), |item, key| &mut item[key]);
                entry["path"] = value(paths::folder(&target).display().to_string());
            }
            if *path == workspace.manifest() {
                list_members(workspace, &mut manifest);
            }
            drop_guard(&mut manifest);
            files.insert(path.clone(), manifest.to_string());
        }
        if self.temporary.is_some() {
            let targets = copied.keys().flat_map(|manifest| targets(workspace, manifest));
            files.extend(targets.map(|path| (path, String::new())));
        } else {
            sources::copy(&self, &files.keys().chain([&lockfile]).collect::<Vec<_>>())?;
        }
        files.iter().try_for_each(|(path, text)| self.write(path, text))?;

        self.cargo = self.cargo.clone().with_lockfile(&self.path(&lockfile));
        for patch in &workspace.config.patches {
            let member = patch.path.iter().find(|it| copied.contains_key(&it.join("Cargo.toml")));
            if let Some(member) = member {
                let key =
                    format!("patch.{}.{}.path", Key::new(&patch.registry), Key::new(&patch.key));
                self.cargo = self.cargo.clone().with_path(&key, &self.path(member));
            }
        }
        // Through such a variable, tests find the top of their project.
        for (name, real) in &workspace.config.path_variables {
            let is_to_come = real.starts_with(&workspace.root) && !real.exists();
            if self.temporary.is_none() && (is_to_come || self.path(real).exists()) {
                let key = format!("env.{}.value", Key::new(name));
                self.cargo = self.cargo.clone().with_path(&key, &self.path(real));
            }
        }
        Ok(self)
    }

    /// Where the copy of the absolute path `real` is.
    pub(crate) fn path(&self, real: &Path) -> PathBuf {
        let real = paths::normalize(real);
        let names = real.components().filter(|part| matches!(part, Component::Normal(_)));
        self.folder.join(names.collect::<PathBuf>())
    }

    /// `text` from cargo, with the real paths in place of the copy's.
    pub(crate) fn reveal(&self, text: &str) -> String {
        let top = self.workspace.root.ancestors().last().unwrap_or(Path::new(""));
        let copy = self.folder.display().to_string() + MAIN_SEPARATOR_STR;
        text.replace(&copy, &top.display().to_string())
    }

    /// The command line for cargo on the copy.
    pub(crate) fn command(&self, arguments: &[&str]) -> Command {
        self.cargo.command(&self.path(&self.workspace.manifest()), arguments)
    }

    /// The answer of `cargo metadata` for the copy, with the real paths.
    pub(crate) fn metadata(&self, flags: &[&str]) -> Result<Metadata> {
        let metadata = self.cargo.metadata(&self.path(&self.workspace.manifest()), flags);
        let mut metadata = metadata.map_err(|error| Error(self.reveal(&error.0)))?;
        cargo::map_paths(&mut metadata, |path| self.reveal(path));
        Ok(metadata)
    }

    /// The text of the copy's lockfile.
    pub(crate) fn lockfile(&self) -> Result<String> {
        paths::read(&self.path(&self.workspace.lockfile()))
    }

    /// Brings the copy's lockfile up to date as a build would, moving no version that still fits.
    pub(crate) fn resolve(&self) -> Result<Lockfile> {
        self.update(&["--workspace"])
    }

    /// The same, but a locked version that is too old for a new dependency moves too.
    pub(crate) fn resolve_making_room(&self) -> Result<Lockfile> {
        self.resolve().or_else(|error| {
            let path = self.workspace.lockfile();
            let Some(text) = paths::read_if_present(&self.path(&path))? else { return Err(error) };
            self.write(&path, &lockfile::with_umbrella(&path, &text)?)?;
            self.update(&["--package", lockfile::UMBRELLA])
        })
    }

    /// Resolves with tokio at exactly `version`. Merely unlocking tokio is not enough: cargo would
    /// sooner take an older release of it than move the locked versions of what tokaido needs.
    pub(crate) fn resolve_with_tokio(&self, version: &Version) -> Result<Lockfile> {
        if let Some(member) = self.workspace.members.first() {
            let path = member.manifest();
            let plain = paths::read(&self.path(path))?;
            let mut pinned = paths::toml(path, &plain)?;
            let pin = &mut pinned["target"]["cfg(any())"]["build-dependencies"]["pinned-tokio"];
            pin["package"] = value("tokio");
            pin["version"] = value(format!("={version}"));
            self.write(path, &pinned.to_string())?;
            self.resolve_making_room()?;
            self.write(path, &plain)?;
        }
        self.resolve()
    }

    fn update(&self, what: &[&str]) -> Result<Lockfile> {
        let manifest = self.path(&self.workspace.manifest());
        let updated = self.cargo.run(&manifest, &[&["update"], what].concat());
        updated.map_err(|error| Error(self.reveal(&error.0)))?;
        Lockfile::read(&self.path(&self.workspace.lockfile()))
    }

    fn write(&self, real: &Path, text: &str) -> Result<()> {
        let path = self.path(real);
        paths::write(&path, text)?;
        sources::keep_time(real, &path).map_err(|cause| Error::file("write", &path, cause))
    }
}

/// The workspace's manifests, and those of the outside packages that lead back to it: left in
/// place, they would bring in the real members beside the copies.
fn manifests_to_copy(ws: &Workspace, edits: &Edits) -> Result<BTreeMap<PathBuf, DocumentMut>> {
    let read = |path: &Path| match edits.get(path) {
        Some(text) => paths::toml(path, text),
        None => paths::toml(path, &paths::read(path)?),
    };
    let mut copied = BTreeMap::new();
    let edited = edits.keys().filter(|path| path.ends_with("Cargo.toml")).cloned();
    for path in ws.manifests().into_iter().chain(edited) {
        let manifest = read(&path)?;
        copied.insert(path, manifest);
    }

    let needs = |path: &Path, manifest: &DocumentMut| -> Vec<PathBuf> {
        let inherits = manifest.get("workspace").is_none();
        let above = paths::folder(path).ancestors().skip(1).map(|folder| folder.join("Cargo.toml"));
        let mut roots = above.filter(|root| read(root).is_ok_and(|m| m.contains_key("workspace")));
        let root = if inherits { roots.next() } else { None };
        path_dependencies(path, manifest)
            .into_iter()
            .map(|(_, target)| target)
            .chain(root)
            .collect()
    };
    let mut outside: BTreeMap<PathBuf, (DocumentMut, Vec<PathBuf>)> = BTreeMap::new();
    let direct = copied.iter().flat_map(|(path, manifest)| path_dependencies(path, manifest));
    let mut queue: Vec<PathBuf> = direct.map(|(_, target)| target).collect();
    queue.extend(
        ws.config.patches.iter().filter_map(|it| Some(it.path.as_ref()?.join("Cargo.toml"))),
    );
    while let Some(path) = queue.pop() {
        if copied.contains_key(&path) || outside.contains_key(&path) {
            continue;
        }
        // Cargo explains a manifest that is missing or broken, if it needs it at all.
        let Ok(manifest) = read(&path) else { continue };
        let needed = needs(&path, &manifest);
        queue.extend(needed.iter().cloned());
        outside.insert(path, (manifest, needed));
    }

    // A copied package inherits from a copy of its own workspace's root, so that comes along.
    let mut wanted: Vec<PathBuf> = Vec::new();
    loop {
        let leads_back = |needed: &[PathBuf]| needed.iter().any(|path| copied.contains_key(path));
        let next =
            outside.iter().find(|(path, (_, needed))| leads_back(needed) || wanted.contains(path));
        let Some(path) = next.map(|(path, _)| path.clone()) else { return Ok(copied) };
        if let Some((manifest, needed)) = outside.remove(&path) {
            wanted.extend(needed.into_iter().filter(|root| path.starts_with(paths::folder(root))));
            copied.insert(path, manifest);
        }
    }
}

/// Each entry with a `path`: the keys that lead to it, and the manifest that it names.
pub(crate) fn path_dependencies(
    path: &Path,
    manifest: &DocumentMut,
) -> Vec<(Vec<String>, PathBuf)> {
    let mut found = Vec::new();
    let replace = manifest.get("replace").and_then(Item::as_table_like);
    let replace = replace.map(|table| (vec!["replace"], table));
    for (route, table) in dependency_tables(manifest.as_item()).into_iter().chain(replace) {
        for (key, entry) in table.iter() {
            if let Some(target) = entry.get("path").and_then(Item::as_str) {
                let route = route.iter().chain([&key]).map(|key| (*key).to_owned()).collect();
                let target = paths::folder(path).join(target).join("Cargo.toml");
                found.push((route, paths::normalize(&target)));
            }
        }
    }
    found
}

/// Names the members outright: a pattern or an absolute path may not match in the copy.
fn list_members(workspace: &Workspace, manifest: &mut DocumentMut) {
    if let Some(table) = manifest.get_mut("workspace").and_then(Item::as_table_like_mut) {
        // The root's package is one anyway, and cargo excludes nothing below a folder in this list.
        let below = workspace.members.iter().filter(|member| member.folder() != workspace.root);
        let members = below.map(|member| workspace.name(member.folder()));
        table.insert("members", value(members.collect::<Array>()));
        table.remove("default-members");
    }
}

/// With the guard, cargo would refuse a tree that falls back to upstream, and so could not show why
/// it does. The lockfile is the same without it.
fn drop_guard(manifest: &mut DocumentMut) {
    let mut routes: Vec<Vec<String>> = Vec::new();
    for (route, table) in dependency_tables(manifest.as_item()) {
        let lists_features = |entry: &Item| entry.get("features").is_some();
        let tokios =
            table.iter().filter(|(key, it)| package_of(key, it) == "tokio" && lists_features(it));
        routes.extend(
            tokios.map(|(key, _)| route.iter().chain([&key]).map(|&it| it.into()).collect()),
        );
    }
    for route in routes {
        let entry = route.iter().fold(manifest.as_item_mut(), |item, key| &mut item[key]);
        if let Some(features) = entry["features"].as_array_mut() {
            features.retain(|feature| feature.as_str() != Some(GUARD));
        }
    }
}

/// The source files that cargo must find to accept the package of `manifest`.
fn targets(workspace: &Workspace, manifest: &Path) -> Vec<PathBuf> {
    match workspace.members.iter().find(|member| member.manifest_path == manifest) {
        Some(member) => {
            member.targets.iter().map(|target| target.src_path.clone().into()).collect()
        }
        None => {
            let usual = ["src/lib.rs", "build.rs"].map(|name| paths::folder(manifest).join(name));
            usual.into_iter().filter(|path| path.is_file()).collect()
        }
    }
}
