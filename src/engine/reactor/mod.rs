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
mod waiters;

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::Waker;
use std::time::Instant;

pub(crate) use readiness::{Direction, Snapshot};
pub(crate) use registration::Registration;
use table::Table;

use super::listener::ReactorCounts;
use crate::sys::panic;
use crate::sys::per_process::Process;
use crate::sys::poll::{Events, Poller, Timeout};
use crate::sys::sync::{Lock, Padded};

/// Bounds the buffer, whatever was asked for. Further events stay in the kernel for the next batch.
pub(crate) const MAX_BATCH: usize = 1 << 16;

/// A poller, and the sources that are registered with it.
pub(crate) struct Reactor {
    poller: Poller,
    /// Read by every operation, so the fields that are often written keep their distance.
    shut_down: AtomicBool,
    /// The only process in which it works, if its sources have to outlast a `fork`.
    bound_to: Option<Process>,
    table: Table,
    events: Padded<Lock<Events>>,
    /// Takes the place of `events` in [`poll`](Self::poll), if that has a limit of its own.
    busy_events: Option<Lock<Events>>,
    listener: ReactorCounts,
}

impl Reactor {
    /// Opens a poller, from which each batch takes at most `max_events`. [`poll`](Self::poll) may
    /// have a limit of its own.
    pub(crate) fn new(
        max_events: usize,
        max_busy_events: Option<usize>,
        bound_to: Option<Process>,
    ) -> io::Result<Self> {
        Ok(Self {
            poller: Poller::new()?,
            shut_down: AtomicBool::new(false),
            bound_to,
            table: Table::default(),
            events: Padded(batch(max_events)),
            busy_events: max_busy_events.map(batch),
            listener: ReactorCounts::default(),
        })
    }

    pub(crate) fn poller(&self) -> &Poller {
        &self.poller
    }

    pub(crate) fn listener(&self) -> &ReactorCounts {
        &self.listener
    }

    /// Blocks until an event, a [`wake`](Self::wake) or `deadline`, and adds the wakers that are due
    /// to `woken`. It may return sooner. One thread at a time calls this or `poll`.
    ///
    /// Unless the deadline `is_exact`, the wait may last a millisecond longer, which is cheaper.
    pub(crate) fn wait(&self, deadline: Option<Instant>, is_exact: bool, woken: &mut Vec<Waker>) {
        let timeout = |at: Instant| if is_exact { Timeout::At(at) } else { Timeout::About(at) };
        self.take_batch(&self.events, deadline.map_or(Timeout::Never, timeout), woken);
    }

    /// Adds the wakers that are due to `woken`, without blocking.
    #[inline]
    pub(crate) fn poll(&self, woken: &mut Vec<Waker>) {
        if !self.table.is_empty() {
            self.drain(true, woken);
        }
    }

    /// Takes a batch of events without blocking, even if no source is registered.
    pub(crate) fn drain(&self, is_busy: bool, woken: &mut Vec<Waker>) {
        let events = self.busy_events.as_ref().filter(|_| is_busy).unwrap_or(&self.events);
        self.take_batch(events, Timeout::Zero, woken);
    }

    /// Like [`poll`](Self::poll), for a worker that has tasks to run. A dear backend may skip it.
    #[inline]
    pub(crate) fn poll_while_busy(&self, woken: &mut Vec<Waker>) {
        if !self.poller.is_throttled() {
            self.poll(woken);
        }
    }

    /// Ends the current wait, or else the next.
    pub(crate) fn wake(&self) {
        self.poller.wake().expect("failed to wake the I/O poller");
    }

    /// Wakes every task that waits for a source, and makes all later waits for one fail.
    pub(crate) fn shutdown(&self) {
        // A waiter reads this after it has stored its waker, under the lock that is taken below.
        self.shut_down.store(true, Ordering::Release);
        let mut woken = Vec::new();
        self.table.entries().iter().for_each(|entry| entry.take_wakers(&mut woken));
        woken.into_iter().for_each(|waker| panic::contain(|| waker.wake()));
    }

    #[inline]
    pub(crate) fn is_shut_down(&self) -> bool {
        self.shut_down.load(Ordering::Acquire)
    }

    /// Whether this is a child of `fork`, in which nobody waits for the reactor's events.
    #[inline]
    pub(crate) fn is_inherited(&self) -> bool {
        self.bound_to.is_some_and(|process| !process.is_current())
    }

    fn take_batch(&self, events: &Lock<Events>, timeout: Timeout, woken: &mut Vec<Waker>) {
        events.with(|events| {
            self.poller.wait(events, timeout).expect("failed to wait for I/O events");
            self.listener.took_batch(events.found().len());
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
