//! Enough name resolution to tell which paths lead to tokio, and through which import.

use std::collections::{HashMap, HashSet};

use super::facts::{DeclarationKind, Import, Origin, ScopeKind, Written};
use super::tree::Tree;
use crate::api::{self, API};

/// How many imports a path may lead through.
const MAX_HOPS: usize = 512;

/// A path in one mount.
#[derive(Clone, Copy)]
pub(super) struct Mention<'a> {
    pub(super) mount: usize,
    pub(super) path: &'a Written,
}

impl<'a> Mention<'a> {
    pub(super) fn first(self) -> &'a str {
        self.split().0
    }

    /// The first segment, and the rest.
    pub(super) fn split(self) -> (&'a str, &'a str) {
        let (first, rest) = self.path.text.split_once("::").unwrap_or((&self.path.text, ""));
        (first, if rest == "self" { "" } else { rest })
    }

    fn id(self) -> (usize, *const Written) {
        (self.mount, self.path)
    }
}

/// What a path stands for.
#[derive(Clone)]
pub(super) enum Meaning<'a> {
    Module(usize),
    /// An `item` of tokio, reached `through` a use.
    Tokio {
        through: Mention<'a>,
        item: String,
    },
}

#[derive(Clone, Copy)]
struct Binding<'a> {
    mount: usize,
    region: u32,
    public: bool,
    to: Bound<'a>,
}

#[derive(Clone, Copy)]
enum Bound<'a> {
    Declared(DeclarationKind),
    Imported(&'a Import),
}

/// What a name finds in a scope.
#[derive(Clone)]
enum Hit<'a> {
    Binding(Binding<'a>),
    /// An item that a glob brings in from tokio.
    Tokio(Meaning<'a>),
}

#[derive(Default)]
struct Scope<'a> {
    /// The scope around it. A detached scope and a root have none.
    parent: Option<usize>,
    is_block: bool,
    bindings: HashMap<&'a str, Vec<Binding<'a>>>,
    globs: Vec<Binding<'a>>,
}

/// A lookup's name, and whether a longer path goes through it.
type Wanted<'a> = (&'a str, bool);

pub(super) struct Names<'a> {
    tree: &'a Tree<'a>,
    /// The names under which the target knows tokio.
    keys: &'a [String],
    scopes: Vec<Scope<'a>>,
    /// What `extern crate tokio as name` at the root makes known everywhere.
    prelude: HashMap<&'a str, Mention<'a>>,
    /// The names that may stand for a part of tokio. A path with none of them needs no look.
    suspects: HashSet<&'a str>,
    suspect_glob: bool,
    /// The names that something in the target hides, somewhere.
    hidden: HashSet<&'a str>,
    imports: HashMap<(usize, *const Written), Vec<Meaning<'a>>>,
    lookups: HashMap<(usize, Wanted<'a>), Vec<Hit<'a>>>,
    hops: usize,
}

impl<'a> Names<'a> {
    pub(super) fn new(tree: &'a Tree<'a>, keys: &'a [String]) -> Self {
        let scopes = std::iter::repeat_with(Scope::default).take(tree.scopes).collect();
        let (prelude, suspects, hidden, imports, lookups) = Default::default();
        let (suspect_glob, hops) = (false, 0);
        let mut names = Self {
            tree,
            keys,
            scopes,
            prelude,
            suspects,
            suspect_glob,
            hidden,
            imports,
            lookups,
            hops,
        };
        (0..tree.mounts.len()).for_each(|mount| names.add_mount(mount));
        names.find_suspects();
        names
    }

    fn add_mount(&mut self, index: usize) {
        let mount = &self.tree.mounts[index];
        for (scope, number) in mount.facts.scopes.iter().zip(0..).skip(1) {
            let attached = !matches!(scope.kind, ScopeKind::Detached);
            let own = &mut self.scopes[mount.scope(number)];
            own.parent = attached.then(|| mount.scope(scope.parent));
            own.is_block = matches!(scope.kind, ScopeKind::Block);
        }
        let declared = mount.facts.declarations.iter();
        let declared =
            declared.map(|it| (it.place, Some(&*it.name), it.public, Bound::Declared(it.kind)));
        let imported = mount.facts.imports.iter();
        let imported =
            imported.map(|it| (it.path.place, it.name.as_deref(), it.public, Bound::Imported(it)));
        for (place, name, public, to) in declared.chain(imported) {
            let scope = mount.scope(place.scope);
            let binding = Binding { mount: index, region: place.region, public, to };
            let Some(name) = name else {
                self.scopes[scope].globs.push(binding);
                continue;
            };
            self.scopes[scope].bindings.entry(name).or_default().push(binding);
            if self.is_runtime(name) && binding.hides(name) {
                self.hidden.insert(name);
            }
            if let (Bound::Imported(Import { path, extern_crate: true, .. }), 0) = (to, scope) {
                self.prelude.insert(name, Mention { mount: index, path });
            }
        }
    }

