//! A registry's clock, which tests can pause.

use core::time::Duration;

#[cfg(feature = "test-util")]
use self::pausing::Pausing;
use super::Tick;
use crate::sys::time::{self, Instant};

pub(crate) struct Clock {
    origin: Instant,
    #[cfg(feature = "test-util")]
    pausing: Pausing,
}

impl Clock {
    pub(crate) const CAN_PAUSE: bool = cfg!(feature = "test-util");

    #[track_caller]
    pub(crate) fn new() -> Self {
        Self {
            origin: time::now(),
            #[cfg(feature = "test-util")]
            pausing: Pausing::default(),
        }
    }

    /// The last tick that has begun.
    #[inline]
    pub(crate) fn now_tick(&self) -> Tick {
        let since = self.now().saturating_duration_since(self.origin);
        since.as_secs().saturating_mul(1_000_000).saturating_add(since.subsec_micros().into())
    }

    /// The first tick that is not before `instant`.
    #[inline]
    pub(crate) fn tick_after(&self, instant: Instant) -> Tick {
        let since = instant.saturating_duration_since(self.origin);
        let micros = since.subsec_nanos().div_ceil(1000);
        since.as_secs().saturating_mul(1_000_000).saturating_add(micros.into())
    }

    /// How long it is until `tick`.
    pub(crate) fn time_until(&self, tick: Tick) -> Duration {
        Duration::from_micros(tick)
            .saturating_sub(self.now().saturating_duration_since(self.origin))
    }

    /// The real time at which a running clock reaches `tick`, if that can be said.
    #[cfg(feature = "std")]
    pub(crate) fn real_time_of(&self, tick: Tick) -> Option<Instant> {
        if self.was_paused() {
            return time::now().checked_add(self.time_until(tick));
        }
        self.origin.checked_add(Duration::from_micros(tick))
    }
}

#[cfg(not(feature = "test-util"))]
impl Clock {
    #[inline]
    pub(crate) fn was_paused(&self) -> bool {
        false
    }

    #[inline]
    pub(crate) fn now(&self) -> Instant {
        time::now()
    }

    #[inline]
    pub(crate) fn is_paused(&self) -> bool {
        false
    }

    pub(crate) fn advance(&self, _duration: Duration) -> bool {
        false
    }

    pub(crate) fn skip_to(&self, _tick: Tick) {}
}

#[cfg(feature = "test-util")]
mod pausing {
    use core::sync::atomic::AtomicBool;
    use core::sync::atomic::Ordering::{Acquire, Release};
    use core::time::Duration;

    use super::{Clock, Instant, time};
    use crate::engine::timer::{Tick, end_of_millisecond};
    use crate::sys::sync::Lock;

    #[derive(Default)]
    pub(super) struct Pausing {
        /// Until this is set, reading the clock takes no lock.
        was_paused: AtomicBool,
        state: Lock<State>,
    }

    #[derive(Clone, Copy, Default)]
    enum State {
        #[default]
        Real,
        Paused(Instant),
        /// It showed `from` when the real time was `since`.
        Resumed {
            from: Instant,
            since: Instant,
        },
    }

    impl State {
        fn now(self) -> Instant {
            match self {
                Self::Real => time::now(),
                Self::Paused(now) => now,
                Self::Resumed { from, since } => from + since.elapsed(),
            }
        }
    }

    impl Clock {
        /// Whether the clock has ever been paused.
        #[inline]
        pub(crate) fn was_paused(&self) -> bool {
            self.pausing.was_paused.load(Acquire)
        }

        #[inline]
        fn state(&self) -> State {
            if self.was_paused() { self.pausing.state.with(|state| *state) } else { State::Real }
        }

        #[inline]
        pub(crate) fn now(&self) -> Instant {
            self.state().now()
        }

        #[inline]
        pub(crate) fn is_paused(&self) -> bool {
            matches!(self.state(), State::Paused(_))
        }

        /// Pauses a new clock at its origin.
        pub(crate) fn start_paused(&self) {
            self.pausing.was_paused.store(true, Release);
            self.pausing.state.with(|state| *state = State::Paused(self.origin));
        }

        /// Returns `false` if the clock is paused already.
        pub(crate) fn pause(&self) -> bool {
            self.pausing.was_paused.store(true, Release);
            self.pausing.state.with(|state| {
                !matches!(core::mem::replace(state, State::Paused(state.now())), State::Paused(_))
            })
        }

        /// Returns `false` if the clock is not paused.
        pub(crate) fn resume(&self) -> bool {
            self.change_paused(|from| State::Resumed { from, since: time::now() })
        }

        /// Returns `false` if the clock is not paused.
        pub(crate) fn advance(&self, duration: Duration) -> bool {
            self.change_paused(|now| State::Paused(now + duration))
        }

        /// Advances to the first whole millisecond that is not before `tick`.
        pub(crate) fn skip_to(&self, tick: Tick) {
            self.advance(self.time_until(end_of_millisecond(tick)));
        }

        /// Moves the clock on, whether it is paused or not.
        pub(crate) fn leap(&self, duration: Duration) {
            self.pausing.was_paused.store(true, Release);
            self.pausing.state.with(|state| {
                *state = match *state {
                    State::Paused(now) => State::Paused(now + duration),
                    State::Resumed { from, since } => {
                        State::Resumed { from: from + duration, since }
                    }
                    State::Real => {
                        let since = time::now();
                        State::Resumed { from: since + duration, since }
                    }
                };
            });
        }

        fn change_paused(&self, change: impl FnOnce(Instant) -> State) -> bool {
            self.pausing.state.with(|state| {
                let State::Paused(now) = *state else { return false };
                *state = change(now);
                true
            })
        }
    }
}
