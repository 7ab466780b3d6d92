//! Systems on which any read may wait for the disk.

use std::fs::File;

use super::Cached;
use crate::sys::io::ReadBuf;

pub(crate) fn may_read_cached(_: &File) -> bool {
    false
}

pub(crate) fn read_cached(_: &File, _: &mut ReadBuf<'_>, _: usize) -> Cached {
    Cached::Refused
}
