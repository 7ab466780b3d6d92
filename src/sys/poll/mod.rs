//! The poll backends, behind the one interface that the reactor and `PollSet` share.
//!
//! 1. Any thread may add, modify or delete at any time, and a wait in progress sees the change.
//! 2. One thread at a time waits.
//! 3. A descriptor is deleted before it is closed.

#[cfg(any(target_os = "linux", target_os = "android"))]
pub(super) mod epoll;
#[cfg(unix)]
mod fallback;
mod interest;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
mod polling;
mod ready;
#[cfg(any(target_os = "linux", target_os = "android"))]
mod timerfd;

use std::time::Instant;
use std::{env, io};

pub use interest::Interest;
pub(crate) use os::{AsSource, Raw, probe, raw, recv};
#[cfg(unix)]
pub(crate) use os::{read, recv_local};
pub use ready::Ready;

/// What a descriptor is watched for, and how its events are marked.
#[derive(Clone, Copy)]
pub(crate) struct Watch {
    /// Comes back in each event. It is at most [`MAX_KEY`](Self::MAX_KEY).
    pub(crate) key: usize,
    pub(crate) interest: Interest,
    pub(crate) trigger: Trigger,
}

impl Watch {
    /// The keys above this are the backends' own.
    pub(crate) const MAX_KEY: usize = usize::MAX >> 1;
}

/// When a descriptor is reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trigger {
    /// By every wait, for as long as it is ready.
    #[cfg_attr(not(feature = "net"), allow(dead_code))]
    Level,
    /// Each time that it becomes ready. Needs [`Poller::has_edges`].
    Edge,
    /// Once, and then not at all until it is modified.
    Once,
}

/// How long a wait may block.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timeout {
    Zero,
    At(Instant),
    /// Like `At`, but up to a millisecond later if that is cheaper.
    About(Instant),
    Never,
}

/// A descriptor that a wait found ready.
#[derive(Clone, Copy)]
pub(crate) struct Event {
    pub(crate) key: usize,
    pub(crate) ready: Ready,
}

/// The result of a wait, and the buffers that the next one reuses.
pub(crate) struct Events {
    /// The most events to take from the kernel at once. poll(2) always reports them all.
    limit: usize,
    found: Vec<Event>,
    #[cfg(any(target_os = "linux", target_os = "android"))]
    epoll: Vec<libc::epoll_event>,
    polling: polling::Buffer,
    #[cfg(unix)]
    fallback: fallback::Buffer,
}

impl Events {
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            limit,
            found: Vec::new(),
            #[cfg(any(target_os = "linux", target_os = "android"))]
            epoll: Vec::new(),
            polling: polling::Buffer::default(),
            #[cfg(unix)]
            fallback: fallback::Buffer::default(),
        }
    }

    /// Raises the limit to `limit` or more.
    #[cfg(feature = "net")]
    pub(crate) fn grow_to(&mut self, limit: usize) {
        if limit > self.limit {
            *self = Self::new(limit.next_power_of_two());
        }
    }

    /// Gives back the room that a burst of events took, once the batches are small again.
    #[inline]
    pub(crate) fn shrink(&mut self) {
        shrink(&mut self.found);
    }

    #[inline]
    pub(crate) fn found(&self) -> &[Event] {
        &self.found
    }
}

/// Frees most of a buffer of which little is in use.
#[inline]
fn shrink<T>(buffer: &mut Vec<T>) {
    let wanted = 2 * buffer.len().max(16);
    if buffer.capacity() > 4 * wanted {
        buffer.shrink_to(wanted);
    }
}

/// The system's way to wait for many descriptors.
pub(crate) enum Poller {
    #[cfg(any(target_os = "linux", target_os = "android"))]
    Epoll(epoll::Backend),
    Polling(polling::Backend),
    #[cfg(unix)]
    Fallback(fallback::Backend),
}

type Constructor = fn() -> io::Result<Poller>;

