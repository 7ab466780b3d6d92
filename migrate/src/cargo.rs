//! Running cargo, and the parts of `cargo metadata` that the tool reads.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use semver::{Version, VersionReq};
use serde::Deserialize;

use crate::error::{Error, Result};
use crate::paths;

/// Cargo, as it runs in one folder: with that folder's configuration and toolchain.
#[derive(Clone, Debug)]
pub(crate) struct Cargo {
    pub(crate) folder: PathBuf,
    pub(crate) offline: bool,
}

impl Cargo {
    /// Runs cargo on `manifest`, and returns its standard output.
    pub(crate) fn run(&self, manifest: &Path, arguments: &[&str]) -> Result<String> {
        let mut command = Command::new(std::env::var_os("CARGO").unwrap_or_else(|| "cargo".into()));
        command.args(arguments).arg("--manifest-path").arg(manifest).args(["--color", "never"]);
        if self.offline {
            command.arg("--offline").env("RUSTUP_AUTO_INSTALL", "0");
        }
        let output = command.current_dir(&self.folder).stdin(Stdio::null()).output();
        let output = output.map_err(|cause| Error(format!("cannot run cargo: {cause}")))?;
        if output.status.success() {
            return Ok(String::from_utf8_lossy(&output.stdout).into_owned());
        }
        let said = String::from_utf8_lossy(&output.stderr);
        let cause = said[said.find("error").unwrap_or(0)..].trim_end();
        Err(Error(format!("`cargo {}` failed on {}\n{cause}", arguments[0], manifest.display())))
    }

    pub(crate) fn metadata(&self, manifest: &Path, flags: &[&str]) -> Result<Metadata> {
        let json = self.run(manifest, &[&["metadata", "--format-version", "1"], flags].concat())?;
        serde_json::from_str(&json)
            .map_err(|cause| Error(format!("cannot read the output of `cargo metadata`: {cause}")))
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Metadata {
    pub(crate) packages: Vec<Package>,
    pub(crate) workspace_root: PathBuf,
    #[serde(default)]
    pub(crate) metadata: serde_json::Value,
    pub(crate) resolve: Option<Resolve>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Resolve {
    pub(crate) nodes: Vec<ResolvedPackage>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct ResolvedPackage {
    pub(crate) id: String,
    pub(crate) dependencies: Vec<String>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Package {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) version: Version,
    pub(crate) manifest_path: PathBuf,
    pub(crate) dependencies: Vec<Dependency>,
    pub(crate) targets: Vec<Target>,
    pub(crate) features: BTreeMap<String, Vec<String>>,
    pub(crate) publish: Option<Vec<String>>,
    #[serde(default)]
    pub(crate) metadata: serde_json::Value,
}

impl Package {
    pub(crate) fn folder(&self) -> &Path {
        paths::folder(&self.manifest_path)
    }

    pub(crate) fn is_proc_macro(&self) -> bool {
        self.targets.iter().any(|target| target.is("proc-macro"))
    }

    pub(crate) fn is_publishable_library(&self) -> bool {
        self.publish.as_ref().is_none_or(|registries| !registries.is_empty())
            && self
                .targets
                .iter()
                .any(|target| ["lib", "rlib", "dylib"].iter().any(|k| target.is(k)))
    }

    /// Its dependencies on tokio or tokaido, of every kind.
    pub(crate) fn runtimes(&self) -> impl Iterator<Item = &Dependency> {
        self.dependencies.iter().filter(|dependency| is_runtime(&dependency.name))
    }

    /// `feature`, and every entry of `[features]` that it turns on, directly or not.
    pub(crate) fn implied_by<'a>(&'a self, feature: &'a str) -> Vec<&'a str> {
        let mut implied = vec![feature];
        let mut next = 0;
        while let Some(&entry) = implied.get(next) {
            // `name/feature` also turns on the feature `name`. The weak `name?/feature` does not.
            let name = entry.split_once('/').map(|(name, _)| name);
            let listed = self.features.get(entry).into_iter().flatten().map(String::as_str);
            for entry in listed.chain(name.filter(|name| self.features.contains_key(*name))) {
                if !implied.contains(&entry) {
                    implied.push(entry);
                }
            }
            next += 1;
        }
        implied
    }

    /// The features that turn on the optional dependency under `key`.
    pub(crate) fn features_enabling(&self, key: &str) -> Vec<&str> {
        let enables = |entry: &&str| {
            entry.strip_prefix("dep:").or(entry.split_once('/').map(|(name, _)| name)) == Some(key)
        };
        let features = self.features.keys().map(String::as_str);
        features.filter(|feature| self.implied_by(feature).iter().any(enables)).collect()
    }

    /// The features that turn on the package `name`, or ask for one of its features.
    pub(crate) fn features_touching(&self, name: &str) -> Vec<&str> {
        let touches = |entry: &&str| {
            let forwarded = entry.split_once('/').map(|(key, _)| key.trim_end_matches('?'));
            let key = entry.strip_prefix("dep:").or(forwarded);
            self.dependencies.iter().any(|need| need.name == name && Some(need.key()) == key)
        };
        let features = self.features.keys().map(String::as_str);
        features.filter(|feature| self.implied_by(feature).iter().any(touches)).collect()
    }
}

/// Whether `package` names tokio or tokaido.
pub(crate) fn is_runtime(package: &str) -> bool {
    matches!(package, "tokio" | "tokaido")
}

#[derive(Debug, Deserialize)]
pub(crate) struct Dependency {
    /// The package's name, which `rename` may hide.
    pub(crate) name: String,
    pub(crate) rename: Option<String>,
    pub(crate) req: VersionReq,
    pub(crate) source: Option<String>,
    pub(crate) path: Option<PathBuf>,
    /// `dev`, `build`, or nothing for a normal dependency.
    pub(crate) kind: Option<String>,
    pub(crate) optional: bool,
    pub(crate) target: Option<String>,
}

impl Dependency {
    /// Its key in the manifest.
    pub(crate) fn key(&self) -> &str {
        self.rename.as_deref().unwrap_or(&self.name)
    }

    pub(crate) fn is_normal(&self) -> bool {
        self.kind.is_none()
    }

    pub(crate) fn is_from_registry(&self) -> bool {
        self.source.as_deref().is_some_and(is_registry)
    }
}

#[derive(Debug, Deserialize)]
pub(crate) struct Target {
    kind: Vec<String>,
    pub(crate) src_path: PathBuf,
    #[serde(default, rename = "required-features")]
    pub(crate) required_features: Vec<String>,
}

impl Target {
    pub(crate) fn is(&self, kind: &str) -> bool {
        self.kind.iter().any(|own| own == kind)
    }
}

/// Whether the `source` of a package or a dependency is a registry.
pub(crate) fn is_registry(source: &str) -> bool {
    !source.starts_with("git+")
}
