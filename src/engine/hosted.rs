//! Pools whose threads and clock the program brings.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::task::Waker;
use core::time::Duration;

#[cfg(not(feature = "std"))]
use super::context::ThreadContext;
use super::pool::{self, Kind, Pool};
use super::timer::{Clock, Timers};
use crate::sys::once::Once;
use crate::sys::sync::Lock;

/// What the program brings.
pub(crate) trait Platform: Send + Sync {
    fn park(&self, worker: usize, timeout: Option<Duration>);
    fn unpark(&self, worker: usize);
    #[cfg(not(feature = "std"))]
    fn context(&self) -> Option<&ThreadContext>;
}

/// A pool on a [`Platform`].
#[derive(Clone)]
pub(crate) struct Hosted {
    pub(crate) pool: Arc<Pool>,
    #[cfg_attr(feature = "std", allow(dead_code))]
    platform: Arc<dyn Platform>,
}

static INSTALLED: Once<Hosted> = Once::new();

/// The timers of all hosted pools.
static TIMERS: Once<Timers> = Once::new();

/// Every hosted pool, since any of them may be the one that waits for the timers.
static POOLS: Once<Lock<Vec<alloc::sync::Weak<Pool>>>> = Once::new();

impl Hosted {
    pub(crate) fn new(workers: usize, platform: Arc<dyn Platform>) -> Self {
        // Nothing here would look for a task that is stranded in a slot.
        let config = pool::Config::new(Kind::Stealing { next_slot: false }, workers);
        let pool = Pool::new(config, Arc::new(Host(Arc::clone(&platform))));
        POOLS.get_or_init(Lock::default).with(|pools| {
            pools.retain(|pool| pool.strong_count() > 0);
            pools.push(Arc::downgrade(&pool));
        });
        Self { pool, platform }
    }

    /// Makes this the pool for code outside any other. Returns `false` if there is one already.
    pub(crate) fn install(&self) -> bool {
        INSTALLED.set(self.clone()).is_ok()
    }
}

#[inline]
pub(crate) fn installed() -> Option<&'static Arc<Pool>> {
    INSTALLED.get().map(|hosted| &hosted.pool)
}

#[cfg(not(feature = "std"))]
#[inline]
pub(super) fn context() -> Option<&'static ThreadContext> {
    INSTALLED.get()?.platform.context()
}

#[track_caller]
pub(crate) fn timers() -> &'static Timers {
    if let Some(timers) = TIMERS.get() {
        return timers;
    }
    let timers = Timers::new(0, Clock::new(), Box::new(notify_pools));
    // Any number of workers wait, each for as long as it was told.
    timers.interrupt_always();
    TIMERS.get_or_init(|| timers)
}

/// Has a worker of each pool ask again how long it may wait.
fn notify_pools() {
    let Some(pools) = POOLS.get() else { return };
    let nth = |index: usize| pools.with(|pools| pools.get(index).map(alloc::sync::Weak::upgrade));
    (0..).map_while(nth).flatten().for_each(|pool| pool.notify());
}

/// Fires the timers that are due, and returns the time until the next.
pub(crate) fn poll_timers(woken: &mut Vec<Waker>) -> Option<Duration> {
    let timers = TIMERS.get()?;
    timers.fire(woken).map(|tick| timers.clock().time_until(tick))
}

struct Host(Arc<dyn Platform>);

impl pool::Host for Host {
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

    fn poll(&self, woken: &mut Vec<Waker>) {
        poll_timers(woken);
    }
}
