//! Work that takes a handle's baton to another thread.
//!
//! The work is boxed, which costs little beside the trip. Each type of closure that is given to the
//! blocking pool compiles to a task of its own, and this way all the jobs share one.

use super::backlog::Ticket;
use super::{Baton, Staging};
use crate::engine::{runtime, spawn};

pub(crate) struct Job {
    // Dropped first, run or not: whoever has the baton next finds the work's references gone.
    work: Box<dyn FnOnce(&mut Staging) + Send>,
    baton: Baton,
}

impl Job {
    /// If the job is dropped without running, the handle's next operation fails.
    pub(crate) fn new(mut baton: Baton, work: impl FnOnce(&mut Staging) + Send + 'static) -> Self {
        baton.job_unfinished = true;
        Self { work: Box::new(work), baton }
    }

    /// For a read of stdin, a terminal or a FIFO. That may wait for ever and cannot be called off,
    /// so a runtime that shuts down leaves its thread behind.
    pub(crate) fn endless(baton: Baton, read: impl FnOnce(&mut Staging) + Send + 'static) -> Self {
        Self::new(baton, |staging| runtime::current().blocking().unawaited(|| read(staging)))
    }

    pub(super) fn run(mut self) -> Baton {
        (self.work)(&mut self.baton);
        self.baton.job_unfinished = false;
        self.baton
    }

    /// Runs the job on the blocking pool.
    pub(crate) fn spawn(self) {
        drop(spawn::blocking(Errand::Run(self).into_call()));
    }
}

/// Has a write made on the blocking pool. Every accepted write leaves its task here.
pub(super) fn spawn_write(ticket: Ticket) {
    drop(spawn::mandatory(Errand::Redeem(ticket).into_call()));
}

/// What a blocking thread is sent to do.
enum Errand {
    Run(Job),
    Redeem(Ticket),
}

impl Errand {
    fn into_call(self) -> impl FnOnce() + Send {
        move || match self {
            Self::Run(job) => drop(job.run()),
            Self::Redeem(ticket) => ticket.redeem(),
        }
    }
}
