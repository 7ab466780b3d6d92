use windows_sys::Win32::System::Pipes::{PIPE_SERVER_END, PIPE_TYPE_MESSAGE};

use crate::sys::net::pipe::Shape;

/// Whether a pipe keeps the boundaries between writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PipeMode {
    /// The pipe is a stream of bytes.
    Byte,
    /// Each write is a message, and no read returns parts of two. A long one takes several reads.
    Message,
}

/// One of the two ends of a pipe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum PipeEnd {
    /// The end that opened the pipe.
    Client,
    /// The end that created it.
    Server,
}

/// What the system tells of a pipe.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PipeInfo {
    /// The mode that the pipe was created with.
    pub mode: PipeMode,
    /// The end that was asked.
    pub end: PipeEnd,
    /// How many instances the pipe may have, where 255 means no limit.
    pub max_instances: u32,
    /// The bytes that the system holds for outgoing data.
    pub out_buffer_size: u32,
    /// The bytes that the system holds for incoming data.
    pub in_buffer_size: u32,
}

impl PipeInfo {
    pub(super) fn new(shape: Shape) -> Self {
        let Shape { flags, max_instances, out_buffer_size, in_buffer_size } = shape;
        let mode = if flags & PIPE_TYPE_MESSAGE == 0 { PipeMode::Byte } else { PipeMode::Message };
        let end = if flags & PIPE_SERVER_END == 0 { PipeEnd::Client } else { PipeEnd::Server };
        Self { mode, end, max_instances, out_buffer_size, in_buffer_size }
    }
}
