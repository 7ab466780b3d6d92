//! Running cargo, and reading its answers.

mod config;
mod features;
mod metadata;
mod probe;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub(crate) use self::config::Config;
pub(crate) use self::features::Features;
pub(crate) use self::metadata::{Dependency, Metadata, Package, Target, is_registry, is_runtime};
pub(crate) use self::probe::Probe;
use crate::error::{Error, Result};

/// Cargo, as it runs in one folder: with that folder's configuration and toolchain.
#[derive(Clone, Debug)]
pub(crate) struct Cargo {
    folder: PathBuf,
    pub(crate) offline: bool,
    /// Settings that override the folder's configuration, each as `key=value`.
    overrides: Vec<String>,
}

impl Cargo {
    pub(crate) fn new(folder: &Path, offline: bool) -> Self {
        Self { folder: folder.to_owned(), offline, overrides: Vec::new() }
    }

    /// The same cargo, with `path` as the value of the dotted `key` of its configuration.
    pub(crate) fn with_path(mut self, key: &str, path: &Path) -> Self {
        let value = toml_edit::Value::from(path.display().to_string());
        self.overrides.push(format!("{key}={value}"));
        self
    }

    /// The same cargo, kept from writing the lockfile that its configuration may name.
    pub(crate) fn with_lockfile(self, path: &Path) -> Self {
        self.with_path("resolver.lockfile-path", path)
    }

    fn program(&self) -> Command {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        if self.offline {
            command.env("RUSTUP_AUTO_INSTALL", "0");
        }
        command.current_dir(&self.folder).stdin(Stdio::null());
        command
    }

    /// The command line for `manifest`. More arguments may follow.
    pub(crate) fn command(&self, manifest: &Path, arguments: &[&str]) -> Command {
        let mut command = self.program();
        command.args(arguments).arg("--manifest-path").arg(manifest).args(["--color", "never"]);
        command.args(self.offline.then_some("--offline"));
        command.args(self.overrides.iter().flat_map(|setting| ["--config", setting]));
        command
    }

    /// Runs a command that builds nothing, and returns its standard output.
    pub(crate) fn run(&self, manifest: &Path, arguments: &[&str]) -> Result<String> {
        let mut command = self.command(manifest, arguments);
        // That cache is a file in the target folder.
        command.env("CARGO_CACHE_RUSTC_INFO", "0");
        output(&mut command).map_err(|Error(cause)| {
            Error(format!("`cargo {}` failed on {}\n{cause}", arguments[0], manifest.display()))
        })
    }

    pub(crate) fn metadata(&self, manifest: &Path, flags: &[&str]) -> Result<Metadata> {
        let json = self.run(manifest, &[&["metadata", "--format-version", "1"], flags].concat())?;
        serde_json::from_str(&json)
            .map_err(|cause| Error(format!("cannot read the output of `cargo metadata`: {cause}")))
    }

    /// The triple of the platform that cargo runs on.
    pub(crate) fn host(&self) -> Result<String> {
        let version = output(self.program().arg("-vV"))?;
        let host = version.lines().find_map(|line| line.strip_prefix("host: "));
        host.map(str::to_owned).ok_or_else(|| Error("`cargo -vV` names no host".to_owned()))
    }
}

fn output(command: &mut Command) -> Result<String> {
    let output = command.output().map_err(|cause| Error(format!("cannot run cargo: {cause}")))?;
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
    }
    Err(Error(from_first_error(&String::from_utf8_lossy(&output.stderr)).to_owned()))
}

/// What cargo printed, without the progress and the warnings that came before its first error.
pub(crate) fn from_first_error(said: &str) -> &str {
    let start = if said.starts_with("error") { None } else { said.find("\nerror") };
    said[start.map_or(0, |newline| newline + 1)..].trim_end()
}
