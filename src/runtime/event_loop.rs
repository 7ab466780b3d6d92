//! Runtimes that run inside another event loop, such as a GUI toolkit's or libuv.
//!
//! An [`EventLoop`] is a current-thread runtime that does nothing until its *host* calls
//! [`tick`](EventLoop::tick). Before each wait, the host asks
//! [`next_sleep`](EventLoop::next_sleep) for its timeout, and ticks again at once if that is zero.
//! It can wait in one of three ways.
//!
//! | The host waits | It hears of |
//! |---|---|
//! | on `event_fd`, among its own descriptors (Unix) | woken tasks and I/O |
//! | for a call of [`on_work_available`](Builder::on_work_available) | woken tasks |
//! | in [`park_and_tick`](EventLoop::park_and_tick) | woken tasks, I/O and timers |
//!
//! ```
//! use std::thread;
//! use std::time::Duration;
//!
//! let host = thread::current();
//! let mut event_loop = tokaido::runtime::Builder::new_current_thread()
//!     .enable_time()
//!     .on_work_available(move || host.unpark())
//!     .build_event_loop()?;
//!
//! let task = event_loop.handle().spawn(async {
//!     tokaido::time::sleep(Duration::from_millis(5)).await;
//! });
//! while !task.is_finished() {
//!     match event_loop.next_sleep() {
//!         Some(timeout) => thread::park_timeout(timeout),
//!         None => thread::park(),
//!     }
//!     event_loop.tick(32);
//! }
//! # Ok::<(), std::io::Error>(())
//! ```

use std::panic::{RefUnwindSafe, UnwindSafe};
use std::sync::Arc;
use std::thread::ThreadId;
use std::time::Duration;
use std::{fmt, io};

use super::{Builder, EnterGuard, Handle, LocalOptions, LocalRuntime, Runtime};
use crate::engine::runtime::Config;
use crate::engine::spawn::boxed_if_large;
use crate::options::event_loop::{LoopDriver, Turns, event_limits};
use crate::task::JoinHandle;

/// A current-thread runtime that runs when it is ticked. See the [module](self).
///
/// It may move between threads. Dropping it shuts it down, as with a [`Runtime`].
pub struct EventLoop {
    /// Dropped first, so that the shutdown notifies no host.
    turns: Turns,
    runtime: Runtime,
}

/// An [`EventLoop`] that stays on its thread, and so takes tasks that are not `Send`.
pub struct LocalEventLoop {
    /// Dropped first, so that the shutdown notifies no host.
    turns: Turns,
    runtime: LocalRuntime,
}

impl LocalEventLoop {
    /// Starts a task, which is first polled in a later tick.
    #[track_caller]
    pub fn spawn_local<F>(&self, future: F) -> JoinHandle<F::Output>
    where
        F: Future + 'static,
        F::Output: 'static,
    {
        boxed_if_large!(future: F, pin, self.runtime.spawn_local(future))
    }
}

macro_rules! impl_event_loop {
    ($name:ident) => {
        impl $name {
            /// A handle, through which any thread can spawn.
            pub fn handle(&self) -> &Handle {
                self.runtime.handle()
            }

            /// As [`Handle::enter`].
            pub fn enter(&self) -> EnterGuard<'_> {
                self.runtime.enter()
            }

            /// Wakes the tasks whose I/O or timers are due, polls up to `max_tasks` tasks, and tells
            /// how many it polled. It never waits.
            ///
            /// A task that yields is polled again in the next tick. `max_tasks` takes the place of
            /// [`Builder::event_interval`]. If there is nothing to do, a paused clock jumps to the
            /// next timer.
            ///
            /// # Panics
            ///
            /// Where [`Runtime::block_on`] does: in async code, and once a task's panic has
            /// [shut the runtime down](Builder::unhandled_panic).
            #[track_caller]
            pub fn tick(&mut self, max_tasks: usize) -> usize {
                self.tick_with(max_tasks, || ()).0
            }

            /// Runs `f` inside the runtime, and then [ticks](Self::tick). The tasks that `f` wakes
            /// or spawns run in that tick, and the host is not notified of them.
            ///
            /// # Panics
            ///
            /// As `tick`, and if `f` does. The event loop can be used after the latter.
            #[track_caller]
            pub fn tick_with<F, R>(&mut self, max_tasks: usize, f: F) -> (usize, R)
            where
                F: FnOnce() -> R,
            {
                self.turns.take(f, Some(Duration::ZERO), max_tasks)
            }

            /// How long the host may wait before it ticks, unless it is notified. `None` means for
            /// ever, and zero that there is work now.
            ///
            /// Only this tells of timers, and of what was woken during a tick. A host whose timeouts
            /// are coarser rounds up, or it would spin.
            pub fn next_sleep(&self) -> Option<Duration> {
                self.turns.time_to_next()
            }

            /// A descriptor that becomes readable when a task is woken between two ticks, or there
            /// is I/O. The host may watch it by level or by edge.
            ///
            /// It belongs to the event loop. The host must only wait on it, and has to stop before
            /// the event loop is dropped.
            ///
            /// It is `None` until the I/O driver has started, which [`Builder::enable_io`] sees to,
            /// and on poll backends other than epoll and kqueue.
            #[cfg(unix)]
            pub fn event_fd(&self) -> Option<std::os::fd::RawFd> {
                self.turns.descriptor()
            }

            /// Waits until there is a task to run or an [`Unparker`] is used, but for at most
            /// `timeout`. It polls no task, and may return early.
            ///
            /// A paused clock jumps over the time that this would wait.
            ///
            /// # Panics
            ///
            /// As [`tick`](Self::tick).
            #[track_caller]
            pub fn park(&mut self, timeout: Option<Duration>) {
                self.park_and_tick(timeout, 0);
            }

            /// [Parks](Self::park), polls up to `max_tasks` tasks, and tells how many it polled.
            ///
            /// # Panics
            ///
            /// As [`tick`](Self::tick).
            #[track_caller]
            pub fn park_and_tick(&mut self, timeout: Option<Duration>, max_tasks: usize) -> usize {
                self.turns.take(|| (), timeout, max_tasks).0
            }

            /// Lets other threads end a wait for this event loop.
            pub fn unparker(&self) -> Unparker {
                Unparker(Arc::clone(self.turns.driver()))
            }

            /// As [`Runtime::shutdown_timeout`].
            pub fn shutdown_timeout(self, duration: Duration) {
                drop(self.turns);
                self.runtime.shutdown_timeout(duration);
            }

            /// As [`Runtime::shutdown_background`].
            pub fn shutdown_background(self) {
                self.shutdown_timeout(Duration::ZERO);
            }
        }

        impl UnwindSafe for $name {}
        impl RefUnwindSafe for $name {}

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("handle", self.handle()).finish()
            }
        }
    };
}

