//! Attributes: the conditions that they put on an item, and the paths within them.

use proc_macro2::{Delimiter, Group, Punct, Spacing, TokenTree};
use syn::{Attribute, Expr, ExprLit, Lit, Meta};

use super::Reader;
use super::tokens::{contents, is_punct};
use crate::scan::cfg::{self, Cfg, is_comma};

/// Attributes that make a function a test, by the last segment of their path.
const TEST_ATTRIBUTES: [&str; 6] =
    ["test", "bench", "rstest", "test_case", "quickcheck", "wasm_bindgen_test"];

#[derive(Debug, Default)]
pub(super) struct Marks {
    /// Each `#[path]`, and when it applies.
    pub(super) paths: Vec<(Cfg, String)>,
    pub(super) macro_export: bool,
}

impl Reader {
    /// Enters the item that has these attributes, each given as the tokens within `#[…]`.
    pub(super) fn attributes(&mut self, attributes: impl IntoIterator<Item = Vec<TokenTree>>) {
        let mut flat = Vec::new();
        for attribute in attributes {
            expand(attribute, Cfg::TRUE, &mut flat);
        }
        let mut marks = Marks::default();
        let mut conditions = Vec::new();
        flat.retain(|(when, tokens)| {
            let mut require = |cfg| conditions.push(Cfg::any([when.clone().negated(), cfg]));
            match tokens.as_slice() {
                [TokenTree::Ident(name), TokenTree::Group(list)] if name == "cfg" => {
                    require(Cfg::parse(&contents(list)));
                    return false;
                }
                [TokenTree::Ident(name), _, TokenTree::Literal(path)] if name == "path" => {
                    marks.paths.extend(cfg::string(path).map(|path| (when.clone(), path)));
                }
                [TokenTree::Ident(name), ..] if name == "macro_export" => marks.macro_export = true,
                _ if is_test(tokens) => require(Cfg::test()),
                _ => {}
            }
            true
        });
        // A `cfg` removes the other attributes too, wherever it stands among them.
        self.require(Cfg::all(conditions));
        for (when, tokens) in flat {
            self.nested(|reader| {
                reader.require(when);
                reader.tokens(&tokens);
            });
        }
        self.marks = marks;
    }

    pub(super) fn parsed_attributes(&mut self, attributes: &[Attribute]) {
        if attributes.is_empty() {
            self.marks = Marks::default();
        } else {
            self.attributes(attributes.iter().map(|attribute| to_tokens(&attribute.meta)));
        }
    }
}

/// Opens each `cfg_attr`, to give plain attributes and when they apply.
fn expand(attribute: Vec<TokenTree>, when: Cfg, flat: &mut Vec<(Cfg, Vec<TokenTree>)>) {
    match attribute.as_slice() {
        [TokenTree::Ident(name), TokenTree::Group(list)] if name == "cfg_attr" => {
            let list = contents(list);
            let mut parts = list.split(is_comma);
            let when = Cfg::all([when, Cfg::parse(parts.next().unwrap_or_default())]);
            parts.for_each(|part| expand(part.to_vec(), when.clone(), flat));
        }
        _ => flat.push((when, attribute)),
    }
}

fn is_test(attribute: &[TokenTree]) -> bool {
    let in_path = |token: &&TokenTree| matches!(token, TokenTree::Ident(_)) || is_punct(token, ':');
    matches!(
        attribute.iter().take_while(in_path).last(),
        Some(TokenTree::Ident(name)) if TEST_ATTRIBUTES.iter().any(|test| name == test)
    )
}

fn to_tokens(meta: &Meta) -> Vec<TokenTree> {
    let mut tokens: Vec<TokenTree> = Vec::new();
    for (index, segment) in meta.path().segments.iter().enumerate() {
        if index > 0 || meta.path().leading_colon.is_some() {
            tokens.extend([Spacing::Joint, Spacing::Alone].map(|gap| Punct::new(':', gap).into()));
        }
        tokens.push(segment.ident.clone().into());
    }
    match meta {
        Meta::List(list) => {
            tokens.push(Group::new(Delimiter::Parenthesis, list.tokens.clone()).into());
        }
        Meta::NameValue(pair) => {
            if let Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) = &pair.value {
                tokens.extend([
                    Punct::new('=', Spacing::Alone).into(),
                    TokenTree::from(text.token()),
                ]);
            }
        }
        Meta::Path(_) => {}
    }
    tokens
}
