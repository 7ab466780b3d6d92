//! Configuring a runtime.

use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Duration;
use std::{fmt, io};

use super::{Handle, LocalOptions, LocalRuntime, Runtime};
use crate::engine::driver::EventLimits;
use crate::engine::pool::{self, Hook, Kind};
use crate::engine::runtime::{self, Drivers};
use crate::engine::settings;
use crate::engine::threads::ThreadConfig;
use crate::sys::panic;

/// Configures and starts runtimes.
///
/// ```
/// let runtime = tokaido::runtime::Builder::new_multi_thread()
///     .worker_threads(4)
///     .thread_name("storage")
///     .enable_all()
///     .build()?;
/// let name = runtime.spawn(async { std::thread::current().name().map(String::from) });
/// assert_eq!(runtime.block_on(name)?.unwrap(), "storage");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Builder {
    /// Its number of workers is decided by `build`.
    pool: pool::Config,
    workers: Option<usize>,
    threads: ThreadConfig,
    events: EventLimits,
    drivers: Drivers,
    name: Option<String>,
    #[cfg(feature = "test-util")]
    start_paused: bool,
}

impl Builder {
    fn new(kind: Kind) -> Self {
        Self {
            pool: pool::Config::new(kind, 1),
            workers: None,
            threads: ThreadConfig::default(),
            events: EventLimits::default(),
            drivers: Drivers::default(),
            name: None,
            #[cfg(feature = "test-util")]
            start_paused: false,
        }
    }

    /// A builder of runtimes that run their tasks inside `block_on`.
    pub fn new_current_thread() -> Builder {
        Self::new(Kind::Solo)
    }

    /// A builder of runtimes that run their tasks on threads of their own.
    #[cfg(feature = "rt-multi-thread")]
    pub fn new_multi_thread() -> Builder {
        Self::new(Kind::Stealing { next_slot: true })
    }

    /// Starts the I/O and the timer driver with the runtime, as far as the features include them.
    ///
    /// A driver that is not enabled starts on first need, except in strict mode.
    pub fn enable_all(&mut self) -> &mut Self {
        // Where there is no clock, the timers must not read it unasked.
        let time =
            cfg!(any(feature = "time", feature = "portable")) && crate::sys::time::has_clock();
        self.drivers = Drivers { io: true, time };
        self
    }

    /// Starts the I/O driver with the runtime, for sockets, processes and signals.
    pub fn enable_io(&mut self) -> &mut Self {
        self.drivers.io = true;
        self
    }

    /// Starts the timer driver with the runtime.
    #[cfg(any(feature = "time", feature = "portable"))]
    pub fn enable_time(&mut self) -> &mut Self {
        self.drivers.time = true;
        self
    }

    /// Starts the runtime with its clock [paused](crate::time::pause).
    ///
    /// `build` then panics unless the runtime is a current-thread one.
    #[cfg(feature = "test-util")]
    pub fn start_paused(&mut self, start_paused: bool) -> &mut Self {
        self.start_paused = start_paused;
        self
    }

    /// Sets the number of workers of a multi-thread runtime.
    ///
    /// The default is `TOKIO_WORKER_THREADS`, or else the number of cores.
    ///
    /// # Panics
    ///
    /// If `val` is 0.
    #[track_caller]
    pub fn worker_threads(&mut self, val: usize) -> &mut Self {
        assert!(val > 0, "Worker threads cannot be set to 0");
        self.workers = Some(val);
        self
    }

    /// Sets the most threads that there may be besides the workers. The default is 512.
    ///
    /// # Panics
    ///
    /// If `val` is 0.
    #[track_caller]
    pub fn max_blocking_threads(&mut self, val: usize) -> &mut Self {
        assert!(val > 0, "Max blocking threads cannot be set to 0");
        self.threads.max_blocking = val;
        self
    }

    /// Names the runtime. See [`Handle::name`].
    ///
    /// # Panics
    ///
    /// If the name is blank.
    #[track_caller]
    pub fn name(&mut self, val: impl Into<String>) -> &mut Self {
        let name = val.into();
        assert!(!name.trim().is_empty(), "runtime name shouldn't be empty");
        self.name = Some(name);
        self
    }

    /// Names the runtime's threads. The default is `tokio-rt-worker`.
    pub fn thread_name(&mut self, val: impl Into<String>) -> &mut Self {
        let name = val.into();
        self.thread_name_fn(move || name.clone())
    }

    /// Has `f` name each of the runtime's threads.
    pub fn thread_name_fn<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() -> String + Send + Sync + 'static,
    {
        self.threads.name = Arc::new(f);
        self
    }

    /// Sets the stack size of the runtime's threads, in bytes. The default is std's.
    pub fn thread_stack_size(&mut self, val: usize) -> &mut Self {
        self.threads.stack_size = Some(val);
        self
    }

    /// Sets how long a blocking thread waits for another job before it ends. The default is 10 s.
    pub fn thread_keep_alive(&mut self, duration: Duration) -> &mut Self {
        self.threads.keep_alive = duration;
        self
    }

