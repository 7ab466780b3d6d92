//! Reads code that has no syntax tree: macro bodies and arguments, and files with a syntax error.

use proc_macro2::TokenTree::{Group, Ident, Punct};
use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

use super::{Reader, UseEnd, UsePrefix};
use crate::scan::cfg::is_comma;
use crate::scan::facts::{RegionKind, ScopeKind};

/// Keywords that a path with a leading `::` may follow.
const KEYWORDS: [&str; 17] = [
    "as", "break", "const", "dyn", "else", "for", "if", "impl", "in", "let", "match", "move",
    "mut", "pub", "return", "where", "while",
];

pub(super) fn contents(group: &proc_macro2::Group) -> Vec<TokenTree> {
    group.stream().into_iter().collect()
}

pub(super) fn is_punct(token: &TokenTree, wanted: char) -> bool {
    matches!(token, Punct(punct) if punct.as_char() == wanted)
}

pub(super) fn is_word(token: &TokenTree, wanted: &str) -> bool {
    matches!(token, Ident(ident) if ident == wanted)
}

fn is_any_word(token: &TokenTree, wanted: &[&str]) -> bool {
    wanted.iter().any(|word| is_word(token, word))
}

pub(super) fn is_group(token: &TokenTree, wanted: Delimiter) -> bool {
    matches!(token, Group(group) if group.delimiter() == wanted)
}

/// What follows the two-character `operator` that `tokens` start with.
pub(super) fn after_operator(tokens: &[TokenTree], operator: [char; 2]) -> Option<&[TokenTree]> {
    match tokens {
        [Punct(first), second, rest @ ..] if first.spacing() == Spacing::Joint => {
            (first.as_char() == operator[0] && is_punct(second, operator[1])).then_some(rest)
        }
        _ => None,
    }
}

fn after_colons(tokens: &[TokenTree]) -> Option<&[TokenTree]> {
    after_operator(tokens, [':', ':'])
}

/// `$` in `macro_rules!`, and `#` in `quote!`.
fn is_sigil(token: &TokenTree) -> bool {
    is_punct(token, '$') || is_punct(token, '#')
}

impl Reader {
    pub(super) fn stream(&mut self, tokens: TokenStream) {
        self.tokens(&tokens.into_iter().collect::<Vec<_>>());
    }

    pub(super) fn tokens(&mut self, mut rest: &[TokenTree]) {
        self.nested(|reader| {
            while !rest.is_empty() {
                let mut attributes = Vec::new();
                while let [hash, Group(body), after @ ..] = rest {
                    if !is_punct(hash, '#') || body.delimiter() != Delimiter::Bracket {
                        break;
                    }
                    attributes.push(contents(body));
                    rest = after;
                }
                if attributes.is_empty() {
                    rest = reader.step(rest, false);
                    continue;
                }
                let (mut item, after) = rest.split_at(extent(rest));
                rest = after;
                reader.nested(|reader| {
                    reader.attributes(attributes);
                    while !item.is_empty() {
                        item = reader.step(item, false);
                    }
                    reader.marks = Default::default();
                });
            }
        });
    }

