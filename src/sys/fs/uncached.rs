//! Systems on which any call may wait for a disk or a server. The interface is that of `linux/`.

use std::fs::File;
use std::path::Path;

use super::{Links, Lookup};

pub(crate) fn can_prove() -> bool {
    false
}

pub(crate) fn look_up(_: &Path, _: Links) -> Lookup {
    Lookup::MayWait
}

pub(crate) fn learn_mount_at(_: &Path, _: Links) {}

pub(crate) enum Local {}

impl Local {
    pub(crate) fn of(_: &File) -> Option<Self> {
        None
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        match *self {}
    }

    pub(crate) fn read_cached(&self, _: &File, _: bool, _: &mut Vec<u8>, _: usize) -> bool {
        match *self {}
    }
}
