//! Reads and writes that may block, made on another thread: for files, the standard streams, and
//! pipes that cannot be polled.
//!
//! 1. A handle's buffers and results are in a [`Staging`]. Whoever has the [`Turn`] may use them.
//! 2. An operation that has to block sends the turn away with its job. So a handle has one job at
//!    a time, and a cancelled operation loses nothing: the next finds what the job left.
//! 3. A write is accepted once it is copied. Its failure waits for a later operation.

// Each of the features that share this module uses a part of it.
#![cfg_attr(not(all(feature = "fs", feature = "io-std")), allow(dead_code))]

pub(crate) mod backlog;
mod job;
mod lane;
#[cfg(any(feature = "fs", feature = "io-std", feature = "portable"))]
pub(crate) mod readers;
mod staging;

use std::io::{self, IoSlice};
use std::mem;
use std::task::{Context, Poll, ready};

use self::backlog::Destination;
pub(crate) use self::job::Job;
use self::lane::Lane;
pub(crate) use self::staging::Staging;
use crate::engine::coop;
use crate::io::ReadBuf;

/// The most bytes that one job moves, unless the user sets another limit.
pub(crate) const DEFAULT_LIMIT: usize = 2 * 1024 * 1024;

pub(crate) type Turn = lane::Turn<Staging>;

/// The asynchronous side of a blocking handle. Clones share their buffers, and take turns.
#[derive(Clone)]
pub(crate) struct Offload {
    lane: Lane<Staging>,
    /// Writes and flushes wait apart from the rest: the halves of a split handle are two tasks.
    writers_lane: Lane<Staging>,
    /// Makes the error for a job that never ran, because its runtime had shut down.
    refusal: fn() -> io::Error,
}

impl Offload {
    pub(crate) fn new(refusal: fn() -> io::Error) -> Self {
        let lane = Lane::new(Staging::default());
        Self { writers_lane: lane.clone(), lane, refusal }
    }

    /// The turn, unless a job has it.
    pub(crate) fn try_turn(&self) -> Option<io::Result<Turn>> {
        self.lane.try_turn().map(|turn| self.check_last_job(turn))
    }

    /// Waits until no job has the turn.
    pub(crate) fn poll_turn(&mut self, cx: &Context<'_>) -> Poll<io::Result<Turn>> {
        self.lane.poll_turn(cx).map(|turn| self.check_last_job(turn))
    }

    /// Waits until no job has the turn, and reports a failed write for the last time.
    pub(crate) fn poll_writers_turn(&mut self, cx: &Context<'_>) -> Poll<io::Result<Turn>> {
        let turn = ready!(self.writers_lane.poll_turn(cx));
        let mut turn = self.check_last_job(turn)?;
        Poll::Ready(turn.take_write_failure().map(|()| turn))
    }

    fn check_last_job(&self, mut turn: Turn) -> io::Result<Turn> {
        if mem::take(&mut turn.job_unfinished) { Err((self.refusal)()) } else { Ok(turn) }
    }

    /// Reads what a job has brought, or else calls `fetch`. That returns `Ready` if it has dealt
    /// with the read, and `Pending` if it has started a job that [fills](Staging::fill).
    pub(crate) fn poll_read(
        &mut self,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
        mut fetch: impl FnMut(Turn, &mut ReadBuf<'_>) -> Poll<io::Result<()>>,
    ) -> Poll<io::Result<()>> {
        coop::awaiting(coop::Awaited::BlockingJob, cx, |cx| {
            loop {
                let mut turn = ready!(self.poll_turn(cx))?;
                turn.mention_write_failure()?;
                if let Some(result) = turn.deliver(into) {
                    return Poll::Ready(result);
                }
                if let Poll::Ready(result) = fetch(turn, into) {
                    return Poll::Ready(result);
                }
            }
        })
    }

    /// Accepts up to `limit` bytes, which `write` finds in [`Staging::outgoing`]. With a
    /// `destination`, the write keeps its place among those of other handles.
    pub(crate) fn poll_write(
        &mut self,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
        limit: usize,
        destination: Option<Destination>,
        write: impl FnOnce(&mut Staging) -> io::Result<()> + Send + 'static,
    ) -> Poll<io::Result<usize>> {
        coop::awaiting(coop::Awaited::BlockingJob, cx, |cx| {
            let mut turn = ready!(self.poll_writers_turn(cx))?;
            let count = turn.stage(slices, limit);
            if count > 0 {
                self.accept_write(turn, destination, write)?;
            }
            Poll::Ready(Ok(count))
        })
    }

    /// Sees to it that `write` is made. Its failure waits for a later operation.
    pub(crate) fn accept_write(
        &self,
        turn: Turn,
        destination: Option<Destination>,
        write: impl FnOnce(&mut Staging) -> io::Result<()> + Send + 'static,
    ) -> io::Result<()> {
        let work = move |staging: &mut Staging| {
            let result = write(staging);
            staging.record_write(result);
        };
        Job::new(turn, work).spawn_write(destination);
        // A runtime that has shut down has dropped the job by now: the write is not accepted.
        self.try_turn().transpose().map(drop)
    }

    /// Waits for the last accepted write, and reports its failure.
    pub(crate) fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        coop::awaiting(coop::Awaited::BlockingJob, cx, |cx| self.poll_writers_turn(cx).map_ok(drop))
    }
}
