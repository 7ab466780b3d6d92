//! Cuts a large file between its items, so that only a part of it is in the parser at a time.

use std::borrow::Cow;

/// The most tokens that get a syntax tree together. Its nodes take up to a kilobyte for each.
const TREE_TOKENS: usize = 200_000;

/// Some whole items.
#[derive(Clone, Copy, Debug)]
pub(super) struct Piece {
    /// Its end in the screened code. It starts where the piece before it ends.
    end: usize,
    tokens: usize,
}

impl Piece {
    /// If it does not, it is one huge item, which is read as the body of a macro is.
    pub(super) fn fits_a_tree(&self) -> bool {
        self.tokens <= TREE_TOKENS
    }
}

#[derive(Default)]
pub(super) struct Cutter {
    pieces: Vec<Piece>,
    /// How many tokens those have.
    cut: usize,
    /// The end of the last item, and how many tokens come before it.
    last: (usize, usize),
}

impl Cutter {
    /// How many of the file's first `tokens` belong to the current item.
    pub(super) fn in_item(&self, tokens: usize) -> usize {
        tokens - self.last.1
    }

    /// An item ends at `offset`, after `tokens` in all. It starts a new piece if it does not fit.
    pub(super) fn end_item(&mut self, offset: usize, tokens: usize) {
        let (end, before) = std::mem::replace(&mut self.last, (offset, tokens));
        if tokens - self.cut > TREE_TOKENS && before > self.cut {
            self.pieces.push(Piece { end, tokens: before - self.cut });
            self.cut = before;
        }
    }

    pub(super) fn finish(mut self, end: usize, tokens: usize) -> Vec<Piece> {
        self.end_item(end, tokens);
        self.pieces.push(Piece { end, tokens: tokens - self.cut });
        self.pieces
    }
}

/// The text of each piece, after as much white space as keeps its lines and columns.
pub(super) fn texts<'a>(
    code: &'a str,
    pieces: &'a [Piece],
) -> impl Iterator<Item = (&'a Piece, Cow<'a, str>)> {
    let starts = [0].into_iter().chain(pieces.iter().map(|piece| piece.end));
    pieces.iter().zip(starts).map(|(piece, start)| {
        let (before, text) = code[..piece.end].split_at(start);
        if before.is_empty() {
            return (piece, text.into());
        }
        let at = super::screen::position(before.as_bytes());
        let space = "\n".repeat(at.line as usize - 1) + &" ".repeat(at.column as usize - 1);
        (piece, (space + text).into())
    })
}
