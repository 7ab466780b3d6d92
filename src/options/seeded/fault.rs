//! The one fault of a run under `TOKAIDO_FAULTS`.
//!
//! The seeds take the kinds of fault in turn, and each time round they strike at a later call. A
//! program that makes no call of the seed's kind may get a fault of another.

use std::io;
use std::sync::{Arc, Weak};
use std::time::Duration;

use super::departure::Kind;
use super::plan::{Plan, Stream};
use super::step::{self, Step};
use crate::engine::runtime::{self, Runtime};
use crate::engine::timer::{Timers, end_of_millisecond};
use crate::sys::failure::Failure;
use crate::sys::sync::Lock;

/// So many calls of each kind are struck one after the other. Later ones are picked at random.
const FIRST_CALLS: u64 = 8;

/// A timer that is further off than this stands for "never", and no stall waits for it.
const LONGEST_STALL: Duration = Duration::from_secs(3600);

/// The amounts of a [`Kind::File`].
const IO_ERROR: u32 = 1;
const DISK_FULL: u32 = 2;

pub(super) struct Faults(Lock<State>);

struct State {
    /// The index in [`Kind::FAULTS`] of the seed's own kind.
    favourite: usize,
    /// For each kind, how many calls go well.
    spared: [u32; 4],
    calls: [u32; 4],
    has_struck: bool,
    stall: Option<Stall>,
}

/// A socket whose reads find nothing.
struct Stall {
    socket: usize,
    runtime: Weak<Runtime>,
    /// How many more timers it outlasts.
    timers: u32,
    /// Has the socket's reader try again.
    remind: Box<dyn FnOnce() + Send>,
}

impl Faults {
    pub(super) fn new(plan: &Plan) -> Self {
        let mut dice = plan.dice(Stream::Faults, 0);
        let mut any_call = || {
            let bound = 2 << dice.below(9);
            3 + dice.below(bound)
        };
        let mut spared = [(); 4].map(|()| any_call());
        let (favourite, round) = ((plan.seed % 4) as usize, plan.seed / 4);
        if round < FIRST_CALLS || round % 2 == 0 {
            spared[favourite] = (round % (FIRST_CALLS + 1)) as u32;
        }
        Self(Lock::new(State { favourite, spared, calls: [0; 4], has_struck: false, stall: None }))
    }

    /// Counts a call, and tells whether the seed strikes at it.
    fn strikes(&self, kind: Kind) -> bool {
        let index = Kind::FAULTS.iter().position(|it| *it == kind).expect("it is a fault");
        self.0.with(|state| {
            let is_due = state.calls[index] == state.spared[index];
            let is_wanted = index == state.favourite || state.calls[state.favourite] == 0;
            state.calls[index] = state.calls[index].saturating_add(1);
            is_due && is_wanted && !std::mem::replace(&mut state.has_struck, true)
        })
    }

    pub(super) fn is_stalling(&self) -> bool {
        self.0.with(|state| state.stall.is_some())
    }

    /// A timeout has won, so a stall has lasted long enough.
    pub(super) fn note_timeout(&self) {
        self.0.with(|state| state.stall.iter_mut().for_each(|stall| stall.timers = 0));
    }

    /// Moves the clock to the next timer that a stall outlasts, or else ends the stall.
    pub(super) fn pass_time(&self) {
        let waiting = self.0.with(|state| {
            let stall = state.stall.as_mut()?;
            stall.timers = stall.timers.checked_sub(1)?;
            Some(stall.runtime.clone())
        });
        let runtime = waiting.and_then(|runtime| runtime.upgrade());
        let timers = runtime.as_ref().and_then(|runtime| runtime.started_timers());
        match timers.zip(timers.and_then(time_to_next)) {
            Some((timers, time)) => {
                timers.clock().leap(time);
                timers.interrupt();
            }
            None => self.end_stall(),
        }
    }

    pub(super) fn end_stall(&self) {
        if let Some(stall) = self.0.with(|state| state.stall.take()) {
            (stall.remind)();
        }
    }
}

