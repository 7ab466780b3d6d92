//! What a `Cargo.lock` says of tokio and tokaido.

use std::path::Path;

use semver::Version;
use serde::Serialize;
use toml_edit::{Array, Item, Table, value};

use crate::cargo::{is_registry, is_runtime};
use crate::edit::Change;
use crate::error::Result;
use crate::paths;
use crate::workspace::Workspace;

#[derive(Debug, Default)]
pub(crate) struct Lockfile {
    /// The packages named `tokio` or `tokaido`.
    runtimes: Vec<Locked>,
    /// The patches of tokio that cargo did not use.
    pub(crate) unused_patches: Vec<Locked>,
}

#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Locked {
    name: String,
    pub(crate) version: Version,
    /// Nothing for a path.
    pub(crate) source: Option<String>,
    needs_tokaido: bool,
}

impl Locked {
    fn read(table: &Table) -> Option<Self> {
        let text = |key: &str| table.get(key).and_then(Item::as_str);
        let name = text("name").filter(|name| is_runtime(name))?.to_owned();
        let mut needs = table.get("dependencies").and_then(Item::as_array).into_iter().flatten();
        let needs_tokaido =
            needs.any(|need| need.as_str().and_then(|id| id.split(' ').next()) == Some("tokaido"));
        let source = text("source").map(str::to_owned);
        Some(Self { name, version: text("version")?.parse().ok()?, source, needs_tokaido })
    }

    pub(crate) fn is_from_registry(&self) -> bool {
        self.source.as_deref().is_some_and(is_registry)
    }

    pub(crate) fn is_from_git(&self, url: &str) -> bool {
        let locked = self.source.as_deref().and_then(|source| source.strip_prefix("git+"));
        locked.is_some_and(|locked| locked.split(['?', '#']).next() == Some(url))
    }
}

impl Lockfile {
    /// Reads the lockfile at `path`. A missing one locks nothing.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::parse(path, &paths::read_if_present(path)?.unwrap_or_default())
    }

    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self> {
        let document = paths::toml(path, text)?;
        let list = |item: Option<&Item>| -> Vec<Locked> {
            let tables = item.and_then(Item::as_array_of_tables);
            tables.into_iter().flatten().filter_map(Locked::read).collect()
        };
        let mut unused_patches = list(document.get("patch").and_then(|patch| patch.get("unused")));
        unused_patches.retain(|patch| patch.name == "tokio");
        Ok(Self { runtimes: list(document.get("package")), unused_patches })
    }

    pub(crate) fn has_runtimes_of(&self, other: &Self) -> bool {
        self.runtimes == other.runtimes
    }

    /// Each tokio that is not the stand-in: a release, or a fork of one.
    pub(crate) fn upstream(&self) -> impl Iterator<Item = &Locked> {
        self.runtimes.iter().filter(|locked| locked.name == "tokio" && !locked.needs_tokaido)
    }

    /// The release of tokio 1.x that is locked: the one that the stand-in should replace.
    pub(crate) fn release(&self) -> Option<&Locked> {
        self.upstream().find(|locked| locked.version.major == 1 && locked.is_from_registry())
    }

    pub(crate) fn stand_ins(&self) -> impl Iterator<Item = &Locked> {
        self.runtimes.iter().filter(|locked| locked.name == "tokio" && locked.needs_tokaido)
    }

    pub(crate) fn tokaidos(&self) -> impl Iterator<Item = &Locked> {
        self.runtimes.iter().filter(|locked| locked.name == "tokaido")
    }
}

/// A locked package whose version changes.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Move {
    pub(crate) name: String,
    pub(crate) from: Version,
    pub(crate) to: Version,
}

impl Move {
    pub(crate) fn is_downgrade(&self) -> bool {
        self.to < self.from && series(&self.to) == series(&self.from)
    }
}

/// A line for each move.
pub(crate) fn listing(workspace: &Workspace, moved: &[Move]) -> String {
    let lockfile = workspace.name(&workspace.lockfile());
    let line = |Move { name, from, to }: &Move| {
        format!("{lockfile}: `{name}` moves from {from} to {to}\n")
    };
    moved.iter().map(line).collect()
}

/// The versions that `changes` move in the lockfile at `path`, other than the runtime's own.
pub(crate) fn moves(path: &Path, changes: &[Change]) -> Result<Vec<Move>> {
    let versions = |text: &Option<String>| -> Result<Vec<(String, Version)>> {
        let document = paths::toml(path, text.as_deref().unwrap_or_default())?;
        let packages = document.get("package").and_then(Item::as_array_of_tables);
        let each = packages.into_iter().flatten().filter_map(|package| {
            let text = |key: &str| package.get(key).and_then(Item::as_str);
            Some((text("name")?.to_owned(), text("version")?.parse().ok()?))
        });
        Ok(each.filter(|(name, _)| !is_runtime(name)).collect())
    };
    let Some(change) = changes.iter().find(|change| change.path == path) else {
        return Ok(Vec::new());
    };
    let (old, new) = (versions(&change.old)?, versions(&change.new)?);
    let moves = old.iter().filter(|gone| !new.contains(gone)).filter_map(|(name, from)| {
        let come = new.iter().filter(|come| come.0 == *name && !old.contains(come));
        let (_, to) = come.min_by_key(|(_, to)| series(to) != series(from))?;
        Some(Move { name: name.clone(), from: from.clone(), to: to.clone() })
    });
    Ok(moves.collect())
}

/// What the versions that are compatible with `version` have in common.
pub(crate) fn series(version: &Version) -> [u64; 3] {
    match (version.major, version.minor) {
        (0, 0) => [0, 0, version.patch],
        (0, minor) => [0, minor, 0],
        (major, _) => [major, 0, 0],
    }
}

/// The name of the package that [`with_umbrella`] adds.
pub(crate) const UMBRELLA: &str = "tokaido-migrate-umbrella";

/// The lockfile `text`, with one more package, which needs every release in it.
///
/// Cargo has no flag for "move only what must move". But to update one package is to turn the locks
/// on all that it needs into preferences. Nothing needs the umbrella, so that update also drops it.
pub(crate) fn with_umbrella(path: &Path, text: &str) -> Result<String> {
    let mut document = paths::toml(path, text)?;
    if let Some(packages) = document.get_mut("package").and_then(Item::as_array_of_tables_mut) {
        let releases = packages.iter().filter_map(|package| {
            let text = |key: &str| package.get(key).and_then(Item::as_str);
            let source = text("source").filter(|source| is_registry(source))?;
            Some(format!("{} {} ({source})", text("name")?, text("version")?))
        });
        let mut umbrella = Table::new();
        umbrella["name"] = value(UMBRELLA);
        umbrella["version"] = value("0.0.0");
        umbrella["source"] = value("registry+https://github.com/rust-lang/crates.io-index");
        umbrella["dependencies"] = value(releases.collect::<Array>());
        packages.push(umbrella);
    }
    Ok(document.to_string())
}
