//! Reaching a runtime from anywhere.

use std::fmt;
use std::marker::PhantomData;
use std::num::NonZeroU64;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::pin::pin;
use std::sync::Arc;

use super::RuntimeMetrics;
use crate::engine::blocking::Obligation;
use crate::engine::runtime::{self, Entered};
use crate::engine::spawn::{self, boxed_if_large};
use crate::engine::task::{self, Options};
use crate::task::JoinHandle;

/// A cheap reference to a runtime. It does not keep the runtime from shutting down.
///
/// ```
/// use tokaido::runtime::Handle;
///
/// # #[tokaido::main]
/// # async fn main() {
/// let handle = Handle::current();
/// let task = std::thread::spawn(move || handle.spawn(async { "from afar" })).join().unwrap();
/// assert_eq!(task.await.unwrap(), "from afar");
/// # }
/// ```
#[derive(Clone)]
pub struct Handle(pub(crate) Arc<runtime::Runtime>);

impl Handle {
    /// The runtime that this thread is in. Outside any, it is the portable pool that has been
    /// installed, or else the global runtime.
    ///
    /// tokio panics outside a runtime. To learn whether there is one, use
    /// [`try_current`](Self::try_current).
    ///
    /// # Panics
    ///
    /// With `TOKAIDO_STRICT=1`, this panics outside a runtime.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::{Handle, RuntimeFlavor};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// assert_eq!(Handle::current().runtime_flavor(), RuntimeFlavor::CurrentThread);
    /// # }
    /// ```
    #[track_caller]
    pub fn current() -> Self {
        Self(runtime::current())
    }

    /// The runtime that this thread is in. It never starts the global one, so a library can use it
    /// to find out whether there is a runtime.
    ///
    /// A thread from `std::thread::spawn` is in no runtime, even if a task has started it.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::Handle;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// assert!(Handle::try_current().is_ok());
    /// assert!(std::thread::spawn(Handle::try_current).join().unwrap().is_err());
    /// # }
    /// ```
    pub fn try_current() -> Result<Self, TryCurrentError> {
        runtime::with_entered(|entered| entered.cloned()).map(Self).ok_or(TryCurrentError(()))
    }

