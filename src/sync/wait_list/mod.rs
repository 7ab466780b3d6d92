//! The wait list under the primitives: a state and a first-in, first-out queue behind one lock.
//!
//! The queue's nodes live in the waiting futures, so waiting allocates nothing. Each carries a
//! request, such as the number of permits that it lacks, which the side that wakes may read and
//! change. Wakers are cloned, woken and dropped outside the lock.

#![allow(unsafe_code)]

mod queue;
mod waiter;
mod wakers;

use core::future::poll_fn;
use core::mem;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::pin::pin;
use core::task::{Poll, Waker};

use self::queue::{Link, Queue, entry};
pub(super) use self::waiter::{Holder, Waiter};
use self::wakers::Wakers;
use crate::engine::chooser;
use crate::engine::coop::Awaited;
use crate::sys::panic::{catch, resume};
use crate::sys::sync::{Lock, const_fn};

/// A state `S`, and the futures that wait for it to change, each with a request `R`.
pub(super) struct WaitList<S, R>(Lock<Inner<S, R>>);

struct Inner<S, R> {
    state: S,
    queue: Queue<R>,
}

// No panic leaves the list half changed.
impl<S, R> UnwindSafe for WaitList<S, R> {}
impl<S, R> RefUnwindSafe for WaitList<S, R> {}

impl<S, R: Copy + Default> WaitList<S, R> {
    const_fn! {
        pub(super) const fn new(state: S) -> Self {
            Self(Lock::new(Inner { state, queue: Queue::new() }))
        }
    }

    /// Runs `f` under the lock, with the state and with whether anyone waits.
    #[inline]
    pub(super) fn with<T>(&self, f: impl FnOnce(&mut S, bool) -> T) -> T {
        self.0.with(|inner| f(&mut inner.state, inner.queue.first().is_some()))
    }

    /// Runs `change` and then `serve` under the lock, and wakes whom they chose.
    ///
    /// If `serve` chooses more than one batch of waiters, the lock is released for each batch and
    /// `serve` runs again. If a waker panics, the others are woken before the panic goes on.
    #[inline]
    pub(super) fn update<T>(
        &self,
        change: impl FnOnce(&mut Locked<'_, S, R>) -> T,
        serve: impl Fn(&mut Locked<'_, S, R>),
    ) -> T {
        let mut batch = Batch { wakers: Wakers::new(), overflowed: false };
        let result = self.lock(&mut batch, |locked| {
            let result = change(locked);
            serve(locked);
            result
        });

        if let Some(waker) = batch.take_lone_waker() {
            waker.wake();
        } else if batch.wakers.len() > 0 {
            self.wake_all(&mut batch, &serve);
        }
        result
    }

    fn wake_all(&self, batch: &mut Batch, serve: &dyn Fn(&mut Locked<'_, S, R>)) {
        let mut wake_all = || loop {
            while let Some(waker) = batch.wakers.pop() {
                waker.wake();
            }
            if !mem::take(&mut batch.overflowed) {
                return;
            }
            self.lock(batch, serve);
        };
        if let Err(first_panic) = catch(&mut wake_all) {
            while catch(&mut wake_all).is_err() {}
            resume(first_panic);
        }
    }

    /// As [`update`](Self::update), for a change that has been made already.
    #[inline]
    pub(super) fn serve(&self, serve: impl Fn(&mut Locked<'_, S, R>)) {
        self.update(|_| (), serve);
    }

    /// If `decide` returns a request, waits until that is woken. Returns whether it has waited.
    /// The chooser is told of it as a wait for `what`.
    pub(super) async fn wait_if(
        &self,
        what: &'static str,
        mut decide: impl FnMut(&mut S) -> Option<R>,
    ) -> bool {
        let mut waiter = pin!(Waiter::new(self));
        poll_fn(|cx| {
            core::task::ready!(crate::engine::listener::await_point(cx));
            let poll = if !waiter.is_idle() {
                waiter.as_mut().poll(cx.waker()).map(|_| true)
            } else if waiter.as_mut().join(Some(cx.waker()), |_, state, _| decide(state)) {
                Poll::Pending
            } else {
                Poll::Ready(false)
            };
            if poll.is_pending() {
                chooser::waits_for(Awaited::Event(what));
            }
            poll
        })
        .await
    }

    #[inline]
    fn lock<T>(&self, batch: &mut Batch, f: impl FnOnce(&mut Locked<'_, S, R>) -> T) -> T {
        self.0.with(|Inner { state, queue }| f(&mut Locked { state, queue, batch }))
    }
}

struct Batch {
    wakers: Wakers,
    /// `wake_while` stopped for lack of room, with waiters left.
    overflowed: bool,
}

impl Batch {
    /// The waker, if there is just one to wake. Its panic can keep no other from being woken.
    #[inline]
    fn take_lone_waker(&mut self) -> Option<Waker> {
        if self.wakers.len() == 1 && !self.overflowed { self.wakers.pop() } else { None }
    }
}

/// A wait list whose lock is held.
pub(super) struct Locked<'a, S, R> {
    pub(super) state: &'a mut S,
    queue: &'a mut Queue<R>,
    batch: &'a mut Batch,
}

impl<S, R> Locked<'_, S, R> {
    #[inline]
    pub(super) fn has_waiters(&self) -> bool {
        self.queue.first().is_some()
    }

    /// Wakes waiters from the front, until `ready` refuses one. For `serve`.
    #[inline]
    pub(super) fn wake_while(&mut self, mut ready: impl FnMut(&mut S, &mut R) -> bool) {
        while let Some(node) = self.queue.first() {
            if self.batch.wakers.is_full() {
                self.batch.overflowed = true;
                return;
            }
            // SAFETY: the node is in this list, whose lock we hold.
            unsafe {
                if !entry(node, |entry| ready(self.state, &mut entry.request)) {
                    return;
                }
                self.wake(node);
            }
        }
    }

    /// Wakes the first waiter that `accept`s, and returns whether there was one. For `change`.
    pub(super) fn wake_first(&mut self, mut accept: impl FnMut(&mut R) -> bool) -> bool {
        let mut cursor = self.queue.first();
        while let Some(node) = cursor {
            // SAFETY: the node is in this list, whose lock we hold.
            unsafe {
                if entry(node, |entry| accept(&mut entry.request)) {
                    self.wake(node);
                    return true;
                }
                cursor = entry(node, |entry| entry.next);
            }
        }
        false
    }

    /// Wakes the last waiter if it `accept`s, and returns whether it did. For `change`.
    pub(super) fn wake_last(&mut self, accept: impl FnOnce(&mut R) -> bool) -> bool {
        let Some(node) = self.queue.last() else { return false };
        // SAFETY: the node is in this list, whose lock we hold.
        unsafe {
            let accepted = entry(node, |entry| accept(&mut entry.request));
            if accepted {
                self.wake(node);
            }
            accepted
        }
    }

    /// # Safety
    ///
    /// `node` is in this list, and the caller does not touch it again.
    #[inline]
    unsafe fn wake(&mut self, node: Link<R>) {
        // SAFETY: the caller's promise.
        if let Some(waker) = unsafe { self.queue.remove(node) } {
            self.batch.wakers.push(waker);
        }
    }
}
