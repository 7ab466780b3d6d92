//! The timers of the current runtime.

use super::current::with_current;
use super::entered::with_entered;
use super::{Events, Runtime};
use crate::engine::pool::Worker;
use crate::engine::timer::{Timer, Timers};

impl Runtime {
    /// The timers, if they have been started.
    #[inline]
    pub(crate) fn started_timers(&self) -> Option<&Timers> {
        match &self.events {
            #[cfg(feature = "std")]
            Events::System(poller) => poller.started_timers(),
            #[cfg(feature = "portable")]
            Events::Hosted => super::hosted::started_timers(),
        }
    }

    #[inline]
    #[track_caller]
    pub(crate) fn timers(&self) -> &Timers {
        match &self.events {
            #[cfg(feature = "std")]
            Events::System(poller) => poller.timers(),
            #[cfg(feature = "portable")]
            Events::Hosted => super::hosted::timers(),
        }
    }

    /// `None` where strict mode allows no timer.
    #[inline]
    fn timer(&self) -> Option<Timer> {
        #[cfg(feature = "std")]
        if self.strict.is_some_and(|enabled| !enabled.time) {
            return None;
        }
        Some(self.timers().timer(Worker::current_index()))
    }
}

const NO_TIMERS: &str = "A Tokio 1.x context was found, but timers are disabled. Call \
                         `enable_time` on the runtime builder to enable timers.";

/// A timer of the current runtime.
#[track_caller]
pub(crate) fn timer() -> Timer {
    // Without std there is only one registry, which needs no pool.
    #[cfg(not(feature = "std"))]
    return super::hosted::timers().timer(None);
    #[cfg(feature = "std")]
    return with_current(|runtime| runtime.timer()).expect(NO_TIMERS);
}

/// A timer of the runtime that this thread has entered. Outside any, it starts no runtime, but
/// panics in strict mode.
#[inline]
#[track_caller]
pub(crate) fn timer_of_entered() -> Option<Timer> {
    #[cfg(feature = "std")]
    match with_entered(|entered| entered.map(|runtime| runtime.timer())) {
        Some(timer) => return Some(timer.expect(NO_TIMERS)),
        None if crate::engine::settings::strict() => return Some(timer()),
        None => {}
    }
    None
}

#[inline]
pub(crate) fn has_entered_owner_of(timer: &Timer) -> bool {
    let owns = |runtime: &Runtime| runtime.started_timers().is_some_and(|it| it.owns(timer));
    !cfg!(feature = "std") || with_entered(|entered| entered.is_some_and(|runtime| owns(runtime)))
}
