//! Edits to a TOML file that leave every other byte as it was.
//!
//! `toml_edit` can print a changed document, but it rewrites line endings, drops a byte order mark
//! and regroups dotted keys. So it only says where things are, and the text is spliced. The file
//! is parsed again after each edit, so no edit can leave it invalid unnoticed.

use std::ops::Range;
use std::path::Path;

use toml_edit::{Document, Item, Key};

use crate::error::Error;

/// Why an edit could not be made.
pub(crate) type Edit = Result<(), String>;

#[derive(Debug)]
pub(crate) struct Text {
    mark: &'static str,
    document: Document<String>,
}

/// Where a `key = value` stands.
struct Pair {
    /// The start of its line or, in an inline table, of its first dotted key.
    start: usize,
    key: Range<usize>,
    inline: bool,
}

/// A TOML string with this content.
pub(crate) fn string(content: &str) -> String {
    toml_edit::Value::from(content).to_string()
}

impl Text {
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        let body = text.strip_prefix('\u{feff}');
        let document = Document::parse(body.unwrap_or(text).to_owned());
        let mark = if body.is_some() { "\u{feff}" } else { "" };
        Ok(Self { mark, document: document.map_err(|cause| cause.to_string())? })
    }

    /// The same, for the file at `path`.
    pub(crate) fn of_file(path: &Path, text: &str) -> crate::error::Result<Self> {
        Self::parse(text).map_err(|cause| Error::file("parse", path, cause))
    }

    pub(crate) fn finish(&self) -> String {
        format!("{}{}", self.mark, self.document.raw())
    }

    pub(crate) fn root(&self) -> &Item {
        self.document.as_item()
    }

    pub(crate) fn get(&self, route: &[&str]) -> Option<&Item> {
        route.iter().try_fold(self.root(), |item, key| item.get(key))
    }

    /// The value at `route`, as it is written.
    pub(crate) fn raw(&self, route: &[&str]) -> Option<&str> {
        self.document.raw().get(self.value_span(route)?)
    }

    /// Replaces the value at `route` with the TOML text `value`.
    pub(crate) fn replace(&mut self, route: &[&str], value: &str) -> Edit {
        let span = self.value_span(route).ok_or_else(|| awkward(route))?;
        self.splice(span, value)
    }

    /// Changes the last key of `route`.
    pub(crate) fn rename(&mut self, route: &[&str], key: &str) -> Edit {
        let pair = self.pair(route).ok_or_else(|| awkward(route))?;
        self.splice(pair.key, key)
    }

    /// Adds `key = value` just before the pair at `route`, in the same style.
    pub(crate) fn insert_before(&mut self, route: &[&str], key: &str, value: &str) -> Edit {
        let pair = self.pair(route).ok_or_else(|| awkward(route))?;
        let prefix = &self.document.raw()[pair.start..pair.key.start];
        let end = if pair.inline { ", " } else { self.newline(pair.start) };
        self.splice(pair.start..pair.start, &format!("{prefix}{key} = {value}{end}"))
    }

    /// Adds `key = value` just after the pair at `route`, in the same style.
    pub(crate) fn insert_after(&mut self, route: &[&str], key: &str, value: &str) -> Edit {
        let (pair, span) =
            self.pair(route).zip(self.value_span(route)).ok_or_else(|| awkward(route))?;
        let prefix = &self.document.raw()[pair.start..pair.key.start];
        let (at, gap) = if pair.inline {
            (span.end, ", ")
        } else {
            (self.line_end(span.end), self.newline(span.end))
        };
        self.splice(at..at, &format!("{gap}{prefix}{key} = {value}"))
    }

    /// Adds `key = value` to the table at `route`, which is made at the end if there is none.
    pub(crate) fn insert_into(&mut self, route: &[&str], key: &str, value: &str) -> Edit {
        let table = self.get(route);
        let pairs = table.and_then(Item::as_table_like).into_iter().flat_map(|it| it.iter());
        let is_pair = |item: &Item| item.as_table().map_or(item.is_value(), |it| it.is_dotted());
        let sibling = pairs.filter(|(_, item)| is_pair(item)).map(|(key, _)| key.to_owned()).next();
        if let Some(sibling) = sibling {
            return self.insert_before(&[route, &[&sibling]].concat(), key, value);
        }
        let (raw, newline) = (self.document.raw(), self.newline(0));
        match table.zip(table.and_then(Item::span)) {
            Some((Item::Value(_), span)) => self.splice(span, &format!("{{ {key} = {value} }}")),
            Some((Item::Table(table), header)) if !table.is_implicit() => {
                let end = self.line_end(header.start);
                self.splice(end..end, &format!("{newline}{key} = {value}"))
            }
            _ => {
                let ends = if raw.ends_with('\n') { 1 } else { 2 };
                let header: Vec<String> =
                    route.iter().map(|key| Key::new(*key).to_string()).collect();
                let table = format!("[{}]{newline}{key} = {value}{newline}", header.join("."));
                self.splice(raw.len()..raw.len(), &(newline.repeat(ends) + &table))
            }
        }
    }

    /// Adds the TOML text `value` to the end of the array at `route`.
    pub(crate) fn push(&mut self, route: &[&str], value: &str) -> Edit {
        let inside = self.value_span(route).ok_or_else(|| awkward(route))?.start + 1;
        match self.elements(route).last() {
            Some(last) => self.splice(last.end..last.end, &format!(", {value}")),
            None => self.splice(inside..inside, value),
        }
    }

    /// Removes one element of the array at `route`, with one comma.
    pub(crate) fn remove_element(&mut self, route: &[&str], index: usize) -> Edit {
        let span = self.elements(route).get(index).cloned().ok_or_else(|| awkward(route))?;
        let raw = self.document.raw();
        let range = match (
            raw[..span.start].trim_end().strip_suffix(','),
            raw[span.end..].trim_start().strip_prefix(','),
        ) {
            (Some(before), _) => before.len()..span.end,
            (None, Some(after)) => span.start..raw.len() - after.trim_start_matches(' ').len(),
            (None, None) => span,
        };
        self.splice(range, "")
    }

    /// Removes what is at `route`, in any spelling. The header of a table that this leaves empty goes
    /// too, with a blank line above it, unless the table `stays`.
    pub(crate) fn remove_whole(&mut self, route: &[&str], stays: impl Fn(&[&str]) -> bool) -> Edit {
        let table = self.get(route).and_then(Item::as_table_like);
        match table.filter(|it| it.is_dotted() || self.get(route).is_some_and(Item::is_table)) {
            Some(table) => {
                let keys: Vec<String> = table.iter().map(|(key, _)| key.to_owned()).collect();
                keys.iter().try_for_each(|key| self.remove(&[route, &[key]].concat()))?;
            }
            None => self.remove(route)?,
        }
        for owner in (1..=route.len()).rev().map(|length| &route[..length]) {
            let table = self.get(owner).and_then(Item::as_table);
            let Some(header) =
                table.filter(|it| it.is_empty() && !stays(owner)).and_then(|it| it.span())
            else {
                continue;
            };
            let raw = self.document.raw();
            let (before, rest) = (&raw[..header.start], &raw[header.end..]);
            // A header with a comment stays.
            if let Some(after) =
                rest.strip_prefix(self.newline(header.end)).or(rest.is_empty().then_some(rest))
            {
                let blank =
                    before.strip_suffix(self.newline(header.start)).filter(|it| it.ends_with('\n'));
                self.splice(blank.unwrap_or(before).len()..raw.len() - after.len(), "")?;
            }
        }
        Ok(())
    }

    /// Removes the pair at `route`. A comment on its line stays.
    pub(crate) fn remove(&mut self, route: &[&str]) -> Edit {
        let (pair, span) =
            self.pair(route).zip(self.value_span(route)).ok_or_else(|| awkward(route))?;
        let raw = self.document.raw();
        let after = raw[span.end..].trim_start_matches([' ', '\t']);
        let resume = |rest: &str| raw.len() - rest.len();
        let range = if !pair.inline {
            let next_line = after.strip_prefix("\r\n").or(after.strip_prefix('\n'));
            pair.start..resume(next_line.unwrap_or(after))
        } else if let Some(rest) = after.trim_start().strip_prefix(',') {
            pair.start..resume(rest.trim_start_matches([' ', '\t']))
        } else {
            let before = raw[..pair.start].trim_end_matches([' ', '\t']).strip_suffix(',');
            before.map_or(pair.start, str::len)..span.end
        };
        self.splice(range, "")
    }

    fn splice(&mut self, range: Range<usize>, text: &str) -> Edit {
        let mut raw = self.document.raw().to_owned();
        raw.replace_range(range, text);
        let invalid = |cause| format!("the edit would make it invalid; make it by hand\n{cause}");
        self.document = Document::parse(raw).map_err(invalid)?;
        Ok(())
    }

    fn elements(&self, route: &[&str]) -> Vec<Range<usize>> {
        let array = self.get(route).and_then(Item::as_array);
        array.into_iter().flatten().filter_map(|element| element.span()).collect()
    }

    fn value_span(&self, route: &[&str]) -> Option<Range<usize>> {
        self.get(route)?.as_value()?.span()
    }

    fn pair(&self, route: &[&str]) -> Option<Pair> {
        let (name, owners) = route.split_last()?;
        let owner = self.get(owners)?;
        let key = owner.as_table_like()?.key(name)?.span()?;
        let inline = owner.is_inline_table();
        let before = &self.document.raw()[..key.start];
        let start =
            if inline { dotted_start(before) } else { before.rfind('\n').map_or(0, |end| end + 1) };
        Some(Pair { start, key, inline })
    }

    /// Where the line that holds `offset` ends, before its line ending.
    fn line_end(&self, offset: usize) -> usize {
        let rest = &self.document.raw()[offset..];
        offset + rest.find(['\r', '\n']).unwrap_or(rest.len())
    }

    /// The line ending in use at `offset`.
    fn newline(&self, offset: usize) -> &'static str {
        let raw = self.document.raw();
        let end = raw[offset..].find('\n').map(|end| offset + end).or(raw.rfind('\n'));
        if end.is_some_and(|end| raw[..end].ends_with('\r')) { "\r\n" } else { "\n" }
    }
}

/// Where the dotted keys that `before` ends with begin.
fn dotted_start(mut before: &str) -> usize {
    while let Some(rest) = before.trim_end_matches([' ', '\t']).strip_suffix('.') {
        let rest = rest.trim_end_matches([' ', '\t']);
        before = match rest.chars().next_back() {
            Some(quote @ ('"' | '\'')) => {
                let unescaped = |&(at, _): &(usize, &str)| !rest[..at].ends_with('\\');
                let opening = rest.rmatch_indices(quote).skip(1).find(unescaped);
                &rest[..opening.map_or(0, |(at, _)| at)]
            }
            _ => rest.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_' || c == '-'),
        };
    }
    before.len()
}

fn awkward(route: &[&str]) -> String {
    format!(
        "`{}` is written in a form that this tool cannot edit; change it by hand",
        route.join(".")
    )
}
