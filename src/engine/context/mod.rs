//! What the engine keeps for the current thread.
//!
//! The slots hold numbers and untyped addresses, and the part that owns a slot gives it its meaning.
//! The context has no destructor, so it stays usable while other thread-locals are destroyed.

#[cfg(not(feature = "std"))]
pub(crate) mod slot;

use core::cell::Cell;
use core::num::NonZeroU64;
use core::ptr;

/// The engine's state for one thread.
pub(crate) struct ThreadContext {
    /// How many operations the running poll may still complete, or `u8::MAX` for any number.
    pub(super) budget: Cell<u8>,
    /// The running poll has asked to wait until other work has had a turn.
    pub(super) yielded: Cell<bool>,
    /// How often the running poll has yielded with a waker that is not the engine's.
    pub(super) foreign_yields: Cell<u32>,
    /// The address of the waker that the engine passed to the running poll. It is only compared.
    pub(super) own_waker: Cell<*const ()>,
    /// The id of the task that is being polled or dropped.
    pub(super) task: Cell<Option<NonZeroU64>>,
    /// The innermost worker on this thread's stack, or null.
    pub(super) worker: Cell<*const ()>,
    /// The worker of the innermost pool that runs inside a poll, or null.
    pub(super) inner_worker: Cell<*const ()>,
    /// The runtime of `worker`, or null. With std, a thread can enter any runtime instead.
    #[cfg(not(feature = "std"))]
    pub(super) runtime: Cell<*const ()>,
    /// The state of the random numbers, once they have been seeded.
    #[cfg(feature = "std")]
    pub(super) random: Cell<Option<u32>>,
    /// The innermost poll of a seeded task on this thread's stack, or null.
    #[cfg(feature = "test-util")]
    pub(super) step: Cell<*const ()>,
    /// The last such poll ended in a forced yield, and its task has not been queued yet.
    #[cfg(feature = "test-util")]
    pub(super) was_stopped: Cell<bool>,
}

impl ThreadContext {
    pub(crate) const fn new() -> Self {
        Self {
            budget: Cell::new(u8::MAX),
            yielded: Cell::new(false),
            foreign_yields: Cell::new(0),
            own_waker: Cell::new(ptr::null()),
            task: Cell::new(None),
            worker: Cell::new(ptr::null()),
            inner_worker: Cell::new(ptr::null()),
            #[cfg(not(feature = "std"))]
            runtime: Cell::new(ptr::null()),
            #[cfg(feature = "std")]
            random: Cell::new(None),
            #[cfg(feature = "test-util")]
            step: Cell::new(ptr::null()),
            #[cfg(feature = "test-util")]
            was_stopped: Cell::new(false),
        }
    }
}

#[cfg(all(feature = "std", not(all(test, loom))))]
std::thread_local!(static CONTEXT: ThreadContext = const { ThreadContext::new() });
#[cfg(all(test, loom))]
loom::thread_local!(static CONTEXT: ThreadContext = ThreadContext::new());

/// Runs `f` on the current thread's context.
#[cfg(feature = "std")]
#[inline(always)]
pub(crate) fn with<R>(f: impl FnOnce(&ThreadContext) -> R) -> R {
    #[cfg(all(test, loom))]
    return CONTEXT.with(f);
    #[cfg(not(all(test, loom)))]
    return crate::sys::local::with(&CONTEXT, f);
}

/// Runs `f` on the context that the host keeps for this thread.
///
/// Where it keeps none, as in an interrupt handler, `f` gets a blank one. That only switches off
/// the budget and the local queues.
#[cfg(not(feature = "std"))]
#[inline]
pub(crate) fn with<R>(f: impl FnOnce(&ThreadContext) -> R) -> R {
    let blank = ThreadContext::new();
    f(slot::current().map_or(&blank, |slot| &slot.context))
}

/// Gives a cell a value until this is dropped.
pub(super) struct Scoped<'a, T: Copy> {
    cell: &'a Cell<T>,
    outer: T,
}

impl<'a, T: Copy> Scoped<'a, T> {
    #[inline]
    pub(super) fn set(cell: &'a Cell<T>, value: T) -> Self {
        Self { cell, outer: cell.replace(value) }
    }
}

impl<T: Copy> Drop for Scoped<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.cell.set(self.outer);
    }
}
