//! Syntax of the 2015 and 2018 editions that the parser no longer takes.

use proc_macro2::{Delimiter, Group, Ident, TokenStream, TokenTree};

use super::tokens::{is_group, is_punct, is_word};

/// Turns each bare closure type, as in `Box<Fn()>`, into `dyn Fn()`.
pub(super) fn add_dyn(tokens: TokenStream) -> TokenStream {
    let tokens: Vec<TokenTree> = tokens.into_iter().collect();
    let mut modern: Vec<TokenTree> = Vec::with_capacity(tokens.len());
    for (index, token) in tokens.iter().enumerate() {
        let is_closure = ["Fn", "FnMut", "FnOnce"].iter().any(|name| is_word(token, name))
            && tokens.get(index + 1).is_some_and(|next| is_group(next, Delimiter::Parenthesis));
        // Anywhere else, it is a bound.
        let starts_type = || match &tokens[..index] {
            [] => true,
            [.., tick, _] if is_punct(tick, '\'') => true,
            [.., last] => {
                ['<', '&', '=', ','].iter().any(|&punct| is_punct(last, punct))
                    || is_word(last, "mut")
                    || is_word(last, "const")
            }
        };
        if is_closure && starts_type() {
            modern.push(Ident::new("dyn", token.span()).into());
        }
        modern.push(match token {
            TokenTree::Group(old) => {
                let mut group = Group::new(old.delimiter(), add_dyn(old.stream()));
                group.set_span(old.span());
                group.into()
            }
            other => other.clone(),
        });
    }
    modern.into_iter().collect()
}
