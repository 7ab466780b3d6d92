//! Keeps the project's `.gitignore` from holding back what a clone needs of a switch.

use std::path::PathBuf;

use super::{copy, stand_in};
use crate::edit::Change;
use crate::error::Result;
use crate::workspace::Workspace;
use crate::{git, paths, revert};

pub(crate) fn file(workspace: &Workspace) -> PathBuf {
    workspace.root.join(".gitignore")
}

/// The lines that make git take the record, and each of the tool's folders that `changes` write to.
pub(super) fn exceptions(workspace: &Workspace, changes: &[Change]) -> Result<Option<Change>> {
    let root = &workspace.root;
    // Git does not keep a project whose manifest it ignores.
    if changes.is_empty() || git::ignores(root, "Cargo.toml") {
        return Ok(None);
    }
    let is_written = |folder: &&str| {
        changes
            .iter()
            .any(|change| change.new.is_some() && change.path.starts_with(root.join(folder)))
    };
    let folders = [copy::FOLDER, stand_in::FOLDER].into_iter().filter(is_written);
    let names = folders.map(|folder| format!("{folder}/")).chain([revert::RECORD.to_owned()]);
    let ignored: Vec<String> = names.filter(|name| git::ignores(root, name)).collect();
    if ignored.is_empty() {
        return Ok(None);
    }
    let path = file(workspace);
    let old = paths::read_if_present(&path)?;
    let mut new = old.clone().unwrap_or_default();
    let newline = if new.contains("\r\n") { "\r\n" } else { "\n" };
    if !new.is_empty() && !new.ends_with('\n') {
        new += newline;
    }
    new.extend(ignored.iter().map(|name| format!("!/{name}{newline}")));
    Ok(Some(Change { path, old, new: Some(new) }))
}

/// `now`, without the lines that `after` has and `before` lacks.
pub(crate) fn undo(now: &str, before: &str, after: &str) -> String {
    let has = |text: &str, line: &str| text.lines().any(|it| it == line.trim_end());
    let is_added = |line: &str| line.starts_with("!/") && has(after, line) && !has(before, line);
    now.split_inclusive('\n').filter(|line| !is_added(line)).collect()
}
