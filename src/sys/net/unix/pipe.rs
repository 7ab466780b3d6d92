//! The system calls behind `net::unix::pipe`.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;

use crate::sys::descriptor::status_flags;
pub(crate) use crate::sys::pipe::open;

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
