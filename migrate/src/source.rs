//! Whose tokio a dependency is, told from manifests and the lockfile, without resolving.

use std::path::{Path, PathBuf};

use semver::Version;
use serde::Serialize;
use toml_edit::{Document, Item, TableLike};

use crate::cargo::Dependency;
use crate::diagnostic::Location;
use crate::error::Result;
use crate::lockfile::Lockfile;
use crate::workspace::Workspace;
use crate::{gone, paths};

/// The version of the stand-in, which is above any release of tokio.
pub(crate) const STAND_IN_VERSION: Version = Version::new(1, 999, 0);

/// The release of tokio whose API and fixes tokaido has.
pub(crate) const FOLLOWED: Version = Version::new(1, 55, 1);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Runtime {
    Upstream,
    StandIn,
    Tokaido,
}

/// The feature that only the stand-in has. Whoever asks for it cannot get upstream.
pub(crate) const GUARD: &str = "tokaido";

/// An entry of `[patch]`.
#[derive(Clone, Debug)]
pub(crate) struct Patch {
    /// The manifest or the cargo configuration that holds it.
    pub(crate) file: PathBuf,
    pub(crate) registry: String,
    pub(crate) key: String,
    package: String,
    pub(crate) path: Option<PathBuf>,
    pub(crate) git: Option<String>,
}

impl Patch {
    pub(crate) fn new(
        file: PathBuf,
        registry: &str,
        key: &str,
        entry: &Item,
        path: Option<PathBuf>,
    ) -> Self {
        let git = entry.get("git").and_then(Item::as_str).map(str::to_owned);
        let package = package_of(key, entry).to_owned();
        Self { file, registry: registry.to_owned(), key: key.to_owned(), package, path, git }
    }

    /// What it puts in tokio's place, if that is not the stand-in.
    pub(crate) fn stranger(&self) -> String {
        match self.path.as_ref().filter(|path| !path.join("Cargo.toml").exists()) {
            Some(path) => format!("{}, which is gone", path.display()),
            None => "a fork".to_owned(),
        }
    }

    fn is_of_tokio(&self) -> bool {
        self.package == "tokio" && patches_crates_io(&["patch", &self.registry])
    }
}

/// What decides where a workspace's tokio comes from.
#[derive(Debug)]
pub(crate) struct Sources {
    /// The patch of crates.io's tokio.
    pub(crate) patch: Option<Patch>,
    pub(crate) lockfile: Lockfile,
}

impl Sources {
    pub(crate) fn read(workspace: &Workspace) -> Result<Self> {
        let lockfile = Lockfile::read(&workspace.lockfile())?;
        Ok(Self { patch: find_patch(workspace)?, lockfile })
    }

    pub(crate) fn of(&self, dependency: &Dependency) -> Runtime {
        let git = dependency.source.as_ref().and_then(|source| source.repr.strip_prefix("git+"));
        let stand_in = if dependency.name == "tokaido" {
            return Runtime::Tokaido;
        } else if let Some(path) = &dependency.path {
            stand_in_at(path.as_ref()).is_some()
        } else if let Some(url) = git.and_then(|git| git.split('?').next()) {
            self.stand_in_from(url).is_some()
        } else {
            self.patch_in_force().is_some_and(|version| dependency.req.matches(&version))
        };
        if stand_in { Runtime::StandIn } else { Runtime::Upstream }
    }

    /// The version of the stand-in, if the patch names it.
    pub(crate) fn patched_to(&self) -> Option<Version> {
        match self.patch.as_ref()? {
            Patch { path: Some(path), .. } if gone::was_stand_in(path) => Some(STAND_IN_VERSION),
            Patch { path: Some(path), .. } => stand_in_at(path),
            Patch { git: Some(url), .. } => self.stand_in_from(url),
            _ => None,
        }
    }

    /// The same, unless the lockfile holds on to another release and so leaves the patch unused.
    pub(crate) fn patch_in_force(&self) -> Option<Version> {
        let pinned = self.lockfile.release().map(|release| &release.version);
        self.patched_to().filter(|version| pinned.is_none_or(|pinned| pinned == version))
    }

