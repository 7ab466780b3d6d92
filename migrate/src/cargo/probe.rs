//! Questions that cargo has no command for, put to it as a throwaway package.

use std::collections::{BTreeSet, HashSet};
use std::fmt::Write;
use std::path::PathBuf;

use tempfile::TempDir;
use toml_edit::Key;

use super::{Cargo, Metadata};
use crate::error::Result;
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
    pub(super) fn lockfile_can_move(self) -> bool {
        let locked = self.root("").and_then(|it| self.cargo.run(&it, &["generate-lockfile"]));
        locked.is_ok() && self.folder.path().join(Self::LOCKFILE).exists()
    }

    /// Which of these keys of `[target]` apply to `target`, or to the default platform.
    pub(crate) fn holding(
        self,
        keys: &BTreeSet<&str>,
        target: Option<&str>,
    ) -> Result<HashSet<String>> {
        let mut tables = String::new();
        for (number, key) in keys.iter().enumerate() {
            let (name, key) = (format!("p{number}"), Key::new(*key));
            self.package(&name, "")?;
            let _ = writeln!(tables, "[target.{key}.dependencies]\n{name}.path = \"../{name}\"");
        }
        let mut arguments = vec!["tree", "--prefix", "none"];
        arguments.extend(target.into_iter().flat_map(|target| ["--target", target]));
        let tree = self.cargo.run(&self.root(&tables)?, &arguments)?;
        let listed: HashSet<&str> = tree.lines().filter_map(|it| it.split(' ').next()).collect();
        let holding = keys.iter().enumerate().filter(|(n, _)| listed.contains(&*format!("p{n}")));
        Ok(holding.map(|(_, key)| (*key).to_owned()).collect())
    }

    /// The packages that this line of `[dependencies]` brings in.
    pub(crate) fn fetch(self, dependency: &str) -> Result<Metadata> {
        self.cargo.metadata(&self.root(&format!("[dependencies]\n{dependency}\n"))?, &[])
    }

    fn root(&self, tables: &str) -> Result<PathBuf> {
        self.package("probe", &format!("[workspace]\n{tables}"))
    }

    fn package(&self, name: &str, tables: &str) -> Result<PathBuf> {
        let manifest = self.folder.path().join(name).join("Cargo.toml");
        let head = format!("[package]\nname = \"{name}\"\nversion = \"0.0.0\"\nedition = \"2018\"");
        paths::write(&manifest, &format!("{head}\n[lib]\npath = \"lib.rs\"\n{tables}"))?;
        Ok(manifest)
    }
}