/// This platform's backends by name, the native one first.
const BACKENDS: &[(&str, Constructor)] = &[
    #[cfg(any(target_os = "linux", target_os = "android"))]
    ("epoll", || epoll::Backend::new().map(Poller::Epoll)),
    ("polling", || polling::Backend::new().map(Poller::Polling)),
    #[cfg(unix)]
    ("poll", || fallback::Backend::new().map(Poller::Fallback)),
];

macro_rules! dispatch {
    ($poller:expr, $backend:ident => $call:expr) => {
        match $poller {
            #[cfg(any(target_os = "linux", target_os = "android"))]
            Poller::Epoll($backend) => $call,
            Poller::Polling($backend) => $call,
            #[cfg(unix)]
            Poller::Fallback($backend) => $call,
        }
    };
}

impl Poller {
    /// Opens the backend that `TOKAIDO_BACKEND` names, or else the native one, or else poll(2).
    pub(crate) fn new() -> io::Result<Self> {
        let Some(wanted) = env::var_os("TOKAIDO_BACKEND").filter(|name| !name.is_empty()) else {
            let (native, last) = (BACKENDS[0].1, BACKENDS[BACKENDS.len() - 1].1);
            return native().or_else(|error| last().map_err(|_| error));
        };
        if let Some((_, open)) = BACKENDS.iter().find(|(name, _)| wanted == *name) {
            return open();
        }
        let names: Vec<&str> = BACKENDS.iter().map(|(name, _)| *name).collect();
        let message =
            format!("TOKAIDO_BACKEND must be one of {}, but it is {wanted:?}", names.join(", "));
        Err(io::Error::new(io::ErrorKind::InvalidInput, message))
    }

    /// Whether [`Trigger::Edge`] is available.
    #[inline]
    pub(crate) fn has_edges(&self) -> bool {
        dispatch!(self, backend => backend.has_edges())
    }

    /// Whether the end of a stream is always reported, even behind data that is still unread.
    #[inline]
    pub(crate) fn reports_read_closed(&self) -> bool {
        dispatch!(self, backend => backend.reports_read_closed())
    }

    /// Whether a caller with other work should do that first, since a wait has just been dear.
    #[inline]
    pub(crate) fn is_resting(&self) -> bool {
        dispatch!(self, backend => backend.is_resting())
    }

    pub(crate) fn add(&self, source: Raw, watch: Watch) -> io::Result<()> {
        dispatch!(self, backend => backend.add(source, watch))
    }

    /// Replaces a watch. What the descriptor is ready for by then is reported, on any trigger.
    pub(crate) fn modify(&self, source: Raw, watch: Watch) -> io::Result<()> {
        dispatch!(self, backend => backend.modify(source, watch))
    }

    pub(crate) fn delete(&self, source: Raw) -> io::Result<()> {
        dispatch!(self, backend => backend.delete(source))
    }

    /// Waits for an event, a [`wake`](Self::wake) or the timeout. A signal does not end the wait.
    #[inline]
    pub(crate) fn wait(&self, events: &mut Events, timeout: Timeout) -> io::Result<()> {
        events.found.clear();
        dispatch!(self, backend => backend.wait(events, timeout))
    }

    /// Ends the current wait, or else the next.
    pub(crate) fn wake(&self) -> io::Result<()> {
        dispatch!(self, backend => backend.wake())
    }
}

/// Whether [`Poller::add`] refused a descriptor because it never blocks, as epoll does a regular file.
#[cfg(feature = "net")]
pub(crate) fn is_unpollable(error: &io::Error) -> bool {
    cfg!(unix) && error.kind() == io::ErrorKind::PermissionDenied
}

/// The readiness that an error stands for: whoever reads or writes next is told of it.
const FAILED: Ready =
    Ready(Ready::ERROR.0 | Ready::READABLE.0 | Ready::WRITABLE.0 | Ready::WRITE_CLOSED.0);
