//! For `--deps`: the dependencies that write code into the workspace's crates.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use cargo_metadata::PackageId;
use ignore::WalkBuilder;

use super::cfg::Cfg;
use crate::cargo::{Features, Metadata, Package, PackageExt, is_runtime};
use crate::error::{Error, Result};
use crate::graph::{Crate, Edges, Packages, Platform};
use crate::shadow::{Edits, Shadow};
use crate::workspace::Workspace;

/// A proc macro, or a library that generates code for one.
pub(super) struct Generator {
    pub(super) package: Package,
    /// When the selected packages depend on it.
    pub(super) when: Cfg,
    /// Its features that are on even under `--no-default-features`.
    pub(super) always_on: Vec<String>,
}

pub(super) fn generators(workspace: &Workspace) -> Result<Vec<Generator>> {
    let packages = Packages::all(&Shadow::new(workspace, &Edits::new())?)?;
    let wanted = generator_ids(workspace, &packages.metadata);
    let mut generators = Vec::new();
    for mut package in
        packages.metadata.packages.iter().filter(|it| wanted.contains(&it.id)).cloned()
    {
        package.targets.retain(|target| target.is_proc_macro() || target.is_lib());
        // Most say nothing of tokio. Leaving them out also spares the user their gaps.
        if mentions_runtime(package.folder())? {
            generators.push(Generator {
                package,
                when: Cfg::Target("test_target"),
                always_on: Vec::new(),
            });
        }
    }
    if !generators.is_empty() {
        find_conditions(workspace, &packages, &mut generators);
    }
    Ok(generators)
}

fn generator_ids(workspace: &Workspace, metadata: &Metadata) -> HashSet<PackageId> {
    let packages: HashMap<&PackageId, &Package> =
        metadata.packages.iter().map(|it| (&it.id, it)).collect();
    let nodes = metadata.resolve.iter().flat_map(|resolve| &resolve.nodes);
    let needs: HashMap<&PackageId, &[PackageId]> =
        nodes.map(|node| (&node.id, &*node.dependencies)).collect();
    let selected: Vec<_> = workspace.selected().map(|it| it.manifest()).collect();
    let is_selected = |package: &Package| selected.contains(&package.manifest());

    let mut queue: Vec<_> =
        packages.values().filter(|it| is_selected(it)).map(|it| (*it, false)).collect();
    let (mut seen, mut found) = (HashSet::new(), HashSet::new());
    while let Some((package, under_macro)) = queue.pop() {
        // The runtime's own macros go with it, whichever it is.
        if is_runtime(&package.name) || !seen.insert((&package.id, under_macro)) {
            continue;
        }
        let quotes = under_macro && package.dependencies.iter().any(|need| need.name == "quote");
        if (package.is_proc_macro() || quotes) && !is_selected(package) {
            found.insert(package.id.clone());
        }
        let next = needs.get(&package.id).copied().unwrap_or_default().iter();
        let next = next.filter_map(|id| packages.get(id));
        queue.extend(next.map(|next| (*next, under_macro || package.is_proc_macro())));
    }
    found
}

fn find_conditions(ws: &Workspace, packages: &Packages, generators: &mut [Generator]) {
    for member in ws.selected() {
        let graph = |features| packages.graph(member, Edges::WithMacros, &Platform::All, &features);
        let (least, most) = (graph(Features::NONE), graph(Features::ALL));
        for Generator { package, when, always_on } in &mut *generators {
            let is_it =
                |id: &Crate| package.name == id.name && id.version == package.version.to_string();
            if let Some(node) = least.find(is_it) {
                *when = Cfg::TRUE;
                always_on.extend(node.features.iter().cloned());
            } else if let Some(first) =
                most.chain_to(is_it).and_then(|chain| chain.into_iter().nth(1))
            {
                let mut features = member.features_touching(&first.name);
                if features.is_empty() {
                    features = member.features.keys().map(String::as_str).collect();
                }
                let earlier = Some(when.clone()).filter(|cfg| !matches!(cfg, Cfg::Target(_)));
                *when = Cfg::any(features.into_iter().map(Cfg::feature).chain(earlier));
            }
        }
    }
}

/// Whether any Rust file below `folder` has the word `tokio` or `tokaido` in it.
fn mentions_runtime(folder: &Path) -> Result<bool> {
    let (mut walker, output) = (WalkBuilder::new(folder), folder.join("target"));
    for entry in walker.standard_filters(false).filter_entry(move |it| it.path() != output).build()
    {
        let path = entry.map_err(|cause| Error::file("read", folder, cause))?.into_path();
        let says = |text: String| text.contains("tokio") || text.contains("tokaido");
        // The scan proper reports a file that cannot be read.
        if path.extension().is_some_and(|end| end == "rs")
            && super::read::load(&path).map_or(true, says)
        {
            return Ok(true);
        }
    }
    Ok(false)
}
