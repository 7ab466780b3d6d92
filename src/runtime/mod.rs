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

mod builder;
#[cfg(all(tokio_unstable, feature = "taskdump", target_os = "linux"))]
pub mod dump;
mod handle;
mod local;
mod metrics;
mod owned;

pub use self::builder::Builder;
#[cfg(all(tokio_unstable, feature = "taskdump", target_os = "linux"))]
pub use self::dump::Dump;
pub use self::handle::{EnterGuard, Handle, Id, RuntimeFlavor, TryCurrentError};
pub use self::local::{LocalOptions, LocalRuntime};
pub use self::metrics::RuntimeMetrics;
pub use self::owned::Runtime;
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
