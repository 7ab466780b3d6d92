//! The twin of `mod.rs` on the other systems.

use std::io;

pub(crate) fn number(_name: &str) -> Option<i32> {
    Some(0)
}

pub(crate) fn take() -> bool {
    false
}

pub(crate) fn listen(_signal: i32) -> io::Result<()> {
    Err(io::Error::other("it needs Linux, Android, macOS or a BSD"))
}
