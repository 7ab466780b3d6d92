#![allow(unsafe_code)]

use std::ffi::{OsStr, c_void};
use std::{io, ptr};

use windows_sys::Win32::Foundation::{GENERIC_READ, GENERIC_WRITE};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_INBOUND, PIPE_ACCESS_OUTBOUND,
    SECURITY_IDENTIFICATION, SECURITY_SQOS_PRESENT, WRITE_DAC, WRITE_OWNER,
};
use windows_sys::Win32::System::Pipes::{
    PIPE_READMODE_MESSAGE, PIPE_REJECT_REMOTE_CLIENTS, PIPE_TYPE_MESSAGE, PIPE_UNLIMITED_INSTANCES,
};

use super::pipe::Pipe;
use super::{NamedPipeClient, NamedPipeServer, PipeMode};
use crate::sys::net::pipe::{Handle, Shape};

/// Spelt out, since its module of `windows-sys` is slow to build.
const ACCESS_SYSTEM_SECURITY: u32 = 0x0100_0000;

fn set(bits: &mut u32, flag: u32, on: bool) {
    *bits = if on { *bits | flag } else { *bits & !flag };
}

/// Creates the instances of a named pipe.
#[derive(Clone, Debug)]
pub struct ServerOptions {
    open_mode: u32,
    /// Apart from `open_mode`, where turning it off would turn off `first_pipe_instance`.
    write_owner: bool,
    shape: Shape,
}

impl ServerOptions {
    /// Makes options for a two-way stream of bytes, with 64 KiB buffers, any number of instances,
    /// and local clients only.
    pub fn new() -> ServerOptions {
        let shape = Shape {
            flags: PIPE_REJECT_REMOTE_CLIENTS,
            max_instances: PIPE_UNLIMITED_INSTANCES,
            out_buffer_size: 1 << 16,
            in_buffer_size: 1 << 16,
        };
        Self { open_mode: PIPE_ACCESS_INBOUND | PIPE_ACCESS_OUTBOUND, write_owner: false, shape }
    }

    /// Sets whether the pipe carries bytes or messages.
    pub fn pipe_mode(&mut self, pipe_mode: PipeMode) -> &mut Self {
        let messages = PIPE_TYPE_MESSAGE | PIPE_READMODE_MESSAGE;
        set(&mut self.shape.flags, messages, pipe_mode == PipeMode::Message);
        self
    }

    /// Sets whether data may go from the client to the server.
    pub fn access_inbound(&mut self, allowed: bool) -> &mut Self {
        set(&mut self.open_mode, PIPE_ACCESS_INBOUND, allowed);
        self
    }

    /// Sets whether data may go from the server to the client.
    pub fn access_outbound(&mut self, allowed: bool) -> &mut Self {
        set(&mut self.open_mode, PIPE_ACCESS_OUTBOUND, allowed);
        self
    }

    /// Sets whether creating fails with `PermissionDenied` if the pipe exists already.
    ///
    /// Use it for a server's first instance, so that no other process can have taken the name.
    pub fn first_pipe_instance(&mut self, first: bool) -> &mut Self {
        set(&mut self.open_mode, FILE_FLAG_FIRST_PIPE_INSTANCE, first);
        self
    }

    /// Sets whether to ask for the right to change the pipe's access list (`WRITE_DAC`).
    pub fn write_dac(&mut self, requested: bool) -> &mut Self {
        set(&mut self.open_mode, WRITE_DAC, requested);
        self
    }

    /// Sets whether to ask for the right to change the pipe's owner (`WRITE_OWNER`).
    ///
    /// Windows uses one bit for this and for [`first_pipe_instance`](Self::first_pipe_instance), so
    /// each implies the other.
    pub fn write_owner(&mut self, requested: bool) -> &mut Self {
        self.write_owner = requested;
        self
    }

    /// Sets whether to ask for the right to change the pipe's audit list
    /// (`ACCESS_SYSTEM_SECURITY`).
    pub fn access_system_security(&mut self, requested: bool) -> &mut Self {
        set(&mut self.open_mode, ACCESS_SYSTEM_SECURITY, requested);
        self
    }

    /// Sets whether clients on other machines are turned away.
    pub fn reject_remote_clients(&mut self, reject: bool) -> &mut Self {
        set(&mut self.shape.flags, PIPE_REJECT_REMOTE_CLIENTS, reject);
        self
    }

    /// Limits how many instances of the pipe may exist at once. The first instance decides.
    ///
    /// # Panics
    ///
    /// Panics if `instances` is over 254.
    #[track_caller]
    pub fn max_instances(&mut self, instances: usize) -> &mut Self {
        assert!(instances < 255, "cannot specify more than 254 instances");
        self.shape.max_instances = instances as u32;
        self
    }