    /// Reads the construct that `tokens` start with, and returns what follows it.
    fn step<'a>(&mut self, tokens: &'a [TokenTree], public: bool) -> &'a [TokenTree] {
        match tokens {
            [] => tokens,
            [hash, bang, Group(body), rest @ ..] if is_punct(hash, '#') && is_punct(bang, '!') => {
                self.attributes([contents(body)]);
                rest
            }
            [sigil, Ident(name), rest @ ..] if is_sigil(sigil) => self.interpolation(name, rest),
            [dollar, Group(repeated), rest @ ..] if is_punct(dollar, '$') => {
                self.stream(repeated.stream());
                rest
            }
            [Group(group), rest @ ..] => {
                let inner = contents(group);
                self.nested(|reader| {
                    let braces = group.delimiter() == Delimiter::Brace;
                    if braces && inner.iter().any(|token| is_word(token, "use")) {
                        reader.enter_scope(ScopeKind::Block);
                    }
                    reader.tokens(&inner);
                });
                rest
            }
            [dot, Ident(method), arguments, ..]
                if is_punct(dot, '.') && is_group(arguments, Delimiter::Parenthesis) =>
            {
                self.method_call(method);
                &tokens[2..]
            }
            [Punct(_), ..] => match (after_colons(tokens), after_operator(tokens, ['.', '.'])) {
                (Some(rest), _) => self.token_path(true, rest),
                (_, Some(rest)) => rest,
                // A field, a method or a lifetime.
                _ if is_punct(&tokens[0], '.') || is_punct(&tokens[0], '\'') => {
                    match &tokens[1..] {
                        [Ident(_), rest @ ..] | rest => rest,
                    }
                }
                _ => &tokens[1..],
            },
            [word, rest @ ..] if is_word(word, "pub") && !public => match rest {
                [within, rest @ ..] if is_group(within, Delimiter::Parenthesis) => {
                    self.step(rest, true)
                }
                _ => self.step(rest, true),
            },
            [Ident(_), ..] => self.item(tokens, public).unwrap_or_else(|| {
                let keyword = is_any_word(&tokens[0], &KEYWORDS);
                if keyword { &tokens[1..] } else { self.token_path(false, tokens) }
            }),
            [_, rest @ ..] => rest,
        }
    }

    /// Reads an item that declares names or brings in files, if `tokens` start with one.
    fn item<'a>(&mut self, tokens: &'a [TokenTree], public: bool) -> Option<&'a [TokenTree]> {
        let (keyword, tokens) = tokens.split_first()?;
        Some(match tokens {
            [next, ..] if is_word(keyword, "use") && !is_punct(next, '<') => {
                let end = tokens.iter().position(|token| is_punct(token, ';'));
                let (tree, rest) = tokens.split_at(end.unwrap_or(tokens.len()));
                self.token_use_tree(tree, UsePrefix { public, ..UsePrefix::default() });
                rest
            }
            [word, Ident(name), rest @ ..]
                if is_word(keyword, "extern") && is_word(word, "crate") =>
            {
                match rest {
                    [_, Ident(alias), ..] if is_word(&rest[0], "as") => {
                        self.extern_crate(name, Some(alias), public);
                    }
                    _ => self.extern_crate(name, None, public),
                }
                rest
            }
            [Ident(name), end, rest @ ..] if is_word(keyword, "mod") => {
                match end {
                    Group(body) => self.nested(|reader| {
                        reader.enter_module(name, public, true);
                        reader.stream(body.stream());
                    }),
                    _ if is_punct(end, ';') => self.nested(|r| r.enter_module(name, public, false)),
                    _ => return None,
                }
                rest
            }
            [dollar, _, end, ..]
                if is_word(keyword, "mod") && is_sigil(dollar) && is_punct(end, ';') =>
            {
                let definition = &mut self.facts.regions[self.definition? as usize].kind;
                if let RegionKind::Definition { declares_modules, .. } = definition {
                    *declares_modules = true;
                }
                tokens
            }
            [_, Ident(name), Group(rules), rest @ ..] if is_word(keyword, "macro_rules") => {
                self.macro_rules(name, rules.stream());
                rest
            }
            _ => return None,
        })
    }

    /// Reads the path that `tokens` start with, and the macro call that it may name.
    fn token_path<'a>(&mut self, global: bool, mut tokens: &'a [TokenTree]) -> &'a [TokenTree] {
        let mut segments = Vec::new();
        while let [Ident(segment), rest @ ..] = tokens {
            segments.push(segment);
            tokens = rest;
            match after_colons(rest) {
                Some(next @ [Ident(_), ..]) => tokens = next,
                // The crate is named, and the macro's caller gives the rest: `tokio::#name`.
                Some([sigil, ..]) if segments.len() == 1 && is_sigil(sigil) => {
                    self.open_ended_path(global, segment);
                    return rest;
                }
                _ => break,
            }
        }
        match tokens {
            [bang, Group(arguments), rest @ ..] if is_punct(bang, '!') => {
                self.macro_call(global, &segments, arguments.stream());
                rest
            }
            _ => {
                self.path(global, segments);
                tokens
            }
        }
    }

    fn open_ended_path(&mut self, global: bool, first: &proc_macro2::Ident) {
        self.path(global, [first, &proc_macro2::Ident::new("self", first.span())]);
    }

    /// Reads `$name` or `#name`, and the path that it starts.
    fn interpolation<'a>(
        &mut self,
        name: &proc_macro2::Ident,
        mut rest: &'a [TokenTree],
    ) -> &'a [TokenTree] {
        if name != "crate" {
            self.slot();
        }
        // `#krate::tokio` is one path. `#visibility ::tokio` is not.
        if rest.first().is_some_and(|next| next.span().start() == name.span().end()) {
            let mut last = None;
            while let Some([Ident(segment), after @ ..]) = after_colons(rest) {
                (last, rest) = (Some(segment), after);
            }
            if let (Some(last), [bang, Group(arguments), after @ ..]) = (last, rest)
                && is_punct(bang, '!')
            {
                self.macro_call(false, &[name, last], arguments.stream());
                return after;
            }
        }
        rest
    }

    /// Notes that the macro being defined puts one of its arguments here.
    fn slot(&mut self) {
        if self.definition.is_some() && self.facts.slots.last() != Some(&self.place.region) {
            self.facts.slots.push(self.place.region);
        }
    }

    fn token_use_tree(&mut self, mut tree: &[TokenTree], mut prefix: UsePrefix) {
        if tree.iter().any(is_sigil) {
            self.slot();
        }
        if let Some(rest) = after_colons(tree) {
            (prefix.global, tree) = (true, rest);
        }
        while let [Ident(segment), rest @ ..] = tree {
            prefix.push(segment);
            match (after_colons(rest), rest) {
                (Some(next), _) => tree = next,
                (None, [_, Ident(alias)]) => return self.import(&prefix, UseEnd::Rename(alias)),
                (None, _) => return self.import(&prefix, UseEnd::Name),
            }
        }
        match tree {
            [star] if is_punct(star, '*') => self.import(&prefix, UseEnd::Glob),
            [Group(branches)] => {
                for branch in contents(branches).split(is_comma) {
                    self.token_use_tree(branch, prefix.clone());
                }
            }
            [] => {}
            [other, ..] => {
                self.import(&prefix, UseEnd::Rename(&proc_macro2::Ident::new("_", other.span())))
            }
        }
    }
}

