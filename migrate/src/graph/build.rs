//! Works out which features and dependencies one build turns on, by cargo's rules.
//!
//! `cargo metadata` merges the features of all members, of tests and of build scripts. `cargo tree`
//! keeps them apart, but takes a run for each member and each choice of features. So one answer of
//! `cargo metadata` gives the versions, and the features are followed here.

use std::collections::{BTreeSet, HashMap};

use cargo_metadata::DependencyKind;

use super::{Ask, Edges, Graph, Node, Packages, Platform};
use crate::cargo::{Dependency, DependencyExt, PackageExt};

/// A package by its index, and whether it is built for the host, with features of its own.
type Unit = (usize, bool);

#[derive(Default)]
struct State<'a> {
    features: BTreeSet<&'a str>,
    /// The dependencies that are on, by their index in the package.
    needs: BTreeSet<usize>,
    /// Each `key?/feature` that waits for its dependency, with the feature that lists it.
    weak: Vec<(usize, &'a str, Option<&'a str>)>,
}

enum Step<'a> {
    /// Turns on an entry of a list of features. The last part is the feature that lists it.
    Entry(Unit, &'a str, Option<&'a str>),
    /// Turns on a dependency.
    Need(Unit, usize),
}

pub(super) struct Build<'a> {
    packages: &'a Packages,
    root: usize,
    edges: Edges,
    platform: &'a Platform,
    units: HashMap<Unit, State<'a>>,
    steps: Vec<Step<'a>>,
    /// Who asks which unit for which feature.
    asks: Vec<(Unit, Option<&'a str>, Unit, &'a str)>,
}

impl<'a> Build<'a> {
    pub(super) fn graph(
        packages: &'a Packages,
        root: usize,
        edges: Edges,
        platform: &'a Platform,
        features: Vec<&'a str>,
    ) -> Graph {
        let steps = features.into_iter().map(|it| Step::Entry((root, false), it, None)).collect();
        let (units, asks) = Default::default();
        let mut build = Self { packages, root, edges, platform, units, steps, asks };
        build.enter((root, false));
        while let Some(step) = build.steps.pop() {
            match step {
                Step::Entry(unit, entry, within) => build.entry(unit, entry, within),
                Step::Need(unit, index) => build.need(unit, index),
            }
        }
        build.finish()
    }