    fn stand_in_from(&self, url: &str) -> Option<Version> {
        if let Some(locked) = self.lockfile.stand_ins().find(|locked| locked.is_from_git(url)) {
            return Some(locked.version.clone());
        }
        // Until cargo has fetched the repository, its name is all that there is to go by.
        let is_fork = self.lockfile.upstream().any(|locked| locked.is_from_git(url));
        (!is_fork && url.contains("tokaido")).then_some(STAND_IN_VERSION)
    }
}

/// The version of the package in `folder`, if it is the stand-in: a tokio made of tokaido.
pub(crate) fn stand_in_at(folder: &Path) -> Option<Version> {
    let path = folder.join("Cargo.toml");
    let manifest = paths::toml(&path, &paths::read(&path).ok()?).ok()?;
    let mut needs = manifest.get("dependencies")?.as_table_like()?.iter();
    needs.find(|(key, entry)| package_of(key, entry) == "tokaido")?;
    let version = manifest.get("package")?.get("version")?.as_str();
    Some(version.and_then(|version| version.parse().ok()).unwrap_or(STAND_IN_VERSION))
}

/// The package that the dependency `entry` under `key` names.
pub(crate) fn package_of<'a>(key: &'a str, entry: &'a Item) -> &'a str {
    entry.get("package").and_then(Item::as_str).unwrap_or(key)
}

/// Each dependency table of a manifest, `[patch]` included, with the keys that lead to it.
pub(crate) fn dependency_tables(manifest: &Item) -> Vec<(Vec<&str>, &dyn TableLike)> {
    const KINDS: [&str; 5] = [
        "dependencies",
        "dev-dependencies",
        "dev_dependencies",
        "build-dependencies",
        "build_dependencies",
    ];
    let keys_of = |name: &str| {
        let table = manifest.get(name).and_then(Item::as_table_like);
        table.into_iter().flat_map(|table| table.iter().map(|(key, _)| key))
    };
    let mut routes = vec![vec!["workspace", "dependencies"]];
    routes.extend(KINDS.map(|kind| vec![kind]));
    routes.extend(keys_of("target").flat_map(|cfg| KINDS.map(|kind| vec!["target", cfg, kind])));
    routes.extend(keys_of("patch").map(|registry| vec!["patch", registry]));
    let follow = |route: &[&str]| route.iter().try_fold(manifest, |item, key| item.get(key));
    let tables =
        routes.into_iter().map(|route| (follow(&route).and_then(Item::as_table_like), route));
    tables.filter_map(|(table, route)| Some((route, table?))).collect()
}

/// Whether `route` leads to the table that patches crates.io.
pub(crate) fn patches_crates_io(route: &[&str]) -> bool {
    matches!(route, ["patch", registry] if registry.contains("crates-io") || registry.contains("crates.io"))
}

/// A patch in cargo's configuration wins over the manifest's.
fn find_patch(workspace: &Workspace) -> Result<Option<Patch>> {
    let file = workspace.manifest();
    let manifest = paths::toml(&file, &paths::read(&file)?)?;
    let mut patches = workspace.config.patches.clone();
    for (route, table) in dependency_tables(manifest.as_item()) {
        let ["patch", registry] = route[..] else { continue };
        patches.extend(table.iter().map(|(key, entry)| {
            let path = entry.get("path").and_then(Item::as_str);
            let path = path.map(|path| paths::normalize(&workspace.root.join(path)));
            Patch::new(file.clone(), registry, key, entry, path)
        }));
    }
    Ok(patches.into_iter().find(Patch::is_of_tokio))
}

/// Where `file` declares `key`, in the first table whose route is `wanted`.
pub(crate) fn locate(
    workspace: &Workspace,
    file: &Path,
    key: &str,
    wanted: impl Fn(&[&str]) -> bool,
) -> Location {
    let name = workspace.name(file);
    let find = || {
        let text = paths::read(file).ok()?;
        let text = text.trim_start_matches('\u{feff}');
        let document = Document::parse(text).ok()?;
        let tables = dependency_tables(document.as_item());
        let mut tables = tables.iter().filter(|(route, _)| wanted(route));
        let span = tables.find_map(|(_, table)| table.key(key)?.span())?;
        Some(Location::offset(name.clone(), text, span.start))
    };
    find().unwrap_or_else(|| Location::file(name.clone()))
}

/// Whether `route` leads to a package's normal dependencies.
pub(crate) fn lists_normal_dependencies(route: &[&str]) -> bool {
    matches!(route, ["dependencies"] | ["target", _, "dependencies"])
}
