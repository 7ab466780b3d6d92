//! The system calls behind `net::unix::pipe`.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsRawFd, FromRawFd};

use libc::c_int;

use super::{by_flag_support, check};

by_flag_support! {
    atomic {
        /// Makes a non-blocking, close-on-exec pipe: the reading end, then the writing end.
        pub(crate) fn open() -> io::Result<[File; 2]> {
            let mut ends = [0; 2];
            // SAFETY: `ends` has room for the two descriptors.
            check(unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_NONBLOCK | libc::O_CLOEXEC) })?;
            // SAFETY: they are new, so nothing else owns them.
            Ok(ends.map(|end| unsafe { File::from_raw_fd(end) }))
        }
    }
    stepwise {
        /// Makes a non-blocking, close-on-exec pipe: the reading end, then the writing end.
        pub(crate) fn open() -> io::Result<[File; 2]> {
            let mut ends = [0; 2];
            // SAFETY: `ends` has room for the two descriptors.
            check(unsafe { libc::pipe(ends.as_mut_ptr()) })?;
            // SAFETY: they are new, so nothing else owns them.
            let ends = ends.map(|end| unsafe { File::from_raw_fd(end) });
            for end in &ends {
                // SAFETY: the descriptor is open, and `F_SETFD` takes an integer.
                check(unsafe { libc::fcntl(end.as_raw_fd(), libc::F_SETFD, libc::FD_CLOEXEC) })?;
                set_status_flags(end, libc::O_NONBLOCK)?;
            }
            Ok(ends)
        }
    }
}

/// Returns the access mode and flags such as `O_NONBLOCK`.
pub(crate) fn status_flags(file: &File) -> io::Result<c_int> {
    // SAFETY: the descriptor is open, and `F_GETFL` takes no argument.
    check(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_GETFL) })
}

pub(crate) fn set_status_flags(file: &File, flags: c_int) -> io::Result<()> {
    // SAFETY: the descriptor is open, and `F_SETFL` takes an integer.
    check(unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFL, flags) }).map(drop)
}

/// Reads into memory that may be uninitialised.
#[cfg(feature = "io-util")]
pub(crate) fn read(file: &File, space: &mut [std::mem::MaybeUninit<u8>]) -> io::Result<usize> {
    // macOS refuses a longer request.
    let length = space.len().min(c_int::MAX as usize - 1);
    // SAFETY: `space` is writable for `length` bytes.
    let count = unsafe { libc::read(file.as_raw_fd(), space.as_mut_ptr().cast(), length) };
    usize::try_from(count).map_err(|_| io::Error::last_os_error())
}
