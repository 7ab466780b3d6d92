//! IOCP, event ports and the rest, through the `polling` crate.

#![allow(unsafe_code)]

use std::io;
use std::num::NonZeroUsize;
use std::panic::AssertUnwindSafe;
use std::sync::atomic::{Ordering, fence};

use polling::{PollMode, Poller};

use super::os::borrow;
use super::select::Named;
use super::{Abilities, Backend, Event, Events, FAILED, Interest, Raw, Ready};
use super::{Timeout, Trigger, Watch};

#[cfg(all(target_os = "linux", tokaido_doubles))]
#[path = "../../../tests/doubles/event_ports.rs"]
pub(super) mod event_ports;

pub(super) const NAMES: &[Named] = &[("polling", || Ok(Box::new(Polling::new()?)))];

struct Polling {
    poller: AssertUnwindSafe<Poller>,
    abilities: Abilities,
}

impl Polling {
    fn new() -> io::Result<Self> {
        let poller = AssertUnwindSafe(Poller::new()?);
        let (has_edges, has_levels) = (poller.supports_edge(), poller.supports_level());
        let abilities = Abilities { has_edges, has_levels, reports_read_closed: false };
        Ok(Self { poller, abilities })
    }

    fn request(&self, watch: Watch) -> io::Result<(polling::Event, PollMode)> {
        // The crate asks for urgent data along with the ordinary kind.
        let readable = watch.interest.is_readable() || watch.interest.contains(Interest::URGENT);
        let mode = match watch.trigger {
            Trigger::Level if self.abilities.has_levels => PollMode::Level,
            Trigger::Edge if self.abilities.has_edges => PollMode::Edge,
            Trigger::Once => PollMode::Oneshot,
            _ => return Err(io::ErrorKind::Unsupported.into()),
        };
        Ok((polling::Event::new(watch.key, readable, watch.interest.is_writable()), mode))
    }

    fn update(&self, source: Raw, watch: Watch) -> io::Result<()> {
        let (event, mode) = self.request(watch)?;
        borrow(source, |source| self.poller.modify_with_mode(source, event, mode))
    }

    /// Makes sure that a wait which has just begun sees a change.
    ///
    /// On Windows the crate applies a change at once if it sees a wait in progress, and otherwise
    /// queues it for the start of the next. A wait that starts between the look and the queueing
    /// misses it. So the change is made again: either that sees the wait, or the wait has yet to
    /// start, and will find the first change in the queue.
    fn confirm(&self, source: Raw, watch: Watch) -> io::Result<()> {
        if !cfg!(windows) {
            return Ok(());
        }
        fence(Ordering::SeqCst);
        self.update(source, watch)
    }
}

impl Backend for Polling {
    fn abilities(&self) -> Abilities {
        self.abilities
    }

    fn add(&self, source: Raw, watch: Watch) -> io::Result<()> {
        let (event, mode) = self.request(watch)?;
        // SAFETY: a descriptor is deleted from the poller before it is closed.
        borrow(source, |source| unsafe { self.poller.add_with_mode(&source, event, mode) })
            .and_then(|()| self.confirm(source, watch))
            .inspect_err(|error| {
                // The crate enters a socket in its own table before it asks the kernel.
                if error.kind() != io::ErrorKind::AlreadyExists {
                    let _ = self.delete(source);
                }
            })
    }

    fn modify(&self, source: Raw, watch: Watch) -> io::Result<()> {
        self.update(source, watch)?;
        self.confirm(source, watch)
    }

    fn delete(&self, source: Raw) -> io::Result<()> {
        match borrow(source, |source| self.poller.delete(source)) {
            // An event port forgets a descriptor when it reports it.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            result => result,
        }
    }

    fn wait(&self, events: &mut Events, timeout: Timeout) -> io::Result<()> {
        let (buffer, found) = events.begin(|limit| {
            polling::Events::with_capacity(NonZeroUsize::new(limit).unwrap_or(NonZeroUsize::MIN))
        });
        buffer.clear();
        self.poller.wait(buffer, timeout.left())?;
        found.extend(buffer.iter().map(|event| Event::new(event.key, readiness(&event))));
        Ok(())
    }

    fn wake(&self) -> io::Result<()> {
        self.poller.notify()
    }
}

fn readiness(event: &polling::Event) -> Ready {
    Ready::READABLE.when(event.readable)
        | Ready::WRITABLE.when(event.writable)
        | Ready::URGENT.when(event.is_priority())
        | Ready::CLOSED.when(event.is_interrupt())
        | FAILED.when(event.is_err() == Some(true))
}
