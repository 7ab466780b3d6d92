//! `cfg` predicates, and the question of when one can hold.

use std::fmt::{self, Display};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use serde::Serialize;

/// Flags that only a tool or `RUSTFLAGS` sets. Code that needs one is in no ordinary build.
const OPT_IN: [&str; 13] = [
    "clippy",
    "coverage",
    "doc",
    "docsrs",
    "fuzzing",
    "kani",
    "loom",
    "madsim",
    "miri",
    "shuttle",
    "tarpaulin",
    "tokio_taskdump",
    "tokio_unstable",
];

/// Keys that have one value on any platform.
const SINGLE_VALUED: [&str; 8] = [
    "panic",
    "target_abi",
    "target_arch",
    "target_endian",
    "target_env",
    "target_os",
    "target_pointer_width",
    "target_vendor",
];

/// The guesses after which a predicate is taken to be satisfiable: the answer that hides no use.
const SEARCH_LIMIT: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Cfg {
    /// `unix`, or the text of a predicate that is not understood.
    Flag(String),
    /// `feature = "net"`.
    Pair(String, String),
    /// Holds in a target that does not ship: a test, a bench, an example or a build script.
    Target(&'static str),
    Not(Box<Cfg>),
    All(Vec<Cfg>),
    Any(Vec<Cfg>),
}

/// What keeps code out of a build. The order is from the most exposed to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Gate {
    Ungated,
    Gated,
    Test,
}

/// Whether the first feature turns the second on.
pub(crate) type Implies<'a> = &'a dyn Fn(&str, &str) -> bool;

impl Cfg {
    pub(crate) const TRUE: Self = Self::All(Vec::new());
    pub(crate) const FALSE: Self = Self::Any(Vec::new());

    pub(crate) fn test() -> Self {
        Self::Flag("test".to_owned())
    }

    pub(crate) fn feature(name: &str) -> Self {
        Self::Pair("feature".to_owned(), name.to_owned())
    }

    pub(crate) fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = parts.into_iter().flat_map(|part| match part {
            Self::All(inner) => inner,
            other => vec![other],
        });
        Self::combine(flat, Self::FALSE, Self::All)
    }

    pub(crate) fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        let flat = parts.into_iter().flat_map(|part| match part {
            Self::Any(inner) => inner,
            other => vec![other],
        });
        Self::combine(flat, Self::TRUE, Self::Any)
    }

    fn combine(parts: impl Iterator<Item = Self>, wins: Self, list: fn(Vec<Self>) -> Self) -> Self {
        let mut kept: Vec<Self> = parts.collect();
        if kept.len() > 1 {
            let mut seen = std::collections::BTreeSet::new();
            let firsts: Vec<bool> = kept.iter().map(|part| seen.insert(part)).collect();
            kept = kept
                .into_iter()
                .zip(firsts)
                .filter_map(|(part, first)| first.then_some(part))
                .collect();
        }
        match kept.len() {
            _ if kept.contains(&wins) => wins,
            1 => kept.remove(0),
            _ => list(kept),
        }
    }

    pub(crate) fn negated(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            _ if self == Self::TRUE => Self::FALSE,
            _ if self == Self::FALSE => Self::TRUE,
            other => Self::Not(Box::new(other)),
        }
    }

    /// Reads one predicate. What is not one, such as a macro's `$meta`, may or may not hold.
    pub(crate) fn parse(tokens: &[TokenTree]) -> Self {
        use TokenTree::{Group, Ident, Literal, Punct};
        let known = match tokens {
            [rest @ .., Punct(comma)] if comma.as_char() == ',' => {
                (!rest.iter().any(is_comma)).then(|| Self::parse(rest))
            }
            [Ident(name)] if name == "true" => Some(Self::TRUE),
            [Ident(name)] if name == "false" => Some(Self::FALSE),
            [Ident(name)] => Some(Self::Flag(name.to_string())),
            [Ident(key), Punct(equals), Literal(value)] if equals.as_char() == '=' => {
                string(value).map(|value| Self::Pair(key.to_string(), value))
            }
            [Ident(name), Group(list)] if list.delimiter() == Delimiter::Parenthesis => {
                let inner: Vec<TokenTree> = list.stream().into_iter().collect();
                let parts = inner.split(is_comma).filter(|part| !part.is_empty()).map(Self::parse);
                match name.to_string().as_str() {
                    "all" => Some(Self::all(parts)),
                    "any" => Some(Self::any(parts)),
                    "not" => Some(Self::parse(&inner).negated()),
                    _ => None,
                }
            }
            _ => None,
        };
        known.unwrap_or_else(|| Self::Flag(TokenStream::from_iter(tokens.to_vec()).to_string()))
    }

    /// How many atoms it has.
    pub(crate) fn size(&self) -> usize {
        match self {
            Self::Not(inner) => inner.size(),
            Self::All(parts) | Self::Any(parts) => parts.iter().map(Self::size).sum(),
            _ => 1,
        }
    }

    /// The predicate in a build where the features in `on` are known to be on.
    pub(crate) fn given(&self, on: &[String]) -> Self {
        match self {
            Self::Pair(key, name) if key == "feature" && on.contains(name) => Self::TRUE,
            Self::Not(inner) => inner.given(on).negated(),
            Self::All(parts) => Self::all(parts.iter().map(|part| part.given(on))),
            Self::Any(parts) => Self::any(parts.iter().map(|part| part.given(on))),
            atom => atom.clone(),
        }
    }

    /// The most ordinary kind of build in which it holds, or nothing if it never does.
    pub(crate) fn gate(&self, implies: Implies<'_>) -> Option<Gate> {
        [Gate::Ungated, Gate::Gated, Gate::Test].into_iter().find(|&allowed| {
            Search { allowed, implies, chosen: Vec::new(), guesses: 0 }.satisfies(self)
        })
    }

    /// The kind of build that can make this atom true.
    fn needs(&self) -> Gate {
        match self {
            Self::Target(_) => Gate::Test,
            Self::Flag(name) if name == "test" || name == "doctest" => Gate::Test,
            Self::Flag(name) if OPT_IN.contains(&name.as_str()) => Gate::Gated,
            Self::Pair(key, _) if key == "feature" => Gate::Gated,
            _ => Gate::Ungated,
        }
    }

    /// `unix` or `windows`, if this atom settles the family.
    fn family(&self) -> Option<&str> {
        let name = match self {
            Self::Flag(name) => name,
            Self::Pair(key, name) if key == "target_family" || key == "target_os" => name,
            _ => return None,
        };
        match name.as_str() {
            "unix" | "linux" | "macos" | "android" | "ios" | "freebsd" => Some("unix"),
            "windows" => Some("windows"),
            _ => None,
        }
    }
}

