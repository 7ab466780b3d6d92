//! Writing our own messages to stderr.

#![allow(unsafe_code)]

use std::io::Write;

/// Writes `text` in one piece. A closed stderr is no reason to disturb the program.
///
/// On Unix this goes around std's lock. A stuck worker may be holding that, and a child of `fork`
/// would inherit it locked from a thread of ours.
pub(crate) fn print(text: &str) {
    // SAFETY: anybody may use a standard descriptor, and this file never closes it.
    #[cfg(unix)]
    let mut stderr = std::mem::ManuallyDrop::new(unsafe {
        <std::fs::File as std::os::fd::FromRawFd>::from_raw_fd(2)
    });
    #[cfg(not(unix))]
    let mut stderr = std::io::stderr();
    _ = stderr.write_all(text.as_bytes());
}
