//! Starting a runtime, what its threads do, and shutting it down.

use std::io;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::thread::ThreadId;
use std::time::Duration;

use super::{Events, Runtime};
use crate::engine::blocking::{BlockingPool, Obligation, Owner, ThreadConfig, Urgency};
use crate::engine::driver::{self, EventLimits, Poller, SystemDriver};
use crate::engine::park::AsyncContext;
use crate::engine::pool::{self, Flavor, Pool, Worker};
use crate::engine::random::Seeds;
use crate::engine::task::Task;
use crate::engine::timer::Resolution;

#[derive(Clone)]
pub(crate) struct Config {
    pub(crate) pool: pool::Config,
    pub(crate) threads: ThreadConfig,
    pub(crate) events: EventLimits,
    pub(crate) drivers: Drivers,
    pub(crate) is_strict: bool,
    pub(crate) name: Option<String>,
    /// See [`Runtime::home`].
    pub(crate) home: Option<ThreadId>,
    /// What the random numbers follow from, if they are to be the same in each run.
    pub(crate) seed: Option<u32>,
    /// The loop of the program's that runs a current-thread pool, if one does.
    #[cfg(tokio_unstable)]
    pub(crate) host: Option<Arc<driver::Host>>,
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
            home: None,
            seed: None,
            #[cfg(tokio_unstable)]
            host: None,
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
        let has_threads = config.pool.flavor == Flavor::MultiThread;
        let worker_threads = if has_threads { config.pool.workers } else { 0 };
        let driver = SystemDriver::new(&driver::Config {
            workers: config.pool.workers,
            events: config.events,
            resolution: if config.is_strict { Resolution::Coarse } else { Resolution::Adaptive },
            may_take_descriptor: config.drivers.io,
            #[cfg(tokio_unstable)]
            host: config.host.clone(),
        });
        let poller = Arc::clone(driver.poller());
        #[cfg(feature = "test-util")]
        if super::seeded::needs_timeline(&config) {
            poller.timers().follow_timeline();
        }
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
        let driver: Arc<dyn pool::Driver> = Arc::new(driver);
        #[cfg(tokio_unstable)]
        let driver = driver::LoopDriver::of(&poller).map_or(driver, |hosted| Arc::new(hosted));
        let runtime = Self::new(config, driver, Events::System(poller), worker_threads);
        #[cfg(tokio_unstable)]
        if !has_threads {
            runtime.pool.statistics(0).tasks.move_to_this_thread();
        }
        for index in 0..worker_threads {
            if let Err(error) = runtime.blocking.run_worker(&runtime, index, Urgency::Needed) {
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
        #[cfg(not(all(test, loom)))]
        crate::engine::watchdog::start_if_asked();
        #[cfg(tokio_unstable)]
        {
            _ = crate::engine::coop::COUNT_FORCED_YIELD.set(super::unstable::count_forced_yield);
        }
        let (pool, seed) = (Pool::new(config.pool, driver), config.seed);
        #[cfg(feature = "test-util")]
        let seed = seed.or(pool.plan().map(|plan| plan.select_seed()));
        Arc::new(Self {
            #[cfg(feature = "test-util")]
            run: pool.plan().map(|plan| crate::engine::seeded::Run::new(plan, worker_threads > 0)),
            pool,
            events,
            id: next_id(),
            name: config.name,
            home: config.home,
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

    pub(crate) fn blocking(&self) -> &BlockingPool {
        &self.blocking
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The only thread that runs the pool, if there is one.
    pub(crate) fn home(&self) -> Option<ThreadId> {
        self.home
    }

    #[inline]
    pub(crate) fn is_current_thread(&self) -> bool {
        self.pool.flavor() == Flavor::CurrentThread
    }

    /// What the workers wait on, unless the program parks them.
    #[inline]
    pub(super) fn poller(&self) -> Option<&Arc<Poller>> {
        match &self.events {
            Events::System(poller) => Some(poller),
            #[cfg(feature = "portable")]
            Events::Hosted => None,
        }
    }

    /// Runs a task that completes in one poll on a blocking thread. After shutdown, it is cancelled.
    ///
    /// It is an error if the system refuses a thread and there is no other that will get to the task.
    pub(crate) fn run_blocking(
        self: &Arc<Self>,
        mut task: Task,
        obligation: Obligation,
    ) -> io::Result<()> {
        let job = task.bind(None);
        Worker::note_blocking_job();
        let can_pause = cfg!(feature = "test-util") && self.is_current_thread();
        let hold = self.poller().filter(|_| can_pause).map(Poller::hold_clock);
        #[cfg(feature = "test-util")]
        if hold.is_some() && crate::engine::seeded::is_on() {
            return self
                .blocking
                .run_task(self, task, obligation, hold)
                .map(|()| self.await_job(&job));
        }
        drop(job);
        self.blocking.run_task(self, task, obligation, hold)
    }

    /// Drops the tasks, stops the drivers, and waits for the threads for at most `timeout`.
    ///
    /// Where this thread must not wait that long, it waits for the accepted writes only.
    pub(crate) fn shut_down(self: &Arc<Self>, timeout: Option<Duration>) {
        if self.is_current_thread() {
            let _entered = self.enter();
            self.claim_only_core().expect("`block_on` borrows the runtime").shut_down();
        } else {
            self.pool.close();
        }
        self.blocking.close();

        if timeout == Some(Duration::ZERO) {
            return;
        }
        let in_async_code = AsyncContext::current() != AsyncContext::Outside;
        let is_own_thread = Self::of_this_thread().is_some_and(|owner| Arc::ptr_eq(&owner, self));
        if !in_async_code && !is_own_thread {
            return self.blocking.join(timeout);
        }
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

impl Owner for Runtime {
    fn blocking_pool(&self) -> &BlockingPool {
        &self.blocking
    }

    fn run_thread(self: &Arc<Self>, life: impl FnOnce()) {
        self.adopt_thread(life);
    }

    fn run_worker(&self, index: usize) {
        if let Some(worker) = Worker::claim(&self.pool, index) {
            AsyncContext::Replaceable.scope(|| worker.run());
        }
    }
}
