//! What a swap means beyond this workspace's own builds.

use std::path::{Path, PathBuf};

use ignore::{DirEntry, WalkBuilder};

use super::repository::{Repository, is_repository};
use super::{Mode, Swap, copy, stand_in};
use crate::cargo::{DependencyExt, Package, PackageExt};
use crate::diagnostic::{Code, Diagnostic, Location};
use crate::source;
use crate::workspace::Workspace;
use crate::{git, hurdles, paths};

pub(super) fn of(swap: &Swap<'_>) -> Vec<Diagnostic> {
    let workspace = swap.shadow.workspace;
    let is_used = swap.lockfile.tokaidos().next().is_some();
    let mut warnings = Vec::from_iter(only_here(workspace, &swap.repository).filter(|_| is_used));
    if swap.plan.edits.is_empty() {
        return warnings;
    }
    let published = workspace.members.iter().filter(|member| member.is_publishable());
    warnings.extend(published.filter_map(|member| for_users(swap, member)));
    warnings.extend(hurdles::old_rust(workspace));
    warnings.extend(nested(workspace).iter().map(|folder| {
        let name = workspace.name(folder);
        let message = format!("`{name}` is no member of this workspace, and is left as it is");
        Diagnostic::warning(Code::NestedWorkspace, message)
            .at(Location::file(workspace.name(&folder.join("Cargo.toml"))))
            .help(format!("a build there has its own lockfile and patches: run `apply {name}` too"))
    }));
    warnings
}

/// A warning, if a clone of the project on another machine cannot reach `repository`.
fn only_here(workspace: &Workspace, repository: &Repository) -> Option<Diagnostic> {
    let is_reached = match repository {
        _ if *repository == copy::repository(workspace) => true,
        Repository::Folder { path, relative } => {
            *relative && git::travels_with(&workspace.root, path)
        }
        Repository::Git(address) => !git::is_local(&address[0].1),
    };
    let message =
        format!("tokaido comes from {repository}, which is outside this project's repository");
    (!is_reached).then(|| {
        Diagnostic::warning(Code::OnlyHere, message)
            .notes([
                "a clone, a CI job or a Docker build works only where that exists too".to_owned()
            ])
            .help("run `apply --vendor` to copy it into the project, or `apply --git URL`")
    })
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

/// The packages and workspaces below the root that are built apart from this workspace.
fn nested(workspace: &Workspace) -> Vec<PathBuf> {
    let target = workspace.target_folder.clone();
    let mut walker = WalkBuilder::new(&workspace.root);
    walker.sort_by_file_name(Ord::cmp).filter_entry(move |entry| {
        let folder = entry.path();
        entry.file_type().is_some_and(|kind| kind.is_dir())
            && folder != target
            && !["node_modules", stand_in::FOLDER].iter().any(|name| folder.ends_with(name))
            && !["CACHEDIR.TAG", ".cargo-checksum.json"].iter().any(|it| folder.join(it).exists())
            && !is_repository(folder)
    });
    let mut found: Vec<PathBuf> = Vec::new();
    for folder in walker.build().flatten().skip(1).map(DirEntry::into_path) {
        let is_member = workspace.members.iter().any(|member| member.folder() == folder);
        if !is_member && !found.iter().any(|outer| folder.starts_with(outer)) && is_apart(&folder) {
            found.push(folder);
        }
    }
    found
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
