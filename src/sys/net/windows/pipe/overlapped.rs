//! Overlapped operations on a pipe, which complete on the system's thread pool.
//!
//! 1. An operation's memory, its buffer included, belongs to the system from [`Handle::start`] until
//!    the completion arrives. Cancelling it or closing the handle only hastens that.
//! 2. Each call that does not fail at once posts exactly one completion, even if it succeeds at once.
//! 3. Only this module starts overlapped operations on a [`Handle`].

#![allow(unsafe_code)]

use std::os::windows::io::{AsHandle, AsRawHandle, BorrowedHandle, OwnedHandle};
use std::sync::Arc;
use std::{io, ptr};

use windows_sys::Win32::Foundation::{
    ERROR_IO_PENDING, ERROR_MORE_DATA, GetLastError, NO_ERROR, RtlNtStatusToDosError,
};
use windows_sys::Win32::Storage::FileSystem::{ReadFile, WriteFile};
use windows_sys::Win32::System::IO::{BindIoCompletionCallback, CancelIoEx, OVERLAPPED};
use windows_sys::Win32::System::Pipes::ConnectNamedPipe;

use super::check;
use crate::sys::panic::contain;

/// A pipe handle that is bound to the system's thread pool.
///
/// That binding also keeps an operation going after the thread that started it has ended.
#[derive(Debug)]
pub(crate) struct Handle(OwnedHandle);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Call {
    Connect,
    /// Fills the buffer's capacity, from its start.
    Read,
    /// Sends the buffer's contents.
    Write,
}

/// Names an operation. No other takes the name before the completion of this one has been handled.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Ticket(usize);

pub(crate) enum Started {
    /// It succeeded at once. A completion still follows.
    Done(Ticket),
    Pending(Ticket),
}

/// Hears of completions, on a thread of the system's.
pub(crate) trait Observer: Send + Sync {
    /// The outcome is the operation's buffer, which after a read holds what arrived.
    fn completed(&self, ticket: Ticket, outcome: io::Result<Vec<u8>>);
}

#[repr(C)]
struct Operation {
    /// First, so that its address is the operation's.
    overlapped: OVERLAPPED,
    call: Call,
    buffer: Vec<u8>,
    observer: Arc<dyn Observer>,
}

impl Handle {
    /// # Safety
    ///
    /// `handle` is open for overlapped I/O, with the default completion modes, and nothing else
    /// will start an operation on it that posts a completion.
    pub(crate) unsafe fn bind(handle: OwnedHandle) -> io::Result<Self> {
        // SAFETY: the handle is open, and the callback gets only our operations.
        check(unsafe { BindIoCompletionCallback(handle.as_raw_handle(), Some(complete), 0) })?;
        Ok(Self(handle))
    }

    pub(crate) fn start(
        &self,
        call: Call,
        mut buffer: Vec<u8>,
        observer: Arc<dyn Observer>,
    ) -> io::Result<Started> {
        let length = if call == Call::Read { buffer.capacity() } else { buffer.len() };
        let length = u32::try_from(length).map_err(|_| io::ErrorKind::InvalidInput)?;
        let (handle, bytes) = (self.0.as_raw_handle(), buffer.as_mut_ptr());
        // SAFETY: all zeros is the documented start of an `OVERLAPPED`.
        let overlapped = unsafe { std::mem::zeroed() };
        let operation = Box::into_raw(Box::new(Operation { overlapped, call, buffer, observer }));

        // SAFETY: the handle is open, and `bytes` is valid for `length`. Both it and `operation`
        // stay in place, untouched by us, until the completion (rule 1).
        let code = unsafe {
            let succeeded = match call {
                Call::Connect => ConnectNamedPipe(handle, operation.cast()),
                Call::Read => ReadFile(handle, bytes, length, ptr::null_mut(), operation.cast()),
                Call::Write => WriteFile(handle, bytes, length, ptr::null_mut(), operation.cast()),
            };
            if succeeded == 0 { GetLastError() } else { NO_ERROR }
        };
        let ticket = Ticket(operation.addr());
        match code {
            NO_ERROR | ERROR_MORE_DATA => Ok(Started::Done(ticket)),
            ERROR_IO_PENDING => Ok(Started::Pending(ticket)),
            _ => {
                // SAFETY: a call that fails at once posts no completion, so the box is still ours.
                drop(unsafe { Box::from_raw(operation) });
                Err(io::Error::from_raw_os_error(code as i32))
            }
        }
    }

    /// Ends an operation early, if it has not ended already.
    pub(crate) fn cancel(&self, ticket: Ticket) {
        // SAFETY: the handle is open. The system only compares the address, and does not follow it.
        unsafe { CancelIoEx(self.0.as_raw_handle(), ptr::without_provenance(ticket.0)) };
    }
}

impl AsHandle for Handle {
    fn as_handle(&self) -> BorrowedHandle<'_> {
        self.0.as_handle()
    }
}

unsafe extern "system" fn complete(_: u32, _: u32, overlapped: *mut OVERLAPPED) {
    let ticket = Ticket(overlapped.addr());
    // SAFETY: this is the box from `start` (rule 3), and its one completion (rule 2).
    let mut operation = unsafe { Box::from_raw(overlapped.cast::<Operation>()) };
    let mut buffer = std::mem::take(&mut operation.buffer);
    let count = operation.overlapped.InternalHigh;

    // The first argument is a status on some systems and an error code on others. This is neither
    // in doubt nor tied to the handle, which may be closed by now.
    // SAFETY: the call takes no pointer.
    let outcome = match unsafe { RtlNtStatusToDosError(operation.overlapped.Internal as i32) } {
        // The rest of a message that is longer than the buffer comes with the next read.
        NO_ERROR | ERROR_MORE_DATA if operation.call == Call::Read => {
            // SAFETY: the system wrote `count` bytes, within the capacity that it was given.
            unsafe { buffer.set_len(count) };
            Ok(buffer)
        }
        NO_ERROR if count < buffer.len() => Err(io::ErrorKind::WriteZero.into()),
        NO_ERROR => Ok(buffer),
        code => Err(io::Error::from_raw_os_error(code as i32)),
    };
    // The observer runs wakers, and a panic must not unwind into the system.
    contain(move || operation.observer.completed(ticket, outcome));
}
