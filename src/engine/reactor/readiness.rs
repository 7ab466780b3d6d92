//! What one source is ready for, and who waits for it. Nothing here makes a system call.
//!
//! 1. Each event advances a tick. A clear names the tick that its caller saw before the failed
//!    call, and does nothing if that has moved: so it never erases a later event.
//! 2. An event sets its bits before it takes the lock. A waiter stores its waker under the lock,
//!    and looks at the bits afterwards. One of the two sees the other.

use std::task::Waker;

use super::waiters::{Ticket, WaiterList};
use crate::sys::poll::{Interest, Ready};
use crate::sys::sync::Lock;
use crate::sys::sync::atomic::{AtomicUsize, Ordering};

const WATCHED_SHIFT: u32 = 6;
const TICK_SHIFT: u32 = 12;
const FIELD: usize = (1 << WATCHED_SHIFT) - 1;

/// A source's state at one moment. From the low bits up: readiness, watched interest, and the tick.
#[derive(Clone, Copy)]
pub(crate) struct Snapshot(usize);

impl Snapshot {
    #[inline]
    pub(crate) fn ready(self) -> Ready {
        Ready((self.0 & FIELD) as u8)
    }

    /// What the poller has been asked to report. For the rest, nothing is known.
    #[inline]
    pub(super) fn watched(self) -> Interest {
        Interest((self.0 >> WATCHED_SHIFT & FIELD) as u8)
    }

    /// The same moment, with only the readiness in `mask`.
    #[inline]
    pub(crate) fn only(self, mask: Ready) -> Self {
        Self(self.0 & (!FIELD | usize::from(mask.0)))
    }

    #[inline]
    fn tick(self) -> usize {
        self.0 >> TICK_SHIFT
    }
}

/// Each direction has a place for the waker of its latest `poll_*` call.
#[derive(Clone, Copy)]
pub(crate) enum Direction {
    Read,
    Write,
}

impl Direction {
    #[inline]
    pub(super) fn interest(self) -> Interest {
        match self {
            Self::Read => Interest::READABLE,
            Self::Write => Interest::WRITABLE,
        }
    }
}

#[derive(Default)]
pub(super) struct Readiness {
    state: AtomicUsize,
    waiters: Lock<Waiters>,
}

#[derive(Default)]
struct Waiters {
    polls: [Option<Waker>; 2],
    futures: WaiterList<Wish>,
}

/// What one future waits for.
enum Wish {
    Waiting(Ready, Waker),
    /// Holds the event, which counts even if another task clears it first.
    Woken(Snapshot),
}

impl Readiness {
    #[inline]
    pub(super) fn load(&self) -> Snapshot {
        Snapshot(self.state.load(Ordering::Acquire))
    }

    pub(super) fn mark_watched(&self, interest: Interest) {
        self.state.fetch_or(usize::from(interest.0) << WATCHED_SHIFT, Ordering::AcqRel);
    }

    /// Records an event, and adds the wakers of those who wait for it to `woken`.
    #[inline]
    pub(super) fn set(&self, ready: Ready, woken: &mut Vec<Waker>) {
        let advance = |state: usize| (state | usize::from(ready.0)).wrapping_add(1 << TICK_SHIFT);
        let (Ok(before) | Err(before)) =
            self.state.fetch_update(Ordering::AcqRel, Ordering::Acquire, |it| Some(advance(it)));
        self.take_wakers(ready, Snapshot(advance(before)), woken);
    }

    /// Adds readiness to a source that nobody waits for yet.
    pub(super) fn assume(&self, ready: Ready) {
        self.state.fetch_or(usize::from(ready.0), Ordering::AcqRel);
    }

    /// Forgets the readiness in `seen`, unless there has been an event since.
    #[inline]
    pub(super) fn clear(&self, seen: Snapshot) {
        let _ = self.state.fetch_update(Ordering::AcqRel, Ordering::Acquire, |state| {
            (Snapshot(state).tick() == seen.tick()).then_some(state & !(seen.0 & FIELD))
        });
    }

    /// Takes the wakers that `ready` satisfies. Their futures will complete with `event`.
    #[inline]
    pub(super) fn take_wakers(&self, ready: Ready, event: Snapshot, woken: &mut Vec<Waker>) {
        self.waiters.with(|waiters| {
            for direction in [Direction::Read, Direction::Write] {
                if ready.intersects(direction.interest().mask()) {
                    woken.extend(waiters.polls[direction as usize].take());
                }
            }
            for waiter in waiters.futures.iter_mut() {
                if matches!(waiter, Wish::Waiting(mask, _) if ready.intersects(*mask)) {
                    woken.extend(std::mem::replace(waiter, Wish::Woken(event)).into_waker());
                }
            }
        });
    }

    /// Makes `waker` the one for `direction`, and returns the state as it is after that.
    #[inline]
    pub(super) fn park(&self, direction: Direction, waker: &Waker) -> Snapshot {
        let waker = waker.clone();
        drop(self.waiters.with(|waiters| waiters.polls[direction as usize].replace(waker)));
        self.load()
    }

    /// Drops the waker for `direction`.
    pub(super) fn unpark(&self, direction: Direction) {
        drop(self.waiters.with(|waiters| waiters.polls[direction as usize].take()));
    }
}

impl Wish {
    fn into_waker(self) -> Option<Waker> {
        match self {
            Self::Waiting(_, waker) => Some(waker),
            Self::Woken(_) => None,
        }
    }
}

/// One future's place among a source's waiters, of which there can be any number.
pub(super) struct Enlistment<'a> {
    readiness: &'a Readiness,
    ticket: Option<Ticket>,
}

impl<'a> Enlistment<'a> {
    #[inline]
    pub(super) fn new(readiness: &'a Readiness) -> Self {
        Self { readiness, ticket: None }
    }

    /// Returns readiness within `mask`, or else arranges for `waker` to be woken when there is some.
    pub(super) fn poll(&mut self, mask: Ready, waker: &Waker) -> Option<Snapshot> {
        let within = |state: Snapshot| Some(state.only(mask)).filter(|it| !it.ready().is_empty());
        if let Some(now) = within(self.readiness.load()) {
            return Some(now);
        }
        let waiter = Wish::Waiting(mask, waker.clone());
        let earlier = self.readiness.waiters.with(|waiters| match self.ticket {
            Some(ticket) => waiters.futures.replace(ticket, waiter),
            None => {
                self.ticket = Some(waiters.futures.push(waiter));
                None
            }
        });
        within(self.readiness.load()).or_else(|| match earlier {
            Some(Wish::Woken(event)) => within(event),
            _ => None,
        })
    }
}

impl Drop for Enlistment<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(ticket) = self.ticket {
            drop(self.readiness.waiters.with(|waiters| waiters.futures.remove(ticket)));
        }
    }
}
