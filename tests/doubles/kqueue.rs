//! A test double of kevent(2) for Linux, so that the kqueue backend runs in the tests. It is a
//! model of the FreeBSD and XNU manuals, and the sockets under it are still Linux's.
//!
//! It has the read, write and user filters, and these refusals:
//!
//! | Error | When |
//! |---|---|
//! | `EBADF` | the descriptor is closed |
//! | `ENOENT` | a change without `EV_ADD` names no filter |
//! | `EINVAL` | the timeout is malformed; on XNU, also one over `i32::MAX` seconds |
//! | `EINVAL` | on XNU, a filter is added for a device that is no pseudo-terminal |
//! | `EPIPE` | on FreeBSD, a write filter is added for a pipe that has lost its reader |
//!
//! An epoll instance for each direction tells which filters are active.

use std::collections::BTreeMap;
use std::fs::Metadata;
use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::os::unix::fs::{FileTypeExt, MetadataExt};
use std::time::{Duration, Instant};
use std::{io, ptr, slice};

use libc::{c_int, c_void, epoll_event};

use super::Kqueue;
use crate::sys::check;
use crate::sys::poll::select::Named;
use crate::sys::poll::{Interest, Raw, os, probe};
use crate::sys::sync::Lock;

pub(in crate::sys::poll) const NAMES: &[Named] = &[
    ("model-freebsd", || Kqueue::open(Queue::new(Kernel::FreeBsd)?)),
    ("model-xnu", || Kqueue::open(Queue::new(Kernel::Xnu)?)),
];

pub(super) type Filter = i16;
pub(super) type Flags = u16;

pub(super) const EVFILT_READ: Filter = -1;
pub(super) const EVFILT_WRITE: Filter = -2;
pub(super) const EVFILT_USER: Filter = -11;
pub(super) const EV_ADD: Flags = 0x1;
pub(super) const EV_DELETE: Flags = 0x2;
pub(super) const EV_ONESHOT: Flags = 0x10;
pub(super) const EV_CLEAR: Flags = 0x20;
pub(super) const EV_RECEIPT: Flags = 0x40;
pub(super) const EV_ERROR: Flags = 0x4000;
pub(super) const EV_EOF: Flags = 0x8000;
pub(super) const NOTE_TRIGGER: u32 = 0x0100_0000;

#[derive(Clone, Copy)]
pub(super) struct Kevent {
    pub(super) ident: usize,
    pub(super) filter: Filter,
    pub(super) flags: Flags,
    pub(super) fflags: u32,
    pub(super) data: i64,
    pub(super) udata: *mut c_void,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kernel {
    FreeBsd,
    Xnu,
}

pub(super) struct Queue {
    kernel: Kernel,
    readers: OwnedFd,
    writers: OwnedFd,
    /// An eventfd, which ends a wait when a filter is made active by hand.
    wake: OwnedFd,
    notes: Lock<Notes>,
}

/// The filters that have been added, by identifier and kind.
type Notes = BTreeMap<(usize, Filter), Note>;

struct Note {
    /// As it was added. A later change does not alter these.
    flags: Flags,
    udata: usize,
    /// What the descriptor was then. A user filter has none.
    file: Option<Metadata>,
    /// For what epoll does not watch: user filters, and files that never block.
    is_active: bool,
}

impl Queue {
    fn new(kernel: Kernel) -> io::Result<Self> {
        // SAFETY: these calls take no pointers, and each returns a new descriptor or -1.
        unsafe {
            let own = |fd: c_int| check(fd).map(|fd| OwnedFd::from_raw_fd(fd));
            Ok(Self {
                kernel,
                readers: own(libc::epoll_create1(libc::EPOLL_CLOEXEC))?,
                writers: own(libc::epoll_create1(libc::EPOLL_CLOEXEC))?,
                wake: own(libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK))?,
                notes: Lock::default(),
            })
        }
    }

