//! Questions that cargo has no command for, put to it as a throwaway package.

use std::path::PathBuf;

use tempfile::TempDir;

use super::{Cargo, Package};
use crate::error::{Error, Result};
use crate::paths;

#[derive(Debug)]
pub(crate) struct Probe {
    folder: TempDir,
    cargo: Cargo,
}

impl Probe {
    const LOCKFILE: &str = "moved/Cargo.lock";

    pub(crate) fn new(cargo: &Cargo) -> Result<Self> {
        let folder = paths::temporary_folder()?;
        let cargo = cargo.clone().with_lockfile(&folder.path().join(Self::LOCKFILE));
        Ok(Self { folder, cargo })
    }

    /// Whether this cargo obeys `resolver.lockfile-path`. An older one ignores it.
    pub(super) fn lockfile_can_move(self) -> Result<bool> {
        self.cargo.run(&self.package("")?, &["generate-lockfile"])?;
        Ok(self.folder.path().join(Self::LOCKFILE).exists())
    }

    /// The package that cargo picks for `tokio = entry`.
    pub(crate) fn tokio(self, entry: &str) -> Result<Package> {
        let metadata = self.cargo.metadata(&self.package(&format!("tokio = {entry}"))?, &[])?;
        let found = metadata.packages.into_iter().find(|package| package.name == "tokio");
        found.ok_or_else(|| Error(format!("cargo finds no package for `tokio = {entry}`")))
    }

    fn package(&self, dependency: &str) -> Result<PathBuf> {
        const HEAD: &str = "package = { name = 'probe', version = '0.0.0', edition = '2018' }\n\
                            lib.path = 'lib.rs'\n[workspace]\n[dependencies]\n";
        let manifest = self.folder.path().join("Cargo.toml");
        paths::write(&manifest, &format!("{HEAD}{dependency}"))?;
        Ok(manifest)
    }
}
