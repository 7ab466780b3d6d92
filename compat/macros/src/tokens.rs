//! Writing and taking apart token streams.

use proc_macro::{Delimiter, Group, Literal, Span, TokenStream, TokenTree};

/// Parses `template`, and puts a part in the place of each `$0`, `$1` and so on.
///
/// The template's own tokens are located at `span`. Its variables are invisible to the user's code,
/// and lints know that a macro wrote it. The parts keep their spans.
pub(crate) fn code(template: &str, span: Span, parts: &[TokenStream]) -> TokenStream {
    let template = template.parse().expect("a template is valid Rust");
    fill(template, Span::mixed_site().located_at(span), parts)
}

fn fill(template: TokenStream, span: Span, parts: &[TokenStream]) -> TokenStream {
    let mut filled = TokenStream::new();
    let mut tokens = template.into_iter();
    while let Some(mut token) = tokens.next() {
        if is_punct(&token, '$') {
            let index = tokens.next().and_then(|index| index.to_string().parse::<usize>().ok());
            filled.extend([parts[index.expect("a number follows each `$`")].clone()]);
            continue;
        }
        if let TokenTree::Group(group) = &token {
            token = Group::new(group.delimiter(), fill(group.stream(), span, parts)).into();
        }
        token.set_span(span);
        filled.extend([token]);
    }
    filled
}

/// Makes a stream of one token.
pub(crate) fn single(token: impl Into<TokenTree>) -> TokenStream {
    token.into().into()
}

/// Puts `contents` in braces that have the given span.
pub(crate) fn braces(contents: TokenStream, span: Span) -> TokenStream {
    let mut group = Group::new(Delimiter::Brace, contents);
    group.set_span(span);
    single(group)
}

/// Lists the tokens, without the invisible groups that `macro_rules!` puts around its fragments.
pub(crate) fn flatten(stream: TokenStream) -> Vec<TokenTree> {
    let expand = |token| match token {
        TokenTree::Group(group) if group.delimiter() == Delimiter::None => flatten(group.stream()),
        token => vec![token],
    };
    stream.into_iter().flat_map(expand).collect()
}

pub(crate) fn is_punct(token: &TokenTree, character: char) -> bool {
    matches!(token, TokenTree::Punct(punct) if punct.as_char() == character)
}

pub(crate) fn is_word(token: &TokenTree, word: &str) -> bool {
    matches!(token, TokenTree::Ident(ident) if ident.to_string() == word)
}

/// The token as a group, if it has this delimiter.
pub(crate) fn as_group(token: &TokenTree, delimiter: Delimiter) -> Option<&Group> {
    match token {
        TokenTree::Group(group) if group.delimiter() == delimiter => Some(group),
        _ => None,
    }
}

/// A compile error at a place in the user's code.
pub(crate) struct Error {
    span: Span,
    message: String,
}

impl Error {
    pub(crate) fn new(span: Span, message: impl Into<String>) -> Self {
        Self { span, message: message.into() }
    }

    pub(crate) fn into_tokens(self) -> TokenStream {
        let message = single(Literal::string(&self.message));
        let invocation = code("::core::compile_error! { $0 }", self.span, &[message]);
        // With the user's span alone, the report has no note about a macro's insides.
        let relocate = |mut token: TokenTree| {
            token.set_span(self.span);
            token
        };
        invocation.into_iter().map(relocate).collect()
    }
}
