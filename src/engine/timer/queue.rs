//! The armed timers of one shard, in buckets that fire together.
//!
//! Timers that may be late share the bucket of their millisecond. With one timer it fires at that
//! timer's deadline, and with more at the end of the millisecond. A timer that has to be exact has a
//! bucket for its own microsecond. A rounded one has its bucket wait for the end, even if it is alone.
//!
//! Each timer is an allocation of its own, linked into its bucket, so that a peak leaves nothing
//! behind. It moves only if it has been put off, so no firing has to sort distant timers anew.
//!
//! 1. A [`Key`] owns its node, and is only ever given to one queue.
//! 2. A node is read and written only through `&mut` to that queue.
//! 3. A node is linked into the bucket that its `bucket` names, or into none if that is `None`.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use alloc::collections::btree_map::{BTreeMap, Entry};
use alloc::vec::Vec;
use core::mem::MaybeUninit;
use core::num::NonZeroU64;
use core::ptr::NonNull;
use core::task::Waker;

use super::{Precision, Tick, end_of_millisecond};

/// A timer, armed or not.
pub(super) struct Key(NonNull<Node>);

struct Node {
    /// It may be after its bucket's time, if it has been put off.
    deadline: Tick,
    /// One more than the bucket's `latest`.
    bucket: Option<NonZeroU64>,
    waker: Option<Waker>,
    /// How many timers its queue had armed before.
    ordinal: u64,
    /// The list is a circle.
    previous: NonNull<Node>,
    next: NonNull<Node>,
    _padding: MaybeUninit<[u8; PADDING]>,
}

/// glibc puts freed blocks of up to 120 bytes aside, and later merges them all in one pause. With a
/// million timers that would take a tenth of a second, so a node is larger there.
const PADDING: usize = if cfg!(target_env = "gnu") { 72 } else { 0 };

struct Bucket {
    first: NonNull<Node>,
    due: Tick,
}

/// When a bucket wants to fire, and the latest that it may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Window {
    pub(super) due: Tick,
    pub(super) latest: Tick,
}

/// A timer that has fired, and that somebody was waiting for.
pub(super) struct Fired {
    pub(super) deadline: Tick,
    pub(super) ordinal: u64,
    pub(super) waker: Waker,
}

#[derive(Default)]
pub(super) struct Queue {
    /// By the latest time at which each may fire.
    buckets: BTreeMap<Tick, Bucket>,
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
            ordinal: 0,
            previous: nowhere,
            next: nowhere,
            _padding: MaybeUninit::uninit(),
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
            (*key.0.as_ptr()).ordinal = self.armed;
            self.armed += 1;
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
            let Entry::Occupied(mut bucket) = self.buckets.entry(latest.get() - 1) else {
                unreachable!("an armed timer has a bucket");
            };
            if next == key.0 {
                bucket.remove();
            } else if bucket.get().first == key.0 {
                bucket.get_mut().first = next;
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
            let latest = match precision {
                Precision::Exact => deadline,
                Precision::Shared | Precision::Rounded => end_of_millisecond(deadline),
            };
            (*node.as_ptr()).bucket = NonZeroU64::new(latest + 1);
            (*node.as_ptr()).previous = node;
            let bucket = self.buckets.entry(latest).and_modify(|bucket| bucket.due = latest);
            let due = if precision == Precision::Rounded { latest } else { deadline };
            let Bucket { first, due } = *bucket.or_insert(Bucket { first: node, due });
            let last = (*first.as_ptr()).previous;
            ((*node.as_ptr()).previous, (*node.as_ptr()).next) = (last, first);
            (*last.as_ptr()).next = node;
            (*first.as_ptr()).previous = node;
            Window { due, latest }
        }
    }

    /// The window of the bucket that can wait least.
    pub(super) fn first(&self) -> Option<Window> {
        self.buckets.first_key_value().map(|(&latest, bucket)| Window { due: bucket.due, latest })
    }

    /// Fires the buckets that are due at `now`.
    pub(super) fn fire(&mut self, now: Tick, fired: &mut Vec<Fired>) {
        while let Some(window) = self.first().filter(|window| window.latest <= now) {
            self.fire_bucket(window.latest, now, fired);
        }
        let end = end_of_millisecond(now);
        if self.buckets.get(&end).is_some_and(|bucket| bucket.due <= now) {
            self.fire_bucket(end, now, fired);
        }
    }

    /// Fires each timer that is due at `now`, even if its bucket could wait.
    pub(super) fn fire_all(&mut self, now: Tick, fired: &mut Vec<Fired>) {
        self.fire(now, fired);
        self.fire_bucket(end_of_millisecond(now), now, fired);
    }

    fn fire_bucket(&mut self, latest: Tick, now: Tick, fired: &mut Vec<Fired>) {
        let Some(Bucket { first, .. }) = self.buckets.remove(&latest) else { return };
        let mut next = Some(first);
        while let Some(node) = next {
            // SAFETY: rule 2. Each node of the circle is visited once, after its `next` was read.
            unsafe {
                let Node { deadline, ordinal, next: following, .. } = *node.as_ptr();
                next = Some(following).filter(|&following| following != first);
                if deadline <= now {
                    (*node.as_ptr()).bucket = None;
                    let waker = (*node.as_ptr()).waker.take();
                    fired.extend(waker.map(|waker| Fired { deadline, ordinal, waker }));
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
    use crate::engine::timer::MILLISECOND;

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
        fn fire(&mut self, now: Tick, fires_all: bool) -> usize {
            let fire = if fires_all { Queue::fire_all } else { Queue::fire };
            fire(&mut self.queue, now, &mut Vec::new());
            let mut fired = 0;
            for (key, expected) in &mut self.timers {
                // SAFETY: there is only one queue.
                let is_armed = unsafe { self.queue.waker(key) }.is_some();
                match *expected {
                    Some(window) if is_armed => {
                        assert!(now < window.latest);
                        assert!(self.queue.first().unwrap().latest <= window.latest);
                    }
                    Some(window) => {
                        assert!(now >= window.due);
                        fired += 1;
                        *expected = None;
                    }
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
                let precisions = [Precision::Exact, Precision::Shared];
                match random.u8(0..6) {
                    0 if index < checked.timers.len() => checked.cancel(index),
                    0 | 1 => {
                        now += random.u64(0..400 * scale);
                        checked.fire(now, random.bool());
                    }
                    kind => {
                        let index = if kind == 2 { checked.timers.len() } else { index };
                        let deadline = now + random.u64(0..4 * MILLISECOND * scale * scale.isqrt());
                        checked.arm(index, deadline, precisions[random.usize(..2)]);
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
