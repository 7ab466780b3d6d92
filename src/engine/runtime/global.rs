//! The runtime for code outside any other. It starts on first need, and never shuts down.

use std::num::NonZeroUsize;
use std::sync::{Arc, OnceLock};

use super::{Config, Drivers, Runtime};
use crate::engine::driver::EventLimits;
use crate::engine::pool::{self, Kind};
use crate::engine::settings;
use crate::engine::threads::ThreadConfig;
use crate::sys::exit;

static GLOBAL: OnceLock<Arc<Runtime>> = OnceLock::new();

/// # Panics
///
/// If the system refuses the threads. The next call tries again.
pub(crate) fn global() -> &'static Arc<Runtime> {
    GLOBAL.get_or_init(|| {
        let config = Config {
            pool: pool::Config::new(Kind::Stealing { next_slot: true }, default_workers()),
            threads: ThreadConfig::default(),
            events: EventLimits::default(),
            drivers: Drivers::default(),
            name: None,
            home: None,
        };
        let runtime = Runtime::start(config).unwrap_or_else(|error| {
            panic!("{}, and the global one failed to start: {error}", super::NO_RUNTIME)
        });
        exit::at_exit(finish_writes);
        runtime
    })
}

pub(crate) fn global_has_started() -> bool {
    GLOBAL.get().is_some()
}

extern "C" fn finish_writes() {
    if let Some(runtime) = GLOBAL.get() {
        runtime.threads.flush();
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
