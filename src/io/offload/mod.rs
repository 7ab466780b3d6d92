//! Reads and writes that may block, made on another thread: for files, the standard streams, and
//! pipes that cannot be polled.
//!
//! 1. A handle's buffers and results are in a [`Staging`]. Whoever has the [`Baton`] may use them.
//! 2. An operation that has to block sends the baton away with its job. So a handle has one job at
//!    a time, and a cancelled operation loses nothing: the next finds what the job left.
//! 3. A write is accepted once it is copied. Its failure waits for a later operation.

// Each of the features that share this module uses a part of it.
#![cfg_attr(not(all(feature = "fs", feature = "io-std")), allow(dead_code))]

pub(crate) mod backlog;
mod job;
mod lane;
mod staging;

use std::io::{self, IoSlice};
use std::mem;
use std::task::{Context, Poll, ready};

use self::backlog::{Destination, LatestWrite, Ticket};
pub(crate) use self::job::Job;
use self::lane::Lane;
pub(crate) use self::staging::Staging;
use crate::engine::{chooser, coop};
use crate::io::ReadBuf;
use crate::io::write_failure::WriteFailure;

/// The most bytes that one job moves, unless the user sets another limit.
pub(crate) const DEFAULT_LIMIT: usize = 2 * 1024 * 1024;

pub(crate) type Baton = lane::Baton<Staging>;

/// The asynchronous side of a blocking handle.
pub(crate) struct Offload {
    lane: Lane<Staging>,
    /// Writes and flushes wait apart from the rest: the halves of a split handle are two tasks.
    writers_lane: Lane<Staging>,
    latest_write: LatestWrite,
    /// Makes the error for a job that never ran, because its runtime had shut down.
    refusal: fn() -> io::Error,
}

impl Offload {
    pub(crate) fn new(refusal: fn() -> io::Error) -> Self {
        Self::on(Lane::new(Staging::default()), refusal)
    }

    fn on(lane: Lane<Staging>, refusal: fn() -> io::Error) -> Self {
        Self { writers_lane: lane.clone(), lane, latest_write: LatestWrite::default(), refusal }
    }

    /// Another way to the same baton, which waits with wakers of its own.
    pub(crate) fn share(&self) -> Self {
        Self::on(self.lane.clone(), self.refusal)
    }

    /// The baton, unless a job has it.
    pub(crate) fn try_baton(&self) -> Option<io::Result<Baton>> {
        self.lane.try_baton().map(|baton| self.check_last_job(baton))
    }

    /// Waits until no job has the baton.
    pub(crate) fn poll_baton(&mut self, cx: &Context<'_>) -> Poll<io::Result<Baton>> {
        self.poll_baton_if(cx, || true)
    }

    /// Also waits for `condition`, which a job that has stepped aside makes true as it ends.
    pub(crate) fn poll_baton_if(
        &mut self,
        cx: &Context<'_>,
        condition: impl Fn() -> bool,
    ) -> Poll<io::Result<Baton>> {
        self.lane.poll_baton(cx, condition).map(|baton| self.check_last_job(baton))
    }

    /// Waits until no job has the baton, and reports a failed write for the last time.
    fn poll_writers_baton(&mut self, cx: &Context<'_>) -> Poll<io::Result<Baton>> {
        let baton = ready!(self.writers_lane.poll_baton(cx, || true));
        let mut baton = self.check_last_job(baton)?;
        Poll::Ready(baton.write_failure.take().map(|()| baton))
    }

    fn check_last_job(&self, mut baton: Baton) -> io::Result<Baton> {
        if mem::take(&mut baton.job_unfinished) { Err((self.refusal)()) } else { Ok(baton) }
    }

    /// Reads what a job has brought. Until there is something, it calls `fetch` to have so many
    /// bytes [filled](Staging::fill) in, by a job or at once. `fetch` may also end this poll.
    pub(crate) fn poll_read(
        &mut self,
        cx: &mut Context<'_>,
        into: &mut ReadBuf<'_>,
        limit: usize,
        mut fetch: impl FnMut(&Context<'_>, Baton, usize) -> Poll<()>,
    ) -> Poll<io::Result<()>> {
        coop::awaiting(coop::Awaited::BlockingJob, cx, |cx| {
            loop {
                let mut baton = ready!(self.poll_baton(cx))?;
                baton.write_failure.mention()?;
                if let Some(result) = baton.deliver(into) {
                    return Poll::Ready(result);
                }
                let total = into.remaining().min(limit);
                // The allocator is slow to take back what another thread has allocated.
                baton.incoming().reserve_exact(total);
                ready!(fetch(cx, baton, total));
            }
        })
    }

    /// Accepts up to `limit` bytes, and sees to it that `write` is called. That finds them in
    /// [`Staging::outgoing`].
    pub(crate) fn poll_write(
        &mut self,
        cx: &mut Context<'_>,
        slices: &[IoSlice<'_>],
        limit: usize,
        destination: impl FnOnce() -> Destination,
        write: impl FnOnce(&mut Staging) -> io::Result<()> + Send + 'static,
    ) -> Poll<io::Result<usize>> {
        coop::awaiting(coop::Awaited::BlockingJob, cx, |cx| {
            let mut baton = ready!(self.poll_writers_baton(cx))?;
            let count = baton.stage(slices, limit);
            if count > 0 {
                let destination = destination();
                let is_chosen = chooser::is_on() && destination.regular_file().is_some();
                let chosen = if is_chosen { chooser::before_file_write() } else { Ok(()) };
                let job = Job::new(baton, |staging| {
                    let result = chosen.and_then(|()| write(staging));
                    staging.write_failure = WriteFailure::new(result.err());
                });
                let ticket = Ticket::new(destination, job);
                let ticket = if is_chosen {
                    // As on tokio, nobody waits for it once its handle has been dropped.
                    chooser::put_off_write(self.lane.id(), ticket, Ticket::redeem)
                } else {
                    self.latest_write.set(&ticket);
                    Some(ticket)
                };
                if let Some(ticket) = ticket {
                    job::spawn_write(ticket);
                }
                // A runtime that has shut down has dropped the job by now: nothing is accepted.
                self.try_baton().transpose()?;
            }
            Poll::Ready(Ok(count))
        })
    }

    /// Waits for the last accepted write, and reports its failure.
    pub(crate) fn poll_flush(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        coop::awaiting(coop::Awaited::BlockingJob, cx, |cx| {
            self.poll_writers_baton(cx).map_ok(drop)
        })
    }
}
