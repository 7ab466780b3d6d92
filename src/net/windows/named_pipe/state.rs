//! Turns a pipe's completions into readiness.
//!
//! Waiting to read starts a read into a buffer of ours, and the pipe is readable once that has
//! ended. A write is copied and started at once, and the pipe is writable while none is under way.

use std::io::{self, IoSlice};
use std::mem;
use std::sync::Arc;
use std::task::Poll;

use windows_sys::Win32::Foundation::{
    ERROR_BROKEN_PIPE, ERROR_NO_DATA, ERROR_PIPE_CONNECTED, ERROR_PIPE_LISTENING,
};

use super::pipe::Pipe;
use crate::io::{Interest, Ready};
use crate::sys::net::pipe::{Call, Handle, Started, Ticket};

/// The size of a pipe's default buffer, so that one read can empty it.
const READ_SIZE: usize = 1 << 16;

/// The most that the system takes in one write. A lower limit would split messages.
const WRITE_LIMIT: usize = u32::MAX as usize;

/// Where one kind of operation stands. A completion whose ticket is in no slot is ignored.
#[derive(Default)]
enum Slot {
    #[default]
    Idle,
    Pending(Ticket),
    Ended(io::Result<Vec<u8>>),
}

impl Slot {
    fn holds(&self, ticket: Ticket) -> bool {
        matches!(self, Self::Pending(held) if *held == ticket)
    }

    /// Takes the outcome, if there is one.
    fn take(&mut self) -> Option<io::Result<Vec<u8>>> {
        match mem::take(self) {
            Self::Ended(outcome) => Some(outcome),
            other => {
                *self = other;
                None
            }
        }
    }
}

#[derive(Default)]
pub(super) struct State {
    connect: Slot,
    read: Slot,
    /// How much of an ended read's buffer has been handed out.
    consumed: usize,
    /// The last read's buffer, for the next.
    spare: Vec<u8>,
    write: Slot,
    /// Keeps the pipe open under a pending write, after its owner has dropped it.
    lingering: Option<Arc<Handle>>,
}

impl State {
    pub(super) fn complete(&mut self, ticket: Ticket, outcome: io::Result<Vec<u8>>) {
        if self.connect.holds(ticket) {
            self.connect = Slot::Ended(outcome);
        } else if self.read.holds(ticket) {
            self.read = Slot::Ended(outcome);
        } else if self.write.holds(ticket) {
            self.write = outcome.map_or_else(|error| Slot::Ended(Err(error)), |_| Slot::Idle);
            self.lingering = None;
        }
    }

    pub(super) fn poll_connect(&mut self, pipe: &Pipe) -> Poll<io::Result<()>> {
        let outcome = match self.connect.take() {
            Some(outcome) => outcome.map(drop),
            None if matches!(self.connect, Slot::Pending(_)) => return Poll::Pending,
            None => match pipe.start(Call::Connect, Vec::new()) {
                Ok(Started::Pending(ticket)) => {
                    self.connect = Slot::Pending(ticket);
                    return Poll::Pending;
                }
                started => started.map(drop),
            },
        };
        match outcome {
            // The client came first, and in the second case has left again. Its data is still here.
            Err(error) if is(&error, ERROR_PIPE_CONNECTED) || is(&error, ERROR_NO_DATA) => {}
            outcome => outcome?,
        }
        // A read that failed for want of a client says nothing about this one.
        if matches!(self.read, Slot::Ended(Err(_))) {
            self.read = Slot::Idle;
        }
        Poll::Ready(Ok(()))
    }

    /// Returns the part of `interest` that is ready, and starts a read if that is what it takes.
    pub(super) fn ready(&mut self, pipe: &Pipe, interest: Interest) -> Ready {
        let mut ready = Ready::EMPTY;
        if interest.is_readable() {
            self.start_read(pipe);
            match &self.read {
                Slot::Ended(Err(error)) if is(error, ERROR_BROKEN_PIPE) => {
                    ready |= Ready::READABLE | Ready::READ_CLOSED;
                }
                Slot::Ended(_) => ready |= Ready::READABLE,
                _ => {}
            }
        }
        if interest.is_writable() && !matches!(self.write, Slot::Pending(_)) {
            ready |= Ready::WRITABLE;
        }
        ready
    }

    fn start_read(&mut self, pipe: &Pipe) {
        if !matches!(self.read, Slot::Idle) {
            return;
        }
        let mut buffer = mem::take(&mut self.spare);
        buffer.clear();
        buffer.reserve_exact(READ_SIZE);
        self.consumed = 0;
        self.read = match pipe.start(Call::Read, buffer) {
            Ok(Started::Done(ticket) | Started::Pending(ticket)) => Slot::Pending(ticket),
            // No client yet. The waiters are woken when `connect` finds one.
            Err(error) if is(&error, ERROR_PIPE_LISTENING) => Slot::Idle,
            Err(error) => Slot::Ended(Err(error)),
        };
    }

    /// Offers what has arrived to `copy`, which returns how much it took.
    pub(super) fn read(
        &mut self,
        pipe: &Pipe,
        copy: impl FnOnce(&[u8]) -> usize,
    ) -> io::Result<usize> {
        self.start_read(pipe);
        match self.read.take().ok_or(io::ErrorKind::WouldBlock)? {
            Ok(buffer) => {
                let count = copy(&buffer[self.consumed..]);
                self.consumed += count;
                if self.consumed < buffer.len() {
                    self.read = Slot::Ended(Ok(buffer));
                } else {
                    self.spare = buffer;
                }
                Ok(count)
            }
            Err(error) if is(&error, ERROR_BROKEN_PIPE) => Ok(0),
            Err(error) => Err(error),
        }
    }

    /// Starts to write all of `parts` as one, unless the last write is unfinished or has failed.
    pub(super) fn write(&mut self, pipe: &Pipe, parts: &[IoSlice<'_>]) -> io::Result<usize> {
        if matches!(self.write, Slot::Pending(_)) {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.write.take().transpose()?;
        let mut buffer = Vec::new();
        for part in parts {
            buffer.extend_from_slice(&part[..part.len().min(WRITE_LIMIT - buffer.len())]);
        }
        let count = buffer.len();
        if let Started::Pending(ticket) = pipe.start(Call::Write, buffer)? {
            self.write = Slot::Pending(ticket);
        }
        Ok(count)
    }

    /// Stops all but a pending write, for which the pipe stays open.
    pub(super) fn close(&mut self, handle: &Arc<Handle>) {
        for slot in [&self.connect, &self.read] {
            if let Slot::Pending(ticket) = slot {
                handle.cancel(*ticket);
            }
        }
        if matches!(self.write, Slot::Pending(_)) {
            self.lingering = Some(Arc::clone(handle));
        }
    }
}

fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code as i32)
}
