//! Follows `mod` lines and `include!`s from each target's root, as rustc does.

mod macros;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use self::macros::MacroModules;
use super::cfg::Cfg;
use super::facts::{Facts, Link, LinkKind, Module, PathPart, Position, Problem, ScopeKind};
use super::files::{FileKey, Files};
use super::read::Role;
use crate::cargo::{Package, PackageExt, Target};
use crate::diagnostic::Code;
use crate::paths;

/// How many files may lie between a target's root and a module.
const MAX_DEPTH: usize = 128;
/// How often one target may bring in one file. Without it, a few files can describe 2ⁿ modules.
const MAX_REPEATS: usize = 1024;

/// A link, by its mount and its index there.
type LinkId = (usize, usize);

/// The files of one target.
pub(super) struct Tree<'a> {
    pub(super) package: &'a Package,
    pub(super) target: &'a Target,
    /// The root comes first.
    pub(super) mounts: Vec<Mount>,
    pub(super) gaps: Vec<Gap>,
    /// How many scopes the mounts have between them.
    pub(super) scopes: usize,
    repeats: HashMap<PathBuf, usize>,
    macros: MacroModules,
}

/// A file, at one place in the module tree.
pub(super) struct Mount {
    pub(super) facts: Arc<Facts>,
    pub(super) entry: Entry,
    /// Where its scopes start in the numbering of the whole target.
    first_scope: usize,
}

/// How a file comes to be part of a target.
pub(super) struct Entry {
    pub(super) path: PathBuf,
    key: FileKey,
    /// The line that brings it in. A root has none.
    pub(super) from: Option<Site>,
    /// What must hold besides the conditions of that line.
    pub(super) when: Cfg,
    /// The scope that the file fills.
    scope: usize,
    /// The folder for the modules of `name.rs`, which is `name`. Other files have none.
    subfolder: Option<String>,
}

#[derive(Clone, Copy)]
pub(super) struct Site {
    pub(super) mount: usize,
    pub(super) region: u32,
    pub(super) at: Position,
}

/// A line that brings in a file that could not be followed.
pub(super) struct Gap {
    pub(super) site: Site,
    pub(super) when: Cfg,
    pub(super) problem: Problem,
}

impl Mount {
    /// The number in the whole target of the file's scope `local`.
    pub(super) fn scope(&self, local: u32) -> usize {
        if local == 0 { self.entry.scope } else { self.first_scope + local as usize }
    }

    /// The folders in which the modules declared in scope `local` may be, and when: the one for a
    /// `#[path]`, and the one for the rest.
    fn folders(&self, local: u32) -> Vec<(Cfg, PathBuf, PathBuf)> {
        if local == 0 {
            let beside = paths::folder(&self.entry.path);
            let below =
                self.entry.subfolder.as_ref().map_or(beside.into(), |name| beside.join(name));
            return vec![(Cfg::TRUE, beside.into(), below)];
        }
        let scope = &self.facts.scopes[local as usize];
        let outer = self.folders(scope.parent);
        let ScopeKind::Module(module) = &scope.kind else { return outer };
        let inner = outer.into_iter().flat_map(|(outer, beside, below)| {
            choices(module).into_iter().map(move |(when, path)| {
                let folder =
                    path.map_or_else(|| below.join(&module.name), |path| beside.join(path));
                (Cfg::all([outer.clone(), when]), folder.clone(), folder)
            })
        });
        inner.take(MAX_REPEATS + 1).collect()
    }
}

/// Each `#[path]` that a module may get, or none, and when.
fn choices(module: &Module) -> Vec<(Cfg, Option<&str>)> {
    let mut otherwise = Cfg::TRUE;
    let mut choices = Vec::new();
    for (when, path) in &module.paths {
        choices.push((Cfg::all([otherwise.clone(), when.clone()]), Some(path.as_str())));
        otherwise = Cfg::all([otherwise, when.clone().negated()]);
    }
    choices.push((otherwise, None));
    choices.retain(|(when, _)| *when != Cfg::FALSE);
    choices
}

/// Builds the tree of each target, which is compiled under its `Cfg`.
///
/// All trees grow together, a level at a time, so that each level's files are read in parallel.
pub(super) fn grow<'a>(
    targets: Vec<(&'a Package, &'a Target, Cfg)>,
    files: &mut Files,
) -> Vec<Tree<'a>> {
    let mut trees = Vec::new();
    let mut level: Vec<(usize, Entry)> = Vec::new();
    for (package, target, when) in targets {
        level.push((
            trees.len(),
            Entry::new(target.src_path.clone().into(), Role::Module, None, when, 0),
        ));
        let (mounts, gaps, repeats, macros) = Default::default();
        trees.push(Tree { package, target, mounts, gaps, scopes: 0, repeats, macros });
    }
    while !level.is_empty() {
        let read = files.read(&level.iter().map(|(_, entry)| &entry.key).collect::<Vec<_>>());
        for ((index, entry), facts) in std::mem::take(&mut level).into_iter().zip(read) {
            level.extend(trees[index].mount(entry, facts).into_iter().map(|next| (index, next)));
        }
        if level.is_empty() {
            for (index, tree) in trees.iter_mut().enumerate() {
                level.extend(tree.modules_from_macros().into_iter().map(|next| (index, next)));
            }
        }
    }
    trees
}

impl Entry {
    fn new(path: PathBuf, role: Role, from: Option<Site>, when: Cfg, scope: usize) -> Self {
        let key = (path.canonicalize().unwrap_or_else(|_| path.clone()), role);
        Self { path, key, from, when, scope, subfolder: None }
    }
}

