//! kqueue, directly: one system call per wait, and one per change.
//!
//! A descriptor has a filter for each direction. The wake is a user event, so the queue is the only
//! descriptor. The kernel holds all the state.

#![allow(unsafe_code)]
// The fields of a `kevent` have other types on each system.
#![allow(clippy::unnecessary_cast)]

#[cfg_attr(target_os = "linux", path = "../../../../tests/doubles/kqueue.rs")]
#[cfg_attr(not(target_os = "linux"), path = "native.rs")]
mod kernel;

use std::io;
use std::mem::MaybeUninit;
use std::time::Duration;

pub(super) use kernel::NAMES;
use kernel::{EV_ADD, EV_CLEAR, EV_DELETE, EV_EOF, EV_ERROR, EV_ONESHOT, EV_RECEIPT};
use kernel::{EVFILT_READ, EVFILT_USER, EVFILT_WRITE, Filter, Flags, Kevent, NOTE_TRIGGER, Queue};

use super::os::timespec;
use super::{Abilities, Backend, Event, Events, FAILED, Raw, Ready, Timeout, Trigger, Watch};

/// The key of the wake's user event.
const WAKE: usize = usize::MAX;

/// The wake's identifier. Any other user event has the number of the descriptor that it stands for.
const WAKE_IDENT: usize = i32::MAX as usize;

struct Kqueue(Queue);

impl Kqueue {
    fn open(queue: Queue) -> io::Result<Box<dyn Backend>> {
        let backend = Self(queue);
        let [added] = backend.apply([change(WAKE_IDENT, EVFILT_USER, EV_ADD | EV_CLEAR, WAKE)])?;
        added?;
        Ok(Box::new(backend))
    }

    /// Makes all of `changes` in one call, and returns how each went. It takes no events.
    fn apply<const N: usize>(&self, changes: [Kevent; N]) -> io::Result<[io::Result<()>; N]> {
        let mut room = [MaybeUninit::uninit(); N];
        let receipts = loop {
            match self.0.kevent(&changes, &mut room, Some(&timespec(Duration::ZERO))) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                receipts => break receipts?,
            }
        };
        Ok(changes.map(|change| {
            let is_refusal = |it: &&Kevent| it.filter == change.filter && it.data != 0;
            match receipts.iter().find(is_refusal) {
                Some(refusal) => Err(io::Error::from_raw_os_error(refusal.data as i32)),
                None => Ok(()),
            }
        }))
    }

    /// Reports a pipe that has lost its reader, for which FreeBSD refuses a write filter.
    fn report_broken_pipe(&self, ident: usize, key: usize, flags: Flags) -> io::Result<()> {
        let changes = [change(ident, EVFILT_USER, flags, key), trigger(ident, key)];
        self.apply(changes)?.into_iter().collect()
    }
}

impl Backend for Kqueue {
    fn abilities(&self) -> Abilities {
        Abilities { has_edges: true, has_levels: true, reports_read_closed: true }
    }

    fn add(&self, source: Raw, watch: Watch) -> io::Result<()> {
        // The kernel may have taken one filter and refused the other.
        self.modify(source, watch).inspect_err(|_| drop(self.delete(source)))
    }

    fn modify(&self, source: Raw, watch: Watch) -> io::Result<()> {
        let (ident, key) = (ident(source)?, watch.key);
        let add = match watch.trigger {
            Trigger::Level => EV_ADD,
            Trigger::Edge => EV_ADD | EV_CLEAR,
            Trigger::Once => EV_ADD | EV_ONESHOT,
        };
        let writes = watch.interest.is_writable();
        // An error has no filter of its own, and comes with either.
        let reads = watch.interest.is_readable() || !writes;
        let set = |filter, wanted| change(ident, filter, if wanted { add } else { EV_DELETE }, key);
        let [read, write, _] = self.apply([
            set(EVFILT_READ, reads),
            set(EVFILT_WRITE, writes),
            set(EVFILT_USER, false),
        ])?;
        // Old versions of macOS say `EPIPE` of a pipe that has lost its writer, but add the filter.
        if reads && !is_broken_pipe(&read) {
            read?;
        }
        match write {
            _ if !writes => Ok(()),
            _ if is_broken_pipe(&write) => self.report_broken_pipe(ident, key, add),
            result => result,
        }
    }

