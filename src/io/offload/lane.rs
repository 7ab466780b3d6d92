//! A value that one operation at a time takes away, to another thread if need be.

use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use slab::Slab;

use crate::sys::sync::Lock;

/// One party's way to the value. Each clone waits with a waker of its own.
pub(crate) struct Lane<T> {
    shared: Arc<Lock<Shared<T>>>,
    /// The round in which this party last left a waker, and that waker's key.
    place: Option<(u64, usize)>,
}

struct Shared<T> {
    /// `None` while a [`Turn`] has it.
    value: Option<Box<T>>,
    /// All are woken when a turn ends: a party that has stopped polling must not hold up the rest.
    waiting: Slab<Waker>,
    /// Counts the turns that have ended. The keys of earlier rounds are void.
    round: u64,
}

impl<T> Shared<T> {
    fn withdraw(&mut self, place: Option<(u64, usize)>) -> Option<Waker> {
        place.filter(|&(round, _)| round == self.round).map(|(_, key)| self.waiting.remove(key))
    }
}

impl<T> Lane<T> {
    pub(crate) fn new(value: T) -> Self {
        let shared = Shared { value: Some(Box::new(value)), waiting: Slab::new(), round: 0 };
        Self { shared: Arc::new(Lock::new(shared)), place: None }
    }

    pub(crate) fn try_turn(&self) -> Option<Turn<T>> {
        let value = self.shared.with(|shared| shared.value.take())?;
        Some(Turn { value: Some(value), home: Arc::clone(&self.shared) })
    }

    pub(crate) fn poll_turn(&mut self, cx: &Context<'_>) -> Poll<Turn<T>> {
        loop {
            if let Some(turn) = self.try_turn() {
                return Poll::Ready(turn);
            }
            let waker = cx.waker().clone();
            let (waits, _spare_waker) = self.shared.with(|shared| {
                if shared.value.is_some() {
                    return (false, Some(waker));
                }
                let earlier = shared.withdraw(self.place);
                self.place = Some((shared.round, shared.waiting.insert(waker)));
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
        Self { shared: Arc::clone(&self.shared), place: None }
    }
}

impl<T> Drop for Lane<T> {
    fn drop(&mut self) {
        if self.place.is_some() {
            drop(self.shared.with(|shared| shared.withdraw(self.place)));
        }
    }
}

/// Sole use of a lane's value, until it is dropped.
pub(crate) struct Turn<T> {
    value: Option<Box<T>>,
    home: Arc<Lock<Shared<T>>>,
}

impl<T> Deref for Turn<T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.value.as_ref().expect("a turn has the value until it is dropped")
    }
}

impl<T> DerefMut for Turn<T> {
    fn deref_mut(&mut self) -> &mut T {
        self.value.as_mut().expect("a turn has the value until it is dropped")
    }
}

impl<T> Drop for Turn<T> {
    fn drop(&mut self) {
        let mut waiting = self.home.with(|shared| {
            shared.value = self.value.take();
            shared.round += 1;
            mem::take(&mut shared.waiting)
        });
        for waker in waiting.drain() {
            // One waker's panic must not strand the other parties, or end the thread of the job.
            crate::sys::panic::contain(|| waker.wake());
        }
    }
}
