//! Runtimes whose threads and clock the program brings.

use alloc::boxed::Box;
use alloc::sync::{Arc, Weak};
use alloc::vec::Vec;
use core::task::Waker;
use core::time::Duration;

use super::host::Host;
use super::{Events, Runtime};
use crate::engine::pool::{self, Flavor, Worker};
use crate::engine::timer::{self, Timekeeper, Timers};
use crate::sys::once::Once;
use crate::sys::sync::Lock;

/// A runtime on a [`Host`].
#[derive(Clone)]
pub(crate) struct Hosted {
    pub(crate) runtime: Arc<Runtime>,
    #[cfg(not(feature = "std"))]
    host: Arc<dyn Host>,
}

static INSTALLED: Once<Hosted> = Once::new();

/// The timers of all hosted runtimes. A main loop fires them with one call that names no runtime.
static TIMERS: Once<Timers> = Once::new();

/// Every hosted runtime, since any of them may be the one that waits for the timers.
static RUNTIMES: Once<Lock<Vec<Weak<Runtime>>>> = Once::new();

impl Hosted {
    pub(crate) fn new(workers: usize, host: Arc<dyn Host>) -> Self {
        let mut config = pool::Config::new(Flavor::MultiThread, workers);
        // Nothing here would look for a task that is stranded in a LIFO slot.
        config.rules.lifo_slot = false;
        // There may be no clock to go by, and each wake from an interrupt is in the shared queue.
        config.rules.shared_interval = Some(7);
        let driver = Arc::new(HostDriver(Arc::clone(&host)));
        #[cfg(feature = "std")]
        let runtime = Runtime::new(super::Config::new(config), driver, Events::Hosted, 0);
        #[cfg(not(feature = "std"))]
        let runtime =
            Arc::new(Runtime { pool: pool::Pool::new(config, driver), events: Events::Hosted });

        let first_time = || {
            #[cfg(feature = "std")]
            crate::sys::exit::at_exit(finish_writes);
            Lock::default()
        };
        RUNTIMES.get_or_init(first_time).with(|runtimes| {
            runtimes.retain(|runtime| runtime.strong_count() > 0);
            runtimes.push(Arc::downgrade(&runtime));
        });
        Self {
            runtime,
            #[cfg(not(feature = "std"))]
            host,
        }
    }

    /// Makes this the runtime for code outside any other. Returns `false` if there is one already.
    pub(crate) fn install(&self) -> bool {
        INSTALLED.set(self.clone()).is_ok()
    }

    /// Has this thread be worker `index` while `work` runs, unless another thread is.
    pub(crate) fn work<R>(&self, index: usize, work: impl FnOnce(&Worker<'_>) -> R) -> Option<R> {
        let worker = Worker::claim(&self.runtime.pool, index)?;
        Some(self.runtime.inside(|| work(&worker)))
    }
}

#[inline]
pub(super) fn installed() -> Option<&'static Arc<Runtime>> {
    INSTALLED.get().map(|hosted| &hosted.runtime)
}

#[cfg(not(feature = "std"))]
#[inline]
pub(in crate::engine) fn installed_host() -> Option<&'static dyn Host> {
    INSTALLED.get().map(|hosted| &*hosted.host)
}

fn runtimes() -> impl Iterator<Item = Arc<Runtime>> {
    let nth = |index: usize| RUNTIMES.get()?.with(|all| all.get(index).map(Weak::upgrade));
    (0..).map_while(nth).flatten()
}

/// Nothing drops a hosted runtime, so its accepted writes are waited for when the process ends.
#[cfg(feature = "std")]
extern "C" fn finish_writes() {
    runtimes().for_each(|runtime| runtime.blocking.flush());
}

#[inline]
pub(super) fn started_timers() -> Option<&'static Timers> {
    TIMERS.get()
}

#[track_caller]
pub(super) fn timers() -> &'static Timers {
    if let Some(timers) = TIMERS.get() {
        return timers;
    }
    let timers = Timers::new(timer::Config::plain(), Box::new(AllPools));
    // Any number of workers wait, each for as long as it was told.
    timers.interrupt_always();
    TIMERS.get_or_init(|| timers)
}

struct AllPools;

impl Timekeeper for AllPools {
    fn interrupt(&self) {
        runtimes().for_each(|runtime| runtime.pool.notify());
    }
}

/// Fires the timers that are due, and returns the time until the next.
pub(crate) fn poll_timers(woken: &mut Vec<Waker>) -> Option<Duration> {
    let timers = TIMERS.get()?;
    timers.fire(woken, false).map(|tick| timers.clock().time_until(tick))
}

struct HostDriver(Arc<dyn Host>);

impl pool::Driver for HostDriver {
    fn park(&self, worker: usize, woken: &mut Vec<Waker>, _stranded: &dyn Fn() -> bool) {
        let timeout = poll_timers(woken);
        if woken.is_empty() {
            self.0.park(worker, timeout);
            poll_timers(woken);
        }
    }

    fn unpark(&self, worker: usize) {
        self.0.unpark(worker);
    }

    fn poll(&self, woken: &mut Vec<Waker>, _is_busy: bool) {
        poll_timers(woken);
    }
}
