//! One ring for the process, with one thread that submits to it and takes its completions.
//!
//! The kernel finishes a request by interrupting the thread that submitted it, and cancels it when
//! that thread ends. So no thread of the program's ever submits one.

#![allow(unsafe_code)]

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::Arc;
use std::{env, mem, thread};

use io_uring::{IoUring, opcode, types};
use slab::Slab;

use super::Read;
use crate::sys::panic;
use crate::sys::per_process::PerProcess;
use crate::sys::sync::Lock;

/// The most requests that are with the kernel at once.
const ENTRIES: u32 = 256;

/// Marks the completion that says that there are new reads.
const WAKE: u64 = u64::MAX;

pub(crate) struct Ring {
    inbox: Lock<Inbox>,
    /// An eventfd, which the ring polls.
    wake: File,
}

#[derive(Default)]
struct Inbox {
    reads: Vec<Box<dyn Read>>,
    /// The thread will not look here again before it is woken.
    needs_waking: bool,
}

impl Ring {
    /// `None` if `TOKAIDO_BACKEND` names a backend, or if the system refuses a ring.
    pub(crate) fn get() -> Option<&'static Self> {
        static RING: PerProcess<Option<Arc<Ring>>> = PerProcess::new();
        let is_allowed = || env::var_os("TOKAIDO_BACKEND").is_none_or(|name| name.is_empty());
        RING.get_or_init(|| is_allowed().then(Self::start)?.ok()).as_deref()
    }

    fn start() -> io::Result<Arc<Self>> {
        let ring = IoUring::builder().dontfork().build(ENTRIES)?;
        if !ring.params().is_feature_rw_cur_pos() {
            return Err(io::ErrorKind::Unsupported.into());
        }
        // A sandbox may allow a ring to be made, and not to be used.
        ring.submit()?;
        // SAFETY: the call takes no pointer, and returns a new descriptor or -1.
        let wake = match unsafe { libc::eventfd(0, libc::EFD_CLOEXEC | libc::EFD_NONBLOCK) } {
            -1 => return Err(io::Error::last_os_error()),
            // SAFETY: nothing else owns the new descriptor.
            fd => unsafe { File::from_raw_fd(fd) },
        };
        let this = Arc::new(Self { inbox: Lock::default(), wake });
        let served = Arc::clone(&this);
        thread::Builder::new().name("tokaido-uring".into()).spawn(move || served.serve(ring))?;
        Ok(this)
    }

    pub(crate) fn submit(&self, read: Box<dyn Read>) {
        let needs_waking = self.inbox.with(|inbox| {
            inbox.reads.push(read);
            mem::take(&mut inbox.needs_waking)
        });
        if needs_waking {
            // The thread empties the counter each time, so it is never full.
            _ = (&self.wake).write(&1_u64.to_ne_bytes());
        }
    }

    /// Never returns, so the buffers of the requests in flight are never freed under the kernel.
    fn serve(&self, mut ring: IoUring) -> ! {
        let mut waiting = VecDeque::new();
        let mut in_flight: Slab<Box<dyn Read>> = Slab::new();
        let mut polls_wake = false;
        loop {
            self.inbox.with(|inbox| {
                waiting.extend(mem::take(&mut inbox.reads));
                inbox.needs_waking = true;
            });
            let mut queue = ring.submission();
            if !mem::replace(&mut polls_wake, true) {
                let poll =
                    opcode::PollAdd::new(types::Fd(self.wake.as_raw_fd()), libc::POLLIN as u32);
                // SAFETY: the request points at no memory, and the descriptor stays open.
                unsafe { queue.push(&poll.build().user_data(WAKE)) }
                    .expect("one entry is kept for it");
            }
            while in_flight.len() + 1 < ENTRIES as usize {
                let Some(read) = waiting.pop_front() else { break };
                let key = in_flight.insert(read);
                let (file, buffer) = in_flight[key].target();
                let length = u32::try_from(buffer.len()).unwrap_or(u32::MAX);
                let request =
                    opcode::Read::new(types::Fd(file.as_raw_fd()), buffer.as_mut_ptr(), length);
                // An offset of -1 stands for the cursor.
                let request = request.offset(u64::MAX).build().user_data(key as u64);
                // SAFETY: the read stays in its box, untouched, until its completion has come.
                unsafe { queue.push(&request) }.expect("there is an entry for each read in flight");
            }
            drop(queue);
            waiting.shrink_to(ENTRIES as usize);

            match ring.submit_and_wait(1) {
                // The kernel is short of memory, and what it has not taken stays queued.
                Err(error) if error.kind() != io::ErrorKind::Interrupted => thread::yield_now(),
                _ => {}
            }
            for completion in ring.completion() {
                if completion.user_data() == WAKE {
                    polls_wake = false;
                    _ = io::Read::read(&mut &self.wake, &mut [0; 8]);
                    continue;
                }
                let mut read = in_flight.remove(completion.user_data() as usize);
                match usize::try_from(completion.result()) {
                    Ok(count) if read.advance(count) => waiting.push_back(read),
                    // Finishing wakes a waker of the user's.
                    outcome => panic::contain(|| read.finish(outcome.is_err())),
                }
            }
        }
    }
}
