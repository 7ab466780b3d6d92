//! One timer, as its future holds it.

#![allow(unsafe_code)]

use alloc::sync::Arc;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::task::{Poll, Waker};

use super::queue::Key;
use super::{
    Clock, Common, LAST_TICK, MILLISECOND, POLLS_BEFORE_EARLY_FIRING, Precision, Resolution, Shard,
    Tick,
};
use crate::sys::sync::Padded;
use crate::sys::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sys::sync::atomic::fence;

/// The registry of a timer has shut down.
#[derive(PartialEq, Eq)]
pub(crate) struct ShutDown;

/// A place in a registry. Dropping it cancels the timer.
pub(crate) struct Timer {
    shard: Arc<Padded<Shard>>,
    /// Never armed in any queue but that of `shard`, which is what the queue's methods ask.
    key: Option<Key>,
    /// When its wait began, if its registry follows a timeline.
    #[cfg(feature = "test-util")]
    pub(super) stamp: Option<crate::engine::seeded::Stamp>,
}

impl UnwindSafe for Timer {}
impl RefUnwindSafe for Timer {}

impl Timer {
    #[inline]
    pub(super) fn new(shard: Arc<Padded<Shard>>) -> Self {
        Self {
            #[cfg(feature = "test-util")]
            stamp: shard.common.stamp(),
            shard,
            key: None,
        }
    }

    #[inline]
    pub(super) fn common(&self) -> &Arc<Common> {
        &self.shard.common
    }

    #[inline]
    pub(crate) fn clock(&self) -> &Clock {
        &self.common().clock
    }

    /// Whether deadlines are rounded up to the millisecond. Under a paused clock they always are.
    #[inline]
    pub(crate) fn is_coarse(&self) -> bool {
        #[cfg(feature = "test-util")]
        if self.common().timeline().is_some() {
            return false;
        }
        self.is_strict() || self.clock().is_paused()
    }

    #[inline]
    pub(crate) fn is_strict(&self) -> bool {
        self.common().resolution() == Resolution::Coarse
    }

    #[inline]
    pub(crate) fn is_shut_down(&self) -> bool {
        self.common().shut_down.load(Relaxed)
    }

    /// Whether any thread is at work that would fire the timer. If that ends, the timer's waker is woken.
    pub(crate) fn is_served(&self) -> bool {
        !self.is_shut_down() && self.common().waiter.promises_to_fire()
    }

    /// Notes a tiny wait that begins `now`, and tells whether it is one of a loop that is paced.
    pub(crate) fn repeats_tiny_wait(&self, now: Tick) -> bool {
        // A paced loop comes back within a millisecond and a wake-up.
        self.common().resolution() == Resolution::Adaptive
            && now.abs_diff(self.shard.last_tiny_wait.swap(now, Relaxed)) < 2 * MILLISECOND
    }

    #[inline]
    pub(crate) fn was_armed(&self) -> bool {
        self.key.is_some()
    }

    /// Sets the deadline. `waker` counts only the first time: later the timer keeps the one that it
    /// has.
    #[inline]
    pub(crate) fn arm(
        &mut self,
        deadline: Tick,
        precision: Precision,
        waker: Option<Waker>,
    ) -> Result<(), ShutDown> {
        let (shard, key) = (&self.shard, self.key.get_or_insert_with(|| Key::new(waker)));
        let brought_forward = shard.queue.with(|queue| {
            if shard.common.shut_down.load(Relaxed) {
                return Err(ShutDown);
            }
            // SAFETY: see `self.key`.
            let new = unsafe { queue.arm(key, deadline.min(LAST_TICK), precision) };
            let old = shard.window();
            if old.is_none_or(|old| new.latest <= old.latest) {
                shard.publish(Some(new));
            }
            Ok(old.is_none_or(|old| new.latest < old.latest).then_some(new.latest))
        })?;
        if precision == Precision::Paced {
            shard.common.paced.store(POLLS_BEFORE_EARLY_FIRING, Relaxed);
        }
        if let Some(latest) = brought_forward {
            // The waiting thread sees the new window, or we see that it waits.
            fence(SeqCst);
            if latest < shard.common.waiting_until.load(Relaxed) {
                shard.common.waiter.interrupt();
            }
        }
        #[cfg(feature = "test-util")]
        self.enter_timeline(deadline.min(LAST_TICK));
        Ok(())
    }

    /// Moves an armed timer to a `deadline` that is not before its own. Returns `false`, and does
    /// nothing, if it is not armed.
    #[inline]
    pub(crate) fn put_off(&self, deadline: Tick) -> bool {
        #[cfg(feature = "test-util")]
        if self.stamp.is_some() {
            return false;
        }
        let (Some(key), deadline) = (&self.key, deadline.min(LAST_TICK)) else { return false };
        // SAFETY: see `self.key`.
        self.shard.queue.with(|queue| unsafe { queue.put_off(key, deadline) })
    }

    pub(crate) fn shares_registry_with(&self, other: &Self) -> bool {
        Arc::ptr_eq(self.common(), other.common())
    }

    /// Is ready once the timer has fired, or if it was never armed. `waker` replaces the last one.
    pub(crate) fn poll(&self, waker: &Waker) -> Poll<Result<(), ShutDown>> {
        let outcome = || if self.is_shut_down() { Err(ShutDown) } else { Ok(()) };
        let Some(key) = &self.key else { return Poll::Ready(outcome()) };
        // A waker is cloned and dropped outside the lock, and only if it has changed.
        let mut spare = None;
        loop {
            let poll = self.shard.queue.with(|queue| {
                // SAFETY: see `self.key`.
                match unsafe { queue.waker(key) } {
                    None => return Some(Poll::Ready(outcome())),
                    Some(slot) if spare.is_some() => core::mem::swap(slot, &mut spare),
                    Some(Some(kept)) if kept.will_wake(waker) => {}
                    Some(_) => return None,
                }
                Some(Poll::Pending)
            });
            match poll {
                Some(poll) => return poll,
                None => spare = Some(waker.clone()),
            }
        }
    }

    pub(crate) fn has_fired(&self) -> bool {
        // SAFETY: see `self.key`.
        let is_armed = |key| self.shard.queue.with(|queue| unsafe { queue.waker(key) }.is_some());
        self.key.as_ref().is_some_and(|key| !is_armed(key))
    }

    /// Takes the timer out of the registry, and returns its waker.
    #[inline]
    pub(crate) fn cancel(&mut self) -> Option<Waker> {
        let key = self.key.take()?;
        // SAFETY: see `self.key`. It is freed once it has been disarmed.
        unsafe {
            self.shard.queue.with(|queue| queue.disarm(&key));
            key.free()
        }
    }
}

impl Drop for Timer {
    #[inline]
    fn drop(&mut self) {
        self.cancel();
    }
}