    fn dependencies(&self, unit: Unit) -> &'a [Dependency] {
        &self.packages.metadata.packages[unit.0].dependencies
    }

    /// The unit that a dependency leads to, if that edge is part of the graph.
    fn linked(&self, unit: Unit, index: usize) -> Option<Unit> {
        let (need, target) = (&self.dependencies(unit)[index], self.counted_target(unit, index)?);
        let is_macro = self.packages.metadata.packages[target].is_proc_macro();
        let wanted = match need.kind {
            DependencyKind::Normal => true,
            DependencyKind::Development => matches!(self.edges, Edges::InTests | Edges::Anywhere),
            _ => self.edges == Edges::Anywhere,
        };
        let for_host = unit.1 || is_macro || need.is_for_build();
        (wanted && self.platform.has(need) && (!is_macro || self.edges == Edges::WithMacros))
            .then_some((target, for_host && !self.packages.merges_features))
    }

    /// The unit that a dependency leads to, if its features count. Under cargo's first resolver,
    /// they do even where the edge is for another platform, for a build script or for tests.
    fn counted(&self, unit: Unit, index: usize) -> Option<Unit> {
        if self.packages.merges_features {
            Some((self.counted_target(unit, index)?, false))
        } else {
            self.linked(unit, index)
        }
    }

    /// No other package's tests are built.
    fn counted_target(&self, unit: Unit, index: usize) -> Option<usize> {
        let is_foreign =
            self.dependencies(unit)[index].is_for_tests() && unit != (self.root, false);
        self.packages.targets[unit.0][index].filter(|_| !is_foreign)
    }

    fn enter(&mut self, unit: Unit) -> &mut State<'a> {
        let needs = self.dependencies(unit).iter().enumerate();
        self.units.entry(unit).or_insert_with(|| {
            let required = needs.filter(|(_, need)| !need.optional);
            self.steps.extend(required.map(|(index, _)| Step::Need(unit, index)));
            State::default()
        })
    }

    fn entry(&mut self, unit: Unit, entry: &'a str, within: Option<&'a str>) {
        let needs = self.dependencies(unit).iter().enumerate();
        let under = |key: &'a str| needs.filter(move |(_, need)| need.key() == key);
        if let Some(key) = entry.strip_prefix("dep:") {
            self.steps.extend(under(key).map(|(index, _)| Step::Need(unit, index)));
        } else if let Some((marked, feature)) = entry.split_once('/') {
            let key = marked.trim_end_matches('?');
            for (index, need) in under(key) {
                let is_on = !need.optional || self.enter(unit).needs.contains(&index);
                if key != marked && !is_on {
                    self.enter(unit).weak.push((index, feature, within));
                    continue;
                }
                let applies = self.packages.merges_features || self.platform.has(need);
                if key == marked && need.optional && applies {
                    self.steps.push(Step::Entry(unit, key, within));
                }
                self.steps.push(Step::Need(unit, index));
                self.ask(unit, index, feature, within);
            }
        } else if let Some(listed) = self.packages.metadata.packages[unit.0].features.get(entry)
            && self.enter(unit).features.insert(entry)
        {
            self.steps.extend(listed.iter().map(|it| Step::Entry(unit, it, Some(entry))));
        }
    }

    fn need(&mut self, unit: Unit, index: usize) {
        let Some(target) = self.counted(unit, index) else { return };
        if !self.enter(unit).needs.insert(index) {
            return;
        }
        self.enter(target);
        let need = &self.dependencies(unit)[index];
        let listed = need.features.iter().map(String::as_str);
        let listed = listed.chain(need.uses_default_features.then_some("default"));
        let mut wanted: Vec<_> = listed.map(|feature| (feature, None)).collect();
        let waiting = self.enter(unit).weak.iter().filter(|weak| weak.0 == index);
        wanted.extend(waiting.map(|&(_, feature, within)| (feature, within)));
        wanted.into_iter().for_each(|(feature, within)| self.ask(unit, index, feature, within));
    }

    fn ask(&mut self, unit: Unit, index: usize, feature: &'a str, within: Option<&'a str>) {
        if let Some(target) = self.counted(unit, index) {
            self.asks.push((unit, within, target, feature));
            self.steps.push(Step::Entry(target, feature, None));
        }
    }

    /// One node for each package, numbered depth first and by name, as `cargo tree` lists them.
    fn finish(self) -> Graph {
        let mut nodes: Vec<Node> = Vec::new();
        let mut numbers: HashMap<usize, usize> = HashMap::new();
        let mut seen: BTreeSet<Unit> = BTreeSet::new();
        let mut pending: Vec<(Option<usize>, Unit)> = vec![(None, (self.root, false))];
        while let Some((parent, unit)) = pending.pop() {
            let number = *numbers.entry(unit.0).or_insert_with(|| {
                nodes.push(Node::new(self.packages.crates[unit.0].clone()));
                nodes.len() - 1
            });
            if let Some(parent) = parent.filter(|&up| !nodes[up].needs.contains(&number)) {
                nodes[parent].needs.push(number);
            }
            if seen.insert(unit) {
                let state = &self.units[&unit];
                nodes[number].features.extend(state.features.iter().map(|&it| it.to_owned()));
                let needs = state.needs.iter().filter_map(|&index| self.linked(unit, index));
                let mut needs: Vec<Unit> = needs.collect();
                needs.sort_by_key(|need| &self.packages.crates[need.0].name);
                pending.extend(needs.into_iter().rev().map(|need| (Some(number), need)));
            }
        }
        for (from, within, to, feature) in self.asks {
            let package = &self.packages.metadata.packages[to.0];
            if package.name == "tokaido" && seen.contains(&to) {
                nodes[numbers[&to.0]].asks.push(Ask {
                    package: self.packages.crates[from.0].name.clone(),
                    within: within.map(str::to_owned),
                    feature: feature.to_owned(),
                    implies_std: package.implied_by(feature).contains(&"std"),
                });
            }
        }
        Graph { nodes }
    }
}
