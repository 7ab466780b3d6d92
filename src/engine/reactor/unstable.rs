//! What the reactor does under `tokio_unstable`: it counts, and lets a host wait in its place.

use std::task::Waker;

use super::{MAX_BATCH, Reactor};
use crate::engine::observe::Counter;
use crate::sys::poll::Timeout;

#[derive(Default)]
pub(crate) struct Statistics {
    pub(crate) added: Counter,
    pub(crate) removed: Counter,
    pub(crate) events: Counter,
    last_batch: Counter,
}

impl Statistics {
    /// One thread at a time takes events.
    #[inline]
    pub(super) fn count_batch(&self, events: usize) {
        self.events.add(events as u64);
        self.last_batch.set(events as u64);
    }
}

impl Reactor {
    /// So many places in a batch may go to the backend's own events, which it does not report.
    pub(crate) const HIDDEN_EVENTS: usize = 2;

    /// A descriptor that is readable while there are events to take, if the backend has one.
    #[cfg(unix)]
    pub(crate) fn descriptor(&self) -> Option<std::os::fd::RawFd> {
        self.poller.descriptor()
    }

    /// Makes that descriptor readable until the next [`Reactor::drain`].
    pub(crate) fn raise(&self) {
        self.poller.wake().expect("failed to wake the I/O poller");
    }

    /// Takes a batch of events without blocking, even if no source is registered.
    pub(crate) fn drain(&self, is_busy: bool, woken: &mut Vec<Waker>) {
        let events = self.busy_events.as_ref().filter(|_| is_busy).unwrap_or(&self.events);
        self.turn(events, Timeout::Zero, woken);
    }

    /// Whether the last batch may have left events behind, if it had room for at least `limit`.
    pub(crate) fn may_have_more(&self, limit: usize) -> bool {
        self.statistics.last_batch.get() as usize + Self::HIDDEN_EVENTS >= limit.min(MAX_BATCH)
    }
}