    /// Has each of the runtime's threads call `f` before its first job.
    pub fn on_thread_start<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() + Send + Sync + 'static,
    {
        self.threads.on_start = Some(Arc::new(f));
        self
    }

    /// Has each of the runtime's threads call `f` after its last job.
    pub fn on_thread_stop<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() + Send + Sync + 'static,
    {
        self.threads.on_stop = Some(Arc::new(f));
        self
    }

    /// Has a worker call `f` when it has run out of work. If `f` makes some, it does not park.
    pub fn on_thread_park<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() + Send + Sync + 'static,
    {
        self.pool.before_park = Some(self.worker_hook(f));
        self
    }

    /// Has a worker call `f` when it comes back from parking.
    pub fn on_thread_unpark<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() + Send + Sync + 'static,
    {
        self.pool.after_unpark = Some(self.worker_hook(f));
        self
    }

    /// A panic in a hook goes to the caller of `block_on`, or else nowhere: no worker dies of it.
    fn worker_hook(&self, f: impl Fn() + Send + Sync + 'static) -> Hook {
        match self.pool.kind {
            Kind::Solo => Arc::new(f),
            Kind::Stealing { .. } => Arc::new(move || panic::contain(&f)),
        }
    }

    /// Sets after how many polls a busy worker takes a task that came from outside.
    ///
    /// The default is 31 on a current-thread runtime, and 7 on a multi-thread one. There it is an
    /// average: while polls are short and many such tasks wait, a worker takes several at a time.
    ///
    /// # Panics
    ///
    /// If `val` is 0.
    #[track_caller]
    pub fn global_queue_interval(&mut self, val: u32) -> &mut Self {
        assert!(val > 0, "global_queue_interval must be greater than 0");
        self.pool.shared_interval = val;
        self.pool.shared_interval_is_exact = true;
        self
    }

    /// Sets after how many polls a busy worker looks at timers and I/O. The default is 61.
    ///
    /// # Panics
    ///
    /// If `val` is 0.
    #[track_caller]
    pub fn event_interval(&mut self, val: u32) -> &mut Self {
        assert!(val > 0, "event_interval must be greater than 0");
        self.pool.event_interval = val;
        self
    }

    /// Sets the most I/O events that a worker takes at a time. The default is 1,024.
    ///
    /// # Panics
    ///
    /// If `capacity` is 0.
    #[track_caller]
    pub fn max_io_events_per_tick(&mut self, capacity: usize) -> &mut Self {
        assert!(capacity > 0, "max_io_events_per_tick must be non-zero");
        self.events.idle = capacity;
        self
    }

    /// Sets a lower limit than [`max_io_events_per_tick`](Self::max_io_events_per_tick) for a
    /// worker that still has tasks to run. The other events wait in the kernel.
    ///
    /// # Panics
    ///
    /// If `capacity` is 0.
    #[track_caller]
    pub fn max_io_events_per_busy_tick(&mut self, capacity: usize) -> &mut Self {
        assert!(capacity > 0, "max_io_events_per_busy_tick must be non-zero");
        self.events.busy = Some(capacity);
        self
    }

    /// Starts a runtime, with its workers and the drivers that were enabled.
    ///
    /// # Errors
    ///
    /// If the system refuses a thread or a descriptor.
    ///
    /// # Panics
    ///
    /// If `TOKIO_WORKER_THREADS` is needed and is not a positive number.
    pub fn build(&mut self) -> io::Result<Runtime> {
        self.start(None)
    }

    /// Starts a [`LocalRuntime`] on this thread.
    ///
    /// # Panics
    ///
    /// If this is a builder of multi-thread runtimes.
    pub fn build_local(&mut self, _options: LocalOptions) -> io::Result<LocalRuntime> {
        assert!(self.pool.kind == Kind::Solo, "multi_thread is not supported for LocalRuntime");
        self.start(Some(std::thread::current().id())).map(LocalRuntime::owning)
    }

    fn start(&self, home: Option<ThreadId>) -> io::Result<Runtime> {
        let workers = match self.pool.kind {
            Kind::Solo => 1,
            Kind::Stealing { .. } => self.workers.unwrap_or_else(runtime::default_workers),
        };
        #[cfg(feature = "test-util")]
        if self.start_paused {
            crate::time::expect_pausable(self.pool.kind == Kind::Solo);
        }
        let started = runtime::Runtime::start(runtime::Config {
            pool: pool::Config { workers, wakes_eagerly: settings::strict(), ..self.pool.clone() },
            threads: self.threads.clone(),
            events: self.events,
            drivers: self.drivers,
            name: self.name.clone(),
            home,
        })?;
        #[cfg(feature = "test-util")]
        if self.start_paused {
            started.poller().timers().clock().start_paused();
        }
        Ok(Runtime::owning(Handle(started)))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("name", &self.name)
            .field("worker_threads", &self.workers)
            .field("max_blocking_threads", &self.threads.max_blocking)
            .field("thread_stack_size", &self.threads.stack_size)
            .field("drivers", &self.drivers)
            .finish_non_exhaustive()
    }
}
