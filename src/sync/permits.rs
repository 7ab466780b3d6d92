//! The fair counter under the semaphore and the locks.
//!
//! One word holds the number of free permits and two flags. While nobody waits, taking and giving
//! back are one atomic operation each. `WAITING` changes only under the list's lock. While it is
//! set, only the holder of that lock takes permits, and whoever adds some goes on to serve the list.

use core::cell::Cell;
use core::task::Context;

use super::TryAcquireError;
use super::acquire::{Closed, Supply, acquire, grant};
use super::wait_list::{Locked, WaitList};
use crate::engine::chooser;
use crate::engine::coop::Awaited;
use crate::options::instrument;
use crate::sys::sync::atomic::{AtomicUsize, Ordering};
use crate::sys::sync::const_fn;

const CLOSED: usize = 1;
/// Set whenever the list has waiters. It may outlast a waiter that gave up.
const WAITING: usize = 2;
const FLAGS: usize = CLOSED | WAITING;
const SHIFT: u32 = 2;

pub(super) struct Permits {
    word: AtomicUsize,
    list: WaitList<(), usize>,
    pub(super) trace: instrument::Permits,
}

impl Permits {
    /// Leaves the word a spare bit, in which an overflow shows.
    pub(super) const MAX: usize = usize::MAX >> 3;

    const_fn! {
        /// `permits` is at most [`MAX`](Self::MAX).
        pub(super) const fn new(permits: usize) -> Self {
            Self { word: AtomicUsize::new(permits << SHIFT), list: WaitList::new(()), trace: instrument::Permits::NONE }
        }
    }

    pub(super) fn available(&self) -> usize {
        free(self.word.load(Ordering::Acquire))
    }

    /// What the chooser knows it by.
    #[inline]
    pub(super) fn address(&self) -> usize {
        core::ptr::from_ref(self).addr()
    }

    /// `source` names the public method.
    #[inline]
    pub(super) fn acquire(
        &self,
        wanted: usize,
        source: &'static str,
    ) -> impl Future<Output = Result<(), Closed>> {
        self.trace.acquire(source, || self.available() < wanted, acquire(self, wanted))
    }

    #[inline]
    pub(super) fn try_acquire(&self, wanted: usize) -> Result<(), TryAcquireError> {
        let take =
            |word| (word & CLOSED == 0 && free(word) >= wanted).then(|| word - (wanted << SHIFT));
        match self.word.fetch_update(Ordering::AcqRel, Ordering::Acquire, take) {
            Ok(_) => {
                self.trace.taken(|| self.available(), || self.release(wanted));
                Ok(())
            }
            Err(word) if word & CLOSED != 0 => Err(TryAcquireError::Closed),
            Err(_) => Err(TryAcquireError::NoPermits),
        }
    }

    /// Adds at most [`MAX`](Self::MAX) permits, and panics if the total would be above that.
    #[inline]
    #[track_caller]
    pub(super) fn release(&self, permits: usize) {
        let before = self.word.fetch_add(permits << SHIFT, Ordering::Release);
        if before & WAITING != 0 {
            self.serve(0);
        } else if (before >> SHIFT) + permits > Self::MAX {
            self.overflow(permits);
        } else {
            self.report();
        }
    }

    /// As [`release`](Self::release), for a holder of all the permits. If anyone waits, these go
    /// straight to the list, which saves two atomic operations for each turn at a busy lock.
    #[inline]
    pub(super) fn hand_over(&self, permits: usize) {
        if self.word.load(Ordering::Relaxed) & WAITING == 0 {
            self.release(permits);
        } else {
            self.serve(permits);
        }
    }

    /// Removes up to `permits` free permits, and returns how many.
    pub(super) fn forget(&self, permits: usize) -> usize {
        let remove = |word| Some(word - (free(word).min(permits) << SHIFT));
        let (Ok(word) | Err(word)) =
            self.word.fetch_update(Ordering::AcqRel, Ordering::Acquire, remove);
        self.report();
        free(word).min(permits)
    }

    pub(super) fn close(&self) {
        self.word.fetch_or(CLOSED, Ordering::Release);
        self.serve(0);
    }

    /// Gives the waiters the permits in the word, and those that the caller has `in_hand`.
    fn serve(&self, in_hand: usize) {
        let in_hand = Cell::new(in_hand);
        self.list.serve(|locked| self.distribute(locked, in_hand.take()));
        self.report();
    }

    #[inline]
    fn distribute(&self, locked: &mut Locked<'_, (), usize>, mut spare: usize) {
        let word = self.word.load(Ordering::Relaxed);
        if word & WAITING != 0 && word >> SHIFT > 0 {
            // The permits leave the word first: a woken waiter may give its own back at any moment.
            spare += self.word.fetch_and(FLAGS, Ordering::Acquire) >> SHIFT;
        }
        locked.wake_while(|(), missing| {
            if word & CLOSED != 0 {
                return true;
            }
            grant(&mut spare, missing);
            *missing == 0
        });
        let cleared = if locked.has_waiters() { 0 } else { word & WAITING };
        let change = (spare << SHIFT).wrapping_sub(cleared);
        if change != 0 {
            self.word.fetch_add(change, Ordering::Release);
        }
    }

    #[cold]
    #[track_caller]
    fn overflow(&self, permits: usize) -> ! {
        self.forget(permits);
        panic!("number of added permits ({permits}) would overflow MAX_PERMITS ({})", Self::MAX);
    }
}

/// The permits that a newcomer may take.
#[inline]
fn free(word: usize) -> usize {
    if word & WAITING == 0 { word >> SHIFT } else { 0 }
}

impl Supply<()> for Permits {
    #[inline]
    fn list(&self) -> &WaitList<(), usize> {
        &self.list
    }

    #[inline]
    fn try_take(&self, wanted: usize) -> bool {
        self.try_acquire(wanted).is_ok()
    }

    fn take_some(&self, (): &mut (), wanted: usize) -> usize {
        let take = |word: usize| {
            let flags = word & CLOSED;
            Some(match (word >> SHIFT).checked_sub(wanted) {
                Some(left) => (left << SHIFT) | flags,
                None => WAITING | flags,
            })
        };
        let (Ok(word) | Err(word)) =
            self.word.fetch_update(Ordering::AcqRel, Ordering::Acquire, take);
        (word >> SHIFT).min(wanted)
    }

    #[inline]
    fn give_back(&self, permits: usize) {
        self.release(permits);
    }

    #[inline]
    fn as_awaited(&self) -> Awaited {
        Awaited::Permits(self.address())
    }

    #[inline]
    fn stops_before(&self, cx: &Context<'_>, wanted: usize) -> bool {
        // A task that has to wait takes its place in the line at once.
        chooser::may_stop()
            && self.available() >= wanted
            && chooser::stops_before_lock(cx, self.address())
    }

    #[inline]
    fn report(&self) {
        self.trace.changed(|| self.available());
    }

    #[inline]
    fn is_closed(&self) -> bool {
        self.word.load(Ordering::Acquire) & CLOSED != 0
    }
}