    /// Makes this the thread's current runtime until the guard is dropped.
    ///
    /// Tasks, timers and sockets that are made meanwhile belong to this runtime. Bind the guard to
    /// a name such as `_guard`, because `let _ = …` drops it at once. Do not hold it across an
    /// `.await`.
    ///
    /// # Panics
    ///
    /// A guard panics if it is dropped before one that was made after it.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::{Builder, Handle};
    ///
    /// let runtime = Builder::new_current_thread().name("storage").build()?;
    /// let task = {
    ///     let _guard = runtime.handle().enter();
    ///     tokaido::spawn(async { Handle::current().name().map(String::from) })
    /// };
    /// assert_eq!(runtime.block_on(task)?.as_deref(), Some("storage"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn enter(&self) -> EnterGuard<'_> {
        EnterGuard { _entered: self.0.enter(), handle: PhantomData }
    }

    /// Starts a task on this runtime. After shutdown, the task is cancelled at once.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::Builder;
    ///
    /// let runtime = Builder::new_current_thread().build()?;
    /// let handle = runtime.handle().clone();
    /// assert_eq!(runtime.block_on(handle.spawn(async { 1 }))?, 1);
    ///
    /// drop(runtime);
    /// let too_late = futures::executor::block_on(handle.spawn(async { 2 }));
    /// assert!(too_late.unwrap_err().is_cancelled());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[track_caller]
    pub fn spawn<F>(&self, future: F) -> JoinHandle<F::Output>
    where
        F: Future + Send + 'static,
        F::Output: Send + 'static,
    {
        let (task, join) = boxed_if_large!(future: F, pin, task::new(future, Options::here()));
        self.0.pool().spawn(task);
        JoinHandle(join)
    }

    /// As [`spawn_blocking`](crate::task::spawn_blocking), on this runtime.
    #[track_caller]
    pub fn spawn_blocking<F, R>(&self, func: F) -> JoinHandle<R>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        let spawned = boxed_if_large!(func: F, new, spawn::blocking_on(&self.0, func, Options::here(), Obligation::None));
        JoinHandle(spawn::expect_thread(spawned))
    }

    /// Blocks this thread on `future`, inside the runtime.
    ///
    /// Unlike [`Runtime::block_on`](super::Runtime::block_on), it does not run a current-thread
    /// runtime: its tasks, timers and I/O wait unless another thread does.
    ///
    /// # Panics
    ///
    /// Panics where `Runtime::block_on` does.
    ///
    /// # Examples
    ///
    /// Blocking code can call back into async code:
    ///
    /// ```
    /// use tokaido::runtime::Handle;
    /// use tokaido::task;
    /// use tokaido::time::{Duration, sleep};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() {
    /// let handle = Handle::current();
    /// let job = task::spawn_blocking(move || {
    ///     handle.block_on(sleep(Duration::from_millis(1)));
    ///     "rested"
    /// });
    /// assert_eq!(job.await.unwrap(), "rested");
    /// # }
    /// ```
    #[track_caller]
    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        boxed_if_large!(future: F, pin, self.0.block_beside(pin!(future)))
    }

    /// Which kind of runtime this is.
    ///
    /// # Examples
    ///
    /// [`block_in_place`](crate::task::block_in_place) panics on a current-thread runtime, so a
    /// library asks first:
    ///
    /// ```
    /// use tokaido::runtime::{Handle, RuntimeFlavor};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let work = || 6 * 7;
    /// let answer = match Handle::current().runtime_flavor() {
    ///     RuntimeFlavor::MultiThread => tokaido::task::block_in_place(work),
    ///     _ => tokaido::task::spawn_blocking(work).await?,
    /// };
    /// assert_eq!(answer, 42);
    /// # Ok(())
    /// # }
    /// ```
    pub fn runtime_flavor(&self) -> RuntimeFlavor {
        if self.0.is_current_thread() {
            RuntimeFlavor::CurrentThread
        } else {
            RuntimeFlavor::MultiThread
        }
    }

    /// Tells this runtime from every other.
    pub fn id(&self) -> Id {
        Id(self.0.id())
    }

    /// The name that was given to [`Builder::name`](super::Builder::name).
    pub fn name(&self) -> Option<&str> {
        self.0.name()
    }

    /// A view of the runtime's counters.
    ///
    /// # Examples
    ///
    /// A count of live tasks that only ever grows is the sign of a leak.
    ///
    /// ```
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let metrics = tokaido::runtime::Handle::current().metrics();
    /// tokaido::spawn(std::future::pending::<()>());
    /// assert_eq!(metrics.num_alive_tasks(), 1);
    /// # Ok(())
    /// # }
    /// ```
    pub fn metrics(&self) -> RuntimeMetrics {
        RuntimeMetrics(self.clone())
    }
}

impl UnwindSafe for Handle {}
impl RefUnwindSafe for Handle {}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (id, name, flavor) = (self.id(), self.name(), self.runtime_flavor());
        f.debug_struct("Handle")
            .field("id", &id)
            .field("name", &name)
            .field("flavor", &flavor)
            .finish()
    }
}

/// Keeps a runtime current on this thread. See [`Handle::enter`].
#[must_use = "the runtime is left when the guard is dropped"]
pub struct EnterGuard<'a> {
    _entered: Entered,
    handle: PhantomData<&'a Handle>,
}

impl fmt::Debug for EnterGuard<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("EnterGuard").finish_non_exhaustive()
    }
}

/// The kinds of runtime.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RuntimeFlavor {
    /// Runs its tasks on the thread that calls `block_on`.
    CurrentThread,
    /// Runs its tasks on threads of its own.
    MultiThread,
}

/// Tells a runtime or a `LocalSet` from every other one of the process.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct Id(pub(crate) NonZeroU64);

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

/// The thread is not in a runtime.
pub struct TryCurrentError(());

impl TryCurrentError {
    /// Whether no runtime has been entered. That is the only cause here.
    pub fn is_missing_context(&self) -> bool {
        true
    }

    /// Always `false`: the current runtime can be asked for until the very end of a thread.
    pub fn is_thread_local_destroyed(&self) -> bool {
        false
    }
}

impl fmt::Debug for TryCurrentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TryCurrentError").field("kind", &format_args!("NoContext")).finish()
    }
}

impl fmt::Display for TryCurrentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(runtime::NO_RUNTIME)
    }
}

impl std::error::Error for TryCurrentError {}
