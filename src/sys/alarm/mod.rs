//! A parker with a deadline that other threads can move.
//!
//! With a timerfd, moving or clearing the deadline does not wake the thread that waits. So an alarm
//! that is put off in time, again and again, costs no wake-up at all.

use std::time::Instant;

use super::parker::Parker;
use super::sync::Lock;

#[cfg(all(target_os = "linux", feature = "__reactor", not(loom)))]
mod timerfd;

/// One thread at a time waits. It may return early.
pub(crate) struct Alarm {
    #[cfg(all(target_os = "linux", feature = "__reactor", not(loom)))]
    kernel: Option<timerfd::Alarm>,
    parker: Parker,
    deadline: Lock<Option<Instant>>,
}

/// Returns from the method with the result of the kernel's alarm, if there is one.
macro_rules! prefer_kernel {
    ($alarm:ident.$($call:tt)*) => {
        #[cfg(all(target_os = "linux", feature = "__reactor", not(loom)))]
        if let Some(kernel) = &$alarm.kernel {
            return kernel.$($call)*;
        }
    };
}

impl Alarm {
    /// An alarm that takes one descriptor if it may, and if the system has a use for it.
    pub(crate) fn new(_may_take_descriptor: bool) -> Self {
        Self {
            #[cfg(all(target_os = "linux", feature = "__reactor", not(loom)))]
            kernel: _may_take_descriptor.then(timerfd::Alarm::new).and_then(Result::ok),
            parker: Parker::default(),
            deadline: Lock::default(),
        }
    }

    /// Replaces the deadline. A new one is never earlier than the one that it replaces.
    pub(crate) fn set(&self, new: Option<Instant>) {
        prefer_kernel!(self.set(new));
        let old = self.deadline.with(|deadline| std::mem::replace(deadline, new));
        if old.is_none() && new.is_some() {
            self.parker.unpark();
        }
    }

    pub(crate) fn wait(&self) {
        prefer_kernel!(self.wait());
        self.parker.park(self.deadline.with(|deadline| *deadline));
    }

    /// Ends the current wait, or else the next one.
    pub(crate) fn interrupt(&self) {
        prefer_kernel!(self.interrupt());
        self.parker.unpark();
    }
}