    /// kevent(2). Returns the part of `room` that it has filled.
    pub(super) fn kevent<'a>(
        &self,
        changes: &[Kevent],
        room: &'a mut [MaybeUninit<Kevent>],
        timeout: Option<&libc::timespec>,
    ) -> io::Result<&'a [Kevent]> {
        let deadline = timeout.map(|timeout| self.deadline(timeout)).transpose()?;
        let mut events = Vec::new();
        for change in changes {
            let result = self.notes.with(|notes| self.apply(notes, change));
            if events.len() == room.len() {
                result?;
            } else if result.is_err() || change.flags & EV_RECEIPT != 0 {
                let data = result.err().and_then(|error| error.raw_os_error()).unwrap_or(0);
                events.push(Kevent { flags: EV_ERROR, data: data.into(), ..*change });
            }
        }
        // A call that reports on its changes takes no events.
        while events.is_empty() && !room.is_empty() {
            self.notes.with(|notes| self.collect(notes, room.len(), &mut events))?;
            let left = deadline.map(|at: Instant| at.saturating_duration_since(Instant::now()));
            if !events.is_empty() || left == Some(Duration::ZERO) {
                break;
            }
            let all = [&self.readers, &self.writers, &self.wake];
            os::poll(&mut all.map(|fd| os::request(fd.as_raw_fd(), Interest::READABLE)), left)?;
        }
        let filled = room.iter_mut().zip(events).map(|(place, event)| place.write(event)).count();
        // SAFETY: that many places have just been written.
        Ok(unsafe { slice::from_raw_parts(room.as_ptr().cast(), filled) })
    }

    fn deadline(&self, timeout: &libc::timespec) -> io::Result<Instant> {
        let seconds = u64::try_from(timeout.tv_sec).map_err(|_| error(libc::EINVAL))?;
        let is_too_long = self.kernel == Kernel::Xnu && seconds > i32::MAX as u64;
        if is_too_long || !(0..1_000_000_000).contains(&timeout.tv_nsec) {
            return Err(error(libc::EINVAL));
        }
        Ok(Instant::now() + Duration::new(seconds.min(i32::MAX as u64), timeout.tv_nsec as u32))
    }

    fn apply(&self, notes: &mut Notes, change: &Kevent) -> io::Result<()> {
        let id = (change.ident, change.filter);
        let file = (change.filter != EVFILT_USER).then(|| metadata(change.ident)).transpose()?;
        if notes.get(&id).is_some_and(|note| note.was_closed(change.ident)) {
            notes.remove(&id);
        }
        if change.flags & EV_DELETE != 0 {
            notes.get(&id).ok_or(error(libc::ENOENT))?;
            self.remove(notes, id);
            return Ok(());
        }
        let (mut note, operation) = match notes.remove(&id) {
            Some(note) => (note, libc::EPOLL_CTL_MOD),
            None if change.flags & EV_ADD == 0 => return Err(error(libc::ENOENT)),
            None => {
                file.as_ref().map_or(Ok(()), |file| self.admit(change, file))?;
                let note = Note { flags: change.flags, udata: 0, file, is_active: false };
                (note, libc::EPOLL_CTL_ADD)
            }
        };
        note.udata = change.udata as usize;
        if change.filter == EVFILT_USER {
            note.is_active |= change.fflags & NOTE_TRIGGER != 0;
            note.is_active &= self.kernel == Kernel::Xnu || change.flags & EV_CLEAR == 0;
        } else if let Err(refusal) = self.control(operation, id, note.flags) {
            // epoll says this of a file that never blocks.
            if refusal.raw_os_error() != Some(libc::EPERM) {
                return Err(refusal);
            }
            note.is_active = true;
        }
        if note.is_active {
            // SAFETY: the call takes no pointer.
            check(unsafe { libc::eventfd_write(self.wake.as_raw_fd(), 1) })?;
        }
        notes.insert(id, note);
        Ok(())
    }

    /// Refuses a new filter where the kernel would.
    fn admit(&self, change: &Kevent, file: &Metadata) -> io::Result<()> {
        let (kind, fd) = (file.file_type(), change.ident as Raw);
        let is_broken_pipe = || kind.is_fifo() && probe(fd, Interest::WRITABLE).is_error();
        // SAFETY: the call takes no pointer.
        let is_terminal = || unsafe { libc::isatty(fd) } == 1;
        match self.kernel {
            Kernel::FreeBsd if change.filter == EVFILT_WRITE && is_broken_pipe() => {
                Err(error(libc::EPIPE))
            }
            Kernel::Xnu if kind.is_char_device() && !is_terminal() => Err(error(libc::EINVAL)),
            _ => Ok(()),
        }
    }

    fn remove(&self, notes: &mut Notes, id: (usize, Filter)) {
        if notes.remove(&id).is_some_and(|note| note.file.is_some()) {
            let _ = self.control(libc::EPOLL_CTL_DEL, id, 0);
        }
    }

    fn control(&self, operation: c_int, id: (usize, Filter), flags: Flags) -> io::Result<()> {
        let (epoll, interest) = match id.1 {
            EVFILT_READ => (&self.readers, libc::EPOLLIN | libc::EPOLLRDHUP | libc::EPOLLPRI),
            EVFILT_WRITE => (&self.writers, libc::EPOLLOUT),
            _ => return Err(error(libc::EINVAL)),
        };
        let trigger = if flags & EV_CLEAR != 0 { libc::EPOLLET } else { 0 };
        let mut event = epoll_event { events: (interest | trigger) as u32, u64: id.0 as u64 };
        // SAFETY: the event outlives the call, and its data is a number.
        check(unsafe { libc::epoll_ctl(epoll.as_raw_fd(), operation, id.0 as Raw, &mut event) })
            .map(drop)
    }

    /// Adds the events of the active filters to `events`, up to `limit`.
    fn collect(&self, notes: &mut Notes, limit: usize, events: &mut Vec<Kevent>) -> io::Result<()> {
        // SAFETY: the count outlives the call. It fails only if there was no wake.
        unsafe { libc::eventfd_read(self.wake.as_raw_fd(), &mut 0) };
        let by_hand = notes.iter().filter(|(_, note)| note.is_active).take(limit);
        let mut active: Vec<_> = by_hand.map(|(id, _)| (*id, 0)).collect();
        for (epoll, filter) in [(&self.readers, EVFILT_READ), (&self.writers, EVFILT_WRITE)] {
            let found = fetch(epoll, limit - active.len())?;
            active.extend(found.iter().map(|it| ((it.u64 as usize, filter), it.events as c_int)));
        }
        for (id, flags) in active {
            let Some(note) = notes.get_mut(&id).filter(|it| !it.was_closed(id.0)) else { continue };
            events.push(note.event(id, flags));
            note.is_active &= note.flags & EV_CLEAR == 0;
            if note.flags & EV_ONESHOT != 0 {
                self.remove(notes, id);
            }
        }
        Ok(())
    }
}

