//! The failure of a write that had been accepted, which waits for a later operation to report it.

use alloc::string::ToString;
use core::mem;

use crate::io;

#[derive(Default)]
pub(crate) struct WriteFailure {
    error: Option<io::Error>,
    /// Whether [`mention`](Self::mention) has reported `error`.
    is_mentioned: bool,
}

impl WriteFailure {
    pub(crate) const fn new(error: Option<io::Error>) -> Self {
        Self { error, is_mentioned: false }
    }

    /// Reports the failure for the last time: for writes, flushes and syncs.
    pub(crate) fn take(&mut self) -> io::Result<()> {
        self.error.take().map_or(Ok(()), Err)
    }

    /// Reports the failure once, but keeps it: a caller may shrug off an error from a seek or from
    /// `metadata`, and must not then be told by `flush` that all is well.
    pub(crate) fn mention(&mut self) -> io::Result<()> {
        match &self.error {
            Some(error) if !mem::replace(&mut self.is_mentioned, true) => Err(copy_of(error)),
            _ => Ok(()),
        }
    }
}

fn copy_of(error: &io::Error) -> io::Error {
    #[cfg(feature = "std")]
    if let Some(code) = error.raw_os_error() {
        return io::Error::from_raw_os_error(code);
    }
    io::Error::new(error.kind(), error.to_string())
}
