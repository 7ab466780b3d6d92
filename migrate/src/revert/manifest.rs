//! Takes the swap out of a manifest that has other edits too.

use toml_edit::Item;

use crate::edit::manifest::{self, EXCLUDE, Entry, SOURCE_KEYS};
use crate::edit::text::{Edit, Text};
use crate::source::GUARD;

/// `now`, without the change that led from `before` to `after`.
pub(super) fn undo(now: &str, before: &str, after: &str) -> Result<String, String> {
    let (mut now, before, after) = (Text::parse(now)?, Text::parse(before)?, Text::parse(after)?);
    for entry in manifest::entries(&now) {
        let route = entry.route();
        let (old, new) = (source(&before, &route), source(&after, &route));
        // A requirement that the user has changed since is theirs.
        let is_swapped = entry.is_tokaido() || entry.is_patch() || source(&now, &route) == new;
        if after.get(&route).is_none() || old == new || !is_swapped {
            continue;
        }
        match before.get(&route) {
            Some(_) => restore(&mut now, &entry, Some(&before))?,
            None => now.remove_whole(&route, |table| before.get(table).is_some_and(is_written))?,
        }
    }
    for folder in
        strings(&after, &EXCLUDE).filter(|it| strings(&before, &EXCLUDE).all(|old| old != *it))
    {
        take_out(&mut now, &EXCLUDE, folder, before.get(&EXCLUDE).is_some())?;
    }
    Ok(now.finish())
}

/// `now`, without any rename or guard. `is_patched` says that its patch of tokio is the stand-in.
pub(super) fn undo_unrecorded(now: &str, is_patched: bool) -> Result<String, String> {
    let mut now = Text::parse(now)?;
    for entry in manifest::entries(&now) {
        let features = entry.to("features");
        if entry.is_guard(&now) || entry.is_patch_of_tokio() && is_patched {
            now.remove_whole(&entry.route(), |_| false)?;
        } else if !entry.is_tokaido() {
            take_out(&mut now, &features, GUARD, false)?;
        // Under its own name, or without std, tokaido is not standing in for tokio.
        } else if entry.key() != "tokaido" && strings(&now, &features).all(|it| it != "portable") {
            restore(&mut now, &entry, None)?;
        }
    }
    Ok(now.finish())
}

/// `now`, without the feature that a user may have asked of tokaido, and that upstream lacks.
pub(super) fn without_stacks(now: &str) -> Result<String, String> {
    let mut now = Text::parse(now)?;
    for route in manifest::features_of_tokio(&now) {
        let route: Vec<&str> = route.iter().map(String::as_str).collect();
        take_out(&mut now, &route, "watchdog-stacks", false)?;
    }
    Ok(now.finish())
}

/// Gives `entry` the package and the source that it has in `before`, or else tokio `1`.
fn restore(now: &mut Text, entry: &Entry, before: Option<&Text>) -> Edit {
    let route = entry.route();
    let old = |key: &str| before?.raw(&entry.to(key));
    let bare =
        before.and_then(|it| it.raw(&route).filter(|_| it.get(&route).is_some_and(Item::is_str)));
    let keys =
        before.and_then(|it| it.get(&route)?.as_table_like()).into_iter().flat_map(|it| it.iter());
    let mut pairs: Vec<(&str, &str)> = keys
        .filter_map(|(key, _)| Some((key, old(key).filter(|_| SOURCE_KEYS.contains(&key))?)))
        .collect();
    if pairs.is_empty() {
        pairs.push(("version", bare.unwrap_or("\"1\"")));
    }
    if now.get(&route).is_some_and(Item::is_str) {
        return now.replace(&route, pairs[0].1);
    }
    manifest::set_source(now, entry, &pairs)?;

    let package = entry.to("package");
    match old("package").or((entry.key() != "tokio").then_some("\"tokio\"")) {
        _ if !entry.is_tokaido() || now.get(&package).is_none() => {}
        Some(name) => now.replace(&package, name)?,
        None => now.remove(&package)?,
    }
    let features = entry.to("features");
    if entry.is_tokaido() && before.is_none_or(|it| strings(it, &features).all(|old| old != "std"))
    {
        take_out(now, &features, "std", old("features").is_some())?;
    }
    let is_alone = now
        .get(&route)
        .and_then(Item::as_inline_table)
        .is_some_and(|it| it.len() == 1 && !it.is_dotted());
    if is_alone && (bare.is_some() || before.is_none()) {
        now.replace(&route, pairs[0].1)?;
    }
    Ok(())
}

/// The package and the source of the entry at `route`, without their spelling.
fn source(manifest: &Text, route: &[&str]) -> Vec<Option<String>> {
    let entry = manifest.get(route);
    let values = ["package"].iter().chain(&SOURCE_KEYS).map(|&key| match entry {
        Some(bare) if bare.is_str() => bare.as_str().filter(|_| key == "version"),
        _ => entry?.get(key)?.as_str(),
    });
    values.map(|value| value.map(str::to_owned)).collect()
}

fn is_written(table: &Item) -> bool {
    table.as_table().is_none_or(|table| !table.is_implicit())
}

fn strings<'a>(manifest: &'a Text, route: &[&str]) -> impl Iterator<Item = &'a str> + use<'a> {
    manifest.get(route).and_then(Item::as_array).into_iter().flatten().filter_map(|it| it.as_str())
}

/// Takes `value` out of the array at `route`. If that was all it held, the array goes, or `stays`.
fn take_out(manifest: &mut Text, route: &[&str], value: &str, stays: bool) -> Edit {
    let Some(index) = strings(manifest, route).position(|it| it == value) else { return Ok(()) };
    if strings(manifest, route).count() == 1 && !stays {
        manifest.remove(route)
    } else {
        manifest.remove_element(route, index)
    }
}
