//! Where tokaido's repository is, and how a manifest names a package in it.

use std::path::{Path, PathBuf};

use semver::Version;
use toml_edit::Item;

use super::Choice;
use super::stand_in::FeatureTable;
use crate::cargo::{Cargo, Probe};
use crate::edit::manifest::{Address, Entry, inline_table};
use crate::edit::text::Text;
use crate::error::{Error, Result};
use crate::paths;
use crate::source::{STAND_IN_VERSION, stand_in_at};

pub(super) const STAND_IN_FOLDER: &str = "compat/tokio";

#[derive(Clone, Debug)]
pub(super) enum Repository {
    /// A folder. One that was given as a relative path is written as one.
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

impl Repository {
    /// The one on the command line, else the one already `in_use`, else the one that this tool
    /// was built from.
    pub(super) fn choose(options: &Choice, in_use: Option<Self>) -> Result<Self> {
        if let Some(url) = &options.git {
            let rev = options.rev.iter().map(|rev| ("rev", rev.clone()));
            return Ok(Self::Git([("git", url.clone())].into_iter().chain(rev).collect()));
        }
        if let Some(given) = &options.path {
            let path = paths::absolute(given)?;
            return match stand_in_at(&path.join(STAND_IN_FOLDER)) {
                Some(_) => Ok(Self::Folder { path, relative: given.is_relative() }),
                None => Err(Error(format!(
                    "{} is not tokaido's repository: it has no stand-in at {STAND_IN_FOLDER}",
                    path.display()
                ))),
            };
        }
        let built_from = paths::folder(Path::new(env!("CARGO_MANIFEST_DIR")));
        // A checkout in cargo's own cache may be gone tomorrow.
        let lasts = !built_from.join(".cargo-ok").exists()
            && stand_in_at(&built_from.join(STAND_IN_FOLDER)).is_some();
        let built_from = lasts.then(|| Self::Folder { path: built_from.into(), relative: false });
        let missing =
            || Error("say where tokaido's repository is, with `--path` or `--git`".into());
        in_use.or(built_from).ok_or_else(missing)
    }

    /// The repository that `entry` of the manifest at `path` names: a tokaido, or the stand-in.
    pub(super) fn of(entry: &Entry, manifest: &Text, path: &Path) -> Option<Self> {
        if let Some(written) = entry.text(manifest, "path") {
            let package = paths::normalize(&paths::folder(path).join(written));
            let root = package.ancestors().nth(if entry.is_tokaido { 0 } else { 2 })?;
            return Some(Self::Folder {
                path: root.into(),
                relative: Path::new(written).is_relative(),
            });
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

    pub(super) fn stand_in(&self, manifest: &Path) -> Address {
        self.address(STAND_IN_FOLDER, manifest)
    }

    pub(super) fn stand_in_version(&self) -> Version {
        match self {
            Self::Folder { path, .. } => stand_in_at(&path.join(STAND_IN_FOLDER)),
            Self::Git(_) => None,
        }
        .unwrap_or(STAND_IN_VERSION)
    }

    /// The features of its stand-in.
    pub(super) fn stand_in_features(&self, cargo: &Cargo) -> Result<FeatureTable> {
        match self {
            Self::Folder { path, .. } => {
                let path = path.join(STAND_IN_FOLDER).join("Cargo.toml");
                let manifest = paths::toml(&path, &paths::read(&path)?)?;
                let table = manifest.get("features").and_then(Item::as_table_like);
                let features = table.into_iter().flat_map(|it| it.iter()).map(|(name, entries)| {
                    let entries = entries.as_array().into_iter().flatten();
                    (
                        name.to_owned(),
                        entries.filter_map(|it| Some(it.as_str()?.to_owned())).collect(),
                    )
                });
                Ok(features.collect())
            }
            Self::Git(address) => {
                let entry = inline_table(address.iter().map(|(key, text)| (*key, text.as_str())));
                Ok(Probe::new(cargo)?.tokio(&entry)?.features)
            }
        }
    }

    fn address(&self, folder: &str, manifest: &Path) -> Address {
        match self {
            Self::Git(address) => address.clone(),
            Self::Folder { path, relative } => {
                let package = paths::normalize(&path.join(folder));
                let base = if *relative { paths::folder(manifest) } else { Path::new("") };
                vec![("path", paths::relative(&package, base))]
            }
        }
    }
}
