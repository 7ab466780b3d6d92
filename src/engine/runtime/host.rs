//! What a program brings to run a pool.

use core::fmt;
use core::time::Duration;

#[cfg(feature = "std")]
use crate::engine::context::ThreadContext as Slot;
#[cfg(not(feature = "std"))]
use crate::engine::context::slot::Slot;

/// How the workers of a [`Pool`](crate::portable::Pool) sleep and are woken.
pub trait Host: Send + Sync + 'static {
    /// Sleeps until [`unpark`](Self::unpark) is called for `worker`, or `timeout` has passed.
    ///
    /// An `unpark` that came since the last `park` counts too, and must not be lost. Returning
    /// early is always allowed.
    fn park(&self, worker: usize, timeout: Option<Duration>);

    /// Ends the current or the next [`park`](Self::park) of `worker`.
    ///
    /// It is called from wherever a task is woken, interrupt handlers included. It must not block
    /// or panic.
    fn unpark(&self, worker: usize);

    /// The slot of the thread or core that is calling, which stands in for a thread-local.
    ///
    /// Return `None` in an interrupt handler, and on a thread that has no slot. There, each wake
    /// goes through the shared queue, `task::id` knows no task, and there is no budget to make a
    /// busy task yield. `task::spawn_local` and the scope of a task-local panic. All else works.
    ///
    /// Only the installed pool's host is asked, and with std none is.
    fn slot(&self) -> Option<&ThreadSlot> {
        None
    }
}

/// The state that tokaido keeps for one thread or core. See [`Host::slot`].
///
/// It is not `Sync`. A host that keeps slots in a shared array promises, with its own `unsafe`,
/// that each is only ever handed to one thread, and never to an interrupt handler.
///
/// Each task-local that a thread uses takes a small allocation in its slot, which is never freed.
pub struct ThreadSlot(#[cfg_attr(feature = "std", allow(dead_code))] pub(in crate::engine) Slot);

// Each field is put back when a panic unwinds through the call that has set it.
impl core::panic::UnwindSafe for ThreadSlot {}

impl ThreadSlot {
    /// A slot for a thread that has not used tokaido yet.
    pub const fn new() -> Self {
        Self(Slot::new())
    }
}

impl Default for ThreadSlot {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for ThreadSlot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ThreadSlot").finish_non_exhaustive()
    }
}
