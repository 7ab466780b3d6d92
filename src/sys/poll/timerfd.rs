//! The timer that ends a wait of epoll on time. `epoll_wait`'s own timeout counts in milliseconds,
//! and is late by the thread's timer slack.

#![allow(unsafe_code)]

use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::time::{Duration, Instant};
use std::{io, ptr};

use super::Raw;
use super::os::timespec;
use crate::sys::check;

/// A timerfd that the kernel may refuse.
#[derive(Default)]
pub(super) struct Timer {
    fd: Option<OwnedFd>,
    /// The deadline that it is set for, until a wait has seen it expire.
    deadline: Option<Instant>,
    /// A sandbox forbids one of the calls, so it is not asked again.
    is_forbidden: bool,
}

impl Timer {
    /// Whether it will expire by `deadline` as it is.
    #[inline]
    pub(super) fn expires_by(&self, deadline: Instant) -> bool {
        self.deadline.is_some_and(|at| at <= deadline)
    }

    /// Notes that it has expired, and returns the deadline that it was set for.
    pub(super) fn take_deadline(&mut self) -> Option<Instant> {
        self.deadline.take()
    }

    /// Sets it for `deadline`, which is `left` from now, and tells whether that worked. A new
    /// descriptor is handed to `register`.
    pub(super) fn set(
        &mut self,
        deadline: Instant,
        left: Duration,
        register: impl FnOnce(Raw) -> io::Result<()>,
    ) -> bool {
        if self.is_forbidden {
            return false;
        }
        match self.try_set(left, register) {
            Ok(()) => self.deadline = Some(deadline),
            Err(error) => *self = Self { is_forbidden: !is_shortage(&error), ..Self::default() },
        }
        self.deadline.is_some()
    }

    /// Opens the descriptor unless that has been done, and hands a new one to `register`.
    pub(super) fn open(&mut self, register: impl FnOnce(Raw) -> io::Result<()>) -> io::Result<Raw> {
        if let Some(fd) = &self.fd {
            return Ok(fd.as_raw_fd());
        }
        let fd = open()?;
        register(fd.as_raw_fd())?;
        Ok(self.fd.insert(fd).as_raw_fd())
    }

    fn try_set(
        &mut self,
        left: Duration,
        register: impl FnOnce(Raw) -> io::Result<()>,
    ) -> io::Result<()> {
        let fd = self.open(register)?;
        let time =
            libc::itimerspec { it_interval: timespec(Duration::ZERO), it_value: timespec(left) };
        // SAFETY: `time` outlives the call, and the old value is not asked for.
        check(unsafe { libc::timerfd_settime(fd, 0, &time, ptr::null_mut()) }).map(drop)
    }
}

fn open() -> io::Result<OwnedFd> {
    // Miri has epoll, but no timerfd.
    if cfg!(miri) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    // SAFETY: the call takes no pointer, and returns a new descriptor or -1.
    unsafe {
        check(libc::timerfd_create(libc::CLOCK_MONOTONIC, libc::TFD_CLOEXEC))
            .map(|fd| OwnedFd::from_raw_fd(fd))
    }
}

/// Whether the kernel has run out of something that it may have again later.
fn is_shortage(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM | libc::ENOSPC))
}
