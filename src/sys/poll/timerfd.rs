//! The timer that ends a wait of epoll on time. `epoll_wait`'s own timeout counts in milliseconds,
//! and is late by the thread's timer slack.

use std::io;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::time::{Duration, Instant};

use rustix::time::{Itimerspec, TimerfdClockId, TimerfdFlags, TimerfdTimerFlags, Timespec};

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
        register: impl FnOnce(BorrowedFd<'_>) -> io::Result<()>,
    ) -> bool {
        if self.is_forbidden {
            return false;
        }
        match self.open(register).and_then(|fd| expire_after(fd, left)) {
            Ok(()) => self.deadline = Some(deadline),
            Err(error) => *self = Self { is_forbidden: !is_shortage(&error), ..Self::default() },
        }
        self.deadline.is_some()
    }

    /// Opens the descriptor unless that has been done, and hands a new one to `register`.
    pub(super) fn open(
        &mut self,
        register: impl FnOnce(BorrowedFd<'_>) -> io::Result<()>,
    ) -> io::Result<&OwnedFd> {
        let fd = match self.fd.take() {
            Some(fd) => fd,
            None => {
                let fd = create()?;
                register(fd.as_fd())?;
                fd
            }
        };
        Ok(self.fd.insert(fd))
    }
}

/// A timerfd on the clock of `Instant`.
pub(in crate::sys) fn create() -> io::Result<OwnedFd> {
    // Miri has epoll, but no timerfd.
    if cfg!(miri) {
        return Err(io::ErrorKind::Unsupported.into());
    }
    Ok(rustix::time::timerfd_create(TimerfdClockId::Monotonic, TimerfdFlags::CLOEXEC)?)
}

/// Has `timer` expire once, after `left`. Zero stands for never.
pub(in crate::sys) fn expire_after(timer: impl AsFd, left: Duration) -> io::Result<()> {
    let time = Itimerspec { it_interval: timespec(Duration::ZERO), it_value: timespec(left) };
    rustix::time::timerfd_settime(timer, TimerfdTimerFlags::empty(), &time)?;
    Ok(())
}

pub(super) fn timespec(duration: Duration) -> Timespec {
    // A system with a 32-bit `time_t` takes no more.
    let tv_sec = duration.as_secs().min(i32::MAX as u64) as i64;
    Timespec { tv_sec, tv_nsec: duration.subsec_nanos() as _ }
}

/// Whether the kernel has run out of something that it may have again later.
fn is_shortage(error: &io::Error) -> bool {
    matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE | libc::ENOMEM | libc::ENOSPC))
}
