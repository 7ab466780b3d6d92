//! A copy of tokaido in the workspace, with no more than it takes to build.
//!
//! The copy has an index, with the checksum of each file as it was written. A file that no longer
//! matches holds someone's work, and is never replaced or removed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use serde::{Deserialize, Serialize};
use toml_edit::{Array, Item, value};

use super::repository::Repository;
use crate::diagnostic::{Code, Diagnostic, count, few};
use crate::edit::{Change, FileDiff};
use crate::error::{Error, Result};
use crate::shadow::{self, Edits};
use crate::workspace::Workspace;
use crate::{paths, revert};

pub(crate) const FOLDER: &str = "tokaido-vendored";

const INDEX: &str = "checksums.json";
const VERSION: u64 = 1;

/// The files that keep the project's own tools from dropping or rewriting a part of the copy.
const GUARDS: [(&str, &str); 2] = [
    (
        ".gitignore",
        "# Whatever the project ignores elsewhere is needed here.\n!*\n/target/\n/Cargo.lock\n",
    ),
    ("rustfmt.toml", "disable_all_formatting = true\n"),
];

/// Texts, by their path from the top of the copy.
type Files = BTreeMap<String, String>;

#[derive(Debug, Default, Deserialize, Serialize)]
struct Index {
    version: u64,
    /// The checksums, by path. The paths are only looked up, never opened.
    files: BTreeMap<String, String>,
}

/// What makes the workspace's copy equal to a checkout.
#[derive(Clone, Debug)]
pub(super) struct Copy {
    pub(super) checkout: PathBuf,
    pub(super) changes: Vec<Change>,
    /// What cargo has to see of the result, to resolve it.
    pub(super) outline: Edits,
}

pub(super) fn repository(workspace: &Workspace) -> Repository {
    Repository::Folder { path: workspace.root.join(FOLDER), relative: true }
}

pub(super) fn exists(workspace: &Workspace) -> bool {
    workspace.root.join(FOLDER).join(INDEX).exists()
}

impl Copy {
    pub(super) fn of(workspace: &Workspace, checkout: &Path) -> Result<Self> {
        let folder = workspace.root.join(FOLDER);
        let (wanted, present, index) =
            (needed(checkout)?, present(&folder)?, Index::read(&folder)?);
        let (mut result, mut conflicts) = (wanted.clone(), Vec::new());
        for (name, text) in &present {
            let (written, new) = (index.files.get(name), wanted.get(name).map(|it| checksum(it)));
            let own = Some(checksum(text));
            // It is as it should be, or else the user's and not affected by the upgrade.
            if own == new || written == new.as_ref() {
                result.insert(name.clone(), text.clone());
            } else if written != own.as_ref() {
                conflicts.push(name);
            }
        }
        if !conflicts.is_empty() {
            let cause = format!(
                "that would lose the changes to {}; save them elsewhere, and delete those files",
                few(conflicts)
            );
            return Err(Error::file("update", &folder, cause));
        }

        let names = present.keys().filter(|name| !result.contains_key(*name)).chain(result.keys());
        let mut changes: Vec<Change> = names
            .map(|name| Change {
                path: folder.join(name),
                old: present.get(name).cloned(),
                new: result.get(name).cloned(),
            })
            .filter(|change| change.old != change.new)
            .collect();
        // The index goes last, so that a run that is cut off leaves no file that looks edited.
        let files = wanted.iter().map(|(name, text)| (name.clone(), checksum(text))).collect();
        if files != index.files {
            let text = serde_json::to_string_pretty(&Index { version: VERSION, files });
            let (path, new) = (folder.join(INDEX), Some(text.expect("JSON can hold these") + "\n"));
            changes.push(Change { old: paths::read_if_present(&path)?, new, path });
        }
        result.retain(|name, _| name.ends_with("Cargo.toml") || name.ends_with("src/lib.rs"));
        let outline = result.into_iter().map(|(name, text)| (folder.join(name), text)).collect();
        Ok(Self { checkout: checkout.to_owned(), changes, outline })
    }
}

/// Whether one of these manifests, or cargo's configuration, leads into the copy.
pub(crate) fn is_named(workspace: &Workspace, files: &Edits) -> Result<bool> {
    let mut named: Vec<PathBuf> =
        workspace.config.patches.iter().filter_map(|patch| patch.path.clone()).collect();
    for (path, text) in files.iter().filter(|(path, _)| path.ends_with("Cargo.toml")) {
        let needs = shadow::path_dependencies(path, &paths::toml(path, text)?);
        named.extend(needs.into_iter().map(|(_, target)| target));
    }
    Ok(named.iter().any(|path| path.starts_with(workspace.root.join(FOLDER))))
}