impl Note {
    /// Closing a descriptor removes its filters, even if a duplicate stays open.
    fn was_closed(&self, ident: usize) -> bool {
        let identity = |file: &Metadata| (file.dev(), file.ino());
        let now = || metadata(ident).ok().map(|file| identity(&file));
        self.file.as_ref().is_some_and(|file| Some(identity(file)) != now())
    }

    /// What kevent(2) would say of a descriptor for which epoll has reported `flags`.
    fn event(&self, (ident, filter): (usize, Filter), flags: c_int) -> Kevent {
        let has = |flag: c_int| flags & flag != 0;
        let is_socket = self.file.as_ref().is_some_and(|file| file.file_type().is_socket());
        let has_ended = has(libc::EPOLLHUP | libc::EPOLLRDHUP) || !is_socket && has(libc::EPOLLERR);
        // Reading the real error would clear it.
        let has_failed = is_socket && has_ended && has(libc::EPOLLERR);
        let mut unread: c_int = 0;
        if filter == EVFILT_READ {
            // SAFETY: `FIONREAD` writes one integer.
            unsafe { libc::ioctl(ident as Raw, libc::FIONREAD, &mut unread) };
        }
        Kevent {
            ident,
            filter,
            flags: self.flags | if has_ended { EV_EOF } else { 0 },
            fflags: if has_failed { libc::ECONNRESET as u32 } else { 0 },
            // Linux counts only up to an urgent mark, and BSD beyond it.
            data: i64::from(unread) + i64::from(has(libc::EPOLLPRI)),
            udata: ptr::without_provenance_mut(self.udata),
        }
    }
}

fn fetch(epoll: &OwnedFd, limit: usize) -> io::Result<Vec<epoll_event>> {
    let mut found = Vec::with_capacity(limit);
    if limit > 0 {
        // SAFETY: there is room for `limit` events, and the kernel writes as many as it returns.
        unsafe {
            let count = libc::epoll_wait(epoll.as_raw_fd(), found.as_mut_ptr(), limit as _, 0);
            found.set_len(check(count)? as usize);
        }
    }
    Ok(found)
}

fn metadata(ident: usize) -> io::Result<Metadata> {
    os::check_open(ident as Raw)?;
    // SAFETY: the descriptor is open, and the file is never dropped, so it stays so.
    std::mem::ManuallyDrop::new(unsafe { std::fs::File::from_raw_fd(ident as Raw) }).metadata()
}

fn error(code: c_int) -> io::Error {
    io::Error::from_raw_os_error(code)
}
