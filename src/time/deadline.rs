//! Waiting for an instant: the one mechanism under `Sleep`, `Timeout` and `Interval`.

use core::fmt;
use core::task::{Context, Poll, Waker};
use core::time::Duration;

use super::Instant;
use crate::engine::timer::{MILLISECOND, ShutDown, Tick, Timer};
use crate::engine::{SHUT_DOWN, coop};

/// On tokio, whose timers count in milliseconds, a wait that ends within this time of its first
/// poll still yields. Loops rely on that, so it does here too.
const BRIEF: Duration = Duration::from_millis(1);

/// A wait of this length has hardly ever ended by its first poll.
const LONG: Duration = Duration::from_secs(1);

/// A timer may be this share of its duration late, to wake up together with others.
const SLACK_DIVISOR: Tick = 100;

pub(super) struct Deadline {
    at: Instant,
    /// `None` until it is needed.
    timer: Option<Timer>,
    /// Says nothing while the timer is armed.
    stage: Stage,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Unchecked,
    /// It yields at its first poll, however late that comes.
    Brief,
    /// It is armed at its first poll without a look at the clock. At worst it fires at once.
    Long,
    /// It was set to a time that had passed, and has not been polled since.
    Overdue,
    Reached,
}

/// Where a deadline lies, by its timer's clock.
enum Outlook {
    Ahead { tick: Tick, slack: u32 },
    JustPassed,
    Passed,
}

impl Deadline {
    #[inline]
    #[track_caller]
    pub(super) fn at(at: Instant) -> Self {
        Self { at, timer: Timer::here_if_early(), stage: Stage::Unchecked }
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
        self.at = self.at.after(wait);
        if wait >= LONG {
            self.stage = Stage::Long;
        } else if wait < BRIEF {
            self.stage = Stage::Brief;
        }
    }

    pub(super) fn instant(&self) -> Instant {
        self.at
    }

    pub(super) fn is_reached(&self) -> bool {
        matches!(self.stage, Stage::Overdue | Stage::Reached)
            || self.timer.as_ref().is_some_and(Timer::has_fired)
    }

    /// Moves the deadline. A task that waits for it is woken at the new time.
    pub(super) fn reset(&mut self, at: Instant) {
        (self.at, self.stage) = (at, Stage::Unchecked);
        let Some(timer) = &mut self.timer else { return };
        if let Outlook::Ahead { tick, slack } = outlook(timer, at) {
            // The next poll reports a shutdown.
            let _ = timer.arm(tick, slack, None);
        } else {
            self.stage = Stage::Overdue;
            timer.cancel().into_iter().for_each(Waker::wake);
        }
    }

    /// Moves a deadline that has been reached. It is armed again only when it is polled.
    pub(super) fn restart(&mut self, at: Instant) {
        (self.at, self.stage) = (at, Stage::Unchecked);
        self.timer.as_mut().map(Timer::cancel);
    }

    /// Polls within the task's budget.
    #[inline]
    pub(super) fn poll(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        coop::budgeted(cx, |cx| self.poll_unconstrained(cx))
    }

    pub(super) fn poll_unconstrained(&mut self, cx: &mut Context<'_>) -> Poll<()> {
        self.try_poll(cx).map(|result| result.unwrap_or_else(|ShutDown| panic!("{SHUT_DOWN}")))
    }

    fn try_poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<(), ShutDown>> {
        let timer = self.timer.get_or_insert_with(Timer::here);
        if timer.was_armed() || self.stage == Stage::Reached {
            return timer.poll(cx.waker());
        }
        let outlook = if self.stage == Stage::Long && !timer.is_coarse() {
            Outlook::Ahead { tick: timer.clock().tick_after(self.at.0), slack: MILLISECOND as u32 }
        } else {
            outlook(timer, self.at)
        };
        let yields = match outlook {
            Outlook::Ahead { tick, slack } => {
                self.stage = Stage::Unchecked;
                timer.arm(tick, slack, Some(cx.waker().clone()))?;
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
}

fn outlook(timer: &Timer, at: Instant) -> Outlook {
    let clock = timer.clock();
    let now = clock.now();
    let tick = clock.tick_after(at.0);
    if timer.is_coarse() {
        let tick = tick.div_ceil(MILLISECOND).saturating_mul(MILLISECOND);
        return if tick > clock.tick_before(now) {
            Outlook::Ahead { tick, slack: 0 }
        } else {
            Outlook::Passed
        };
    }
    if at.0 > now {
        let slack = ((tick - clock.tick_before(now)) / SLACK_DIVISOR).min(MILLISECOND);
        Outlook::Ahead { tick, slack: slack as u32 }
    } else if now.saturating_duration_since(at.0) < BRIEF {
        Outlook::JustPassed
    } else {
        Outlook::Passed
    }
}

impl fmt::Debug for Deadline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.at, f)
    }
}
