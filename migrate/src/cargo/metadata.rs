//! The parts of `cargo metadata` that the tool reads.
//!
//! The crate `cargo_metadata` has the same types, but needs a newer Rust than tokaido does.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use semver::{Version, VersionReq};
use serde::Deserialize;

use crate::paths;

#[derive(Debug, Deserialize)]
pub(crate) struct Metadata {
    pub(crate) packages: Vec<Package>,
    pub(crate) workspace_root: PathBuf,
    pub(crate) target_directory: PathBuf,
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
    pub(crate) deps: Vec<Edge>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct Edge {
    /// The name by which the code knows the crate.
    pub(crate) name: String,
    pub(crate) pkg: String,
    pub(crate) dep_kinds: Vec<EdgeKind>,
}

#[derive(Debug, Deserialize)]
pub(crate) struct EdgeKind {
    pub(crate) kind: Option<String>,
    pub(crate) target: Option<String>,
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Package {
    pub(crate) id: String,
    pub(crate) name: String,
    pub(crate) version: Version,
    /// Nothing for a path.
    pub(crate) source: Option<String>,
    pub(crate) edition: String,
    pub(crate) rust_version: Option<String>,
    pub(crate) default_run: Option<String>,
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

    pub(crate) fn is_publishable(&self) -> bool {
        self.publish.as_ref().is_none_or(|registries| !registries.is_empty())
    }

    pub(crate) fn is_library(&self) -> bool {
        self.targets.iter().any(|target| ["lib", "rlib", "dylib"].iter().any(|it| target.is(it)))
    }

    /// What `--features name` means to it, if anything.
    pub(crate) fn own_feature<'a>(&self, name: &'a str) -> Option<&'a str> {
        match name.split_once('/') {
            Some((owner, feature)) if owner == self.name => self.own_feature(feature),
            Some((key, _)) => self.dependencies.iter().any(|it| it.key() == key).then_some(name),
            None => (name == "default" || self.features.contains_key(name)).then_some(name),
        }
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

#[derive(Clone, Debug, Deserialize)]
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
    pub(crate) uses_default_features: bool,
    pub(crate) features: Vec<String>,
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

    pub(crate) fn is_for_tests(&self) -> bool {
        self.kind.as_deref() == Some("dev")
    }

    pub(crate) fn is_for_build(&self) -> bool {
        self.kind.as_deref() == Some("build")
    }

    pub(crate) fn is_from_registry(&self) -> bool {
        self.source.as_deref().is_some_and(is_registry)
    }
}

#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Target {
    pub(crate) name: String,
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
