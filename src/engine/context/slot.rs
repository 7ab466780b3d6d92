//! What takes the place of thread-locals without std: a slot that the host keeps for each thread.

use alloc::boxed::Box;
use core::any::Any;
use core::cell::Cell;
use core::marker::PhantomData;
use core::panic::AssertUnwindSafe;
use core::{iter, ptr};

use super::ThreadContext;
use crate::engine::runtime::hosted;

/// All that is kept for one thread. It has no destructor.
pub(crate) struct Slot {
    pub(super) context: ThreadContext,
    /// The value of each [`ThreadLocal`] that the thread has used, the latest first.
    values: AssertUnwindSafe<Cell<Option<&'static Value>>>,
}

struct Value {
    /// The address of its `ThreadLocal`.
    key: usize,
    value: Box<dyn Any>,
    next: Option<&'static Value>,
}

impl Slot {
    pub(crate) const fn new() -> Self {
        Self { context: ThreadContext::new(), values: AssertUnwindSafe(Cell::new(None)) }
    }
}

/// Asks the installed host for the calling thread's slot.
#[inline]
pub(super) fn current() -> Option<&'static Slot> {
    hosted::installed_host()?.slot().map(|slot| &slot.0)
}

/// A static with one value for each thread that has a slot. A value is made on first use, and is
/// never freed.
pub(crate) struct ThreadLocal<T> {
    /// Gives each static an address of its own.
    _byte: u8,
    _value: PhantomData<fn() -> T>,
}

/// The calling thread has no slot.
pub(crate) struct NoSlot;

impl<T: Default + 'static> ThreadLocal<T> {
    pub(crate) const fn new() -> Self {
        Self { _byte: 0, _value: PhantomData }
    }

    /// Lends `f` the calling thread's value.
    pub(crate) fn try_with<R>(&'static self, f: impl FnOnce(&T) -> R) -> Result<R, NoSlot> {
        let (values, key) = (&current().ok_or(NoSlot)?.values, ptr::from_ref(self).addr());
        let known = iter::successors(values.get(), |it| it.next).find(|it| it.key == key);
        let entry = known.unwrap_or_else(|| {
            let value = Box::new(T::default());
            let entry = &*Box::leak(Box::new(Value { key, value, next: values.get() }));
            values.set(Some(entry));
            entry
        });
        Ok(f(entry.value.downcast_ref().expect("a static has one type")))
    }
}