    fn delete(&self, source: Raw) -> io::Result<()> {
        let ident = ident(source)?;
        let filters = [EVFILT_READ, EVFILT_WRITE, EVFILT_USER];
        let results = self.apply(filters.map(|filter| change(ident, filter, EV_DELETE, 0)))?;
        let mut errors = results.into_iter().filter_map(Result::err);
        errors.find(|error| error.kind() != io::ErrorKind::NotFound).map_or(Ok(()), Err)
    }

    fn wait(&self, events: &mut Events, timeout: Timeout) -> io::Result<()> {
        let (buffer, found) = events.begin(|limit| Buffer(Box::new_uninit_slice(limit)));
        let fetched = loop {
            match self.0.kevent(&[], &mut buffer.0, timeout.left().map(timespec).as_ref()) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                fetched => break fetched?,
            }
        };
        found.extend(fetched.iter().map(event).filter(|event| event.key != WAKE));
        Ok(())
    }

    #[cfg(all(tokio_unstable, not(target_os = "linux")))]
    fn descriptor(&self) -> Option<Raw> {
        Some(std::os::fd::AsRawFd::as_raw_fd(&self.0.0))
    }

    fn wake(&self) -> io::Result<()> {
        let [triggered] = self.apply([trigger(WAKE_IDENT, WAKE)])?;
        triggered
    }

    #[cfg(all(target_os = "freebsd", feature = "net"))]
    fn kqueue(&self) -> Option<std::os::fd::BorrowedFd<'_>> {
        Some(std::os::fd::AsFd::as_fd(&self.0.0))
    }
}

struct Buffer(Box<[MaybeUninit<Kevent>]>);

// SAFETY: the only pointer in a `kevent` holds a key, and is never followed.
unsafe impl Send for Buffer {}

fn is_broken_pipe(result: &io::Result<()>) -> bool {
    matches!(result, Err(error) if error.kind() == io::ErrorKind::BrokenPipe)
}

fn ident(source: Raw) -> io::Result<usize> {
    let ident = usize::try_from(source).ok().filter(|ident| *ident != WAKE_IDENT);
    ident.ok_or_else(|| io::Error::from_raw_os_error(libc::EBADF))
}

/// A change that asks for a receipt, so that a refusal does not stop the changes after it.
fn change(ident: usize, filter: Filter, flags: Flags, key: usize) -> Kevent {
    // SAFETY: a `kevent` is integers and a raw pointer. Some systems give it further fields.
    let mut change: Kevent = unsafe { std::mem::zeroed() };
    (change.ident, change.filter, change.flags) = (ident, filter, flags | EV_RECEIPT);
    change.udata = key as _;
    change
}

/// Fires a user event. Without `EV_CLEAR`, with which FreeBSD would reset it at once.
fn trigger(ident: usize, key: usize) -> Kevent {
    Kevent { fflags: NOTE_TRIGGER, ..change(ident, EVFILT_USER, 0, key) }
}

#[inline]
fn event(kevent: &Kevent) -> Event {
    let has_ended = kevent.flags & EV_EOF != 0;
    let (ready, unread) = match kevent.filter {
        EVFILT_READ => (Ready::READABLE | Ready::READ_CLOSED.when(has_ended), kevent.data as i64),
        EVFILT_WRITE => (Ready::WRITABLE | Ready::WRITE_CLOSED.when(has_ended), 0),
        EVFILT_USER => (Ready::WRITABLE | Ready::WRITE_CLOSED, 0),
        // The end of a POSIX AIO request, or of a list of them.
        _ => return Event::new(kevent.udata as usize, Ready::READABLE),
    };
    // At the end of a stream, `fflags` holds the socket's error.
    let has_failed = kevent.flags & EV_ERROR != 0 || has_ended && kevent.fflags != 0;
    let unread = u32::try_from(unread).unwrap_or(u32::MAX);
    Event { key: kevent.udata as usize, ready: ready | FAILED.when(has_failed), unread }
}
