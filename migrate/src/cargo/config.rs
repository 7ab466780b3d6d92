//! The parts of cargo's configuration that decide what it resolves, as cargo itself reports them.

use std::path::{Path, PathBuf};

use toml_edit::{DocumentMut, Item, TableLike};

use super::{Cargo, Probe, output};
use crate::error::Result;
use crate::paths;
use crate::source::Patch;

#[derive(Clone, Debug, Default)]
pub(crate) struct Config {
    pub(crate) patches: Vec<Patch>,
    /// The lockfile, if it is not beside the root manifest.
    pub(crate) lockfile: Option<PathBuf>,
    /// The platforms that cargo builds for by default. None means the host.
    pub(crate) targets: Vec<String>,
    pub(crate) vendored: Option<Vendored>,
}

/// A folder that takes the place of crates.io.
#[derive(Clone, Debug)]
pub(crate) struct Vendored {
    pub(crate) folder: PathBuf,
    /// The file that has the `replace-with`.
    pub(crate) file: PathBuf,
}

impl Config {
    /// Asks `cargo config get`, which has merged each file and followed each `include`.
    ///
    /// That command is unstable, and the project's toolchain may not be installed. So where it gives
    /// no answer, the configuration counts as empty.
    pub(crate) fn of(cargo: &Cargo) -> Result<Self> {
        let mut command = cargo.program();
        command.args(["-Zunstable-options", "config", "get", "--show-origin"]);
        let text = output(command.env("RUSTC_BOOTSTRAP", "1")).unwrap_or_default();
        let document: DocumentMut = text.parse().unwrap_or_default();
        let get = |route: &[&str]| route.iter().try_fold(document.as_item(), |it, key| it.get(key));

        let lockfile = std::env::var_os("CARGO_RESOLVER_LOCKFILE_PATH")
            .map(|path| paths::normalize(&cargo.folder.join(path)))
            .or_else(|| path(get(&["resolver", "lockfile-path"])?));
        let lockfile = match lockfile {
            Some(path) if Probe::new(cargo)?.lockfile_can_move() => Some(path),
            _ => None,
        };

        let targets = match (std::env::var("CARGO_BUILD_TARGET"), get(&["build", "target"])) {
            (Ok(target), _) => vec![target],
            (_, Some(Item::Value(toml_edit::Value::Array(list)))) => {
                list.iter().filter_map(|it| Some(it.as_str()?.to_owned())).collect()
            }
            (_, one) => one.and_then(Item::as_str).map(str::to_owned).into_iter().collect(),
        };

        let vendored = get(&["source", "crates-io", "replace-with"]).and_then(|name| {
            let folder = path(get(&["source", name.as_str()?, "directory"])?)?;
            Some(Vendored { folder, file: origin(name)? })
        });
        let patches = get(&["patch"]).map(patches).unwrap_or_default();
        Ok(Self { patches, lockfile, targets, vendored })
    }
}

fn patches(registries: &Item) -> Vec<Patch> {
    fn entries(item: &Item) -> impl Iterator<Item = (&str, &Item)> {
        item.as_table_like().into_iter().flat_map(TableLike::iter)
    }
    let all = entries(registries).flat_map(|(registry, table)| {
        entries(table).filter_map(move |(key, entry)| {
            let file = entries(entry).find_map(|(_, value)| origin(value))?;
            Some(Patch::new(file, registry, key, entry, entry.get("path").and_then(path)))
        })
    });
    all.collect()
}

/// The file that sets a value, which cargo prints as a comment after it.
fn origin(value: &Item) -> Option<PathBuf> {
    let comment = value.as_value()?.decor().suffix()?.as_str()?;
    Some(comment.trim().strip_prefix("# ")?.into())
}

/// A path is relative to the folder above the one that holds its file.
fn path(value: &Item) -> Option<PathBuf> {
    let file = origin(value)?;
    let base = file.ancestors().nth(2).unwrap_or(Path::new(""));
    Some(paths::normalize(&base.join(value.as_str()?)))
}
