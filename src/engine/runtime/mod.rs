//! A runtime: one value with a pool, its driver, its blocking threads and its settings.
//!
//! `current` is the only way to find one.

#[cfg(feature = "std")]
mod block;
mod current;
#[cfg_attr(not(feature = "std"), path = "entered_portable.rs")]
mod entered;
#[cfg(feature = "std")]
mod global;
#[cfg(feature = "portable")]
pub(crate) mod host;
#[cfg(feature = "portable")]
pub(crate) mod hosted;
#[cfg(feature = "std")]
mod life;
#[cfg(feature = "__reactor")]
mod reactors;
#[cfg(feature = "std")]
mod threads;
mod timers;

use alloc::sync::Arc;

#[cfg(feature = "std")]
pub(crate) use self::block::{block_in_place, may_nest, wait_nested};
#[cfg(feature = "std")]
pub(crate) use self::current::current;
pub(crate) use self::current::{NO_RUNTIME, try_with_current};
#[cfg(not(feature = "std"))]
pub(super) use self::entered::CurrentRuntime;
#[cfg(feature = "std")]
pub(crate) use self::entered::{Entered, with_entered};
#[cfg(feature = "std")]
pub(crate) use self::global::{default_workers, global_has_started};
#[cfg(feature = "std")]
pub(crate) use self::life::{Config, Drivers, next_id};
#[cfg(feature = "__reactor")]
pub(crate) use self::reactors::{
    current_home, current_reactor, global_reactor, home_or, keep_served, try_current_reactor,
};
#[cfg(feature = "std")]
pub(super) use self::threads::Bridge;
pub(crate) use self::timers::{has_entered_owner_of, timer, timer_of_entered};
use super::pool::Pool;

pub(crate) struct Runtime {
    pool: Arc<Pool>,
    events: Events,
    #[cfg(feature = "std")]
    id: core::num::NonZeroU64,
    #[cfg(feature = "std")]
    name: Option<String>,
    /// The only thread that runs the pool, if there is one. It may spawn tasks that are not `Send`.
    #[cfg(feature = "std")]
    local_thread: Option<std::thread::ThreadId>,
    /// The drivers that were enabled, if the runtime is strict and so starts no others. A strict
    /// runtime also panics where tokio does, and rounds its timers. It schedules as any other.
    #[cfg(feature = "std")]
    strict: Option<Drivers>,
    #[cfg(feature = "std")]
    seeds: super::random::Seeds,
    /// For the threads that it starts, whose start would otherwise race with a `block_on`.
    #[cfg(feature = "std")]
    thread_seeds: super::random::Seeds,
    #[cfg(feature = "std")]
    blocking: super::blocking::BlockingPool,
    /// The threads in `block_on` that wait for the core of a current-thread pool.
    #[cfg(feature = "std")]
    core_waiters: block::CoreWaiters,
    #[cfg(feature = "std")]
    run: super::chooser::Run,
}

/// Where a runtime's timers and I/O come from.
enum Events {
    /// Its workers wait for both.
    #[cfg(feature = "std")]
    System(Arc<super::driver::Poller>),
    /// The program parks its workers. It has the timers of all such runtimes, and no I/O.
    #[cfg(feature = "portable")]
    Hosted,
}

impl Runtime {
    #[inline]
    pub(crate) fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }
}