    /// Sets how many bytes the system should hold for outgoing data.
    pub fn out_buffer_size(&mut self, buffer: u32) -> &mut Self {
        self.shape.out_buffer_size = buffer;
        self
    }

    /// Sets how many bytes the system should hold for incoming data.
    pub fn in_buffer_size(&mut self, buffer: u32) -> &mut Self {
        self.shape.in_buffer_size = buffer;
        self
    }

    /// Creates an instance of the pipe named `addr`, with the default security.
    pub fn create(&self, addr: impl AsRef<OsStr>) -> io::Result<NamedPipeServer> {
        // SAFETY: null is allowed.
        unsafe { self.create_with_security_attributes_raw(addr, ptr::null_mut()) }
    }

    /// Like [`create`](Self::create), but with the security that `attrs` describes.
    ///
    /// # Safety
    ///
    /// `attrs` must be null, or point to a valid `SECURITY_ATTRIBUTES`.
    pub unsafe fn create_with_security_attributes_raw(
        &self,
        addr: impl AsRef<OsStr>,
        attrs: *mut c_void,
    ) -> io::Result<NamedPipeServer> {
        let open_mode = self.open_mode | if self.write_owner { WRITE_OWNER } else { 0 };
        // SAFETY: the caller vouches for `attrs`.
        let handle = unsafe { Handle::create(addr.as_ref(), open_mode, self.shape, attrs) }?;
        Ok(NamedPipeServer { pipe: Pipe::new(handle) })
    }
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self::new()
    }
}

/// Opens the client's end of a named pipe.
#[derive(Clone, Debug)]
pub struct ClientOptions {
    access: u32,
    security_qos_flags: u32,
    pipe_mode: PipeMode,
}

impl ClientOptions {
    /// Makes options to read and write bytes. The server may identify the client, but not act as it.
    pub fn new() -> Self {
        Self {
            access: GENERIC_READ | GENERIC_WRITE,
            security_qos_flags: SECURITY_IDENTIFICATION,
            pipe_mode: PipeMode::Byte,
        }
    }

    /// Sets whether the client may read. Turn it off for a pipe that only goes to the server.
    pub fn read(&mut self, allowed: bool) -> &mut Self {
        set(&mut self.access, GENERIC_READ, allowed);
        self
    }

    /// Sets whether the client may write. Turn it off for a pipe that only comes from the server.
    pub fn write(&mut self, allowed: bool) -> &mut Self {
        set(&mut self.access, GENERIC_WRITE, allowed);
        self
    }

    /// Sets how far the server may impersonate the client, as `SECURITY_*` flags of `CreateFile`.
    ///
    /// The default is `SECURITY_IDENTIFICATION`. Allow more only to a server that you trust.
    pub fn security_qos_flags(&mut self, flags: u32) -> &mut Self {
        self.security_qos_flags = flags;
        self
    }

    /// Sets whether to read bytes or messages. Messages need a pipe that was created for them.
    pub fn pipe_mode(&mut self, pipe_mode: PipeMode) -> &mut Self {
        self.pipe_mode = pipe_mode;
        self
    }

    /// Connects to a free instance of the pipe named `addr`.
    ///
    /// It fails with `NotFound` if there is no such pipe, and with the system's `ERROR_PIPE_BUSY`
    /// if each instance is taken. In that case, pause and try again.
    pub fn open(&self, addr: impl AsRef<OsStr>) -> io::Result<NamedPipeClient> {
        // SAFETY: null is allowed.
        unsafe { self.open_with_security_attributes_raw(addr, ptr::null_mut()) }
    }

    /// Like [`open`](Self::open), but passes `attrs` to the system.
    ///
    /// # Safety
    ///
    /// `attrs` must be null, or point to a valid `SECURITY_ATTRIBUTES`.
    pub unsafe fn open_with_security_attributes_raw(
        &self,
        addr: impl AsRef<OsStr>,
        attrs: *mut c_void,
    ) -> io::Result<NamedPipeClient> {
        let flags = self.security_qos_flags | SECURITY_SQOS_PRESENT;
        // SAFETY: the caller vouches for `attrs`.
        let handle = unsafe { Handle::open(addr.as_ref(), self.access, flags, attrs) }?;
        if self.pipe_mode == PipeMode::Message {
            handle.set_read_mode(PIPE_READMODE_MESSAGE)?;
        }
        Ok(NamedPipeClient { pipe: Pipe::new(handle) })
    }
}

impl Default for ClientOptions {
    fn default() -> Self {
        Self::new()
    }
}
