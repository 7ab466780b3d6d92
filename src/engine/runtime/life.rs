//! Starting a runtime, and shutting it down.

use std::io;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::ThreadId;
use std::time::Duration;

use super::{Events, Runtime};
use crate::engine::blocking::{BlockingPool, ThreadConfig, Urgency};
use crate::engine::driver::{self, EventLimits, Poller, SystemDriver};
use crate::engine::park::AsyncContext;
use crate::engine::pool::{self, Flavor, Pool};
use crate::engine::random::Seeds;
use crate::engine::timer::Resolution;
use crate::engine::{chooser, coop, listener};
use crate::sys::per_process::Process;

#[derive(Clone)]
pub(crate) struct Config {
    pub(crate) pool: pool::Config,
    pub(crate) threads: ThreadConfig,
    pub(crate) events: EventLimits,
    pub(crate) drivers: Drivers,
    pub(crate) is_strict: bool,
    pub(crate) name: Option<String>,
    /// See [`Runtime::local_thread`].
    pub(crate) local_thread: Option<ThreadId>,
    /// What the random numbers follow from, if they are to be the same in each run.
    pub(crate) seed: Option<u32>,
    /// A loop of the program's waits in the place of the only worker.
    pub(crate) waits_elsewhere: bool,
    pub(crate) is_global: bool,
}

impl Config {
    pub(crate) fn new(pool: pool::Config) -> Self {
        Self {
            pool,
            threads: ThreadConfig::default(),
            events: EventLimits::default(),
            drivers: Drivers::default(),
            is_strict: false,
            name: None,
            local_thread: None,
            seed: None,
            waits_elsewhere: false,
            is_global: false,
        }
    }
}

/// The drivers that start with the runtime. The others start on first need, except in strict mode.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Drivers {
    pub(crate) io: bool,
    pub(crate) time: bool,
}

/// A number that no other runtime or local set has had.
pub(crate) fn next_id() -> NonZeroU64 {
    #[cfg(not(target_has_atomic = "64"))]
    use portable_atomic::AtomicU64;
    #[cfg(target_has_atomic = "64")]
    use std::sync::atomic::AtomicU64;

    static USED: AtomicU64 = AtomicU64::new(0);
    NonZeroU64::MIN.saturating_add(USED.fetch_add(1, Relaxed))
}

impl Runtime {
    /// Starts the drivers and the workers. A current-thread pool has no worker until `block_on`.
    pub(crate) fn start(config: Config) -> io::Result<Arc<Self>> {
        Self::start_with(config, |driver| Arc::new(driver))
    }

    /// `wrap` is given the usual driver, and returns the one that the pool is to have.
    pub(crate) fn start_with(
        config: Config,
        wrap: impl FnOnce(SystemDriver) -> Arc<dyn pool::Driver>,
    ) -> io::Result<Arc<Self>> {
        let has_threads = config.pool.flavor == Flavor::MultiThread;
        let worker_threads = if has_threads { config.pool.workers } else { 0 };
        let driver = SystemDriver::new(driver::Config {
            workers: config.pool.workers,
            events: config.events,
            resolution: if config.is_strict { Resolution::Coarse } else { Resolution::Adaptive },
            may_take_descriptor: config.drivers.io,
            may_group_timers: !has_threads && !config.waits_elsewhere,
            bound_to: config.is_global.then(Process::current),
        });
        let poller = Arc::clone(driver.poller());
        if has_threads {
            poller.note_running();
        }
        #[cfg(feature = "__reactor")]
        if config.drivers.io {
            poller.reactor()?;
        }
        if config.drivers.time {
            poller.timers();
        }
        let runtime = Self::new(config, wrap(driver), Events::System(poller), worker_threads);
        for index in 0..worker_threads {
            if let Err(error) = runtime.run_worker(index, Urgency::Needed) {
                runtime.shut_down(Some(Duration::ZERO));
                let message = format!("OS can't spawn worker thread: {error}");
                return Err(io::Error::new(error.kind(), message));
            }
        }
        Ok(runtime)
    }

    pub(super) fn new(
        config: Config,
        driver: Arc<dyn pool::Driver>,
        events: Events,
        worker_threads: usize,
    ) -> Arc<Self> {
        let pool = Pool::new(config.pool, driver);
        let run = chooser::Run::new(&pool);
        let seed = config.seed.or(run.select_seed());
        Arc::new(Self {
            run,
            pool,
            events,
            id: next_id(),
            name: config.name,
            local_thread: config.local_thread,
            strict: config.is_strict.then_some(config.drivers),
            seeds: Seeds::new(seed),
            thread_seeds: Seeds::new(seed.map(|seed| !seed)),
            blocking: BlockingPool::new(config.threads, worker_threads),
            core_waiters: Default::default(),
        })
    }

    pub(crate) fn id(&self) -> NonZeroU64 {
        self.id
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The only thread that runs the pool, if there is one.
    pub(crate) fn local_thread(&self) -> Option<ThreadId> {
        self.local_thread
    }

    #[inline]
    pub(crate) fn is_current_thread(&self) -> bool {
        self.pool.flavor() == Flavor::CurrentThread
    }

    /// What the workers wait on, unless the program parks them.
    #[inline]
    pub(crate) fn poller(&self) -> Option<&Arc<Poller>> {
        match &self.events {
            Events::System(poller) => Some(poller),
            #[cfg(feature = "portable")]
            Events::Hosted => None,
        }
    }

    /// Drops the tasks, stops the drivers, and waits for the threads for at most `timeout`.
    ///
    /// Where this thread must not wait that long, it waits for the accepted writes only.
    pub(crate) fn shut_down(self: &Arc<Self>, timeout: Option<Duration>) {
        self.run.end();
        if self.is_current_thread() {
            let _entered = self.enter();
            self.claim_only_core().expect("`block_on` borrows the runtime").shut_down();
        } else {
            self.pool.close();
        }
        self.blocking.close();

        if timeout == Some(Duration::ZERO) {
            return listener::runtime_ended(&self.pool, timeout);
        }
        let in_async_code = AsyncContext::current() != AsyncContext::Outside;
        let is_own_thread = Self::of_this_thread().is_some_and(|owner| Arc::ptr_eq(&owner, self));
        if !in_async_code && !is_own_thread {
            self.blocking.join(timeout);
            listener::runtime_ended(&self.pool, timeout);
            return coop::deferred::end_thread();
        }
        listener::runtime_ended(&self.pool, Some(Duration::ZERO));
        assert!(
            !(in_async_code && self.strict.is_some()) || std::thread::panicking(),
            "Cannot drop a runtime in a context where blocking is not allowed. This happens when \
             a runtime is dropped from within an asynchronous context."
        );
        if timeout.is_none() {
            self.blocking.flush();
        }
    }
}
