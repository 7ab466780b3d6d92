//! A fast pass over a file's bytes, before the parser sees them.
//!
//! The parser, the visitor and the tree's destructor all recurse, so the depth of the tree has to
//! be bounded first. The same pass finds the `allow` comments, and drops line comments, which the
//! parser would otherwise turn into attributes at some cost. No token moves.
//!
//! A token costs the parser hundreds of bytes. So the pass also blanks the bulk of each table of
//! literals, which can hold no use, and cuts a large file into `pieces`.

use super::pieces::{Cutter, Piece};
use crate::diagnostic::Code;
use crate::scan::ACCEPT;
use crate::scan::facts::{Position, Problem};

/// How deep brackets may nest.
const MAX_NESTING: usize = 256;
/// How many operators, brackets and keywords may pile up in one expression, type or pattern.
pub(crate) const MAX_CHAIN: usize = 10_000;
/// How many tokens a file may have, and one item of it, besides those that are blanked.
const MAX_TOKENS: usize = 5_000_000;
const MAX_ITEM_TOKENS: usize = 1_500_000;
/// How many elements of a list stay in any case. A macro such as `concat!` may need its literals.
const KEPT_ELEMENTS: usize = 64;

#[derive(Debug)]
pub(super) struct Screened {
    pub(super) code: String,
    pub(super) pieces: Vec<Piece>,
    /// An upper bound on the depth of its syntax tree.
    pub(super) depth: usize,
    pub(super) accepted: Vec<u32>,
    pub(super) lines: usize,
}

/// An upper bound on the depth of the syntax tree within one pair of brackets.
#[derive(Default)]
struct Level {
    /// The tokens that can each add a level, since the last separator.
    chain: usize,
    /// The depth of the deepest brackets in that chain.
    inner: usize,
    /// The greatest depth of any chain so far.
    deepest: usize,
    /// The chain's length at each `<` or closure `|` that is still open. A comma in there does not
    /// end the chain that leads to it.
    open: Vec<usize>,
    in_closure_head: bool,
}

impl Level {
    fn settle(&mut self) -> usize {
        self.deepest = self.deepest.max(self.chain + self.inner);
        self.deepest
    }

    fn end_element(&mut self) {
        match self.open.last() {
            Some(&length) => self.chain = length,
            None => self.end_statement(),
        }
    }

    fn end_statement(&mut self) {
        *self = Self { deepest: self.deepest, ..Self::default() };
    }
}

/// A point in the pass.
#[derive(Clone, Copy, Default)]
struct Mark {
    /// The offset in the screened code.
    offset: usize,
    /// How many tokens, and how many names and keywords, come before it.
    tokens: usize,
    words: usize,
}

/// The elements between one pair of brackets.
#[derive(Default)]
struct List {
    count: usize,
    /// Where the current one starts.
    start: Mark,
}

/// What the previous token was, as far as it matters.
#[derive(Clone, Copy, PartialEq)]
enum Previous {
    Operator,
    Name,
    Value,
    Brace,
}

struct Screen<'a> {
    source: &'a str,
    at: usize,
    level: Level,
    outer: Vec<Level>,
    previous: Previous,
    /// One for each open bracket.
    lists: Vec<List>,
    tokens: usize,
    words: usize,
    cutter: Cutter,
    code: String,
    /// How much of the source has gone into `code`.
    copied: usize,
    /// The offset of each `allow` comment, and whether it has its line to itself.
    comments: Vec<(usize, bool)>,
}

pub(super) fn screen(source: &str) -> Result<Screened, Problem> {
    let mut screen = Screen {
        source,
        at: 0,
        level: Level::default(),
        outer: Vec::new(),
        previous: Previous::Operator,
        lists: Vec::new(),
        tokens: 0,
        words: 0,
        cutter: Cutter::default(),
        code: String::with_capacity(source.len()),
        copied: 0,
        comments: Vec::new(),
    };
    if source.strip_prefix("#!").is_some_and(|rest| !rest.trim_start().starts_with('[')) {
        screen.drop_line();
    }
    while screen.at < source.len() {
        let start = screen.at;
        screen.step();
        let excess = if screen.outer.len() > MAX_NESTING {
            format!("brackets nest more than {MAX_NESTING} deep")
        } else if screen.level.settle() > MAX_CHAIN {
            format!("one expression or type chains more than {MAX_CHAIN} operators")
        } else if screen.tokens > MAX_TOKENS {
            format!("it has more than {MAX_TOKENS} tokens")
        } else if screen.cutter.in_item(screen.tokens) > MAX_ITEM_TOKENS {
            format!("one item has more than {MAX_ITEM_TOKENS} tokens")
        } else {
            continue;
        };
        let at = Some(position(&source.as_bytes()[..start]));
        return Err(Problem { code: Code::OverLimit, message: excess, at });
    }
    Ok(screen.finish())
}

