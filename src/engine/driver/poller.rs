//! The wait for I/O and timers. Each of the two is started on first need.

use std::sync::{Arc, OnceLock, Weak};
use std::task::Waker;
use std::time::Instant;

use super::Config;
use super::interrupt::Interrupt;
use super::lookout::Lookout;
#[cfg(feature = "__reactor")]
use crate::engine::reactor::Reactor;
use crate::engine::timer::{self, MILLISECOND, Timekeeper, Timers};
use crate::sys::panic;
use crate::sys::roster::Roster;
use crate::sys::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use crate::sys::sync::atomic::{AtomicBool, AtomicUsize, fence};

/// How many I/O events are taken from the system at a time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EventLimits {
    pub(crate) idle: usize,
    pub(crate) busy: Option<usize>,
}

impl Default for EventLimits {
    fn default() -> Self {
        Self { idle: 1024, busy: None }
    }
}

/// The pollers that have a reactor, and so may be waiting for ever.
static WITH_REACTOR: Roster<Poller> = Roster::new();

/// Has each runtime with I/O work out anew how long it waits, now that there is a child to reap.
pub(crate) fn interrupt_all() {
    WITH_REACTOR.members().iter().for_each(|poller| poller.interrupt());
}

pub(crate) struct Poller {
    this: Weak<Self>,
    config: Config,
    /// Only the worker that has set this calls `wait` and `poll`.
    claimed: AtomicBool,
    timers: OnceLock<Timers>,
    #[cfg(feature = "__reactor")]
    reactor: OnceLock<Arc<Reactor>>,
    pub(crate) interrupt: Interrupt,
    pub(super) lookout: Lookout,
    shut_down: AtomicBool,
    /// While there are holds, a paused clock does not jump.
    holds: AtomicUsize,
}

impl Poller {
    pub(super) fn new(config: Config) -> Arc<Self> {
        Arc::new_cyclic(|this| Self {
            this: Weak::clone(this),
            config,
            claimed: AtomicBool::new(false),
            timers: OnceLock::new(),
            #[cfg(feature = "__reactor")]
            reactor: OnceLock::new(),
            interrupt: Interrupt::default(),
            lookout: Lookout::default(),
            shut_down: AtomicBool::new(false),
            holds: AtomicUsize::new(0),
        })
    }

    pub(super) fn to_arc(&self) -> Arc<Self> {
        self.this.upgrade().expect("a poller that is in use is alive")
    }

    pub(crate) fn limits(&self) -> EventLimits {
        self.config.events
    }

    #[inline]
    pub(crate) fn started_timers(&self) -> Option<&Timers> {
        self.timers.get()
    }

    #[inline]
    pub(crate) fn timers(&self) -> &Timers {
        self.timers.get().unwrap_or_else(|| self.start_timers())
    }

    #[cold]
    fn start_timers(&self) -> &Timers {
        let Config { workers, resolution, may_group_timers, bound_to, .. } = self.config;
        let config = timer::Config { workers, resolution, may_group: may_group_timers, bound_to };
        let timers = self.timers.get_or_init(|| Timers::new(config, Box::new(self.this.clone())));
        self.announce_start();
        timers
    }

    #[cfg(feature = "__reactor")]
    pub(crate) fn started_reactor(&self) -> Option<&Reactor> {
        self.reactor.get().map(|reactor| &**reactor)
    }

    #[cfg(feature = "__reactor")]
    pub(crate) fn reactor(&self) -> std::io::Result<&Arc<Reactor>> {
        if let Some(reactor) = self.reactor.get() {
            return Ok(reactor);
        }
        let EventLimits { idle, busy } = self.config.events;
        let reactor = Reactor::new(idle, busy, self.config.bound_to)?;
        let reactor = self.reactor.get_or_init(|| {
            WITH_REACTOR.add(&self.to_arc());
            Arc::new(reactor)
        });
        self.announce_start();
        Ok(reactor)
    }

    /// Brings a wait that is under way, or a shutdown that is over, up to date with a new part.
    fn announce_start(&self) {
        fence(SeqCst);
        if self.shut_down.load(Relaxed) {
            self.shut_down();
        }
        self.interrupt();
    }

    pub(super) fn claim(&self) -> bool {
        !self.claimed.load(Relaxed)
            && self.claimed.compare_exchange(false, true, Acquire, Relaxed).is_ok()
    }

    pub(super) fn release(&self) {
        self.claimed.store(false, Release);
    }

    /// Ends the current wait, or else the next one.
    pub(crate) fn interrupt(&self) {
        self.interrupt.raise(|| {
            #[cfg(feature = "__reactor")]
            self.reactor.get().expect("the poller waits in it").wake();
        });
    }

    /// Collects what is due without waiting.
    pub(super) fn poll(&self, woken: &mut Vec<Waker>, is_busy: bool) {
        reap_orphans();
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.reactor.get() {
            reactor.poll_while_busy(woken);
        }
        if let Some(timers) = self.timers.get() {
            timers.fire(woken, is_busy);
        }
    }

