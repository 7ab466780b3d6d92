//! One ring for the process. While it has reads, a borrowed thread serves it for a *shift*.
//!
//! The kernel finishes a request by interrupting the thread that submitted it, and cancels it when
//! that thread ends. So a shift lasts until none of its requests is left.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Read as _, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{env, mem, thread};

use io_uring::{IoUring, opcode, types};
use slab::Slab;

use super::{Client, Read};
use crate::sys::per_process::PerProcess;
use crate::sys::sync::Lock;

/// The most requests that are with the kernel at once.
const ENTRIES: u32 = 256;

/// A shift takes so many reads, so that it does not keep its thread from other jobs for ever.
const READS_PER_SHIFT: usize = 4096;

pub(crate) struct Ring {
    /// Locked for a whole shift.
    uring: Mutex<IoUring>,
    inbox: Lock<Inbox>,
    /// An eventfd, which tells the shift of new reads.
    bell: File,
}

#[derive(Default)]
struct Inbox {
    reads: Vec<Box<dyn Read>>,
    /// Whom the present shift serves, and how many more reads it takes.
    shift: Option<(Client, usize)>,
    /// The shift will not look here again before it is woken.
    needs_bell: bool,
    /// The kernel has refused requests. It is offered no more.
    is_given_up: bool,
}

impl Ring {
    /// `None` if `TOKAIDO_BACKEND` names a backend, or if the system refuses a ring.
    pub(crate) fn get() -> Option<&'static Self> {
        static RING: PerProcess<Option<Ring>> = PerProcess::new();
        let is_allowed = || env::var_os("TOKAIDO_BACKEND").is_none_or(|name| name.is_empty());
        RING.get_or_init(|| is_allowed().then(Self::new)?.ok()).as_ref()
    }

    fn new() -> io::Result<Self> {
        let uring = IoUring::builder().dontfork().build(ENTRIES)?;
        // SAFETY: the call takes no pointer, and returns a new descriptor or -1.
        let bell = match unsafe { libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: nothing else owns the new descriptor.
            fd => unsafe { File::from_raw_fd(fd) },
        };
        Ok(Self { uring: Mutex::new(uring), inbox: Lock::default(), bell })
    }

    /// Takes `read`, or else finishes it as not done. If that begins a shift, the result has to be
    /// called on a thread that may block. Dropping it drops the reads.
    pub(crate) fn submit(
        &'static self,
        client: Client,
        read: Box<dyn Read>,
    ) -> Option<impl FnOnce() + Send + use<>> {
        let taken = self.inbox.with(|inbox| {
            if inbox.is_given_up {
                return Err(read);
            }
            let is_first = inbox.shift.is_none();
            let (served, room) = inbox.shift.get_or_insert((client, READS_PER_SHIFT));
            if *served != client || *room == 0 {
                return Err(read);
            }
            *room -= 1;
            inbox.reads.push(read);
            Ok((is_first, mem::take(&mut inbox.needs_bell)))
        });
        let (is_first, needs_bell) = taken.map_err(|read| read.finish(false)).ok()?;
        if needs_bell {
            // The shift empties the counter each time, so it is never full.
            _ = (&self.bell).write(&1_u64.to_ne_bytes());
        }
        is_first.then(|| {
            let unstarted = Unstarted(self);
            move || {
                mem::forget(unstarted);
                self.serve();
            }
        })
    }

    fn serve(&self) {
        let mut uring = self.uring.lock().unwrap_or_else(PoisonError::into_inner);
        let mut shift = Shift { uring: &mut uring, waiting: VecDeque::new(), sent: Slab::new() };
        loop {
            let (is_over, is_given_up) = self.inbox.with(|inbox| {
                shift.waiting.extend(mem::take(&mut inbox.reads));
                let is_over = shift.waiting.is_empty() && shift.sent.is_empty();
                inbox.needs_bell = !is_over;
                if is_over {
                    inbox.shift = None;
                }
                (is_over, inbox.is_given_up)
            });
            if is_over {
                return;
            }
            if is_given_up {
                shift.waiting.drain(..).for_each(|read| read.finish(false));
            } else if !shift.send() {
                self.inbox.with(|inbox| inbox.is_given_up = true);
                continue;
            }
            if !shift.collect() && !shift.sent.is_empty() {
                self.wait(shift.uring);
            }
        }
    }

    /// Waits for a completion or a new read. That needs no call of the ring's, which may have failed.
    fn wait(&self, uring: &IoUring) {
        let entry = |fd| libc::pollfd { fd, events: libc::POLLIN, revents: 0 };
        let mut entries = [uring.as_raw_fd(), self.bell.as_raw_fd()].map(entry);
        // SAFETY: the two entries are valid for reads and writes.
        if unsafe { libc::poll(entries.as_mut_ptr(), 2, -1) } == -1 {
            thread::sleep(Duration::from_millis(1));
        } else if entries[1].revents != 0 {
            _ = (&self.bell).read(&mut [0; 8]);
        }
    }
}

