//! A worker's run queue: a ring that one thread fills and any thread empties, and the LIFO slot
//! for the task that goes next.
//!
//! 1. Only the [`Producer`] writes `tail` and the cells. There is at most one.
//! 2. The cells from `head` up to `tail` each own a task.
//! 3. A consumer copies cells, and then moves `head` past them by compare-and-swap. Only if that
//!    succeeds does it own the copies. They may be stale otherwise, and are never looked into.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::cell::Cell;
use core::marker::PhantomData;
use core::ptr;

use crate::engine::task::Task;
use crate::sys::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use crate::sys::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize};

/// A power of two. It is tiny in the models, so that they reach the overflow.
pub(super) const CAPACITY: usize = if cfg!(all(test, loom)) { 4 } else { 256 };

pub(super) struct RunQueue {
    head: AtomicUsize,
    tail: AtomicUsize,
    lifo: AtomicPtr<()>,
    claimed: AtomicBool,
    cells: Box<[AtomicPtr<()>]>,
}

impl RunQueue {
    /// A queue that is not `usable` takes no memory, and is only ever claimed.
    pub(super) fn new(usable: bool) -> Self {
        let cells = if usable { CAPACITY } else { 0 };
        Self {
            head: AtomicUsize::new(0),
            tail: AtomicUsize::new(0),
            lifo: AtomicPtr::new(ptr::null_mut()),
            claimed: AtomicBool::new(false),
            cells: (0..cells).map(|_| AtomicPtr::new(ptr::null_mut())).collect(),
        }
    }

    pub(super) fn claim(&self) -> Option<Producer<'_>> {
        let won = self.claimed.compare_exchange(false, true, Acquire, Relaxed).is_ok();
        won.then(|| Producer { queue: self, not_sync: PhantomData })
    }

    pub(super) fn is_claimed(&self) -> bool {
        self.claimed.load(Relaxed)
    }

    /// The number of tasks in the ring, without the one in the slot.
    #[inline]
    pub(super) fn len(&self) -> usize {
        let head = self.head.load(Acquire);
        self.tail.load(Acquire).wrapping_sub(head)
    }

    #[inline]
    pub(super) fn has_lifo(&self) -> bool {
        !self.lifo.load(Relaxed).is_null()
    }

    #[inline]
    pub(super) fn take_lifo(&self) -> Option<Task> {
        if self.has_lifo() { self.swap_lifo(ptr::null_mut()) } else { None }
    }

    /// Puts a task in the slot, and returns the one that was there.
    #[inline]
    pub(super) fn replace_lifo(&self, task: Task) -> Option<Task> {
        self.swap_lifo(task.into_raw())
    }

    #[inline]
    pub(super) fn pop(&self) -> Option<Task> {
        loop {
            let head = self.head.load(Acquire);
            if head == self.tail.load(Acquire) {
                return None;
            }
            let raw = self.cell(head).load(Relaxed);
            if self.advance(head, 1) {
                // SAFETY: rule 3.
                return Some(unsafe { Task::from_raw(raw) });
            }
        }
    }

    /// `new` is null, or owns a task.
    #[inline]
    fn swap_lifo(&self, new: *mut ()) -> Option<Task> {
        let raw = self.lifo.swap(new, AcqRel);
        // SAFETY: the slot owned the task, and the swap has moved it to us.
        (!raw.is_null()).then(|| unsafe { Task::from_raw(raw) })
    }

    #[inline]
    fn cell(&self, position: usize) -> &AtomicPtr<()> {
        &self.cells[position % CAPACITY]
    }

    /// Takes the `count` cells from `head` on, if nobody else has.
    #[inline]
    fn advance(&self, head: usize, count: usize) -> bool {
        self.head.compare_exchange(head, head.wrapping_add(count), AcqRel, Relaxed).is_ok()
    }
}

/// The right to add to a queue.
pub(super) struct Producer<'a> {
    queue: &'a RunQueue,
    not_sync: PhantomData<Cell<()>>,
}

impl Producer<'_> {
    /// Adds a task at the back, or returns it if the ring is full.
    #[inline]
    pub(super) fn push(&self, task: Task) -> Result<(), Task> {
        let tail = self.queue.tail.load(Relaxed);
        if tail.wrapping_sub(self.queue.head.load(Acquire)) == CAPACITY {
            return Err(task);
        }
        self.queue.cell(tail).store(task.into_raw(), Relaxed);
        self.queue.tail.store(tail.wrapping_add(1), Release);
        Ok(())
    }

    /// Takes the older half of a full ring, or nothing if a thief has made room meanwhile.
    pub(super) fn take_half(&mut self) -> impl Iterator<Item = Task> {
        let head = self.queue.tail.load(Relaxed).wrapping_sub(CAPACITY);
        let is_filled = self.queue.len() == CAPACITY;
        let count =
            if is_filled && self.queue.advance(head, CAPACITY / 2) { CAPACITY / 2 } else { 0 };
        (0..count).map(move |offset| {
            // SAFETY: these cells became ours when `head` moved. By rule 1 nobody overwrites them
            // while the iterator borrows the producer.
            unsafe { Task::from_raw(self.queue.cell(head.wrapping_add(offset)).load(Relaxed)) }
        })
    }

    /// Moves the oldest tasks of `victim` to this queue, as many as `wanted` says of those that are
    /// there. Tells how many it moved.
    pub(super) fn steal(&self, victim: &RunQueue, wanted: impl Fn(usize) -> usize) -> usize {
        let tail = self.queue.tail.load(Relaxed);
        let room = CAPACITY - self.queue.len();
        loop {
            let head = victim.head.load(Acquire);
            let available = victim.tail.load(Acquire).wrapping_sub(head);
            if available > CAPACITY {
                // `head` has moved on between the two loads.
                continue;
            }
            let count = wanted(available).min(available).min(room);
            if count == 0 {
                return 0;
            }
            for offset in 0..count {
                let raw = victim.cell(head.wrapping_add(offset)).load(Relaxed);
                self.queue.cell(tail.wrapping_add(offset)).store(raw, Relaxed);
            }
            if victim.advance(head, count) {
                self.queue.tail.store(tail.wrapping_add(count), Release);
                return count;
            }
        }
    }
}

impl Drop for Producer<'_> {
    fn drop(&mut self) {
        self.queue.claimed.store(false, Release);
    }
}