fn time_to_next(timers: &Timers) -> Option<Duration> {
    let time = timers.clock().time_until(end_of_millisecond(timers.earliest()?));
    (time <= LONGEST_STALL).then_some(time)
}

pub(super) fn describe(kind: Kind, amount: u32) -> &'static str {
    match kind {
        Kind::Accept => "`accept` fails once with ECONNABORTED",
        Kind::Reset => "a connection is reset",
        Kind::Stall => "a peer stalls, so that a timer fires during a read",
        _ if amount == DISK_FULL => "a write to a file fails with ENOSPC",
        _ => "a call on a file fails with EIO",
    }
}

impl Step<'_> {
    /// The amount of the fault at this call, if it gets one. The seed's own would be `amount`.
    fn meets(&self, kind: Kind, amount: u32) -> Option<u32> {
        let run = self.run().filter(|run| run.plan.has_faults)?;
        let amount = self.departs(kind, run.faults.strikes(kind).then_some(amount))?;
        self.has_met_fault.set(true);
        // Now, since a test that returns an error gets no report.
        eprintln!(
            "tokaido: fault `{}`: {} in {}",
            kind.name(),
            describe(kind, amount),
            self.actor.who
        );
        Some(amount)
    }

    /// Whether a read of `socket` finds nothing, because its peer stalls.
    fn stalls<R: FnOnce() + Send + 'static>(
        &self,
        socket: usize,
        reminder: impl FnOnce() -> R,
    ) -> bool {
        let Some(run) = self.run() else { return false };
        if let Some(stalled) = run.faults.0.with(|state| Some(state.stall.as_ref()?.socket)) {
            return stalled == socket;
        }
        let with_timer = |runtime: &Arc<Runtime>| {
            let has_timer = self.is_under_timeout.get()
                || runtime.started_timers().and_then(time_to_next).is_some();
            has_timer.then(|| Arc::downgrade(runtime))
        };
        let Some(runtime) = runtime::try_with_current(with_timer).flatten() else { return false };
        let Some(timers) = self.meets(Kind::Stall, self.draw(|dice| dice.pick(&[1, 4, 32]))) else {
            return false;
        };
        let stall = Stall { socket, runtime, timers, remind: Box::new(reminder()) };
        run.faults.0.with(|state| state.stall = Some(stall));
        run.watch_over();
        true
    }
}

#[inline]
fn inject(failure: impl for<'a> FnOnce(&Step<'a>) -> Option<io::Error>) -> io::Result<()> {
    step::with(failure).flatten().map_or(Ok(()), Err)
}

#[inline]
pub(crate) fn before_accept() -> io::Result<()> {
    inject(|step| step.meets(Kind::Accept, 1).map(|_| Failure::Aborted.into()))
}

#[inline]
pub(crate) fn before_transfer(reset: impl FnOnce()) -> io::Result<()> {
    inject(|step| {
        step.meets(Kind::Reset, 1)?;
        reset();
        Some(Failure::Reset.into())
    })
}

#[inline]
pub(crate) fn before_receive<R: FnOnce() + Send + 'static>(
    socket: usize,
    reminder: impl FnOnce() -> R,
) -> io::Result<()> {
    inject(|step| {
        let stalls = step.actor.plan.has_faults && step.stalls(socket, reminder);
        stalls.then(|| io::ErrorKind::WouldBlock.into())
    })
}

#[inline]
pub(crate) fn before_file_call() -> io::Result<()> {
    inject(|step| {
        step.note_overtaking();
        step.meets(Kind::File, IO_ERROR).map(|_| Failure::Device.into())
    })
}

#[inline]
pub(crate) fn before_file_write() -> io::Result<()> {
    inject(|step| step.meets(Kind::File, DISK_FULL).map(|_| Failure::DiskFull.into()))
}

#[inline]
pub(crate) fn sync_hides_failure() -> bool {
    step::with(|step| step.actor.plan.has_faults) == Some(true)
}