/// A backtracking search for a build in which a predicate holds.
struct Search<'a> {
    allowed: Gate,
    implies: Implies<'a>,
    chosen: Vec<(&'a Cfg, bool)>,
    guesses: usize,
}

impl<'a> Search<'a> {
    fn satisfies(&mut self, cfg: &'a Cfg) -> bool {
        let atom = match self.evaluate(cfg) {
            Ok(value) => return value,
            Err(atom) => atom,
        };
        self.guesses += 1;
        self.guesses > SEARCH_LIMIT
            || [true, false].into_iter().any(|value| {
                let guess = (atom, value);
                let clash = |&made| self.clash(made, guess) || self.clash(guess, made);
                if self.chosen.iter().any(clash) {
                    return false;
                }
                self.chosen.push(guess);
                let found = self.satisfies(cfg);
                self.chosen.pop();
                found
            })
    }

    /// The value under the guesses so far, or an atom that it still depends on.
    fn evaluate(&self, cfg: &'a Cfg) -> Result<bool, &'a Cfg> {
        let list = |parts: &'a [Cfg], decisive: bool| {
            let mut outcome = Ok(!decisive);
            for part in parts {
                match self.evaluate(part) {
                    Ok(value) if value == decisive => return Ok(decisive),
                    other => outcome = outcome.and(other),
                }
            }
            outcome
        };
        match cfg {
            Cfg::Not(inner) => self.evaluate(inner).map(|value| !value),
            Cfg::All(parts) => list(parts, false),
            Cfg::Any(parts) => list(parts, true),
            atom if atom.needs() > self.allowed => Ok(false),
            atom => self.chosen.iter().find(|made| made.0 == atom).map(|made| made.1).ok_or(atom),
        }
    }

    /// Whether the first guess, being true, rules out the second.
    fn clash(&self, (first, holds): (&Cfg, bool), (second, value): (&Cfg, bool)) -> bool {
        let families = first.family().zip(second.family());
        holds
            && match (first, second, value) {
                (Cfg::Pair(a, from), Cfg::Pair(b, to), false) if a == "feature" && a == b => {
                    (self.implies)(from, to)
                }
                (_, Cfg::Flag(name), false) => first.family() == Some(name),
                (Cfg::Pair(a, _), Cfg::Pair(b, _), true) if a == b => {
                    SINGLE_VALUED.contains(&a.as_str()) || families.is_some_and(|(a, b)| a != b)
                }
                _ => value && families.is_some_and(|(a, b)| a != b),
            }
    }
}

impl Display for Cfg {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, parts) = match self {
            Self::Flag(name) => return f.write_str(name),
            Self::Target(name) => return f.write_str(name),
            Self::Pair(key, value) => return write!(f, "{key} = {value:?}"),
            Self::Not(inner) => return write!(f, "not({inner})"),
            Self::All(parts) => ("all", parts),
            Self::Any(parts) => ("any", parts),
        };
        let parts: Vec<String> = parts.iter().map(Self::to_string).collect();
        write!(f, "{name}({})", parts.join(", "))
    }
}

pub(crate) fn is_comma(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == ',')
}

/// The value of a string literal.
pub(crate) fn string(literal: &proc_macro2::Literal) -> Option<String> {
    match syn::Lit::new(literal.clone()) {
        syn::Lit::Str(text) => Some(text.value()),
        _ => None,
    }
}

#[cfg(test)]
#[path = "cfg_tests.rs"]
mod tests;
