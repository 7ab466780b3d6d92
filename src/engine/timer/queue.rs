//! The armed timers of one shard, in buckets that fire together.
//!
//! Timers that may be late share the bucket of their millisecond. With one timer it fires at that
//! timer's deadline, and with more at the end of the millisecond. A timer that has to be exact has a
//! bucket for its own microsecond.
//!
//! Where there are many buckets, distant timers share wide ones. That keeps the buckets to some
//! hundreds, so a sorted list holds them.
//!
//! Each timer is an allocation of its own, linked into its bucket, so that arming and cancelling
//! cost the same however many there are, and a peak leaves nothing behind.
//!
//! 1. A [`Key`] owns its node, and is only ever given to one queue.
//! 2. A node is read and written only through `&mut` to that queue.
//! 3. A node is linked into the bucket that its `bucket` names, or into none if that is `None`.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::vec::Vec;
use core::num::NonZeroU64;
use core::ptr::NonNull;
use core::task::Waker;

use super::{MILLISECOND, Precision, Tick, end_of_millisecond};

const MANY_BUCKETS: usize = 32;
const DISTANT_MILLIS: Tick = 64;

/// A timer, armed or not.
pub(super) struct Key(NonNull<Node>);

struct Node {
    /// It may be after its bucket's time, if it has been put off.
    deadline: Tick,
    /// One more than the bucket's `latest`.
    bucket: Option<NonZeroU64>,
    waker: Option<Waker>,
    /// How many timers its queue had armed before.
    #[cfg(feature = "test-util")]
    ordinal: u64,
    /// The list is a circle.
    previous: NonNull<Node>,
    next: NonNull<Node>,
}

struct Bucket {
    first: NonNull<Node>,
    window: Window,
}

/// When a bucket wants to fire, and the latest that it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    pub(super) due: Tick,
    pub(super) latest: Tick,
}

#[derive(Default)]
pub(super) struct Queue {
    /// Sorted by the latest time at which each may fire, and the nearest is last.
    buckets: Vec<Bucket>,
    /// When it last fired.
    fired_at: Tick,
    #[cfg(feature = "test-util")]
    armed: u64,
}

// SAFETY: a node holds numbers and a `Waker`, and by rule 2 one thread at a time reaches it.
unsafe impl Send for Queue {}
// SAFETY: as for `Queue`.
unsafe impl Send for Key {}
// SAFETY: a key alone reaches nothing.
unsafe impl Sync for Key {}

impl Key {
    /// A timer that is not armed. It has to end in [`Key::free`].
    #[inline]
    pub(super) fn new(waker: Option<Waker>) -> Self {
        let nowhere = NonNull::dangling();
        let node = Node {
            deadline: 0,
            bucket: None,
            waker,
            #[cfg(feature = "test-util")]
            ordinal: 0,
            previous: nowhere,
            next: nowhere,
        };
        Self(NonNull::from(Box::leak(Box::new(node))))
    }

    /// Returns the timer's waker.
    ///
    /// # Safety
    ///
    /// The timer is not armed.
    #[inline]
    pub(super) unsafe fn free(self) -> Option<Waker> {
        // SAFETY: the node came from a box, and no bucket points at it.
        unsafe { Box::from_raw(self.0.as_ptr()) }.waker
    }
}

impl Queue {
    /// Gives a timer a deadline, whether or not it is armed. Returns its bucket's window.
    ///
    /// # Safety
    ///
    /// `key` has not been armed in another queue.
    #[inline]
    pub(super) unsafe fn arm(&mut self, key: &Key, deadline: Tick, precision: Precision) -> Window {
        // SAFETY: by the caller's promise, `&mut self` guards the node and its neighbours.
        unsafe {
            self.disarm(key);
            (*key.0.as_ptr()).deadline = deadline;
            #[cfg(feature = "test-util")]
            {
                (*key.0.as_ptr()).ordinal = self.armed;
                self.armed += 1;
            }
            self.link(key.0, precision)
        }
    }

