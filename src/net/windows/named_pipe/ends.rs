#![allow(unsafe_code)]

use std::io;
use std::os::windows::io::{FromRawHandle, OwnedHandle, RawHandle};

use super::PipeInfo;
use super::pipe::Pipe;
use crate::net::shared::{async_read, async_write, methods};
use crate::sys::handle::lend_handle;
use crate::sys::net::pipe::Handle;

/// The server's end of one instance of a named pipe, from [`ServerOptions`](super::ServerOptions).
///
/// Await [`connect`](Self::connect) before reading or writing. A server with many clients creates
/// the next instance before it hands this one off, so that the name never ceases to exist.
#[derive(Debug)]
pub struct NamedPipeServer {
    pub(super) pipe: Pipe,
}

/// The client's end of a named pipe, from [`ClientOptions`](super::ClientOptions).
#[derive(Debug)]
pub struct NamedPipeClient {
    pub(super) pipe: Pipe,
}

impl NamedPipeServer {
    /// Waits until a client has opened this instance. It returns at once if one already has.
    ///
    /// # Cancel safety
    ///
    /// Cancel safe: a client that arrives after the future is dropped is found by the next call.
    pub async fn connect(&self) -> io::Result<()> {
        self.pipe.connect().await
    }

    /// Cuts off the client, so that [`connect`](Self::connect) can take another. What either side
    /// has not read yet is lost.
    pub fn disconnect(&self) -> io::Result<()> {
        self.pipe.disconnect()
    }
}

/// What the two ends have in common.
macro_rules! end {
    ($type:ty) => {
        impl $type {
            /// Takes over the handle of a named pipe.
            ///
            /// # Safety
            ///
            /// Nothing else may own the handle. It must have been opened with
            /// `FILE_FLAG_OVERLAPPED` and have its default completion modes, and no other code may
            /// have overlapped operations on it that post to a completion port.
            pub unsafe fn from_raw_handle(handle: RawHandle) -> io::Result<Self> {
                // SAFETY: the caller promises what these two need.
                let handle = unsafe { Handle::bind(OwnedHandle::from_raw_handle(handle)) }?;
                Ok(Self { pipe: Pipe::new(handle) })
            }

            /// Asks the system about the pipe.
            pub fn info(&self) -> io::Result<PipeInfo> {
                self.pipe.handle().shape().map(PipeInfo::new)
            }

            /// A pipe cannot be closed in one direction.
            fn end_writing(&mut self) -> io::Result<()> {
                Ok(())
            }
        }

        methods! {
            $type, self => self.pipe;
            readiness: ready, readable, writable, poll_read_ready, poll_write_ready, custom_io;
            stream: try_read, try_write;
        }

        async_read!($type, self => self.pipe, poll_read);
        async_write!($type, self => self.pipe);
        lend_handle!($type, self => self.pipe.handle());
    };
}

end!(NamedPipeServer);
end!(NamedPipeClient);
