//! A future's place in a wait list.

use core::pin::Pin;
use core::ptr::NonNull;
use core::task::{Poll, Waker};

use super::WaitList;
use super::queue::{IDLE, Node, QUEUED, WOKEN, entry};
use crate::sys::sync::atomic::Ordering::{Acquire, Relaxed};

/// Keeps a wait list alive for a [`Waiter`].
///
/// # Safety
///
/// `list` returns the same list on each call.
pub(in crate::sync) unsafe trait Holder<R> {
    type State;

    fn list(&self) -> &WaitList<Self::State, R>;
}

// SAFETY: a reference does not change its target.
unsafe impl<S, R> Holder<R> for &WaitList<S, R> {
    type State = S;

    #[inline]
    fn list(&self) -> &WaitList<S, R> {
        self
    }
}

/// A place in the list of `H`, for a request of type `R`. Dropping it leaves the list.
pub(in crate::sync) struct Waiter<H: Holder<R>, R: Copy> {
    holder: H,
    node: Node<R>,
}

impl<H: Holder<R>, R: Copy> Waiter<H, R> {
    #[inline]
    pub(in crate::sync) fn new(holder: H) -> Self
    where
        R: Default,
    {
        Self { holder, node: Node::new() }
    }

    pub(in crate::sync) fn holder(&self) -> &H {
        &self.holder
    }

    /// Whether it is neither in the list, nor woken without having noticed.
    #[inline]
    pub(in crate::sync) fn is_idle(&self) -> bool {
        self.node.stage.load(Relaxed) == IDLE
    }

    #[inline]
    pub(in crate::sync) fn is_woken(&self) -> bool {
        self.node.stage.load(Acquire) == WOKEN
    }

    /// Runs `decide` under the lock, as [`WaitList::with`] does, and joins the back of the list if
    /// that returns a request. Returns whether it has joined.
    pub(in crate::sync) fn join(
        self: Pin<&mut Self>,
        waker: Option<&Waker>,
        decide: impl FnOnce(&H, &mut H::State, bool) -> Option<R>,
    ) -> bool {
        assert!(self.is_idle(), "a waiter joined its list twice");
        let mut waker = waker.cloned();
        self.holder.list().0.with(|inner| {
            let has_waiters = inner.queue.first().is_some();
            let Some(request) = decide(&self.holder, &mut inner.state, has_waiters) else {
                return false;
            };
            // SAFETY: the node is ours, idle and pinned, and `drop` unlinks it.
            unsafe { inner.queue.push(NonNull::from(&self.node), request, waker.take()) };
            true
        })
    }

    /// Once woken, returns the request as the list left it, and is idle again. Until then, makes
    /// `waker` the one to be woken. Only for a waiter that has joined.
    #[inline]
    pub(in crate::sync) fn poll(self: Pin<&mut Self>, waker: &Waker) -> Poll<R> {
        if !self.is_woken() && self.set_waker(waker) {
            return Poll::Pending;
        }
        // SAFETY: the node is not queued, and `self` is exclusive.
        Poll::Ready(unsafe { self.reset() })
    }

    /// Leaves the list. Unless it was idle, returns the request as the list left it.
    #[inline]
    pub(in crate::sync) fn leave(self: Pin<&mut Self>) -> Option<R> {
        match self.node.stage.load(Acquire) {
            IDLE => return None,
            QUEUED => self.unlink(),
            _ => {}
        }
        // SAFETY: the node is not queued, and `self` is exclusive.
        Some(unsafe { self.reset() })
    }

    /// Returns false if the node is not in the list.
    fn set_waker(&self, waker: &Waker) -> bool {
        let node = NonNull::from(&self.node);
        let with_waker = |f: &mut dyn FnMut(&mut Option<Waker>)| {
            self.holder.list().0.with(|_| {
                let queued = self.node.stage.load(Relaxed) == QUEUED;
                if queued {
                    // SAFETY: the node is in this list, whose lock we hold.
                    unsafe { entry(node, |entry| f(&mut entry.waker)) };
                }
                queued
            })
        };

        let mut same = false;
        let queued = with_waker(&mut |old| same = old.as_ref().is_some_and(|w| w.will_wake(waker)));
        if same || !queued {
            return queued;
        }
        // Cloning and dropping a waker may run any code, so both happen outside the lock.
        let mut other = Some(waker.clone());
        with_waker(&mut |old| core::mem::swap(old, &mut other))
    }

    fn unlink(&self) {
        let _waker = self.holder.list().0.with(|inner| {
            if self.node.stage.load(Relaxed) != QUEUED {
                return None;
            }
            // SAFETY: the node is in this list, and it is ours.
            unsafe { inner.queue.remove(NonNull::from(&self.node)) }
        });
    }

    /// # Safety
    ///
    /// The node is not queued, and the caller has `self` to itself.
    #[inline]
    unsafe fn reset(&self) -> R {
        self.node.stage.store(IDLE, Relaxed);
        // SAFETY: a node that is not queued belongs to its owner.
        unsafe { entry(NonNull::from(&self.node), |entry| entry.request) }
    }
}

impl<H: Holder<R>, R: Copy> Drop for Waiter<H, R> {
    #[inline]
    fn drop(&mut self) {
        if self.node.stage.load(Acquire) == QUEUED {
            self.unlink();
        }
    }
}
