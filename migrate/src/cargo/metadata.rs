//! What the tool asks of the packages that `cargo metadata` describes.

use std::path::Path;

use cargo_metadata::{Dependency, DependencyKind, Metadata, Package};

use crate::paths;

pub(crate) trait PackageExt {
    fn manifest(&self) -> &Path;
    fn folder(&self) -> &Path;
    fn is_proc_macro(&self) -> bool;
    fn is_publishable(&self) -> bool;
    fn is_library(&self) -> bool;
    /// What `--features name` means to it, if anything.
    fn own_feature<'a>(&self, name: &'a str) -> Option<&'a str>;
    /// Its dependencies on tokio or tokaido, of every kind.
    fn runtimes(&self) -> impl Iterator<Item = &Dependency>;
    /// `feature`, and every entry of `[features]` that it turns on, directly or not.
    fn implied_by<'a>(&'a self, feature: &'a str) -> Vec<&'a str>;
    /// The features that turn on the optional dependency under `key`.
    fn features_enabling(&self, key: &str) -> Vec<&str>;
    /// The features that turn on the package `name`, or ask for one of its features.
    fn features_touching(&self, name: &str) -> Vec<&str>;
}

impl PackageExt for Package {
    fn manifest(&self) -> &Path {
        self.manifest_path.as_std_path()
    }

    fn folder(&self) -> &Path {
        paths::folder(self.manifest())
    }

    fn is_proc_macro(&self) -> bool {
        self.targets.iter().any(|target| target.is_proc_macro())
    }

    fn is_publishable(&self) -> bool {
        self.publish.as_ref().is_none_or(|registries| !registries.is_empty())
    }

    fn is_library(&self) -> bool {
        self.targets.iter().any(|target| target.is_lib() || target.is_rlib() || target.is_dylib())
    }

    fn own_feature<'a>(&self, name: &'a str) -> Option<&'a str> {
        match name.split_once('/') {
            Some((owner, feature)) if owner == *self.name => self.own_feature(feature),
            Some((key, _)) => self.dependencies.iter().any(|it| it.key() == key).then_some(name),
            None => (name == "default" || self.features.contains_key(name)).then_some(name),
        }
    }

    fn runtimes(&self) -> impl Iterator<Item = &Dependency> {
        self.dependencies.iter().filter(|dependency| is_runtime(&dependency.name))
    }

    fn implied_by<'a>(&'a self, feature: &'a str) -> Vec<&'a str> {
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

    fn features_enabling(&self, key: &str) -> Vec<&str> {
        let enables = |entry: &&str| {
            entry.strip_prefix("dep:").or(entry.split_once('/').map(|(name, _)| name)) == Some(key)
        };
        let features = self.features.keys().map(String::as_str);
        features.filter(|feature| self.implied_by(feature).iter().any(enables)).collect()
    }

    fn features_touching(&self, name: &str) -> Vec<&str> {
        let touches = |entry: &&str| {
            let forwarded = entry.split_once('/').map(|(key, _)| key.trim_end_matches('?'));
            let key = entry.strip_prefix("dep:").or(forwarded);
            self.dependencies.iter().any(|need| need.name == name && Some(need.key()) == key)
        };
        let features = self.features.keys().map(String::as_str);
        features.filter(|feature| self.implied_by(feature).iter().any(touches)).collect()
    }
}

pub(crate) trait DependencyExt {
    /// Its key in the manifest, which may hide the package's name.
    fn key(&self) -> &str;
    fn is_normal(&self) -> bool;
    fn is_for_tests(&self) -> bool;
    fn is_for_build(&self) -> bool;
    fn is_from_registry(&self) -> bool;
}

impl DependencyExt for Dependency {
    fn key(&self) -> &str {
        self.rename.as_deref().unwrap_or(&self.name)
    }

    fn is_normal(&self) -> bool {
        self.kind == DependencyKind::Normal
    }

    fn is_for_tests(&self) -> bool {
        self.kind == DependencyKind::Development
    }

    fn is_for_build(&self) -> bool {
        self.kind == DependencyKind::Build
    }

    fn is_from_registry(&self) -> bool {
        self.source.as_ref().is_some_and(|source| is_registry(&source.repr))
    }
}

/// Whether `package` names tokio or tokaido.
pub(crate) fn is_runtime(package: &str) -> bool {
    matches!(package, "tokio" | "tokaido")
}

/// Whether the `source` of a package or a dependency is a registry.
pub(crate) fn is_registry(source: &str) -> bool {
    !source.starts_with("git+")
}

/// Replaces each path of the workspace's, and of the other packages that come from a folder.
pub(crate) fn map_paths(metadata: &mut Metadata, map: impl Fn(&str) -> String) {
    let mut all = vec![&mut metadata.workspace_root, &mut metadata.target_directory];
    for package in metadata.packages.iter_mut().filter(|package| package.source.is_none()) {
        all.push(&mut package.manifest_path);
        all.extend(package.targets.iter_mut().map(|target| &mut target.src_path));
        all.extend(package.dependencies.iter_mut().filter_map(|need| need.path.as_mut()));
    }
    for path in all {
        *path = map(path.as_str()).into();
    }
}
