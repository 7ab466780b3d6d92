//! The timer registry. It lies beside the pool: whoever waits for the pool asks it how long, and
//! has it fire what is due.
//!
//! Each worker arms timers in a shard of its own. A shard publishes when it wants a wake-up, and
//! that may be too early, since a cancel does not bring it up to date. It is never too late.

mod clock;
mod handle;
#[cfg(all(test, loom))]
mod models;
mod queue;
#[cfg(feature = "test-util")]
mod seeded;

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::task::Waker;

pub(crate) use self::clock::Clock;
pub(crate) use self::handle::{ShutDown, Timer};
use self::queue::{Queue, Window};
use crate::sys::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sys::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, fence};
use crate::sys::sync::{Lock, Padded};

/// Microseconds since a clock's origin.
pub(crate) type Tick = u64;

pub(crate) const MILLISECOND: Tick = 1000;

/// No timer is armed for later than this, which is some 146,000 years on.
const LAST_TICK: Tick = (1 << 62) / MILLISECOND * MILLISECOND;
const NEVER: Tick = Tick::MAX;

#[inline]
pub(crate) fn end_of_millisecond(tick: Tick) -> Tick {
    tick.min(LAST_TICK).div_ceil(MILLISECOND) * MILLISECOND
}

/// How late a timer may fire.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Precision {
    Exact,
    /// At the end of its millisecond, if others share that.
    Shared,
    /// At the end of its millisecond, or sooner if other work keeps a worker awake anyway.
    Paced,
}

/// Whoever waits for a registry's timers.
pub(crate) trait Waiter: Send + Sync {
    /// Has the waiting thread ask again how long it should wait.
    fn interrupt(&self);

    /// Whether a thread is at work that would fire a timer. If so, [`Timers::wake_for_new_poll`] is
    /// called when that ends.
    fn promises_to_fire(&self) -> bool {
        false
    }
}

/// How a registry's timers count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resolution {
    /// In microseconds, however short the waits are.
    Fine,
    /// In microseconds, but a loop on tiny waits gets one turn a millisecond.
    Adaptive,
    /// In whole milliseconds, as tokio's do.
    Coarse,
}

pub(crate) struct Timers {
    common: Arc<Common>,
    /// One for each worker, and a last one for all other threads.
    shards: Box<[Arc<Padded<Shard>>]>,
}

struct Common {
    clock: Clock,
    resolution: Resolution,
    shut_down: AtomicBool,
    waiter: Box<dyn Waiter>,
    /// When the thread that waits for the timers will wake up, or 0 if none waits.
    waiting_until: Padded<AtomicU64>,
    /// Counts down with each poll of a busy worker, from when a paced timer was armed.
    paced: Padded<AtomicU8>,
    #[cfg(feature = "test-util")]
    timeline: std::sync::OnceLock<Lock<super::seeded::Timeline>>,
}

impl Common {
    /// Without std it is a constant, which keeps the other cases out of the program.
    #[inline]
    fn resolution(&self) -> Resolution {
        if cfg!(feature = "std") { self.resolution } else { Resolution::Fine }
    }
}

/// A worker that polls this often, while no paced timer is armed, is kept busy by other work.
const POLLS_BEFORE_EARLY_FIRING: u8 = 2;

struct Shard {
    common: Arc<Common>,
    queue: Lock<Queue>,
    /// A packed [`Window`], which changes only under the lock.
    published: AtomicU64,
    /// When the last tiny wait began, or [`NEVER`].
    last_tiny_wait: AtomicU64,
}

impl Timers {
    #[track_caller]
    pub(crate) fn new(workers: usize, resolution: Resolution, waiter: Box<dyn Waiter>) -> Self {
        let common = Arc::new(Common {
            clock: Clock::new(),
            resolution,
            shut_down: AtomicBool::new(false),
            waiter,
            waiting_until: Padded::default(),
            paced: Padded::default(),
            #[cfg(feature = "test-util")]
            timeline: Default::default(),
        });
        let shard = |_| {
            Arc::new(Padded(Shard {
                common: Arc::clone(&common),
                queue: Lock::default(),
                published: AtomicU64::new(NEVER),
                last_tiny_wait: AtomicU64::new(NEVER),
            }))
        };
        Self { shards: (0..=workers).map(shard).collect(), common }
    }

    #[inline]
    pub(crate) fn clock(&self) -> &Clock {
        &self.common.clock
    }

    /// A timer in the shard of `worker`, which is not armed yet.
    #[inline]
    pub(crate) fn timer(&self, worker: Option<usize>) -> Timer {
        let last = self.shards.len() - 1;
        Timer::new(Arc::clone(&self.shards[worker.map_or(last, |index| index.min(last))]))
    }

    #[inline]
    pub(crate) fn owns(&self, timer: &Timer) -> bool {
        Arc::ptr_eq(&self.common, timer.common())
    }

