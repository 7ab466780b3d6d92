//! `splice`, which needs a pipe on one side. Two sockets get a pipe of ours between them.
//!
//! No more is taken from a socket than the other has room for. So the pipe is empty after each
//! step, and a copy that waits needs none.

#![allow(unsafe_code)]

mod end;

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, FromRawFd};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::{mem, ptr};

pub(crate) use self::end::End;
use super::{LEAST_WORTH, Spliced};
use crate::sys::check;

/// After a shortage of room or of pipes, so many bytes take the usual way.
const BACK_OFF: usize = 64 * 1024;

/// A splice that its pipe cuts off below this has met packets so small that a read is cheaper.
const LEAST_FILL: usize = 16 * 1024;

/// The state of one direction of a copy.
#[derive(Default)]
pub(crate) struct Splicer {
    /// Empty between calls.
    pipe: Option<Pipe>,
    may_raise_sigpipe: bool,
    has_met_small_packets: bool,
}

impl Splicer {
    /// Moves up to `limit` of the bytes that are waiting. An error is one of either stream.
    pub(crate) fn transfer(
        &mut self,
        from: End<'_>,
        to: End<'_>,
        limit: usize,
    ) -> io::Result<Spliced> {
        // A pipe has 16 places. A write fills each with a page, but a splice with one packet of any
        // size, so the pipe would be full long before it had the bytes that a program expects.
        if to.is_pipe {
            return Ok(Spliced::Refused);
        }
        let count = match self.worth_moving(from, limit) {
            Ok(count) => count,
            Err(declined) => return Ok(declined),
        };
        // A write to a closed socket raises no signal, but a splice does.
        if !self.may_raise_sigpipe {
            if !is_sigpipe_ignored() {
                return Ok(Spliced::Refused);
            }
            self.may_raise_sigpipe = true;
        }
        if from.is_pipe {
            return splice(from.fd, to.fd, count);
        }
        match to.room() {
            Some(room @ LEAST_WORTH..) => self.relay(from, to, count.min(room)),
            Some(_) => Ok(Spliced::NotNow(BACK_OFF)),
            None => Ok(Spliced::Refused),
        }
    }

    fn relay(&mut self, from: End<'_>, to: End<'_>, count: usize) -> io::Result<Spliced> {
        let Some(mut pipe) = self.pipe.take().or_else(Pipe::new) else {
            return Ok(Spliced::NotNow(BACK_OFF));
        };
        let taken = match pipe.fill(from, count)? {
            Spliced::Moved(taken) => taken,
            declined => return Ok(declined),
        };
        self.note_fill(taken, count);
        let sent = match splice(pipe.reader.as_fd(), to.fd, taken)? {
            Spliced::Moved(sent) => sent,
            _ => 0,
        };
        if sent < taken {
            let mut unsent = vec![0; taken - sent];
            pipe.reader.read_exact(&mut unsent)?;
            return Ok(Spliced::Stalled(sent, unsent));
        }
        self.pipe = Some(pipe);
        Ok(Spliced::Moved(sent))
    }

    /// Takes up to `limit` of the bytes that are waiting. Returns how many, and a function that
    /// blocks until it has written them to a file. Or else it says why it took none.
    #[cfg(feature = "fs")]
    #[allow(clippy::type_complexity)]
    pub(crate) fn take(
        &mut self,
        from: End<'_>,
        limit: usize,
    ) -> io::Result<Result<(usize, impl FnOnce(&File) -> io::Result<()> + Send + use<>), Spliced>>
    {
        let count = match self.worth_moving(from, limit) {
            Ok(count) => count,
            Err(declined) => return Ok(Err(declined)),
        };
        let Some(mut pipe) = Pipe::new() else { return Ok(Err(Spliced::NotNow(BACK_OFF))) };
        let taken = match pipe.fill(from, count)? {
            Spliced::Moved(taken) => taken,
            declined => return Ok(Err(declined)),
        };
        self.note_fill(taken, count);
        Ok(Ok((taken, move |file: &File| pipe.write_out(file, taken))))
    }

    fn worth_moving(&self, from: End<'_>, limit: usize) -> Result<usize, Spliced> {
        if self.has_met_small_packets {
            return Err(Spliced::Refused);
        }
        match from.waiting().ok_or(Spliced::Refused)? {
            waiting @ LEAST_WORTH.. => Ok(waiting.min(limit)),
            0 => Err(Spliced::Empty),
            waiting => Err(Spliced::NotNow(waiting)),
        }
    }

