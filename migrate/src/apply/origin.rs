//! Decides where a workspace gets tokaido from.
//!
//! Unless the user names a place, a switch has to build from a fresh clone on another machine. So it
//! names a commit at a URL, or a folder of the project's own repository.

use std::env;
use std::path::Path;

use super::copy::{self, Copy};
use super::repository::{Repository, is_repository};
use super::{Choice, Wishes};
use crate::error::{Error, Result};
use crate::workspace::Workspace;
use crate::{git, paths};

pub(super) struct Origin {
    pub(super) repository: Repository,
    /// What to put into that repository, if it is the workspace's copy.
    pub(super) copy: Option<Copy>,
    /// Whether the entries that name another repository move to this one.
    pub(super) moves: bool,
    /// What was decided for the user, in words.
    pub(super) remark: Option<String>,
}

/// The repository that a workspace names already.
pub(super) struct InUse {
    pub(super) repository: Repository,
    /// Whether a package depends on tokaido under that name, which is not the doing of a switch.
    pub(super) is_by_hand: bool,
}

impl Origin {
    pub(super) fn choose(
        workspace: &Workspace,
        choice: &Choice,
        wishes: &Wishes,
        in_use: Option<InUse>,
    ) -> Result<Self> {
        let given = given(workspace, choice)?;
        let is_by_hand = in_use.as_ref().is_some_and(|it| it.is_by_hand);
        let in_use = in_use.map(|it| it.repository);
        let has_copy =
            in_use.as_ref() == Some(&copy::repository(workspace)) && copy::exists(workspace);
        match (given, in_use) {
            (Some(given), _) if wishes.vendor => Self::copy_of(workspace, &given),
            (Some(given), _) => Ok(Self::at(given, true)),
            (None, _) if has_copy && wishes.lasting => Self::upgrade(workspace),
            (None, Some(in_use)) if wishes.vendor => Self::copy_of(workspace, &in_use),
            (None, None) if wishes.vendor => Self::copy_of(workspace, &own().ok_or_else(unknown)?),
            (None, Some(in_use @ Repository::Folder { relative: false, .. }))
                if wishes.lasting && !is_by_hand =>
            {
                // It may be an earlier tool's checkout, as `cargo install --git` leaves one behind.
                let newer = own().filter(|own| own.release() > in_use.release());
                Self::lasting(workspace, newer.unwrap_or(in_use))
            }
            (None, Some(in_use)) => Ok(Self::at(in_use, false)),
            (None, None) if wishes.lasting => Self::lasting(workspace, own().ok_or_else(unknown)?),
            (None, None) => Ok(Self::at(own().ok_or_else(unknown)?, true)),
        }
    }

    fn at(repository: Repository, moves: bool) -> Self {
        Self { repository, copy: None, moves, remark: None }
    }

    /// What `repository` holds, in a place that every clone of the project can reach.
    fn lasting(workspace: &Workspace, repository: Repository) -> Result<Self> {
        let pinned = |repository: Repository| Self {
            remark: Some(format!("tokaido comes from {repository}")),
            ..Self::at(repository, true)
        };
        let Repository::Folder { path, .. } = &repository else { return Ok(pinned(repository)) };
        if git::travels_with(&workspace.root, path) {
            return Ok(Self::at(Repository::Folder { path: path.clone(), relative: true }, true));
        }
        let Some((url, commit)) = git::published(path) else {
            return Self::copy_of(workspace, &repository);
        };
        match Repository::pinned(&workspace.cargo, &url, Some(&commit)) {
            Ok(repository) => Ok(pinned(repository)),
            Err(_) => Ok(Self {
                remark: Some(format!("Cargo cannot get the commit {commit} from {url}")),
                ..Self::copy_of(workspace, &repository)?
            }),
        }
    }

    fn copy_of(workspace: &Workspace, repository: &Repository) -> Result<Self> {
        let checkout = repository.checkout(&workspace.cargo)?;
        let into = copy::repository(workspace);
        let copy = (*repository != into).then(|| Copy::of(workspace, &checkout)).transpose()?;
        let next = own().filter(|own| own != repository && own.release() >= repository.release());
        let remark = next.filter(|_| copy.is_some()).map(|own| {
            format!("A later `apply` brings the copy up to this tool's own tokaido, from {own}")
        });
        Ok(Self { copy, remark, ..Self::at(into, true) })
    }

    /// The copy follows the tool, but never back to an older release.
    fn upgrade(workspace: &Workspace) -> Result<Self> {
        let into = copy::repository(workspace);
        let reason = match own() {
            Some(own) if own.release() >= into.release() => return Self::copy_of(workspace, &own),
            Some(_) => "it is newer than this tool's tokaido",
            None => "the checkout that this tool was built from is gone",
        };
        let remark = Some(format!("{}: the copy stays as it is, since {reason}", copy::FOLDER));
        Ok(Self { remark, ..Self::at(into, false) })
    }
}

/// The repository on the command line.
fn given(workspace: &Workspace, choice: &Choice) -> Result<Option<Repository>> {
    if let Some(url) = &choice.git {
        return Repository::pinned(&workspace.cargo, url, choice.rev.as_deref()).map(Some);
    }
    let Some(given) = &choice.path else { return Ok(None) };
    let path = paths::absolute(given)?;
    if !path.exists() {
        return Err(Error(format!("{} does not exist", path.display())));
    }
    let relative = given.is_relative() || git::travels_with(&workspace.root, &path);
    Repository::folder(path, relative).map(Some)
}

/// The repository that this tool was built from.
fn own() -> Option<Repository> {
    let checkout = paths::folder(Path::new(env!("CARGO_MANIFEST_DIR")));
    let folder = || Repository::Folder { path: checkout.into(), relative: false };
    installed_from(checkout).or_else(|| is_repository(checkout).then(folder))
}

/// What `cargo install --git` has noted beside the tool, if that is how `checkout` came to be. Cargo
/// names a checkout by the start of its commit.
fn installed_from(checkout: &Path) -> Option<Repository> {
    let path = env::current_exe().ok()?.ancestors().nth(2)?.join(".crates.toml");
    let installed = paths::toml(&path, &paths::read(&path).ok()?).ok()?;
    installed.get("v1")?.as_table_like()?.iter().find_map(|(id, _)| {
        let (_, source) = id.strip_prefix("tokaido-migrate ")?.split_once(" (git+")?;
        let (address, commit) = source.strip_suffix(')')?.rsplit_once('#')?;
        let url = git::without_secret(address.split('?').next()?);
        commit.starts_with(checkout.file_name()?.to_str()?).then(|| Repository::git(&url, commit))
    })
}

fn unknown() -> Error {
    Error(
        "the checkout that this tool was built from is gone; say where tokaido's repository is, \
         with `--git URL` or `--vendor --path DIR`"
            .into(),
    )
}