/// How many of `tokens` the attributes before them apply to. In doubt it errs on the short side,
/// which can make a gated use look ungated, but never the reverse.
fn extent(tokens: &[TokenTree]) -> usize {
    let through = |ends: &dyn Fn(&TokenTree) -> bool| {
        tokens.iter().position(ends).map_or(tokens.len(), |end| end + 1)
    };
    let mut head = tokens;
    loop {
        head = match head {
            [word, within, rest @ ..]
                if is_word(word, "pub") && is_group(within, Delimiter::Parenthesis) =>
            {
                rest
            }
            [word, rest @ ..] if is_any_word(word, &["pub", "async", "unsafe", "default"]) => rest,
            [word, rest @ ..]
                if is_word(word, "const")
                    && rest.first().is_some_and(|next| {
                        is_any_word(next, &["fn", "async", "unsafe", "extern"])
                    }) =>
            {
                rest
            }
            [sigil, Ident(name), rest @ ..]
                if is_sigil(sigil) && name.to_string().contains("vis") =>
            {
                rest
            }
            _ => break,
        };
    }
    match head {
        [word, ..] if is_any_word(word, &["use", "let", "static", "const", "type"]) => {
            through(&|token| is_punct(token, ';'))
        }
        [word, ..]
            if is_any_word(word, &["fn", "impl", "struct", "enum", "trait", "mod", "extern"]) =>
        {
            through(&|token| is_punct(token, ';') || is_group(token, Delimiter::Brace))
        }
        // A whole item from the caller, unless it goes on as a field, a call or a path does.
        [sigil, _, rest @ ..] if is_sigil(sigil) && !rest.first().is_some_and(continues) => {
            tokens.len() - rest.len()
        }
        _ => element_extent(tokens),
    }
}

/// Whether an expression, a pattern or a field goes on with this token.
fn continues(token: &TokenTree) -> bool {
    ['.', '?', '=', ':', '|'].iter().any(|&punct| is_punct(token, punct)) || is_word(token, "else")
}

/// The length of the field, variant, arm or statement that `tokens` start with.
fn element_extent(tokens: &[TokenTree]) -> usize {
    let mut open_angles = 0_usize;
    for (index, token) in tokens.iter().enumerate() {
        let previous = index.checked_sub(1).map(|index| &tokens[index]);
        let after = |punct| previous.is_some_and(|previous| is_punct(previous, punct));
        let after_type = || matches!(previous, Some(Ident(name)) if name.to_string().starts_with(char::is_uppercase));
        if is_punct(token, '<') && (after(':') || after_type()) {
            open_angles += 1;
        } else if is_punct(token, '>') && !after('-') && !after('=') {
            open_angles = open_angles.saturating_sub(1);
        } else if is_punct(token, ';')
            || is_comma(token) && open_angles == 0
            || is_group(token, Delimiter::Brace) && !tokens.get(index + 1).is_some_and(continues)
        {
            return index + 1;
        }
    }
    tokens.len()
}
