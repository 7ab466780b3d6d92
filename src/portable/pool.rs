//! A pool that runs on the program's own threads.

use alloc::sync::Arc;
use core::fmt;
use core::pin::pin;

use super::Host;
use crate::engine::pool::Worker;
use crate::engine::runtime::hosted::Hosted;
use crate::engine::spawn::boxed_if_large;
use crate::engine::task::{self, Options};
use crate::task::JoinHandle;

/// The work-stealing pool of a runtime, without its threads. Clones refer to the same pool.
///
/// The program runs each worker on a thread or core of its own with [`run`](Self::run) or
/// [`block_on`](Self::block_on), or from a main loop with [`poll`](Self::poll). These panic if
/// `worker` is out of range, or if another call is running it.
///
/// ```
/// use std::time::Duration;
/// use tokaido::portable::{Host, Pool};
///
/// struct OneThread(std::thread::Thread);
///
/// impl Host for OneThread {
///     fn park(&self, _worker: usize, timeout: Option<Duration>) {
///         timeout.map_or_else(std::thread::park, std::thread::park_timeout);
///     }
///
///     fn unpark(&self, _worker: usize) {
///         self.0.unpark();
///     }
/// }
///
/// let pool = Pool::new(1, OneThread(std::thread::current()));
/// pool.install()?;
/// let task = tokaido::spawn(async {
///     tokaido::time::sleep(Duration::from_millis(1)).await;
///     "rested"
/// });
/// assert_eq!(pool.block_on(0, task)?, "rested");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Pool(Hosted);

impl Pool {
    /// A pool with `workers` workers, numbered from 0. It starts nothing.
    ///
    /// # Panics
    ///
    /// If `workers` is 0.
    #[track_caller]
    pub fn new(workers: usize, host: impl Host) -> Self {
        assert!(workers > 0, "a pool needs at least one worker");
        Self(Hosted::new(workers, Arc::new(host)))
    }

    /// Makes this the pool that [`spawn`](crate::spawn) uses, for good. Only the final binary
    /// calls it.
    ///
    /// # Errors
    ///
    /// If a pool has been installed, or with std if the global runtime has started.
    pub fn install(&self) -> Result<(), InstallError> {
        #[cfg(feature = "std")]
        if crate::engine::runtime::global_has_started() {
            return Err(InstallError { cause: "the global runtime has started" });
        }
        if self.0.install() {
            Ok(())
        } else {
            Err(InstallError { cause: "one has been installed" })
        }
    }

    /// Starts a task on this pool, whether or not it is installed.
    #[track_caller]
    pub fn spawn<F>(&self, future: F) -> JoinHandle<F::Output>
    where
        F: Future + Send + 'static,
        F::Output: Send + 'static,
    {
        let (task, join) = boxed_if_large!(future: F, pin, task::new(future, Options::here()));
        self.0.runtime.pool().spawn(task);
        JoinHandle(join)
    }

    /// Has this thread be `worker` until the pool has [shut down](Self::shutdown).
    #[track_caller]
    pub fn run(&self, worker: usize) {
        self.work(worker, |worker| worker.run());
    }

    /// Has this thread be `worker` until `future` completes.
    ///
    /// Without std it then waits for the writes that [files](crate::fs) have accepted, since the
    /// program may be about to end.
    #[track_caller]
    pub fn block_on<F: Future>(&self, worker: usize, future: F) -> F::Output {
        let output = self.work(worker, |worker| worker.block_on(pin!(future)));
        #[cfg(not(feature = "std"))]
        if let Some(installed) = super::install::INSTALLED.get() {
            (installed.finish_writes)(self, worker);
        }
        output
    }

    /// Runs a batch of ready tasks as `worker`, and returns whether there are more.
    ///
    /// It never parks, and fires no timer. So the loop calls [`time::poll`](crate::time::poll) after
    /// it, and if it returned `false` may sleep for as long as that says. The next wake then calls
    /// [`Host::unpark`].
    #[track_caller]
    pub fn poll(&self, worker: usize) -> bool {
        self.work(worker, |worker| worker.run_ready_as_current())
    }

    /// Aborts every task, and cancels later ones. The workers drop them, and then `run` returns.
    ///
    /// Without std, a write that a [file](crate::fs) has accepted may depend on a task, such as the
    /// driver of a disk. So if one is under way, the tasks run on until it has ended.
    pub fn shutdown(&self) {
        #[cfg(not(feature = "std"))]
        if let Some(writes) = crate::fs::accepted_writes() {
            let pool = self.clone();
            return drop(self.spawn(async move {
                writes.await;
                pool.0.runtime.pool().close();
            }));
        }
        self.0.runtime.pool().close();
    }

    /// Has this thread be `worker` until the writes that have been accepted so far have ended.
    #[cfg(not(feature = "std"))]
    pub(super) fn finish_writes(&self, worker: usize) {
        if let Some(writes) = crate::fs::accepted_writes() {
            self.work(worker, |worker| worker.block_on(pin!(writes)));
        }
    }

    #[track_caller]
    fn work<R>(&self, worker: usize, work: impl FnOnce(&Worker<'_>) -> R) -> R {
        let workers = self.0.runtime.pool().workers();
        assert!(worker < workers, "there is no worker {worker} in a pool of {workers}");
        match self.0.work(worker, work) {
            Some(result) => result,
            None => panic!("worker {worker} is running already"),
        }
    }
}

/// Starts `future` on the pool that `spawn` would use, or drops it if there is none.
#[cfg(not(feature = "std"))]
pub(crate) fn spawn_if_possible(future: impl Future<Output = ()> + Send + 'static) {
    if crate::engine::runtime::try_with_current(|_| ()).is_some() {
        crate::spawn(future);
    }
}

impl fmt::Debug for Pool {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pool")
            .field("workers", &self.0.runtime.pool().workers())
            .finish_non_exhaustive()
    }
}

/// [`Pool::install`] came too late.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct InstallError {
    cause: &'static str,
}

// The derived form would bring Unicode's tables for escaping into each program that unwraps this.
impl fmt::Debug for InstallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("InstallError").field("cause", &format_args!("\"{}\"", self.cause)).finish()
    }
}

impl fmt::Display for InstallError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the pool cannot be installed: {}", self.cause)
    }
}

impl core::error::Error for InstallError {}
