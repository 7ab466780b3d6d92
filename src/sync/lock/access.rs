//! Shared and exclusive access to a locked value, or to a part of it.

use alloc::sync::Arc;
use core::mem;

use crate::engine::chooser::Holding;
use crate::sync::permits::Permits;

/// A lock, or a pointer that keeps one alive.
pub(super) trait Owner {
    /// Whether a guard with this owner borrows nothing.
    const IS_OWNED: bool = false;

    fn permits(&self) -> &Permits;
}

impl Owner for Permits {
    #[inline]
    fn permits(&self) -> &Permits {
        self
    }
}

impl<L: ?Sized + Owner> Owner for &L {
    #[inline]
    fn permits(&self) -> &Permits {
        L::permits(self)
    }
}

impl<L: ?Sized + Owner> Owner for Arc<L> {
    const IS_OWNED: bool = true;

    #[inline]
    fn permits(&self) -> &Permits {
        L::permits(self)
    }
}

/// Permits of the lock behind `owner`, which go back on drop.
struct Held<O: Owner> {
    owner: O,
    count: u32,
    is_all: bool,
    holding: Holding,
}

impl<O: Owner> Held<O> {
    /// Takes over `count` permits of a lock around a `T`.
    #[inline]
    fn new<T: ?Sized>(owner: O, count: u32, is_all: bool) -> Self {
        owner.permits().trace.guard(is_all, true);
        let holding =
            Holding::new(owner.permits().address(), core::any::type_name::<T>, O::IS_OWNED);
        Self { owner, count, is_all, holding }
    }
}

impl<O: Owner> Drop for Held<O> {
    #[inline]
    fn drop(&mut self) {
        self.owner.permits().trace.guard(self.is_all, false);
        if self.is_all {
            self.owner.permits().hand_over(self.count as usize);
        } else {
            self.owner.permits().release(1);
        }
    }
}

/// The right to read a `T`.
pub(super) struct Read<O: Owner, T: ?Sized> {
    held: Held<O>,
    value: *const T,
}

impl<O: Owner, T: ?Sized> Read<O, T> {
    /// # Safety
    ///
    /// The caller hands over one permit of `owner`. While that is held, `value` is valid and nobody
    /// writes to it.
    #[inline]
    pub(super) unsafe fn new(owner: O, value: *const T) -> Self {
        Self { held: Held::new::<T>(owner, 1, false), value }
    }

    pub(super) fn owner(&self) -> &O {
        &self.held.owner
    }

    #[inline]
    pub(super) fn get(&self) -> &T {
        // SAFETY: we hold the permit that `new` asks for, and mapping only narrows the borrow.
        unsafe { &*self.value }
    }

    pub(super) fn map<U: ?Sized>(self, f: impl FnOnce(&T) -> &U) -> Read<O, U> {
        Read { value: f(self.get()), held: self.held }
    }

    pub(super) fn try_map<U: ?Sized>(
        self,
        f: impl FnOnce(&T) -> Option<&U>,
    ) -> Result<Read<O, U>, Self> {
        match f(self.get()) {
            Some(part) => Ok(Read { value: part, held: self.held }),
            None => Err(self),
        }
    }
}

/// The right to read and change a `T`.
pub(super) struct Write<O: Owner, T: ?Sized> {
    held: Held<O>,
    value: *mut T,
}

impl<O: Owner, T: ?Sized> Write<O, T> {
    /// # Safety
    ///
    /// The caller hands over all the `count` permits of `owner`. While any is held, `value` is
    /// valid, and only those who hold one touch it.
    #[inline]
    pub(super) unsafe fn new(owner: O, count: u32, value: *mut T) -> Self {
        Self { held: Held::new::<T>(owner, count, true), value }
    }

    pub(super) fn owner(&self) -> &O {
        &self.held.owner
    }

    #[inline]
    pub(super) fn get(&self) -> &T {
        // SAFETY: we hold all the permits, and mapping only narrows the borrow.
        unsafe { &*self.value }
    }

    #[inline]
    pub(super) fn get_mut(&mut self) -> &mut T {
        // SAFETY: as in `get`, and `&mut self` excludes our own other borrows.
        unsafe { &mut *self.value }
    }

    pub(super) fn map<U: ?Sized>(mut self, f: impl FnOnce(&mut T) -> &mut U) -> Write<O, U> {
        Write { value: f(self.get_mut()), held: self.held }
    }

    pub(super) fn try_map<U: ?Sized>(
        mut self,
        f: impl FnOnce(&mut T) -> Option<&mut U>,
    ) -> Result<Write<O, U>, Self> {
        match f(self.get_mut()) {
            Some(part) => Ok(Write { value: part, held: self.held }),
            None => Err(self),
        }
    }

    /// Keeps one permit, so that readers get in and writers do not. `f` runs before they do, and
    /// takes `&T`, because they will see the same value.
    pub(super) fn try_downgrade<U: ?Sized>(
        mut self,
        f: impl FnOnce(&T) -> Option<&U>,
    ) -> Result<Read<O, U>, Self> {
        let Some(part) = f(self.get()) else { return Err(self) };
        let value: *const U = part;
        let others = mem::replace(&mut self.held.count, 1) - 1;
        self.held.is_all = false;
        self.held.owner.permits().trace.guard(true, false);
        self.held.owner.permits().trace.guard(false, true);
        self.held.owner.permits().release(others as usize);
        Ok(Read { held: self.held, value })
    }

    pub(super) fn downgrade<U: ?Sized>(self, f: impl FnOnce(&T) -> &U) -> Read<O, U> {
        self.try_downgrade(|value| Some(f(value))).unwrap_or_else(|_| unreachable!())
    }
}

impl<'a, L: ?Sized + Owner, T: ?Sized> Write<&'a L, T> {
    /// Forgets the type of the lock.
    pub(super) fn erase(mut self) -> Write<&'a Permits, T> {
        let held = Held {
            owner: L::permits(self.held.owner),
            count: self.held.count,
            is_all: true,
            holding: self.held.holding.take(),
        };
        mem::forget(self.held);
        Write { held, value: self.value }
    }
}
