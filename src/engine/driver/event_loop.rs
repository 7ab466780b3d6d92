//! The driver of a current-thread pool whose *host*, a loop of the program's, waits in its place.
//!
//! The host gives the pool *turns*. Between two of them, what would interrupt a parked worker
//! notifies the host instead, once. During a turn nothing does: the host asks afterwards whether
//! work is left.

use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicU8, fence};
use std::task::Waker;
use std::time::Duration;

use super::{EventLimits, Poller};
use crate::engine::pool::{Driver, Watch};
#[cfg(feature = "__reactor")]
use crate::engine::reactor::Reactor;
use crate::sys::sync::Lock;
use crate::sys::{panic, time};

/// The values of [`Host::state`].
const IN_TURN: u8 = 0;
const WAITING: u8 = 1;
const NOTIFIED: u8 = 2;

pub(crate) struct Host {
    on_work: Option<Arc<dyn Fn() + Send + Sync>>,
    state: AtomicU8,
    /// The pool has work for its parked worker.
    is_called: AtomicBool,
    /// The program has asked for a turn, and none has polled for events since.
    is_unparked: AtomicBool,
    plan: Lock<Plan>,
}

/// How the present turn gets its events.
#[derive(Clone, Copy, Default)]
struct Plan {
    timeout: Option<Duration>,
    #[cfg_attr(not(feature = "test-util"), expect(dead_code))]
    clock_may_jump: bool,
}

impl Host {
    /// It is notified only once its first turn has ended.
    pub(crate) fn new(on_work: Option<Arc<dyn Fn() + Send + Sync>>) -> Self {
        Self {
            on_work,
            state: AtomicU8::new(IN_TURN),
            is_called: AtomicBool::new(false),
            is_unparked: AtomicBool::new(false),
            plan: Lock::default(),
        }
    }

    /// Notifies the host, if it is waiting. Returns `false` during a turn.
    pub(super) fn notify(&self, _poller: &Poller) -> bool {
        if let Err(state) = self.state.compare_exchange(WAITING, NOTIFIED, SeqCst, SeqCst) {
            return state == NOTIFIED;
        }
        #[cfg(feature = "__reactor")]
        _poller.started_reactor().inspect(|reactor| reactor.raise());
        // This may be inside a wake, which must not unwind.
        self.on_work.iter().for_each(|on_work| panic::contain(&**on_work));
        true
    }
}

impl EventLimits {
    /// Leaves room in each batch for an event that is reported, so that a full batch can be told
    /// from an empty one.
    pub(super) fn for_host(self) -> Self {
        #[cfg(feature = "__reactor")]
        let least = Reactor::HIDDEN_EVENTS + 1;
        #[cfg(not(feature = "__reactor"))]
        let least = 1;
        Self { idle: self.idle.max(least), busy: self.busy.map(|busy| busy.max(least)) }
    }
}

#[derive(Clone)]
pub(crate) struct LoopDriver {
    poller: Arc<Poller>,
    host: Arc<Host>,
}

impl LoopDriver {
    /// `None` unless the poller has a host.
    pub(crate) fn of(poller: &Arc<Poller>) -> Option<Self> {
        Some(Self { host: Arc::clone(poller.host.as_ref()?), poller: Arc::clone(poller) })
    }

    /// Stops notifying the host.
    pub(crate) fn begin_turn(&self) {
        self.host.state.store(IN_TURN, SeqCst);
        self.poller.started_timers().inspect(|timers| timers.end_wait());
    }

    /// Has the next park last at most `timeout`. The caller looks for tasks after this, since a
    /// blocking job wakes its task before it lets go of a paused clock.
    pub(crate) fn plan(&self, timeout: Option<Duration>) {
        let plan = Plan { timeout, clock_may_jump: self.clock_may_jump() };
        self.host.plan.with(|kept| *kept = plan);
    }

    /// Each wake from now on notifies the host, and each earlier one is seen by this thread.
    pub(crate) fn end_turn(&self) {
        self.poller.started_timers().inspect(|timers| timers.interrupt_always());
        self.host.state.store(WAITING, SeqCst);
        fence(SeqCst);
    }

    /// Asks for a turn, or ends the wait in one.
    pub(crate) fn request_turn(&self) {
        self.host.is_unparked.store(true, SeqCst);
        self.poller.interrupt();
    }

    /// The turn has polled for events, which answers the requests so far.
    pub(crate) fn answer_requests(&self) {
        self.host.is_unparked.swap(false, SeqCst);
    }

    /// Whether a turn is needed now for something other than a task or a timer.
    pub(crate) fn needs_turn(&self) -> bool {
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.poller.started_reactor() {
            let EventLimits { idle, busy } = self.poller.limits;
            if reactor.may_have_more(busy.map_or(idle, |busy| busy.min(idle))) {
                return true;
            }
        }
        self.host.is_unparked.load(SeqCst)
    }

    /// How long the host may wait as far as the timers go.
    pub(crate) fn until_next_timer(&self) -> Option<Duration> {
        let timers = self.poller.started_timers()?;
        let left = timers.clock().time_until(timers.plan_for_host()?);
        Some(match left {
            _ if self.clock_may_jump() => Duration::ZERO,
            // Linux lets a wait run over by a thousandth. The rest is waited for afresh.
            left if left > Duration::from_secs(1) && !timers.clock().is_paused() => {
                left - left / 1000
            }
            left => left,
        })
    }

    fn clock_may_jump(&self) -> bool {
        self.poller.started_timers().is_some_and(|timers| timers.clock().is_paused())
            && self.poller.holds.load(SeqCst) == 0
    }

    fn collect(&self, woken: &mut Vec<Waker>, is_busy: bool) {
        #[cfg(feature = "__reactor")]
        self.poller.started_reactor().inspect(|reactor| reactor.drain(is_busy, woken));
        self.poller.started_timers().inspect(|timers| _ = timers.fire(woken, is_busy));
    }

    fn has_news(&self, woken: &[Waker]) -> bool {
        !woken.is_empty() || self.host.is_called.load(SeqCst) || self.needs_turn()
    }

    /// In place of a wait, moves a paused clock on to the next timer, but by no more than `limit`.
    /// Returns `false` if neither says how far.
    #[cfg(feature = "test-util")]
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
    fn park(&self, _worker: usize, woken: &mut Vec<Waker>, _stranded: &dyn Fn() -> bool) -> Watch {
        let timeout = self.host.plan.with(|plan| plan.timeout);
        let deadline = timeout.and_then(|timeout| time::now().checked_add(timeout));
        loop {
            #[cfg(feature = "test-util")]
            if self.clock_may_jump() {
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
        self.host.is_called.swap(false, SeqCst);
        Watch::Settled
    }

    fn unpark(&self, _worker: usize) {
        // The next turn finds the work that a waiting host is told of, and needs no call for it.
        if !self.host.notify(&self.poller) {
            self.host.is_called.store(true, SeqCst);
            self.poller.interrupt();
        }
    }

    fn poll(&self, woken: &mut Vec<Waker>, is_busy: bool) {
        self.collect(woken, is_busy);
        #[cfg(feature = "test-util")]
        if !is_busy && self.host.plan.with(|plan| plan.clock_may_jump) && !self.has_news(woken) {
            self.jump(None, woken);
        }
        self.host.is_called.swap(false, SeqCst);
    }

    fn finish(&self) {
        self.poller.shut_down();
    }
}
