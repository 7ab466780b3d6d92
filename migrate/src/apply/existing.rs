//! What a workspace has in tokio's place already: an earlier switch, or a fork.

use std::path::PathBuf;

use toml_edit::Item;

use super::origin::InUse;
use super::repository::Repository;
use super::stand_in::{self, StandIn};
use super::{Choice, copy};
use crate::cargo::{DependencyExt, Package, PackageExt};
use crate::edit::manifest;
use crate::edit::text::Text;
use crate::error::{Error, Result};
use crate::shadow::Edits;
use crate::source::{Patch, Sources, stand_in_at};
use crate::workspace::Workspace;
use crate::{gone, paths};

pub(super) fn manifests(files: &Edits) -> impl Iterator<Item = (&PathBuf, &String)> {
    files.iter().filter(|(path, _)| path.ends_with("Cargo.toml"))
}

/// Whether the patch names a stand-in of the workspace's own.
pub(super) fn has_local(workspace: &Workspace, sources: &Sources) -> bool {
    let folder = workspace.root.join(stand_in::FOLDER);
    sources.patch.as_ref().is_some_and(|patch| patch.path.as_ref() == Some(&folder))
}

/// The stand-in of the workspace's own that the patch names, unless that is gone.
pub(super) fn own_stand_in(workspace: &Workspace, sources: &Sources) -> Result<Option<StandIn>> {
    let folder = workspace.root.join(stand_in::FOLDER);
    let is_there = has_local(workspace, sources) && stand_in_at(&folder).is_some();
    is_there.then(|| StandIn::read(&folder)).transpose()
}

/// The first repository that one of the manifests among `files` names, and that is still there.
pub(super) fn in_use(
    workspace: &Workspace,
    sources: &Sources,
    files: &Edits,
) -> Result<Option<InUse>> {
    let follows = sources.patched_to().is_some() && !has_local(workspace, sources);
    let mut needs = workspace.members.iter().flat_map(Package::runtimes);
    let is_by_hand = needs.any(|need| need.key() == "tokaido");
    for (path, text) in manifests(files) {
        let manifest = Text::of_file(path, text)?;
        let mut named = manifest::entries(&manifest);
        named.retain(|it| it.is_tokaido() || it.is_patch_of_tokio() && follows);
        named.retain(|it| gone::folder_of(it, &manifest, path).is_none());
        if let Some(repository) = named.iter().find_map(|it| Repository::of(it, &manifest, path)) {
            return Ok(Some(InUse { repository, is_by_hand }));
        }
    }
    // The stand-in that named the copy may be what is gone.
    let repository = copy::repository(workspace);
    Ok(copy::exists(workspace)
        .then_some(InUse { repository, is_by_hand })
        .filter(|_| has_local(workspace, sources)))
}

/// The user's own tokio has changes that a swap would silently lose.
pub(super) fn refuse_fork(workspace: &Workspace, sources: &Sources, choice: &Choice) -> Result<()> {
    let root = workspace.manifest();
    let manifest = Text::of_file(&root, &paths::read(&root)?)?;
    let replaced = manifest.get(&["replace"]).and_then(Item::as_table_like);
    let is_tokio = |(id, _): (&str, &Item)| id.split([':', '@']).next() == Some("tokio");
    let is_ours = |patch: &Patch| {
        sources.patched_to().is_some() || patch.git.is_some() && patch.git == choice.git
    };
    let (file, stranger) = match &sources.patch {
        Some(patch) if !is_ours(patch) => (&patch.file, patch.stranger()),
        _ if replaced.is_some_and(|table| table.iter().any(is_tokio)) => {
            (&root, "a fork".to_owned())
        }
        _ => return Ok(()),
    };
    Err(Error(format!(
        "{} already patches tokio with {stranger}; if you can do without the changes in that, remove \
         that entry first",
        workspace.name(file)
    )))
}
