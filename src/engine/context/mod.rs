//! What the engine keeps for the current thread.
//!
//! The context has no destructor, so it stays usable while other thread-locals are destroyed.

#[cfg(not(feature = "std"))]
pub(crate) mod slot;

use core::cell::Cell;
use core::num::NonZeroU64;

#[cfg(feature = "__engine")]
use super::pool::CurrentWorkers;
#[cfg(not(feature = "std"))]
use super::runtime::CurrentRuntime;

/// The engine's state for one thread.
pub(crate) struct ThreadContext {
    /// How many operations the running poll may still complete, or `u8::MAX` for any number.
    pub(super) budget: Cell<u8>,
    /// The running poll has asked to wait until other work has had a turn.
    pub(super) yielded: Cell<bool>,
    /// How often the running poll has yielded with a waker that is not the engine's.
    pub(super) foreign_yields: Cell<u32>,
    /// The address of the waker that the engine passed to the running poll, or 0 outside any.
    pub(super) own_waker: Cell<usize>,
    /// The id of the task that is being polled or dropped.
    pub(super) task: Cell<Option<NonZeroU64>>,
    #[cfg(feature = "__engine")]
    pub(super) workers: CurrentWorkers,
    /// With std, a thread can enter any runtime instead.
    #[cfg(not(feature = "std"))]
    pub(super) runtime: CurrentRuntime,
    /// The state of the random numbers, once they have been seeded.
    #[cfg(feature = "std")]
    pub(super) random: Cell<Option<u32>>,
}

impl ThreadContext {
    pub(crate) const fn new() -> Self {
        Self {
            budget: Cell::new(u8::MAX),
            yielded: Cell::new(false),
            foreign_yields: Cell::new(0),
            own_waker: Cell::new(0),
            task: Cell::new(None),
            #[cfg(feature = "__engine")]
            workers: CurrentWorkers::new(),
            #[cfg(not(feature = "std"))]
            runtime: CurrentRuntime::new(),
            #[cfg(feature = "std")]
            random: Cell::new(None),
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
pub(crate) struct Scoped<'a, T: Copy> {
    cell: &'a Cell<T>,
    outer: T,
}

impl<'a, T: Copy> Scoped<'a, T> {
    #[inline]
    pub(crate) fn set(cell: &'a Cell<T>, value: T) -> Self {
        Self { cell, outer: cell.replace(value) }
    }
}

impl<T: Copy> Drop for Scoped<'_, T> {
    #[inline]
    fn drop(&mut self) {
        self.cell.set(self.outer);
    }
}
