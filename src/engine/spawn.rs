//! Which pool a new task goes to.

use alloc::sync::Arc;

use super::pool::Pool;
use super::task::Task;

/// Queues a new task on `pool`. If that has shut down, the task is cancelled.
#[inline]
pub(crate) fn on(pool: &Arc<Pool>, task: Task) {
    pool.admit(task).unwrap_or_else(Task::cancel);
}

/// Queues a new task on the pool that this thread is working for, or else on the one for everybody.
#[track_caller]
pub(crate) fn here(task: Task) {
    let mut task = Some(task);
    let found =
        with_current_pool(|pool| task = task.take().and_then(|task| pool.admit(task).err()));
    // Cancelling runs the user's code, so it waits until nothing is borrowed.
    if let Some(refused) = task {
        refused.cancel();
    }
    #[cfg(feature = "std")]
    assert!(found, "{}", super::runtime::NO_RUNTIME);
    #[cfg(not(feature = "std"))]
    assert!(found, "there is no pool: call `tokaido::portable::Pool::install` first");
}

/// Whether [`here`] would find a pool.
#[cfg(not(feature = "std"))]
pub(crate) fn has_pool() -> bool {
    with_current_pool(|_| {})
}

/// Calls `f` with the pool, and tells whether there is one.
#[inline]
fn with_current_pool(mut f: impl FnMut(&Arc<Pool>)) -> bool {
    #[cfg(feature = "std")]
    if super::runtime::with_entered(|runtime| runtime.map(|runtime| f(runtime.pool()))).is_some() {
        return true;
    }
    #[cfg(feature = "portable")]
    if super::pool::CurrentWorker::with(|worker| {
        worker.map(|worker| worker.pool()).or(super::hosted::installed()).map(&mut f).is_some()
    }) {
        return true;
    }
    #[cfg(feature = "std")]
    if !super::settings::strict() {
        f(super::runtime::global().pool());
        return true;
    }
    false
}
