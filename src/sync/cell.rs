//! Cells whose sharing the compiler cannot check.

#![allow(unsafe_code)]

use crate::sys::sync::atomic::AtomicBool;
use crate::sys::sync::atomic::Ordering::{Acquire, Release};
use crate::sys::sync::{Lock, const_fn};

#[cfg(all(test, loom))]
pub(super) use loom::cell::UnsafeCell;

/// `core`'s cell with the interface of loom's, which checks each access in the models.
#[cfg(not(all(test, loom)))]
pub(super) struct UnsafeCell<T>(core::cell::UnsafeCell<T>);

#[cfg(not(all(test, loom)))]
impl<T> UnsafeCell<T> {
    pub(super) const fn new(value: T) -> Self {
        Self(core::cell::UnsafeCell::new(value))
    }

    #[inline]
    pub(super) fn with<R>(&self, f: impl FnOnce(*const T) -> R) -> R {
        f(self.0.get())
    }

    #[inline]
    pub(super) fn with_mut<R>(&self, f: impl FnOnce(*mut T) -> R) -> R {
        f(self.0.get())
    }
}

/// A value that is written at most once while it is shared, and read without a lock.
pub(super) struct WriteOnce<T> {
    written: AtomicBool,
    writer: Lock<()>,
    value: UnsafeCell<Option<T>>,
}

// SAFETY: one thread may put the value in (`Send`), and then all may borrow it (`Sync`).
unsafe impl<T: Send + Sync> Sync for WriteOnce<T> {}

impl<T> WriteOnce<T> {
    const_fn! {
        pub(super) const fn new(value: Option<T>) -> Self {
            Self {
                written: AtomicBool::new(value.is_some()),
                writer: Lock::new(()),
                value: UnsafeCell::new(value),
            }
        }
    }

    pub(super) fn get(&self) -> Option<&T> {
        if !self.written.load(Acquire) {
            return None;
        }
        // SAFETY: `written` is set after the only write that `&self` allows.
        self.value.with(|value| unsafe { (*value).as_ref() })
    }

    pub(super) fn get_mut(&mut self) -> Option<&mut T> {
        // SAFETY: `&mut self` excludes all other access for as long as the result lives.
        self.value.with_mut(|value| unsafe { (*value).as_mut() })
    }

    /// Stores `value` unless there is one already. Either way, `get` finds a value afterwards.
    pub(super) fn set(&self, value: T) -> Result<(), T> {
        self.writer.with(|()| {
            if self.written.load(Acquire) {
                return Err(value);
            }
            // SAFETY: the lock keeps other writers out, and readers stay away until `written`.
            self.value.with_mut(|slot| unsafe { slot.write(Some(value)) });
            self.written.store(true, Release);
            Ok(())
        })
    }

    pub(super) fn into_inner(self) -> Option<T> {
        // SAFETY: we own the cell.
        self.value.with_mut(|value| unsafe { (*value).take() })
    }
}

/// A marker that takes `Send` from a type, and leaves it `Sync`.
#[cfg(any(not(feature = "std"), all(test, not(loom))))]
pub(super) struct NotSend(core::marker::PhantomData<*const ()>);

// SAFETY: it holds nothing.
#[cfg(any(not(feature = "std"), all(test, not(loom))))]
unsafe impl Sync for NotSend {}