/// Calls off a shift that never gets its thread.
struct Unstarted(&'static Ring);

impl Drop for Unstarted {
    fn drop(&mut self) {
        drop(self.0.inbox.with(|inbox| {
            inbox.shift = None;
            mem::take(&mut inbox.reads)
        }));
    }
}

struct Shift<'a> {
    uring: &'a mut IoUring,
    waiting: VecDeque<Box<dyn Read>>,
    /// The kernel may write to their bytes.
    sent: Slab<Box<dyn Read>>,
}

impl Shift<'_> {
    /// Hands the kernel the reads that there is room for. If it leaves any, they wait again, and
    /// the result is false: the ring still lists them, so it must never be entered again.
    fn send(&mut self) -> bool {
        let mut keys = Vec::new();
        while self.sent.len() < ENTRIES as usize {
            let Some(read) = self.waiting.pop_front() else { break };
            let key = self.sent.insert(read);
            let (file, bytes, total) = self.sent[key].target();
            let wanted = total - bytes.len();
            bytes.reserve_exact(wanted);
            let room = bytes.spare_capacity_mut().as_mut_ptr().cast();
            let length = u32::try_from(wanted).unwrap_or(u32::MAX);
            let request = opcode::Read::new(types::Fd(file.as_raw_fd()), room, length);
            // An offset of -1 stands for the cursor.
            let request = request.offset(u64::MAX).build().user_data(key as u64);
            // SAFETY: the read stays in `sent`, untouched, for as long as the kernel may have it.
            unsafe { self.uring.submission().push(&request) }.expect("each read has an entry");
            keys.push(key);
        }
        // The kernel stops at a request that it fails at once, and takes the rest next time.
        while !self.uring.submission().is_empty() && self.uring.submit().is_ok_and(|n| n > 0) {}
        let left = self.uring.submission().len();
        self.waiting.extend(keys[keys.len() - left..].iter().map(|&key| self.sent.remove(key)));
        left == 0
    }

    /// Takes the completions, and tells whether there were any.
    fn collect(&mut self) -> bool {
        let completions = self.uring.completion();
        let has_any = !completions.is_empty();
        for completion in completions {
            let mut read = self.sent.remove(completion.user_data() as usize);
            let (_, bytes, total) = read.target();
            let count = usize::try_from(completion.result());
            // SAFETY: the kernel has written so many bytes to the room that `send` gave it.
            unsafe { bytes.set_len(bytes.len() + count.unwrap_or(0)) };
            match count {
                Ok(1..) if bytes.len() < total => self.waiting.push_back(read),
                _ => read.finish(count.is_ok()),
            }
        }
        has_any
    }
}

impl Drop for Shift<'_> {
    /// After a panic, the kernel may still write to what was sent.
    fn drop(&mut self) {
        self.sent.drain().for_each(mem::forget);
    }
}
