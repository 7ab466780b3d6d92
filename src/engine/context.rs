//! What the engine knows about the current thread.
//!
//! The context has no destructor, so it stays usable while other thread-locals are destroyed.

use core::cell::Cell;

use super::coop::Budget;

/// The engine's state for one thread.
pub(crate) struct ThreadContext {
    pub(super) budget: Cell<Budget>,
    /// The running task has asked to wait until other work has had a turn.
    pub(super) yielded: Cell<bool>,
    #[cfg(feature = "__engine")]
    pub(super) task: Cell<Option<super::task::Id>>,
    /// The address of the waker that the engine passed to the running poll. It is only compared.
    #[cfg(feature = "__engine")]
    pub(super) own_waker: Cell<*const ()>,
    #[cfg(feature = "__engine")]
    pub(super) worker: super::pool::CurrentWorker,
}

impl ThreadContext {
    pub(crate) const fn new() -> Self {
        Self {
            budget: Cell::new(Budget::UNLIMITED),
            yielded: Cell::new(false),
            #[cfg(feature = "__engine")]
            task: Cell::new(None),
            #[cfg(feature = "__engine")]
            own_waker: Cell::new(core::ptr::null()),
            #[cfg(feature = "__engine")]
            worker: super::pool::CurrentWorker::none(),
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
    match super::hosted::context() {
        Some(context) => f(context),
        None => f(&ThreadContext::new()),
    }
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
