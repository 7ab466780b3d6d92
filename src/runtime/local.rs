//! A runtime that stays on one thread.

use std::fmt;
use std::marker::PhantomData;
use std::panic::{RefUnwindSafe, UnwindSafe};
use std::pin::pin;
use std::time::Duration;

use super::{Builder, EnterGuard, Handle, Runtime, RuntimeMetrics};
use crate::engine::local::Spawner;
use crate::engine::spawn::boxed_if_large;
use crate::engine::task::Options;
use crate::task::JoinHandle;

/// A current-thread runtime that cannot leave its thread, and so takes tasks that are not `Send`
/// without a `LocalSet`.
///
/// ```
/// let runtime = tokaido::runtime::LocalRuntime::new()?;
/// let text = std::rc::Rc::new("not Send");
/// let task = runtime.spawn_local(async move { text.len() });
/// assert_eq!(runtime.block_on(task)?, 8);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct LocalRuntime {
    runtime: Runtime,
    spawner: Spawner,
}

impl LocalRuntime {
    pub(super) fn owning(runtime: Runtime) -> Self {
        let spawner = Spawner::of(&runtime.handle().0).expect("it was built on this thread");
        Self { runtime, spawner }
    }

    /// Starts a local runtime with every driver.
    pub fn new() -> std::io::Result<LocalRuntime> {
        Builder::new_current_thread().enable_all().build_local(LocalOptions::default())
    }

    /// A handle. Other threads can spawn `Send` tasks through it.
    pub fn handle(&self) -> &Handle {
        self.runtime.handle()
    }

    /// Starts a task, which runs while the thread is inside [`block_on`](Self::block_on).
    #[track_caller]
    pub fn spawn_local<F>(&self, future: F) -> JoinHandle<F::Output>
    where
        F: Future + 'static,
        F::Output: 'static,
    {
        JoinHandle(boxed_if_large!(future: F, pin, self.spawner.spawn(future, Options::here())))
    }

    /// As [`Handle::spawn_blocking`].
    #[track_caller]
    pub fn spawn_blocking<F, R>(&self, func: F) -> JoinHandle<R>
    where
        F: FnOnce() -> R + Send + 'static,
        R: Send + 'static,
    {
        boxed_if_large!(func: F, new, self.runtime.spawn_blocking(func))
    }

    /// As [`Runtime::block_on`].
    #[track_caller]
    pub fn block_on<F: Future>(&self, future: F) -> F::Output {
        boxed_if_large!(future: F, pin, self.handle().0.block_on(pin!(future)))
    }

    /// As [`Handle::enter`]. On this thread, it also lets `spawn_local` work.
    pub fn enter(&self) -> EnterGuard<'_> {
        self.runtime.enter()
    }

    /// As [`Runtime::shutdown_timeout`].
    pub fn shutdown_timeout(self, duration: Duration) {
        self.runtime.shutdown_timeout(duration);
    }

    /// As [`Runtime::shutdown_background`].
    pub fn shutdown_background(self) {
        self.runtime.shutdown_background();
    }

    /// As [`Handle::metrics`].
    pub fn metrics(&self) -> RuntimeMetrics {
        self.runtime.metrics()
    }
}

impl UnwindSafe for LocalRuntime {}
impl RefUnwindSafe for LocalRuntime {}

impl fmt::Debug for LocalRuntime {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalRuntime").field("handle", self.handle()).finish()
    }
}

/// The options of [`Builder::build_local`]. There are none yet.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct LocalOptions {
    not_send: PhantomData<*mut u8>,
}