    fn find_suspects(&mut self) {
        let imports = self.tree.mounts.iter().flat_map(|mount| &mount.facts.imports);
        let mut unproven: Vec<&Import> = imports.collect();
        loop {
            let before = unproven.len();
            unproven.retain(|import| {
                let suspect = self.is_suspect(&import.path);
                match &import.name {
                    Some(name) if suspect => {
                        self.suspects.insert(name);
                    }
                    _ => self.suspect_glob |= suspect,
                }
                !suspect
            });
            if unproven.len() == before {
                return;
            }
        }
    }

    fn is_runtime(&self, name: &str) -> bool {
        crate::cargo::is_runtime(name) || self.keys.iter().any(|key| key == name)
    }

    pub(super) fn is_suspect(&self, path: &Written) -> bool {
        path.text.split(':').filter(|name| !name.is_empty()).any(|name| {
            self.is_runtime(name)
                || self.suspects.contains(name)
                || self.suspect_glob && API.has_name(name)
        })
    }

    /// Whether the path starts with a name for tokio. If so, it gives the regions of the items that
    /// hide that name whenever they are compiled.
    pub(super) fn as_use(&mut self, mention: Mention<'a>) -> Option<Vec<(usize, u32)>> {
        let (Mention { mount, path }, first) = (mention, mention.first());
        let mount = &self.tree.mounts[mount];
        // What a macro writes lands in other crates, which know tokio by its own name.
        let travels = mount.facts.regions[path.place.region as usize].origin != Origin::Code;
        if !(self.keys.iter().any(|key| key == first) || travels && self.is_runtime(first)) {
            return None;
        }
        if path.global || !self.hidden.contains(first) {
            return Some(Vec::new());
        }
        let hits = self.look_up(mount.scope(path.place.scope), (first, true));
        let hiders = hits.into_iter().filter_map(|hit| match hit {
            Hit::Binding(Binding { to: Bound::Imported(own), .. })
                if std::ptr::eq(&own.path, path) =>
            {
                None
            }
            Hit::Binding(binding) if binding.hides(first) => Some((binding.mount, binding.region)),
            _ => None,
        });
        Some(hiders.collect())
    }

    /// All that the path may stand for: `cfg` can give a name several meanings.
    pub(super) fn resolve(&mut self, mention: Mention<'a>) -> Vec<Meaning<'a>> {
        let (first, rest) = mention.split();
        let scope = self.tree.mounts[mention.mount].scope(mention.path.place.scope);
        let mut meanings = match (self.as_use(mention), first) {
            (Some(hiders), _) if hiders.is_empty() => {
                vec![Meaning::Tokio { through: mention, item: String::new() }]
            }
            (_, "crate") => vec![Meaning::Module(0)],
            (_, "self" | "super") => {
                self.step(Meaning::Module(self.module_of(scope)), (first, true))
            }
            _ => {
                let global = mention.path.global;
                let hits = if global {
                    Vec::new()
                } else {
                    self.look_up(scope, (first, !rest.is_empty()))
                };
                match self.prelude.get(first).copied() {
                    Some(external) if hits.is_empty() => self.resolve_import(external),
                    _ => self.meanings(hits),
                }
            }
        };
        let mut segments = rest.split_terminator("::").peekable();
        while let Some(name) = segments.next() {
            let wanted = (name, segments.peek().is_some());
            meanings = meanings
                .into_iter()
                .flat_map(|outer| self.step(outer, wanted))
                .take(MAX_HOPS)
                .collect();
        }
        meanings
    }

    fn step(&mut self, outer: Meaning<'a>, wanted: Wanted<'a>) -> Vec<Meaning<'a>> {
        match (outer, wanted.0) {
            (outer, "self") => vec![outer],
            (Meaning::Module(module), "super") => {
                let parent = self.scopes[module].parent;
                parent.map(|parent| Meaning::Module(self.module_of(parent))).into_iter().collect()
            }
            (Meaning::Module(module), _) => {
                let hits = self.members(module, wanted, module, &mut HashSet::new());
                self.meanings(hits)
            }
            (Meaning::Tokio { through, item }, name) if API.has_members(&item) => {
                vec![Meaning::Tokio { through, item: api::join(&item, name) }]
            }
            (Meaning::Tokio { .. }, _) => Vec::new(),
        }
    }

