//! A file's identity on Windows: its volume's serial number and its index there.

#![allow(unsafe_code)]

use std::fs::File;
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, Prefix};

use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_TYPE_DISK, GetFileInformationByHandle, GetFileType,
};

use super::FileId;

pub(crate) fn id_of(file: &File) -> Option<FileId> {
    let handle = file.as_raw_handle();
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: `file` keeps the handle open, and `about` is valid for writes.
    let known = unsafe {
        GetFileType(handle) == FILE_TYPE_DISK && GetFileInformationByHandle(handle, &mut about) != 0
    };
    known.then(|| FileId {
        volume: about.dwVolumeSerialNumber.into(),
        index: (u64::from(about.nFileIndexHigh) << 32) | u64::from(about.nFileIndexLow),
    })
}

pub(crate) fn id_at(path: &Path) -> Option<FileId> {
    // Opening a named pipe, even for no access, would use up its server's instance.
    if is_device(&std::path::absolute(path).ok()?) {
        return None;
    }
    id_of(&File::options().access_mode(0).open(path).ok()?)
}

/// Whether `file` has no cursor, as a pipe, a socket or a terminal has none.
pub(crate) fn is_stream(file: &File) -> bool {
    // SAFETY: `file` keeps the handle open.
    unsafe { GetFileType(file.as_raw_handle()) != FILE_TYPE_DISK }
}

fn is_device(path: &Path) -> bool {
    let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
    match prefix.kind() {
        Prefix::DeviceNS(_) => true,
        Prefix::Verbatim(name) | Prefix::UNC(_, name) | Prefix::VerbatimUNC(_, name) => {
            name.eq_ignore_ascii_case("pipe")
        }
        Prefix::Disk(_) | Prefix::VerbatimDisk(_) => false,
    }
}
