//! The poll backends, behind the one interface that the reactor and `PollSet` share.
//!
//! 1. Any thread may add, modify or delete at any time, and a wait in progress sees the change.
//! 2. One thread at a time waits.
//! 3. A descriptor is deleted before it is closed.
//! 4. An `add` that fails leaves nothing behind.

#[cfg(any(target_os = "linux", target_os = "android"))]
mod epoll;
mod events;
#[cfg(unix)]
mod fallback;
mod interest;
#[cfg(any(
    target_vendor = "apple",
    target_os = "dragonfly",
    target_os = "freebsd",
    target_os = "netbsd",
    target_os = "openbsd",
    all(target_os = "linux", tokaido_doubles),
))]
mod kqueue;
#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod os;
#[cfg(not(any(
    target_vendor = "apple",
    target_os = "dragonfly",
    target_os = "freebsd",
    target_os = "netbsd",
    target_os = "openbsd",
    target_family = "wasm",
)))]
mod polling;
mod ready;
mod select;
#[cfg(any(target_os = "linux", target_os = "android"))]
pub(super) mod timerfd;

use std::io;
use std::ops::Deref;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::time::{Duration, Instant};

pub(crate) use events::{Event, Events};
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
    /// The same in each watch of one descriptor.
    pub(crate) trigger: Trigger,
}

impl Watch {
    /// The keys above this are the backends' own.
    pub(crate) const MAX_KEY: usize = usize::MAX >> 1;
}

/// When a descriptor is reported.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Trigger {
    /// By every wait, for as long as it is ready. Needs [`Abilities::has_levels`].
    #[cfg_attr(not(feature = "net"), allow(dead_code))]
    Level,
    /// Each time that it becomes ready. Needs [`Abilities::has_edges`].
    Edge,
    /// Once, and then not at all until it is modified. For backends that lack one of the others.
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

impl Timeout {
    /// Some systems refuse a long timeout, and waking once a day costs nothing.
    const LONGEST: Duration = Duration::from_secs(24 * 60 * 60);

    /// How long one system call may block, or `None` if that is for ever.
    fn left(self) -> Option<Duration> {
        match self {
            Self::Zero => Some(Duration::ZERO),
            Self::At(at) | Self::About(at) => {
                Some(at.saturating_duration_since(Instant::now()).min(Self::LONGEST))
            }
            Self::Never => None,
        }
    }
}

/// What a backend can do.
#[derive(Clone, Copy)]
pub(crate) struct Abilities {
    pub(crate) has_edges: bool,
    #[cfg_attr(not(feature = "net"), allow(dead_code))]
    pub(crate) has_levels: bool,
    /// Whether the end of a stream is always reported, even behind data that is still unread.
    pub(crate) reports_read_closed: bool,
}

/// One way to wait for many descriptors.
pub(crate) trait Backend: Send + Sync + UnwindSafe + RefUnwindSafe {
    fn abilities(&self) -> Abilities;

    fn add(&self, source: Raw, watch: Watch) -> io::Result<()>;

    /// Replaces a watch. What the descriptor is ready for by then is reported, on any trigger.
    fn modify(&self, source: Raw, watch: Watch) -> io::Result<()>;

    fn delete(&self, source: Raw) -> io::Result<()>;

    /// Waits for an event, a [`wake`](Self::wake) or the timeout, and replaces what is in `events`.
    /// A signal does not end the wait. A wait for a far deadline may end after a day.
    fn wait(&self, events: &mut Events, timeout: Timeout) -> io::Result<()>;

    /// Ends the current wait, or else the next.
    fn wake(&self) -> io::Result<()>;

    /// A descriptor that is readable while a wait would end at once, if there is one.
    #[cfg(all(tokio_unstable, unix))]
    fn descriptor(&self) -> Option<Raw> {
        None
    }

    /// Whether a caller with other work should do that first, since a wait has just been dear.
    fn is_throttled(&self) -> bool {
        false
    }

    /// The kqueue, to which the kernel can be told to report the end of a POSIX AIO request.
    #[cfg(all(target_os = "freebsd", feature = "net"))]
    fn kqueue(&self) -> Option<std::os::fd::BorrowedFd<'_>> {
        None
    }
}

/// An open backend.
pub(crate) struct Poller {
    /// A copy, so that the hot paths can ask without a call.
    pub(crate) abilities: Abilities,
    backend: Box<dyn Backend>,
}

impl Poller {
    /// Opens the backend that `TOKAIDO_BACKEND` names, or else the native one, or else poll(2).
    pub(crate) fn new() -> io::Result<Self> {
        select::open().map(|backend| Self { abilities: backend.abilities(), backend })
    }
}

impl Deref for Poller {
    type Target = dyn Backend;

    #[inline]
    fn deref(&self) -> &Self::Target {
        &*self.backend
    }
}

/// Whether [`Backend::add`] refused a descriptor because it never blocks, as epoll does a regular file.
#[cfg(feature = "net")]
pub(crate) fn is_unpollable(error: &io::Error) -> bool {
    cfg!(unix) && error.kind() == io::ErrorKind::PermissionDenied
}

/// The readiness that an error stands for: whoever reads or writes next is told of it.
const FAILED: Ready =
    Ready(Ready::ERROR.0 | Ready::READABLE.0 | Ready::WRITABLE.0 | Ready::WRITE_CLOSED.0);
