//! An alarm on a single timerfd, which serves for the interrupts too.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};

use crate::sys::check;
use crate::sys::poll::timerfd::{create, expire_after};

/// `_IOW('T', 0, u64)`: has a timerfd count as expired, and leaves its deadline as it is.
const TFD_IOC_SET_TICKS: libc::Ioctl = libc::_IOW::<u64>(b'T' as u32, 0);

pub(super) struct Alarm {
    timer: File,
    /// Setting a deadline erases an expiry that has not been read, so an interrupt is kept here too.
    interrupted: AtomicBool,
}

impl Alarm {
    /// Fails if the kernel or a sandbox refuses any of the calls that are needed later.
    pub(super) fn new() -> io::Result<Self> {
        let alarm = Self { timer: create()?.into(), interrupted: AtomicBool::new(false) };
        alarm.expire()?;
        expire_after(&alarm.timer, Duration::ZERO)?;
        Ok(alarm)
    }

    pub(super) fn set(&self, deadline: Option<Instant>) {
        let left = |at: Instant| (at - Instant::now()).max(Duration::from_nanos(1));
        _ = expire_after(&self.timer, deadline.map_or(Duration::ZERO, left));
        if self.interrupted.load(SeqCst) {
            _ = self.expire();
        }
    }

    pub(super) fn wait(&self) {
        _ = (&self.timer).read(&mut [0; 8]);
        self.interrupted.swap(false, SeqCst);
    }

    pub(super) fn interrupt(&self) {
        self.interrupted.store(true, SeqCst);
        _ = self.expire();
    }

    fn expire(&self) -> io::Result<libc::c_int> {
        // SAFETY: the request reads one `u64`, which outlives the call.
        check(unsafe { libc::ioctl(self.timer.as_raw_fd(), TFD_IOC_SET_TICKS, &1_u64) })
    }
}
