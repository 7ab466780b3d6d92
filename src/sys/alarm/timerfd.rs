//! An alarm on a single timerfd, which serves for the interrupts too.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::{Duration, Instant};
use std::{mem, ptr};

use crate::sys::check;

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
        // SAFETY: the call takes no pointer, and returns a new descriptor or -1.
        let timer = unsafe {
            let flags = libc::TFD_CLOEXEC;
            File::from_raw_fd(check(libc::timerfd_create(libc::CLOCK_MONOTONIC, flags))?)
        };
        let alarm = Self { timer, interrupted: AtomicBool::new(false) };
        alarm.expire()?;
        alarm.expire_after(Duration::ZERO)?;
        Ok(alarm)
    }

    pub(super) fn set(&self, deadline: Option<Instant>) {
        let left = |at: Instant| (at - Instant::now()).max(Duration::from_nanos(1));
        _ = self.expire_after(deadline.map_or(Duration::ZERO, left));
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

    /// Zero stands for never.
    fn expire_after(&self, left: Duration) -> io::Result<libc::c_int> {
        // SAFETY: the structure holds only numbers, for which zero is a value.
        let mut time: libc::itimerspec = unsafe { mem::zeroed() };
        time.it_value.tv_sec = left.as_secs() as _;
        time.it_value.tv_nsec = left.subsec_nanos() as _;
        // SAFETY: `time` outlives the call, and the old value is not asked for.
        check(unsafe { libc::timerfd_settime(self.timer.as_raw_fd(), 0, &time, ptr::null_mut()) })
    }
}
