//! One package's dependency graph, from `cargo tree`.
//!
//! `cargo metadata` would be easier to read, but it merges the features of all members, of tests
//! and of build scripts. `cargo tree` shows what a build of that one package really links.

use std::collections::{HashMap, VecDeque};
use std::fmt::{self, Display};

use serde::Serialize;

use crate::cargo::Package;
use crate::error::{Error, Result};
use crate::shadow::Shadow;

/// What ends up in the artifact.
pub(crate) const LINKED: &str = "normal,no-proc-macro";
/// The same for the package's tests, benches and examples.
pub(crate) const LINKED_IN_TESTS: &str = "normal,dev,no-proc-macro";
/// All that, and what build scripts link.
pub(crate) const LINKED_ANYWHERE: &str = "normal,dev,build,no-proc-macro";

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct Crate {
    pub(crate) name: String,
    pub(crate) version: String,
    /// A path, a git URL or a registry. Nothing for crates.io.
    pub(crate) source: Option<String>,
}

impl Crate {
    /// Reads `name v1.2.3 (proc-macro) (source)`.
    fn parse(text: &str) -> Option<Self> {
        let (name, rest) = text.split_once(" v")?;
        let (version, rest) = rest.split_once(' ').unwrap_or((rest, ""));
        let rest = rest.trim_start_matches("(proc-macro)").trim_start();
        let source = rest.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
        Some(Self { name: name.into(), version: version.into(), source: source.map(Into::into) })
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
    pub(crate) features: Vec<String>,
    needs: Vec<usize>,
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

/// The lines of `cargo tree`, each with its depth and without the mark of a repeat.
pub(crate) fn tree(
    shadow: &Shadow<'_>,
    package: &Package,
    edges: &str,
    flags: &[&str],
) -> Result<Vec<(usize, String)>> {
    let fixed = ["tree", "--prefix", "depth", "--format", "|{f}|{p}", "--edges", edges];
    let output = shadow.cargo(&package.manifest_path, &[&fixed, flags].concat())?;
    let lines = output.lines().filter(|line| !line.is_empty()).map(|line| {
        let text = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let depth = line[..line.len() - text.len()].parse().map_err(|_| unexpected(line))?;
        Ok((depth, text.trim_end_matches(" (*)").to_owned()))
    });
    lines.collect()
}

fn unexpected(line: &str) -> Error {
    Error(format!("cannot read this line from `cargo tree`: {line}"))
}

impl Graph {
    pub(crate) fn of(
        shadow: &Shadow<'_>,
        package: &Package,
        edges: &str,
        flags: &[&str],
    ) -> Result<Self> {
        let mut nodes: Vec<Node> = Vec::new();
        let mut known: HashMap<Crate, usize> = HashMap::new();
        let mut above: Vec<usize> = Vec::new();
        for (depth, line) in tree(shadow, package, edges, flags)? {
            let fields = line.strip_prefix('|').and_then(|line| line.split_once('|'));
            let (features, id) = fields.ok_or_else(|| unexpected(&line))?;
            let id = Crate::parse(id).ok_or_else(|| unexpected(&line))?;
            let index = *known.entry(id.clone()).or_insert_with(|| {
                nodes.push(Node { id, features: Vec::new(), needs: Vec::new() });
                nodes.len() - 1
            });
            nodes[index].features.extend(features.split_terminator(',').map(str::to_owned));
            above.truncate(depth);
            if let Some(&parent) = above.last().filter(|&&up| !nodes[up].needs.contains(&index)) {
                nodes[parent].needs.push(index);
            }
            above.push(index);
        }
        Ok(Self { nodes })
    }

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
