//! Paths to tokaido that lead nowhere, as in a clone on a machine that lacks the checkout.

use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use toml_edit::value;

use crate::apply::stand_in;
use crate::cargo::{self, Cargo, Metadata};
use crate::diagnostic::{Code, Diagnostic};
use crate::edit::manifest::{self, Entry, STAND_IN_FOLDER};
use crate::edit::text::Text;
use crate::error::Result;
use crate::source::{self, Sources};
use crate::workspace::Workspace;
use crate::{paths, shadow};

/// Whether `folder` holds no package, and is named as a stand-in's is.
pub(crate) fn was_stand_in(folder: &Path) -> bool {
    let is_named_so = folder.ends_with(STAND_IN_FOLDER) || folder.ends_with(stand_in::FOLDER);
    is_named_so && !folder.join("Cargo.toml").exists()
}

/// The folder that `entry` of the manifest at `path` names, if it was tokaido's and is gone.
pub(crate) fn folder_of(entry: &Entry, manifest: &Text, path: &Path) -> Option<PathBuf> {
    let folder = paths::normalize(&paths::folder(path).join(entry.text(manifest, "path")?));
    let is_gone =
        if entry.is_tokio() { was_stand_in(&folder) } else { !folder.join("Cargo.toml").exists() };
    is_gone.then_some(folder)
}

/// An error for each such entry.
pub(crate) fn find(workspace: &Workspace, sources: &Sources) -> Result<Vec<Diagnostic>> {
    let error = |file: &Path, key: &str, folder: &Path, route: &dyn Fn(&[&str]) -> bool| {
        let (name, folder) = (workspace.name(file), folder.display());
        Diagnostic::error(Code::Gone, format!("{name} takes `{key}` from {folder}, which is gone"))
            .at(source::locate(workspace, file, key, route))
    };
    let mut found = Vec::new();
    let [own, _] = stand_in::files(workspace);
    let is_used = sources.patch.as_ref().is_some_and(|it| it.path.as_deref() == own.parent());
    for path in workspace.manifests().into_iter().chain(is_used.then_some(own)) {
        let Some(text) = paths::read_if_present(&path)? else { continue };
        let manifest = Text::of_file(&path, &text)?;
        for entry in manifest::entries(&manifest) {
            let Some(folder) = folder_of(&entry, &manifest, &path) else { continue };
            let is_its_table = |table: &[&str]| entry.route().starts_with(table);
            let help = match folder.ends_with(stand_in::FOLDER) {
                true => {
                    "restore it, or run `tokaido-migrate apply`, with `--no-std` if it had that"
                }
                false => {
                    "run `tokaido-migrate apply`, which names a place that every clone can reach"
                }
            };
            found.push(error(&path, entry.key(), &folder, &is_its_table).help(help));
        }
    }
    if let Some(patch) = sources.patch.as_ref().filter(|it| it.file != workspace.manifest())
        && let Some(folder) = patch.path.as_ref().filter(|it| was_stand_in(it))
    {
        let help = "remove that patch, and run `tokaido-migrate apply`";
        found.push(error(&patch.file, &patch.key, folder, &source::patches_crates_io).help(help));
    }
    Ok(found)
}

/// The members of the workspace of `manifest`, if such a path is what keeps cargo from listing them.
///
/// Cargo reads an outline of the workspace instead: its manifests without those paths, and an empty
/// file for each source.
pub(crate) fn members(cargo: &Cargo, manifest: &Path) -> Option<Metadata> {
    let read = |path: &Path| paths::toml(path, &paths::read(path).ok()?).ok();
    let is_root =
        |it: &&Path| read(&it.join("Cargo.toml")).is_some_and(|it| it.contains_key("workspace"));
    let root = manifest.ancestors().skip(1).find(is_root)?;
    let temporary = paths::temporary_folder().ok()?;
    let outline = paths::real(temporary.path()).ok()?;
    let mut has_any = false;
    let mut walker = WalkBuilder::new(root);
    walker.standard_filters(false).hidden(true).follow_links(true);
    for entry in
        walker.filter_entry(|it| !it.path().join("CACHEDIR.TAG").exists()).build().flatten()
    {
        let (path, copy) = (entry.path(), outline.join(entry.path().strip_prefix(root).ok()?));
        if path.extension().is_some_and(|end| end == "rs") && path.is_file() {
            paths::write(&copy, "").ok()?;
        } else if let Some(mut document) =
            path.ends_with("Cargo.toml").then(|| read(path)).flatten()
        {
            let text = Text::parse(&document.to_string()).ok()?;
            let mut gone = manifest::entries(&text);
            gone.retain(|entry| folder_of(entry, &text, path).is_some());
            has_any |= !gone.is_empty();
            for (route, target) in shadow::path_dependencies(path, &document) {
                let entry = route.iter().fold(document.as_item_mut(), |item, key| &mut item[key]);
                if gone.iter().any(|it| it.route() == route) {
                    entry.as_table_like_mut()?.remove("path");
                    entry["version"] = value("*");
                } else if !target.starts_with(root) {
                    entry["path"] = value(paths::folder(&target).display().to_string());
                }
            }
            paths::write(&copy, &document.to_string()).ok()?;
        }
    }
    let copy = outline.join(manifest.strip_prefix(root).ok().filter(|_| has_any)?);
    let mut metadata = cargo.metadata(&copy, &["--no-deps"]).ok()?;
    let (outline, root) = (outline.to_str()?, root.to_str()?);
    cargo::map_paths(&mut metadata, |path| path.replacen(outline, root, 1));
    Some(metadata)
}
