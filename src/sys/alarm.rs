//! A bell with a deadline that other threads can move.
//!
//! On Linux, moving or clearing the deadline does not wake the thread that waits. So an alarm that
//! is postponed in time, again and again, costs no wake-up at all.

use std::time::Instant;

use super::bell::Bell;
use super::sync::Lock;

/// One thread at a time waits. It may return early.
pub(crate) enum Alarm {
    #[cfg(all(target_os = "linux", feature = "__reactor", not(loom), not(miri)))]
    Kernel(kernel::Alarm),
    Portable {
        bell: Bell,
        deadline: Lock<Option<Instant>>,
    },
}

impl Alarm {
    pub(crate) fn new() -> Self {
        #[cfg(all(target_os = "linux", feature = "__reactor", not(loom), not(miri)))]
        if let Some(alarm) = kernel::Alarm::new() {
            return Self::Kernel(alarm);
        }
        Self::Portable { bell: Bell::default(), deadline: Lock::default() }
    }

    /// Replaces the deadline. A new one is never earlier than the one that it replaces.
    pub(crate) fn set(&self, new: Option<Instant>) {
        match self {
            #[cfg(all(target_os = "linux", feature = "__reactor", not(loom), not(miri)))]
            Self::Kernel(alarm) => alarm.set(new),
            Self::Portable { bell, deadline } => {
                let old = deadline.with(|deadline| std::mem::replace(deadline, new));
                if old.is_none() && new.is_some() {
                    bell.ring();
                }
            }
        }
    }

    pub(crate) fn wait(&self) {
        match self {
            #[cfg(all(target_os = "linux", feature = "__reactor", not(loom), not(miri)))]
            Self::Kernel(alarm) => alarm.wait(),
            Self::Portable { bell, deadline } => {
                bell.wait(deadline.with(|deadline| *deadline));
            }
        }
    }

    /// Ends the current wait, or else the next one.
    pub(crate) fn ring(&self) {
        match self {
            #[cfg(all(target_os = "linux", feature = "__reactor", not(loom), not(miri)))]
            Self::Kernel(alarm) => alarm.ring(),
            Self::Portable { bell, .. } => bell.ring(),
        }
    }
}

#[cfg(all(target_os = "linux", feature = "__reactor", not(loom), not(miri)))]
#[allow(unsafe_code)]
mod kernel {
    use std::fs::File;
    use std::io::Write;
    use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
    use std::time::{Duration, Instant};
    use std::{mem, ptr};

    /// A timerfd and an eventfd in an epoll set. Both are edge-triggered, so neither is ever read.
    pub(crate) struct Alarm {
        set: OwnedFd,
        timer: OwnedFd,
        bell: File,
    }

    impl Alarm {
        pub(super) fn new() -> Option<Self> {
            // SAFETY: each call takes flags only, and returns -1 or a descriptor that is ours.
            let (set, timer, bell) = unsafe {
                let own = |fd| (fd >= 0).then(|| OwnedFd::from_raw_fd(fd));
                (
                    own(libc::epoll_create1(libc::EPOLL_CLOEXEC))?,
                    own(libc::timerfd_create(libc::CLOCK_MONOTONIC, libc::TFD_CLOEXEC))?,
                    own(libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK))?,
                )
            };
            let add = |fd: &OwnedFd| {
                let mut event =
                    libc::epoll_event { events: (libc::EPOLLIN | libc::EPOLLET) as u32, u64: 0 };
                // SAFETY: both descriptors are open, and `event` outlives the call.
                unsafe {
                    libc::epoll_ctl(
                        set.as_raw_fd(),
                        libc::EPOLL_CTL_ADD,
                        fd.as_raw_fd(),
                        &mut event,
                    ) == 0
                }
            };
            (add(&timer) && add(&bell)).then(|| Self { set, timer, bell: bell.into() })
        }

        pub(super) fn set(&self, deadline: Option<Instant>) {
            // Zero disarms the timer.
            let left = deadline.map_or(Duration::ZERO, |deadline| {
                deadline.saturating_duration_since(Instant::now()).max(Duration::from_nanos(1))
            });
            // SAFETY: the structure holds integers only.
            let mut setting: libc::itimerspec = unsafe { mem::zeroed() };
            setting.it_value.tv_sec = left.as_secs() as _;
            setting.it_value.tv_nsec = left.subsec_nanos() as _;
            // SAFETY: the descriptor is open, and `setting` outlives the call.
            unsafe { libc::timerfd_settime(self.timer.as_raw_fd(), 0, &setting, ptr::null_mut()) };
        }

        pub(super) fn wait(&self) {
            let mut events = [libc::epoll_event { events: 0, u64: 0 }; 2];
            // SAFETY: the descriptor is open, and there is room for two events.
            unsafe { libc::epoll_wait(self.set.as_raw_fd(), events.as_mut_ptr(), 2, -1) };
        }

        pub(super) fn ring(&self) {
            // It fails only after 2^64 rings.
            let _ = (&self.bell).write(&1u64.to_ne_bytes());
        }
    }
}
