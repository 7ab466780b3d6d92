//! What a build of one package is made of, and the chains in it that lead to tokio.

mod build;
mod packages;

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::fmt::{self, Display};

use serde::Serialize;

pub(crate) use self::packages::{Packages, Platform};
use crate::cargo::{Package, PackageExt};

/// Which dependencies a graph follows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Edges {
    /// What ends up in the artifact.
    Linked,
    /// That, and the proc macros.
    WithMacros,
    /// What ends up in the package's tests, benches and examples.
    InTests,
    /// That, and what build scripts link.
    Anywhere,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Crate {
    pub(crate) name: String,
    pub(crate) version: String,
    /// A path, a git URL or a registry. Nothing for crates.io.
    pub(crate) source: Option<String>,
}

impl Crate {
    /// The source is written as `cargo tree` writes it.
    fn of(package: &Package) -> Self {
        let source =
            match package.source.as_ref().map(|it| (&*it.repr, it.repr.strip_prefix("git+"))) {
                None => Some(package.folder().display().to_string()),
                Some(("registry+https://github.com/rust-lang/crates.io-index", _)) => None,
                Some((_, Some(git))) => {
                    let short = git.rfind('#').and_then(|hash| git.get(..=hash + 8));
                    Some(short.unwrap_or(git).to_owned())
                }
                Some((url, None)) => {
                    Some(format!("registry `{}`", url.trim_start_matches("registry+")))
                }
            };
        Self { name: package.name.to_string(), version: package.version.to_string(), source }
    }
}

impl Display for Crate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} v{}", self.name, self.version)
    }
}

#[derive(Debug)]
pub(crate) struct Node {
    pub(crate) id: Crate,
    pub(crate) features: BTreeSet<String>,
    /// For tokaido: who asks for which of its features.
    pub(crate) asks: Vec<Ask>,
    needs: Vec<usize>,
}

impl Node {
    fn new(id: Crate) -> Self {
        Self { id, features: BTreeSet::new(), asks: Vec::new(), needs: Vec::new() }
    }
}

#[derive(Debug)]
pub(crate) struct Ask {
    pub(crate) package: String,
    /// That package's own feature which asks, unless its dependency does.
    pub(crate) within: Option<String>,
    pub(crate) feature: String,
    pub(crate) implies_std: bool,
}

/// Node 0 is the package itself.
#[derive(Debug, Default)]
pub(crate) struct Graph {
    nodes: Vec<Node>,
}

/// A way from the package to a dependency, both ends included.
pub(crate) type Chain = Vec<Crate>;

/// "a v1.0.0 -> b v2.0.0".
pub(crate) fn arrows(chain: &[Crate]) -> String {
    chain.iter().map(Crate::to_string).collect::<Vec<_>>().join(" -> ")
}

impl Graph {
    pub(crate) fn find(&self, wanted: impl Fn(&Crate) -> bool) -> Option<&Node> {
        self.nodes.iter().find(|node| wanted(&node.id))
    }

    /// A tokio is upstream's, or a fork of it, unless it is a local or git shell around tokaido.
    fn is_upstream(&self, index: usize) -> bool {
        let Node { id, needs, .. } = &self.nodes[index];
        let wraps_tokaido = needs.iter().any(|&need| self.nodes[need].id.name == "tokaido");
        id.name == "tokio" && !(id.source.is_some() && wraps_tokaido)
    }

    /// Chains to upstream tokio: the shortest through each direct dependency that leads there, and
    /// the shortest through each crate that names it. (The number of all chains is exponential.)
    pub(crate) fn chains_to_upstream(&self) -> Vec<Chain> {
        let mut routes: Vec<Vec<usize>> = Vec::new();
        for tokio in (0..self.nodes.len()).filter(|&index| self.is_upstream(index)) {
            for &first in &self.nodes[0].needs {
                routes.extend(self.route(first, tokio).map(|route| [vec![0], route].concat()));
            }
            let users =
                (0..self.nodes.len()).filter(|&user| self.nodes[user].needs.contains(&tokio));
            routes.extend(
                users.filter_map(|user| Some([self.route(0, user)?, vec![tokio]].concat())),
            );
        }
        routes.sort_by(|a, b| (a.len(), a).cmp(&(b.len(), b)));
        routes.dedup();
        routes.iter().map(|route| self.chain(route)).collect()
    }

    pub(crate) fn chain_to(&self, wanted: impl Fn(&Crate) -> bool) -> Option<Chain> {
        let goal = self.nodes.iter().position(|node| wanted(&node.id))?;
        Some(self.chain(&self.route(0, goal)?))
    }

    pub(crate) fn contains(&self, chain: &[Crate]) -> bool {
        chain.windows(2).all(|link| {
            let from = self.find(|id| *id == link[0]);
            from.is_some_and(|from| from.needs.iter().any(|&need| self.nodes[need].id == link[1]))
        })
    }

    fn chain(&self, route: &[usize]) -> Chain {
        route.iter().map(|&index| self.nodes[index].id.clone()).collect()
    }

    /// A shortest route that does not pass through the package itself, as a test helper's may.
    fn route(&self, from: usize, to: usize) -> Option<Vec<usize>> {
        let mut came_from = HashMap::from([(from, None)]);
        let mut queue = VecDeque::from([from]);
        while let Some(node) = queue.pop_front() {
            if node == to {
                let mut route: Vec<_> =
                    std::iter::successors(Some(to), |at| came_from[at]).collect();
                route.reverse();
                return Some(route);
            }
            for &need in self.nodes[node].needs.iter().filter(|&&need| need != 0) {
                came_from.entry(need).or_insert_with(|| {
                    queue.push_back(need);
                    Some(node)
                });
            }
        }
        None
    }
}
