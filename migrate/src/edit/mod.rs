//! Changing a user's files: `text` splices TOML, `manifest` knows what to splice, and `commit`
//! writes the results together.

pub(crate) mod commit;
#[cfg(tokaido_fuzzing)]
pub(crate) mod fuzzing;
pub(crate) mod manifest;
pub(crate) mod text;

use std::path::PathBuf;

use serde::Serialize;

use crate::workspace::Workspace;

/// A file's text before and after. Nothing stands for no file.
#[derive(Clone, Debug)]
pub(crate) struct Change {
    pub(crate) path: PathBuf,
    pub(crate) old: Option<String>,
    pub(crate) new: Option<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct FileDiff {
    pub(crate) file: String,
    pub(crate) diff: String,
}

impl Change {
    pub(crate) fn reversed(&self) -> Self {
        Self { path: self.path.clone(), old: self.new.clone(), new: self.old.clone() }
    }

    pub(crate) fn diff(&self, workspace: &Workspace) -> FileDiff {
        let file = workspace.name(&self.path);
        let [(before, old), (after, new)] =
            [("a", &self.old), ("b", &self.new)].map(|side| match side {
                (prefix, Some(text)) => (format!("{prefix}/{file}"), text.as_str()),
                (_, None) => ("/dev/null".to_owned(), ""),
            });
        let lines = similar::TextDiff::from_lines(old, new);
        FileDiff { diff: lines.unified_diff().header(&before, &after).to_string(), file }
    }
}

/// `new`, which cargo wrote, with the line endings of `old`.
pub(crate) fn with_endings_of(old: Option<&str>, new: String) -> String {
    let needs_returns = old.is_some_and(|old| old.contains("\r\n")) && !new.contains('\r');
    if needs_returns { new.replace('\n', "\r\n") } else { new }
}
