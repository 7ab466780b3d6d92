//! The system's kqueue.

use std::mem::MaybeUninit;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::{io, ptr, slice};

pub(super) use libc::{EV_ADD, EV_CLEAR, EV_DELETE, EV_EOF, EV_ERROR, EV_ONESHOT, EV_RECEIPT};
pub(super) use libc::{EVFILT_READ, EVFILT_USER, EVFILT_WRITE, NOTE_TRIGGER};

use super::Kqueue;
use crate::sys::check;
use crate::sys::poll::select::Named;

pub(super) type Kevent = libc::kevent;

#[cfg(not(target_os = "netbsd"))]
pub(super) type Filter = i16;
#[cfg(not(target_os = "netbsd"))]
pub(super) type Flags = u16;
#[cfg(target_os = "netbsd")]
pub(super) type Filter = u32;
#[cfg(target_os = "netbsd")]
pub(super) type Flags = u32;

/// `polling` is accepted on every system with a native backend, and here it means kqueue.
pub(in crate::sys::poll) const NAMES: &[Named] =
    &[("kqueue", || Kqueue::open(Queue::new()?)), ("polling", || Kqueue::open(Queue::new()?))];

pub(super) struct Queue(pub(super) OwnedFd);

impl Queue {
    fn new() -> io::Result<Self> {
        // SAFETY: the call takes no pointer, and returns a new descriptor or -1.
        let fd = unsafe { OwnedFd::from_raw_fd(check(libc::kqueue())?) };
        // SAFETY: the descriptor is open, and `F_SETFD` takes an integer.
        check(unsafe { libc::fcntl(fd.as_raw_fd(), libc::F_SETFD, libc::FD_CLOEXEC) })?;
        Ok(Self(fd))
    }

    /// kevent(2). Returns the part of `room` that it has filled.
    pub(super) fn kevent<'a>(
        &self,
        changes: &[Kevent],
        room: &'a mut [MaybeUninit<Kevent>],
        timeout: Option<&libc::timespec>,
    ) -> io::Result<&'a [Kevent]> {
        let (queue, timeout) = (self.0.as_raw_fd(), timeout.map_or(ptr::null(), ptr::from_ref));
        let (events, limit) = (room.as_mut_ptr().cast(), room.len().min(i32::MAX as usize));
        // SAFETY: each pointer comes with its slice's length or less, and the timeout is valid or
        // null. The kernel writes as many events as it returns.
        unsafe {
            let count = changes.len() as _;
            let count = libc::kevent(queue, changes.as_ptr(), count, events, limit as _, timeout);
            Ok(slice::from_raw_parts(events, check(count)? as usize))
        }
    }
}
