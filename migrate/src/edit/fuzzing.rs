//! What has to hold for the edits of any manifest.

use std::collections::BTreeMap;

use semver::Version;
use toml_edit::Item;

use super::manifest::{add_patch, entries, patched_registry, rename, widen};
use super::text::Text;

/// Each value, by the keys that lead to it.
type Values = BTreeMap<Vec<String>, String>;

/// An edit is refused, or does what it should and changes no other value.
pub fn manifest(original: &str) {
    let Ok(text) = Text::parse(original) else { return };
    assert_eq!(text.finish(), original);
    let before = values(&text);
    let fresh = || Text::parse(original).expect("it was valid a moment ago");
    let address = vec![("git", "u".to_owned()), ("rev", "r".to_owned())];
    let has = |text: &Text, route: &[&str], key: &str, value: &str| {
        text.get(route).and_then(|item| item.get(key)?.as_str()) == Some(value)
    };
    let is_addressed = |text: &Text, route: &[&str]| {
        address.iter().all(|(key, value)| has(text, route, key, value))
    };

    for entry in entries(&text) {
        let (route, mut text) = (entry.route(), fresh());
        if widen(&mut text, &entry, &Version::new(1, 999, 0)).is_ok() {
            assert_eq!(outside(&values(&text), &route), outside(&before, &route));
        }
        if rename(&mut text, &entry, &address).is_ok() {
            assert_eq!(outside(&values(&text), &route), outside(&before, &route));
            assert!(has(&text, &route, "package", "tokaido") && is_addressed(&text, &route));
        }
    }

    let registry = patched_registry(&text);
    let (route, mut text) = (["patch", &registry, "tokio"], fresh());
    if add_patch(&mut text, &address).is_ok() {
        assert_eq!(outside(&values(&text), &route), before);
        assert!(is_addressed(&text, &route));
    }
}

fn values(text: &Text) -> Values {
    let mut values = Values::new();
    let mut pending: Vec<(Vec<String>, &Item)> = vec![(Vec::new(), text.root())];
    while let Some((route, item)) = pending.pop() {
        let below = |key: &str| [&route[..], &[key.to_owned()]].concat();
        if let Some(table) = item.as_table_like() {
            pending.extend(table.iter().map(|(key, item)| (below(key), item)));
        } else if let Some(tables) = item.as_array_of_tables() {
            let each = (0..tables.len()).filter_map(|at| Some((at, item.get(at)?)));
            pending.extend(each.map(|(at, item)| (below(&at.to_string()), item)));
        } else if let Some(span) = item.span() {
            values.insert(route, text.finish().trim_start_matches('\u{feff}')[span].to_owned());
        }
    }
    values
}

fn outside(values: &Values, route: &[&str]) -> Values {
    let mut values = values.clone();
    values.retain(|keys, _| !keys.iter().take(route.len()).eq(route));
    values
}
