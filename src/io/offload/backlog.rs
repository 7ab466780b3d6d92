//! The writes that this process has accepted and not yet made, and who waits for them.
//!
//! 1. A write to stdout or stderr waits for the earlier writes to that stream.
//! 2. Once a `File` has been dropped, its write is *abandoned*. Each later call on the same regular
//!    file waits for it, and so does each child that is spawned.
//! 3. The end of the process waits for all writes.
//!
//! Whoever waits for a write makes it, unless it is under way. So nobody waits behind other jobs,
//! or behind itself, in some runtime's blocking pool.

use std::cell::LazyCell;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use super::Job;
use crate::sys;
use crate::sys::fs::FileId;
use crate::sys::per_process::PerProcess;

/// How long the end of the process waits for a write to a stream, whose reader may never come.
const PATIENCE_AT_EXIT: Duration = Duration::from_millis(250);

/// Where a write goes.
pub(crate) enum Destination {
    Stdout,
    Stderr,
    /// Holds `None` unless it is a regular file. Finding out may block.
    File(LazyLock<Option<FileId>, Box<dyn FnOnce() -> Option<FileId> + Send>>),
    /// A child's pipe.
    #[cfg_attr(not(windows), allow(dead_code))]
    Pipe,
}

impl Destination {
    fn is_same_stream(&self, other: &Self) -> bool {
        matches!((self, other), (Self::Stdout, Self::Stdout) | (Self::Stderr, Self::Stderr))
    }

    pub(super) fn regular_file(&self) -> Option<FileId> {
        match self {
            Self::File(id) => **id,
            _ => None,
        }
    }
}

struct Write {
    /// Rises with each write that is accepted.
    number: u64,
    destination: Destination,
    /// Locked for as long as the write is under way.
    job: Mutex<Option<Job>>,
}

impl Write {
    /// Blocks until the write has been made.
    fn make(&self) {
        let mut job = lock(&self.job);
        let baton = job.take().map(Job::run);
        backlog().remove(self.number);
        drop(job);
        // This wakes the writer, so it comes last.
        drop(baton);
    }
}

struct Listed {
    write: Arc<Write>,
    is_abandoned: bool,
}

#[derive(Default)]
struct List {
    writes: BTreeMap<u64, Listed>,
    next_number: u64,
}

#[derive(Default)]
struct Backlog {
    list: Mutex<List>,
    /// How many of the writes are abandoned. It changes under the lock.
    abandoned: AtomicUsize,
}

/// A child of `fork` starts with none: its parent makes the writes that the parent has accepted.
static BACKLOG: PerProcess<Backlog> = PerProcess::new();

fn backlog() -> &'static Backlog {
    BACKLOG.get_or_init(|| {
        sys::exit::at_exit(finish_all);
        Backlog::default()
    })
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Backlog {
    /// The outstanding writes among `numbers` that `is_wanted` picks, oldest first.
    fn writes(
        &self,
        mut numbers: Range<u64>,
        is_wanted: impl Fn(&Listed) -> bool,
    ) -> impl Iterator<Item = Arc<Write>> {
        std::iter::from_fn(move || {
            let list = lock(&self.list);
            let (number, listed) =
                list.writes.range(numbers.clone()).find(|(_, listed)| is_wanted(listed))?;
            numbers.start = number + 1;
            Some(Arc::clone(&listed.write))
        })
    }

    fn remove(&self, number: u64) {
        // The caller holds the write too, so it is not dropped under the lock.
        let mut list = lock(&self.list);
        if list.writes.remove(&number).is_some_and(|listed| listed.is_abandoned) {
            self.abandoned.fetch_sub(1, Ordering::Release);
        }
    }
}

/// The writes that were abandoned when a call began. The call has to come after them.
#[derive(Clone, Copy)]
pub(crate) struct Abandoned {
    /// Their numbers are below this.
    end: u64,
}

