//! The ways around the buffer, between our own sockets, pipes and files.
//!
//! | From | To | Way |
//! |---|---|---|
//! | socket or pipe | socket | `splice`, on the worker |
//! | socket or pipe | file | `splice` into a pipe, which the blocking pool empties into the file |
//! | file | file | `copy_file_range`, on the blocking pool |
//!
//! A file is never spliced to a socket or a pipe. That would queue the file's pages and not their
//! contents, so a later write to the file would change bytes that count as copied. Nothing is
//! spliced to a program's pipe, which would then hold fewer bytes.

use core::task::{Context, Poll, ready};

use crate::engine::coop;
use crate::io::endpoint::{Endpoint, Kind};
use crate::sys::io;
use crate::sys::splice::{Spliced, Splicer};

#[derive(Default)]
pub(super) struct Bypass {
    splicer: Splicer,
    #[cfg(feature = "fs")]
    files: crate::fs::FileCopy,
}

impl Bypass {
    /// Tries to move some bytes, no more than `limit` from a socket or a pipe. Unless that leaves
    /// more to move at once, it keeps no descriptor.
    pub(super) fn poll(
        &mut self,
        cx: &mut Context<'_>,
        from: Endpoint<'_>,
        to: Endpoint<'_>,
        limit: usize,
    ) -> Poll<io::Result<Spliced>> {
        let poll = self.poll_step(cx, from.0, to.0, limit);
        if !matches!(poll, Poll::Ready(Ok(Spliced::Moved(_)))) {
            self.splicer.release();
        }
        poll
    }

    fn poll_step(
        &mut self,
        cx: &mut Context<'_>,
        from: Kind<'_>,
        to: Kind<'_>,
        limit: usize,
    ) -> Poll<io::Result<Spliced>> {
        ready!(coop::poll_budget(cx));
        match (from, to) {
            (Kind::Stream(from), Kind::Stream(to)) => {
                Poll::Ready(self.splicer.transfer(from, to, limit))
            }
            #[cfg(feature = "fs")]
            (Kind::Stream(from), Kind::File(to)) => {
                to.poll_write_from(cx, |most| self.splicer.take(from, limit.min(most)))
            }
            #[cfg(feature = "fs")]
            (Kind::File(from), Kind::File(to)) => self.files.poll(cx, from, to),
            _ => Poll::Ready(Ok(Spliced::Refused)),
        }
    }
}
