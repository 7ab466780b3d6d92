//! Turns the poller's events into wakes.
//!
//! The reactor has no thread: an idle worker calls [`Reactor::wait`], and a busy one
//! [`Reactor::poll_while_busy`]. A [`Registration`] is the other end, under every socket and pipe.
//!
//! Only the thread that waits or polls takes the lock of the event buffer, and it keeps it while it
//! sleeps. No other lock is shared by all sources, and the table's are never held across a system
//! call.

mod entry;
#[cfg(all(test, loom))]
mod models;
mod readiness;
mod registration;
mod table;
#[cfg(tokio_unstable)]
mod unstable;
mod wait_state;
mod waiters;

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Waker;
use std::time::Instant;

pub(crate) use readiness::{Direction, Snapshot};
pub(crate) use registration::Registration;
use table::Table;
use wait_state::WaitState;

use crate::sys::panic;
use crate::sys::poll::{Events, Poller, Timeout};
use crate::sys::sync::{Lock, Padded};

/// Bounds the buffer, whatever was asked for. Further events stay in the kernel for the next turn.
const MAX_BATCH: usize = 1 << 16;

/// A poller, and the sources that are registered with it.
pub(crate) struct Reactor {
    poller: Poller,
    /// Read by every operation, so the fields that are often written keep their distance.
    shut_down: AtomicBool,
    wait_state: Padded<WaitState>,
    table: Table,
    events: Padded<Lock<Events>>,
    /// Takes the place of `events` in [`poll`](Self::poll), if that has a limit of its own.
    busy_events: Option<Lock<Events>>,
    #[cfg(tokio_unstable)]
    pub(crate) statistics: Padded<unstable::Statistics>,
}

impl Reactor {
    /// Opens a poller, from which each turn takes at most `max_events`.
    pub(crate) fn new(max_events: usize) -> io::Result<Self> {
        Ok(Self {
            poller: Poller::new()?,
            shut_down: AtomicBool::new(false),
            wait_state: Padded(WaitState::new()),
            table: Table::default(),
            events: Padded(batch(max_events)),
            busy_events: None,
            #[cfg(tokio_unstable)]
            statistics: Padded::default(),
        })
    }

    /// Gives [`poll`](Self::poll) a limit of its own.
    pub(crate) fn limit_busy_events(self, max_events: usize) -> Self {
        Self { busy_events: Some(batch(max_events)), ..self }
    }

    /// Blocks until an event, a [`notify`](Self::notify) or `deadline`, and adds the wakers that are
    /// due to `woken`. It may return sooner. One thread at a time calls this or `poll`.
    ///
    /// Unless the deadline `is_exact`, the wait may last a millisecond longer, which is cheaper.
    pub(crate) fn wait(&self, deadline: Option<Instant>, is_exact: bool, woken: &mut Vec<Waker>) {
        if self.wait_state.begin_wait() {
            let timeout = |at: Instant| if is_exact { Timeout::At(at) } else { Timeout::About(at) };
            self.turn(&self.events, deadline.map_or(Timeout::Never, timeout), woken);
        } else {
            self.poll(woken);
        }
        self.wait_state.end_wait();
    }

    /// Adds the wakers that are due to `woken`, without blocking.
    #[inline]
    pub(crate) fn poll(&self, woken: &mut Vec<Waker>) {
        if !self.table.is_empty() {
            self.turn(self.busy_events.as_ref().unwrap_or(&self.events), Timeout::Zero, woken);
        }
    }

    /// Like [`poll`](Self::poll), for a worker that has tasks to run. A dear backend may skip it.
    #[inline]
    pub(crate) fn poll_while_busy(&self, woken: &mut Vec<Waker>) {
        if !self.poller.is_throttled() {
            self.poll(woken);
        }
    }

    /// Ends the current wait, or else the next. Only the first call during a wait enters the kernel.
    pub(crate) fn notify(&self) {
        if self.wait_state.notify() {
            self.poller.wake().expect("failed to wake the I/O poller");
        }
    }

    /// Wakes every task that waits for a source, and makes all later waits for one fail.
    pub(crate) fn shutdown(&self) {
        // A waiter reads this after it has stored its waker, under the lock that is taken below.
        self.shut_down.store(true, Ordering::Release);
        let mut woken = Vec::new();
        self.table.entries().iter().for_each(|entry| entry.take_wakers(&mut woken));
        woken.into_iter().for_each(|waker| panic::contain(|| waker.wake()));
        self.notify();
    }

    #[inline]
    pub(crate) fn is_shut_down(&self) -> bool {
        self.shut_down.load(Ordering::Acquire)
    }

    fn turn(&self, events: &Lock<Events>, timeout: Timeout, woken: &mut Vec<Waker>) {
        events.with(|events| {
            self.poller.wait(events, timeout).expect("failed to wait for I/O events");
            #[cfg(tokio_unstable)]
            self.statistics.count_batch(events.found().len());
            for event in events.found() {
                if let Some(entry) = self.table.get(event.key) {
                    entry.deliver(&self.poller, event, woken);
                }
            }
            events.shrink();
        });
    }
}

fn batch(max_events: usize) -> Lock<Events> {
    Lock::new(Events::new(max_events.clamp(1, MAX_BATCH)))
}