impl Tree<'_> {
    /// Adds a file, and returns the files that it brings in.
    fn mount(&mut self, entry: Entry, facts: Arc<Facts>) -> Vec<Entry> {
        let mount = self.mounts.len();
        self.mounts.push(Mount { facts: Arc::clone(&facts), entry, first_scope: self.scopes });
        self.scopes += facts.scopes.len();
        let mut entries = Vec::new();
        for (index, link) in facts.links.iter().enumerate() {
            let id = (mount, index);
            match &link.kind {
                LinkKind::Module { in_macro: Some(name), .. } => {
                    self.macros.declared.push((name.clone(), id))
                }
                LinkKind::Module { .. } => entries.extend(self.module(id, id)),
                LinkKind::Include(parts) => {
                    let site = Site { mount, region: link.place.region, at: link.at };
                    entries.extend(self.include(site, link, parts.as_deref()));
                }
                LinkKind::Call { .. } => self.macros.calls.push(id),
            }
        }
        entries.retain(|entry| self.admits(entry));
        entries
    }

    /// The files of a `mod` line, as if it stood where the link `near` does.
    fn module(&mut self, (mount, link): LinkId, near: LinkId) -> Vec<Entry> {
        let facts = Arc::clone(&self.mounts[mount].facts);
        let link = &facts.links[link];
        let LinkKind::Module { scope, .. } = link.kind else { return Vec::new() };
        let ScopeKind::Module(module) = &facts.scopes[scope as usize].kind else {
            return Vec::new();
        };
        let site = Site { mount, region: link.place.region, at: link.at };
        let scope = self.mounts[mount].scope(scope);
        let host = &self.mounts[near.0];

        let (name, mut entries) = (&module.name, Vec::new());
        let mut places = Vec::new();
        for (outer, beside, below) in host.folders(host.facts.links[near.1].place.scope) {
            for (when, path) in choices(module) {
                let files = path.map_or_else(
                    || usual_files(&below, name),
                    |path| vec![(beside.join(path), None)],
                );
                places.push((Cfg::all([outer.clone(), when]), path.is_some(), files));
            }
        }
        let last = places.len().saturating_sub(1);
        for (index, (when, explicit, files)) in places.into_iter().enumerate() {
            let names = files.iter().map(|(path, _)| format!("`{}`", self.name(path)));
            let names: Vec<String> = names.collect();
            let found: Vec<_> = files.into_iter().filter(|(path, _)| path.exists()).collect();
            // With a `path` for each platform, the file for none of them need not exist.
            let optional = !explicit && (!module.paths.is_empty() || index == last && index > 0);
            let trouble = match found.len() {
                0 if !optional => {
                    Some(format!("module `{name}` has no file at {}", names.join(" or ")))
                }
                2 => Some(format!("module `{name}` has two files, {}", names.join(" and "))),
                _ => None,
            };
            if let Some(message) = trouble {
                self.gap(site, when.clone(), Code::MissingModule, message);
            }
            entries.extend(found.into_iter().map(|(path, subfolder)| Entry {
                subfolder,
                ..Entry::new(path, Role::Module, Some(site), when.clone(), scope)
            }));
        }
        entries
    }

    fn include(&mut self, site: Site, link: &Link, parts: Option<&[PathPart]>) -> Option<Entry> {
        let Some(parts) = parts else {
            let message = "only a build can tell which file this `include!` names".to_owned();
            self.gap(site, Cfg::TRUE, Code::UnknownInclude, message);
            return None;
        };
        let mut written = std::ffi::OsString::new();
        for part in parts {
            match part {
                PathPart::Text(text) => written.push(text),
                PathPart::ManifestFolder => written.push(self.package.folder()),
            }
        }
        let mount = &self.mounts[site.mount];
        let path = paths::folder(&mount.entry.path).join(written);
        if !path.exists() {
            let message = format!("the included file `{}` does not exist", self.name(&path));
            self.gap(site, Cfg::TRUE, Code::MissingModule, message);
            return None;
        }
        Some(Entry::new(path, Role::Included, Some(site), Cfg::TRUE, mount.scope(link.place.scope)))
    }

    /// Refuses, with a gap, a file that would make the tree endless or absurdly large.
    fn admits(&mut self, entry: &Entry) -> bool {
        let Some(site) = entry.from else { return true };
        let mount_of = |site: Site| &self.mounts[site.mount].entry;
        let above = std::iter::successors(Some(mount_of(site)), |entry| entry.from.map(mount_of));
        let repeats = self.repeats.entry(entry.key.0.clone()).or_default();
        *repeats += 1;
        let (code, trouble) = if above.clone().any(|outer| outer.key.0 == entry.key.0) {
            (Code::ModuleCycle, "brings itself in, in a cycle".to_owned())
        } else if above.count() >= MAX_DEPTH {
            (Code::OverLimit, format!("is more than {MAX_DEPTH} files below the target's root"))
        } else if *repeats > MAX_REPEATS {
            (Code::OverLimit, format!("is brought in more than {MAX_REPEATS} times"))
        } else {
            return true;
        };
        let message = format!("`{}` {trouble}", self.name(&entry.path));
        self.gap(site, entry.when.clone(), code, message);
        false
    }

    fn gap(&mut self, site: Site, when: Cfg, code: Code, message: String) {
        self.gaps.push(Gap { site, when, problem: Problem { code, message, at: Some(site.at) } });
    }

    fn name(&self, path: &Path) -> String {
        paths::relative(&paths::normalize(path), self.package.folder())
    }
}

/// Where `mod name;` may be, each with the subfolder for its own modules.
fn usual_files(folder: &Path, name: &str) -> Vec<(PathBuf, Option<String>)> {
    let flat = (folder.join(format!("{name}.rs")), Some(name.to_owned()));
    vec![flat, (folder.join(name).join("mod.rs"), None)]
}