    fn meanings(&mut self, hits: Vec<Hit<'a>>) -> Vec<Meaning<'a>> {
        let meanings = hits.into_iter().flat_map(|hit| match hit {
            Hit::Tokio(meaning) => vec![meaning],
            Hit::Binding(Binding { mount, to, .. }) => match to {
                Bound::Imported(import) => {
                    self.resolve_import(Mention { mount, path: &import.path })
                }
                Bound::Declared(DeclarationKind::Module(scope)) => {
                    vec![Meaning::Module(self.tree.mounts[mount].scope(scope))]
                }
                Bound::Declared(_) => Vec::new(),
            },
        });
        meanings.take(MAX_HOPS).collect()
    }

    /// Resolves an import once. While that goes on it means nothing, which ends any cycle.
    fn resolve_import(&mut self, import: Mention<'a>) -> Vec<Meaning<'a>> {
        if !self.imports.contains_key(&import.id()) && self.hops < MAX_HOPS {
            self.imports.insert(import.id(), Vec::new());
            self.hops += 1;
            let meanings = self.resolve(import);
            self.hops -= 1;
            self.imports.insert(import.id(), meanings);
        }
        self.imports.get(&import.id()).cloned().unwrap_or_default()
    }

    /// Looks in `scope`, then in the blocks around it, and last in their module.
    fn look_up(&mut self, scope: usize, wanted: Wanted<'a>) -> Vec<Hit<'a>> {
        if let Some(known) = self.lookups.get(&(scope, wanted)) {
            return known.clone();
        }
        let mut hits = self.members(scope, wanted, scope, &mut HashSet::new());
        if let Scope { parent: Some(parent), is_block: true, .. } = self.scopes[scope]
            && hits.is_empty()
        {
            hits = self.look_up(parent, wanted);
        }
        // An import that is still being resolved may have been left out.
        if self.hops == 0 {
            self.lookups.insert((scope, wanted), hits.clone());
        }
        hits
    }

    /// What `scope` binds to a name, as code in the scope `viewer` sees it.
    fn members(
        &mut self,
        scope: usize,
        wanted: Wanted<'a>,
        viewer: usize,
        seen: &mut HashSet<usize>,
    ) -> Vec<Hit<'a>> {
        if !seen.insert(scope) {
            return Vec::new();
        }
        let inside = self.outward(viewer).any(|outer| outer == scope);
        let visible = |binding: &&Binding<'a>| inside || binding.public;
        let (name, passed_through) = wanted;
        let named = self.scopes[scope].bindings.get(name).into_iter().flatten().filter(visible);
        let named = named.filter(|it| {
            !(passed_through && matches!(it.to, Bound::Declared(DeclarationKind::Value)))
        });
        let mut hits: Vec<Hit<'a>> = named.copied().map(Hit::Binding).collect();
        if hits.is_empty() {
            let globs = self.scopes[scope].globs.iter().filter(visible).copied().map(Hit::Binding);
            for source in self.meanings(globs.collect()) {
                match source {
                    Meaning::Module(module) => {
                        hits.extend(self.members(module, wanted, viewer, seen))
                    }
                    Meaning::Tokio { through, item } => {
                        let item = api::join(&item, name);
                        hits.extend(
                            API.contains(&item)
                                .then_some(Hit::Tokio(Meaning::Tokio { through, item })),
                        );
                    }
                }
            }
        }
        hits
    }

    fn outward(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| self.scopes[scope].parent)
    }

    fn module_of(&self, scope: usize) -> usize {
        self.outward(scope).find(|&outer| !self.scopes[outer].is_block).unwrap_or(scope)
    }
}

impl Binding<'_> {
    /// Whether it makes `name` mean something other than the crate. `use tokio;` does not.
    fn hides(self, name: &str) -> bool {
        match self.to {
            Bound::Declared(kind) => !matches!(kind, DeclarationKind::Value),
            Bound::Imported(import) => &*import.path.text != name,
        }
    }
}
