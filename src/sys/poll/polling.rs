//! kqueue, IOCP and the rest, through the `polling` crate.

#![allow(unsafe_code)]

use std::io;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use polling::{PollMode, Poller};

use super::os::borrow;
use super::{Event, Events, FAILED, Interest, Raw, Ready, Timeout, Trigger, Watch};

pub(crate) struct Backend(Poller);

/// The mutex is never locked: it only makes the crate's buffer `Sync`.
#[derive(Default)]
pub(super) struct Buffer(Option<Mutex<polling::Events>>);

impl Backend {
    pub(super) fn new() -> io::Result<Self> {
        Poller::new().map(Self)
    }

    pub(super) fn has_edges(&self) -> bool {
        self.0.supports_edge()
    }

    pub(super) fn reports_read_closed(&self) -> bool {
        false
    }

    pub(super) fn is_resting(&self) -> bool {
        false
    }

    pub(super) fn add(&self, source: Raw, watch: Watch) -> io::Result<()> {
        let (event, mode) = request(watch);
        // SAFETY: a descriptor is deleted from the poller before it is closed.
        borrow(source, |source| unsafe { self.0.add_with_mode(&source, event, mode) })
    }

    pub(super) fn modify(&self, source: Raw, watch: Watch) -> io::Result<()> {
        let (event, mode) = request(watch);
        borrow(source, |source| self.0.modify_with_mode(source, event, mode))
    }

    pub(super) fn delete(&self, source: Raw) -> io::Result<()> {
        borrow(source, |source| self.0.delete(source))
    }

    pub(super) fn wake(&self) -> io::Result<()> {
        self.0.notify()
    }

    pub(super) fn wait(&self, events: &mut Events, timeout: Timeout) -> io::Result<()> {
        let buffer = events.polling.0.get_or_insert_with(|| {
            let limit = NonZeroUsize::new(events.limit).unwrap_or(NonZeroUsize::MIN);
            Mutex::new(polling::Events::with_capacity(limit))
        });
        let buffer = buffer.get_mut().unwrap_or_else(PoisonError::into_inner);
        buffer.clear();
        match timeout {
            Timeout::Zero => self.0.wait(buffer, Some(Duration::ZERO)),
            Timeout::At(deadline) | Timeout::About(deadline) => {
                self.0.wait_deadline(buffer, deadline)
            }
            Timeout::Never => self.0.wait(buffer, None),
        }?;
        let found = buffer.iter().map(|event| Event { key: event.key, ready: readiness(&event) });
        events.found.extend(found);
        Ok(())
    }
}

fn request(watch: Watch) -> (polling::Event, PollMode) {
    // The crate asks for urgent data along with the ordinary kind.
    let readable = watch.interest.is_readable() || watch.interest.contains(Interest::URGENT);
    let mode = match watch.trigger {
        Trigger::Level => PollMode::Level,
        Trigger::Edge => PollMode::Edge,
        Trigger::Once => PollMode::Oneshot,
    };
    (polling::Event::new(watch.key, readable, watch.interest.is_writable()), mode)
}

fn readiness(event: &polling::Event) -> Ready {
    Ready::READABLE.when(event.readable)
        | Ready::WRITABLE.when(event.writable)
        | Ready::URGENT.when(event.is_priority())
        | Ready::CLOSED.when(event.is_interrupt())
        | FAILED.when(event.is_err() == Some(true))
}
