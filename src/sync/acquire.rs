//! Waiting in line for a number of units: permits, or places in a channel.
//!
//! The waiter at the front collects units as they come free, so that small requests cannot starve a
//! large one. Its request in the wait list is the number that it still lacks.

use core::mem;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use pin_project_lite::pin_project;

use super::wait_list::{WaitList, Waiter};
use crate::engine::coop::Awaited;
use crate::engine::listener::{self, LockWait};
use crate::engine::{chooser, coop};

/// Units to be taken and given back, with a wait list whose state is `S`.
pub(super) trait Supply<S> {
    fn list(&self) -> &WaitList<S, usize>;

    /// Takes `wanted` units, if the supply is open, they are free, and that passes nobody.
    fn try_take(&self, wanted: usize) -> bool;

    /// Under the lock, while nobody waits: takes up to `wanted` units, and returns how many. If that
    /// is too few, the list is served when more come free.
    fn take_some(&self, state: &mut S, wanted: usize) -> usize;

    fn give_back(&self, units: usize);

    /// Whoever closes the supply wakes the whole list afterwards.
    fn is_closed(&self) -> bool;

    /// What a future in the list waits for.
    fn as_awaited(&self) -> Awaited;

    /// Whether the chooser has the task yield before it asks for `wanted` units.
    #[inline]
    fn stops_before(&self, _cx: &Context<'_>, _wanted: usize) -> bool {
        false
    }

    /// `take_some` may have been called. No lock is held any more.
    #[inline]
    fn report(&self) {}
}

/// The supply was closed before the units were handed over.
#[derive(Debug)]
pub(super) struct Closed;

/// Moves units from `free` to a waiter that is `missing` some, and returns how many.
#[inline]
pub(super) fn grant(free: &mut usize, missing: &mut usize) -> usize {
    let units = (*free).min(*missing);
    *free -= units;
    *missing -= units;
    units
}

/// Takes units from a supply. While they are free, it does not even set up a waiter.
#[inline]
pub(super) async fn acquire<P: Supply<S>, S>(supply: &P, wanted: usize) -> Result<(), Closed> {
    if coop::allows_shortcut() && supply.try_take(wanted) {
        coop::spend();
        return Ok(());
    }
    Acquire::new(supply, wanted).await
}

pin_project! {
    /// Takes units by way of the list. Dropped early, it passes on those that it has collected.
    pub(super) struct Acquire<'a, P: Supply<S>, S> {
        supply: &'a P,
        wanted: usize,
        // The units that are ours. While the waiter is not idle, its request knows better.
        held: usize,
        watched: LockWait,
        #[pin]
        waiter: Waiter<&'a WaitList<S, usize>, usize>,
    }

    impl<P: Supply<S>, S> PinnedDrop for Acquire<'_, P, S> {
        fn drop(this: Pin<&mut Self>) {
            let this = this.project();
            let held = this.waiter.leave().map_or(*this.held, |missing| *this.wanted - missing);
            if held > 0 {
                this.supply.give_back(held);
            }
        }
    }
}

impl<'a, P: Supply<S>, S> Acquire<'a, P, S> {
    #[inline]
    pub(super) fn new(supply: &'a P, wanted: usize) -> Self {
        Self {
            supply,
            wanted,
            held: 0,
            watched: LockWait::default(),
            waiter: Waiter::new(supply.list()),
        }
    }

    /// Is ready once all the units are held, or the supply is closed.
    fn poll_units(self: Pin<&mut Self>, cx: &Context<'_>) -> Poll<()> {
        let this = self.project();
        let (supply, wanted, held) = (*this.supply, *this.wanted, this.held);
        let stand_in = this.watched.polled(core::ptr::from_ref(supply).addr(), cx.waker());
        let waker = stand_in.as_ref().unwrap_or(cx.waker());
        if !this.waiter.is_idle() {
            *held = wanted - ready!(this.waiter.poll(waker));
        } else if *held < wanted {
            let joined = this.waiter.join(Some(waker), |_, state, has_waiters| {
                if supply.is_closed() {
                    return None;
                }
                if !has_waiters {
                    *held = supply.take_some(state, wanted);
                }
                (*held < wanted).then(|| wanted - *held)
            });
            supply.report();
            if joined {
                return Poll::Pending;
            }
        }
        Poll::Ready(())
    }
}

impl<P: Supply<S>, S> Future for Acquire<'_, P, S> {
    type Output = Result<(), Closed>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        ready!(listener::await_point(cx));
        if self.waiter.is_idle() && self.held == 0 && self.supply.stops_before(cx, self.wanted) {
            return Poll::Pending;
        }
        if self.as_mut().poll_units(cx).is_pending() {
            chooser::waits_for(self.supply.as_awaited());
            return Poll::Pending;
        }
        let this = self.project();
        if this.supply.is_closed() {
            this.supply.give_back(mem::take(this.held));
            return Poll::Ready(Err(Closed));
        }
        // The budget comes last, so that a task that has to yield keeps its place in the line.
        this.watched.granted();
        ready!(coop::poll_budget(cx));
        coop::spend();
        *this.held = 0;
        Poll::Ready(Ok(()))
    }
}