impl_event_loop!(EventLoop);
impl_event_loop!(LocalEventLoop);

/// Ends the wait for an event loop, from any thread.
#[derive(Clone)]
pub struct Unparker(Arc<LoopDriver>);

impl Unparker {
    /// Ends a `park`, or notifies the host as a woken task would. `next_sleep` is then zero, and no
    /// `park` waits, until a tick or a `park` has used the call up.
    ///
    /// So check what you are waiting for after the last tick, and before you park.
    pub fn unpark(&self) {
        self.0.request_turn();
    }
}

impl UnwindSafe for Unparker {}
impl RefUnwindSafe for Unparker {}

impl fmt::Debug for Unparker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Unparker").finish_non_exhaustive()
    }
}

impl Builder {
    /// Starts an [`EventLoop`].
    ///
    /// # Errors
    ///
    /// If the system refuses a descriptor.
    ///
    /// # Panics
    ///
    /// If this is a builder of multi-thread runtimes.
    #[track_caller]
    pub fn build_event_loop(&mut self) -> io::Result<EventLoop> {
        let (turns, runtime) = self.start_with_host(None)?;
        Ok(EventLoop { turns, runtime })
    }

    /// Starts a [`LocalEventLoop`] on this thread. It fails and panics as
    /// [`build_event_loop`](Self::build_event_loop) does.
    #[track_caller]
    pub fn build_local_event_loop(&mut self, _options: LocalOptions) -> io::Result<LocalEventLoop> {
        let (turns, runtime) = self.start_with_host(Some(std::thread::current().id()))?;
        Ok(LocalEventLoop { turns, runtime: LocalRuntime::owning(runtime) })
    }

    /// Has `f` called when an event loop gets work between two ticks: a task is spawned or woken, a
    /// nearer timer is set, or its [`Unparker`] is used. It is called at most once until the next
    /// tick, and not for I/O.
    ///
    /// `f` runs inside the call that made the work, on any thread. It should only ask the host for
    /// a tick: it must not use the runtime, or take a lock that such a caller may hold. A panic in it
    /// goes no further.
    ///
    /// After this, [`build`](Self::build) and [`build_local`](Self::build_local) panic.
    pub fn on_work_available<F>(&mut self, f: F) -> &mut Self
    where
        F: Fn() + Send + Sync + 'static,
    {
        self.unstable.on_work = Some(Arc::new(f));
        self
    }

    #[track_caller]
    fn start_with_host(&self, local_thread: Option<ThreadId>) -> io::Result<(Turns, Runtime)> {
        assert!(self.is_current_thread(), "multi_thread is not supported for an event loop");
        let events = event_limits(self.config.events);
        let config = Config { local_thread, events, waits_elsewhere: true, ..self.config.clone() };
        let mut driver = None;
        let runtime = self.start_with(config, |usual| {
            let own = Arc::new(LoopDriver::new(usual.poller(), self.unstable.on_work.clone()));
            driver = Some(Arc::clone(&own));
            own
        })?;
        Ok((Turns::new(&runtime.handle().0, driver.expect("the runtime has started")), runtime))
    }
}
