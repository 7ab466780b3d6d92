//! A doubly linked queue of nodes that live in pinned futures.
//!
//! Who may touch a node's `Entry` depends on its stage:
//!
//! 1. `IDLE`: the node's owner.
//! 2. `QUEUED`: whoever holds the list's lock. The node stays alive and in place, because its owner
//!    takes that lock and unlinks it before dropping it.
//! 3. `WOKEN`: the owner again, without the lock. Storing this stage is the last thing that the list
//!    does to a node, which may be freed the next moment.

use core::marker::PhantomPinned;
use core::ptr::NonNull;
use core::task::Waker;

use crate::sync::cell::UnsafeCell;
use crate::sys::sync::atomic::AtomicU8;
use crate::sys::sync::atomic::Ordering::Release;

pub(super) const IDLE: u8 = 0;
pub(super) const QUEUED: u8 = 1;
pub(super) const WOKEN: u8 = 2;

pub(super) type Link<R> = NonNull<Node<R>>;

pub(super) struct Node<R> {
    pub(super) stage: AtomicU8,
    entry: UnsafeCell<Entry<R>>,
    _pinned: PhantomPinned,
}

pub(super) struct Entry<R> {
    previous: Option<Link<R>>,
    pub(super) next: Option<Link<R>>,
    pub(super) waker: Option<Waker>,
    pub(super) request: R,
}

// SAFETY: the rules above give an entry to one thread at a time, and its links are followed only
// under the lock.
unsafe impl<R: Send> Send for Node<R> {}
// SAFETY: as for `Send`.
unsafe impl<R: Send> Sync for Node<R> {}

impl<R: Default> Node<R> {
    #[inline]
    pub(super) fn new() -> Self {
        let entry = Entry { previous: None, next: None, waker: None, request: R::default() };
        Self { stage: AtomicU8::new(IDLE), entry: UnsafeCell::new(entry), _pinned: PhantomPinned }
    }
}

/// Runs `f` on the entry of `node`.
///
/// # Safety
///
/// The node is alive, and the rules above give the caller its entry.
#[inline]
pub(super) unsafe fn entry<R, T>(node: Link<R>, f: impl FnOnce(&mut Entry<R>) -> T) -> T {
    // SAFETY: the caller's promise.
    unsafe { node.as_ref().entry.with_mut(|entry| f(&mut *entry)) }
}

/// The ends of the queue. `&mut Queue` proves that the lock is held.
pub(super) struct Queue<R> {
    first: Option<Link<R>>,
    last: Option<Link<R>>,
}

// SAFETY: the nodes are `Sync`, and the queue only points at them.
unsafe impl<R: Send> Send for Queue<R> {}

impl<R> Queue<R> {
    pub(super) const fn new() -> Self {
        Self { first: None, last: None }
    }

    #[inline]
    pub(super) fn first(&self) -> Option<Link<R>> {
        self.first
    }

    #[inline]
    pub(super) fn last(&self) -> Option<Link<R>> {
        self.last
    }

    /// # Safety
    ///
    /// The caller owns `node`, which is idle and pinned, and unlinks it before it is dropped.
    #[inline]
    pub(super) unsafe fn push(&mut self, node: Link<R>, request: R, waker: Option<Waker>) {
        let previous = self.last.replace(node);
        // SAFETY: `node` is the caller's (rule 1), and `previous` is in this queue (rule 2).
        unsafe {
            entry(node, |entry| *entry = Entry { previous, next: None, waker, request });
            match previous {
                Some(previous) => entry(previous, |entry| entry.next = Some(node)),
                None => self.first = Some(node),
            }
            node.as_ref().stage.store(QUEUED, Release);
        }
    }

    /// Unlinks `node`, gives it back to its owner as woken, and returns its waker.
    ///
    /// # Safety
    ///
    /// `node` is in this queue. Unless the caller owns it, it must not be touched again.
    #[inline]
    pub(super) unsafe fn remove(&mut self, node: Link<R>) -> Option<Waker> {
        // SAFETY: the node and its neighbours are in this queue (rule 2), until the final store.
        unsafe {
            let (previous, next, waker) =
                entry(node, |entry| (entry.previous, entry.next, entry.waker.take()));
            match previous {
                Some(previous) => entry(previous, |entry| entry.next = next),
                None => self.first = next,
            }
            match next {
                Some(next) => entry(next, |entry| entry.previous = previous),
                None => self.last = previous,
            }
            (*node.as_ptr()).stage.store(WOKEN, Release);
            waker
        }
    }
}
