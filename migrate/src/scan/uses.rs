//! Gathers the uses of one package from the trees of its targets.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::cfg::{Cfg, Gate};
use super::conditions::Conditions;
use super::facts::{Origin, Position, Problem};
use super::names::{Meaning, Mention, Names};
use super::portable;
use super::tree::{Mount, Tree};
use crate::api::{self, API, Support};
use crate::cargo::{DependencyExt, Package, PackageExt};
use crate::diagnostic::Code;
use crate::paths;

/// How many paths of one file may start at tokio or at an import from it. Each costs kilobytes.
const MAX_MENTIONS: usize = 50_000;

/// A use, with all the ways in which it is compiled taken together.
#[derive(Debug)]
pub(super) struct Use {
    pub(super) path: PathBuf,
    pub(super) at: Position,
    /// The name that it starts with.
    pub(super) key: String,
    pub(super) origin: Origin,
    pub(super) cfg: Cfg,
    pub(super) gate: Gate,
    pub(super) items: Vec<Item>,
    /// The methods of its items that need std, and that the file seems to call outside any gate.
    pub(super) methods: Vec<String>,
    pub(super) accepted: bool,
}

#[derive(Debug)]
pub(super) struct Item {
    /// Without the crate's name.
    pub(super) path: String,
    pub(super) gate: Gate,
    pub(super) support: Support,
}

/// What is known of a use so far. Each set holds alternatives.
struct Draft {
    key: String,
    origin: Origin,
    accepted: bool,
    when: BTreeSet<Cfg>,
    items: BTreeMap<String, BTreeSet<Cfg>>,
    methods: BTreeSet<String>,
}

