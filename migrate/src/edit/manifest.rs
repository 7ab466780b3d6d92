//! The changes to one manifest: renames, wider requirements, the patch and the guard.

use std::path::Path;

use semver::{Comparator, Op, Version, VersionReq};
use toml_edit::{Array, Item};

use super::text::{Edit, Text, string};
use crate::source::{GUARD, dependency_tables, package_of, patches_crates_io};

/// Keys and their contents that say where a package is: `path`, or `git` and perhaps `rev`.
pub(crate) type Address = Vec<(&'static str, String)>;

/// The keys that say where a package comes from, and which version.
pub(crate) const SOURCE_KEYS: [&str; 8] =
    ["version", "path", "git", "branch", "tag", "rev", "registry", "registry-index"];

pub(crate) const EXCLUDE: [&str; 2] = ["workspace", "exclude"];

/// Where the guard goes. Cargo resolves this table, and builds it on no platform.
const NEVER_BUILT: [&str; 3] = ["target", "cfg(any())", "dependencies"];

pub(crate) const STAND_IN_FOLDER: &str = "compat/tokio";

/// The packages of tokaido's repository that a user may name, each with its folder there.
const PACKAGES: [(&str, &str); 4] = [
    ("tokaido", ""),
    ("tokio", STAND_IN_FOLDER),
    ("tokaido-compat", "compat/futures-io"),
    ("tokaido-compat-core", "compat/core"),
];

/// A dependency on tokio or on a package of tokaido's that a manifest spells out, rather than inherits.
#[derive(Debug)]
pub(crate) struct Entry {
    route: Vec<String>,
    /// Where tokaido's repository has a package of that name.
    pub(crate) folder: &'static str,
    /// Whether it comes from somewhere that `[patch.crates-io]` does not reach.
    pub(crate) is_elsewhere: bool,
}

impl Entry {
    pub(crate) fn is_tokaido(&self) -> bool {
        self.folder.is_empty()
    }

    pub(crate) fn is_tokio(&self) -> bool {
        self.folder == STAND_IN_FOLDER
    }

    pub(crate) fn key(&self) -> &str {
        self.route.last().map_or("", String::as_str)
    }

    /// Whether it is in `[workspace.dependencies]`.
    pub(crate) fn is_shared(&self) -> bool {
        self.route[0] == "workspace"
    }

    pub(crate) fn is_patch(&self) -> bool {
        self.route[0] == "patch"
    }

    pub(crate) fn is_patch_of_tokio(&self) -> bool {
        self.is_tokio() && patches_crates_io(&self.route()[..self.route.len() - 1])
    }

    pub(crate) fn is_guard(&self, manifest: &Text) -> bool {
        let features = manifest.get(&self.to("features")).and_then(Item::as_array);
        self.route().starts_with(&NEVER_BUILT)
            && features.is_some_and(|list| list.iter().any(|it| it.as_str() == Some(GUARD)))
    }

    /// Whether it names just this `address`, and no branch or commit besides.
    pub(crate) fn has_address(&self, manifest: &Text, address: &Address) -> bool {
        ["path", "git", "branch", "tag", "rev"].iter().all(|key| {
            let wanted = address.iter().find(|(name, _)| name == key);
            self.text(manifest, key).map(Path::new) == wanted.map(|(_, text)| Path::new(text))
        })
    }

    pub(crate) fn route(&self) -> Vec<&str> {
        self.route.iter().map(String::as_str).collect()
    }

    pub(crate) fn to<'a>(&'a self, key: &'a str) -> Vec<&'a str> {
        [self.route(), vec![key]].concat()
    }

    pub(crate) fn text<'a>(&self, manifest: &'a Text, key: &str) -> Option<&'a str> {
        manifest.get(&self.to(key))?.as_str()
    }
}

pub(crate) fn entries(manifest: &Text) -> Vec<Entry> {
    let mut entries = Vec::new();
    for (route, table) in dependency_tables(manifest.root()) {
        for (key, item) in table.iter().filter(|(_, item)| item.get("workspace").is_none()) {
            let package = package_of(key, item);
            if let Some(&(_, folder)) = PACKAGES.iter().find(|(name, _)| *name == package) {
                entries.push(Entry {
                    route: route.iter().chain([&key]).map(|key| (*key).to_owned()).collect(),
                    folder,
                    is_elsewhere: ["path", "git", "registry"]
                        .iter()
                        .any(|key| item.get(key).is_some()),
                });
            }
        }
    }
    entries
}

