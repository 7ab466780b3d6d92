//! Work that takes a handle's turn to another thread.
//!
//! The work is boxed, which costs little beside the trip. Each type of closure that is given to the
//! blocking pool compiles to a task of its own, and this way all the jobs share one.

use super::backlog::{Destination, Ticket};
use super::{Staging, Turn};
use crate::engine::spawn;

pub(crate) struct Job {
    // Dropped first, run or not: whoever has the next turn finds the work's references gone.
    work: Box<dyn FnOnce(&mut Staging) + Send>,
    turn: Turn,
}

impl Job {
    /// If the job is dropped without running, the handle's next operation fails.
    pub(crate) fn new(mut turn: Turn, work: impl FnOnce(&mut Staging) + Send + 'static) -> Self {
        turn.job_unfinished = true;
        Self { work: Box::new(work), turn }
    }

    pub(crate) fn run(mut self) -> Turn {
        (self.work)(&mut self.turn);
        self.turn.job_unfinished = false;
        self.turn
    }

    /// Runs the job on the blocking pool.
    pub(crate) fn spawn(self) {
        drop(spawn::blocking(Errand::Run(self).into_call()));
    }

    /// Like `spawn`, for a write that has been accepted, and so has to be made before the process
    /// ends. With a `destination`, it keeps its place among the writes of other handles.
    pub(super) fn spawn_write(self, destination: Option<Destination>) {
        let errand = match destination {
            Some(destination) => Errand::Redeem(Ticket::new(destination, self)),
            None => Errand::Run(self),
        };
        drop(spawn::mandatory(errand.into_call()));
    }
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
