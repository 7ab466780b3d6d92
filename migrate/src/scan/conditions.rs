//! When each region of a target is compiled.
//!
//! That is the conjunction of every `cfg` around it, up through the `mod` lines to the root, and of
//! two things that the target's own macros add:
//!
//! - The arguments of a macro are compiled only when the places where it puts them are. This is how
//!   `cfg_net! { … }` gates what it wraps.
//! - The body of a macro that is not exported is compiled only where the macro is called.

use std::collections::{HashMap, HashSet};

use super::cfg::Cfg;
use super::facts::{Origin, RegionKind};
use super::tree::Tree;

/// A region, by its mount and its index there.
type Spot = (usize, u32);

/// How far one macro may lead to another. Beyond it, a macro is taken to gate nothing.
const MACRO_DEPTH: usize = 4;

pub(super) struct Conditions<'a> {
    tree: &'a Tree<'a>,
    /// Features that are on in every build.
    always_on: &'a [String],
    definitions: HashMap<&'a str, Vec<Spot>>,
    calls: HashMap<&'a str, Vec<Spot>>,
    /// The names that are imported as others, under which a macro may have more calls.
    aliased: HashSet<&'a str>,
    /// The places where each definition puts its arguments.
    slots: HashMap<Spot, Vec<u32>>,
    known: HashMap<Spot, Cfg>,
    /// By macro: when its arguments are compiled, and when it is called.
    passes: HashMap<&'a str, Cfg>,
    called: HashMap<&'a str, Cfg>,
    depth: usize,
}

impl<'a> Conditions<'a> {
    pub(super) fn new(tree: &'a Tree<'a>, always_on: &'a [String]) -> Self {
        let (mut definitions, mut calls, mut slots): (
            HashMap<_, Vec<_>>,
            HashMap<_, Vec<_>>,
            HashMap<_, Vec<_>>,
        ) = Default::default();
        for (index, mount) in tree.mounts.iter().enumerate() {
            for (region, number) in mount.facts.regions.iter().zip(0..) {
                match &region.kind {
                    RegionKind::Definition { name, .. } => definitions.entry(&**name),
                    RegionKind::Call { name, .. } => calls.entry(&**name),
                    RegionKind::When(_) => continue,
                }
                .or_default()
                .push((index, number));
            }
            for &slot in &mount.facts.slots {
                for definition in definitions_around(tree, (index, slot)) {
                    slots.entry(definition).or_default().push(slot);
                }
            }
        }
        let imports = tree.mounts.iter().flat_map(|mount| &mount.facts.imports);
        let aliased = imports
            .filter_map(|import| {
                let last = import.path.text.rsplit("::").next()?;
                (import.name.as_deref()? != last).then_some(last)
            })
            .collect();
        let (known, passes, called) = Default::default();
        Self {
            tree,
            always_on,
            definitions,
            calls,
            aliased,
            slots,
            known,
            passes,
            called,
            depth: 0,
        }
    }

    pub(super) fn of(&mut self, mount: usize, region: u32) -> Cfg {
        if let Some(known) = self.known.get(&(mount, region)) {
            return known.clone();
        }
        let entry = &self.tree.mounts[mount].entry;
        let outer = entry.from.map_or(Cfg::TRUE, |site| self.of(site.mount, site.region));
        let whole = Cfg::all([outer, entry.when.clone(), self.between((mount, region), 0)]);
        // What was found on the way through a macro may have been cut short.
        if self.depth == 0 {
            self.known.insert((mount, region), whole.clone());
        }
        whole
    }

    /// Whether the region is part of an exported macro, and so compiled in other crates.
    pub(super) fn is_exported(&self, mount: usize, region: u32) -> bool {
        definitions_around(self.tree, (mount, region)).any(|(mount, region)| {
            let kind = &self.tree.mounts[mount].facts.regions[region as usize].kind;
            matches!(kind, RegionKind::Definition { exported: true, .. })
        })
    }