/// The route to the `features` of each dependency on the package `tokio`, inherited ones too.
pub(crate) fn features_of_tokio(manifest: &Text) -> Vec<Vec<String>> {
    let mut routes = Vec::new();
    for (route, table) in dependency_tables(manifest.root()) {
        for (key, _) in table.iter().filter(|(key, item)| package_of(key, item) == "tokio") {
            routes.push(route.iter().chain(&[key, "features"]).map(|&it| it.into()).collect());
        }
    }
    routes
}

pub(crate) fn inline_table<'a>(pairs: impl Iterator<Item = (&'a str, &'a str)>) -> String {
    let pairs: Vec<String> = pairs.map(|(key, text)| format!("{key} = {}", string(text))).collect();
    format!("{{ {} }}", pairs.join(", "))
}

fn borrowed(address: &Address) -> impl Iterator<Item = (&str, &str)> {
    address.iter().map(|(key, text)| (*key, text.as_str()))
}

/// Makes a dependency on tokio one on tokaido, under the same key.
pub(crate) fn rename(manifest: &mut Text, entry: &Entry, address: &Address) -> Edit {
    if manifest.get(&entry.route()).is_some_and(Item::is_str) {
        let pairs = [("package", "tokaido")].into_iter().chain(borrowed(address));
        return manifest.replace(&entry.route(), &inline_table(pairs));
    }
    point_at(manifest, entry, address)?;
    match manifest.get(&entry.to("package")) {
        Some(_) => manifest.replace(&entry.to("package"), "\"tokaido\"")?,
        None => manifest.insert_before(&entry.to(address[0].0), "package", "\"tokaido\"")?,
    }

    // tokio always has std. tokaido has it by default, or with any of tokio's features.
    let is_off = |key: &&str| manifest.get(&entry.to(key)).and_then(Item::as_bool) == Some(false);
    let Some(defaults) = ["default-features", "default_features"].into_iter().find(is_off) else {
        return Ok(());
    };
    match manifest.get(&entry.to("features")).and_then(Item::as_array) {
        None => manifest.insert_after(&entry.to(defaults), "features", "[\"std\"]"),
        Some(list) if list.is_empty() => manifest.push(&entry.to("features"), "\"std\""),
        Some(_) => Ok(()),
    }
}

/// Puts `address` where the entry's version or source is.
pub(crate) fn point_at(manifest: &mut Text, entry: &Entry, address: &Address) -> Edit {
    if manifest.get(&entry.route()).is_some_and(Item::is_str) {
        return manifest.replace(&entry.route(), &inline_table(borrowed(address)));
    }
    let values: Vec<String> = address.iter().map(|(_, content)| string(content)).collect();
    let pairs: Vec<_> = address.iter().zip(&values).map(|((key, _), it)| (*key, &**it)).collect();
    set_source(manifest, entry, &pairs)
}

/// The same for an entry that is a table, from keys and the TOML text of their values.
pub(crate) fn set_source(manifest: &mut Text, entry: &Entry, pairs: &[(&str, &str)]) -> Edit {
    let table = manifest.get(&entry.route()).and_then(Item::as_table_like);
    let keys = table.into_iter().flat_map(|table| table.iter().map(|(key, _)| key));
    let present: Vec<&str> =
        keys.filter_map(|key| SOURCE_KEYS.into_iter().find(|it| *it == key)).collect();
    let (first, value) = pairs[0];
    match present.split_first() {
        Some((kept, others)) => {
            others.iter().try_for_each(|key| manifest.remove(&entry.to(key)))?;
            manifest.replace(&entry.to(kept), value)?;
            manifest.rename(&entry.to(kept), first)?;
        }
        None => manifest.insert_into(&entry.route(), first, value)?,
    }
    let mut rest = pairs[1..].iter().rev();
    rest.try_for_each(|(key, value)| manifest.insert_after(&entry.to(first), key, value))
}

