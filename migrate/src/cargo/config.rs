//! The parts of cargo's configuration that decide what it resolves.
//!
//! `cargo-config2` finds the files. It knows nothing of `[patch]`, `[resolver]` and `include`, so
//! the values are looked up here.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, TableLike};

use super::{Cargo, Probe};
use crate::error::{Error, Result};
use crate::paths;
use crate::source::Patch;

/// Cargo follows `include` from release 1.94 on.
const FIRST_WITH_INCLUDE: u64 = 94;

#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub(crate) patches: Vec<Patch>,
    /// The lockfile, if it is not beside the root manifest.
    pub(crate) lockfile: Option<PathBuf>,
    /// The platforms that cargo builds for by default. None means the host.
    pub(crate) targets: Vec<String>,
    pub(crate) vendored: Option<Vendored>,
    /// Each entry of `[env]` that is a path from its file, by its name.
    pub(crate) path_variables: Vec<(String, PathBuf)>,
}

/// A folder that takes the place of crates.io.
#[derive(Clone, Debug)]
pub(crate) struct Vendored {
    pub(crate) folder: PathBuf,
    /// The file that has the `replace-with`.
    pub(crate) file: PathBuf,
}

impl Config {
    pub(crate) fn of(cargo: &Cargo) -> Result<Self> {
        let mut files = Vec::new();
        for path in cargo_config2::Walk::new(&cargo.folder) {
            File::read(path, cargo, &mut files)?;
        }
        let get = |route: &[&str]| files.iter().find_map(|file| Some((file, file.get(route)?)));
        let path = |route: &[&str]| get(route).and_then(|(file, value)| file.resolve(value));

        let lockfile = env::var_os("CARGO_RESOLVER_LOCKFILE_PATH")
            .map(|path| paths::normalize(&cargo.folder.join(path)))
            .or_else(|| path(&["resolver", "lockfile-path"]));
        let lockfile = match lockfile {
            Some(path) if Probe::new(cargo)?.lockfile_can_move()? => Some(path),
            _ => None,
        };

        let targets = match (env::var("CARGO_BUILD_TARGET"), get(&["build", "target"])) {
            (Ok(target), _) => vec![target],
            (_, Some((_, Item::Value(toml_edit::Value::Array(list))))) => {
                list.iter().filter_map(|it| Some(it.as_str()?.to_owned())).collect()
            }
            (_, one) => {
                one.and_then(|(_, it)| it.as_str()).map(str::to_owned).into_iter().collect()
            }
        };

        let vendored = get(&["source", "crates-io", "replace-with"]).and_then(|(file, name)| {
            let folder = path(&["source", name.as_str()?, "directory"])?;
            Some(Vendored { folder, file: file.path.clone() })
        });

        let (mut patches, mut variables) = (Vec::<Patch>::new(), BTreeMap::new());
        for file in &files {
            for (registry, table) in entries(file.get(&["patch"])) {
                for (key, entry) in entries(Some(table)) {
                    if !patches.iter().any(|it| it.registry == registry && it.key == key) {
                        let path = entry.get("path").and_then(|it| file.resolve(it));
                        patches.push(Patch::new(file.path.clone(), registry, key, entry, path));
                    }
                }
            }
            for (name, entry) in entries(file.get(&["env"])) {
                let is_path = entry.get("relative").and_then(Item::as_bool) == Some(true);
                let path = entry.get("value").filter(|_| is_path).and_then(|it| file.resolve(it));
                variables.entry(name.to_owned()).or_insert(path);
            }
        }
        let path_variables =
            variables.into_iter().filter_map(|(name, it)| Some((name, it?))).collect();
        Ok(Self { patches, lockfile, targets, vendored, path_variables })
    }
}

struct File {
    path: PathBuf,
    document: DocumentMut,
}

impl File {
    /// Adds the file at `path` to `files`, and then those that it includes. An earlier one wins.
    fn read(path: PathBuf, cargo: &Cargo, files: &mut Vec<Self>) -> Result<()> {
        if files.iter().any(|file| file.path == path) {
            return Ok(());
        }
        let document = paths::toml(&path, &paths::read(&path)?)?;
        let listed = document.get("include").and_then(Item::as_array).cloned().unwrap_or_default();
        files.push(Self { path: path.clone(), document });
        if listed.is_empty() || cargo.minor_version()? < FIRST_WITH_INCLUDE {
            return Ok(());
        }
        for entry in listed.into_iter().map(Item::Value).collect::<Vec<_>>().iter().rev() {
            let name = entry.get("path").unwrap_or(entry).as_str();
            let name =
                name.ok_or_else(|| Error::file("read", &path, "an `include` has no path"))?;
            let included = paths::normalize(&paths::folder(&path).join(name));
            if included.exists() || entry.get("optional").and_then(Item::as_bool) != Some(true) {
                Self::read(included, cargo, files)?;
            }
        }
        Ok(())
    }

    fn get(&self, route: &[&str]) -> Option<&Item> {
        route.iter().try_fold(self.document.as_item(), |item, key| item.get(key))
    }

    /// A path is relative to the folder above the one that holds its file.
    fn resolve(&self, value: &Item) -> Option<PathBuf> {
        let base = self.path.ancestors().nth(2).unwrap_or(Path::new(""));
        Some(paths::normalize(&base.join(value.as_str()?)))
    }
}

fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table.and_then(Item::as_table_like).into_iter().flat_map(TableLike::iter)
}
