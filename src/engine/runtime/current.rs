//! The runtime that this thread has entered.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::{Arc, MutexGuard, Weak};

use super::{Runtime, global};
#[cfg(feature = "__reactor")]
use crate::engine::reactor::Reactor;
use crate::engine::settings;

pub(crate) const NO_RUNTIME: &str =
    "there is no reactor running, must be called from the context of a Tokio 1.x runtime";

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

    /// Enters the runtime on a thread that it has started.
    pub(in crate::engine) fn adopt_thread(self: &Arc<Self>) -> Entered {
        OWNER.set(Arc::downgrade(self));
        self.enter()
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

/// In strict mode, panics as tokio does unless this thread has entered a runtime.
#[track_caller]
fn expect_entered() {
    assert!(!settings::strict() || with_entered(|runtime| runtime.is_some()), "{NO_RUNTIME}");
}

/// The runtime that this thread has entered, or else the global one.
#[track_caller]
pub(crate) fn current() -> Arc<Runtime> {
    if let Some(runtime) = with_entered(|runtime| runtime.cloned()) {
        return runtime;
    }
    expect_entered();
    Arc::clone(global())
}

/// The reactor of the [`current`] runtime.
#[cfg(feature = "__reactor")]
#[track_caller]
pub(crate) fn current_reactor() -> std::io::Result<Arc<Reactor>> {
    expect_entered();
    match reactor() {
        Some(reactor) => reactor,
        None => panic!(
            "A Tokio 1.x context was found, but IO is disabled. Call `enable_io` on the runtime \
             builder to enable IO."
        ),
    }
}

/// Like [`current_reactor`], but `None` where that panics or fails.
#[cfg(all(unix, any(feature = "process", feature = "signal")))]
pub(crate) fn try_current_reactor() -> Option<Arc<Reactor>> {
    reactor()?.ok()
}

/// `None` where strict mode allows no reactor.
#[cfg(feature = "__reactor")]
fn reactor() -> Option<std::io::Result<Arc<Reactor>>> {
    with_entered(|entered| {
        if settings::strict() && !entered.is_some_and(|runtime| runtime.drivers.io) {
            return None;
        }
        Some(entered.unwrap_or_else(|| global()).poller().reactor().cloned())
    })
}
