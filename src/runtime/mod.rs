//! Runtimes: pools of workers, with their timers, I/O and blocking threads.
//!
//! `#[tokaido::main]` builds one. [`Builder`] does it by hand:
//!
//! ```
//! use tokaido::runtime::Builder;
//!
//! let runtime = Builder::new_multi_thread().worker_threads(2).enable_all().build()?;
//! let answer = runtime.block_on(async { tokaido::spawn(async { 42 }).await })?;
//! assert_eq!(answer, 42);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! | Flavour | Tasks run | In what order |
//! |---|---|---|
//! | multi-thread | on its workers, which take work from each other | a task that is woken by the running one goes next, up to three times in a row. Tasks that have yielded give way to those woken by I/O or timers |
//! | current-thread | on the thread that is inside [`Runtime::block_on`], and only then | as they were woken |
//!
//! On both, a task that is woken is polled in the end, as long as no poll lasts for ever.
//!
//! # Outside a runtime
//!
//! `spawn`, timers, sockets and files use one global multi-thread runtime, which starts on first
//! need. `TOKAIDO_STRICT=1` has them panic instead, as tokio's do.
//!
//! # Which one to use
//!
//! Use a multi-thread runtime for a server, or wherever tasks should go on in the background. Use a
//! current-thread one for a small tool, a test, or a synchronous wrapper around async code: it
//! starts no workers, but nothing runs on it between two calls of `block_on`. Use a
//! [`LocalRuntime`] if the tasks are not `Send`.
//!
//! # Calling async code from code that is not
//!
//! Keep one runtime, and call [`Runtime::block_on`] for each operation. Do not build a runtime for
//! each call: that is slow, and a socket or task from one call does not survive to the next.
//!
//! ```
//! use tokaido::runtime::{Builder, Runtime};
//! use tokaido::time::{Duration, sleep};
//!
//! struct Client {
//!     runtime: Runtime,
//! }
//!
//! impl Client {
//!     fn double(&self, number: u32) -> u32 {
//!         self.runtime.block_on(async {
//!             sleep(Duration::from_millis(1)).await;
//!             number * 2
//!         })
//!     }
//! }
//!
//! let client = Client { runtime: Builder::new_current_thread().enable_all().build()? };
//! assert_eq!(client.double(21), 42);
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! # Common mistakes
//!
//! - Blocking in a task, with `std::thread::sleep`, a synchronous database call or a long
//!   computation. That worker runs nothing else meanwhile. Move the work to
//!   [`spawn_blocking`](crate::task::spawn_blocking). The
//!   [watchdog](crate::diagnostics::Watchdog) finds such tasks.
//! - Expecting spawned tasks to finish when `main` returns. They are dropped at their next
//!   `.await`, so await the handles of those that matter.
//! - Using a socket or a timer after the runtime that made it has been dropped. This often happens
//!   to a connection pool in a `static` that several tests share, since each test has its own
//!   runtime.
//!
//! # Differences from tokio
//!
//! - A multi-thread runtime runs ready tasks in another order, which tokio does not promise either.
//! - If a task blocks its worker, an idle worker takes over its timers, its I/O and its next task.
//! - A driver that was not enabled starts on first need. On a multi-thread runtime, `block_on`
//!   works in async code. A [`Runtime`] may be dropped in async code. With `TOKAIDO_STRICT=1` these
//!   three panic, as they do on tokio.

mod builder;
#[cfg(all(tokio_unstable, feature = "taskdump", target_os = "linux"))]
pub mod dump;
#[cfg(tokio_unstable)]
pub mod event_loop;
mod handle;
mod local;
mod metrics;
mod owned;
#[cfg(tokio_unstable)]
mod unstable;

pub use self::builder::Builder;
#[cfg(all(tokio_unstable, feature = "taskdump", target_os = "linux"))]
pub use self::dump::Dump;
pub use self::handle::{EnterGuard, Handle, Id, RuntimeFlavor, TryCurrentError};
pub use self::local::{LocalOptions, LocalRuntime};
pub use self::metrics::RuntimeMetrics;
pub use self::owned::Runtime;
#[cfg(tokio_unstable)]
pub use self::unstable::{
    HistogramConfiguration, HistogramScale, InvalidHistogramConfiguration, LogHistogram,
    LogHistogramBuilder, RngSeed, TaskMeta, UnhandledPanic,
};
use crate::engine;

/// The index of the worker that this thread is, counting from 0.
///
/// It is `None` on a blocking thread, and inside `block_on`, except where that is what runs a
/// current-thread runtime.
pub fn worker_index() -> Option<usize> {
    engine::pool::Worker::current_index()
}

/// Whether an operation failed because its runtime has shut down.
pub fn is_rt_shutdown_err(err: &std::io::Error) -> bool {
    err.kind() == std::io::ErrorKind::Other
        && err
            .get_ref()
            .is_some_and(|cause| cause.source().is_none() && cause.to_string() == engine::SHUT_DOWN)
}
