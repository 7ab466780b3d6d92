//! A value that one operation at a time takes away, to another thread if need be.

use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use slab::Slab;

use crate::engine::chooser;
use crate::sys::sync::Lock;

/// One party's way to the value. Each clone waits with a waker of its own.
pub(crate) struct Lane<T> {
    shared: Arc<Lock<Shared<T>>>,
    waker_key: Option<WakerKey>,
}

/// Names the waker that a party has left. It is void once its round is over.
#[derive(Clone, Copy)]
struct WakerKey {
    round: u64,
    index: usize,
}

struct Shared<T> {
    /// `None` while a [`Baton`] has it.
    value: Option<Box<T>>,
    /// All are woken when a round ends: a party that has stopped polling must not hold up the rest.
    waiting: Slab<Waker>,
    /// Counts the batons that have come back.
    round: u64,
}

impl<T> Shared<T> {
    fn withdraw(&mut self, key: Option<WakerKey>) -> Option<Waker> {
        key.filter(|key| key.round == self.round).map(|key| self.waiting.remove(key.index))
    }
}

impl<T> Lane<T> {
    pub(crate) fn new(value: T) -> Self {
        let shared = Shared { value: Some(Box::new(value)), waiting: Slab::new(), round: 0 };
        Self { shared: Arc::new(Lock::new(shared)), waker_key: None }
    }

    /// The same for each clone, and for no other lane that is alive.
    pub(crate) fn id(&self) -> usize {
        Arc::as_ptr(&self.shared).addr()
    }

    pub(crate) fn try_baton(&self) -> Option<Baton<T>> {
        let value = self.shared.with(|shared| shared.value.take())?;
        Some(Baton { value: Some(value), home: Arc::clone(&self.shared) })
    }

    /// Waits until the baton is free and `condition` holds. Only a baton that is dropped, with or
    /// without the value, has the condition checked again.
    pub(crate) fn poll_baton(
        &mut self,
        cx: &Context<'_>,
        condition: impl Fn() -> bool,
    ) -> Poll<Baton<T>> {
        chooser::hurry_write(self.id());
        loop {
            if let Some(baton) = condition().then(|| self.try_baton()).flatten() {
                return Poll::Ready(baton);
            }
            let waker = cx.waker().clone();
            let (waits, _spare_waker) = self.shared.with(|shared| {
                if shared.value.is_some() && condition() {
                    return (false, Some(waker));
                }
                let earlier = shared.withdraw(self.waker_key);
                let index = shared.waiting.insert(waker);
                self.waker_key = Some(WakerKey { round: shared.round, index });
                (true, earlier)
            });
            if waits {
                return Poll::Pending;
            }
        }
    }
}

impl<T> Clone for Lane<T> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), waker_key: None }
    }
}

impl<T> Drop for Lane<T> {
    fn drop(&mut self) {
        if self.waker_key.is_some() {
            drop(self.shared.with(|shared| shared.withdraw(self.waker_key)));
        }
    }
}

/// Sole use of a lane's value, until it is dropped.
pub(crate) struct Baton<T> {
    value: Option<Box<T>>,
    home: Arc<Lock<Shared<T>>>,
}

impl<T> Baton<T> {
    /// Passes the value on, for an operation that goes on without it. The result wakes the lane's
    /// parties when it is dropped.
    pub(crate) fn step_aside(self) -> impl Send + Sync + use<T>
    where
        T: Send + Sync,
    {
        Self { value: None, home: Arc::clone(&self.home) }
    }
}

impl<T> Deref for Baton<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("a baton has the value until it is dropped")
    }
}

impl<T> DerefMut for Baton<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("a baton has the value until it is dropped")
    }
}

impl<T> Drop for Baton<T> {
    fn drop(&mut self) {
        let mut waiting = self.home.with(|shared| {
            if self.value.is_some() {
                shared.value = self.value.take();
            }
            shared.round += 1;
            mem::take(&mut shared.waiting)
        });
        for waker in waiting.drain() {
            // One waker's panic must not strand the other parties, or end the thread of the job.
            crate::sys::panic::contain(|| waker.wake());
        }
    }
}
