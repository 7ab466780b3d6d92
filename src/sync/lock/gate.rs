//! The permits of a `RwLock`.
//!
//! Readers on several cores would fight over the one word that counts them. So once they do, each
//! thread gets a *purse*: a few permits on a cache line of its own. Permits are all alike, so a
//! reader may take its own from one place and give it back to another.
//!
//! 1. A writer closes the purses, which returns their permits, before it asks and again once it
//!    waits. A reader that opens one then looks whether anybody waits, and if so closes them too.
//!    A fence on each side lets one of the two see the other.
//! 2. A closed purse neither gives nor takes, so from then on readers queue behind the writer.

use core::future::poll_fn;
use core::pin::pin;

use super::access::Owner;
use super::{NEVER_CLOSED, TryLockError};
use crate::engine::coop;
use crate::sync::permits::Permits;
use crate::sys::once::Once;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release, SeqCst};
use crate::sys::sync::atomic::{AtomicU16, AtomicUsize, fence};
use crate::sys::sync::{Padded, const_fn, thread_number};

/// As many as a 32-bit target has permits. Only a lock with so many can spare some for purses.
pub(super) const MAX_READERS: u32 = u32::MAX >> 3;

const PURSES: usize = if cfg!(all(test, loom)) { 1 } else { u16::BITS as usize };

/// A purse is opened with this many permits, and holds twice as many at most.
const ALLOWANCE: usize = 256;

/// Readers have to collide so often, with no writer in between, for purses to be worth closing.
const COLLISIONS: u16 = 64;

/// A purse's value is this, or else one more than the permits in it.
const CLOSED: usize = 0;

pub(super) struct Gate {
    permits: Permits,
    purses: Once<[Padded<AtomicUsize>; PURSES]>,
    total: u32,
    /// A bit for each purse that has been opened, and that nobody has set out to close.
    open: AtomicU16,
    /// An estimate: updates may overwrite each other.
    collisions: AtomicU16,
}

impl Gate {
    const_fn! {
        pub(super) const fn new(total: u32) -> Self {
            Self {
                permits: Permits::new(total as usize),
                purses: Once::new(),
                total,
                open: AtomicU16::new(0),
                collisions: AtomicU16::new(0),
            }
        }
    }

    #[inline]
    pub(super) fn total(&self) -> u32 {
        self.total
    }

    #[inline]
    pub(super) async fn take_one(&self) {
        if coop::has_budget() && self.take_one_at_once() {
            coop::spend();
        } else {
            self.permits.acquire(1).await.expect(NEVER_CLOSED);
        }
    }

    #[inline]
    pub(super) fn try_take_one(&self) -> Result<(), TryLockError> {
        if self.take_from_purse() { Ok(()) } else { self.try_take(1) }
    }

    pub(super) async fn take_all(&self) {
        self.make_way();
        let mut all = pin!(self.permits.acquire(self.total as usize));
        let wait = poll_fn(|cx| {
            let poll = all.as_mut().poll(cx);
            if poll.is_pending() {
                fence(SeqCst);
                self.close_purses();
            }
            poll
        });
        wait.await.expect(NEVER_CLOSED);
    }

    #[inline]
    pub(super) fn try_take_all(&self) -> Result<(), TryLockError> {
        self.make_way();
        self.try_take(self.total)
    }

    #[inline]
    fn try_take(&self, count: u32) -> Result<(), TryLockError> {
        self.permits.try_acquire(count as usize).map_err(|_| TryLockError(()))
    }

    #[inline]
    fn take_one_at_once(&self) -> bool {
        self.take_from_purse() || self.permits.attempt_one().unwrap_or_else(|| self.collide())
    }

    #[inline]
    fn take_from_purse(&self) -> bool {
        let take = |held: usize| (held > CLOSED + 1).then(|| held - 1);
        self.purse().is_some_and(|purse| purse.fetch_update(Acquire, Relaxed, take).is_ok())
    }

    /// This thread's purse, unless all are closed.
    #[inline]
    fn purse(&self) -> Option<&AtomicUsize> {
        if self.open.load(Relaxed) == 0 {
            return None;
        }
        Some(&self.purses.get()?[thread_number()? % PURSES])
    }

    /// Takes a permit for a reader that another thread got in the way of.
    #[cold]
    fn collide(&self) -> bool {
        let collisions = self.collisions.load(Relaxed);
        let has_permit = self.try_take(1).is_ok();
        if collisions < COLLISIONS {
            self.collisions.store(collisions + 1, Relaxed);
        } else if has_permit && self.total == MAX_READERS {
            self.open_purse();
        }
        has_permit
    }

