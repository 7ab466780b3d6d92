//! Timers that fire in the order of a [`Timeline`], as those of a seeded current-thread runtime do.
//!
//! They are armed as any others, but the timeline says when to wake up and how far to fire. A paused
//! clock needs none of this.

use alloc::vec::Vec;
use core::task::Waker;

use super::{Clock, Common, Shard, Tick, Timer, Timers};
use crate::engine::seeded::{Stamp, Timeline};
use crate::sys::sync::Lock;
use crate::sys::sync::atomic::Ordering::Relaxed;

impl Common {
    #[inline]
    pub(super) fn timeline(&self) -> Option<&Lock<Timeline>> {
        self.timeline.get().filter(|_| !self.clock.was_paused())
    }

    #[inline]
    pub(super) fn stamp(&self) -> Option<Stamp> {
        let timeline = self.timeline()?;
        let now = self.clock.tick_after(self.clock.now());
        Some(timeline.with(|timeline| timeline.stamp(now)))
    }
}

impl Timers {
    /// To be called before any timer is made.
    pub(crate) fn follow_timeline(&self) {
        self.common.timeline.get_or_init(Lock::default);
    }

    /// Fires the next group of timers if it is due, and any that are overdue.
    pub(super) fn fire_by(
        &self,
        timeline: &Lock<Timeline>,
        woken: &mut Vec<Waker>,
        is_busy: bool,
    ) -> Option<Tick> {
        timeline.with(|timeline| {
            let is_calm = timeline.is_calm(is_busy);
            timeline.wake_at()?;
            let now = self.clock().now_tick();
            while let Some(tick) = timeline.take_due(now, is_calm && woken.is_empty()) {
                self.shards.iter().for_each(|shard| shard.fire_as_armed(tick, woken));
            }
            timeline.wake_at()
        })
    }
}

impl Shard {
    fn fire_as_armed(&self, now: Tick, woken: &mut Vec<Waker>) {
        self.queue.with(|queue| {
            queue.fire_as_armed(now, woken);
            self.publish(queue.first());
        });
    }
}

impl Timer {
    /// Notes that a new wait begins.
    pub(crate) fn restamp(&mut self) {
        self.stamp = self.common().stamp();
    }

    /// Notes when the wait really began. Its thread may have been held up before the timer was made,
    /// which would make the wait seem shorter than others of its length.
    #[inline]
    pub(crate) fn backdate(&mut self, start: impl FnOnce(&Clock) -> Tick) {
        self.stamp = self.stamp.map(|stamp| stamp.moved_to(start(self.clock())));
    }

    /// On a timeline, whether the timer has to be armed for `deadline`: see [`Stamp::covers`].
    pub(crate) fn is_ahead_on_timeline(&self, deadline: Tick, is_relative: bool) -> Option<bool> {
        let stamp = self.common().timeline().and(self.stamp)?;
        Some(stamp.covers(deadline, self.clock().now_tick(), is_relative))
    }

    /// To be called once the timer is armed. Before that, its group could fire without it.
    #[inline]
    pub(super) fn enter_timeline(&self, deadline: Tick) {
        if let Some((timeline, stamp)) = self.common().timeline().zip(self.stamp) {
            timeline.with(|timeline| timeline.enter(stamp, deadline));
            // A thread that waits has said so before it looked at the timeline, under the same lock.
            if self.common().waiting_until.load(Relaxed) != 0 {
                self.common().waiter.interrupt();
            }
        }
    }
}
