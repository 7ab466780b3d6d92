//! Macro definitions and calls, and the few macros whose meaning the scan knows.

use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};

use super::tokens::{after_operator, contents, is_group, is_punct, is_word};
use super::{Reader, name_of};
use crate::scan::cfg::{self, Cfg, is_comma};
use crate::scan::facts::{LinkKind, Origin, PathPart, RegionKind, ScopeKind};

/// Macros whose argument is code for another crate.
const QUOTES: [&str; 4] = ["quote", "quote_spanned", "parse_quote", "parse_quote_spanned"];

/// When a branch of `cfg_if!` or `cfg_select!` is taken, unless an earlier one is, and its code.
type Branch = (Cfg, TokenStream);

impl Reader {
    pub(super) fn macro_rules(&mut self, name: &Ident, rules: TokenStream) {
        let (name, exported) = (name_of(name).into(), self.marks.macro_export);
        let rules: Vec<TokenTree> = rules.into_iter().collect();
        self.nested(|reader| {
            let definition = RegionKind::Definition { name, exported, declares_modules: false };
            reader.enter_region(Origin::Macro, definition);
            reader.definition = Some(reader.place.region);
            // What stands before each `=>` is a pattern, not code.
            for start in 0..rules.len() {
                if let Some([TokenTree::Group(body), ..]) =
                    after_operator(&rules[start..], ['=', '>'])
                {
                    reader.nested(|reader| {
                        reader.enter_scope(ScopeKind::Block);
                        reader.stream(body.stream());
                    });
                }
            }
        });
    }

    /// A call where an item may stand, whose arguments are often items themselves.
    pub(super) fn item_macro(&mut self, global: bool, path: &[&Ident], arguments: TokenStream) {
        let Some(&name) = path.last() else { return };
        self.call(global, path, arguments, |reader, arguments| {
            let tokens: Vec<TokenTree> = arguments.clone().into_iter().collect();
            let words = tokens.iter().filter_map(|token| match token {
                TokenTree::Ident(word) => Some(name_of(word)),
                _ => None,
            });
            reader.link(
                name.span(),
                LinkKind::Call { name: name_of(name).into(), words: words.collect() },
            );
            reader.require(leading_predicate(&tokens));
            reader.code(arguments);
        });
    }

    pub(super) fn macro_call(&mut self, global: bool, path: &[&Ident], arguments: TokenStream) {
        self.call(global, path, arguments, |reader, arguments| {
            let tokens: Vec<TokenTree> = arguments.into_iter().collect();
            reader.require(leading_predicate(&tokens));
            reader.tokens(&tokens);
        });
    }

    fn call(
        &mut self,
        global: bool,
        path: &[&Ident],
        arguments: TokenStream,
        read: impl FnOnce(&mut Self, TokenStream),
    ) {
        let (Some(&first), Some(&last)) = (path.first(), path.last()) else { return };
        self.path(global, path.iter().copied());
        let name = name_of(last);
        let tokens = |all: &TokenStream| all.clone().into_iter().collect::<Vec<_>>();
        self.nested(|reader| {
            let branches = match name.as_str() {
                "cfg_if" => cfg_if(&tokens(&arguments)),
                "cfg_select" => cfg_select(&tokens(&arguments)),
                _ => None,
            };
            if let Some(branches) = branches {
                reader.branches(branches);
            } else if QUOTES.contains(&name.as_str()) {
                reader.enter_region(Origin::Generated, RegionKind::When(Cfg::TRUE));
                reader.enter_scope(ScopeKind::Detached);
                reader.stream(arguments);
            } else if name == "include" {
                reader.link(last.span(), LinkKind::Include(path_parts(&tokens(&arguments))));
            } else if name != "stringify" {
                let local =
                    path.len() == 1 || ["crate", "self", "super"].iter().any(|own| first == own);
                reader.enter_region(Origin::Code, RegionKind::Call { name: name.into(), local });
                read(reader, arguments);
            }
        });
    }

    fn branches(&mut self, branches: Vec<Branch>) {
        for (when, code) in branches {
            self.nested(|reader| {
                reader.require(when.clone());
                reader.code(code);
            });
            self.require(when.negated());
        }
    }
}

/// `if #[cfg(a)] { … } else if #[cfg(b)] { … } else { … }`.
fn cfg_if(mut tokens: &[TokenTree]) -> Option<Vec<Branch>> {
    use TokenTree::Group;
    let mut branches = Vec::new();
    loop {
        match tokens {
            [] => return Some(branches),
            [word, rest @ ..] if is_word(word, "else") => tokens = rest,
            [word, _, Group(attribute), Group(body), rest @ ..] if is_word(word, "if") => {
                let [_, Group(predicate)] = &contents(attribute)[..] else { return None };
                branches.push((Cfg::parse(&contents(predicate)), body.stream()));
                tokens = rest;
            }
            [Group(body)] => {
                branches.push((Cfg::TRUE, body.stream()));
                tokens = &[];
            }
            _ => return None,
        }
    }
}

/// `a => { … } b => expression, _ => { … }`.
fn cfg_select(mut tokens: &[TokenTree]) -> Option<Vec<Branch>> {
    let mut branches = Vec::new();
    while !tokens.is_empty() {
        let arrow = |start| Some((start, after_operator(&tokens[start..], ['=', '>'])?));
        let (start, rest) = (0..tokens.len()).find_map(arrow)?;
        let when = match &tokens[..start] {
            [wildcard] if is_word(wildcard, "_") => Cfg::TRUE,
            predicate => Cfg::parse(predicate),
        };
        let (code, rest) = match rest {
            [TokenTree::Group(body), after @ ..] if is_group(&rest[0], Delimiter::Brace) => {
                (body.stream(), after)
            }
            _ => {
                let (code, after) =
                    rest.split_at(rest.iter().position(is_comma).unwrap_or(rest.len()));
                (code.iter().cloned().collect(), after)
            }
        };
        branches.push((when, code));
        tokens = if rest.first().is_some_and(is_comma) { &rest[1..] } else { rest };
    }
    Some(branches)
}

/// The predicate of `feature! { #![feature = "net"] … }`, a common way to gate many items.
fn leading_predicate(arguments: &[TokenTree]) -> Cfg {
    let body = match arguments {
        [hash, bang, TokenTree::Group(body), ..] if is_punct(hash, '#') && is_punct(bang, '!') => {
            body
        }
        _ => return Cfg::TRUE,
    };
    match &contents(body)[..] {
        predicate @ [word, _, _] if is_word(word, "feature") => Cfg::parse(predicate),
        predicate @ [word, _] if ["all", "any", "not"].iter().any(|list| is_word(word, list)) => {
            Cfg::parse(predicate)
        }
        _ => Cfg::TRUE,
    }
}

/// The arguments of `include!` or `concat!`, if their values are known without a build.
fn path_parts(arguments: &[TokenTree]) -> Option<Vec<PathPart>> {
    use TokenTree::{Group, Literal};
    let mut parts = Vec::new();
    for argument in arguments.split(is_comma) {
        match argument {
            [] => {}
            [Literal(text)] => parts.push(PathPart::Text(cfg::string(text)?)),
            [.., name, _, Group(inner)] if is_word(name, "concat") => {
                parts.extend(path_parts(&contents(inner))?);
            }
            [.., name, _, Group(inner)] if is_word(name, "env") => {
                let [Literal(variable), ..] = &contents(inner)[..] else { return None };
                (cfg::string(variable)? == "CARGO_MANIFEST_DIR").then_some(())?;
                parts.push(PathPart::ManifestFolder);
            }
            _ => return None,
        }
    }
    Some(parts)
}
