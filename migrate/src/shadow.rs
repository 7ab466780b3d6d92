//! A throwaway copy of a workspace's manifests and lockfile, for cargo to resolve.
//!
//! Cargo rewrites the lockfile whenever it resolves. Letting it loose on a copy means that `audit`
//! cannot disturb a workspace even if it is killed, and that `apply` knows the whole outcome
//! before it writes a byte. The copy keeps the real layout below a temporary folder, with empty
//! files for the targets. Path dependencies outside the workspace stay where they are.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, MAIN_SEPARATOR_STR, Path, PathBuf};

use semver::Version;
use tempfile::TempDir;
use toml_edit::{Array, DocumentMut, Item, value};

use crate::cargo::Metadata;
use crate::error::{Error, Result};
use crate::lockfile::{self, Lockfile};
use crate::paths;
use crate::source::dependency_tables;
use crate::workspace::Workspace;

/// New contents for some manifests.
pub(crate) type Edits = BTreeMap<PathBuf, String>;

#[derive(Debug)]
pub(crate) struct Shadow<'a> {
    pub(crate) workspace: &'a Workspace,
    folder: TempDir,
}

impl<'a> Shadow<'a> {
    /// Copies `workspace` as it would be after `edits`.
    pub(crate) fn new(workspace: &'a Workspace, edits: &Edits) -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("tokaido-migrate-").tempdir();
        let folder =
            folder.map_err(|cause| Error::file("write in", &std::env::temp_dir(), cause))?;
        let shadow = Self { workspace, folder };

        let copied = manifests_to_copy(workspace, edits)?;
        for (path, manifest) in &copied {
            let mut manifest = manifest.clone();
            for (route, target) in path_dependencies(path, &manifest) {
                let stays = !copied.contains_key(&target);
                let target = if stays { target } else { shadow.path(&target) };
                let entry = route.iter().fold(manifest.as_item_mut(), |item, key| &mut item[key]);
                entry["path"] = value(paths::folder(&target).display().to_string());
            }
            if *path == workspace.manifest() {
                list_members(workspace, &mut manifest);
            }
            for source in sources(workspace, path) {
                shadow.write(&source, "")?;
            }
            shadow.write(path, &manifest.to_string())?;
        }
        if let Some(lockfile) = paths::read_if_present(&workspace.lockfile())? {
            shadow.write(&workspace.lockfile(), &lockfile)?;
        }
        Ok(shadow)
    }

    /// Where the copy of the absolute path `real` is.
    pub(crate) fn path(&self, real: &Path) -> PathBuf {
        let real = paths::normalize(real);
        let names = real.components().filter(|part| matches!(part, Component::Normal(_)));
        self.folder.path().join(names.collect::<PathBuf>())
    }

    /// `text` from cargo, with the real paths in place of the copy's.
    pub(crate) fn reveal(&self, text: &str) -> String {
        let top = self.workspace.root.ancestors().last().unwrap_or(Path::new(""));
        let copy = self.folder.path().display().to_string() + MAIN_SEPARATOR_STR;
        text.replace(&copy, &top.display().to_string())
    }

    /// Runs cargo on the copy of `manifest`, with the real workspace's configuration.
    pub(crate) fn cargo(&self, manifest: &Path, arguments: &[&str]) -> Result<String> {
        match self.workspace.cargo.run(&self.path(manifest), arguments) {
            Ok(output) => Ok(self.reveal(&output)),
            Err(error) => Err(Error(self.reveal(&error.0))),
        }
    }

    /// Every package that any feature or platform needs. Cargo may have to fetch them.
    pub(crate) fn metadata(&self) -> Result<Metadata> {
        let manifest = self.path(&self.workspace.manifest());
        let metadata = self.workspace.cargo.metadata(&manifest, &["--all-features"]);
        metadata.map_err(|error| Error(self.reveal(&error.0)))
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
            let path = &member.manifest_path;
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
        self.cargo(&self.workspace.manifest(), &[&["update"], what].concat())?;

        Lockfile::read(&self.path(&self.workspace.lockfile()))
    }

    fn write(&self, real: &Path, text: &str) -> Result<()> {
        let path = self.path(real);
        fs::create_dir_all(paths::folder(&path))
            .and_then(|()| fs::write(&path, text))
            .map_err(|cause| Error::file("write", &path, cause))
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
    for path in ws.manifests() {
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
fn path_dependencies(path: &Path, manifest: &DocumentMut) -> Vec<(Vec<String>, PathBuf)> {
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
        let members = workspace.members.iter().map(|member| workspace.name(member.folder()));
        table.insert("members", value(members.collect::<Array>()));
        table.remove("default-members");
    }
}

/// The source files that cargo must find to accept the package of `manifest`.
fn sources(workspace: &Workspace, manifest: &Path) -> Vec<PathBuf> {
    match workspace.members.iter().find(|member| member.manifest_path == manifest) {
        Some(member) => member.targets.iter().map(|target| target.src_path.clone()).collect(),
        None => {
            let usual = ["src/lib.rs", "build.rs"].map(|name| paths::folder(manifest).join(name));
            usual.into_iter().filter(|path| path.is_file()).collect()
        }
    }
}