/// The changes that remove the copy. One that has been edited stays whole, and gets a warning.
pub(crate) fn removal(workspace: &Workspace) -> Result<(Vec<Change>, Option<Diagnostic>)> {
    if !exists(workspace) {
        return Ok((Vec::new(), None));
    }
    let folder = workspace.root.join(FOLDER);
    let (index, mut present) = (Index::read(&folder)?, present(&folder)?);
    present.retain(|name, _| index.files.contains_key(name));
    let edited = present.iter().filter(|(name, text)| index.files[*name] != checksum(text));
    let edited: Vec<&String> = edited.map(|(name, _)| name).collect();
    if !edited.is_empty() {
        let message =
            format!("`{FOLDER}` is no longer used, but it stays, since it has been edited");
        let warning = Diagnostic::warning(Code::EditedCopy, message)
            .notes([format!("the changes are in {}", few(edited))])
            .help("delete the folder once you have saved them");
        return Ok((Vec::new(), Some(warning)));
    }
    let last = (INDEX.to_owned(), paths::read(&folder.join(INDEX))?);
    let remove = |(name, text)| Change { path: folder.join(name), old: Some(text), new: None };
    Ok((present.into_iter().chain([last]).map(remove).collect(), None))
}

/// The diff of each change. The copy has hundreds of files, so it gets one line for them all.
pub(crate) fn diffs(workspace: &Workspace, changes: &[Change]) -> Vec<FileDiff> {
    let folder = workspace.root.join(FOLDER);
    let (inside, others): (Vec<&Change>, Vec<&Change>) =
        changes.iter().partition(|change| change.path.starts_with(&folder));
    let mut diffs: Vec<FileDiff> = others.iter().map(|change| change.diff(workspace)).collect();
    if !inside.is_empty() {
        let diff = format!("# Not shown: {} in {FOLDER}/\n", count(inside.len(), "file"));
        diffs.push(FileDiff { file: format!("{FOLDER}/"), diff });
    }
    diffs
}

impl Index {
    fn read(folder: &Path) -> Result<Self> {
        let path = folder.join(INDEX);
        let Some(text) = paths::read_if_present(&path)? else { return Ok(Self::default()) };
        let cure = "restore it, or delete its folder and run `apply`";
        let index: Self = serde_json::from_str(text.trim_start_matches('\u{feff}'))
            .map_err(|cause| Error::file("read", &path, format!("{cause}; {cure}")))?;
        if index.version != VERSION {
            let cause = format!(
                "its format is version {}, which takes a newer tokaido-migrate",
                index.version
            );
            return Err(Error::file("read", &path, cause));
        }
        Ok(index)
    }
}

/// Git may change the line endings, and that is no edit.
fn checksum(text: &str) -> String {
    revert::checksum(&text.replace("\r\n", "\n"))
}

/// The text files in the workspace's copy, but for its index and what cargo has built.
fn present(folder: &Path) -> Result<Files> {
    let mut files = Files::new();
    let (mut walker, output) = (WalkBuilder::new(folder), folder.join("target"));
    walker.standard_filters(false).filter_entry(move |entry| entry.path() != output);
    for entry in walker.build().filter(|_| folder.exists()) {
        let path = entry.map_err(|cause| Error::file("read", folder, cause))?.into_path();
        if path.is_file() && path != folder.join(INDEX) {
            let bytes = std::fs::read(&path).map_err(|cause| Error::file("read", &path, cause))?;
            files.insert(paths::relative(&path, folder), String::from_utf8_lossy(&bytes).into());
        }
    }
    Ok(files)
}

/// What a build needs of `checkout`: tokaido and the packages in `compat/`, without their tests.
fn needed(checkout: &Path) -> Result<Files> {
    let (mut files, top) = (Files::new(), checkout.to_owned());
    let mut walker = WalkBuilder::new(checkout);
    walker.standard_filters(false).hidden(true).follow_links(true).filter_entry(move |entry| {
        let name = paths::relative(entry.path(), &top);
        let parts: Vec<&str> = name.split('/').collect();
        match parts[..] {
            ["compat"] | ["compat", _] => entry.path().is_dir(),
            ["compat", _, first, ..] | [first, ..] => {
                ["Cargo.toml", "build.rs", "src"].contains(&first) || first.starts_with("LICENSE")
            }
            [] => false,
        }
    });
    for entry in walker.build() {
        let path = entry.map_err(|cause| Error::file("read", checkout, cause))?.into_path();
        if path.is_file() {
            let mut text = paths::read(&path)?.replace("\r\n", "\n");
            if path.ends_with("Cargo.toml") {
                text = trimmed(&path, &text)?;
            }
            files.insert(paths::relative(&path, checkout), text);
        }
    }
    files.extend(GUARDS.map(|(name, text)| (name.to_owned(), text.to_owned())));
    Ok(files)
}

/// A manifest without what leads to the files that are left out.
fn trimmed(path: &Path, text: &str) -> Result<String> {
    let mut manifest = paths::toml(path, text)?;
    for key in ["example", "test", "bench", "dev-dependencies"] {
        manifest.remove(key);
    }
    if let Some(targets) = manifest.get_mut("target").and_then(Item::as_table_like_mut) {
        for table in targets.iter_mut().filter_map(|(_, it)| it.as_table_like_mut()) {
            table.remove("dev-dependencies");
        }
    }
    if let Some(workspace) = manifest.get_mut("workspace").and_then(Item::as_table_like_mut) {
        workspace.insert("members", value(Array::from_iter(["compat/*"])));
        workspace.remove("default-members");
        workspace.remove("exclude");
    }
    Ok(manifest.to_string())
}
