//! The driver of a current-thread pool whose host waits in its place.
//!
//! Between two turns, what would interrupt a parked worker notifies the host instead, once. During a
//! turn nothing does: the host asks afterwards whether work is left.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, fence};
use std::sync::{Arc, Weak};
use std::task::{Wake, Waker};
use std::time::Duration;

use crate::engine::blocking::Hook;
use crate::engine::driver::{EventLimits, Poller};
use crate::engine::pool::Driver;
use crate::engine::timer::Timers;
use crate::sys::sync::Lock;
use crate::sys::{panic, time};

/// So many places in a batch may go to the backend's own events, which it does not report.
const HIDDEN_EVENTS: usize = 2;

/// Leaves room in each batch for an event that is reported, so that a full batch can be told from an
/// empty one.
pub(crate) fn event_limits(asked: EventLimits) -> EventLimits {
    let widen = |limit: usize| limit.max(HIDDEN_EVENTS + 1);
    EventLimits { idle: widen(asked.idle), busy: asked.busy.map(widen) }
}

/// The waker that notifies the host.
struct Bell {
    #[cfg_attr(not(feature = "__reactor"), expect(dead_code))]
    poller: Weak<Poller>,
    on_work: Option<Hook>,
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        // That makes the host's descriptor readable until the next turn.
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.poller.upgrade().as_deref().and_then(Poller::started_reactor) {
            reactor.wake();
        }
        if let Some(on_work) = &self.on_work {
            // This may be inside a task's wake, which must not unwind.
            panic::contain(&**on_work);
        }
    }
}

pub(crate) struct LoopDriver {
    poller: Arc<Poller>,
    bell: Waker,
    /// The pool has got work since the turn began.
    is_called: AtomicBool,
    /// The program has asked for a turn, and none has polled for events since.
    is_unparked: AtomicBool,
    plan: Lock<Plan>,
}

/// How the present turn gets its events.
#[derive(Clone, Copy, Default)]
struct Plan {
    timeout: Option<Duration>,
    clock_may_jump: bool,
}

impl LoopDriver {
    /// The host is notified only once its first turn has ended.
    pub(crate) fn new(poller: &Arc<Poller>, on_work: Option<Hook>) -> Self {
        Self {
            poller: Arc::clone(poller),
            bell: Arc::new(Bell { poller: Arc::downgrade(poller), on_work }).into(),
            is_called: AtomicBool::new(false),
            is_unparked: AtomicBool::new(false),
            plan: Lock::default(),
        }
    }

    pub(super) fn poller(&self) -> &Poller {
        &self.poller
    }

    /// Stops notifying the host. The turn finds the work that the host was told of by itself.
    pub(super) fn begin_turn(&self) {
        self.poller.interrupt.end_wait_elsewhere();
        self.is_called.swap(false, SeqCst);
        if let Some(timers) = self.poller.started_timers() {
            timers.end_wait();
        }
    }

    /// Has the next park last at most `timeout`. The caller looks for tasks after this, since a
    /// blocking job wakes its task before it lets go of a paused clock.
    pub(super) fn plan(&self, timeout: Option<Duration>) {
        let plan = Plan { timeout, clock_may_jump: self.jumping_timers().is_some() };
        self.plan.with(|kept| *kept = plan);
    }

    /// Each wake from now on notifies the host, and each earlier one is seen by this thread.
    pub(super) fn end_turn(&self) {
        if let Some(timers) = self.poller.started_timers() {
            timers.interrupt_always();
        }
        self.poller.interrupt.begin_wait_elsewhere(&self.bell);
        fence(SeqCst);
    }

    /// Asks for a turn, or ends the wait in one.
    pub(crate) fn request_turn(&self) {
        self.is_unparked.store(true, SeqCst);
        self.poller.interrupt();
    }

    /// The turn has polled for events, which answers the requests so far.
    pub(super) fn answer_requests(&self) {
        self.is_unparked.swap(false, SeqCst);
    }

    /// Whether a turn is needed now for something other than a task or a timer.
    pub(super) fn needs_turn(&self) -> bool {
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.poller.started_reactor() {
            let EventLimits { idle, busy } = self.poller.limits();
            let room = idle.min(busy.unwrap_or(idle)).min(crate::engine::reactor::MAX_BATCH);
            // The last batch may have left events behind.
            if reactor.listener().last_batch.get() as usize + HIDDEN_EVENTS >= room {
                return true;
            }
        }
        self.is_unparked.load(SeqCst)
    }

    /// How long the host may wait as far as the timers go.
    pub(super) fn until_next_timer(&self) -> Option<Duration> {
        let timers = self.poller.started_timers()?;
        let left = timers.clock().time_until(timers.exact_wake_at()?);
        Some(match left {
            _ if self.jumping_timers().is_some() => Duration::ZERO,
            // Linux lets a wait run over by a thousandth. The rest is waited for afresh.
            left if left > Duration::from_secs(1) && !timers.clock().is_paused() => {
                left - left / 1000
            }
            left => left,
        })
    }

    /// The timers, if their clock is paused and may jump.
    fn jumping_timers(&self) -> Option<&Timers> {
        let timers = self.poller.started_timers()?;
        (timers.clock().is_paused() && !self.poller.is_clock_held()).then_some(timers)
    }

    fn collect(&self, woken: &mut Vec<Waker>, is_busy: bool) {
        crate::engine::driver::reap_orphans();
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.poller.started_reactor() {
            reactor.drain(is_busy, woken);
        }
        if let Some(timers) = self.poller.started_timers() {
            timers.fire(woken, is_busy);
        }
    }

    fn has_news(&self, woken: &[Waker]) -> bool {
        !woken.is_empty() || self.is_called.load(SeqCst) || self.needs_turn()
    }

    /// In place of a wait, moves a paused clock on to the next timer, but by no more than `limit`.
    /// Returns `false` if neither says how far.
    fn jump(&self, limit: Option<Duration>, woken: &mut Vec<Waker>) -> bool {
        let timers = self.poller.timers();
        let clock = timers.clock();
        match (timers.earliest(), limit) {
            (Some(due), _) if limit.is_none_or(|it| clock.time_until(due) <= it) => {
                clock.skip_to(due);
            }
            (_, Some(limit)) if clock.now().checked_add(limit).is_some() => {
                clock.advance(limit);
            }
            _ => return false,
        }
        timers.fire(woken, false);
        true
    }
}

impl Driver for LoopDriver {
    fn park(&self, _worker: usize, woken: &mut Vec<Waker>, _stranded: &dyn Fn() -> bool) {
        let timeout = self.plan.with(|plan| plan.timeout);
        let deadline = timeout.and_then(|timeout| time::now().checked_add(timeout));
        loop {
            if self.jumping_timers().is_some() {
                self.collect(woken, false);
                if self.has_news(woken) || self.jump(timeout, woken) {
                    break;
                }
            }
            self.poller.wait(deadline, woken, || self.has_news(&[]));
            if self.has_news(woken) || deadline.is_some_and(|deadline| deadline <= time::now()) {
                break;
            }
        }
        self.is_called.swap(false, SeqCst);
    }

    fn unpark(&self, _worker: usize) {
        self.is_called.store(true, SeqCst);
        self.poller.interrupt();
    }

    fn poll(&self, woken: &mut Vec<Waker>, is_busy: bool) {
        self.collect(woken, is_busy);
        if !is_busy && self.plan.with(|plan| plan.clock_may_jump) && !self.has_news(woken) {
            self.jump(None, woken);
        }
        self.is_called.swap(false, SeqCst);
    }

    fn finish(&self) {
        self.poller.shut_down();
    }
}
