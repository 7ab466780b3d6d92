//! A value that one operation at a time takes away, to another thread if need be.

use std::collections::BTreeMap;
use std::mem;
use std::ops::{Deref, DerefMut};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

use crate::sys::sync::Lock;

/// One party's way to the value. Each clone waits with a waker of its own.
pub(crate) struct Lane<T> {
    shared: Arc<Lock<Shared<T>>>,
    party: u64,
}

struct Shared<T> {
    /// `None` while a [`Turn`] has it.
    value: Option<Box<T>>,
    /// All are woken when a turn ends: a party that has stopped polling must not hold up the rest.
    waiting: BTreeMap<u64, Waker>,
    last_party: u64,
}

impl<T> Lane<T> {
    pub(crate) fn new(value: T) -> Self {
        let value = Some(Box::new(value));
        let shared = Shared { value, waiting: BTreeMap::new(), last_party: 0 };
        Self { shared: Arc::new(Lock::new(shared)), party: 0 }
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
            let (waits, _spare_waker) = self.shared.with(|shared| match shared.value {
                None => (true, shared.waiting.insert(self.party, waker)),
                Some(_) => (false, Some(waker)),
            });
            if waits {
                return Poll::Pending;
            }
        }
    }
}

impl<T> Clone for Lane<T> {
    fn clone(&self) -> Self {
        let party = self.shared.with(|shared| {
            shared.last_party += 1;
            shared.last_party
        });
        Self { shared: Arc::clone(&self.shared), party }
    }
}

impl<T> Drop for Lane<T> {
    fn drop(&mut self) {
        drop(self.shared.with(|shared| shared.waiting.remove(&self.party)));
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
        let waiting = self.home.with(|shared| {
            shared.value = self.value.take();
            mem::take(&mut shared.waiting)
        });
        waiting.into_values().for_each(Waker::wake);
    }
}
