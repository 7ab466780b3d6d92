//! The owner of a runtime.

use std::pin::pin;
use std::time::Duration;

use super::{EnterGuard, Handle, RuntimeMetrics};
use crate::engine::spawn::boxed_if_large;
use crate::task::JoinHandle;

/// A runtime, which shuts down when this is dropped.
///
/// ```
/// let runtime = tokaido::runtime::Runtime::new()?;
/// let task = runtime.spawn(async { 6 * 7 });
/// assert_eq!(runtime.block_on(task)?, 42);
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Shutdown
///
/// Each task is dropped at its next `.await`. Timers that are left panic when polled, and sockets
/// give errors. The drop waits for the blocking tasks, however long they take:
/// [`shutdown_timeout`](Self::shutdown_timeout) sets a limit.
///
/// In async code the drop waits only for the writes that files have accepted, and the rest shuts
/// down in the background. In strict mode it panics there.
#[derive(Debug)]
pub struct Runtime {
    handle: Handle,
    /// How long the drop waits for the threads.
    patience: Option<Duration>,
}

impl Runtime {
    pub(super) fn owning(handle: Handle) -> Self {
        Self { handle, patience: None }
    }

    /// Starts a multi-thread runtime with a worker for each core, and every driver.
    ///
    /// # Errors
    ///
    /// Fails if the system refuses a thread or a descriptor.
    ///
    /// # Examples
    ///
    /// This is what `#[tokaido::main]` does:
    ///
    /// ```
    /// use tokaido::runtime::Runtime;
    ///
    /// fn main() -> std::io::Result<()> {
    ///     Runtime::new()?.block_on(async {
    ///         assert_eq!(tokaido::spawn(async { 6 * 7 }).await?, 42);
    ///         Ok(())
    ///     })
    /// }
    /// ```
    #[cfg(feature = "rt-multi-thread")]
    pub fn new() -> std::io::Result<Runtime> {
        super::Builder::new_multi_thread().enable_all().build()
    }

    /// A handle, which can be cloned and sent to other threads.
    pub fn handle(&self) -> &Handle {
        &self.handle
    }

    /// As [`Handle::spawn`].
    ///
    /// On a current-thread runtime, the task runs only while a thread is inside
    /// [`block_on`](Self::block_on).
    ///
    /// # Examples
    ///
    /// ```
    /// let runtime = tokaido::runtime::Builder::new_current_thread().build()?;
    /// let task = runtime.spawn(async { 42 });
    /// assert!(!task.is_finished());
    /// assert_eq!(runtime.block_on(task)?, 42);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[track_caller]
    pub fn spawn<F>(&self, future: F) -> JoinHandle<F::Output>
    where
        F: Future + Send + 'static,
        F::Output: Send + 'static,
    {
        boxed_if_large!(future: F, pin, self.handle.spawn(future))
    }

    /// As [`Handle::spawn_blocking`].
    #[track_caller]
    pub fn spawn_blocking<F, R>(&self, func: F) -> JoinHandle<R>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        boxed_if_large!(func: F, new, self.handle.spawn_blocking(func))
    }

    /// Blocks this thread on `future`, inside the runtime.
    ///
    /// A current-thread runtime runs its tasks, timers and I/O here. If several threads call this,
    /// one of them does at a time.
    ///
    /// In async code on a multi-thread runtime it works as inside `block_in_place`: the caller's
    /// other `select!` branches stop until it returns.
    ///
    /// `future` runs on this thread, so it may borrow and need not be `Send`. This returns as soon
    /// as it completes, without waiting for the tasks that it has spawned.
    ///
    /// # Panics
    ///
    /// Panics if `future` does. Also panics in async code on a current-thread runtime or in a
    /// `LocalSet`, and with `TOKAIDO_STRICT=1` in any async code.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::rc::Rc;
    /// use tokaido::runtime::Runtime;
    ///
    /// let runtime = Runtime::new()?;
    /// let stations = Rc::new(["Edo", "Kyoto"]);
    /// assert_eq!(runtime.block_on(async { stations.len() }), 2);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[track_caller]
    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        boxed_if_large!(future: F, pin, self.handle.0.block_on(pin!(future)))
    }

    /// As [`Handle::enter`].
    ///
    /// # Examples
    ///
    /// A constructor that spawns a task can then be called from code that is not async:
    ///
    /// ```
    /// use tokaido::runtime::{Builder, Handle};
    ///
    /// let runtime = Builder::new_current_thread().build()?;
    /// let task = {
    ///     let _guard = runtime.enter();
    ///     tokaido::spawn(async { Handle::current().id() })
    /// };
    /// assert_eq!(runtime.block_on(task)?, runtime.handle().id());
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn enter(&self) -> EnterGuard<'_> {
        self.handle.enter()
    }

    /// Shuts down, and waits at most `duration` for the threads. Those that are left run on.
    ///
    /// Use it if a blocking task may never end. A write that a file has accepted may be cut off, so
    /// flush first.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::Builder;
    /// use tokaido::time::Duration;
    ///
    /// let runtime = Builder::new_current_thread().build()?;
    /// let (release, stuck) = std::sync::mpsc::channel::<()>();
    /// runtime.spawn_blocking(move || stuck.recv());
    ///
    /// runtime.shutdown_timeout(Duration::from_millis(1)); // A plain drop would wait forever.
    /// drop(release);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn shutdown_timeout(mut self, duration: Duration) {
        self.patience = Some(duration);
    }

    /// Shuts down without waiting for any thread, even one that is writing to a file.
    ///
    /// Blocking tasks that have started run on. This is also how to end a runtime from async code
    /// in a program that has to run on tokio, where dropping it there panics.
    ///
    /// # Examples
    ///
    /// ```
    /// let runtime = tokaido::runtime::Builder::new_current_thread().build()?;
    /// let (release, released) = std::sync::mpsc::channel::<()>();
    /// runtime.spawn_blocking(move || released.recv());
    /// runtime.shutdown_background(); // A drop would wait for ever here.
    /// drop(release);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn shutdown_background(self) {
        self.shutdown_timeout(Duration::ZERO);
    }

    /// As [`Handle::metrics`].
    pub fn metrics(&self) -> RuntimeMetrics {
        self.handle.metrics()
    }
}

impl Drop for Runtime {
    fn drop(&mut self) {
        self.handle.0.shut_down(self.patience);
    }
}
