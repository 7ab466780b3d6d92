//! A stand-in of the workspace's own, for when the one in tokaido's repository does not fit.
//!
//! A repository can offer only one `tokio` to a patch. So one that has the version which a dependency
//! pins, or one that leaves std off, is written into the workspace.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::path::{Path, PathBuf};

use semver::Version;
use toml_edit::{Array, Item, Key};

use crate::edit::manifest::{Address, inline_table};
use crate::edit::text::{Edit, Text, string};
use crate::error::{Error, Result};
use crate::paths;
use crate::source::stand_in_at;
use crate::workspace::Workspace;

pub(crate) const FOLDER: &str = "tokaido-stand-in";

const LIBRARY: &str = "//! tokaido under tokio's name.\n\npub use tokaido::*;\n";
const LIBRARY_WITHOUT_STD: &str =
    "//! tokaido under tokio's name.\n\n#![no_std]\n\npub use tokaido::*;\n";

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct StandIn {
    pub(super) version: Version,
    pub(super) features: BTreeMap<String, Vec<String>>,
    pub(super) has_std: bool,
}

/// Its manifest and its library.
pub(crate) fn files(workspace: &Workspace) -> [PathBuf; 2] {
    let folder = workspace.root.join(FOLDER);
    [folder.join("Cargo.toml"), folder.join("src").join("lib.rs")]
}

/// Whether someone has added to a stand-in's `library`.
pub(super) fn is_edited(library: &str) -> bool {
    [LIBRARY, LIBRARY_WITHOUT_STD].iter().all(|written| !written.lines().eq(library.lines()))
}

impl StandIn {
    pub(super) fn read(folder: &Path) -> Result<Self> {
        let path = folder.join("Cargo.toml");
        let manifest = Text::of_file(&path, &paths::read(&path)?)?;
        let version = stand_in_at(folder);
        let version = version.ok_or_else(|| Error::file("use", folder, "it holds no stand-in"))?;
        let strings = |list: Option<&Item>| -> Vec<String> {
            let entries = list.and_then(Item::as_array).into_iter().flatten();
            entries.filter_map(|it| Some(it.as_str()?.to_owned())).collect()
        };
        let table = manifest.get(&["features"]).and_then(Item::as_table_like);
        let features = table.into_iter().flat_map(|it| it.iter());
        let features =
            features.map(|(name, list)| (name.to_owned(), strings(Some(list)))).collect();
        let has_std =
            strings(manifest.get(&["dependencies", "tokaido", "features"])) != ["portable"];
        Ok(Self { version, features, has_std })
    }

    /// The same with this `version`, and with `more` features, which turn nothing on. Without std
    /// none does: `portable` has all that can work there.
    pub(super) fn adapted(&self, version: Version, more: BTreeSet<String>, has_std: bool) -> Self {
        let mut features = self.features.clone();
        features.extend(more.into_iter().map(|name| (name, Vec::new())));
        if !has_std {
            features.values_mut().for_each(Vec::clear);
        }
        Self { version, features, has_std }
    }

    pub(super) fn library(&self) -> &'static str {
        if self.has_std { LIBRARY } else { LIBRARY_WITHOUT_STD }
    }

    pub(super) fn manifest(&self, tokaido: &Address) -> String {
        let tokaido = inline_table(tokaido.iter().map(|(key, text)| (*key, text.as_str())));
        let tokaido = tokaido.trim_end_matches(" }");
        let platform = if self.has_std { "std" } else { "portable" };
        let mut text = format!(
            "# Written by `tokaido-migrate apply`: tokaido, under tokio's name. Run that again when a\n\
             # dependency pins another version of tokio.\n\
             [package]\nname = \"tokio\"\nversion = \"{}\"\nedition = \"2021\"\npublish = false\n\n\
             [dependencies]\ntokaido = {tokaido}, default-features = false, features = [\"{platform}\"] }}\n\n\
             [features]\n",
            self.version
        );
        for (name, entries) in &self.features {
            let _ = writeln!(text, "{} = {}", Key::new(name), Array::from_iter(entries));
        }
        text
    }

    /// Makes `manifest`, that of the stand-in `old`, describe this one, and keeps all else in it.
    pub(super) fn update(&self, old: &Self, manifest: &mut Text) -> Edit {
        if self.version != old.version {
            manifest.replace(&["package", "version"], &string(&self.version.to_string()))?;
        }
        let mut new = self.features.iter().filter(|(name, _)| !old.features.contains_key(*name));
        new.try_for_each(|(name, entries)| {
            let (key, list) = (Key::new(name).to_string(), Array::from_iter(entries).to_string());
            manifest.insert_into(&["features"], &key, &list)
        })
    }
}
