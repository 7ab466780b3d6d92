//! Waiting for an instant: the one mechanism under `Sleep`, `Timeout` and `Interval`.
//!
//! A deadline belongs to the runtime in which it was made, as on tokio. If that has ended, it moves to
//! the runtime that polls it.

use core::fmt;
use core::num::NonZeroU32;
use core::task::{Context, Poll, ready};
use core::time::Duration;

use super::Instant;
use crate::engine::coop::{self, Awaited};
use crate::engine::timer::{ShutDown, Timer};
use crate::engine::{SHUT_DOWN, runtime};
use crate::options::instrument;

pub(super) struct Deadline {
    at: Instant,
    /// `None` for a deadline that was made outside any runtime, until it is polled.
    timer: Option<Timer>,
    /// The length of the wait in microseconds, if the caller has said it.
    length: Option<NonZeroU32>,
    is_reached: bool,
    trace: instrument::Timer,
}

/// Only short waits are told apart, so a length may be cut off.
#[inline]
fn length_of(wait: Duration) -> Option<NonZeroU32> {
    NonZeroU32::new(wait.as_micros().clamp(1, u32::MAX.into()) as u32)
}

impl Deadline {
    #[inline]
    #[track_caller]
    pub(super) fn at(at: Instant) -> Self {
        Self::new(at, None, instrument::Timer::sleep())
    }

    #[inline]
    #[track_caller]
    pub(super) fn new(at: Instant, length: Option<Duration>, trace: instrument::Timer) -> Self {
        let (timer, length) = (runtime::timer_of_entered(), length.and_then(length_of));
        Self { at, timer, length, is_reached: false, trace }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn after(wait: Duration) -> Self {
        Self::new(Instant::now().after(wait), Some(wait), instrument::Timer::sleep())
    }

    /// Adds `wait` to a deadline that was set to the time then, and has not been polled.
    #[inline]
    pub(super) fn put_off(&mut self, wait: Duration) {
        (self.at, self.length) = (self.at.after(wait), length_of(wait));
    }

    pub(super) fn instant(&self) -> Instant {
        self.at
    }

    pub(super) fn is_reached(&self) -> bool {
        self.is_reached || self.timer.as_ref().is_some_and(Timer::has_fired)
    }

    /// Moves the deadline. A task that waits for it is woken at the new time.
    pub(super) fn reset(&mut self, at: Instant) {
        self.trace.moved("Sleep::reset", || at - Instant::now());
        (self.at, self.length, self.is_reached) = (at, None, false);
        let Some(timer) = &mut self.timer else { return };
        if timer.put_off(at.0) {
            return;
        }
        if let Poll::Ready(outcome) = timer.start(at.0, None, None) {
            // The next poll deals with a shutdown.
            self.is_reached = outcome.is_ok();
            if let Some(waker) = timer.cancel() {
                waker.wake();
            }
        }
    }

    /// Moves a deadline that has been reached, `period` on. It is armed only when it is polled.
    pub(super) fn restart(&mut self, at: Instant, period: Duration) {
        self.trace.moved("Interval::tick", || at - Instant::now());
        (self.at, self.length, self.is_reached) = (at, length_of(period), false);
    }

    /// Polls within the task's budget.
    #[inline]
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        coop::awaiting(Awaited::Timer, cx, |cx| self.poll_unconstrained(cx))
    }

    #[inline]
    pub(super) fn poll_unconstrained(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let left = |this: &Self| this.at - Instant::now();
        instrument::Timer::poll(self, |this| &mut this.trace, left, |this| this.poll_reached(cx))
    }

    fn poll_reached(&mut self, cx: &Context<'_>) -> Poll<()> {
        while !self.is_reached {
            let timer = self.timer.get_or_insert_with(runtime::timer);
            let poll = if timer.was_armed() {
                timer.poll(cx.waker())
            } else {
                timer.start(self.at.0, self.length.map(|it| it.get().into()), Some(cx.waker()))
            };
            if poll.is_pending() && !runtime::has_entered_owner_of(timer) {
                timer.await_elsewhere(cx.waker());
            }
            match ready!(poll) {
                Ok(()) => {
                    timer.cancel();
                    self.is_reached = true;
                }
                Err(ShutDown) => {
                    let may_move = !timer.is_strict() && !runtime::has_entered_owner_of(timer);
                    assert!(may_move, "{SHUT_DOWN}");
                    self.timer = None;
                }
            }
        }
        Poll::Ready(())
    }
}

impl fmt::Debug for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.at, f)
    }
}
