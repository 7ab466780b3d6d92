//! A stand-in of the workspace's own, for a tree that asks for another version than tokaido's.
//!
//! A patch applies only where its version meets the requirement, and a repository can offer only
//! one `tokio` to a patch that names no version. So any other version is written into the workspace.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::PathBuf;

use semver::Version;
use toml_edit::{Array, Key};

use crate::edit::manifest::{Address, inline_table};
use crate::workspace::Workspace;

pub(crate) const FOLDER: &str = "tokaido-stand-in";

pub(super) const LIBRARY: &str = "//! tokaido under tokio's name.\n\npub use tokaido::*;\n";

pub(super) type FeatureTable = BTreeMap<String, Vec<String>>;

#[derive(Debug)]
pub(super) struct Local {
    pub(super) version: Version,
    pub(super) features: FeatureTable,
}

/// Its manifest and its library.
pub(crate) fn files(workspace: &Workspace) -> [PathBuf; 2] {
    let folder = workspace.root.join(FOLDER);
    [folder.join("Cargo.toml"), folder.join("src").join("lib.rs")]
}

impl Local {
    pub(super) fn manifest(&self, tokaido: &Address) -> String {
        let tokaido = inline_table(tokaido.iter().map(|(key, text)| (*key, text.as_str())));
        let tokaido = tokaido.trim_end_matches(" }");
        let mut text = format!(
            "# Written by `tokaido-migrate apply`: tokaido, under the version of tokio that this\n\
             # workspace's dependencies ask for. Run that again when they ask for another.\n\
             [package]\nname = \"tokio\"\nversion = \"{}\"\nedition = \"2021\"\npublish = false\n\n\
             [dependencies]\ntokaido = {tokaido}, default-features = false, features = [\"std\"] }}\n\n\
             [features]\n",
            self.version
        );
        for (name, entries) in &self.features {
            let _ = writeln!(text, "{} = {}", Key::new(name), Array::from_iter(entries));
        }
        text
    }
}
