//! Who turns tokaido's `std` feature on.

use std::collections::{BTreeMap, BTreeSet};

use crate::diagnostic::{Code, Diagnostic, quoted};
use crate::graph::{Graph, Packages, arrows};

pub(super) fn check(packages: &Packages, graph: &Graph, subject: &str) -> Option<Diagnostic> {
    let tokaido = graph.find(|id| id.name == "tokaido");
    let tokaido = tokaido.filter(|node| node.features.contains("std"))?;
    let mut askers: BTreeMap<(&str, Option<&str>), BTreeSet<&str>> = BTreeMap::new();
    for ask in tokaido.asks.iter().filter(|ask| ask.implies_std) {
        // The stand-in forwards each feature, and needs std without any.
        if ask.package != "tokio" || ask.within.is_none() {
            askers.entry((&ask.package, ask.within.as_deref())).or_default().insert(&ask.feature);
        }
    }
    let mut help = Vec::new();
    if askers.keys().any(|(name, _)| *name == "tokio") {
        help.push(
            "run `tokaido-migrate apply --no-std`, which writes a stand-in that leaves std off",
        );
    }
    if askers.keys().any(|(name, _)| *name != "tokio") {
        help.push(
            "depend on tokaido with `default-features = false, features = [\"portable\"]`: its default \
             features and each of tokio's feature names turn `std` on",
        );
    }
    if packages.merges_features {
        help.push(
            "set `resolver = \"2\"` in the root manifest, or the features of tests count too",
        );
    }
    let notes = askers.into_iter().map(|((name, own), features)| {
        let who = match own {
            _ if name == "tokio" => "the stand-in for tokio".to_owned(),
            Some(own) => format!("the feature `{own}` of `{name}`"),
            None => format!("`{name}`"),
        };
        let chain = graph.chain_to(|id| id.name == name).filter(|chain| chain.len() > 1);
        let route = chain.map(|chain| format!(" ({})", arrows(&chain))).unwrap_or_default();
        format!("{who} asks for {}{route}", quoted(features))
    });
    let message = format!("{subject} turns on tokaido's `std` feature");
    Some(
        help.into_iter()
            .fold(Diagnostic::error(Code::StdEnabled, message).notes(notes), Diagnostic::help),
    )
}
