//! A value that is set once, without std and without waiting.

#![allow(unsafe_code)]

use alloc::boxed::Box;
use core::marker::PhantomData;
use core::ptr;
use core::sync::atomic::AtomicPtr;
use core::sync::atomic::Ordering::{AcqRel, Acquire};

/// One word, with the value on the heap.
pub(crate) struct Once<T: Send + Sync>(AtomicPtr<T>, PhantomData<Box<T>>);

impl<T: Send + Sync> Once<T> {
    pub(crate) const fn new() -> Self {
        Self(AtomicPtr::new(ptr::null_mut()), PhantomData)
    }

    #[inline]
    pub(crate) fn get(&self) -> Option<&T> {
        // SAFETY: the pointer is null, or is a box from `set`, which only `drop` frees.
        unsafe { self.0.load(Acquire).as_ref() }
    }

    /// Sets the value, or gives it back if there is one already.
    pub(crate) fn set(&self, value: T) -> Result<(), T> {
        let new = Box::into_raw(Box::new(value));
        match self.0.compare_exchange(ptr::null_mut(), new, AcqRel, Acquire) {
            Ok(_) => Ok(()),
            // SAFETY: the box was not published, so it is still ours.
            Err(_) => Err(*unsafe { Box::from_raw(new) }),
        }
    }

    /// In a race `make` runs on several threads, and all but one of the values are dropped.
    pub(crate) fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
        if self.get().is_none() {
            let _ = self.set(make());
        }
        self.get().expect("it has just been set")
    }
}

impl<T: Send + Sync> Drop for Once<T> {
    fn drop(&mut self) {
        let value = *self.0.get_mut();
        if !value.is_null() {
            // SAFETY: it is a box from `set`, and nothing borrows it any more.
            drop(unsafe { Box::from_raw(value) });
        }
    }
}
