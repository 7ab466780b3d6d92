//! Children and their pipes on Unix.

#![allow(unsafe_code)]

use std::os::fd::OwnedFd;
pub(crate) use std::os::unix::process::CommandExt;
use std::process::Child;
use std::time::Duration;
use std::{io, mem, thread};

/// An owned end of a pipe.
pub(crate) type OwnedPipe = OwnedFd;

/// A descriptor that becomes readable when `child`, which has not been reaped, exits. `None` before
/// Linux 5.3, in a sandbox that forbids it, and when descriptors have run out.
#[cfg(target_os = "linux")]
pub(crate) fn exit_descriptor(child: &Child) -> Option<OwnedFd> {
    use std::os::fd::{FromRawFd, RawFd};

    const NO_FLAGS: libc::c_long = 0;
    // SAFETY: the call takes no pointers. The descriptor that it makes is close-on-exec.
    let fd = unsafe { libc::syscall(libc::SYS_pidfd_open, child.id() as libc::c_long, NO_FLAGS) };
    // SAFETY: the descriptor is new, so nothing else owns it.
    (fd >= 0).then(|| unsafe { OwnedFd::from_raw_fd(fd as RawFd) })
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn exit_descriptor(_: &Child) -> Option<OwnedFd> {
    None
}

/// Makes a function that blocks until `child` has exited or is gone. Unlike a handler for
/// `SIGCHLD`, it changes nothing for the rest of the process.
pub(crate) fn exit_waiter(child: &Child) -> io::Result<impl FnOnce() + Send + use<>> {
    let id = child.id() as libc::id_t;
    Ok(move || {
        loop {
            match wait_without_reaping(id) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                // macOS reports a stopped child unasked, and again at once.
                Ok(libc::CLD_STOPPED) => thread::sleep(Duration::from_millis(100)),
                _ => return,
            }
        }
    })
}

/// Returns the `CLD_*` code for what happened to the child.
fn wait_without_reaping(id: libc::id_t) -> io::Result<libc::c_int> {
    // SAFETY: zero is valid for each field of `siginfo_t`.
    let mut info: libc::siginfo_t = unsafe { mem::zeroed() };
    // SAFETY: `info` is valid for writes.
    match unsafe { libc::waitid(libc::P_PID, id, &mut info, libc::WEXITED | libc::WNOWAIT) } {
        0 => Ok(info.si_code),
        _ => Err(io::Error::last_os_error()),
    }
}
