//! Running cargo, and reading its answers.

mod config;
mod features;
mod metadata;
mod probe;
mod toolchain;

use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) use cargo_metadata::{Dependency, Metadata, Package, Target};
use cargo_platform::Cfg;

pub(crate) use self::config::Config;
pub(crate) use self::features::Features;
pub(crate) use self::metadata::{DependencyExt, PackageExt, is_registry, is_runtime, map_paths};
pub(crate) use self::probe::Probe;
use self::toolchain::Toolchain;
use crate::error::{Error, Result};

/// Cargo, as it runs in one folder: with that folder's configuration and toolchain.
#[derive(Clone, Debug)]
pub(crate) struct Cargo {
    folder: PathBuf,
    toolchain: Toolchain,
    pub(crate) offline: bool,
    /// Settings that override the folder's configuration, each as `key=value`.
    overrides: Vec<String>,
}

impl Cargo {
    pub(crate) fn new(folder: &Path, offline: bool) -> Self {
        Self {
            folder: folder.to_owned(),
            toolchain: Toolchain::of(folder),
            offline,
            overrides: Vec::new(),
        }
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

    /// `cargo` or `rustc`, from the folder's toolchain.
    fn program(&self, name: &str) -> Command {
        let mut command = self.toolchain.command(name);
        if self.offline {
            command.env("RUSTUP_AUTO_INSTALL", "0");
        }
        command.current_dir(&self.folder);
        command
    }

    /// The command line for `manifest`. More arguments may follow.
    pub(crate) fn command(&self, manifest: &Path, arguments: &[&str]) -> Command {
        let mut command = self.program("cargo");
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
        cargo_metadata::MetadataCommand::parse(json)
            .map_err(|cause| Error(format!("cannot read the output of `cargo metadata`: {cause}")))
    }

    /// The triple of the platform that cargo runs on.
    pub(crate) fn host(&self) -> Result<String> {
        self.about("host: ")
    }

    /// The 95 of cargo 1.95.
    fn minor_version(&self) -> Result<u64> {
        let release = self.about("release: ")?;
        let version = semver::Version::parse(&release);
        Ok(version
            .map_err(|cause| Error(format!("cargo's version is `{release}`: {cause}")))?
            .minor)
    }

    fn about(&self, heading: &str) -> Result<String> {
        let said = output(self.program("cargo").arg("-vV"))?;
        let value = said.lines().find_map(|line| line.strip_prefix(heading));
        value.map(str::to_owned).ok_or_else(|| Error(format!("`cargo -vV` has no `{heading}`")))
    }

    /// What holds on the platform `target`, under the flags that cargo would give the compiler.
    pub(crate) fn cfgs(&self, target: &str) -> Result<Vec<Cfg>> {
        let flags = cargo_config2::Config::load_with_cwd(&self.folder)
            .and_then(|config| config.rustflags(target))
            .map_err(|cause| Error::file("read cargo's configuration for", &self.folder, cause))?;
        let mut command = self.program("rustc");
        command.args(["--print=cfg", "--target", target]).args(flags.unwrap_or_default().flags);
        let each = |line: &str| {
            line.parse().map_err(|cause| Error(format!("cannot read the `cfg` `{line}`: {cause}")))
        };
        output(&mut command)?.lines().map(each).collect()
    }
}

/// The standard output of a command that has to succeed.
pub(crate) fn output(command: &mut Command) -> Result<String> {
    let output = command.output();
    let output =
        output.map_err(|cause| Error::file("run", command.get_program().as_ref(), cause))?;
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
