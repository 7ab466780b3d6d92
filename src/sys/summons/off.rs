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

#[derive(Clone, Copy)]
pub(crate) struct Mask;

impl Mask {
    pub(crate) fn block_all() -> Self {
        Self
    }

    pub(crate) fn set(&self) {}
}
