//! The runtime that this thread has entered.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::{Arc, MutexGuard, Weak};

use super::Runtime;

thread_local! {
    /// It has no destructor, so it works inside other thread-locals' destructors. The guards put it
    /// back to `None`.
    static ENTERED: ManuallyDrop<RefCell<Option<Arc<Runtime>>>> = const { ManuallyDrop::new(RefCell::new(None)) };
    /// The runtime that started this thread. A task may have entered another.
    static OWNER: RefCell<Weak<Runtime>> = const { RefCell::new(Weak::new()) };
    static DEPTH: Cell<usize> = const { Cell::new(0) };
}

/// Keeps a runtime entered on this thread.
pub(crate) struct Entered {
    outer: Option<Arc<Runtime>>,
    depth: usize,
    sync_but_not_send: PhantomData<MutexGuard<'static, ()>>,
}

impl Runtime {
    pub(crate) fn enter(self: &Arc<Self>) -> Entered {
        DEPTH.set(DEPTH.get() + 1);
        let outer = ENTERED.with(|entered| entered.replace(Some(Arc::clone(self))));
        Entered { outer, depth: DEPTH.get(), sync_but_not_send: PhantomData }
    }

    /// Runs `f` with the runtime entered, and with random numbers that it has seeded.
    #[inline]
    pub(super) fn inside<R>(self: &Arc<Self>, f: impl FnOnce() -> R) -> R {
        let _entered = self.enter();
        self.seeds.scope(|| self.run.scope(f))
    }

    /// Runs the life of a thread that the runtime has started.
    pub(super) fn adopt_thread(self: &Arc<Self>, life: impl FnOnce()) {
        OWNER.set(Arc::downgrade(self));
        let _entered = self.enter();
        self.thread_seeds.scope(|| self.run.scope(life));
    }

    pub(super) fn of_this_thread() -> Option<Arc<Self>> {
        OWNER.try_with(|owner| owner.borrow().upgrade()).ok().flatten()
    }
}

impl Drop for Entered {
    fn drop(&mut self) {
        if DEPTH.get() == self.depth {
            DEPTH.set(self.depth - 1);
            ENTERED.with(|entered| entered.replace(self.outer.take()));
        } else {
            leave_at_thread_exit();
            assert!(
                std::thread::panicking(),
                "`EnterGuard` values dropped out of order. Guards returned by \
                 `tokio::runtime::Handle::enter()` must be dropped in the reverse order as they \
                 were acquired."
            );
        }
    }
}

/// Once a guard has been dropped out of order, the others no longer leave every runtime.
#[cold]
fn leave_at_thread_exit() {
    struct Leave;

    impl Drop for Leave {
        fn drop(&mut self) {
            ENTERED.with(|entered| entered.take());
        }
    }

    thread_local!(static LEAVE: Leave = const { Leave });
    _ = LEAVE.try_with(|_| ());
}

/// Lends `f` the runtime that this thread has entered. `f` runs none of the user's code.
#[inline]
pub(crate) fn with_entered<R>(f: impl FnOnce(Option<&Arc<Runtime>>) -> R) -> R {
    crate::sys::local::with(&ENTERED, |entered| f(entered.borrow().as_ref()))
}
