//! The value of a watch channel, where no thread can be put to sleep. The interface is `value.rs`'s.
//!
//! A borrow is a count on the value, and holds no lock. So `set` can leave a borrowed value to its
//! readers and put a new one in its place, and an interrupt handler never waits for the code that
//! it has interrupted.

use alloc::sync::Arc;
use core::marker::PhantomData;
use core::ops::Deref;
use core::{hint, mem};

use crate::sync::cell::NotSend;
use crate::sys::sync::Lock;

pub(super) struct Value<T>(Lock<Arc<T>>);

/// Not `Send`, so that code which builds without std also builds with it.
pub(super) struct Borrow<'a, T>(Arc<T>, PhantomData<(&'a T, NotSend)>);

impl<T> Deref for Borrow<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}

impl<T> Value<T> {
    pub(super) fn new(value: T) -> Self {
        Self(Lock::new(Arc::new(value)))
    }

    pub(super) fn read<R>(&self, stamp: impl FnOnce() -> R) -> (Borrow<'_, T>, R) {
        self.0.with(|current| (Borrow(current.clone(), PhantomData), stamp()))
    }

    pub(super) fn try_read(&self) -> Option<Borrow<'_, T>> {
        Some(self.read(|| ()).0)
    }

    /// Spins for as long as the value is borrowed, which is the only way to wait that is left.
    pub(super) fn modify<R>(&self, mut f: impl FnOnce(&mut T) -> R) -> R {
        loop {
            let attempt = self.0.with(|current| match Arc::get_mut(current) {
                Some(value) => Ok(f(value)),
                None => Err(f),
            });
            match attempt {
                Ok(result) => return result,
                Err(unused) => f = unused,
            }
            hint::spin_loop();
        }
    }

    pub(super) fn set(&self, value: T, stamp: impl FnOnce()) -> impl Sized {
        self.0.with(|current| {
            stamp();
            match Arc::get_mut(current) {
                Some(slot) => (Some(mem::replace(slot, value)), None),
                None => (None, Some(mem::replace(current, Arc::new(value)))),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::Value;

    #[test]
    fn set_leaves_a_borrowed_value_to_its_reader() {
        let value = Value::new(1);
        let (old, ()) = value.read(|| ());
        drop(value.set(2, || ()));
        assert_eq!((*old, *value.try_read().unwrap()), (1, 2));
        assert_eq!(value.modify(|current| *current), 2);
    }

    #[test]
    fn modify_waits_for_the_borrow_to_end() {
        let value = Value::new(1);
        let (borrow, ()) = value.read(|| ());
        std::thread::scope(|scope| {
            scope.spawn(|| value.modify(|current| *current += 1));
            std::thread::sleep(core::time::Duration::from_millis(10));
            assert_eq!(*borrow, 1);
            drop(borrow);
        });
        assert_eq!(*value.try_read().unwrap(), 2);
    }
}
