//! Systems on which any call may wait for a disk or a server. The interface is that of `linux/`.

use std::fs::{File, Metadata};
use std::io;
use std::path::Path;

use super::{Cached, FileId, Links};
use crate::sys::io::ReadBuf;

pub(crate) fn locate(file: &File) -> (Option<FileId>, Mount) {
    (super::id::id_of(file), Mount)
}

pub(crate) fn may_read_cached(_: &File) -> bool {
    false
}

pub(crate) fn read_cached(_: &File, _: &mut ReadBuf<'_>, _: usize) -> Cached {
    Cached::Refused
}

pub(crate) fn look_up(_: &Path, _: Links) -> Option<io::Result<Found>> {
    None
}

#[derive(Clone, Copy)]
pub(crate) struct Mount;

impl Mount {
    pub(crate) fn is_local(self) -> Option<bool> {
        Some(false)
    }

    pub(crate) fn learn(self, _: &File) {}
}

pub(crate) enum Found {}

impl Found {
    pub(crate) fn id(&self) -> Option<FileId> {
        match *self {}
    }

    pub(crate) fn len(&self) -> u64 {
        match *self {}
    }

    pub(crate) fn mount(&self) -> Mount {
        match *self {}
    }

    pub(crate) fn learn_mount(self) {}

    pub(crate) fn metadata(&self) -> Option<Metadata> {
        match *self {}
    }

    pub(crate) fn open(self) -> Option<File> {
        match self {}
    }
}