    /// Gives an armed timer a later deadline, and tells whether it could. The timer stays in its
    /// bucket, and moves when that fires.
    ///
    /// # Safety
    ///
    /// As for [`Queue::arm`].
    #[inline]
    pub(super) unsafe fn put_off(&mut self, key: &Key, deadline: Tick) -> bool {
        // SAFETY: by the caller's promise, `&mut self` guards the node.
        let node = unsafe { &mut *key.0.as_ptr() };
        let can = node.bucket.is_some() && deadline >= node.deadline;
        if can {
            node.deadline = deadline;
        }
        can
    }

    /// # Safety
    ///
    /// As for [`Queue::arm`].
    #[inline]
    pub(super) unsafe fn disarm(&mut self, key: &Key) {
        // SAFETY: by the caller's promise, `&mut self` guards the node and its neighbours.
        unsafe {
            let Some(latest) = (*key.0.as_ptr()).bucket.take() else { return };
            let Node { previous, next, .. } = *key.0.as_ptr();
            (*previous.as_ptr()).next = next;
            (*next.as_ptr()).previous = previous;
            let index = self
                .find(latest.get() - 1)
                .unwrap_or_else(|_| unreachable!("an armed timer has a bucket"));
            if next == key.0 {
                self.buckets.remove(index);
            } else if self.buckets[index].first == key.0 {
                self.buckets[index].first = next;
            }
        }
    }

    /// The waker of a timer, or `None` if it is not armed.
    ///
    /// # Safety
    ///
    /// As for [`Queue::arm`].
    #[inline]
    pub(super) unsafe fn waker<'a>(&'a mut self, key: &'a Key) -> Option<&'a mut Option<Waker>> {
        // SAFETY: by the caller's promise, `&mut self` guards the node.
        let node = unsafe { &mut *key.0.as_ptr() };
        node.bucket.map(|_| &mut node.waker)
    }

    /// # Safety
    ///
    /// `node` is alive, in no bucket, and guarded by `self`.
    #[inline]
    unsafe fn link(&mut self, node: NonNull<Node>, precision: Precision) -> Window {
        // SAFETY: the caller's promise, and rule 2 for the nodes in the bucket.
        unsafe {
            let deadline = (*node.as_ptr()).deadline;
            let end = end_of_millisecond(deadline);
            let (due, latest) = match precision {
                Precision::Exact => (deadline, deadline),
                Precision::Shared => {
                    self.wide_bucket(deadline).map_or((deadline, end), |at| (at, at))
                }
                Precision::Paced => (end, end),
            };
            (*node.as_ptr()).bucket = NonZeroU64::new(latest + 1);
            (*node.as_ptr()).previous = node;
            let bucket = match self.find(latest) {
                Ok(index) => {
                    self.buckets[index].window.due = latest;
                    &self.buckets[index]
                }
                Err(index) => {
                    self.buckets
                        .insert(index, Bucket { first: node, window: Window { due, latest } });
                    &self.buckets[index]
                }
            };
            let last = (*bucket.first.as_ptr()).previous;
            ((*node.as_ptr()).previous, (*node.as_ptr()).next) = (last, bucket.first);
            (*last.as_ptr()).next = node;
            (*bucket.first.as_ptr()).previous = node;
            bucket.window
        }
    }

    /// The place of the bucket that may fire until `latest`, or else the place where it belongs.
    #[inline]
    fn find(&self, latest: Tick) -> Result<usize, usize> {
        self.buckets.binary_search_by(|bucket| latest.cmp(&bucket.window.latest))
    }

