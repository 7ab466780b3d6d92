//! The one shortcut: large pieces from one of our own TCP sockets to another socket.
//!
//! A piece stays in the source until the sink has taken it, so a cancel or an error loses none of
//! it. A burst never waits. It ends as soon as either socket falls short, and the ordinary loop then
//! does the waiting and finds the end of the stream.

use crate::engine::coop;
use crate::io::endpoint::Endpoint;
use crate::io::util::DEFAULT_CAPACITY;
use crate::sys::io;
use crate::sys::relay::{LARGEST_PIECE, Relayed, can_relay, relay};

/// Below this size, a piece does not repay the third call that it takes.
const SMALLEST_PIECE: usize = 2 * DEFAULT_CAPACITY;

/// The largest piece on a thread that is no worker. A thread keeps the memory that its pieces have
/// touched, and there may be hundreds of those.
const MODEST_PIECE: usize = 4 * DEFAULT_CAPACITY;

/// What a copy remembers from one burst to the next.
pub(super) struct Bursts {
    /// Whether the streams suit the shortcut, once that has been asked.
    are_possible: Option<bool>,
    /// The size of the next piece. What the sink refuses has been copied for nothing, so this
    /// follows what it takes.
    piece: usize,
}

impl Bursts {
    pub(super) const IF_POSSIBLE: Self = Self { are_possible: None, piece: 4 * SMALLEST_PIECE };
    pub(super) const NEVER: Self = Self { are_possible: Some(false), piece: 0 };

    /// Moves all that can be moved at once and within the budget, and returns the count.
    pub(super) fn run(&mut self, from: Endpoint<'_>, to: Endpoint<'_>) -> io::Result<u64> {
        let (Endpoint(from), Endpoint(to)) = (from, to);
        if !*self.are_possible.get_or_insert_with(|| !is_strict() && can_relay(from, to)) {
            return Ok(0);
        }
        let largest = if is_on_worker() { LARGEST_PIECE } else { MODEST_PIECE };
        self.piece = self.piece.min(largest);
        let mut total = 0;
        while coop::allows_shortcut() {
            let Relayed { offered, sent } = relay(from, to, self.piece)?;
            total += sent as u64;
            coop::spend_many(sent.div_ceil(DEFAULT_CAPACITY));
            if sent < offered {
                self.piece = sent.max(self.piece / 2).max(SMALLEST_PIECE);
                break;
            }
            if offered < self.piece {
                break;
            }
            self.piece = (2 * self.piece).min(largest);
        }
        Ok(total)
    }
}

fn is_on_worker() -> bool {
    #[cfg(feature = "net")]
    return crate::engine::pool::Worker::current_index().is_some();
    #[cfg(not(feature = "net"))]
    false
}

/// Strict mode makes no call on a socket that tokio does not make.
fn is_strict() -> bool {
    #[cfg(feature = "net")]
    return crate::engine::settings::strict();
    #[cfg(not(feature = "net"))]
    false
}
