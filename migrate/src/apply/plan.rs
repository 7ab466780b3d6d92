//! The edits to all of a workspace's manifests, for one mode.

use std::path::{Path, PathBuf};

use super::manifest::{self, Entry};
use super::repository::Repository;
use super::text::Text;
use super::{Mode, Options};
use crate::error::{Error, Result};
use crate::paths;
use crate::shadow::Edits;
use crate::source::{Sources, patches_crates_io};
use crate::workspace::Workspace;

#[derive(Debug, Default)]
pub(super) struct Plan {
    pub(super) edits: Edits,
    /// Each change, in words.
    pub(super) steps: Vec<String>,
    /// The workspace's own requirements that tokaido cannot meet, in words.
    pub(super) obstacles: Vec<String>,
    /// The key of each renamed dependency, with its manifest unless the workspace shares it.
    pub(super) renamed: Vec<(Option<PathBuf>, String)>,
}

pub(super) struct Planner<'a> {
    workspace: &'a Workspace,
    /// Each manifest as it was read.
    pub(super) originals: Edits,
    repository: Repository,
    /// Whether the command line names the repository, so that entries for another one move to it.
    moves: bool,
    sources: Sources,
}

impl<'a> Planner<'a> {
    pub(super) fn new(workspace: &'a Workspace, options: &Options) -> Result<Self> {
        let sources = Sources::read(workspace)?;
        let (mut originals, mut in_use) = (Edits::new(), None);
        for path in workspace.manifests() {
            let text = paths::read(&path)?;
            let manifest = parse(&path, &text)?;
            let entries = manifest::entries(&manifest);
            let ours = |it: &&Entry| {
                it.is_tokaido || is_patch_of_tokio(it) && sources.patched_to().is_some()
            };
            let mut named = entries.iter().filter(ours);
            in_use = in_use.or_else(|| named.find_map(|it| Repository::of(it, &manifest, &path)));
            originals.insert(path, text);
        }
        let moves = options.path.is_some() || options.git.is_some();
        Ok(Self {
            workspace,
            originals,
            repository: Repository::choose(options, in_use)?,
            moves,
            sources,
        })
    }

    pub(super) fn repository(&self) -> &Repository {
        &self.repository
    }

    /// Whether a patch already names the stand-in.
    pub(super) fn is_patched(&self) -> bool {
        let git = self.sources.patch.as_ref().and_then(|patch| patch.git.as_ref());
        let same_url =
            matches!(&self.repository, Repository::Git(address) if git == Some(&address[0].1));
        self.sources.patched_to().is_some() || same_url
    }

    pub(super) fn plan(&self, mode: Mode) -> Result<Plan> {
        let mut plan = Plan::default();
        for (path, original) in &self.originals {
            let mut manifest = parse(path, original)?;
            let failed = |cause| Error::file("edit", path, cause);
            for entry in manifest::entries(&manifest) {
                self.edit_entry(mode, path, &mut manifest, &entry, &mut plan).map_err(failed)?;
            }
            if mode == Mode::Patch && *path == self.workspace.manifest() {
                self.add_patch(path, &mut manifest, &mut plan).map_err(failed)?;
            }
            if manifest.finish() != *original {
                plan.edits.insert(path.clone(), manifest.finish());
            }
        }
        Ok(plan)
    }

