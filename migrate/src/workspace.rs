//! The workspace that a command looks at, as cargo reads it.

use std::path::{Path, PathBuf};

use crate::cargo::{Cargo, Config, Metadata, Package, PackageExt};
use crate::diagnostic::quoted;
use crate::error::{Error, Result};
use crate::{gone, paths};

#[derive(Clone, Debug)]
pub(crate) struct Workspace {
    pub(crate) root: PathBuf,
    pub(crate) members: Vec<Package>,
    /// `[workspace.metadata]`.
    pub(crate) metadata: serde_json::Value,
    pub(crate) target_folder: PathBuf,
    pub(crate) cargo: Cargo,
    pub(crate) config: Config,
    /// The names of the members to look at. None means all.
    pub(crate) chosen: Vec<String>,
}

impl Workspace {
    /// Reads the workspace that `path` belongs to. It resolves nothing and writes nothing.
    ///
    /// Without `packages`, a path to the root selects every member, and a path into a member
    /// selects that member.
    pub(crate) fn load(path: &Path, packages: &[String], offline: bool) -> Result<Self> {
        let manifest = find_manifest(&paths::absolute(path)?)?;
        let Metadata {
            packages: members,
            workspace_root,
            workspace_metadata: metadata,
            target_directory,
            ..
        } = read_members(&manifest)?;
        let root = workspace_root.into_std_path_buf();
        let names = || members.iter().map(|member| member.name.as_str());
        if let Some(unknown) =
            packages.iter().find(|name| !names().any(|known| known == name.as_str()))
        {
            let known = quoted(names());
            return Err(Error(format!("the workspace has no package `{unknown}`; it has {known}")));
        }
        let mut chosen = packages.to_vec();
        if chosen.is_empty() && paths::folder(&manifest) != root {
            let named = members.iter().find(|member| member.manifest_path == manifest);
            chosen.extend(named.map(|member| member.name.to_string()));
        }
        let cargo = Cargo::new(&root, offline);
        let (config, target_folder) =
            (Config::of(&cargo)?, paths::normalize(target_directory.as_ref()));
        Ok(Self { root, members, metadata, target_folder, cargo, config, chosen })
    }

    /// The same workspace, with every member selected.
    pub(crate) fn whole(&self) -> Self {
        Self { chosen: Vec::new(), ..self.clone() }
    }

    /// The arguments that make cargo build the selected members.
    pub(crate) fn selection(&self) -> Vec<&str> {
        let named = self.chosen.iter().flat_map(|name| ["--package", name]);
        named.chain(self.chosen.is_empty().then_some("--workspace")).collect()
    }

    /// Makes cargo's target folder if it is missing, in a way that git does not list.
    pub(crate) fn make_target_folder(&self) -> Result<()> {
        const TAG: &str = "Signature: 8a477f597d28d172789f06886806bc55\n";
        if !self.target_folder.exists() {
            paths::write(&self.target_folder.join(".gitignore"), "*\n")?;
            // Cargo tags the folder as a cache only if it makes the folder itself.
            paths::write(&self.target_folder.join("CACHEDIR.TAG"), TAG)?;
        }
        Ok(())
    }

    pub(crate) fn selected(&self) -> impl Iterator<Item = &Package> {
        self.members.iter().filter(|member| self.is_selected(member))
    }

    pub(crate) fn is_selected(&self, member: &Package) -> bool {
        self.chosen.is_empty() || self.chosen.contains(&member.name)
    }

    pub(crate) fn manifest(&self) -> PathBuf {
        self.root.join("Cargo.toml")
    }

    pub(crate) fn lockfile(&self) -> PathBuf {
        self.config.lockfile.clone().unwrap_or_else(|| self.root.join("Cargo.lock"))
    }

    /// The root manifest, then each other member's.
    pub(crate) fn manifests(&self) -> Vec<PathBuf> {
        let root = self.manifest();
        let others = self.members.iter().map(|member| member.manifest().to_owned());
        [root.clone()].into_iter().chain(others.filter(|manifest| *manifest != root)).collect()
    }

    /// How reports name a file: relative to the root.
    pub(crate) fn name(&self, path: &Path) -> String {
        paths::relative(&paths::normalize(path), &self.root)
    }
}

/// The result has no link among its folders: cargo, run there, takes `..` from the real ones.
fn find_manifest(path: &Path) -> Result<PathBuf> {
    let found = std::fs::metadata(path).map_err(|cause| Error::file("read", path, cause))?;
    if !found.is_dir() {
        return match path.file_name() {
            Some(name) if name == "Cargo.toml" => Ok(paths::real(paths::folder(path))?.join(name)),
            _ => Err(Error(format!("{} is neither a folder nor a Cargo.toml", path.display()))),
        };
    }
    let real = paths::real(path)?;
    let mut candidates = real.ancestors().map(|folder| folder.join("Cargo.toml"));
    let missing = || Error(format!("there is no Cargo.toml in {} or above it", path.display()));
    candidates.find(|manifest| manifest.is_file()).ok_or_else(missing)
}

fn read_members(manifest: &Path) -> Result<Metadata> {
    let read = |folder: &Path| Cargo::new(folder, true).metadata(manifest, &["--no-deps"]);
    read(paths::folder(manifest)).or_else(|error| {
        // The project may pin a toolchain that is not installed. Any cargo can list its members.
        let pinned = error.0.contains("toolchain");
        let listed = pinned.then(|| read(&std::env::temp_dir()).ok()).flatten();
        let cargo = Cargo::new(paths::folder(manifest), true);
        listed.or_else(|| gone::members(&cargo, manifest)).ok_or(error)
    })
}
