//! Making a pipe on Unix.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::FromRawFd;

use super::check;

/// Keeps the `atomic` items where a descriptor gets its flags from the call that makes it, and the
/// `stepwise` ones elsewhere.
macro_rules! by_flag_support {
    (atomic { $($atomic:item)* } stepwise { $($stepwise:item)* }) => {
        $crate::sys::pipe::by_flag_support! {
            @any(
                target_os = "android",
                target_os = "dragonfly",
                target_os = "freebsd",
                target_os = "fuchsia",
                target_os = "illumos",
                target_os = "linux",
                target_os = "netbsd",
                target_os = "openbsd",
            ) { $($atomic)* } { $($stepwise)* }
        }
    };
    (@$systems:meta { $($atomic:item)* } { $($stepwise:item)* }) => {
        $(#[cfg($systems)] $atomic)*
        $(#[cfg(not($systems))] $stepwise)*
    };
}
pub(super) use by_flag_support;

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
                // SAFETY: likewise for `F_SETFL`. A new pipe has no other flag to keep.
                check(unsafe { libc::fcntl(fd, libc::F_SETFL, libc::O_NONBLOCK) })?;
            }
            Ok(ends)
        }
    }
}