/// Adds a dependency under `key` that only the stand-in can meet.
pub(crate) fn add_guard(manifest: &mut Text, key: &str) -> Edit {
    let package = if key == "tokio" { "" } else { "package = \"tokio\", " };
    let entry = format!("{{ {package}version = \"1\", features = [\"{GUARD}\"] }}");
    manifest.insert_into(&NEVER_BUILT, key, &entry)
}

/// Gives the package's tests tokaido with these `features`, and so with std.
pub(crate) fn add_for_tests(manifest: &mut Text, address: &Address, features: &[&str]) -> Edit {
    let (source, features) =
        (inline_table(borrowed(address)), Array::from_iter(features.iter().copied()));
    let entry = format!("{}, features = {features} }}", source.trim_end_matches(" }"));
    manifest.insert_into(&["dev-dependencies"], "tokaido", &entry)
}

/// Keeps `folder` out of the workspace.
pub(crate) fn exclude(manifest: &mut Text, folder: &str) -> Edit {
    match manifest.get(&EXCLUDE) {
        Some(_) => manifest.push(&EXCLUDE, &string(folder)),
        None => manifest.insert_into(&EXCLUDE[..1], EXCLUDE[1], &format!("[{}]", string(folder))),
    }
}

/// The key of `[patch]` that stands for crates.io. Of two that both do, cargo would drop one.
pub(crate) fn patched_registry(manifest: &Text) -> String {
    let registries = manifest.get(&["patch"]).and_then(Item::as_table_like);
    let mut keys = registries.into_iter().flat_map(|table| table.iter().map(|(key, _)| key));
    let by_url = keys.find(|key| key.contains("rust-lang/crates.io-index"));
    by_url
        .filter(|_| manifest.get(&["patch", "crates-io"]).is_none())
        .unwrap_or("crates-io")
        .to_owned()
}

pub(crate) fn add_patch(manifest: &mut Text, address: &Address) -> Edit {
    let registry = patched_registry(manifest);
    manifest.insert_into(&["patch", &registry], "tokio", &inline_table(borrowed(address)))
}

/// Lets a requirement on tokio 1.x accept `stand_in`. If it had to change, it returns the old and
/// the new. One on another major version stays: code for that does not fit 1.x.
pub(crate) fn widen(
    manifest: &mut Text,
    entry: &Entry,
    stand_in: &Version,
) -> Result<Option<(String, String)>, String> {
    let (route, Some(old)) = requirement(manifest, entry) else { return Ok(None) };
    let Ok(parsed) = VersionReq::parse(old) else { return Ok(None) };
    if parsed.matches(stand_in) || is_for_another_major(old) {
        return Ok(None);
    }
    let floor = parsed.comparators.iter().find(|it| !matches!(it.op, Op::Less | Op::LessEq));
    let new = match floor.map(|it| Comparator { op: Op::Caret, ..it.clone() }) {
        Some(floor) if floor.matches(stand_in) => floor.to_string().replace('^', ""),
        _ => "1".to_owned(),
    };
    let old = old.to_owned();
    manifest.replace(&route, &string(&new))?;
    Ok(Some((old, new)))
}

/// The route to an entry's version requirement, and its text.
pub(crate) fn requirement<'a, 'b>(
    manifest: &'a Text,
    entry: &'b Entry,
) -> (Vec<&'b str>, Option<&'a str>) {
    let bare = manifest.get(&entry.route()).is_some_and(Item::is_str);
    let route = if bare { entry.route() } else { entry.to("version") };
    let text = manifest.get(&route).and_then(Item::as_str);
    (route, text)
}

/// Whether no tokio 1.x can meet the requirement.
pub(crate) fn is_for_another_major(requirement: &str) -> bool {
    let Ok(parsed) = VersionReq::parse(requirement) else { return false };
    let named = parsed.comparators.iter().map(|it| (it.minor.unwrap_or(0), it.patch.unwrap_or(0)));
    let mut likely = named
        .flat_map(|(minor, patch)| {
            [(minor, patch), (minor, patch.saturating_add(1)), (minor.saturating_add(1), 0)]
        })
        .chain([(0, 0)]);
    !likely.any(|(minor, patch)| parsed.matches(&Version::new(1, minor, patch)))
}

#[cfg(test)]
#[path = "manifest_tests.rs"]
mod tests;