pub(super) struct Collector<'a> {
    package: &'a Package,
    always_on: &'a [String],
    /// Each file's index into `drafts`.
    files: BTreeMap<PathBuf, usize>,
    drafts: Vec<BTreeMap<Position, Draft>>,
    trait_members: HashSet<Box<str>>,
    /// What could not be read, in which file, and the least gate that is before it.
    pub(super) problems: Vec<(PathBuf, Problem, Gate)>,
    gates: RefCell<BTreeMap<Cfg, Option<Gate>>>,
    implied: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Collector<'a> {
    pub(super) fn new(package: &'a Package, always_on: &'a [String]) -> Self {
        let features = package.features.keys();
        let implied = features.map(|name| (name.as_str(), package.implied_by(name))).collect();
        let (files, drafts, trait_members, problems, gates) = Default::default();
        Self { package, always_on, files, drafts, trait_members, problems, gates, implied }
    }

    fn gate(&self, cfg: &Cfg) -> Option<Gate> {
        if *cfg == Cfg::TRUE {
            return Some(Gate::Ungated);
        }
        if let Some(&known) = self.gates.borrow().get(cfg) {
            return known;
        }
        let gate = cfg.gate(&|from, to| self.implied.get(from).is_some_and(|on| on.contains(&to)));
        self.gates.borrow_mut().insert(cfg.clone(), gate);
        gate
    }

    pub(super) fn add(&mut self, tree: &Tree<'_>) {
        let in_build_script = tree.target.is_custom_build();
        let runtimes = self.package.runtimes();
        let visible = runtimes.filter(|need| need.is_for_build() == in_build_script);
        let keys: Vec<String> = visible.map(|need| need.key().replace('-', "_")).collect();
        let mut conditions = Conditions::new(tree, self.always_on);
        let mut names = Names::new(tree, &keys);

        let files: Vec<usize> = tree.mounts.iter().map(|mount| self.file(mount)).collect();
        let mut reached = Vec::new();
        for (index, mount) in tree.mounts.iter().enumerate() {
            self.trait_members.extend(mount.facts.trait_members.iter().cloned());
            let imports = mount.facts.imports.iter().map(|it| (&it.path, it.name.is_none()));
            // A lone word is a variable or a type. Only an import names a crate that way.
            let paths = mount.facts.paths.iter().map(|path| (path, false, path.text.contains(':')));
            let mut mentions = 0;
            for (path, glob, can_be_use) in
                imports.map(|(path, glob)| (path, glob, true)).chain(paths)
            {
                if !names.is_suspect(path) {
                    continue;
                }
                if mentions >= MAX_MENTIONS {
                    let message = format!("it names tokio's items more than {MAX_MENTIONS} times");
                    let problem = Problem { code: Code::OverLimit, message, at: Some(path.at) };
                    self.problems.push((
                        paths::normalize(&mount.entry.path),
                        problem,
                        Gate::Ungated,
                    ));
                    break;
                }
                let mention = Mention { mount: index, path };
                let when = conditions.of(index, path.place.region);
                let starred = |item: &str| api::join(item, if glob { "*" } else { "" });
                let hiders = if can_be_use { names.as_use(mention) } else { None };
                if let Some(hiders) = &hiders {
                    mentions += 1;
                    let unhidden =
                        hiders.iter().map(|&(m, region)| conditions.of(m, region).negated());
                    let when = Cfg::all([when.clone()].into_iter().chain(unhidden));
                    if hiders.is_empty() || self.gate(&when).is_some() {
                        self.found(files[index], mount, mention, starred(mention.split().1), when);
                    }
                }
                if hiders.is_none_or(|hiders| !hiders.is_empty()) {
                    for meaning in names.resolve(mention) {
                        if let Meaning::Tokio { through, item } = meaning {
                            mentions += 1;
                            let imported = conditions.of(through.mount, through.path.place.region);
                            reached.push((
                                through,
                                starred(&item),
                                Cfg::all([imported, when.clone()]),
                            ));
                        }
                    }
                }
            }
        }
        reached.retain(|(_, _, when)| self.gate(when).is_some());
        for (through, item, when) in reached {
            if let Some(draft) = self.drafts[files[through.mount]].get_mut(&through.path.at) {
                draft.items.entry(item).or_default().insert(when);
            }
        }
        self.add_methods(tree, &files, &mut conditions);
        self.add_problems(tree, &mut conditions);
    }

    fn file(&mut self, mount: &Mount) -> usize {
        *self.files.entry(paths::normalize(&mount.entry.path)).or_insert_with(|| {
            self.drafts.push(BTreeMap::new());
            self.drafts.len() - 1
        })
    }

    fn found(&mut self, file: usize, mount: &Mount, mention: Mention<'_>, item: String, when: Cfg) {
        let (facts, path) = (&mount.facts, mention.path);
        let draft = self.drafts[file].entry(path.at).or_insert_with(|| Draft {
            key: mention.first().to_owned(),
            origin: facts.regions[path.place.region as usize].origin,
            accepted: facts.accepted.binary_search(&path.at.line).is_ok(),
            when: BTreeSet::new(),
            items: BTreeMap::new(),
            methods: BTreeSet::new(),
        });
        draft.when.insert(when.clone());
        draft.items.entry(item).or_default().insert(when);
    }

    /// Without types, a method can only be told by its name: `.blocking_lock()` in a file that uses
    /// `Mutex`. It is put down to the first such use.
    fn add_methods(&mut self, tree: &Tree<'_>, files: &[usize], conditions: &mut Conditions<'_>) {
        for (index, mount) in tree.mounts.iter().enumerate() {
            let mut drafts = std::mem::take(&mut self.drafts[files[index]]);
            let is_ungated = |cfg: &Cfg| self.gate(cfg) == Some(Gate::Ungated);
            let calls = mount.facts.methods.iter();
            let calls = calls.filter(|(_, place)| is_ungated(&conditions.of(index, place.region)));
            for name in calls.map(|(name, _)| &**name).collect::<BTreeSet<_>>() {
                // The call may as well be on another type that the file uses.
                let mut used = drafts.values().flat_map(|draft| draft.items.keys());
                if used.any(|item| portable::has_portable_method(item, name)) {
                    continue;
                }
                for draft in drafts.values_mut() {
                    let items = draft.items.iter().filter(|(_, ways)| ways.iter().any(is_ungated));
                    let methods: Vec<String> =
                        items.flat_map(|(item, _)| portable::methods_of(item, name)).collect();
                    if !methods.is_empty() {
                        draft.methods.extend(methods);
                        break;
                    }
                }
            }
            self.drafts[files[index]] = drafts;
        }
    }

    fn add_problems(&mut self, tree: &Tree<'_>, conditions: &mut Conditions<'_>) {
        let mut problems = Vec::new();
        for (index, mount) in tree.mounts.iter().enumerate() {
            if let Some(problem) = &mount.facts.problem {
                problems.push((mount, problem, mount.entry.from, conditions.of(index, 0)));
            }
        }
        for gap in &tree.gaps {
            let site = gap.site;
            if !conditions.is_exported(site.mount, site.region) {
                let when = Cfg::all([conditions.of(site.mount, site.region), gap.when.clone()]);
                problems.push((&tree.mounts[site.mount], &gap.problem, Some(site), when));
            }
        }
        for (mount, problem, site, when) in problems {
            let accepted = site.is_some_and(|site| {
                tree.mounts[site.mount].facts.accepted.binary_search(&site.at.line).is_ok()
            });
            // rustc never opens a module that no configuration compiles.
            if let (false, Some(gate)) = (accepted, self.gate(&when)) {
                self.problems.push((paths::normalize(&mount.entry.path), problem.clone(), gate));
            }
        }
    }

    pub(super) fn take_uses(&mut self) -> Vec<Use> {
        let mut uses = Vec::new();
        for (path, file) in std::mem::take(&mut self.files) {
            let drafts = std::mem::take(&mut self.drafts[file]);
            uses.extend(drafts.into_iter().map(|(at, draft)| self.settle(path.clone(), at, draft)));
        }
        uses
    }

    fn settle(&self, path: PathBuf, at: Position, draft: Draft) -> Use {
        // Code that no configuration compiles is as gated as code can be.
        let gate = |ways: &BTreeSet<Cfg>| {
            ways.iter().filter_map(|cfg| self.gate(cfg)).min().unwrap_or(Gate::Gated)
        };
        let items = draft.items.into_iter().map(|(path, ways)| {
            let named = path.trim_end_matches('*').trim_end_matches("::");
            let support = API.support(named, |member| self.trait_members.contains(member));
            Item { gate: gate(&ways), support, path }
        });
        Use {
            path,
            at,
            key: draft.key,
            origin: draft.origin,
            gate: gate(&draft.when),
            cfg: Cfg::any(draft.when),
            items: items.collect(),
            methods: draft.methods.into_iter().collect(),
            accepted: draft.accepted,
        }
    }
}
