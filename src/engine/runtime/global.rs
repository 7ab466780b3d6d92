//! The runtime for code outside any other. It starts on first need, and never shuts down.

use std::num::NonZeroUsize;
use std::sync::Arc;

use super::{Config, Drivers, Runtime};
use crate::engine::pool::{self, Flavor};
use crate::engine::{listener, settings};
use crate::sys::exit;
use crate::sys::per_process::PerProcess;

static GLOBAL: PerProcess<Arc<Runtime>> = PerProcess::new();

/// `None` in strict mode, which has no such runtime.
///
/// # Panics
///
/// If the system refuses the threads. The next call tries again.
pub(super) fn global() -> Option<&'static Arc<Runtime>> {
    (!settings::strict()).then(|| GLOBAL.get_or_init(start))
}

fn start() -> Arc<Runtime> {
    let pool = pool::Config::new(Flavor::MultiThread, default_workers());
    let config = Config { is_global: true, ..Config::new(pool) };
    // With a reactor, timers are more exact. Without one, all but I/O still works.
    let with_io = Config { drivers: Drivers { io: true, time: false }, ..config.clone() };
    let runtime =
        Runtime::start(with_io).or_else(|_| Runtime::start(config)).unwrap_or_else(|error| {
            panic!("{}, and the global one failed to start: {error}", super::NO_RUNTIME)
        });
    exit::at_exit(finish_writes);
    listener::global_runtime_started();
    runtime
}

pub(crate) fn global_has_started() -> bool {
    GLOBAL.get().is_some()
}

extern "C" fn finish_writes() {
    if let Some(runtime) = GLOBAL.get() {
        runtime.blocking.flush();
    }
}

/// How many workers a pool has unless it is told.
///
/// # Panics
///
/// If `TOKIO_WORKER_THREADS` is set to anything but a positive number.
pub(crate) fn default_workers() -> usize {
    let parse = |value: &str| value.parse::<NonZeroUsize>().ok();
    settings::read("TOKIO_WORKER_THREADS", "a whole number above 0", parse)
        .or_else(|| std::thread::available_parallelism().ok())
        .map_or(1, NonZeroUsize::get)
}