    /// Waits for I/O, a timer, an interrupt or `limit`, and collects what is due. A paused clock
    /// jumps to the next timer instead, unless the worker `is_called`.
    pub(crate) fn wait(
        &self,
        limit: Option<Instant>,
        woken: &mut Vec<Waker>,
        is_called: impl Fn() -> bool,
    ) {
        let limit = limit.into_iter().chain(reap_orphans()).min();
        let Some(timers) = self.timers.get() else { return self.wait_for_io(limit, true, woken) };
        let wake_at = timers.begin_wait();
        if timers.clock().is_paused() {
            self.wait_while_paused(timers, limit, woken, is_called);
        } else {
            let deadline = wake_at.and_then(|tick| timers.clock().real_time_of(tick));
            let deadline = deadline.into_iter().chain(limit).min();
            // A crowd of timers waits for a whole millisecond, and is not worth the cost of exactness.
            let is_exact = deadline == limit || wake_at.is_some_and(|tick| tick % MILLISECOND != 0);
            self.wait_for_io(deadline, is_exact, woken);
        }
        timers.end_wait();
        timers.fire(woken, false);
    }

    fn wait_while_paused(
        &self,
        timers: &Timers,
        limit: Option<Instant>,
        woken: &mut Vec<Waker>,
        is_called: impl Fn() -> bool,
    ) {
        timers.interrupt_always();
        // The holds come first: a job wakes its task before it lets go.
        let is_held = self.is_clock_held();
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.reactor.get() {
            reactor.poll(woken);
        }
        timers.fire(woken, false);
        if woken.is_empty() && !is_called() {
            match timers.earliest() {
                Some(deadline) if !is_held => timers.clock().skip_to(deadline),
                _ => self.wait_for_io(limit, true, woken),
            }
        }
    }

    /// Like [`Poller::wait`], for the lookout. Only a worker moves a paused clock.
    pub(super) fn wait_without_worker(&self, woken: &mut Vec<Waker>) {
        if self.timers.get().is_some_and(|timers| timers.clock().is_paused()) {
            self.wait_for_io(None, true, woken);
        } else {
            self.wait(None, woken, || true);
        }
    }

    fn wait_for_io(&self, deadline: Option<Instant>, _is_exact: bool, _woken: &mut Vec<Waker>) {
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.reactor.get() {
            return self.interrupt.wait_in_reactor(|may_block| {
                if may_block {
                    reactor.wait(deadline, _is_exact, _woken);
                } else {
                    reactor.poll(_woken);
                }
            });
        }
        self.interrupt.wait_on_parker(deadline);
    }

    /// Keeps a paused clock from jumping until the hold is dropped.
    pub(crate) fn hold_clock(self: &Arc<Self>) -> ClockHold {
        self.holds.fetch_add(1, Relaxed);
        ClockHold(Arc::clone(self))
    }

    /// Whether any [`ClockHold`] is alive.
    pub(crate) fn is_clock_held(&self) -> bool {
        self.holds.load(SeqCst) > 0
    }

    /// True also in a child of `fork`, for a poller that is bound to the parent.
    pub(super) fn is_shut_down(&self) -> bool {
        self.shut_down.load(SeqCst) || self.config.bound_to.is_some_and(|it| !it.is_current())
    }

    /// Wakes whatever waits for I/O or a timer, to find that there will be none.
    pub(crate) fn shut_down(&self) {
        self.shut_down.store(true, Relaxed);
        fence(SeqCst);
        self.dismiss_lookout();
        let mut woken = Vec::new();
        if let Some(timers) = self.timers.get() {
            timers.shut_down(&mut woken);
        }
        woken.into_iter().for_each(|waker| panic::contain(|| waker.wake()));
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.reactor.get() {
            reactor.shutdown();
        }
    }
}

/// Reaps the dropped children that have exited, and returns when to look again.
#[inline]
pub(crate) fn reap_orphans() -> Option<Instant> {
    #[cfg(all(unix, feature = "process"))]
    return crate::sys::process::orphans::reap();
    #[cfg(not(all(unix, feature = "process")))]
    return None;
}

impl Timekeeper for Weak<Poller> {
    fn interrupt(&self) {
        if let Some(poller) = self.upgrade() {
            poller.interrupt();
        }
    }

    fn guest_came(&self) {
        if let Some(poller) = self.upgrade() {
            poller.guest_came();
        }
    }

    fn guest_left(&self) {
        if let Some(poller) = self.upgrade() {
            poller.guest_left();
        }
    }
}

pub(crate) struct ClockHold(Arc<Poller>);

impl Drop for ClockHold {
    fn drop(&mut self) {
        let was_last = self.0.holds.fetch_sub(1, SeqCst) == 1;
        if was_last && self.0.timers.get().is_some_and(|timers| timers.clock().is_paused()) {
            self.0.interrupt();
        }
    }
}
