//! What `apply` did to the lockfile, table by table, so that later changes to other tables survive.

use std::collections::{BTreeMap, HashSet};

use semver::Version;
use serde::{Deserialize, Serialize};
use toml_edit::{DocumentMut, Item};

use super::checksum;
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
    /// A package that has changed again since stays as it is now. Cargo then has to mend the result.
    pub(super) fn undo(&self, now: &str) -> Option<String> {
        let is_exact = self.is_after(Some(now));
        if self.made {
            return (!is_exact).then(|| now.to_owned());
        }
        let is_added =
            |table: &str| self.added.iter().any(|it| it.trim().lines().eq(table.trim().lines()));
        let mut result: Vec<&str> = tables(now);
        result.retain(|table| !is_added(table));
        let staying: HashSet<Identity> =
            result.iter().filter(|_| !is_exact).map(|it| identity(it)).collect();
        for (&place, table) in
            self.removed.iter().filter(|(_, it)| !staying.contains(&identity(it)))
        {
            result.insert(place.min(result.len()), table);
        }
        if is_exact {
            return Some(result.concat());
        }
        let lines = result.iter().flat_map(|table| table.trim_end().lines().chain([""]));
        let newline = if now.contains("\r\n") { "\r\n" } else { "\n" };
        Some(lines.collect::<Vec<_>>().join(newline))
    }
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
