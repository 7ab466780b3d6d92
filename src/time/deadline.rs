//! Waiting for an instant: the one mechanism under `Sleep`, `Timeout` and `Interval`.
//!
//! A deadline belongs to the runtime in which it was made, as on tokio. That runtime may stand still
//! or have ended while another one polls the deadline. So it is then armed in that one too, and the
//! first to fire counts.

use alloc::boxed::Box;
use core::fmt;
use core::task::{Context, Poll, Waker};
use core::time::Duration;

use super::Instant;
use crate::engine::coop::Awaited;
use crate::engine::timer::{Precision, ShutDown, Tick, Timer, end_of_millisecond};
use crate::engine::{SHUT_DOWN, coop, instrument, runtime};

/// A loop on waits below this would keep a core busy.
const TINY: Duration = Duration::from_micros(50);

/// tokio's timers count in this unit.
const MILLISECOND: Duration = Duration::from_millis(1);

/// A wait of this length has hardly ever ended by its first poll.
const LONG: Duration = Duration::from_secs(1);

pub(super) struct Deadline {
    at: Instant,
    /// `None` for a deadline that was made outside any runtime, until it is polled.
    timer: Option<Timer>,
    /// The timer in the runtime that polls the deadline, if that is another.
    backup: Option<Box<Timer>>,
    /// The length of the wait, if the caller has said it.
    length: Option<Length>,
    /// Whether the first poll was in the runtime that made it. If that ends during the wait, the
    /// next poll panics. Any other deadline moves on to the runtime that polls it.
    began_at_home: Option<bool>,
    stage: Stage,
    trace: instrument::Timer,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Length {
    Tiny,
    /// Less than a millisecond.
    Short,
    Ordinary,
}

impl Length {
    #[inline]
    fn of(wait: Duration) -> Self {
        if wait >= MILLISECOND {
            Self::Ordinary
        } else if wait >= TINY {
            Self::Short
        } else {
            Self::Tiny
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    /// It has not been polled, or its timer is armed.
    Unchecked,
    /// It yields at its first poll, however late that comes. On tokio a wait of less than a
    /// millisecond does, and loops rely on that.
    Brief,
    /// It is armed at its first poll without a look at the clock. At worst it fires at once.
    Long,
    /// It was set to a time that had passed, and has not been polled since.
    Overdue,
    Reached,
}

/// Where a deadline lies, by its timer's clock.
enum Outlook {
    Ahead(Tick, Precision),
    JustPassed,
    Passed,
}

impl Deadline {
    #[inline]
    #[track_caller]
    pub(super) fn at(at: Instant) -> Self {
        Self::new(at, instrument::Timer::sleep())
    }

    #[inline]
    #[track_caller]
    pub(super) fn new(at: Instant, trace: instrument::Timer) -> Self {
        let timer = runtime::timer_of_entered();
        Self {
            at,
            timer,
            backup: None,
            length: None,
            began_at_home: None,
            stage: Stage::Unchecked,
            trace,
        }
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn after(wait: Duration) -> Self {
        let mut deadline = Self::at(Instant::now());
        deadline.put_off(wait);
        deadline
    }

    /// Adds `wait` to a deadline that was set to the time then, and has not been polled.
    #[inline]
    pub(super) fn put_off(&mut self, wait: Duration) {
        #[cfg(feature = "test-util")]
        if let Some(timer) = &mut self.timer {
            timer.backdate(|clock| clock.tick_after(self.at.0));
        }
        (self.at, self.length) = (self.at.after(wait), Some(Length::of(wait)));
        if wait >= LONG {
            self.stage = Stage::Long;
        } else if wait < MILLISECOND {
            self.stage = Stage::Brief;
        }
    }

    pub(super) fn instant(&self) -> Instant {
        self.at
    }

    pub(super) fn is_reached(&self) -> bool {
        matches!(self.stage, Stage::Overdue | Stage::Reached)
            || self.timer.iter().chain(self.backup.as_deref()).any(Timer::has_fired)
    }

    /// Moves the deadline. A task that waits for it is woken at the new time.
    pub(super) fn reset(&mut self, at: Instant) {
        self.trace.moved("Sleep::reset", || at - Instant::now());
        let is_later = at >= core::mem::replace(&mut self.at, at);
        let was_ordinary = self.length.take() == Some(Length::Ordinary);
        self.stage = Stage::Unchecked;
        // An idle timeout is put off for each message, which should not cost a look at the clock.
        let is_put_off = is_later && was_ordinary;
        for timer in self.timer.iter_mut().chain(self.backup.as_deref_mut()) {
            #[cfg(feature = "test-util")]
            timer.restamp();
            if is_put_off && timer.put_off(tick_of(timer, at)) {
                self.length = Some(Length::Ordinary);
            } else if let Outlook::Ahead(tick, precision) = outlook(timer, at, None) {
                self.length = (precision == Precision::Shared).then_some(Length::Ordinary);
                if timer.arm(tick, precision, None).is_err() {
                    // The next poll deals with the shutdown.
                    timer.cancel();
                }
            } else {
                self.stage = Stage::Overdue;
                timer.cancel().into_iter().for_each(Waker::wake);
            }
        }
    }

    /// Moves a deadline that has been reached, `period` on. It is armed only when it is polled.
    pub(super) fn restart(&mut self, at: Instant, period: Duration) {
        self.trace.moved("Interval::tick", || at - Instant::now());
        (self.at, self.length, self.stage) = (at, Some(Length::of(period)), Stage::Unchecked);
        // A wait that was at home says nothing of the next.
        self.began_at_home.take_if(|at_home| *at_home);
    }

    /// Polls within the task's budget.
    #[inline]
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        coop::awaiting(Awaited::Timer, cx, |cx| self.poll_unconstrained(cx))
    }

    #[inline]
    pub(super) fn poll_unconstrained(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let left = |this: &Self| this.at - Instant::now();
        instrument::Timer::poll(self, |this| &mut this.trace, left, |this| this.poll_timers(cx))
    }

    fn poll_timers(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        let is_at_home = self.timer.as_ref().is_some_and(runtime::has_entered_owner_of);
        self.began_at_home.get_or_insert(is_at_home);
        let poll = if is_at_home && self.backup.is_none() {
            self.poll_own(cx)
        } else {
            self.poll_away(cx)
        };
        poll.map(|result| {
            result.unwrap_or_else(|ShutDown| panic!("{SHUT_DOWN}"));
            (self.stage, self.backup) = (Stage::Reached, None);
            self.timer.as_mut().map(Timer::cancel);
        })
    }

    fn poll_own(&mut self, cx: &Context<'_>) -> Poll<Result<(), ShutDown>> {
        let timer = self.timer.get_or_insert_with(runtime::timer);
        if timer.was_armed() || self.stage == Stage::Reached {
            return timer.poll(cx.waker());
        }
        let outlook = if self.stage == Stage::Long && !timer.is_coarse() {
            Outlook::Ahead(tick_of(timer, self.at), Precision::Shared)
        } else {
            outlook(timer, self.at, self.length)
        };
        let yields = match outlook {
            Outlook::Ahead(tick, precision) => {
                self.stage = Stage::Unchecked;
                self.length = (precision == Precision::Shared).then_some(Length::Ordinary);
                timer.arm(tick, precision, Some(cx.waker().clone()))?;
                return Poll::Pending;
            }
            Outlook::JustPassed => true,
            Outlook::Passed => self.stage == Stage::Brief && !timer.clock().is_paused(),
        };
        self.stage = Stage::Reached;
        if yields {
            coop::yield_turn(cx);
            return Poll::Pending;
        }
        timer.poll(cx.waker())
    }

    /// Polls from anywhere but the runtime that the deadline belongs to.
    #[inline(never)]
    fn poll_away(&mut self, cx: &Context<'_>) -> Poll<Result<(), ShutDown>> {
        let has_waited_at_home = self.began_at_home == Some(true);
        let may_move = self.timer.as_ref().is_some_and(|timer| {
            let reports_shutdown = timer.is_strict() || (has_waited_at_home && timer.was_armed());
            !reports_shutdown && !runtime::has_entered_owner_of(timer)
        });
        self.timer.take_if(|timer| may_move && timer.is_shut_down());
        let mut poll = self.poll_own(cx);
        // The runtime may also end during the poll.
        if may_move && poll == Poll::Ready(Err(ShutDown)) {
            self.timer = None;
            poll = self.poll_own(cx);
        }
        let Some(timer) = self.timer.as_ref().filter(|it| poll.is_pending() && it.was_armed())
        else {
            return poll;
        };
        // A paused clock has a time of its own, in which a deadline means something else.
        let Some(mut backup) = runtime::backup_for(timer).filter(|it| !it.clock().was_paused())
        else {
            self.backup = None;
            return poll;
        };
        if let Some(kept) = self.backup.as_ref().filter(|kept| kept.shares_registry_with(&backup)) {
            if kept.was_armed() {
                return if kept.poll(cx.waker()) == Poll::Ready(Ok(())) {
                    Poll::Ready(Ok(()))
                } else {
                    poll
                };
            }
        }
        let precision = match self.length {
            Some(Length::Ordinary) => Precision::Shared,
            _ => Precision::Exact,
        };
        let armed = backup.arm(tick_of(&backup, self.at), precision, Some(cx.waker().clone()));
        self.backup = armed.is_ok().then(|| Box::new(backup));
        poll
    }
}

#[inline]
fn tick_of(timer: &Timer, at: Instant) -> Tick {
    let tick = timer.clock().tick_after(at.0);
    if timer.is_coarse() { end_of_millisecond(tick) } else { tick }
}

fn outlook(timer: &Timer, at: Instant, length: Option<Length>) -> Outlook {
    let clock = timer.clock();
    let (now, tick) = (clock.now(), tick_of(timer, at));
    #[cfg(feature = "test-util")]
    if let Some(is_ahead) = timer.is_ahead_on_timeline(tick, length.is_some()) {
        return if is_ahead { Outlook::Ahead(tick, Precision::Shared) } else { Outlook::Passed };
    }
    if timer.is_coarse() {
        let is_ahead = tick > clock.tick_before(now);
        return if is_ahead { Outlook::Ahead(tick, Precision::Shared) } else { Outlook::Passed };
    }
    if at.0 <= now && now.saturating_duration_since(at.0) >= MILLISECOND {
        return Outlook::Passed;
    }
    // What is left of a wait until an instant does not show that the wait was meant to be short.
    let is_near = at.0.saturating_duration_since(now) < TINY;
    match length.unwrap_or(if is_near { Length::Tiny } else { Length::Ordinary }) {
        Length::Tiny if timer.repeats_tiny_wait(clock.tick_before(now)) => {
            let is_ahead = end_of_millisecond(tick) > clock.tick_before(now);
            if is_ahead { Outlook::Ahead(tick, Precision::Paced) } else { Outlook::Passed }
        }
        _ if at.0 <= now => Outlook::JustPassed,
        Length::Ordinary => Outlook::Ahead(tick, Precision::Shared),
        _ => Outlook::Ahead(tick, Precision::Exact),
    }
}

impl fmt::Debug for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.at, f)
    }
}
