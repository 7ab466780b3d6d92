//! Every package that a workspace may need, and where each dependency leads.

use std::collections::HashMap;

use cargo_metadata::{Edition, PackageId};
use cargo_platform::Cfg;
use toml_edit::Item;

use super::build::Build;
use super::{Crate, Edges, Graph};
use crate::cargo::{Dependency, Features, Metadata, Package, PackageExt};
use crate::error::Result;
use crate::paths;
use crate::shadow::Shadow;
use crate::workspace::Workspace;

#[derive(Debug)]
pub(crate) struct Packages {
    /// Its paths are the real ones.
    pub(crate) metadata: Metadata,
    pub(super) crates: Vec<Crate>,
    /// For each dependency of each package, the package that cargo chose, if any build needs one.
    pub(super) targets: Vec<Vec<Option<usize>>>,
    /// Whether the workspace has cargo's first resolver.
    pub(crate) merges_features: bool,
}

/// The platform of a build.
#[derive(Debug)]
pub(crate) enum Platform {
    All,
    /// The triple of each target that is built, and what holds there.
    These(Vec<(String, Vec<Cfg>)>),
}

impl Platform {
    /// The one that `--target` names, or else those that cargo builds for.
    pub(crate) fn of(workspace: &Workspace, target: Option<&str>) -> Result<Self> {
        let triples = match target {
            Some("all") => return Ok(Self::All),
            Some(target) => vec![target.to_owned()],
            None if workspace.config.targets.is_empty() => vec![workspace.cargo.host()?],
            None => workspace.config.targets.clone(),
        };
        let each = triples.into_iter().map(|it| workspace.cargo.cfgs(&it).map(|cfgs| (it, cfgs)));
        Ok(Self::These(each.collect::<Result<_>>()?))
    }

    pub(super) fn has(&self, need: &Dependency) -> bool {
        match (self, &need.target) {
            (Self::These(all), Some(key)) => all.iter().any(|(name, cfgs)| key.matches(name, cfgs)),
            _ => true,
        }
    }
}

impl Packages {
    /// The packages of every platform and every feature. Cargo may have to fetch them.
    pub(crate) fn all(shadow: &Shadow<'_>) -> Result<Self> {
        Self::load(shadow, &[Some("all")], &Features::NONE)
    }

    /// The packages that `targets` need, under any feature of a member, and under those features of
    /// dependencies that `features` names. No target means the default one.
    pub(crate) fn load(
        shadow: &Shadow<'_>,
        targets: &[Option<&str>],
        features: &Features,
    ) -> Result<Self> {
        let workspace = shadow.workspace;
        let merges_features = merges_features(workspace)?;
        let mut triples: Vec<String> = Vec::new();
        if !merges_features && !targets.contains(&Some("all")) {
            triples.push(workspace.cargo.host()?);
            triples.extend(workspace.config.targets.iter().cloned());
            triples.extend(targets.iter().flatten().map(|&target| target.to_owned()));
        }
        let mut flags = vec!["--all-features"];
        flags.extend(triples.iter().flat_map(|triple| ["--filter-platform", triple]));
        let forwarded = features.named().filter(|name| name.contains('/'));
        flags.extend(forwarded.flat_map(|name| ["--features", name]));
        let metadata = shadow.metadata(&flags)?;
        let crates = metadata.packages.iter().map(Crate::of).collect();
        Ok(Self { targets: targets_of(&metadata), crates, metadata, merges_features })
    }

    /// What a build of `member` alone is made of.
    pub(crate) fn graph(
        &self,
        member: &Package,
        edges: Edges,
        platform: &Platform,
        features: &Features,
    ) -> Graph {
        let mut packages = self.metadata.packages.iter();
        let root = packages.position(|it| it.source.is_none() && it.folder() == member.folder());
        let root = root.expect("cargo lists every member");
        Build::graph(self, root, edges, platform, features.asked_of(member))
    }

    /// Each dependency that some build follows: whose it is, and what it leads to.
    pub(crate) fn edges(&self) -> impl Iterator<Item = (&Package, &Dependency, &Package)> {
        let packages = &self.metadata.packages;
        packages.iter().zip(&self.targets).flat_map(move |(package, targets)| {
            let needs = package.dependencies.iter().zip(targets);
            needs.filter_map(move |(need, target)| Some((package, need, &packages[(*target)?])))
        })
    }
}

fn targets_of(metadata: &Metadata) -> Vec<Vec<Option<usize>>> {
    let packages = &metadata.packages;
    let indexes: HashMap<&PackageId, usize> = packages.iter().map(|it| &it.id).zip(0..).collect();
    let mut targets: Vec<_> = packages.iter().map(|it| vec![None; it.dependencies.len()]).collect();
    for node in metadata.resolve.iter().flat_map(|resolve| &resolve.nodes) {
        let index = indexes[&node.id];
        for (need, target) in packages[index].dependencies.iter().zip(&mut targets[index]) {
            let fitting = node.deps.iter().filter_map(|edge| {
                let (index, crate_name) = (*indexes.get(&edge.pkg)?, &edge.name);
                let mut kinds = edge.dep_kinds.iter();
                let fits = packages[index].name == need.name
                    && kinds.any(|it| it.kind == need.kind && it.target == need.target)
                    && need.rename.as_ref().is_none_or(|key| key.replace('-', "_") == *crate_name);
                fits.then_some(index)
            });
            // A `*` takes a pre-release from a path, which `matches` does not know.
            *target = fitting.min_by_key(|&index| !need.req.matches(&packages[index].version));
        }
    }
    targets
}

/// The resolver is named in the root manifest, or else follows from the root package's edition.
fn merges_features(workspace: &Workspace) -> Result<bool> {
    let path = workspace.manifest();
    let manifest = paths::toml(&path, &paths::read(&path)?)?;
    let named = |table: &str| manifest.get(table)?.get("resolver").and_then(Item::as_str);
    Ok(match named("workspace").or(named("package")) {
        Some(resolver) => resolver == "1",
        None => {
            let root = workspace.members.iter().find(|member| member.manifest_path == path);
            root.is_none_or(|root| root.edition < Edition::E2021)
        }
    })
}
