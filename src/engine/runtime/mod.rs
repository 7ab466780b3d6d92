//! A runtime: a pool, the driver that hosts it, and the threads that run it.

mod block;
mod current;
mod global;

use std::io;
use std::num::NonZeroU64;
use std::sync::Arc;
use std::task::Waker;
use std::thread::ThreadId;
use std::time::Duration;

use slab::Slab;

pub(crate) use self::block::{block_in_place, may_nest, wait_nested};
#[cfg(feature = "__reactor")]
pub(crate) use self::current::current_reactor;
#[cfg(all(unix, any(feature = "process", feature = "signal")))]
pub(crate) use self::current::try_current_reactor;
pub(crate) use self::current::{Entered, NO_RUNTIME, current, with_entered};
pub(crate) use self::global::{default_workers, global, global_has_started};
use super::driver::{ClockHold, Driver, EventLimits, Poller};
use super::pool::{self, Host, Kind, Pool, Worker};
use super::settings;
use super::threads::{ThreadConfig, Threads};
use super::wait::Duty;
use crate::sys::sync::Lock;

pub(crate) struct Config {
    pub(crate) pool: pool::Config,
    pub(crate) threads: ThreadConfig,
    pub(crate) events: EventLimits,
    pub(crate) drivers: Drivers,
    pub(crate) name: Option<String>,
    /// The only thread that runs the pool, if there is one. It may spawn tasks that are not `Send`.
    pub(crate) home: Option<ThreadId>,
}

/// The drivers that start with the runtime. The others start on first need, except in strict mode.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Drivers {
    pub(crate) io: bool,
    pub(crate) time: bool,
}

pub(crate) struct Runtime {
    id: NonZeroU64,
    name: Option<String>,
    home: Option<ThreadId>,
    drivers: Drivers,
    is_solo: bool,
    pool: Arc<Pool>,
    driver: Arc<Driver>,
    threads: Threads,
    /// The threads in `block_on` that wait for the lane of a solo pool.
    lane_waiters: Lock<Slab<Waker>>,
}

/// A number that no other runtime or local set has had.
pub(crate) fn next_id() -> NonZeroU64 {
    static NEXT: std::sync::Mutex<NonZeroU64> = std::sync::Mutex::new(NonZeroU64::MIN);
    let mut next = NEXT.lock().unwrap_or_else(std::sync::PoisonError::into_inner);
    let following = next.saturating_add(1);
    std::mem::replace(&mut next, following)
}

impl Runtime {
    /// Starts the drivers and the workers. A solo pool has no worker until `block_on` is called.
    pub(crate) fn start(config: Config) -> io::Result<Arc<Self>> {
        let is_solo = config.pool.kind == Kind::Solo;
        let worker_threads = if is_solo { 0 } else { config.pool.workers };
        let driver = Arc::new(Driver::new(config.pool.workers, config.events));
        #[cfg(feature = "__reactor")]
        if config.drivers.io {
            driver.poller().reactor()?;
        }
        if config.drivers.time {
            driver.poller().timers();
        }
        let runtime = Arc::new(Self {
            id: next_id(),
            name: config.name,
            home: config.home,
            drivers: config.drivers,
            is_solo,
            pool: Pool::new(config.pool, Arc::clone(&driver) as Arc<dyn Host>),
            driver,
            threads: Threads::new(config.threads, worker_threads),
            lane_waiters: Lock::default(),
        });
        for lane in 0..worker_threads {
            if let Err(error) = runtime.threads.staff_lane(&runtime, lane, true) {
                runtime.shut_down(Some(Duration::ZERO));
                return Err(io::Error::new(
                    error.kind(),
                    format!("OS can't spawn worker thread: {error}"),
                ));
            }
        }
        Ok(runtime)
    }

    pub(crate) fn id(&self) -> NonZeroU64 {
        self.id
    }

    pub(crate) fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub(crate) fn home(&self) -> Option<ThreadId> {
        self.home
    }

    pub(crate) fn is_solo(&self) -> bool {
        self.is_solo
    }

    #[inline]
    pub(crate) fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }

    #[inline]
    pub(crate) fn poller(&self) -> &Poller {
        self.driver.poller()
    }

    #[inline]
    pub(crate) fn drivers(&self) -> Drivers {
        self.drivers
    }

    pub(super) fn threads(&self) -> &Threads {
        &self.threads
    }

    /// Keeps the clock from jumping, if this runtime's can be paused.
    pub(super) fn hold_clock(&self) -> Option<ClockHold> {
        (cfg!(feature = "test-util") && self.is_solo).then(|| self.driver.poller().hold_clock())
    }

    /// Claims the lane of a solo pool.
    fn claim_solo(&self) -> Option<Worker<'_>> {
        let is_home = self.home.is_none_or(|home| home == std::thread::current().id());
        assert!(is_home, "a local runtime runs on its own thread only");
        Worker::claim(&self.pool, 0)
    }

    /// Has this thread be the worker of `lane`, if that is vacant.
    pub(super) fn work(&self, lane: usize) {
        if let Some(worker) = Worker::claim(&self.pool, lane) {
            Duty::Replaceable.scope(|| worker.run());
        }
    }

    /// Drops the tasks, stops the drivers, and waits for the threads for at most `timeout`.
    ///
    /// Where this thread must not wait that long, it waits for the accepted writes only.
    pub(crate) fn shut_down(self: &Arc<Self>, timeout: Option<Duration>) {
        if self.is_solo {
            let _entered = self.enter();
            let worker = self.claim_solo().expect("`block_on` borrows the runtime");
            worker.shut_down();
        } else {
            self.pool.close();
        }
        self.threads.close();

        if timeout == Some(Duration::ZERO) {
            return;
        }
        let in_async_code = Duty::current() != Duty::Free;
        let is_own_thread = Self::of_this_thread().is_some_and(|owner| Arc::ptr_eq(&owner, self));
        if !in_async_code && !is_own_thread {
            return self.threads.join(timeout);
        }
        assert!(
            !(in_async_code && settings::strict()) || std::thread::panicking(),
            "Cannot drop a runtime in a context where blocking is not allowed. This happens when \
             a runtime is dropped from within an asynchronous context."
        );
        if timeout.is_none() {
            self.threads.flush();
        }
    }
}
