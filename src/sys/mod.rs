//! The platform, behind one interface.

#[cfg(all(unix, feature = "__reactor"))]
pub(crate) mod descriptor;
#[cfg(feature = "test-util")]
pub(crate) mod failure;
#[cfg(any(
    feature = "fs",
    feature = "io-std",
    all(feature = "portable", feature = "std"),
    all(feature = "process", windows)
))]
pub(crate) mod fs;
#[cfg(any(feature = "io-std", feature = "net", feature = "process"))]
pub(crate) mod handle;
pub(crate) mod io;
#[cfg(feature = "net")]
pub(crate) mod net;
#[cfg_attr(not(feature = "__engine"), allow(dead_code))]
pub(crate) mod panic;
#[cfg(all(unix, feature = "__reactor"))]
mod pipe;
#[cfg(feature = "__reactor")]
pub(crate) mod poll;
#[cfg(feature = "process")]
pub(crate) mod process;
pub(crate) mod relay;
#[cfg(feature = "signal")]
pub(crate) mod signal;
#[cfg(feature = "io-std")]
pub(crate) mod stdio;
#[cfg_attr(not(feature = "__engine"), allow(dead_code))]
pub(crate) mod sync;
#[cfg(feature = "process")]
pub(crate) mod thread;
#[cfg(feature = "__engine")]
pub(crate) mod time;
#[cfg(any(feature = "fs", all(feature = "portable", feature = "std")))]
pub(crate) mod uring;

#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod alarm;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod exit;
#[cfg(feature = "std")]
pub(crate) mod local;
#[cfg_attr(not(feature = "portable"), allow(dead_code))]
pub(crate) mod once;
#[cfg(feature = "std")]
pub(crate) mod parker;
#[cfg(all(feature = "std", feature = "__engine"))]
#[allow(dead_code, reason = "each feature uses a part of it")]
pub(crate) mod per_process;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod roster;
#[cfg(all(feature = "std", feature = "__engine"))]
#[cfg_attr(not(all(feature = "watchdog-stacks", target_os = "linux")), path = "stack/off.rs")]
pub(crate) mod stack;
#[cfg(feature = "std")]
pub(crate) mod stderr;
#[cfg(all(feature = "std", feature = "__engine"))]
#[cfg_attr(
    not(any(
        target_vendor = "apple",
        target_os = "android",
        target_os = "dragonfly",
        target_os = "freebsd",
        target_os = "linux",
        target_os = "netbsd",
        target_os = "openbsd"
    )),
    path = "summons/off.rs"
)]
pub(crate) mod summons;
#[cfg(all(feature = "std", feature = "__engine"))]
pub(crate) mod thread_id;
#[cfg(feature = "std")]
#[cfg_attr(not(feature = "__engine"), allow(dead_code))]
pub(crate) mod wait_word;

/// The result of a system call that fails with -1.
#[cfg(all(unix, feature = "__reactor"))]
#[inline]
fn check(status: libc::c_int) -> std::io::Result<libc::c_int> {
    if status == -1 { Err(std::io::Error::last_os_error()) } else { Ok(status) }
}
