//! Wakers that were collected under a lock, to be woken after it.

use core::mem::MaybeUninit;
use core::task::Waker;

/// Bounds both the stack that a batch takes and the time for which the lock is held. The models
/// use the smallest batch, so that two waiters overflow it.
const CAPACITY: usize = if cfg!(all(test, loom)) { 1 } else { 32 };

/// A queue of wakers on the stack. Its owner empties it: it drops none.
pub(super) struct Wakers {
    /// Those in `start..end` are initialised.
    slots: [MaybeUninit<Waker>; CAPACITY],
    start: usize,
    end: usize,
}

impl Wakers {
    #[inline]
    pub(super) fn new() -> Self {
        Self { slots: [const { MaybeUninit::uninit() }; CAPACITY], start: 0, end: 0 }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.end - self.start
    }

    #[inline]
    pub(super) fn is_full(&self) -> bool {
        self.end == CAPACITY
    }

    #[inline]
    pub(super) fn push(&mut self, waker: Waker) {
        self.slots[self.end].write(waker);
        self.end += 1;
    }

    /// Takes the oldest waker. Once it has returned `None`, the whole capacity is free again.
    #[inline]
    pub(super) fn pop(&mut self) -> Option<Waker> {
        if self.start == self.end {
            (self.start, self.end) = (0, 0);
            return None;
        }
        self.start += 1;
        // SAFETY: the slot was in `start..end`, and has just left that range.
        Some(unsafe { self.slots[self.start - 1].assume_init_read() })
    }
}
