//! What `apply` did to the lockfile, table by table, so that later changes to other tables survive.

use std::collections::{BTreeMap, HashSet};

use semver::Version;
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item};

use super::checksum;
use crate::edit;
use crate::lockfile::series;

#[derive(Debug, Deserialize, Serialize)]
pub(super) struct Difference {
    /// Of the text after the change.
    checksum: Option<String>,
    /// Whether there was no lockfile before.
    made: bool,
    /// The tables that went, by their place among the old ones.
    removed: BTreeMap<usize, String>,
    added: Vec<String>,
}

impl Difference {
    pub(super) fn new(before: Option<&str>, after: Option<&str>) -> Self {
        let [old, new] = [before, before.and(after)].map(|text| tables(text.unwrap_or_default()));
        let kept: HashSet<&str> = kept_in_order(&old, &new);
        let removed = old.iter().enumerate().filter(|(_, table)| !kept.contains(*table));
        Self {
            checksum: after.map(checksum),
            made: before.is_none(),
            removed: removed.map(|(place, &table)| (place, table.to_owned())).collect(),
            added: new.into_iter().filter(|it| !kept.contains(it)).map(str::to_owned).collect(),
        }
    }

    pub(super) fn is_after(&self, text: Option<&str>) -> bool {
        self.checksum == text.map(checksum)
    }

    /// `now` without the change, or nothing if `apply` made the file and it is unchanged.
    ///
    /// If it has changed since, each version in it may be one that the user wants. Then only the
    /// packages that it lacks come back, and cargo has to mend the result.
    pub(super) fn undo(&self, now: &str) -> Option<String> {
        if self.is_after(Some(now)) {
            let mut result = tables(now);
            result.retain(|table| !self.added.iter().any(|added| added == table));
            return (!self.made).then(|| self.put_back(result, &HashSet::new()).concat());
        }
        // Git may have changed nothing but the line endings.
        let unix = now.replace("\r\n", "\n");
        let same = [unix.replace('\n', "\r\n"), unix.clone()];
        let undone = match same.iter().find(|text| self.is_after(Some(text))) {
            Some(text) => self.undo(text)?,
            None => {
                let mut result = tables(&unix);
                result.retain(|table| !is_stand_in(table));
                let staying = result.iter().map(|table| identity(table)).collect();
                let result = self.put_back(result, &staying);
                result.iter().map(|table| table.trim_end()).collect::<Vec<_>>().join("\n\n") + "\n"
            }
        };
        Some(edit::with_endings_of(Some(now), undone.replace("\r\n", "\n")))
    }

    /// `tables` with those that went, but for the packages that are `staying` as they are.
    fn put_back<'a>(
        &'a self,
        mut tables: Vec<&'a str>,
        staying: &HashSet<Identity>,
    ) -> Vec<&'a str> {
        for (&index, table) in
            self.removed.iter().filter(|(_, it)| !staying.contains(&identity(it)))
        {
            tables.insert(index.min(tables.len()), table);
        }
        tables
    }
}

fn is_stand_in(table: &str) -> bool {
    identity(table).is_some_and(|(name, ..)| name == "tokio") && table.contains("\n \"tokaido")
}

/// The lines before the first table, and then each table with the blank lines after it.
fn tables(text: &str) -> Vec<&str> {
    let starts = text.match_indices("\n[").map(|(newline, _)| newline + 1);
    let bounds: Vec<usize> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    bounds.windows(2).map(|pair| &text[pair[0]..pair[1]]).filter(|it| !it.is_empty()).collect()
}

/// The tables that both have in the same order. A lockfile that was merged by hand may not be sorted.
fn kept_in_order<'a>(old: &[&'a str], new: &[&'a str]) -> HashSet<&'a str> {
    let steps = similar::capture_diff_slices(similar::Algorithm::Myers, old, new);
    let equal = steps.iter().filter(|step| step.tag() == similar::DiffTag::Equal);
    equal.flat_map(|step| &old[step.old_range()]).copied().collect()
}

/// What no two packages of a lockfile share: the name, the source and the compatible versions.
type Identity = Option<(String, Option<String>, [u64; 3])>;

fn identity(table: &str) -> Identity {
    let document: DocumentMut = table.parse().ok()?;
    let package = document.get("package")?.get(0)?;
    let text = |key: &str| package.get(key).and_then(Item::as_str).map(str::to_owned);
    Some((text("name")?, text("source"), series(&Version::parse(&text("version")?).ok()?)))
}
