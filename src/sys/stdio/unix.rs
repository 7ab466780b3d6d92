//! On Unix, two things about a standard stream may be inherited: a descriptor that does not block,
//! and, in a child of `fork`, a lock of std's that a thread of the parent was holding.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{FromRawFd, RawFd};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::sys::per_process::PerProcess;

static STDIN: Stream = Stream::new(libc::STDIN_FILENO);
static STDOUT: Stream = Stream::new(libc::STDOUT_FILENO);
static STDERR: Stream = Stream::new(libc::STDERR_FILENO);

pub(crate) fn with_stdin<T>(waits: bool, f: impl FnOnce(&mut dyn Read) -> T) -> T {
    match STDIN.claim_std_lock() {
        Some(_claim) => f(&mut STDIN.blocking(waits, io::stdin().lock())),
        None => f(&mut STDIN.blocking(waits, &*STDIN.as_file())),
    }
}

pub(crate) fn with_stdout<T>(waits: bool, f: impl FnOnce(&mut dyn Write) -> T) -> T {
    match STDOUT.claim_std_lock() {
        Some(_claim) => f(&mut STDOUT.blocking(waits, io::stdout().lock())),
        None => f(&mut STDOUT.blocking(waits, &*STDOUT.as_file())),
    }
}

pub(crate) fn with_stderr<T>(waits: bool, f: impl FnOnce(&mut dyn Write) -> T) -> T {
    match STDERR.claim_std_lock() {
        Some(_claim) => f(&mut STDERR.blocking(waits, io::stderr().lock())),
        None => f(&mut STDERR.blocking(waits, &*STDERR.as_file())),
    }
}

struct Stream {
    fd: RawFd,
    /// How many of our threads hold std's lock or wait for it. A child of `fork` inherits this.
    claims: AtomicUsize,
    lock_is_lost: PerProcess<bool>,
}

struct Claim<'a>(&'a AtomicUsize);

impl Drop for Claim<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

impl Stream {
    const fn new(fd: RawFd) -> Self {
        Self { fd, claims: AtomicUsize::new(0), lock_is_lost: PerProcess::new() }
    }

    /// `None` if there was a claim before this process made any: nobody will release that lock.
    fn claim_std_lock(&self) -> Option<Claim<'_>> {
        if *self.lock_is_lost.get_or_init(|| self.claims.load(SeqCst) > 0) {
            return None;
        }
        self.claims.fetch_add(1, SeqCst);
        Some(Claim(&self.claims))
    }

    fn as_file(&self) -> ManuallyDrop<File> {
        // SAFETY: anybody may use a standard descriptor, and this file never closes it.
        ManuallyDrop::new(unsafe { File::from_raw_fd(self.fd) })
    }

    fn blocking<S>(&self, waits: bool, inner: S) -> Blocking<S> {
        Blocking { inner, fd: self.fd, waits }
    }
}

/// Waits where `inner` reports that it would block. The flag that makes it do so is shared with
/// other processes, and so is not ours to clear.
struct Blocking<S> {
    inner: S,
    fd: RawFd,
    waits: bool,
}

impl<S> Blocking<S> {
    fn retry<T>(
        &mut self,
        events: libc::c_short,
        mut call: impl FnMut(&mut S) -> io::Result<T>,
    ) -> io::Result<T> {
        loop {
            match call(&mut self.inner) {
                Err(error) if self.waits && error.kind() == io::ErrorKind::WouldBlock => {
                    wait(self.fd, events)?;
                }
                result => return result,
            }
        }
    }
}

fn wait(fd: RawFd, events: libc::c_short) -> io::Result<()> {
    let mut entry = libc::pollfd { fd, events, revents: 0 };
    // SAFETY: the one entry is valid for reads and writes.
    if unsafe { libc::poll(&mut entry, 1, -1) } == -1 {
        let error = io::Error::last_os_error();
        return if error.kind() == io::ErrorKind::Interrupted { Ok(()) } else { Err(error) };
    }
    // macOS cannot poll a terminal, and says so at once.
    if entry.revents & libc::POLLNVAL != 0 {
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    Ok(())
}

impl<S: Read> Read for Blocking<S> {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        self.retry(libc::POLLIN, |inner| inner.read(buf))
    }
}

impl<S: Write> Write for Blocking<S> {
    fn write(&mut self, buf: &[u8]) -> io::Result<usize> {
        self.retry(libc::POLLOUT, |inner| inner.write(buf))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.retry(libc::POLLOUT, Write::flush)
    }
}
