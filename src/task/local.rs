//! Tasks that are not `Send`.

use core::fmt;
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll};

use super::JoinHandle;
use crate::engine::local::{Entered, LocalPool, Spawner};
use crate::engine::spawn::boxed_if_large;
use crate::engine::task::Options;
#[cfg(feature = "std")]
use crate::runtime::{self, Runtime};

/// Starts a task that stays on this thread, in the current [`LocalSet`] or
/// [`LocalRuntime`](runtime::LocalRuntime).
///
/// # Panics
///
/// Outside both. A task that was started by [`spawn`](super::spawn()) is outside any `LocalSet`.
/// Without std, also on a thread for which the pool's `Host::slot` gives no slot.
///
/// # Examples
///
/// `#[tokio::main]` alone is not enough, even with one thread: run the code inside a set.
///
/// ```
/// use std::cell::Cell;
/// use std::rc::Rc;
/// use tokaido::task::{self, LocalSet};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let count = Rc::new(Cell::new(0));
/// LocalSet::new().run_until(async {
///     let count = count.clone();
///     task::spawn_local(async move { count.set(count.get() + 1) }).await
/// }).await?;
/// assert_eq!(count.get(), 1);
/// # Ok(())
/// # }
/// ```
#[track_caller]
pub fn spawn_local<F>(future: F) -> JoinHandle<F::Output>
where
    F: Future + 'static,
    F::Output: 'static,
{
    JoinHandle(boxed_if_large!(future: F, pin, Spawner::current().spawn(future, Options::here())))
}

/// A set of tasks that all run on one thread, and so need not be `Send`.
///
/// They run only while the set is polled: by [`run_until`](Self::run_until), or by awaiting the set
/// itself, which completes when it has no task left. Dropping the set drops its tasks.
///
/// ```
/// use std::rc::Rc;
/// use tokaido::task::{self, LocalSet};
///
/// # #[tokaido::main]
/// # async fn main() {
/// let text = Rc::new("not Send");
/// let length = LocalSet::new().run_until(async {
///     task::spawn_local(async move { text.len() }).await.unwrap()
/// }).await;
/// assert_eq!(length, 8);
/// # }
/// ```
pub struct LocalSet {
    pub(super) pool: LocalPool,
    #[cfg(feature = "std")]
    id: runtime::Id,
}

impl LocalSet {
    /// An empty set.
    pub fn new() -> LocalSet {
        Self {
            pool: LocalPool::new(),
            #[cfg(feature = "std")]
            id: runtime::Id(crate::engine::runtime::next_id()),
        }
    }

    /// Has [`spawn_local`] add to this set until the guard is dropped.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::task::{self, LocalSet};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let set = LocalSet::new();
    /// let task = {
    ///     let _entered = set.enter();
    ///     task::spawn_local(async { 7 })
    /// };
    /// assert_eq!(set.run_until(task).await?, 7);
    /// # Ok(())
    /// # }
    /// ```
    pub fn enter(&self) -> LocalEnterGuard {
        LocalEnterGuard { _entered: self.pool.enter() }
    }

    /// Adds a task to the set, whether or not that is running.
    ///
    /// # Examples
    ///
    /// The task does not run until the set is polled. Awaiting its handle before that waits for
    /// ever.
    ///
    /// ```
    /// use tokaido::task::LocalSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let set = LocalSet::new();
    /// let task = set.spawn_local(async { 7 });
    /// assert!(!task.is_finished());
    /// set.await;
    /// assert_eq!(task.await?, 7);
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn spawn_local<F>(&self, future: F) -> JoinHandle<F::Output>
    where
        F: Future + 'static,
        F::Output: 'static,
    {
        JoinHandle(
            boxed_if_large!(future: F, pin, self.pool.spawner().spawn(future, Options::here())),
        )
    }

    /// Blocks the thread on [`run_until`](Self::run_until).
    ///
    /// # Panics
    ///
    /// As [`Runtime::block_on`].
    #[cfg(feature = "std")]
    #[track_caller]
    pub fn block_on<F>(&self, rt: &Runtime, future: F) -> F::Output
    where
        F: Future,
    {
        boxed_if_large!(future: F, pin, rt.block_on(self.run_until(future)))
    }

    /// Runs the set's tasks until `future` completes. Those that are left stay in the set.
    ///
    /// # Cancel safety
    ///
    /// It is cancel safe if `future` is.
    ///
    /// # Examples
    ///
    /// A task that is left goes on in the next call:
    ///
    /// ```
    /// use tokaido::sync::oneshot;
    /// use tokaido::task::LocalSet;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let set = LocalSet::new();
    /// let (sender, receiver) = oneshot::channel();
    /// let waiter = set.spawn_local(receiver);
    /// set.run_until(async { sender.send(7).unwrap() }).await;
    /// assert_eq!(set.run_until(waiter).await?, Ok(7));
    /// # Ok(())
    /// # }
    /// ```
    pub async fn run_until<F>(&self, future: F) -> F::Output
    where
        F: Future,
    {
        let mut future = pin!(future);
        poll_fn(|cx| {
            self.pool.inside(|| {
                let poll = future.as_mut().poll(cx);
                if poll.is_pending() {
                    self.pool.run_batch(cx);
                }
                poll
            })
        })
        .await
    }

    /// Sets what the panic of one of the set's tasks does.
    ///
    /// With [`ShutdownRuntime`](runtime::UnhandledPanic::ShutdownRuntime), the set's other tasks are
    /// dropped, and whoever runs the set panics. The runtime around it goes on.
    #[cfg(all(tokio_unstable, feature = "std"))]
    pub fn unhandled_panic(&mut self, behavior: runtime::UnhandledPanic) -> &mut Self {
        let stops = matches!(behavior, runtime::UnhandledPanic::ShutdownRuntime);
        self.pool.listener().per_task.stop_on_panic(stops);
        self
    }

    /// Tells this set from every other set and runtime.
    #[cfg(feature = "std")]
    pub fn id(&self) -> runtime::Id {
        self.id
    }
}

impl Future for LocalSet {
    type Output = ();

    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<()> {
        self.pool.inside(|| self.pool.run_batch(cx));
        if self.pool.is_empty() { Poll::Ready(()) } else { Poll::Pending }
    }
}

impl Default for LocalSet {
    fn default() -> LocalSet {
        Self::new()
    }
}

impl fmt::Debug for LocalSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalSet").finish()
    }
}

/// Keeps a [`LocalSet`] entered. See [`LocalSet::enter`].
#[must_use = "the set is left when the guard is dropped"]
pub struct LocalEnterGuard {
    _entered: Entered,
}

impl fmt::Debug for LocalEnterGuard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalEnterGuard").finish()
    }
}
