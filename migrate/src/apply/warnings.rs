//! What a swap means beyond this workspace's own builds.

use std::fs;
use std::path::{Path, PathBuf};

use super::{Mode, Swap, stand_in};
use crate::cargo::{DependencyExt, Package, PackageExt};
use crate::diagnostic::{Code, Diagnostic, Location};
use crate::source::{self, stand_in_at};
use crate::workspace::Workspace;
use crate::{hurdles, paths};

pub(super) fn of(swap: &Swap<'_>) -> Vec<Diagnostic> {
    let workspace = swap.shadow.workspace;
    if swap.plan.edits.is_empty() {
        return Vec::new();
    }
    let published = workspace.members.iter().filter(|member| member.is_publishable());
    let mut warnings: Vec<_> = published.filter_map(|member| for_users(swap, member)).collect();
    warnings.extend(hurdles::old_rust(workspace));
    let mut nested = Vec::new();
    find_nested(workspace, &workspace.root, &mut nested);
    warnings.extend(nested.iter().map(|folder| {
        let name = workspace.name(folder);
        let message = format!("`{name}` is no member of this workspace, and is left as it is");
        Diagnostic::warning(Code::NestedWorkspace, message)
            .at(Location::file(workspace.name(&folder.join("Cargo.toml"))))
            .help(format!("a build there has its own lockfile and patches: run `apply {name}` too"))
    }));
    warnings
}

/// What the change means for the users of a member that can be published.
fn for_users(swap: &Swap<'_>, member: &Package) -> Option<Diagnostic> {
    let (workspace, name, manifest) = (swap.shadow.workspace, &member.name, member.manifest());
    let renamed = member.runtimes().filter(|need| !need.is_for_tests()).any(|need| {
        swap.plan.renamed.iter().any(|(path, key)| path == manifest && key == need.key())
    });
    let warning = if renamed {
        let message = format!("`{name}` can be published, but not after a rename");
        let types = "wherever its API shows a type of tokio, its users would need tokaido's";
        Diagnostic::warning(Code::TypesChange, message)
            .notes(["`cargo package` fails on a dependency with no version, and tokaido is not on crates.io".to_owned()])
            .notes(member.is_library().then(|| types.to_owned()))
            .help("to go on publishing it, run `revert` and then `apply --mode patch`")
    } else if swap.plan.guarded.as_deref() == Some(manifest) {
        let message = format!("`{name}` can be published, but not with the guard");
        Diagnostic::warning(Code::PatchIsLocal, message)
            .notes(["`cargo package` and `cargo install` drop the patch, and the guard then fails"
                .to_owned()])
            .help("move the guard's table to a member that has `publish = false`")
    } else if swap.mode == Mode::Patch && workspace.is_selected(member) {
        let help = if member.is_library() {
            "its users get upstream tokio, until they apply the patch themselves"
        } else if member.targets.iter().any(|target| target.is_bin()) {
            "`cargo install` from a registry drops the patch, and builds on upstream tokio; `cargo install --path` and `--git` keep it"
        } else {
            return None;
        };
        let message = format!("`{name}` can be published, and a patch does not reach its users");
        Diagnostic::warning(Code::PatchIsLocal, message)
            .notes(["cargo reads `[patch]` only from the workspace that it builds".to_owned()])
            .help(help)
    } else {
        return None;
    };
    Some(warning.at(Location::file(workspace.name(manifest))))
}

/// Finds the packages and workspaces below `folder` that are built apart from this workspace.
fn find_nested(workspace: &Workspace, folder: &Path, found: &mut Vec<PathBuf>) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut inner: Vec<PathBuf> = entries
        .filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()))
        .filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'))
        .map(|entry| entry.path())
        .collect();
    inner.sort();
    for folder in inner {
        let is_foreign = folder == workspace.target_folder
            || ["node_modules", stand_in::FOLDER].iter().any(|name| folder.ends_with(name))
            || ["CACHEDIR.TAG", ".cargo-checksum.json"].iter().any(|it| folder.join(it).exists())
            || stand_in_at(&folder.join(super::repository::STAND_IN_FOLDER)).is_some();
        if is_foreign {
            continue;
        }
        if workspace.members.iter().all(|member| member.folder() != folder) && is_apart(&folder) {
            found.push(folder);
        } else {
            find_nested(workspace, &folder, found);
        }
    }
}

/// Whether `folder` holds a workspace, or a package that has a lockfile or names tokio.
fn is_apart(folder: &Path) -> bool {
    let path = folder.join("Cargo.toml");
    let Ok(manifest) = paths::read(&path).and_then(|text| paths::toml(&path, &text)) else {
        return false;
    };
    let tables = source::dependency_tables(manifest.as_item());
    let mut entries = tables.iter().flat_map(|(_, table)| table.iter());
    manifest.contains_key("workspace")
        || folder.join("Cargo.lock").exists()
        || entries.any(|(key, entry)| source::package_of(key, entry) == "tokio")
}
