//! Blocking reads and writes of the standard streams, in step with std's own handles.
//!
//! With `waits`, a call blocks even if the stream was inherited as non-blocking.

#![allow(unsafe_code)]

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(not(unix), path = "other.rs")]
mod platform;

use std::io::{self, Read};

pub(crate) use self::platform::{with_stderr, with_stdout};
use super::fs::Source;

pub(crate) struct Stdin {
    pub(crate) waits: bool,
}

impl Read for Stdin {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        platform::with_stdin(self.waits, |stdin| stdin.read(buf))
    }
}

// SAFETY: std copies from a buffer of its own or hands this one to the system, and gives the count.
unsafe impl Source for Stdin {}
