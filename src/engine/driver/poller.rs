//! The wait for I/O and timers. Each of the two is started on first need.

use std::sync::{Arc, OnceLock, Weak};
use std::task::Waker;
use std::time::Instant;

use super::Config;
use super::interrupt::Interrupt;
#[cfg(feature = "__reactor")]
use crate::engine::reactor::Reactor;
use crate::engine::timer::{MILLISECOND, Resolution, Timers, Waiter};
use crate::sys::panic;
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

pub(crate) struct Poller {
    this: Weak<Self>,
    workers: usize,
    pub(super) limits: EventLimits,
    resolution: Resolution,
    /// Only the thread that has set this calls `wait` and `poll`.
    claimed: AtomicBool,
    timers: OnceLock<Timers>,
    #[cfg(feature = "__reactor")]
    reactor: OnceLock<Arc<Reactor>>,
    interrupt: Interrupt,
    /// A thread is at work for the runtime. Only a current-thread one is ever without.
    is_running: AtomicBool,
    /// A timer that is polled from outside the runtime counts on that.
    is_relied_on: AtomicBool,
    shut_down: AtomicBool,
    /// While there are holds, a paused clock does not jump.
    pub(super) holds: AtomicUsize,
    #[cfg(tokio_unstable)]
    pub(super) host: Option<Arc<super::Host>>,
}

impl Poller {
    pub(super) fn new(config: &Config) -> Arc<Self> {
        let limits = config.events;
        #[cfg(tokio_unstable)]
        let limits = if config.host.is_some() { limits.for_host() } else { limits };
        Arc::new_cyclic(|this| Self {
            this: Weak::clone(this),
            workers: config.workers,
            limits,
            resolution: config.resolution,
            claimed: AtomicBool::new(false),
            timers: OnceLock::new(),
            #[cfg(feature = "__reactor")]
            reactor: OnceLock::new(),
            interrupt: Interrupt::default(),
            is_running: AtomicBool::new(false),
            is_relied_on: AtomicBool::new(false),
            shut_down: AtomicBool::new(false),
            holds: AtomicUsize::new(0),
            #[cfg(tokio_unstable)]
            host: config.host.clone(),
        })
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
        let waiter = Box::new(Weak::clone(&self.this));
        let timers = self.timers.get_or_init(|| Timers::new(self.workers, self.resolution, waiter));
        self.announce_start();
        timers
    }

    #[cfg(all(tokio_unstable, feature = "__reactor"))]
    pub(crate) fn started_reactor(&self) -> Option<&Reactor> {
        self.reactor.get().map(|reactor| &**reactor)
    }

    #[cfg(feature = "__reactor")]
    pub(crate) fn reactor(&self) -> std::io::Result<&Arc<Reactor>> {
        if let Some(reactor) = self.reactor.get() {
            return Ok(reactor);
        }
        let mut reactor = Reactor::new(self.limits.idle)?;
        if let Some(limit) = self.limits.busy {
            reactor = reactor.limit_busy_events(limit);
        }
        let reactor = self.reactor.get_or_init(|| Arc::new(reactor));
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

    #[inline]
    pub(crate) fn note_running(&self) {
        self.is_running.store(true, Relaxed);
    }

    #[inline]
    pub(crate) fn note_stopped(&self) {
        // We see that a timer relies on us, or it sees that we have stopped.
        self.is_running.store(false, SeqCst);
        if self.is_relied_on.load(SeqCst) && self.is_relied_on.swap(false, SeqCst) {
            let mut woken = Vec::new();
            self.timers().wake_for_new_poll(&mut woken);
            woken.into_iter().for_each(|waker| panic::contain(|| waker.wake()));
        }
    }

    pub(super) fn claim(&self) -> bool {
        !self.claimed.load(Relaxed)
            && self.claimed.compare_exchange(false, true, Acquire, Relaxed).is_ok()
    }

    pub(super) fn release(&self) {
        self.claimed.store(false, Release);
    }

    /// Ends the current wait, or else the next one.
    pub(super) fn interrupt(&self) {
        #[cfg(tokio_unstable)]
        if self.host.as_ref().is_some_and(|host| host.notify(self)) {
            return;
        }
        self.interrupt.raise(|| {
            #[cfg(feature = "__reactor")]
            self.reactor.get().expect("the poller waits in it").notify();
        });
    }

    /// Collects what is due without waiting.
    pub(super) fn poll(&self, woken: &mut Vec<Waker>, is_busy: bool) {
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.reactor.get() {
            reactor.poll_while_busy(woken);
        }
        if let Some(timers) = self.timers.get() {
            timers.fire(woken, is_busy);
        }
    }

    /// For a busy worker that cannot poll, because a parked one is waiting.
    pub(super) fn fire_paced_timers(&self, woken: &mut Vec<Waker>) {
        if let Some(timers) = self.timers.get().filter(|timers| timers.has_paced()) {
            timers.fire(woken, true);
        }
    }

    /// Waits for I/O, a timer, an interrupt or `limit`, and collects what is due.
    pub(super) fn wait(
        &self,
        limit: Option<Instant>,
        woken: &mut Vec<Waker>,
        _is_called: impl Fn() -> bool,
    ) {
        let Some(timers) = self.timers.get() else { return self.wait_for_io(limit, true, woken) };
        let wake_at = timers.begin_wait();

        #[cfg(feature = "test-util")]
        if timers.clock().is_paused() {
            timers.interrupt_always();
            // The holds come first: a job wakes its task before it lets go.
            let is_held = self.is_clock_held();
            #[cfg(feature = "__reactor")]
            self.reactor.get().inspect(|reactor| reactor.poll(woken));
            timers.fire(woken, false);
            let is_idle = woken.is_empty() && !_is_called();
            match timers.earliest() {
                Some(deadline) if is_idle && !is_held => timers.clock().skip_to(deadline),
                _ if is_idle => self.wait_for_io(limit, true, woken),
                _ => {}
            }
            timers.end_wait();
            timers.fire(woken, false);
            return;
        }

        let deadline = wake_at.and_then(|tick| timers.clock().real_time_of(tick));
        let deadline = deadline.into_iter().chain(limit).min();
        // A crowd of timers waits for a whole millisecond, and is not worth the cost of exactness.
        let is_exact = deadline == limit || wake_at.is_some_and(|tick| tick % MILLISECOND != 0);
        self.wait_for_io(deadline, is_exact, woken);
        timers.end_wait();
        timers.fire(woken, false);
    }

    fn wait_for_io(&self, deadline: Option<Instant>, _is_exact: bool, _woken: &mut Vec<Waker>) {
        #[cfg(feature = "__reactor")]
        if let Some(reactor) = self.reactor.get() {
            return self.interrupt.wait_in_reactor(|may_block| {
                if may_block {
                    reactor.wait(deadline, _is_exact, _woken)
                } else {
                    reactor.poll(_woken)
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
    #[cfg(feature = "test-util")]
    pub(crate) fn is_clock_held(&self) -> bool {
        self.holds.load(Acquire) > 0
    }

    /// Wakes whatever waits for I/O or a timer, to find that there will be none.
    pub(super) fn shut_down(&self) {
        self.shut_down.store(true, Relaxed);
        fence(SeqCst);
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

impl Waiter for Weak<Poller> {
    fn interrupt(&self) {
        self.upgrade().inspect(|poller| poller.interrupt());
    }

    fn promises_to_fire(&self) -> bool {
        self.upgrade().is_some_and(|poller| {
            poller.is_relied_on.store(true, SeqCst);
            poller.is_running.load(SeqCst)
        })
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