    /// The conditions from a region up to the region `top`, which is left out.
    fn between(&mut self, (mount, mut number): Spot, top: u32) -> Cfg {
        let regions = &self.tree.mounts[mount].facts.regions;
        let mut parts = Vec::new();
        while number != top {
            let region = &regions[number as usize];
            parts.push(match &region.kind {
                // Generated code meets the features of the crate that it lands in.
                RegionKind::When(cfg) if region.origin == Origin::Generated => cfg.clone(),
                RegionKind::When(cfg) => cfg.given(self.always_on),
                _ if region.origin == Origin::Generated => Cfg::TRUE,
                RegionKind::Call { name, local: true } => self.passes_arguments(name),
                RegionKind::Definition { name, exported: false, .. } => self.is_called(name),
                _ => Cfg::TRUE,
            });
            number = region.parent;
        }
        Cfg::all(parts.into_iter().rev())
    }

    fn passes_arguments(&mut self, name: &'a str) -> Cfg {
        let Some(definitions) = self.definitions.get(name).cloned() else { return Cfg::TRUE };
        self.through_macro(
            name,
            |this| &mut this.passes,
            |this| {
                let placed = definitions.iter().map(|definition| {
                    let slots = this.slots.get(definition).cloned().unwrap_or_default();
                    Cfg::any(
                        slots
                            .into_iter()
                            .map(|slot| this.between((definition.0, slot), definition.1)),
                    )
                });
                let placed: Vec<Cfg> = placed.collect();
                if placed.iter().all(|cfg| *cfg == placed[0]) && placed[0] != Cfg::FALSE {
                    return placed[0].clone();
                }
                // The definitions differ, so it depends on which is in force. Where none is, the name
                // belongs to some other macro.
                let defined = definitions.iter().map(|&(mount, region)| {
                    this.of(mount, this.tree.mounts[mount].facts.regions[region as usize].parent)
                });
                let defined: Vec<Cfg> = defined.collect();
                let foreign = Cfg::any(defined.clone()).negated();
                let own = defined.into_iter().zip(placed).map(|(a, b)| Cfg::all([a, b]));
                Cfg::any(own.chain([foreign]))
            },
        )
    }

    fn is_called(&mut self, name: &'a str) -> Cfg {
        let mut calls = self.calls.get(name).cloned().unwrap_or_default();
        let own = &self.definitions[name];
        calls.retain(|&call| !definitions_around(self.tree, call).any(|spot| own.contains(&spot)));
        if calls.is_empty() || self.aliased.contains(name) {
            return Cfg::TRUE;
        }
        self.through_macro(
            name,
            |this| &mut this.called,
            |this| {
                Cfg::any(calls.into_iter().map(|(mount, region)| {
                    this.of(mount, this.tree.mounts[mount].facts.regions[region as usize].parent)
                }))
            },
        )
    }

    /// Works out a macro's condition once. While that goes on, it counts as no condition.
    fn through_macro(
        &mut self,
        name: &'a str,
        table: fn(&mut Self) -> &mut HashMap<&'a str, Cfg>,
        work_out: impl FnOnce(&mut Self) -> Cfg,
    ) -> Cfg {
        if let Some(known) = table(self).get(name) {
            return known.clone();
        }
        if self.depth == MACRO_DEPTH {
            return Cfg::TRUE;
        }
        table(self).insert(name, Cfg::TRUE);
        self.depth += 1;
        let cfg = work_out(self);
        self.depth -= 1;
        // Conditions multiply from macro to macro. A huge one tells nobody anything.
        let cfg = if cfg.size() > 256 { Cfg::TRUE } else { cfg };
        table(self).insert(name, cfg.clone());
        cfg
    }
}

/// The `macro_rules!` that a region is, or is within.
fn definitions_around<'a>(
    tree: &'a Tree<'_>,
    (mount, region): Spot,
) -> impl Iterator<Item = Spot> + 'a {
    let regions = &tree.mounts[mount].facts.regions;
    let up = |&number: &u32| Some(regions[number as usize].parent);
    std::iter::successors(Some(region), up)
        .take_while(|&number| regions[number as usize].origin != Origin::Code)
        .filter(|&number| matches!(regions[number as usize].kind, RegionKind::Definition { .. }))
        .map(move |number| (mount, number))
}
