//! Whether a path is in the kernel's cache of names, and leads to a local file system.
//!
//! This is only the proof. The call itself goes through std, so that it means what it does there.

use std::ffi::CString;
use std::fs::File;
use std::os::fd::{FromRawFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use libc::c_long;

use super::{describes_at_once, mount};
use crate::sys::fs::{Links, Lookup};

pub(crate) fn look_up(path: &Path, links: Links) -> Lookup {
    let Some(found) = find_cached(path, links) else { return Lookup::MayWait };
    match mount::known(&found) {
        Some(mount) if describes_at_once(mount, &found) => Lookup::Cached,
        Some(_) => Lookup::MayWait,
        None => Lookup::NewMount,
    }
}

/// This may block.
pub(crate) fn learn_mount_at(path: &Path, links: Links) {
    if let Some(found) = find_cached(path, links) {
        mount::learn(&found);
    }
}

/// Finds what is at `path` with `O_PATH`, which opens nothing, breaks no lease and drops no lock.
fn find_cached(path: &Path, links: Links) -> Option<File> {
    const RESOLVE_CACHED: u64 = 0x20;

    let path = CString::new(path.as_os_str().as_bytes()).ok()?;
    let no_follow = if links == Links::Follow { 0 } else { libc::O_NOFOLLOW };
    // The kernel's `struct open_how`: the flags, the mode of a new file, and how to resolve the path.
    let how = [(libc::O_PATH | libc::O_CLOEXEC | no_follow) as u64, 0, RESOLVE_CACHED];
    let from = c_long::from(libc::AT_FDCWD);
    // SAFETY: the path ends with a zero, and `how` has the size that is given with it.
    let fd = unsafe {
        libc::syscall(libc::SYS_openat2, from, path.as_ptr(), &raw const how, size_of_val(&how))
    };
    // SAFETY: the descriptor is new, and nothing else owns it.
    (fd >= 0).then(|| unsafe { File::from_raw_fd(fd as RawFd) })
}
