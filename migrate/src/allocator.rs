//! Sets a workspace's own global allocators aside in its copy.
//!
//! `try --threads` builds with tokaido's, in which a thread is held up, and a program can have only one.

use std::ops::Range;

use ignore::WalkBuilder;
use proc_macro2::{Delimiter, TokenStream, TokenTree};

use crate::cargo::PackageExt;
use crate::shadow::Edits;
use crate::workspace::Workspace;

const ATTRIBUTE: &str = "global_allocator";
/// It is just as long, so each place in a report is that of the real file.
const STAND_IN: &str = "allow(dead_code)";

/// The new text of each of the members' files that names an allocator.
pub(crate) fn set_aside(workspace: &Workspace) -> Edits {
    let mut edits = Edits::new();
    for member in &workspace.members {
        let mut walker = WalkBuilder::new(member.folder());
        walker.standard_filters(false).hidden(true);
        walker.filter_entry(|entry| !entry.path().join("CACHEDIR.TAG").is_file());
        let paths = walker.build().flatten().map(ignore::DirEntry::into_path);
        for path in paths.filter(|path| path.extension().is_some_and(|it| it == "rs")) {
            // The compiler explains a file that cannot be read, if it needs it at all.
            if let Some(text) = std::fs::read_to_string(&path).ok().and_then(without_allocator) {
                edits.insert(path, text);
            }
        }
    }
    edits
}

fn without_allocator(mut text: String) -> Option<String> {
    if !text.contains(ATTRIBUTE) {
        return None;
    }
    let mut found = Vec::new();
    find(text.parse().ok()?, false, &mut found);
    found.iter().for_each(|range| text.replace_range(range.clone(), STAND_IN));
    (!found.is_empty()).then_some(text)
}

/// Adds each use of the attribute to `found`. `tokens` may be a list of attributes themselves.
fn find(tokens: TokenStream, are_attributes: bool, found: &mut Vec<Range<usize>>) {
    let mut before = String::new();
    for token in tokens {
        match &token {
            TokenTree::Ident(name) if are_attributes && name == ATTRIBUTE => {
                found.push(name.span().byte_range());
            }
            TokenTree::Group(group) if before == "cfg_attr" => {
                let is_comma =
                    |it: &TokenTree| matches!(it, TokenTree::Punct(it) if it.as_char() == ',');
                find(
                    group.stream().into_iter().skip_while(|it| !is_comma(it)).collect(),
                    true,
                    found,
                );
            }
            TokenTree::Group(group) => {
                let is_attribute = before == "#" && group.delimiter() == Delimiter::Bracket;
                find(group.stream(), is_attribute, found);
            }
            _ => {}
        }
        before = if let TokenTree::Group(_) = token { String::new() } else { token.to_string() };
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_attribute_is_replaced() {
        let text = "\u{feff}// é #[global_allocator]\r\nmod global_allocator { #[@] static A: B = B; }\n\
            #[cfg(global_allocator)] #[cfg_attr(global_allocator, used, @)] static C: B = B;";
        let edited = without_allocator(text.replace('@', ATTRIBUTE));
        assert_eq!(edited, Some(text.replace('@', STAND_IN)));
        assert_eq!(without_allocator(text.replace('@', "used")), None);
    }
}