impl Abandoned {
    pub(crate) fn now() -> Self {
        let backlog = BACKLOG.get().filter(|it| it.abandoned.load(Ordering::Acquire) > 0);
        Self { end: backlog.map_or(0, |backlog| lock(&backlog.list).next_number) }
    }

    pub(crate) fn is_empty(self) -> bool {
        self.end == 0
    }

    /// Blocks until those that go to one file have been made. `file` names it, and is called only
    /// if there is a write to compare it with.
    pub(crate) fn finish_for(self, file: impl FnOnce() -> Option<FileId>) {
        let file = LazyCell::new(file);
        self.finish_if(|id| *file == Some(id));
    }

    /// Blocks until those that go to any regular file have been made.
    #[cfg_attr(not(feature = "process"), allow(dead_code))]
    pub(crate) fn finish(self) {
        self.finish_if(|_| true);
    }

    fn finish_if(self, is_wanted: impl Fn(FileId) -> bool) {
        if self.is_empty() {
            return;
        }
        for write in backlog().writes(0..self.end, |listed| listed.is_abandoned) {
            if write.destination.regular_file().is_some_and(&is_wanted) {
                write.make();
            }
        }
    }
}

/// The duty to see one write made. Dropping it withdraws the write, unless that has begun.
pub(super) struct Ticket {
    write: Arc<Write>,
    earlier: Abandoned,
}

impl Ticket {
    pub(super) fn new(destination: Destination, job: Job) -> Self {
        let earlier = Abandoned::now();
        let mut list = lock(&backlog().list);
        let number = list.next_number;
        let write = Arc::new(Write { number, destination, job: Mutex::new(Some(job)) });
        list.next_number += 1;
        list.writes.insert(number, Listed { write: Arc::clone(&write), is_abandoned: false });
        Self { write, earlier }
    }

    /// Blocks until the write has been made, after those that it has to follow.
    pub(super) fn redeem(self) {
        let Write { number, destination, .. } = &*self.write;
        if let Destination::File(id) = destination {
            let id = **id;
            self.earlier.finish_for(|| id);
        } else {
            let is_ahead = |listed: &Listed| listed.write.destination.is_same_stream(destination);
            backlog().writes(0..*number, is_ahead).for_each(|write| write.make());
        }
        self.write.make();
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let withdrawn = self.write.job.try_lock().ok().and_then(|mut job| job.take());
        if withdrawn.is_some() {
            backlog().remove(self.write.number);
        }
    }
}

/// A handle's latest write. If that goes to a file, dropping this abandons it.
#[derive(Default)]
pub(super) struct LatestWrite(Option<u64>);

impl LatestWrite {
    pub(super) fn set(&mut self, ticket: &Ticket) {
        let is_file = matches!(ticket.write.destination, Destination::File(_));
        self.0 = is_file.then_some(ticket.write.number);
    }
}

impl Drop for LatestWrite {
    fn drop(&mut self) {
        let (Some(number), Some(backlog)) = (self.0, BACKLOG.get()) else { return };
        let mut list = lock(&backlog.list);
        if let Some(listed) = list.writes.get_mut(&number).filter(|listed| !listed.is_abandoned) {
            listed.is_abandoned = true;
            backlog.abandoned.fetch_add(1, Ordering::Release);
        }
    }
}

/// Runs as the process ends, when a runtime that nobody has dropped may still have writes to make.
extern "C" fn finish_all() {
    let Some(backlog) = BACKLOG.get() else { return };
    let accepted = 0..lock(&backlog.list).next_number;
    for write in backlog.writes(accepted.clone(), |_| true) {
        if write.destination.regular_file().is_some() {
            write.make();
        }
    }
    // This thread must not get stuck in one of the rest, so they are left to their own threads.
    for write in backlog.writes(accepted, |_| true) {
        let start = Instant::now();
        while lock(&backlog.list).writes.contains_key(&write.number) {
            if start.elapsed() > PATIENCE_AT_EXIT {
                return;
            }
            thread::sleep(Duration::from_micros(200));
        }
    }
}