    fn edit_entry(
        &self,
        mode: Mode,
        path: &Path,
        manifest: &mut Text,
        entry: &Entry,
        plan: &mut Plan,
    ) -> std::result::Result<(), String> {
        let (file, key) = (self.workspace.name(path), entry.key());
        let place = format!("{file}: `{}`", entry.route().join("."));
        if entry.is_tokaido || entry.is_patch() {
            let ours = entry.is_tokaido || is_patch_of_tokio(entry) && self.is_patched();
            if ours
                && self.moves
                && Repository::of(entry, manifest, path).as_ref() != Some(&self.repository)
            {
                let address =
                    if entry.is_tokaido { Repository::tokaido } else { Repository::stand_in };
                manifest::point_at(manifest, entry, &address(&self.repository, path))?;
                plan.steps.push(format!("{place} moves to the given repository"));
            }
            return Ok(());
        }
        let renames = (mode == Mode::Rename || entry.is_elsewhere) && self.is_selected(path, entry);
        let requirement = manifest::requirement(manifest, entry).1;
        if let Some(other) = requirement.filter(|it| manifest::is_for_another_major(it)) {
            if self.is_selected(path, entry) {
                plan.obstacles
                    .push(format!("{place} requires tokio `{other}`, and tokaido replaces 1.x"));
            }
        } else if renames {
            manifest::rename(manifest, entry, &self.repository.tokaido(path))?;
            plan.steps.push(format!("{place} becomes tokaido"));
            plan.renamed.push(((!entry.is_shared()).then(|| path.to_owned()), key.to_owned()));
        } else if mode == Mode::Patch && !entry.is_elsewhere {
            let stand_in = self.repository.stand_in_version();
            let widened = manifest::widen(manifest, entry, &stand_in)?;
            plan.steps.extend(
                widened.map(|(old, new)| format!("{place} widens from `{old}` to `{new}`")),
            );
        }
        Ok(())
    }

    fn add_patch(
        &self,
        path: &Path,
        manifest: &mut Text,
        plan: &mut Plan,
    ) -> std::result::Result<(), String> {
        match &self.sources.patch {
            Some(_) if self.is_patched() => Ok(()),
            Some(other) => Err(format!(
                "{} already patches tokio with something other than tokaido; remove that first",
                self.workspace.name(&other.file)
            )),
            None => {
                plan.steps
                    .push("Cargo.toml: `patch.crates-io.tokio` names the stand-in".to_owned());
                manifest::add_patch(manifest, &self.repository.stand_in(path))
            }
        }
    }

    /// Drops the patch, which a rename has left without use.
    pub(super) fn remove_patch(&self, plan: &mut Plan) -> Result<()> {
        let path = self.workspace.manifest();
        let mut manifest = parse(&path, plan.edits.get(&path).unwrap_or(&self.originals[&path]))?;
        let entry = manifest::entries(&manifest).into_iter().find(is_patch_of_tokio);
        // If it is not a plain line of this manifest, it stays, and the audit says to remove it.
        if entry.is_some_and(|entry| manifest.remove(&entry.route()).is_ok()) {
            plan.steps.push("Cargo.toml: the patch of tokio, now unused, goes".to_owned());
            plan.edits.insert(path, manifest.finish());
        }
        Ok(())
    }

    /// Whether an entry serves a selected package. A shared one may serve others as well.
    fn is_selected(&self, path: &Path, entry: &Entry) -> bool {
        let mut selected = self.workspace.selected();
        if !entry.is_shared() {
            return selected.any(|member| member.manifest_path == path);
        }
        self.workspace.members.iter().all(|member| self.workspace.is_selected(member))
            || selected.any(|member| self.inherits(&member.manifest_path, entry.key()))
    }

    /// Whether the manifest at `path` takes `key` from `[workspace.dependencies]`.
    pub(super) fn inherits(&self, path: &Path, key: &str) -> bool {
        parse(path, &self.originals[path]).is_ok_and(|manifest| {
            let tables = crate::source::dependency_tables(manifest.root());
            tables
                .iter()
                .any(|(_, table)| table.get(key).is_some_and(|it| it.get("workspace").is_some()))
        })
    }
}

fn is_patch_of_tokio(entry: &Entry) -> bool {
    !entry.is_tokaido
        && entry.route().split_last().is_some_and(|(_, table)| patches_crates_io(table))
}

fn parse(path: &Path, text: &str) -> Result<Text> {
    Text::parse(text).map_err(|cause| Error::file("parse", path, cause))
}
