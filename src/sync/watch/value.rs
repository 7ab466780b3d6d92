//! The value of a watch channel, behind std's reader-writer lock.

use std::mem;
use std::sync::{PoisonError, TryLockError};
#[cfg(not(all(test, loom)))]
use std::sync::{RwLock, RwLockReadGuard};

#[cfg(all(test, loom))]
use loom::sync::{RwLock, RwLockReadGuard};

pub(super) struct Value<T>(RwLock<T>);

pub(super) type Borrow<'a, T> = RwLockReadGuard<'a, T>;

impl<T> Value<T> {
    pub(super) fn new(value: T) -> Self {
        Self(RwLock::new(value))
    }

    /// Borrows the value, and runs `stamp` at a moment at which that value is the current one.
    pub(super) fn read<R>(&self, stamp: impl FnOnce() -> R) -> (Borrow<'_, T>, R) {
        (self.0.read().unwrap_or_else(PoisonError::into_inner), stamp())
    }

    /// Borrows the value, unless that would wait.
    pub(super) fn try_read(&self) -> Option<Borrow<'_, T>> {
        match self.0.try_read() {
            Ok(value) => Some(value),
            Err(TryLockError::Poisoned(poisoned)) => Some(poisoned.into_inner()),
            Err(TryLockError::WouldBlock) => None,
        }
    }

    /// Waits for all borrows to end, and runs `f` before any other starts.
    pub(super) fn modify<R>(&self, f: impl FnOnce(&mut T) -> R) -> R {
        f(&mut self.0.write().unwrap_or_else(PoisonError::into_inner))
    }

    /// Stores `value`, and runs `stamp` before it can be read. Returns what is to be dropped.
    pub(super) fn set(&self, value: T, stamp: impl FnOnce()) -> impl Sized {
        self.modify(|slot| {
            stamp();
            mem::replace(slot, value)
        })
    }
}