/// The position that follows `before`.
pub(super) fn position(before: &[u8]) -> Position {
    let line = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
    let column = String::from_utf8_lossy(line).chars().count() as u32 + 1;
    Position { line: newlines(before) as u32 + 1, column }
}

fn newlines(bytes: &[u8]) -> usize {
    bytes.iter().filter(|&&byte| byte == b'\n').count()
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || !byte.is_ascii()
}

impl Screen<'_> {
    fn rest(&self) -> &[u8] {
        self.source.as_bytes().get(self.at..).unwrap_or_default()
    }

    fn skip_while(&mut self, wanted: impl Fn(u8) -> bool) -> usize {
        let length = self.rest().iter().take_while(|&&byte| wanted(byte)).count();
        self.at += length;
        length
    }

    fn mark(&self) -> Mark {
        Mark {
            offset: self.code.len() + self.at - self.copied,
            tokens: self.tokens,
            words: self.words,
        }
    }

    /// After a comma: blanks the element that it ends, if that is all literals and late in its list.
    fn end_list_element(&mut self) {
        let Some(&List { count, start }) = self.lists.last() else { return };
        if count >= KEPT_ELEMENTS && start.words == self.words {
            self.code.push_str(&self.source[self.copied..self.at]);
            let element = self.code.split_off(start.offset);
            self.code.extend(element.chars().map(|c| if c == '\n' { c } else { ' ' }));
            (self.copied, self.tokens) = (self.at, start.tokens);
        }
        let next = List { count: count + 1, start: self.mark() };
        self.lists.pop();
        self.lists.push(next);
    }

    /// Notes that an item ends `back` bytes before here, unless a bracket is open.
    fn end_item(&mut self, back: usize) {
        if self.lists.is_empty() {
            let Mark { offset, tokens, .. } = self.mark();
            self.cutter.end_item(offset - back, tokens);
        }
    }

    /// Takes one token, comment or run of white space.
    fn step(&mut self) {
        match *self.rest() {
            [] => {}
            [byte, ..] if byte.is_ascii_whitespace() => {
                self.skip_while(|byte| byte.is_ascii_whitespace());
            }
            [b'/', b'/', ..] => self.line_comment(),
            [b'/', b'*', ..] => self.block_comment(),
            [b'"', ..] => self.quoted(b'"'),
            [b'\'', ..] => self.character_or_lifetime(),
            [byte, ..] if is_word(byte) => self.word(),
            [b'=', b'>', ..] => {
                self.at += 1;
                self.punctuation(b';');
            }
            [first @ (b'-' | b':' | b'.'), second, ..]
                if matches!(&[first, second], b"->" | b"::" | b"..") =>
            {
                self.at += 1;
                self.punctuation(first);
            }
            [byte, ..] => self.punctuation(byte),
        }
    }

    fn punctuation(&mut self, byte: u8) {
        self.at += 1;
        self.tokens += 1;
        let previous = std::mem::replace(&mut self.previous, Previous::Operator);
        match self.source.as_bytes()[self.at - 1] {
            b';' => self.end_item(0),
            b'#' if previous == Previous::Brace => self.end_item(1),
            b',' => self.end_list_element(),
            b'(' | b'[' | b'{' => self.lists.push(List { count: 0, start: self.mark() }),
            b')' | b']' | b'}' => {
                self.lists.pop();
            }
            _ => {}
        }
        let level = &mut self.level;
        match byte {
            b';' => level.end_statement(),
            b',' => level.end_element(),
            b'#' if previous == Previous::Brace => level.end_element(),
            b'#' => {}
            b'(' | b'[' | b'{' => {
                level.chain += 1;
                self.outer.push(std::mem::take(level));
            }
            b')' | b']' | b'}' => {
                self.previous = if byte == b'}' { Previous::Brace } else { Previous::Value };
                if let Some(outer) = self.outer.pop() {
                    let depth = std::mem::replace(level, outer).settle();
                    level.inner = level.inner.max(depth);
                }
            }
            _ => {
                level.chain += 1;
                let starts_closure = byte == b'|' && previous == Previous::Operator;
                if byte == b'|' && std::mem::take(&mut level.in_closure_head) {
                    level.open.pop();
                } else if starts_closure || byte == b'<' && previous != Previous::Value {
                    level.in_closure_head |= starts_closure;
                    level.open.push(level.chain);
                } else if byte == b'>' {
                    level.open.pop();
                }
                if byte == b'<' && previous == Previous::Value {
                    // `1 << 3` opens nothing with its second `<` either.
                    self.previous = Previous::Value;
                }
            }
        }
    }

    fn word(&mut self) {
        let start = self.at;
        self.skip_while(is_word);
        self.tokens += 1;
        let word = &self.source.as_bytes()[start..self.at];
        let is_byte = word == b"b" && matches!(self.rest(), [b'"' | b'\'', ..]);
        self.words += usize::from(!word[0].is_ascii_digit() && !is_byte);
        if matches!(word, b"r" | b"br" | b"cr") && matches!(self.rest(), [b'"' | b'#', ..]) {
            return self.raw_string();
        }
        if self.previous == Previous::Brace && !matches!(word, b"else" | b"as" | b"in") {
            self.level.end_element();
            if !matches!(word, b"for" | b"where") {
                self.end_item(word.len());
            }
        }
        self.previous = match word {
            b"as" | b"async" | b"become" | b"box" | b"break" | b"dyn" | b"else" | b"for"
            | b"if" | b"impl" | b"in" | b"let" | b"match" | b"move" | b"mut" | b"return"
            | b"static" | b"while" | b"yield" => {
                self.level.chain += 1;
                Previous::Operator
            }
            [b'0'..=b'9', ..] => Previous::Value,
            _ => Previous::Name,
        };
    }

    fn raw_string(&mut self) {
        let hashes = self.skip_while(|byte| byte == b'#');
        // Without the quote, it is a raw identifier.
        if self.rest().first() == Some(&b'"') {
            let end = format!("\"{}", "#".repeat(hashes));
            let body = self.at + 1;
            let length = self.source[body..].find(&end);
            self.at = length.map_or(self.source.len(), |length| body + length + end.len());
            self.previous = Previous::Value;
        }
    }

    fn quoted(&mut self, quote: u8) {
        self.tokens += 1;
        self.at += 1;
        while let Some(&byte) = self.rest().first() {
            self.at += if byte == b'\\' { 2 } else { 1 };
            if byte == quote {
                break;
            }
        }
        self.previous = Previous::Value;
    }

    fn character_or_lifetime(&mut self) {
        let mut after = self.source[self.at + 1..].chars();
        if let (Some('\\'), _) | (_, Some('\'')) = (after.next(), after.next()) {
            self.quoted(b'\'');
        } else {
            self.at += 1;
            self.tokens += 2;
            self.skip_while(is_word);
            self.previous = Previous::Operator;
        }
    }

    fn block_comment(&mut self) {
        // The lexer makes an attribute of a doc comment.
        self.tokens += if matches!(self.rest(), [_, _, b'*' | b'!', ..]) { 5 } else { 0 };
        let mut depth = 0_usize;
        loop {
            (depth, self.at) = match self.rest() {
                [b'/', b'*', ..] => (depth + 1, self.at + 2),
                [b'*', b'/', ..] => (depth - 1, self.at + 2),
                [_, ..] => (depth, self.at + 1),
                [] => return,
            };
            if depth == 0 {
                return;
            }
        }
    }

    fn line_comment(&mut self) {
        let start = self.at;
        self.drop_line();
        if self.source[start + 2..self.at].trim_start().starts_with(ACCEPT) {
            let line = self.source[..start].rsplit('\n').next().unwrap_or_default();
            self.comments.push((start, line.trim().is_empty()));
        }
    }

    /// Leaves the rest of the line out of the code.
    fn drop_line(&mut self) {
        self.code.push_str(&self.source[self.copied..self.at]);
        self.at = self.source[self.at..].find('\n').map_or(self.source.len(), |end| self.at + end);
        self.copied = self.at;
    }

    fn finish(mut self) -> Screened {
        self.code.push_str(&self.source[self.copied..]);
        let bytes = self.source.as_bytes();
        let (mut line, mut counted) = (1, 0);
        let covered = self.comments.iter().map(|&(offset, alone)| {
            line += newlines(&bytes[counted..offset]);
            counted = offset;
            (line + usize::from(alone)) as u32
        });
        let depth = self.outer.iter_mut().chain([&mut self.level]).map(Level::settle).sum();
        let pieces = self.cutter.finish(self.code.len(), self.tokens);
        Screened {
            accepted: covered.collect(),
            pieces,
            depth,
            code: self.code,
            lines: newlines(bytes),
        }
    }
}