    fn note_fill(&mut self, taken: usize, wanted: usize) {
        self.has_met_small_packets = taken < wanted.min(LEAST_FILL);
    }

    /// Closes the pipe, if there is one.
    pub(crate) fn release(&mut self) {
        self.pipe = None;
    }
}

fn is_sigpipe_ignored() -> bool {
    // SAFETY: zero is a valid `sigaction`, and with no new action the call only reads the old one.
    unsafe {
        let mut action: libc::sigaction = mem::zeroed();
        libc::sigaction(libc::SIGPIPE, ptr::null(), &mut action) == 0
            && action.sa_sigaction == libc::SIG_IGN
    }
}

fn splice(from: BorrowedFd<'_>, to: BorrowedFd<'_>, count: usize) -> io::Result<Spliced> {
    let (from, to, no_offset) = (from.as_raw_fd(), to.as_raw_fd(), ptr::null_mut());
    // SAFETY: both descriptors are open, and the call is given no memory.
    let moved =
        unsafe { libc::splice(from, no_offset, to, no_offset, count, libc::SPLICE_F_NONBLOCK) };
    let error = match usize::try_from(moved) {
        Ok(0) => return Ok(Spliced::NotNow(0)),
        Ok(moved) => return Ok(Spliced::Moved(moved)),
        Err(_) => io::Error::last_os_error(),
    };
    match error.raw_os_error() {
        Some(libc::EAGAIN | libc::EINTR) => Ok(Spliced::NotNow(0)),
        // If one of these is not about `splice`, an ordinary call will meet it too.
        Some(libc::ENOSYS | libc::EPERM | libc::EACCES | libc::EINVAL | libc::EOPNOTSUPP) => {
            Ok(Spliced::Refused)
        }
        // A socket reports its error only once.
        _ => Err(error),
    }
}

struct Pipe {
    reader: File,
    writer: File,
    is_enlarged: bool,
}

/// How many pipes are open. Their descriptors are not the program's, so there must be few.
static PIPES: AtomicUsize = AtomicUsize::new(0);
const MOST_PIPES: usize = 32;

impl Pipe {
    /// `None` if there is a shortage.
    fn new() -> Option<Self> {
        if PIPES.load(Relaxed) >= MOST_PIPES {
            return None;
        }
        let mut fds = [0; 2];
        // SAFETY: `pipe2` writes two descriptors.
        check(unsafe { libc::pipe2(fds.as_mut_ptr(), libc::O_CLOEXEC) }).ok()?;
        PIPES.fetch_add(1, Relaxed);
        // SAFETY: the descriptors are new, and nothing else owns them.
        let [reader, writer] = fds.map(|fd| unsafe { File::from_raw_fd(fd) });
        Some(Self { reader, writer, is_enlarged: false })
    }

    /// Takes up to `count` of the bytes that are waiting into the empty pipe.
    fn fill(&mut self, from: End<'_>, count: usize) -> io::Result<Spliced> {
        let spliced = splice(from.fd, self.writer.as_fd(), count)?;
        // A pipe holds 16 pieces of any size. A network card's are small, so they need more places.
        let is_short = matches!(spliced, Spliced::Moved(taken) if taken < count);
        if is_short && !mem::replace(&mut self.is_enlarged, true) {
            // SAFETY: `F_SETPIPE_SZ` takes an integer. If it is refused, the pipe stays as it is.
            unsafe { libc::fcntl(self.writer.as_raw_fd(), libc::F_SETPIPE_SZ, 512 * 1024) };
        }
        Ok(spliced)
    }

    /// Blocks until the `count` bytes in the pipe have been written to `file`.
    fn write_out(self, mut file: &File, mut count: usize) -> io::Result<()> {
        while count > 0 {
            let Spliced::Moved(written) = splice(self.reader.as_fd(), file.as_fd(), count)? else {
                // As for a file that was opened to append.
                let mut rest = vec![0; count];
                (&self.reader).read_exact(&mut rest)?;
                return io::Write::write_all(&mut file, &rest);
            };
            count -= written;
        }
        Ok(())
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        PIPES.fetch_sub(1, Relaxed);
    }
}
