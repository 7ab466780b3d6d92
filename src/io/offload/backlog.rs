//! The writes that this process has accepted and not yet made, in order for each destination.
//!
//! Whoever needs a destination's writes to be done makes them: it waits only for a write that is
//! under way, never for one that is queued behind other jobs, or behind itself, in some runtime's
//! blocking pool. Nobody waits for another destination.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::Job;
use crate::sys::fs::FileId;
use crate::sys::per_process::PerProcess;

/// Something that several handles may write to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Destination {
    Stdout,
    Stderr,
    File(FileId),
}

/// A destination, and a number that rises with each accepted write.
type Place = (Destination, u64);

/// Locked for as long as the write is under way.
type Entry = Arc<Mutex<Option<Job>>>;

#[derive(Default)]
struct Backlog {
    /// Sorted. The writes of one destination join at its back, and mostly leave at its front.
    entries: VecDeque<(Place, Entry)>,
    last_number: u64,
}

impl Backlog {
    /// The index of `place`, or else the one at which it belongs.
    fn find(&self, place: Place) -> Result<usize, usize> {
        self.entries.binary_search_by(|(other, _)| other.cmp(&place))
    }
}

#[derive(Default)]
struct Shared {
    backlog: Mutex<Backlog>,
    /// The number of entries, which can be read without the lock.
    length: AtomicUsize,
}

/// A child of `fork` starts with none: its parent makes the writes that the parent has accepted.
fn shared() -> &'static Shared {
    static SHARED: PerProcess<Shared> = PerProcess::new();

    SHARED.get_or_init(Shared::default)
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub(crate) fn is_empty() -> bool {
    shared().length.load(Ordering::Acquire) == 0
}

/// Whether a write to `destination` is outstanding.
pub(crate) fn holds(destination: Destination) -> bool {
    !is_empty() && first_up_to((destination, u64::MAX)).is_some()
}

/// Blocks until each write that was accepted for `destination` before the call has been made.
pub(crate) fn settle(destination: Destination) {
    if !is_empty() {
        let last_number = lock(&shared().backlog).last_number;
        settle_up_to((destination, last_number));
    }
}

fn settle_up_to(last: Place) {
    while let Some((place, entry)) = first_up_to(last) {
        let mut write = lock(&entry);
        let turn = write.take().map(Job::run);
        remove(place);
        drop(write);
        // This wakes the writer, so it comes last.
        drop(turn);
    }
}

fn first_up_to(last: Place) -> Option<(Place, Entry)> {
    let backlog = lock(&shared().backlog);
    let (Ok(index) | Err(index)) = backlog.find((last.0, 0));
    let (place, entry) = backlog.entries.get(index).filter(|(place, _)| *place <= last)?;
    Some((*place, Arc::clone(entry)))
}

fn remove(place: Place) {
    let mut backlog = lock(&shared().backlog);
    if let Ok(index) = backlog.find(place) {
        // The caller holds the entry too, so no write is dropped under the lock.
        backlog.entries.remove(index);
    }
    let in_use = backlog.entries.len().max(8);
    if backlog.entries.capacity() > 4 * in_use {
        backlog.entries.shrink_to(2 * in_use);
    }
    shared().length.store(backlog.entries.len(), Ordering::Release);
}

/// The duty to see one write made. Dropping it withdraws the write, unless that has begun.
pub(super) struct Ticket {
    place: Place,
    entry: Entry,
}

impl Ticket {
    pub(super) fn new(destination: Destination, write: Job) -> Self {
        let entry = Arc::new(Mutex::new(Some(write)));
        let mut backlog = lock(&shared().backlog);
        backlog.last_number += 1;
        let place = (destination, backlog.last_number);
        let (Ok(index) | Err(index)) = backlog.find(place);
        backlog.entries.insert(index, (place, Arc::clone(&entry)));
        shared().length.store(backlog.entries.len(), Ordering::Release);
        Self { place, entry }
    }

    /// Blocks until the write, and each one before it, has been made.
    pub(super) fn redeem(self) {
        settle_up_to(self.place);
    }
}

impl Drop for Ticket {
    fn drop(&mut self) {
        let withdrawn = self.entry.try_lock().ok().and_then(|mut write| write.take());
        if withdrawn.is_some() {
            remove(self.place);
        }
    }
}
