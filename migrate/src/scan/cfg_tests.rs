//! Seeded random predicates against a truth table, and random damage to source text.

use fastrand::Rng;
use proc_macro2::{TokenStream, TokenTree};

use super::{Cfg, Gate};
use crate::scan::read::{self, Role};

/// Each atom, with the least kind of build that can set it.
const ATOMS: [(&str, Gate); 8] = [
    ("unix", Gate::Ungated),
    ("windows", Gate::Ungated),
    ("target_arch = \"arm\"", Gate::Ungated),
    ("target_arch = \"x86\"", Gate::Ungated),
    ("feature = \"big\"", Gate::Gated),
    ("feature = \"small\"", Gate::Gated),
    ("loom", Gate::Gated),
    ("test", Gate::Test),
];

fn parse(text: &str) -> Cfg {
    let tokens: Vec<TokenTree> = text.parse::<TokenStream>().unwrap().into_iter().collect();
    Cfg::parse(&tokens)
}

fn gate(cfg: &Cfg) -> Option<Gate> {
    cfg.gate(&|from, to| from == "big" && to == "small")
}

/// A predicate's text, and its value for each of the 256 settings of the atoms.
fn predicate(rng: &mut Rng, depth: u32) -> (String, Vec<bool>) {
    match if depth == 0 { 0 } else { rng.u8(..4) } {
        0 => {
            let atom = rng.usize(..ATOMS.len());
            (ATOMS[atom].0.to_owned(), (0..256).map(|bits| bits >> atom & 1 == 1).collect())
        }
        1 => {
            let (text, table) = predicate(rng, depth - 1);
            (format!("not({text})"), table.iter().map(|value| !value).collect())
        }
        list => {
            let parts: Vec<_> = (0..rng.u8(..4)).map(|_| predicate(rng, depth - 1)).collect();
            let texts: Vec<&str> = parts.iter().map(|(text, _)| text.as_str()).collect();
            let comma = if !parts.is_empty() && rng.bool() { "," } else { "" };
            let values = |bits: usize| parts.iter().map(move |(_, table)| table[bits]);
            let (name, table) = match list {
                2 => ("all", (0..256).map(|bits| values(bits).all(|value| value)).collect()),
                _ => ("any", (0..256).map(|bits| values(bits).any(|value| value)).collect()),
            };
            (format!("{name}({}{comma})", texts.join(", ")), table)
        }
    }
}

#[test]
fn the_gate_of_a_random_predicate_is_the_one_that_its_truth_table_gives() {
    let mut outcomes = std::collections::BTreeSet::new();
    for seed in 0..3000 {
        let (text, table) = predicate(&mut Rng::with_seed(seed), 4);
        // One family, one architecture, and `big` turns `small` on.
        let possible = |&bits: &usize| bits & 3 != 3 && bits & 12 != 12 && bits & 48 != 16;
        let needs = |bits: usize| {
            let set = ATOMS.iter().enumerate().filter(|(atom, _)| bits >> atom & 1 == 1);
            set.map(|(_, (_, gate))| *gate).max().unwrap_or(Gate::Ungated)
        };
        let expected = (0..256).filter(possible).filter(|&bits| table[bits]).map(needs).min();
        let cfg = parse(&text);
        assert_eq!(gate(&cfg), expected, "seed {seed}: {text}");
        assert_eq!(parse(&cfg.to_string()), cfg, "seed {seed}: {text}");
        outcomes.insert(expected);
    }
    assert_eq!(outcomes.len(), 4, "the predicates cover every outcome");
}

#[test]
fn a_predicate_that_is_not_understood_gates_nothing() {
    for text in ["", "$meta", "feature = 1", "version(\"1.80\")", "not(a, b)", "a b", ",,"] {
        assert_eq!(gate(&parse(text)), Some(Gate::Ungated), "{text}");
    }
}

#[test]
fn a_predicate_too_hard_to_decide_gates_nothing() {
    // It never holds, but only the last of 2^40 guesses would show that.
    let choices: Vec<String> = (0..40).map(|n| format!("any(a{n}, b{n})")).collect();
    let text = format!("all({}, z, not(z))", choices.join(", "));
    assert_eq!(gate(&parse(&text)), Some(Gate::Ungated));
}

#[test]
fn damaged_source_is_read_without_a_panic_and_a_lost_bracket_is_always_noticed() {
    const SOURCE: &str = r##"#![cfg(any(unix, feature = "a"))]
        #[cfg_attr(all(unix, not(test)), path = "é.rs", cfg(loom))] pub(crate) mod m;
        use ::tokio::{self as t, io::{self, *}}; extern crate tokio as u;
        cfg_if! { if #[cfg(a)] { include!(concat!(env!("X"), r#"y"#)); } else { mod b; } }
        cfg_select! { a => tokio::x!(), _ => { wrap! { #![feature = "a"] mod c; } } }
        macro_rules! w { ($n:ident) => { #[cfg(a)] $n::b!(); mod $n; use tokio::$n; } }
        async fn f<'a>(x: &'a u8) { quote!(#[cfg(a)] #x: A<tokio::#y, 'b'>, x.f().await); } /* c */"##;
    let pieces =
        ["#", "!", "$", "'", "\"", ",", "::", "=>", "/*", "//", "é", "r#", "use ", "mod ", "\\"];
    let chars: Vec<String> = SOURCE.chars().map(String::from).collect();
    assert!(read::text(SOURCE, Role::Module).problem.is_none());
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let mut damaged: Vec<&str> = chars.iter().map(String::as_str).collect();
        for _ in 0..rng.u8(1..4) {
            let at = rng.usize(..damaged.len());
            let end = damaged.len().min(at + rng.usize(..3));
            damaged.splice(at..end, rng.choice(pieces).filter(|_| rng.bool()));
        }
        let text = damaged.concat();
        let facts = read::text(&text, if rng.bool() { Role::Module } else { Role::Included });
        if text.parse::<TokenStream>().is_err() && !text.contains("//") && text.starts_with("#![") {
            assert!(facts.problem.is_some(), "seed {seed}: {text}");
        }
    }
}
