//! One timer, as its future holds it.

#![allow(unsafe_code)]

use alloc::sync::Arc;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::task::{Poll, Waker};

use super::queue::Key;
use super::{
    Clock, Common, LAST_TICK, MILLISECOND, Precision, Resolution, Shard, Tick, end_of_millisecond,
};
use crate::engine::coop;
use crate::sys::sync::Padded;
use crate::sys::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sys::sync::atomic::fence;
use crate::sys::time::Instant;

/// A wait below this is rounded up as on tokio, since a loop of them would keep a core busy.
const TINY: Tick = 50;

/// The registry of a timer has shut down.
#[derive(PartialEq, Eq)]
pub(crate) struct ShutDown;

/// A place in a registry. Dropping it cancels the timer.
pub(crate) struct Timer {
    shard: Arc<Padded<Shard>>,
    /// Never armed in any queue but that of `shard`, which is what the queue's methods ask.
    key: Option<Key>,
    /// It has been awaited from outside its runtime.
    is_guest: bool,
}

impl UnwindSafe for Timer {}
impl RefUnwindSafe for Timer {}

impl Timer {
    #[inline]
    pub(super) fn new(shard: Arc<Padded<Shard>>) -> Self {
        Self { shard, key: None, is_guest: false }
    }

    #[inline]
    pub(super) fn common(&self) -> &Arc<Common> {
        &self.shard.common
    }

    #[inline]
    fn clock(&self) -> &Clock {
        &self.common().clock
    }

    #[inline]
    pub(crate) fn is_strict(&self) -> bool {
        self.common().resolution() == Resolution::Coarse
    }

    #[inline]
    pub(crate) fn was_armed(&self) -> bool {
        self.key.is_some()
    }

    #[inline]
    fn tick_of(&self, deadline: Instant) -> Tick {
        let is_rounded =
            self.common().timeline().is_none() && (self.clock().is_paused() || self.is_strict());
        let tick = self.clock().tick_after(deadline).min(LAST_TICK);
        if is_rounded { end_of_millisecond(tick) } else { tick }
    }

    /// Sets the deadline of a wait, whose `length` the caller may have been given. It is ready if
    /// the registry has fired the timers of that time already, and the timer then stays as it was.
    ///
    /// `waker` counts only the first time: later the timer keeps the one that it has.
    #[inline]
    pub(crate) fn start(
        &mut self,
        deadline: Instant,
        length: Option<Tick>,
        waker: Option<&Waker>,
    ) -> Poll<Result<(), ShutDown>> {
        if self.common().is_shut_down() {
            return Poll::Ready(Err(ShutDown));
        }
        // What is left of a wait until an instant does not show that it was meant to be short.
        let is_short = length.is_some_and(|length| length < MILLISECOND);
        let left = || self.clock().tick_after(deadline).saturating_sub(self.clock().now_tick());
        let length = length.unwrap_or_else(left);
        let tick = self.tick_of(deadline);
        if tick <= self.common().fired_until.load(Relaxed) {
            return Poll::Ready(Ok(()));
        }
        let is_adaptive = self.common().resolution() == Resolution::Adaptive;
        let precision = if length < TINY && is_adaptive && self.common().timeline().is_none() {
            Precision::Rounded
        } else if is_short {
            Precision::Exact
        } else {
            Precision::Shared
        };
        self.arm(tick, precision, waker.cloned())?;
        if let Some(timeline) = self.common().timeline() {
            // Only now, or its group could fire without it. A thread that waits has said so before it
            // looked at the timeline, under the same lock.
            timeline.enter(tick, length);
            if self.common().waiting_until.load(Relaxed) != 0 {
                self.common().keeper.interrupt();
            }
        }
        Poll::Pending
    }

    #[inline]
    pub(in crate::engine) fn arm(
        &mut self,
        deadline: Tick,
        precision: Precision,
        waker: Option<Waker>,
    ) -> Result<(), ShutDown> {
        let (shard, key) = (&self.shard, self.key.get_or_insert_with(|| Key::new(waker)));
        let brought_forward = shard.queue.with(|queue| {
            if shard.common.is_shut_down() {
                return Err(ShutDown);
            }
            // SAFETY: see `self.key`.
            let new = unsafe { queue.arm(key, deadline, precision) };
            let old = shard.window();
            if old.is_none_or(|old| new.latest <= old.latest) {
                shard.publish(Some(new));
            }
            Ok(old.is_none_or(|old| new.latest < old.latest).then_some(new.latest))
        })?;
        if let Some(latest) = brought_forward {
            // The waiting thread sees the new window, or we see that it waits.
            fence(SeqCst);
            if latest < shard.common.waiting_until.load(Relaxed) {
                shard.common.keeper.interrupt();
            }
        }
        Ok(())
    }

    /// Moves an armed timer to a later `deadline`, without a look at the clock. Returns `false`, and
    /// does nothing, if the timer has to be started anew instead.
    #[inline]
    pub(crate) fn put_off(&self, deadline: Instant) -> bool {
        let is_plain = self.common().timeline().is_none() && !self.common().is_inherited();
        let Some(key) = self.key.as_ref().filter(|_| is_plain) else { return false };
        let tick = self.tick_of(deadline);
        // SAFETY: see `self.key`.
        self.shard.queue.with(|queue| unsafe { queue.put_off(key, tick) })
    }

    /// Is ready once the timer has fired, or if it was never armed. `waker` replaces the last one.
    pub(crate) fn poll(&self, waker: &Waker) -> Poll<Result<(), ShutDown>> {
        let outcome = || if self.common().is_shut_down() { Err(ShutDown) } else { Ok(()) };
        let Some(key) = self.key.as_ref().filter(|_| !self.common().is_inherited()) else {
            return Poll::Ready(outcome());
        };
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

    /// Sees to it that the timer fires for `waker`, which waits from outside the timer's runtime,
    /// even while that stands still.
    pub(crate) fn await_elsewhere(&mut self, waker: &Waker) {
        let is_as_on_tokio = self.is_strict() || self.clock().is_paused();
        if !self.is_guest && !is_as_on_tokio && coop::is_waiting(waker) {
            self.is_guest = true;
            self.common().keeper.guest_came();
        }
    }

    pub(crate) fn has_fired(&self) -> bool {
        // SAFETY: see `self.key`.
        let is_armed = |key| self.shard.queue.with(|queue| unsafe { queue.waker(key) }.is_some());
        !self.common().is_inherited() && self.key.as_ref().is_some_and(|key| !is_armed(key))
    }

    /// Takes the timer out of the registry, and returns its waker.
    #[inline]
    pub(crate) fn cancel(&mut self) -> Option<Waker> {
        let key = self.key.take().filter(|_| !self.common().is_inherited())?;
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
        if self.is_guest {
            self.common().keeper.guest_left();
        }
        self.cancel();
    }
}