    /// The next wake-up: the last time that a shard wants, of those that keep none waiting too long.
    fn wake_at(&self) -> Option<Tick> {
        let windows = || self.shards.iter().filter_map(|shard| shard.window());
        let first = windows().min_by_key(|window| window.latest)?;
        let shared = windows().map(|window| window.due).filter(|&due| due <= first.latest);
        Some(shared.fold(first.due, Tick::max))
    }

    /// Says that the caller is about to wait, and returns until when. An earlier timer that is
    /// armed before [`Timers::end_wait`] interrupts it.
    pub(crate) fn begin_wait(&self) -> Option<Tick> {
        self.interrupt_always();
        #[cfg(feature = "test-util")]
        if let Some(timeline) = self.common.timeline() {
            return timeline.with(|timeline| timeline.wake_at());
        }
        let wake_at = self.wake_at();
        self.common.waiting_until.store(wake_at.unwrap_or(NEVER), Relaxed);
        wake_at
    }

    /// Returns the next wake-up for a host that waits for exactly that long. Cancelled timers no
    /// longer count after this, so none of them keeps a later one from interrupting.
    #[cfg(tokio_unstable)]
    pub(crate) fn plan_for_host(&self) -> Option<Tick> {
        self.interrupt_always();
        self.shards.iter().for_each(|shard| shard.queue.with(|queue| shard.publish(queue.first())));
        self.wake_at()
    }

    pub(crate) fn end_wait(&self) {
        self.common.waiting_until.store(0, Relaxed);
    }

    /// Has each timer that brings a wake-up forward interrupt, however long anybody waits.
    pub(crate) fn interrupt_always(&self) {
        self.common.waiting_until.store(NEVER, Relaxed);
        // Pairs with the fence in `Timer::arm`.
        fence(SeqCst);
    }

    pub(crate) fn interrupt(&self) {
        self.common.waiter.interrupt();
    }

    /// When the first timer that is still armed is due.
    pub(crate) fn earliest(&self) -> Option<Tick> {
        let first = |shard: &Arc<Padded<Shard>>| shard.queue.with(|queue| queue.first());
        self.shards.iter().filter_map(first).map(|window| window.due).min()
    }

    /// Fires the timers that are due, and returns the next wake-up. It reads the clock only if a
    /// timer may be armed. `is_busy` says that the caller has other work, and is awake for that.
    pub(crate) fn fire(&self, woken: &mut Vec<Waker>, is_busy: bool) -> Option<Tick> {
        #[cfg(feature = "test-util")]
        if let Some(timeline) = self.common.timeline() {
            return self.fire_by(timeline, woken, is_busy);
        }
        let wake_at = self.wake_at()?;
        let now = self.clock().now_tick();
        let is_early = is_busy && self.counts_down_to_early_firing();
        if wake_at > now && !is_early {
            return Some(wake_at);
        }
        // Every shard, since another one may have timers that can share this wake-up.
        self.shards.iter().for_each(|shard| shard.fire(now, is_early, woken));
        self.wake_at()
    }

    /// Whether a busy worker may be about to fire a paced timer.
    pub(crate) fn has_paced(&self) -> bool {
        self.common.paced.load(Relaxed) > 0
    }

    /// Threads that race here fire a paced timer a little sooner or later, which does no harm.
    fn counts_down_to_early_firing(&self) -> bool {
        let left = self.common.paced.load(Relaxed);
        if left > 0 {
            self.common.paced.store(left - 1, Relaxed);
        }
        left == 1
    }

    /// Has the future of each armed timer polled again, so that it can look for another runtime.
    pub(crate) fn wake_for_new_poll(&self, woken: &mut Vec<Waker>) {
        self.shards.iter().for_each(|shard| shard.queue.with(|queue| queue.take_wakers(woken)));
    }

    /// Fires every timer. From now on, polling one gives [`ShutDown`].
    pub(crate) fn shut_down(&self, woken: &mut Vec<Waker>) {
        // A timer reads this under the lock that is taken below.
        self.common.shut_down.store(true, Relaxed);
        for shard in &self.shards {
            shard.queue.with(|queue| queue.fire(NEVER, false, woken));
        }
    }
}

impl Shard {
    #[inline]
    fn window(&self) -> Option<Window> {
        let packed = Some(self.published.load(Relaxed)).filter(|&packed| packed != NEVER)?;
        let due = packed >> 1;
        Some(Window { due, latest: if packed & 1 == 0 { due } else { end_of_millisecond(due) } })
    }

    fn publish(&self, window: Option<Window>) {
        let pack = |window: Window| (window.due << 1) | u64::from(window.latest != window.due);
        self.published.store(window.map_or(NEVER, pack), Relaxed);
    }

    fn fire(&self, now: Tick, is_early: bool, woken: &mut Vec<Waker>) {
        if self.window().is_some_and(|window| window.due <= now || is_early) {
            self.queue.with(|queue| {
                queue.fire(now, is_early, woken);
                self.publish(queue.first());
            });
        }
    }
}
