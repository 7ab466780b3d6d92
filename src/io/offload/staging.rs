//! The bytes and the results that pass between a handle and the thread that blocks for it.

use std::io::{self, IoSlice, Read, Seek, SeekFrom};
use std::mem;
use std::ops::Range;

use crate::io::ReadBuf;

#[derive(Default)]
pub(crate) struct Staging {
    incoming: Vec<u8>,
    /// The part of `incoming` that has been read from the source, and not yet by the user.
    unread: Range<usize>,
    /// The result of a read that brought no bytes: the end of the source, or an error.
    empty_read: Option<io::Result<()>>,
    outgoing: Vec<u8>,
    write_failure: Option<io::Error>,
    /// Whether an operation other than a write or a flush has reported `write_failure`.
    write_failure_mentioned: bool,
    /// Where the last seek ended.
    pub(crate) position: u64,
    pub(crate) seek_failure: Option<io::Error>,
    /// Set when a job is handed off, and cleared when it has run.
    pub(super) job_unfinished: bool,
}

impl Staging {
    /// Completes a read with what an earlier job brought. `None` if the source has to be asked.
    pub(crate) fn deliver(&mut self, into: &mut ReadBuf<'_>) -> Option<io::Result<()>> {
        if self.unread.is_empty() && into.remaining() > 0 {
            return self.empty_read.take();
        }
        let count = self.unread.len().min(into.remaining());
        into.put_slice(&self.incoming[self.unread.start..][..count]);
        self.unread.start += count;
        Some(Ok(()))
    }

    /// Keeps the start of a read, for [`fill`](Self::fill) to go on from.
    pub(crate) fn keep(&mut self, start: &[u8]) {
        self.incoming.clear();
        self.incoming.extend_from_slice(start);
        self.unread = 0..start.len();
    }

    /// Reads from `source` once, so that up to `total` bytes are unread.
    pub(crate) fn fill(&mut self, mut source: impl Read, total: usize) {
        let result = loop {
            match source.read(self.room(total)) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => break result,
            }
        };
        self.record_read(result);
    }

    /// Where to read to, so that up to `total` bytes are unread.
    pub(crate) fn room(&mut self, total: usize) -> &mut [u8] {
        if self.unread.is_empty() {
            self.unread = 0..0;
        }
        if self.incoming.len() < total {
            self.incoming.resize(total, 0);
        }
        &mut self.incoming[self.unread.end..total]
    }

    /// Takes the result of a read into [`room`](Self::room).
    pub(crate) fn record_read(&mut self, result: io::Result<usize>) {
        let result = result.map(|count| self.unread.end += count);
        self.empty_read = self.unread.is_empty().then_some(result);
    }

    /// Gives unread bytes back, so that the cursor of `source` is where the user believes it is.
    pub(crate) fn rewind(&mut self, mut source: impl Seek) -> io::Result<()> {
        self.empty_read = None;
        if !self.unread.is_empty() {
            match source.seek(SeekFrom::Current(-(self.unread.len() as i64))) {
                Ok(_) => self.unread = 0..0,
                // A pipe or a terminal has no cursor to put right, and the bytes are still due.
                Err(error) if error.kind() == io::ErrorKind::NotSeekable => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Puts the cursor of `file` where a write belongs.
    pub(crate) fn prepare_write(&mut self, file: impl Seek) -> io::Result<()> {
        self.seek_failure = None;
        self.rewind(file)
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

    pub(crate) fn record_write(&mut self, result: io::Result<()>) {
        self.write_failure = result.err();
        self.write_failure_mentioned = false;
    }

    /// Reports a failed write for the last time: for writes, flushes and syncs.
    pub(crate) fn take_write_failure(&mut self) -> io::Result<()> {
        self.write_failure.take().map_or(Ok(()), Err)
    }

    /// Reports a failed write once, but keeps it: a caller may shrug off an error from a seek or
    /// from `metadata`, and must not then be told by `flush` that all is well.
    pub(crate) fn mention_write_failure(&mut self) -> io::Result<()> {
        match &self.write_failure {
            Some(error) if !mem::replace(&mut self.write_failure_mentioned, true) => {
                Err(match error.raw_os_error() {
                    Some(code) => io::Error::from_raw_os_error(code),
                    None => io::Error::new(error.kind(), error.to_string()),
                })
            }
            _ => Ok(()),
        }
    }
}