    /// The time of the wide bucket for `deadline`, if it should have one. As in a timer wheel, such
    /// a bucket fires at its start, at least seven eighths of the way there, and its timers move on.
    #[inline]
    fn wide_bucket(&self, deadline: Tick) -> Option<Tick> {
        let millis_ahead = deadline.saturating_sub(self.fired_at) / MILLISECOND;
        (self.buckets.len() >= MANY_BUCKETS && millis_ahead >= DISTANT_MILLIS)
            .then(|| deadline - deadline % (MILLISECOND << (millis_ahead.ilog2() - 3)))
    }

    /// The window of the bucket that can wait least.
    pub(super) fn first(&self) -> Option<Window> {
        self.buckets.last().map(|bucket| bucket.window)
    }

    /// Takes the waker of each armed timer, and leaves the timers armed.
    pub(super) fn take_wakers(&mut self, woken: &mut Vec<Waker>) {
        for bucket in &self.buckets {
            let mut next = Some(bucket.first);
            while let Some(node) = next {
                // SAFETY: rule 2.
                let node = unsafe { &mut *node.as_ptr() };
                next = Some(node.next).filter(|&next| next != bucket.first);
                woken.extend(node.waker.take());
            }
        }
    }

    /// Fires the buckets that are due at `now`. With `is_early`, it also fires what is due in the
    /// bucket of this millisecond.
    pub(super) fn fire(&mut self, now: Tick, is_early: bool, woken: &mut Vec<Waker>) {
        self.fire_each(now, is_early, &mut |node| woken.extend(node.waker.take()));
    }

    /// Fires all that is due at `now`, in the order of arming. Unlike the order of the buckets, that
    /// does not depend on where a millisecond of the real clock has ended.
    #[cfg(feature = "test-util")]
    pub(super) fn fire_as_armed(&mut self, now: Tick, woken: &mut Vec<Waker>) {
        let mut fired = Vec::new();
        self.fire_each(now, true, &mut |node| fired.push((node.ordinal, node.waker.take())));
        fired.sort_unstable_by_key(|&(ordinal, _)| ordinal);
        woken.extend(fired.into_iter().filter_map(|(_, waker)| waker));
    }

    fn fire_each(&mut self, now: Tick, is_early: bool, fired: &mut impl FnMut(&mut Node)) {
        self.fired_at = now;
        while self.first().is_some_and(|window| window.latest <= now) {
            self.fire_bucket(self.buckets.len() - 1, now, fired);
        }
        if let Ok(index) = self.find(end_of_millisecond(now)) {
            if is_early || self.buckets[index].window.due <= now {
                self.fire_bucket(index, now, fired);
            }
        }
    }

    fn fire_bucket(&mut self, index: usize, now: Tick, fired: &mut impl FnMut(&mut Node)) {
        let bucket = self.buckets.remove(index);
        let mut next = Some(bucket.first);
        while let Some(node) = next {
            // SAFETY: rule 2. Each node of the circle is visited once, after its `next` was read.
            unsafe {
                next = Some((*node.as_ptr()).next).filter(|&next| next != bucket.first);
                if (*node.as_ptr()).deadline <= now {
                    (*node.as_ptr()).bucket = None;
                    fired(&mut *node.as_ptr());
                } else {
                    self.link(node, Precision::Shared);
                }
            }
        }
    }
}

#[cfg(all(test, not(loom)))]
mod tests {
    use super::*;

    /// Timers with what is expected of each: its deadline and the latest that it may fire.
    #[derive(Default)]
    struct Checked {
        queue: Queue,
        timers: Vec<(Key, Option<Window>)>,
    }

    impl Checked {
        fn arm(&mut self, index: usize, deadline: Tick, precision: Precision) {
            if index == self.timers.len() {
                self.timers.push((Key::new(None), None));
            }
            let (key, expected) = &mut self.timers[index];
            // SAFETY: there is only one queue.
            unsafe {
                if precision != Precision::Shared || !self.queue.put_off(key, deadline) {
                    self.queue.arm(key, deadline, precision);
                }
            }
            let is_exact = precision == Precision::Exact;
            let latest = if is_exact { deadline } else { end_of_millisecond(deadline) };
            *expected = Some(Window { due: deadline, latest });
        }

