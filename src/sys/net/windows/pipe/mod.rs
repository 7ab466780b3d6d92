//! The system calls behind `net::windows::named_pipe`.

#![allow(unsafe_code)]

mod overlapped;

use std::ffi::{OsStr, c_void};
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{AsHandle, AsRawHandle, FromRawHandle, OwnedHandle};
use std::{io, ptr};

pub(crate) use overlapped::{Call, Handle, Observer, Started, Ticket};
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::Win32::Storage::FileSystem::{CreateFileW, FILE_FLAG_OVERLAPPED, OPEN_EXISTING};
use windows_sys::Win32::System::Pipes::{
    CreateNamedPipeW, DisconnectNamedPipe, GetNamedPipeInfo, SetNamedPipeHandleState,
};

/// What the system is told of a new pipe, and tells of an open one.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shape {
    /// `PIPE_TYPE_MESSAGE` and its kin.
    pub(crate) flags: u32,
    pub(crate) max_instances: u32,
    pub(crate) out_buffer_size: u32,
    pub(crate) in_buffer_size: u32,
}

impl Handle {
    /// Creates an instance of the pipe `name`.
    ///
    /// # Safety
    ///
    /// `security` is null, or points to a valid `SECURITY_ATTRIBUTES`.
    pub(crate) unsafe fn create(
        name: &OsStr,
        open_mode: u32,
        shape: Shape,
        security: *mut c_void,
    ) -> io::Result<Self> {
        let name = wide(name)?;
        // SAFETY: `name` ends with a NUL, and the caller vouches for `security`. The handle is new
        // and overlapped.
        unsafe {
            Self::adopt(CreateNamedPipeW(
                name.as_ptr(),
                open_mode | FILE_FLAG_OVERLAPPED,
                shape.flags,
                shape.max_instances,
                shape.out_buffer_size,
                shape.in_buffer_size,
                0,
                security.cast(),
            ))
        }
    }

    /// Connects to a free instance of the pipe `name`.
    ///
    /// # Safety
    ///
    /// As for [`create`](Self::create).
    pub(crate) unsafe fn open(
        name: &OsStr,
        access: u32,
        flags: u32,
        security: *mut c_void,
    ) -> io::Result<Self> {
        let name = wide(name)?;
        // SAFETY: as in `create`.
        unsafe {
            Self::adopt(CreateFileW(
                name.as_ptr(),
                access,
                0,
                security.cast(),
                OPEN_EXISTING,
                flags | FILE_FLAG_OVERLAPPED,
                ptr::null_mut(),
            ))
        }
    }

    /// # Safety
    ///
    /// `raw` is what a call has just returned: its failure, or a new overlapped handle.
    unsafe fn adopt(raw: HANDLE) -> io::Result<Self> {
        if raw == INVALID_HANDLE_VALUE {
            return Err(io::Error::last_os_error());
        }
        // SAFETY: the handle is new, so nothing else owns or uses it.
        unsafe { Self::bind(OwnedHandle::from_raw_handle(raw)) }
    }

    pub(crate) fn set_read_mode(&self, mode: u32) -> io::Result<()> {
        // SAFETY: the handle is open, and each pointer is to a live integer or null.
        check(unsafe { SetNamedPipeHandleState(self.raw(), &mode, ptr::null(), ptr::null()) })
    }

    pub(crate) fn shape(&self) -> io::Result<Shape> {
        let mut shape = Shape::default();
        // SAFETY: the handle is open, and each pointer is to a live integer.
        check(unsafe {
            GetNamedPipeInfo(
                self.raw(),
                &mut shape.flags,
                &mut shape.out_buffer_size,
                &mut shape.in_buffer_size,
                &mut shape.max_instances,
            )
        })?;
        Ok(shape)
    }

    pub(crate) fn disconnect(&self) -> io::Result<()> {
        // SAFETY: the handle is open.
        check(unsafe { DisconnectNamedPipe(self.raw()) })
    }

    fn raw(&self) -> HANDLE {
        self.as_handle().as_raw_handle()
    }
}

fn wide(name: &OsStr) -> io::Result<Vec<u16>> {
    // The system would cut the name there, and reach another pipe.
    if name.encode_wide().any(|unit| unit == 0) {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "the pipe's name contains a NUL"));
    }
    Ok(name.encode_wide().chain([0]).collect())
}

/// Turns the zero of a failed system call into its error.
fn check(succeeded: i32) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}
