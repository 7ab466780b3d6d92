//! Why cargo leaves a patch of tokio unused.

use std::collections::BTreeSet;

use semver::{Version, VersionReq};

use crate::cargo::DependencyExt;
use crate::diagnostic::{Code, Diagnostic};
use crate::error::Result;
use crate::graph::Packages;
use crate::lockfile::Lockfile;
use crate::shadow::Shadow;
use crate::source::{self, Sources};

pub(super) fn check(shadow: &Shadow<'_>, lockfile: &Lockfile) -> Result<Option<Diagnostic>> {
    let Some(unused) = lockfile.unused_patches.first() else { return Ok(None) };
    let version = &unused.version;
    let found = Diagnostic::error(
        Code::UnusedPatch,
        format!("the patch of tokio (v{version}) is not used"),
    );
    let requirements = match lockfile.upstream().next() {
        Some(_) => requirements_excluding(&Packages::all(shadow)?, version),
        None => Vec::new(),
    };
    let found = match (requirements.is_empty(), lockfile.release()) {
        (false, _) => found.notes(requirements.into_iter().map(|it| it.words)).help(
            "run `tokaido-migrate apply`, which makes the stand-in answer to a 1.x that all accept",
        ),
        (true, Some(release)) => {
            found.notes([format!("Cargo.lock pins tokio v{}", release.version)]).help(format!(
                "run `cargo update -p tokio --precise {version}`, or `tokaido-migrate apply`, which also \
                 copes with a locked version that conflicts, and with a feature that is new in tokio"
            ))
        }
        (true, None) => {
            found.notes(["nothing asks crates.io for tokio".to_owned()]).help("remove the patch")
        }
    };
    let workspace = shadow.workspace;
    Ok(Some(match Sources::read(workspace)?.patch {
        Some(it) => {
            found.at(source::locate(workspace, &it.file, &it.key, source::patches_crates_io))
        }
        None => found,
    }))
}

#[derive(Debug)]
pub(crate) struct Requirement {
    pub(crate) range: VersionReq,
    /// Whose it is and what it excludes, for the user.
    pub(crate) words: String,
}

/// Each requirement on tokio that is in force and that `version` does not meet.
pub(crate) fn requirements_excluding(packages: &Packages, version: &Version) -> Vec<Requirement> {
    let mut found = Vec::new();
    for (package, need, _) in packages.edges() {
        if need.name == "tokio" && need.is_from_registry() && !need.req.matches(version) {
            let (name, own, req) = (&package.name, &package.version, &need.req);
            let words = format!("`{name}` v{own} requires tokio `{req}`, which excludes {version}");
            found.push(Requirement { range: req.clone(), words });
        }
    }
    found.sort_by(|a, b| a.words.cmp(&b.words));
    found.dedup_by(|a, b| a.words == b.words);
    found
}

/// The features that the packages ask of tokio 1.x. Cargo passes over a patch that lacks one.
pub(crate) fn features_asked(packages: &Packages) -> BTreeSet<String> {
    let nodes = || packages.metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let mut asked = BTreeSet::new();
    for (package, need, tokio) in packages.edges() {
        if tokio.name != "tokio" || tokio.version.major != 1 {
            continue;
        }
        let forwarded = package.features.values().flatten().filter_map(|entry| {
            let (key, feature) = entry.split_once('/')?;
            (key.trim_end_matches('?') == need.key()).then_some(feature)
        });
        let on = nodes().find(|node| node.id == tokio.id).map_or(&[][..], |node| &node.features);
        let named = need.features.iter().map(String::as_str).chain(forwarded);
        asked.extend(
            named.filter(|name| on.iter().any(|it| it.as_str() == *name)).map(str::to_owned),
        );
    }
    asked
}