        fn cancel(&mut self, index: usize) {
            let (key, _) = self.timers.swap_remove(index);
            // SAFETY: there is only one queue, and the timer is freed once it is not armed.
            unsafe { (self.queue.disarm(&key), key.free()) };
        }

        /// Fires at `now`, and checks that no timer is early or late. Returns how many fired.
        fn fire(&mut self, now: Tick, is_early: bool) -> usize {
            self.queue.fire(now, is_early, &mut Vec::new());
            let mut fired = 0;
            for (key, expected) in &mut self.timers {
                // SAFETY: there is only one queue.
                let is_armed = unsafe { self.queue.waker(key) }.is_some();
                match *expected {
                    Some(window) if is_armed => {
                        assert!(now < window.latest);
                        assert!(self.queue.first().unwrap().latest <= window.latest);
                    }
                    Some(window) => (assert!(now >= window.due), fired += 1, *expected = None).0,
                    None => assert!(!is_armed),
                }
            }
            fired
        }
    }

    impl Drop for Checked {
        fn drop(&mut self) {
            (0..self.timers.len()).for_each(|_| self.cancel(0));
            assert!(self.queue.buckets.is_empty() || std::thread::panicking());
        }
    }

    #[test]
    fn no_timer_fires_before_its_deadline_or_after_its_millisecond() {
        for seed in 0..if cfg!(miri) { 2 } else { 200 } {
            let mut random = fastrand::Rng::with_seed(seed);
            let scale = [1, 1000][seed as usize % 2];
            let (mut checked, mut now) = (Checked::default(), 0);
            for _ in 0..500 {
                let index = random.usize(..=checked.timers.len());
                let precisions = [Precision::Exact, Precision::Shared, Precision::Paced];
                match random.u8(0..6) {
                    0 if index < checked.timers.len() => checked.cancel(index),
                    0 | 1 => {
                        now += random.u64(0..400 * scale);
                        checked.fire(now, random.bool());
                    }
                    kind => {
                        let index = if kind == 2 { checked.timers.len() } else { index };
                        let deadline = now + random.u64(0..4 * MILLISECOND * scale * scale.isqrt());
                        checked.arm(index, deadline, precisions[random.usize(..3)]);
                    }
                }
            }
        }
    }

    #[test]
    fn neighbours_share_a_wake_up_and_a_lone_timer_is_exact() {
        let mut checked = Checked::default();
        for (index, deadline) in [1100, 1900, 1400, 5300].into_iter().enumerate() {
            checked.arm(index, deadline, Precision::Shared);
        }
        assert_eq!(checked.queue.first(), Some(Window { due: 2000, latest: 2000 }));
        assert_eq!([checked.fire(1999, false), checked.fire(2000, false)], [0, 3]);
        assert_eq!(checked.queue.first(), Some(Window { due: 5300, latest: 6000 }));
    }

    #[test]
    fn scattered_distant_timers_take_few_buckets() {
        let mut checked = Checked::default();
        for index in 0..if cfg!(miri) { 300 } else { 10_000 } {
            checked.arm(index, 30_000_000 + index as Tick * 3001, Precision::Shared);
        }
        assert!(checked.queue.buckets.len() < 64);
        assert_eq!(checked.fire(30_301_000, false), 101);
    }

    #[test]
    fn a_timer_that_is_put_off_moves_only_when_its_old_time_comes() {
        let mut checked = Checked::default();
        for deadline in [1100, 2500, 7300] {
            checked.arm(0, deadline, Precision::Shared);
        }
        assert_eq!(checked.queue.first().unwrap().due, 1100);
        assert_eq!(checked.fire(1100, false), 0);
        assert_eq!(checked.queue.first().unwrap().due, 7300);
    }
}
