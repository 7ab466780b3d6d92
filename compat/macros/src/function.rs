//! The function under the attribute, taken apart only as far as the expansion needs.
//!
//! The compiler has already checked its syntax. Its statements are never looked at.

use proc_macro::{Delimiter, Span, TokenStream, TokenTree};

use crate::tokens::{Error, as_group, flatten, is_punct, is_word};

pub(crate) struct Function {
    /// The outer attributes, each with its `#`.
    pub(crate) attributes: Vec<TokenTree>,
    /// All from the visibility to the `where` clause, but for `async`.
    pub(crate) signature: Vec<TokenTree>,
    pub(crate) async_keyword: TokenTree,
    pub(crate) name: TokenTree,
    pub(crate) has_parameters: bool,
    /// Empty if none is written.
    pub(crate) return_type: Vec<TokenTree>,
    pub(crate) inner_attributes: Vec<TokenTree>,
    pub(crate) statements: TokenStream,
    pub(crate) body_span: Span,
}

impl Function {
    pub(crate) fn parse(item: TokenStream) -> Result<Self, Error> {
        let mut signature: Vec<TokenTree> = item.into_iter().collect();
        while let [only] = &signature[..] {
            let Some(fragment) = as_group(only, Delimiter::None) else { break };
            signature = fragment.stream().into_iter().collect();
        }
        let attributes = take_attributes(&mut signature, &['#']);

        let not_a_function =
            || Error::new(Span::call_site(), "this attribute goes on an `async fn`");
        let is_named_fn =
            |pair: &[TokenTree]| is_word(&pair[0], "fn") && matches!(pair[1], TokenTree::Ident(_));
        let fn_at = signature.windows(2).position(is_named_fn).ok_or_else(not_a_function)?;
        let name = signature[fn_at + 1].clone();

        let last = flatten(signature.pop().into_iter().collect());
        let body = last.first().and_then(|token| as_group(token, Delimiter::Brace));
        let body = body.ok_or_else(|| Error::new(name.span(), "this function needs a body"))?;
        let mut statements = body.stream().into_iter().collect();
        let inner_attributes = take_attributes(&mut statements, &['#', '!']);

        let (parameters, rest) =
            split_at_parameters(&signature[fn_at..]).ok_or_else(not_a_function)?;
        let has_parameters = !parameters.is_empty();
        let before_where = rest.iter().take_while(|token| !is_word(token, "where"));
        let return_type = before_where.skip("->".len()).cloned().collect();

        let Some(async_at) = signature[..fn_at].iter().position(|t| is_word(t, "async")) else {
            let message = "the `async` keyword is missing from the function declaration";
            return Err(Error::new(signature[fn_at].span(), message));
        };
        let async_keyword = signature.remove(async_at);

        // Taking a stream apart loses the grouping of fragments such as `$a * 2`, so do it only
        // where there is no other way.
        let statements = if inner_attributes.is_empty() {
            body.stream()
        } else {
            statements.into_iter().collect()
        };

        Ok(Self {
            attributes,
            signature,
            async_keyword,
            name,
            has_parameters,
            return_type,
            inner_attributes,
            statements,
            body_span: body.span(),
        })
    }

    /// Where the function has the standard `#[test]` attribute, if it does.
    pub(crate) fn test_attribute(&self) -> Option<Span> {
        let mut groups = self.attributes.iter().filter_map(|t| as_group(t, Delimiter::Bracket));
        let found = groups.find(|group| {
            let path: String = flatten(group.stream()).iter().map(ToString::to_string).collect();
            let segments: Vec<&str> = path.trim_start_matches("::").split("::").collect();
            path == "test" || matches!(segments[..], ["core" | "std", "prelude", _, "test"])
        });
        found.map(|group| group.span())
    }
}

/// Removes the leading attributes: each is the punctuation in `opening`, and then brackets.
fn take_attributes(tokens: &mut Vec<TokenTree>, opening: &[char]) -> Vec<TokenTree> {
    let is_attribute = |chunk: &&[TokenTree]| {
        opening.iter().zip(*chunk).all(|(&character, token)| is_punct(token, character))
            && as_group(&chunk[opening.len()], Delimiter::Bracket).is_some()
    };
    let length = opening.len() + 1;
    let count = tokens.chunks_exact(length).take_while(is_attribute).count();
    tokens.drain(..count * length).collect()
}

/// Finds the parameters, which are the first parentheses outside the generics, and what follows.
fn split_at_parameters(tokens: &[TokenTree]) -> Option<(TokenStream, &[TokenTree])> {
    let mut depth = 0_usize;
    for (index, pair) in tokens.windows(2).enumerate() {
        let (previous, token) = (&pair[0], &pair[1]);
        if is_punct(token, '<') {
            depth += 1;
        } else if is_punct(token, '>') && !is_punct(previous, '-') {
            depth = depth.saturating_sub(1);
        } else if let (0, Some(group)) = (depth, as_group(token, Delimiter::Parenthesis)) {
            return Some((group.stream(), &tokens[index + 2..]));
        }
    }
    None
}
