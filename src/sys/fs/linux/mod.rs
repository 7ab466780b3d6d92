//! What Linux can do with a file from its caches, without waiting for a disk or a server.
//!
//! An older kernel or a sandbox may refuse any of these calls. The caller then takes the usual way.

#![allow(unsafe_code)]

mod mount;
mod open;
mod read;
mod status;

use std::fs::File;

pub(crate) use self::mount::Mount;
pub(crate) use self::open::{Found, look_up};
pub(crate) use self::read::{may_read_cached, read_cached};
use self::status::Status;
use super::FileId;

/// The identity of `file` if it is a regular one, and the mount that it is on.
pub(crate) fn locate(file: &File) -> (Option<FileId>, Mount) {
    match Status::of(file) {
        Some(status) => (status.id, status.mount),
        None => (super::id::id_of(file), Mount::UNNAMED),
    }
}
