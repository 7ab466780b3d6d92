//! Finding and opening files by the kernel's cache of names, with `RESOLVE_CACHED`.
//!
//! That flag covers the path alone. Opening a FIFO or a device may still block or have effects, and
//! opening a remote file asks its server. So a file is first found with `O_PATH`, which opens
//! nothing, and is opened only once it is known to be a regular file on a local mount.

use std::ffi::{CStr, CString};
use std::fs::{File, Metadata};
use std::io;
use std::os::fd::{AsRawFd, FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use libc::{c_int, c_long};

use super::{Mount, Status};
use crate::sys::fs::{FileId, Links};

/// Something that has been found at a path, and not opened.
pub(crate) struct Found {
    path: CString,
    handle: File,
    status: Status,
}

/// What is at `path`, or the error that nothing is. `None` if the cache cannot tell.
pub(crate) fn look_up(path: &Path, links: Links) -> Option<io::Result<Found>> {
    static REFUSED: AtomicBool = AtomicBool::new(false);
    static HAS_WORKED: AtomicBool = AtomicBool::new(false);

    if REFUSED.load(Relaxed) {
        return None;
    }
    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    let no_follow = if links == Links::Follow { 0 } else { libc::O_NOFOLLOW };
    let error = match open_cached(&path, libc::O_PATH | no_follow) {
        Ok(handle) => {
            let status = Status::of(&handle)?;
            if !HAS_WORKED.load(Relaxed) {
                HAS_WORKED.store(true, Relaxed);
            }
            return Some(Ok(Found { path, handle, status }));
        }
        Err(error) => error,
    };
    match error.raw_os_error() {
        // A sandbox may give any error for a call that it does not know.
        Some(libc::ENOENT) if HAS_WORKED.load(Relaxed) => return Some(Err(error)),
        Some(libc::ENOSYS | libc::EPERM | libc::EINVAL) => REFUSED.store(true, Relaxed),
        _ => {}
    }
    None
}

impl Found {
    /// `None` unless it is a regular file.
    pub(crate) fn id(&self) -> Option<FileId> {
        self.status.id
    }

    pub(crate) fn len(&self) -> u64 {
        self.status.len
    }

    pub(crate) fn mount(&self) -> Mount {
        self.status.mount
    }

    /// This may block.
    pub(crate) fn learn_mount(self) {
        self.mount().learn(&self.handle);
    }

    /// This may block unless the mount is local.
    pub(crate) fn metadata(&self) -> Option<Metadata> {
        self.handle.metadata().ok()
    }

    /// Opens it for reading, if it is a regular file on a local mount, and that needs no waiting.
    pub(crate) fn open(self) -> Option<File> {
        let Self { path, handle, status } = self;
        drop(handle);
        if status.id.is_none() || status.mount.is_local() != Some(true) {
            return None;
        }
        // With these flags, the call waits neither for another process to give up its lease, nor
        // for a FIFO or a terminal that has just been moved to the path.
        let flags = libc::O_RDONLY | libc::O_LARGEFILE | libc::O_NONBLOCK | libc::O_NOCTTY;
        let file = open_cached(&path, flags).ok()?;
        let is_same = Status::of(&file)?.id == status.id;
        // SAFETY: `F_SETFL` takes an integer, and `file` keeps the descriptor open.
        (is_same && unsafe { libc::fcntl(file.as_raw_fd(), libc::F_SETFL, 0) } == 0).then_some(file)
    }
}

fn open_cached(path: &CStr, flags: c_int) -> io::Result<File> {
    const RESOLVE_CACHED: u64 = 0x20;

    // The kernel's `struct open_how`: the flags, the mode of a new file, and how to resolve the path.
    let how = [(flags | libc::O_CLOEXEC) as u64, 0, RESOLVE_CACHED];
    let from = c_long::from(libc::AT_FDCWD);
    // SAFETY: the path ends with a zero, and `how` has the size that is given with it.
    let fd = unsafe {
        libc::syscall(libc::SYS_openat2, from, path.as_ptr(), &raw const how, size_of_val(&how))
    };
    if fd < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, and nothing else owns it.
    Ok(unsafe { File::from_raw_fd(fd as RawFd) })
}
