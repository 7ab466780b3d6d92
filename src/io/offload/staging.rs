//! The bytes and the results that pass between a handle and the thread that blocks for it.

use std::io::{self, IoSlice, Seek, SeekFrom};

use crate::io::ReadBuf;
use crate::io::write_failure::WriteFailure;
use crate::sys::fs::{Source, read_more};

#[derive(Default)]
pub(crate) struct Staging {
    incoming: Vec<u8>,
    /// How much of `incoming` the user has read.
    delivered: usize,
    /// The result of a read that brought no bytes: the end of the source, or an error.
    empty_read: Option<io::Result<()>>,
    outgoing: Vec<u8>,
    pub(crate) write_failure: WriteFailure,
    /// Where the last seek ended.
    pub(crate) position: u64,
    pub(crate) seek_failure: Option<io::Error>,
    /// Set when a job is handed off, and cleared when it has run.
    pub(super) job_unfinished: bool,
}

impl Staging {
    fn unread(&self) -> &[u8] {
        &self.incoming[self.delivered..]
    }

    /// Completes a read with what an earlier job brought. `None` if the source has to be asked.
    pub(super) fn deliver(&mut self, into: &mut ReadBuf<'_>) -> Option<io::Result<()>> {
        if self.unread().is_empty() && into.remaining() > 0 {
            return self.empty_read.take();
        }
        let count = self.unread().len().min(into.remaining());
        into.put_slice(&self.unread()[..count]);
        self.delivered += count;
        if self.unread().is_empty() {
            self.forget_unread();
        }
        Some(Ok(()))
    }

    fn forget_unread(&mut self) {
        self.incoming.clear();
        self.delivered = 0;
    }

    /// Makes a read of `total` bytes, or the rest of one, with one call of `source`.
    pub(crate) fn fill(&mut self, mut source: impl Source, total: usize) {
        let result = loop {
            match read_more(&mut source, &mut self.incoming, total) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result,
            }
        };
        self.end_read(result.map(drop));
    }

    /// For a read that is made in another way. It adds its bytes here, and then either
    /// [ends](Self::end_read) or leaves the rest to [`fill`](Self::fill).
    pub(crate) fn incoming(&mut self) -> &mut Vec<u8> {
        &mut self.incoming
    }

    /// If there are bytes, they are delivered, and the next read meets an error again.
    pub(crate) fn end_read(&mut self, result: io::Result<()>) {
        self.empty_read = self.incoming.is_empty().then_some(result);
    }

    /// Gives unread bytes back, so that the cursor of `source` is where the user believes it is.
    pub(crate) fn rewind(&mut self, mut source: impl Seek) -> io::Result<()> {
        self.empty_read = None;
        if !self.unread().is_empty() {
            match source.seek(SeekFrom::Current(-(self.unread().len() as i64))) {
                Ok(_) => self.forget_unread(),
                // A pipe or a terminal has no cursor to put right, and the bytes are still due.
                Err(error) if error.kind() == io::ErrorKind::NotSeekable => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Copies up to `limit` bytes for the next write, and says how many.
    pub(super) fn stage(&mut self, slices: &[IoSlice<'_>], limit: usize) -> usize {
        self.outgoing.clear();
        for slice in slices {
            let room = limit - self.outgoing.len();
            self.outgoing.extend_from_slice(&slice[..slice.len().min(room)]);
        }
        self.outgoing.len()
    }

    pub(crate) fn outgoing(&self) -> &[u8] {
        &self.outgoing
    }
}
