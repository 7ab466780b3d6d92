//! The system calls behind `net::unix::pipe`.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, FromRawFd};

use super::{by_flag_support, check};
use crate::sys::descriptor::status_flags;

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
                let fd = std::os::fd::AsRawFd::as_raw_fd(end);
                // SAFETY: the descriptor is open, and `F_SETFD` takes an integer.
                check(unsafe { libc::fcntl(fd, libc::F_SETFD, libc::FD_CLOEXEC) })?;
                crate::sys::descriptor::set_nonblocking(end.as_fd(), true)?;
            }
            Ok(ends)
        }
    }
}

/// What one end of a pipe does.
#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    Write,
}

/// Fails unless `file` was opened for `access`.
pub(crate) fn require_access(file: &File, access: Access) -> io::Result<()> {
    let (mode, complaint) = match access {
        Access::Read => (libc::O_RDONLY, "not in O_RDONLY or O_RDWR access mode"),
        Access::Write => (libc::O_WRONLY, "not in O_WRONLY or O_RDWR access mode"),
    };
    if ![mode, libc::O_RDWR].contains(&(status_flags(file.as_fd())? & libc::O_ACCMODE)) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, complaint));
    }
    Ok(())
}
