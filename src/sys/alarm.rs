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
    Kernel(super::poll::epoll::Backend),
    Portable {
        bell: Bell,
        deadline: Lock<Option<Instant>>,
    },
}

impl Alarm {
    pub(crate) fn new() -> Self {
        #[cfg(all(target_os = "linux", feature = "__reactor", not(loom), not(miri)))]
        if let Ok(alarm) = super::poll::epoll::Backend::new() {
            return Self::Kernel(alarm);
        }
        Self::Portable { bell: Bell::default(), deadline: Lock::default() }
    }

    /// Replaces the deadline. A new one is never earlier than the one that it replaces.
    pub(crate) fn set(&self, new: Option<Instant>) {
        match self {
            #[cfg(all(target_os = "linux", feature = "__reactor", not(loom), not(miri)))]
            Self::Kernel(alarm) => {
                use std::time::Duration;
                let left = |at: Instant| (at - Instant::now()).max(Duration::from_nanos(1));
                let _ = alarm.set_timer(new.map_or(Duration::ZERO, left));
            }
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
            Self::Kernel(alarm) => drop(alarm.sleep()),
            Self::Portable { bell, deadline } => {
                bell.wait(deadline.with(|deadline| *deadline));
            }
        }
    }

    /// Ends the current wait, or else the next one.
    pub(crate) fn ring(&self) {
        match self {
            #[cfg(all(target_os = "linux", feature = "__reactor", not(loom), not(miri)))]
            Self::Kernel(alarm) => drop(alarm.wake()),
            Self::Portable { bell, .. } => bell.ring(),
        }
    }
}
