//! Writes to files that are made late, as tokio allows until they are flushed.
//!
//! Such a write is made once its own handle is used again, a task sleeps, the runtime is idle or
//! shuts down, or [`LATEST`] has passed. So only a program that does not wait at all misses it.

use std::mem;
use std::time::{Duration, Instant};

use super::clue::{Clue, Site};
use super::departure::Kind;
use super::run::Run;
use super::step::{self, Step};
use crate::sys::sync::Lock;

const LATEST: Duration = Duration::from_millis(30);

#[derive(Default)]
pub(super) struct LateWrites(Lock<State>);

#[derive(Default)]
struct State {
    writes: Vec<Write>,
    is_closed: bool,
}

struct Write {
    handle: usize,
    since: Instant,
    site: Site,
    make: Box<dyn FnOnce() + Send>,
}

impl LateWrites {
    pub(super) fn is_empty(&self) -> bool {
        self.0.with(|state| state.writes.is_empty())
    }

    pub(super) fn make_all(&self) {
        self.make(|_| true);
    }

    pub(super) fn make_overdue(&self) {
        self.make(|write| write.since.elapsed() >= LATEST);
    }

    /// Makes them all, and takes no more.
    pub(super) fn close(&self) {
        self.0.with(|state| state.is_closed = true);
        self.make_all();
    }

    fn make(&self, is_due: impl Fn(&Write) -> bool) {
        let due = self.0.with(|state| {
            let (due, rest): (Vec<_>, _) =
                mem::take(&mut state.writes).into_iter().partition(is_due);
            state.writes = rest;
            due
        });
        due.into_iter().for_each(|write| (write.make)());
    }
}

impl Step<'_> {
    /// Notes that a call on a file comes before a late write, if there is one.
    pub(super) fn note_overtaking(&self) {
        let last = |state: &mut State| state.writes.last().map(|write| write.site.clone());
        if let Some(writer) = self.run().and_then(|run| run.late_writes.0.with(last)) {
            self.note(Clue::Overtook { caller: self.site(), writer });
        }
    }
}

pub(crate) fn put_off_write<W: Send + 'static>(handle: usize, write: W, make: fn(W)) -> Option<W> {
    let mut write = Some(write);
    step::with(|step| {
        let run = step.run()?;
        let is_late = step.takes_liberties() && step.one_in(run.plan.late_writes);
        step.departs(Kind::Late, is_late.then_some(1))?;
        let site = step.site();
        run.late_writes.0.with(|state| {
            let write = write.take_if(|_| !state.is_closed)?;
            let make = Box::new(move || make(write));
            state.writes.push(Write { handle, since: Instant::now(), site, make });
            Some(())
        })?;
        run.watch_over();
        Some(())
    });
    write
}

pub(crate) fn hurry_write(handle: usize) {
    if let Some(run) = Run::current() {
        run.late_writes.make(|write| write.handle == handle);
    }
}
