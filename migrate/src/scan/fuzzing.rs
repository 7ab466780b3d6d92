//! What has to hold for any predicate and any source file.

use proc_macro2::{TokenStream, TokenTree};

use super::cfg::{Cfg, Gate};
use super::read::{self, Role};

/// A predicate or its opposite holds in an ordinary build, so no use can hide behind both.
pub fn cfg(text: &str) {
    if let Ok(tokens) = text.parse::<TokenStream>() {
        let cfg = Cfg::parse(&tokens.into_iter().collect::<Vec<TokenTree>>());
        let gate = |cfg: &Cfg| cfg.gate(&|from, to| from.len() > to.len());
        let gates = [gate(&cfg), gate(&cfg.clone().negated())];
        assert!(gates.contains(&Some(Gate::Ungated)), "{cfg}: {gates:?}");
        assert_eq!(gate(&cfg.given(&[])), gates[0], "{cfg}");
    }
    proc_macro2::extra::invalidate_current_thread_spans();
}

/// Whatever is found has a place in the file, and in its trees of regions and scopes.
pub fn source(text: &str) {
    for role in [Role::Module, Role::Included] {
        let facts = read::text(text, role);
        for path in facts.paths.iter().chain(facts.imports.iter().map(|import| &import.path)) {
            assert!((1..=text.split('\n').count()).contains(&(path.at.line as usize)), "{path:?}");
            assert!((path.place.region as usize) < facts.regions.len(), "{path:?}");
            assert!((path.place.scope as usize) < facts.scopes.len(), "{path:?}");
        }
        assert!((0..).zip(&facts.regions).skip(1).all(|(index, region)| region.parent < index));
        assert!((0..).zip(&facts.scopes).skip(1).all(|(index, scope)| scope.parent < index));
    }
}
