//! tokaido's repository, and how a manifest names a package in it.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};

use semver::Version;
use toml_edit::Item;

use super::stand_in::StandIn;
use crate::cargo::{Cargo, Package, PackageExt, Probe};
use crate::edit::manifest::{Address, Entry, STAND_IN_FOLDER, inline_table};
use crate::edit::text::Text;
use crate::error::{Error, Result};
use crate::paths;
use crate::source::stand_in_at;

#[derive(Clone, Debug)]
pub(super) enum Repository {
    /// A folder, and whether a manifest names it by a relative path.
    Folder {
        path: PathBuf,
        relative: bool,
    },
    Git(Address),
}

impl PartialEq for Repository {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Folder { path: a, .. }, Self::Folder { path: b, .. }) => a == b,
            (Self::Git(a), Self::Git(b)) => a == b,
            _ => false,
        }
    }
}

impl Display for Repository {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder { path, .. } => path.display().fmt(f),
            Self::Git(address) => {
                let parts: Vec<&str> = address.iter().map(|(_, text)| text.as_str()).collect();
                f.write_str(&parts.join(" at "))
            }
        }
    }
}

pub(super) fn is_repository(folder: &Path) -> bool {
    stand_in_at(&folder.join(STAND_IN_FOLDER)).is_some()
}

impl Repository {
    pub(super) fn folder(path: PathBuf, relative: bool) -> Result<Self> {
        if !is_repository(&path) {
            return Err(Error(format!(
                "{} is not tokaido's repository: it has no stand-in at {STAND_IN_FOLDER}",
                path.display()
            )));
        }
        Ok(Self::Folder { path, relative })
    }

    pub(super) fn git(url: &str, rev: &str) -> Self {
        Self::Git(vec![("git", url.to_owned()), ("rev", rev.to_owned())])
    }

    /// The commit that `rev` names now, or else the newest. A branch or a tag could move later.
    pub(super) fn pinned(cargo: &Cargo, url: &str, rev: Option<&str>) -> Result<Self> {
        let fetched = |key: &'static str| {
            let choice = rev.map(|rev| (key, rev.to_owned()));
            fetch(cargo, &[("git", url.to_owned())].into_iter().chain(choice).collect())
        };
        // Cargo's `rev` takes a tag, but not the bare name of a branch.
        let package = match (fetched("rev"), rev) {
            (Err(error), Some(_)) => fetched("branch").map_err(|_| error)?,
            (outcome, _) => outcome?,
        };
        let commit = package.source.as_ref().and_then(|source| source.repr.rsplit_once('#'));
        let (_, commit) = commit.ok_or_else(|| Error(format!("cargo names no commit of {url}")))?;
        Ok(Self::git(
            url,
            rev.filter(|rev| rev.len() >= 7 && commit.starts_with(rev)).unwrap_or(commit),
        ))
    }

    /// The repository that `entry` of the manifest at `path` names.
    pub(super) fn of(entry: &Entry, manifest: &Text, path: &Path) -> Option<Self> {
        if let Some(written) = entry.text(manifest, "path") {
            let package = paths::normalize(&paths::folder(path).join(written));
            let root = package.ancestors().nth(Path::new(entry.folder).components().count())?;
            let relative = Path::new(written).is_relative();
            return Some(Self::Folder { path: root.into(), relative });
        }
        entry.text(manifest, "git")?;
        let keys = ["git", "branch", "tag", "rev"].into_iter();
        Some(Self::Git(
            keys.filter_map(|key| Some((key, entry.text(manifest, key)?.into()))).collect(),
        ))
    }

    /// How the manifest at `manifest` names tokaido.
    pub(super) fn tokaido(&self, manifest: &Path) -> Address {
        self.address("", manifest)
    }

    /// How it names the package in the repository's `folder`.
    pub(super) fn address(&self, folder: &str, manifest: &Path) -> Address {
        match self {
            Self::Git(address) => address.clone(),
            Self::Folder { path, relative } => {
                let package = paths::normalize(&path.join(folder));
                let base = if *relative { paths::folder(manifest) } else { Path::new("") };
                vec![("path", paths::relative(&package, base))]
            }
        }
    }

    /// A folder that holds its files. Cargo may have to fetch them.
    pub(super) fn checkout(&self, cargo: &Cargo) -> Result<PathBuf> {
        let path = match self {
            Self::Folder { path, .. } => path.clone(),
            Self::Git(address) => paths::normalize(&fetch(cargo, address)?.folder().join("../..")),
        };
        Self::folder(path.clone(), false).map(|_| path)
    }

    /// The version of its tokaido. One at a URL counts as of this tool's release.
    pub(super) fn release(&self) -> Option<Version> {
        let Self::Folder { path, .. } = self else { return env!("CARGO_PKG_VERSION").parse().ok() };
        let manifest = Text::parse(&paths::read(&path.join("Cargo.toml")).ok()?).ok()?;
        let routes = [&["package", "version"][..], &["workspace", "package", "version"]];
        routes.iter().find_map(|route| manifest.get(route).and_then(Item::as_str))?.parse().ok()
    }

    pub(super) fn stand_in(&self, cargo: &Cargo) -> Result<StandIn> {
        match self {
            Self::Folder { path, .. } => StandIn::read(&path.join(STAND_IN_FOLDER)),
            Self::Git(address) => {
                let package = fetch(cargo, address)?;
                Ok(StandIn { version: package.version, features: package.features, has_std: true })
            }
        }
    }
}

/// The stand-in at a URL.
fn fetch(cargo: &Cargo, address: &Address) -> Result<Package> {
    let entry = inline_table(address.iter().map(|(key, text)| (*key, text.as_str())));
    Probe::new(cargo)?.tokio(&entry)
}
