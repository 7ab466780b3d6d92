//! Configuring a runtime.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use super::{Handle, LocalOptions, LocalRuntime, Runtime};
use crate::engine::driver::SystemDriver;
use crate::engine::pool::{self, Driver, Flavor};
use crate::engine::runtime::{self, Drivers};
use crate::engine::{blocking::Hook, settings};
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
    /// Its number of workers, its listeners and its strictness are decided by `build`.
    pub(super) config: runtime::Config,
    workers: Option<usize>,
    #[cfg(feature = "test-util")]
    start_paused: bool,
    #[cfg(tokio_unstable)]
    pub(super) unstable: super::unstable::Options,
}

impl Builder {
    fn new(flavor: Flavor) -> Self {
        Self {
            config: runtime::Config::new(pool::Config::new(flavor, 1)),
            workers: None,
            #[cfg(feature = "test-util")]
            start_paused: false,
            #[cfg(tokio_unstable)]
            unstable: Default::default(),
        }
    }

    /// A builder of runtimes that run their tasks inside `block_on`.
    ///
    /// A task that is spawned on such a runtime makes no progress until a thread calls
    /// [`Runtime::block_on`].
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::Builder;
    ///
    /// let runtime = Builder::new_current_thread().enable_all().build()?;
    /// let task = runtime.spawn(async { 42 });
    /// assert!(!task.is_finished());
    /// assert_eq!(runtime.block_on(task)?, 42);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn new_current_thread() -> Builder {
        Self::new(Flavor::CurrentThread)
    }

    /// For a `#[tokaido::test]` that names no flavour and no paused clock.
    #[doc(hidden)]
    pub fn __new_for_test() -> Builder {
        match crate::engine::chooser::workers_for_test() {
            Some(workers) => {
                Self { workers: Some(workers.get()), ..Self::new(Flavor::MultiThread) }
            }
            None => Self::new_current_thread(),
        }
    }

    /// A builder of runtimes that run their tasks on threads of their own.
    ///
    /// Call [`enable_all`](Self::enable_all) too, as `#[tokaido::main]` does.
    ///
    /// # Examples
    ///
    /// Tasks run as soon as they are spawned, with no call of `block_on`:
    ///
    /// ```
    /// use tokaido::runtime::Builder;
    ///
    /// let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
    /// let (sender, receiver) = std::sync::mpsc::channel();
    /// runtime.spawn(async move { sender.send("done") });
    /// assert_eq!(receiver.recv(), Ok("done"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[cfg(feature = "rt-multi-thread")]
    pub fn new_multi_thread() -> Builder {
        Self::new(Flavor::MultiThread)
    }

    /// Starts the I/O and the timer driver with the runtime, as far as the features include them.
    ///
    /// A driver that is not enabled starts on first need, except in strict mode.
    ///
    /// On tokio, using such a driver panics. So call this in code that has to run on both.
    pub fn enable_all(&mut self) -> &mut Self {
        // Where there is no clock, the timers must not read it unasked.
        let time =
            cfg!(any(feature = "time", feature = "portable")) && crate::sys::time::has_clock();
        self.config.drivers = Drivers { io: true, time };
        self
    }

    /// Starts the I/O driver with the runtime, for sockets, processes and signals.
    pub fn enable_io(&mut self) -> &mut Self {
        self.config.drivers.io = true;
        self
    }

    /// Starts the timer driver with the runtime.
    #[cfg(any(feature = "time", feature = "portable"))]
    pub fn enable_time(&mut self) -> &mut Self {
        self.config.drivers.time = true;
        self
    }

    /// Starts the runtime with its clock [paused](crate::time::pause).
    ///
    /// `build` then panics unless the runtime is a current-thread one.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::Builder;
    /// use tokaido::time::{Duration, Instant, sleep};
    ///
    /// let runtime = Builder::new_current_thread().enable_time().start_paused(true).build()?;
    /// runtime.block_on(async {
    ///     let start = Instant::now();
    ///     sleep(Duration::from_secs(3600)).await;
    ///     assert_eq!(start.elapsed().as_secs(), 3600);
    /// });
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[cfg(feature = "test-util")]
    pub fn start_paused(&mut self, start_paused: bool) -> &mut Self {
        self.start_paused = start_paused;
        self
    }

    /// Sets the number of workers of a multi-thread runtime.
    ///
    /// The default is `TOKIO_WORKER_THREADS`, or else the number of cores.
    ///
    /// More workers than cores seldom help. If tasks block, move that work to
    /// [`spawn_blocking`](crate::task::spawn_blocking) instead.
    ///
    /// # Panics
    ///
    /// Panics if `val` is 0.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::Builder;
    ///
    /// let runtime = Builder::new_multi_thread().worker_threads(2).build()?;
    /// assert_eq!(runtime.metrics().num_workers(), 2);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[track_caller]
    pub fn worker_threads(&mut self, val: usize) -> &mut Self {
        assert!(val > 0, "Worker threads cannot be set to 0");
        self.workers = Some(val);
        self
    }

    /// Sets the most threads that there may be besides the workers. The default is 512.
    ///
    /// Files and host name look-ups use these threads too. With a low limit, they wait behind your
    /// own blocking tasks, and blocking tasks that wait for each other can deadlock.
    ///
    /// # Panics
    ///
    /// Panics if `val` is 0.
    ///
    /// # Examples
    ///
    /// With one thread, blocking tasks run one after another:
    ///
    /// ```
    /// use tokaido::runtime::Builder;
    ///
    /// let runtime = Builder::new_current_thread().max_blocking_threads(1).build()?;
    /// let first = runtime.spawn_blocking(|| std::thread::current().id());
    /// let second = runtime.spawn_blocking(|| std::thread::current().id());
    /// assert_eq!(runtime.block_on(first)?, runtime.block_on(second)?);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    #[track_caller]
    pub fn max_blocking_threads(&mut self, val: usize) -> &mut Self {
        assert!(val > 0, "Max blocking threads cannot be set to 0");
        self.config.threads.max_blocking = val;
        self
    }

    /// Names the runtime. See [`Handle::name`].
    ///
    /// # Panics
    ///
    /// Panics if the name is blank.
    #[track_caller]
    pub fn name(&mut self, val: impl Into<String>) -> &mut Self {
        let name = val.into();
        assert!(!name.trim().is_empty(), "runtime name shouldn't be empty");
        self.config.name = Some(name);
        self
    }

    /// Names the runtime's threads. The default is `tokio-rt-worker`.
    ///
    /// The name shows in panic messages and in debuggers. Linux's tools show its first 15 bytes.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::runtime::Builder;
    ///
    /// let runtime = Builder::new_multi_thread().worker_threads(1).thread_name("api").build()?;
    /// let task = runtime.spawn(async { std::thread::current().name().map(str::to_owned) });
    /// assert_eq!(runtime.block_on(task)?.as_deref(), Some("api"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn thread_name(&mut self, val: impl Into<String>) -> &mut Self {
        let name = val.into();
        self.thread_name_fn(move || name.clone())
    }

    /// Has `f` name each of the runtime's threads.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::sync::atomic::{AtomicUsize, Ordering};
    /// use tokaido::runtime::Builder;
    ///
    /// let count = AtomicUsize::new(0);
    /// let runtime = Builder::new_multi_thread()
    ///     .worker_threads(1)
    ///     .thread_name_fn(move || format!("api-{}", count.fetch_add(1, Ordering::Relaxed)))
    ///     .build()?;
    ///
    /// let name = runtime.spawn(async { std::thread::current().name().map(String::from) });
    /// assert!(runtime.block_on(name)?.unwrap().starts_with("api-"));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn thread_name_fn<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() -> String + Send + Sync + 'static,
    {
        self.config.threads.name = Arc::new(f);
        self
    }

    /// Sets the stack size of the runtime's threads, in bytes. The default is std's.
    ///
    /// It does not apply to the thread that calls `block_on`. If the future of `main` overflows its
    /// stack, put that future in a `Box::pin`, or spawn it.
    pub fn thread_stack_size(&mut self, val: usize) -> &mut Self {
        self.config.threads.stack_size = Some(val);
        self
    }

    /// Sets how long a blocking thread waits for another job before it ends. The default is 10 s.
    pub fn thread_keep_alive(&mut self, duration: Duration) -> &mut Self {
        self.config.threads.keep_alive = duration;
        self
    }

    /// Has each of the runtime's threads call `f` before its first job.
    ///
    /// That includes the blocking threads. Unlike on tokio, a thread goes on if `f` panics.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::cell::Cell;
    /// use tokaido::runtime::Builder;
    ///
    /// thread_local!(static PREPARED: Cell<bool> = const { Cell::new(false) });
    ///
    /// let runtime = Builder::new_multi_thread()
    ///     .worker_threads(1)
    ///     .on_thread_start(|| PREPARED.set(true))
    ///     .build()?;
    /// assert!(runtime.block_on(runtime.spawn(async { PREPARED.get() }))?);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn on_thread_start<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() + Send + Sync + 'static,
    {
        self.config.threads.on_start = Some(Arc::new(f));
        self
    }

    /// Has each of the runtime's threads call `f` after its last job.
    pub fn on_thread_stop<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() + Send + Sync + 'static,
    {
        self.config.threads.on_stop = Some(Arc::new(f));
        self
    }

    /// Has a worker call `f` when it has run out of work. If `f` makes some, it does not park.
    ///
    /// Workers park less often than tokio's do, and a busy one may never park. So do not count on
    /// this hook for work that has to happen regularly.
    pub fn on_thread_park<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() + Send + Sync + 'static,
    {
        self.config.pool.listener.on_park = Some(self.worker_hook(f));
        self
    }

    /// Has a worker call `f` when it comes back from parking.
    pub fn on_thread_unpark<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() + Send + Sync + 'static,
    {
        self.config.pool.listener.on_unpark = Some(self.worker_hook(f));
        self
    }

    /// A panic in a hook goes to the caller of `block_on`, or else nowhere: no worker dies of it.
    fn worker_hook(&self, f: impl Fn() + Send + Sync + 'static) -> Hook {
        if self.is_current_thread() { Arc::new(f) } else { Arc::new(move || panic::contain(&f)) }
    }

    pub(super) fn is_current_thread(&self) -> bool {
        self.config.pool.flavor == Flavor::CurrentThread
    }

    /// Sets after how many polls a busy worker takes a task that came from outside.
    ///
    /// The default is 31 on a current-thread runtime. On a multi-thread one it follows the length
    /// of the polls, so that such a task waits for about 150 µs.
    ///
    /// # Panics
    ///
    /// Panics if `val` is 0.
    #[track_caller]
    pub fn global_queue_interval(&mut self, val: u32) -> &mut Self {
        assert!(val > 0, "global_queue_interval must be greater than 0");
        self.config.pool.rules.shared_interval = Some(val);
        self
    }

    /// Sets after how many polls a busy worker looks at timers and I/O. The default is 61.
    ///
    /// # Panics
    ///
    /// Panics if `val` is 0.
    #[track_caller]
    pub fn event_interval(&mut self, val: u32) -> &mut Self {
        assert!(val > 0, "event_interval must be greater than 0");
        self.config.pool.rules.event_interval = val;
        self
    }

    /// Sets the most I/O events that a worker takes at a time. The default is 1,024.
    ///
    /// # Panics
    ///
    /// Panics if `capacity` is 0.
    #[track_caller]
    pub fn max_io_events_per_tick(&mut self, capacity: usize) -> &mut Self {
        assert!(capacity > 0, "max_io_events_per_tick must be non-zero");
        self.config.events.idle = capacity;
        self
    }

    /// Sets a lower limit than [`max_io_events_per_tick`](Self::max_io_events_per_tick) for a
    /// worker that still has tasks to run. The other events wait in the kernel.
    ///
    /// # Panics
    ///
    /// Panics if `capacity` is 0.
    #[track_caller]
    pub fn max_io_events_per_busy_tick(&mut self, capacity: usize) -> &mut Self {
        assert!(capacity > 0, "max_io_events_per_busy_tick must be non-zero");
        self.config.events.busy = Some(capacity);
        self
    }

    /// Starts a runtime, with its workers and the drivers that were enabled.
    ///
    /// # Errors
    ///
    /// Fails if the system refuses a thread or a descriptor. tokio panics if a thread is refused.
    ///
    /// # Panics
    ///
    /// Panics if `TOKIO_WORKER_THREADS` is needed and is not a positive number.
    pub fn build(&mut self) -> io::Result<Runtime> {
        self.start(self.config.clone())
    }

    /// Starts a [`LocalRuntime`] on this thread.
    ///
    /// # Panics
    ///
    /// Panics if this is a builder of multi-thread runtimes.
    pub fn build_local(&mut self, _options: LocalOptions) -> io::Result<LocalRuntime> {
        assert!(self.is_current_thread(), "multi_thread is not supported for LocalRuntime");
        let local_thread = Some(std::thread::current().id());
        self.start(runtime::Config { local_thread, ..self.config.clone() })
            .map(LocalRuntime::owning)
    }

    fn start(&self, config: runtime::Config) -> io::Result<Runtime> {
        #[cfg(tokio_unstable)]
        assert!(
            self.unstable.on_work.is_none(),
            "`on_work_available` requires `build_event_loop` or `build_local_event_loop`"
        );
        self.start_with(config, |driver| Arc::new(driver))
    }

    /// `driver` is given the usual driver, and returns the one that the pool is to have.
    pub(super) fn start_with(
        &self,
        mut config: runtime::Config,
        driver: impl FnOnce(SystemDriver) -> Arc<dyn Driver>,
    ) -> io::Result<Runtime> {
        #[cfg(feature = "test-util")]
        if self.start_paused {
            crate::time::expect_pausable(self.is_current_thread());
        }
        config.is_strict = settings::strict();
        if !self.is_current_thread() {
            config.pool.workers = self.workers.unwrap_or_else(runtime::default_workers);
        }
        #[cfg(tokio_unstable)]
        self.unstable.apply(&mut config.pool.listener.per_task);
        let started = runtime::Runtime::start_with(config, driver)?;
        #[cfg(feature = "test-util")]
        if self.start_paused {
            started.timers().clock().start_paused();
        }
        Ok(Runtime::owning(Handle(started)))
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder")
            .field("name", &self.config.name)
            .field("worker_threads", &self.workers)
            .field("max_blocking_threads", &self.config.threads.max_blocking)
            .field("thread_stack_size", &self.config.threads.stack_size)
            .field("drivers", &self.config.drivers)
            .finish_non_exhaustive()
    }
}
