//! Modules that a `macro_rules!` declares. Their files are near the macro's call, which may be far
//! from its definition, so they wait until the rest of the tree is known.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Entry, LinkId, Site, Tree, usual_files};
use crate::scan::facts::{LinkKind, RegionKind};
use crate::scan::read::Role;

#[derive(Default)]
pub(super) struct MacroModules {
    /// Each `mod name;` in a macro, with the macro's name.
    pub(super) declared: Vec<(Box<str>, LinkId)>,
    /// Each call of a macro where an item may stand.
    pub(super) calls: Vec<LinkId>,
    /// The declarations that were followed, and from which call.
    followed: HashSet<(LinkId, LinkId)>,
    /// The calls whose words were tried as modules.
    tried: HashSet<LinkId>,
}

impl Tree<'_> {
    /// The files that macros bring in, and that an earlier call did not return.
    pub(super) fn modules_from_macros(&mut self) -> Vec<Entry> {
        let regions = self.mounts.iter().flat_map(|mount| &mount.facts.regions);
        let taking_names: HashSet<Box<str>> = regions
            .filter_map(|region| match &region.kind {
                RegionKind::Definition { name, declares_modules: true, .. } => Some(name.clone()),
                _ => None,
            })
            .collect();
        let declared = self.macros.declared.clone();
        let mut entries = Vec::new();
        for call in self.macros.calls.clone() {
            let facts = Arc::clone(&self.mounts[call.0].facts);
            let link = &facts.links[call.1];
            let LinkKind::Call { name, words } = &link.kind else { continue };
            for (_, declaration) in declared.iter().filter(|(owner, _)| owner == name) {
                if self.macros.followed.insert((*declaration, call)) {
                    entries.extend(self.module(*declaration, call));
                }
            }
            if taking_names.contains(name) && self.macros.tried.insert(call) {
                entries.extend(words.iter().flat_map(|word| self.module_by_name(call, word)));
            }
        }
        // With no call in sight, the likeliest place is beside the definition.
        for (_, declaration) in declared {
            if entries.is_empty() && !self.macros.followed.iter().any(|(it, _)| *it == declaration)
            {
                self.macros.followed.insert((declaration, declaration));
                entries.extend(self.module(declaration, declaration));
            }
        }
        entries.retain(|entry| self.admits(entry));
        entries
    }

    /// A macro with `mod $name;` in it may make a module of any word that has a file.
    fn module_by_name(&mut self, (mount, link): LinkId, word: &str) -> Vec<Entry> {
        let link = &self.mounts[mount].facts.links[link];
        let site = Some(Site { mount, region: link.place.region, at: link.at });
        let mut entries = Vec::new();
        for (when, _, below) in self.mounts[mount].folders(link.place.scope) {
            for (path, subfolder) in
                usual_files(&below, word).into_iter().filter(|it| it.0.is_file())
            {
                let entry = Entry::new(path, Role::Module, site, when.clone(), self.scopes);
                self.scopes += 1;
                entries.push(Entry { subfolder, ..entry });
            }
        }
        entries
    }
}