    /// The caller holds a permit, so the ones on their way here keep no writer out.
    fn open_purse(&self) {
        let Some(index) = thread_number().map(|number| number % PURSES) else { return };
        let purse = &self.purses.get_or_init(Default::default)[index];
        if purse.load(Relaxed) != CLOSED || self.permits.try_acquire(ALLOWANCE).is_err() {
            return;
        }
        if purse.compare_exchange(CLOSED, ALLOWANCE + 1, Release, Relaxed).is_err() {
            return self.permits.release(ALLOWANCE);
        }
        self.open.fetch_or(1 << index, Release);
        fence(SeqCst);
        if self.permits.available() == 0 {
            self.close_purses();
        }
    }

    /// What a writer does before it asks.
    #[inline]
    fn make_way(&self) {
        if self.collisions.load(Relaxed) != 0 {
            self.collisions.store(0, Relaxed);
        }
        self.close_purses();
    }

    #[inline]
    fn close_purses(&self) {
        if self.open.load(Relaxed) != 0 {
            self.empty_purses(self.open.swap(0, Acquire));
        }
    }

    #[cold]
    fn empty_purses(&self, which: u16) {
        let purses = self.purses.get().into_iter().flatten().enumerate();
        let chosen = purses.filter(|(index, _)| which & (1 << index) != 0);
        self.permits.release(chosen.map(|(_, purse)| purse.swap(CLOSED, AcqRel) - 1).sum());
    }
}

impl Owner for Gate {
    #[inline]
    fn permits(&self) -> &Permits {
        &self.permits
    }

    #[inline]
    fn release_one(&self) {
        let give = |held: usize| (held != CLOSED && held <= 2 * ALLOWANCE).then(|| held + 1);
        if self.purse().is_none_or(|purse| purse.fetch_update(Release, Relaxed, give).is_err()) {
            self.permits.release(1);
        }
    }
}

#[cfg(all(test, loom))]
mod models {
    use super::*;
    use crate::sync::models::{Tracked, block_on, with};
    use crate::sys::sync::model;

    fn guarded_value() -> std::sync::Arc<(Gate, Tracked)> {
        let gate = Gate::new(MAX_READERS);
        // loom cannot see how `Once` publishes its value.
        gate.purses.get_or_init(Default::default);
        (gate, Tracked::new()).into()
    }

    fn read((gate, value): &(Gate, Tracked)) {
        block_on(gate.take_one());
        gate.open_purse();
        value.get();
        gate.release_one();
    }

    fn write((gate, value): &(Gate, Tracked)) {
        block_on(gate.take_all());
        value.bump();
        gate.permits.hand_over(MAX_READERS as usize);
    }

    #[test]
    fn a_writer_gets_the_permits_of_a_purse_that_is_opening() {
        model(3, || {
            let shared = guarded_value();
            let reader = with(&shared, read);
            write(&shared);
            reader.join().unwrap();
            assert!(shared.0.try_take_all().is_ok());
        });
    }

    #[test]
    fn a_purse_orders_its_readers_before_a_writer() {
        model(3, || {
            let shared = guarded_value();
            read(&shared);
            let reader = with(&shared, read);
            write(&shared);
            reader.join().unwrap();
            assert!(shared.0.try_take_all().is_ok());
        });
    }
}

#[cfg(all(test, feature = "std", not(loom)))]
mod tests {
    use futures::FutureExt;

    use super::*;

    fn with_open_purse() -> Gate {
        let gate = Gate::new(MAX_READERS);
        for _ in 0..=COLLISIONS {
            assert!(gate.collide());
            gate.release_one();
        }
        assert!(gate.permits.available() < MAX_READERS as usize);
        gate
    }

    #[test]
    fn a_lock_with_a_purse_and_no_reader_is_free() {
        assert!(with_open_purse().try_take_all().is_ok());
        assert!(with_open_purse().take_all().now_or_never().is_some());
    }

    #[test]
    fn a_waiting_writer_waits_for_a_purses_readers_and_holds_new_ones_back() {
        let gate = with_open_purse();
        let readers = 3 * ALLOWANCE;
        (0..readers).for_each(|_| gate.try_take_one().unwrap());
        let mut writer = pin!(gate.take_all());
        for _ in 0..readers {
            assert!(writer.as_mut().now_or_never().is_none());
            assert!(gate.try_take_one().is_err());
            gate.release_one();
        }
        assert!(writer.now_or_never().is_some());
    }

    #[test]
    fn a_lock_with_a_limit_on_readers_lends_nothing() {
        let gate = Gate::new(1000);
        assert_eq!((0..2000).filter(|_| gate.collide()).count(), 1000);
    }
}
