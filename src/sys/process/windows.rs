//! Children and their pipes on Windows.

#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
pub(crate) use std::os::windows::process::CommandExt;
use std::process::Child;

use windows_sys::Win32::System::Threading::{INFINITE, WaitForSingleObject};

/// An owned end of a pipe.
pub(crate) type OwnedPipe = OwnedHandle;

/// Makes a function that blocks until `child` has exited.
pub(crate) fn exit_waiter(child: &Child) -> io::Result<impl FnOnce() + Send + use<>> {
    let process = child.as_handle().try_clone_to_owned()?;
    Ok(move || {
        // SAFETY: the function owns the handle, so it stays open during the wait.
        unsafe { WaitForSingleObject(process.as_raw_handle(), INFINITE) };
    })
}
