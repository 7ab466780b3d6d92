//! The file in which `apply` notes what it changed. Users commit it, so its format has a version.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Files, checksum, lockfile, manifest};
use crate::apply::{ignored, stand_in};
use crate::error::{Error, Result};
use crate::paths;
use crate::workspace::Workspace;

pub(crate) const RECORD: &str = ".tokaido-migrate.json";

/// Version 1 is the same, but has no `.gitignore` among its files, and none that `apply` removed.
const VERSION: u64 = 2;

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Record {
    version: u64,
    /// Of the other fields. A damaged record would put its damage in the user's files.
    checksum: String,
    /// Whether nothing but `apply` has come between the texts before and after.
    exact: bool,
    /// By the path from the workspace's root. The names are only looked up, never opened.
    files: BTreeMap<String, Texts>,
    lockfile: lockfile::Difference,
}

#[derive(Debug, Deserialize, Serialize)]
struct Texts {
    /// Nothing for a file that `apply` made.
    before: Option<String>,
    /// Nothing for one that it removed.
    after: Option<String>,
}

impl Record {
    pub(super) fn new(workspace: &Workspace, before: &Files, after: &Files, exact: bool) -> Self {
        let lock = workspace.lockfile();
        let changed = after.iter().filter(|&(path, text)| *path != lock && before[path] != *text);
        let files = changed.map(|(path, text)| {
            (workspace.name(path), Texts { before: before[path].clone(), after: text.clone() })
        });
        let lockfile = lockfile::Difference::new(before[&lock].as_deref(), after[&lock].as_deref());
        let files = files.collect();
        let record = Self { version: VERSION, checksum: String::new(), exact, files, lockfile };
        Self { checksum: record.own_checksum(), ..record }
    }

    fn own_checksum(&self) -> String {
        let fields = (self.exact, &self.files, &self.lockfile);
        checksum(&serde_json::to_string(&fields).expect("JSON can hold these"))
    }

    pub(super) fn read(workspace: &Workspace) -> Result<Option<Self>> {
        let path = workspace.root.join(RECORD);
        let Some(text) = paths::read_if_present(&path)? else { return Ok(None) };
        let damaged = |cause: &dyn Display| {
            let cure = "restore it, or delete it to let `revert` do without";
            Error::file("read", &path, format!("{cause}; {cure}"))
        };
        let json: serde_json::Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|it| damaged(&it))?;
        if let Some(version) = json["version"].as_u64().filter(|&version| version > VERSION) {
            let cause =
                format!("its format is version {version}, which takes a newer tokaido-migrate");
            return Err(Error::file("read", &path, cause));
        }
        let record: Self = serde_json::from_value(json).map_err(|it| damaged(&it))?;
        if record.checksum != record.own_checksum() {
            return Err(damaged(&"it has been edited"));
        }
        Ok(Some(record))
    }

    pub(super) fn text(&self) -> String {
        serde_json::to_string_pretty(self).expect("JSON can hold these") + "\n"
    }

    /// Takes the recorded change out of `files`, and says whether they are exactly the old ones.
    pub(super) fn undo(&self, workspace: &Workspace, files: &mut Files) -> Result<bool> {
        let mut unchanged = 0;
        for (path, text) in &mut *files {
            let Some(texts) = self.files.get(&workspace.name(path)) else { continue };
            if *text == texts.after {
                *text = texts.before.clone();
                unchanged += 1;
            } else if let Some(now) = text {
                *text = texts.undo_edited(workspace, path, now)?;
            }
        }
        let lock = files.entry(workspace.lockfile()).or_default();
        let exact =
            self.exact && unchanged == self.files.len() && self.lockfile.is_after(lock.as_deref());
        *lock = lock.as_deref().and_then(|now| self.lockfile.undo(now));
        Ok(exact)
    }
}

impl Texts {
    fn undo_edited(&self, workspace: &Workspace, path: &Path, now: &str) -> Result<Option<String>> {
        let [before, after] =
            [&self.before, &self.after].map(|it| it.as_deref().unwrap_or_default());
        let is_same = now.lines().eq(after.lines());
        // Git may have changed the line endings of a generated file. Any other edit is kept.
        if stand_in::files(workspace).iter().any(|generated| generated == path) {
            return Ok(if is_same { self.before.clone() } else { Some(now.to_owned()) });
        } else if path == ignored::file(workspace) {
            let undone = ignored::undo(now, before, after);
            return Ok(Some(undone).filter(|it| !it.is_empty() || self.before.is_some()));
        }
        manifest::undo(now, before, after)
            .map(Some)
            .map_err(|cause| Error::file("edit", path, cause))
    }
}
