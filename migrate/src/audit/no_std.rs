//! Who turns tokaido's `std` feature on.

use std::collections::{BTreeMap, BTreeSet};

use crate::cargo::Package;
use crate::diagnostic::{Code, Diagnostic, quoted};
use crate::error::Result;
use crate::graph::{self, Graph, LINKED, arrows};
use crate::shadow::Shadow;

pub(super) fn check(
    shadow: &Shadow<'_>,
    package: &Package,
    flags: &[&str],
    subject: &str,
) -> Result<Option<Diagnostic>> {
    let graph = Graph::of(shadow, package, LINKED, flags)?;
    let tokaido = graph.find(|id| id.name == "tokaido");
    if !tokaido.is_some_and(|node| node.features.iter().any(|feature| feature == "std")) {
        return Ok(None);
    }
    let inverted = [flags, &["--invert", "tokaido"]].concat();
    let lines = graph::tree(shadow, package, &format!("features,{LINKED}"), &inverted)?;
    let notes = askers(&lines).into_iter().map(|((name, own), features)| {
        let who = match own {
            _ if name == "tokio" => "the stand-in for tokio, which always has std,".to_owned(),
            Some(own) => format!("the feature `{own}` of `{name}`"),
            None => format!("`{name}`"),
        };
        let chain = graph.chain_to(|id| id.name == name).filter(|chain| chain.len() > 1);
        let route = chain.map(|chain| format!(" ({})", arrows(&chain))).unwrap_or_default();
        format!("{who} asks for {}{route}", quoted(features))
    });
    let message = format!("{subject} turns on tokaido's `std` feature");
    Ok(Some(Diagnostic::error(Code::StdEnabled, message).notes(notes).help(
        "depend on tokaido with `default-features = false, features = [\"portable\"]`: its default \
         features and each of tokio's feature names turn `std` on",
    )))
}

/// A package, or one of its features.
type Asker<'a> = (&'a str, Option<&'a str>);

/// Reads `name feature "x"` or `|features|name v1.0.0`.
fn asker(line: &str) -> Asker<'_> {
    let package = line.strip_prefix('|').and_then(|line| line.split_once('|'));
    let text = package.map_or(line, |(_, id)| id);
    let name = text.split(' ').next().unwrap_or(text);
    (name, if package.is_some() { None } else { text.split('"').nth(1) })
}

/// From the inverted feature tree: whoever asks for a feature of tokaido that leads to `std`.
fn askers(lines: &[(usize, String)]) -> BTreeMap<Asker<'_>, BTreeSet<&str>> {
    let mut asked_by: BTreeMap<Asker<'_>, Vec<Asker<'_>>> = BTreeMap::new();
    let mut above: Vec<Asker<'_>> = Vec::new();
    for (depth, line) in lines {
        above.truncate(*depth);
        if let Some(&asked) = above.last() {
            asked_by.entry(asked).or_default().push(asker(line));
        }
        above.push(asker(line));
    }
    let mut found: BTreeMap<Asker<'_>, BTreeSet<&str>> = BTreeMap::new();
    let mut queue = vec!["std"];
    while let Some(feature) = queue.pop() {
        for asker in asked_by.remove(&("tokaido", Some(feature))).unwrap_or_default() {
            match asker {
                ("tokaido", implying) => queue.extend(implying),
                // The stand-in forwards each feature, and needs std without any.
                ("tokio", Some(_)) => {}
                other => drop(found.entry(other).or_default().insert(feature)),
            }
        }
    }
    found
}
