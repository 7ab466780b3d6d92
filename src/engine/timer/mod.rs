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

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::task::Waker;

pub(crate) use self::clock::Clock;
pub(crate) use self::handle::{ShutDown, Timer};
use self::queue::{Queue, Window};
use super::chooser::Timeline;
#[cfg(feature = "std")]
use crate::sys::per_process::Process;
use crate::sys::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sys::sync::atomic::{AtomicBool, AtomicU64, fence};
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
    /// At the end of its millisecond.
    Rounded,
}

/// Whoever waits for a registry's timers.
pub(crate) trait Timekeeper: Send + Sync {
    /// Has the waiting thread ask again how long it should wait.
    fn interrupt(&self);

    /// A timer is awaited from outside its runtime, until [`Timekeeper::guest_left`].
    fn guest_came(&self) {}

    fn guest_left(&self) {}
}

/// How a registry's timers count.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Resolution {
    /// In microseconds, however short the waits are.
    Fine,
    /// In microseconds, save for tiny waits, which are rounded up to the millisecond.
    Adaptive,
    /// In whole milliseconds, as tokio's do.
    Coarse,
}

pub(crate) struct Config {
    pub(crate) workers: usize,
    pub(crate) resolution: Resolution,
    /// The chooser may have the timers fire in groups.
    pub(crate) may_group: bool,
    /// In a child of that process, the registry counts as shut down.
    #[cfg(feature = "std")]
    pub(crate) bound_to: Option<Process>,
}

impl Config {
    /// For a registry that any thread may use alike.
    pub(crate) fn plain() -> Self {
        Self {
            workers: 0,
            resolution: Resolution::Fine,
            may_group: false,
            #[cfg(feature = "std")]
            bound_to: None,
        }
    }
}

pub(crate) struct Timers {
    common: Arc<Common>,
    /// One for each worker, and a last one for all other threads.
    shards: Box<[Arc<Padded<Shard>>]>,
}

struct Common {
    config: Config,
    clock: Clock,
    shut_down: AtomicBool,
    keeper: Box<dyn Timekeeper>,
    timeline: Option<Timeline>,
    /// When the thread that waits for the timers will wake up, or 0 if none waits.
    waiting_until: Padded<AtomicU64>,
    /// When the timers were last looked at. A wait that has ended by then is not armed. Any other is,
    /// even if it is over, so that a sleep always lets the other tasks run.
    fired_until: Padded<AtomicU64>,
}

impl Common {
    /// Without std it is a constant, which keeps the other cases out of the program.
    #[inline]
    fn resolution(&self) -> Resolution {
        if cfg!(feature = "std") { self.config.resolution } else { Resolution::Fine }
    }

    /// A paused clock needs no timeline.
    #[inline]
    fn timeline(&self) -> Option<&Timeline> {
        self.timeline.as_ref().filter(|_| !self.clock.was_paused())
    }

    /// If so, its locks may be held by threads that are not there.
    #[inline]
    fn is_inherited(&self) -> bool {
        #[cfg(feature = "std")]
        return self.config.bound_to.is_some_and(|process| !process.is_current());
        #[cfg(not(feature = "std"))]
        return false;
    }

    #[inline]
    fn is_shut_down(&self) -> bool {
        self.shut_down.load(Relaxed) || self.is_inherited()
    }
}

struct Shard {
    common: Arc<Common>,
    queue: Lock<Queue>,
    /// A packed [`Window`], which changes only under the lock.
    published: AtomicU64,
}

impl Timers {
    #[track_caller]
    pub(crate) fn new(config: Config, keeper: Box<dyn Timekeeper>) -> Self {
        let workers = config.workers;
        let common = Arc::new(Common {
            timeline: config.may_group.then(Timeline::new).flatten(),
            config,
            clock: Clock::new(),
            shut_down: AtomicBool::new(false),
            keeper,
            waiting_until: Padded::default(),
            fired_until: Padded::default(),
        });
        let shard = |_| {
            Arc::new(Padded(Shard {
                common: Arc::clone(&common),
                queue: Lock::default(),
                published: AtomicU64::new(NEVER),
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
        if let Some(timeline) = self.common.timeline() {
            return timeline.wake_at();
        }
        let wake_at = self.wake_at();
        self.common.waiting_until.store(wake_at.unwrap_or(NEVER), Relaxed);
        wake_at
    }

    /// Returns the next wake-up for a loop that cannot ask again. Cancelled timers no
    /// longer count after this, so none of them keeps a later one from interrupting.
    pub(crate) fn exact_wake_at(&self) -> Option<Tick> {
        self.interrupt_always();
        self.shards.iter().for_each(|shard| shard.edit(|_| ()));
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
        self.common.keeper.interrupt();
    }

    /// When the first timer that is still armed is due.
    pub(crate) fn earliest(&self) -> Option<Tick> {
        let first = |shard: &Arc<Padded<Shard>>| shard.queue.with(|queue| queue.first());
        self.shards.iter().filter_map(first).map(|window| window.due).min()
    }

    /// Fires the timers that are due, by their deadlines, and returns the next wake-up. `is_busy`
    /// says that the caller has other work.
    pub(crate) fn fire(&self, woken: &mut Vec<Waker>, is_busy: bool) -> Option<Tick> {
        let now = self.clock().now_tick();
        if let Some(timeline) = self.common.timeline() {
            self.fire_group(timeline.reach(now, is_busy, !woken.is_empty()), woken);
            return timeline.wake_at();
        }
        let mut wake_at = self.wake_at();
        let mut is_swept = false;
        if wake_at.is_some_and(|tick| tick <= now) {
            is_swept = self.fire_due(now, woken);
            wake_at = self.wake_at();
        }
        // A new timer must not pass an earlier one that waits for the end of this millisecond.
        let has_laggards = !is_swept && wake_at.is_some_and(|tick| tick <= end_of_millisecond(now));
        let fired_until = if has_laggards { now - now % MILLISECOND } else { now };
        self.common.fired_until.store(fired_until, Relaxed);
        wake_at
    }

    /// Tells whether that has taken even the timers that could have waited.
    fn fire_due(&self, now: Tick, woken: &mut Vec<Waker>) -> bool {
        let shards = |is_wanted: fn(Window, Tick) -> bool| {
            self.shards.iter().filter(move |it| it.window().is_some_and(|it| is_wanted(it, now)))
        };
        // Every shard, since another one may have timers that can share this wake-up.
        let mut fired = Vec::new();
        for shard in shards(|window, now| window.due <= now) {
            shard.edit(|queue| queue.fire(now, &mut fired));
        }
        // One that fires inside its millisecond takes along those whose deadlines have passed too.
        let sweeps = fired.iter().any(|timer| timer.deadline > now - now % MILLISECOND);
        if sweeps {
            for shard in shards(|window, now| window.latest <= end_of_millisecond(now)) {
                shard.edit(|queue| queue.fire_all(now, &mut fired));
            }
        }
        fired.sort_unstable_by_key(|timer| (timer.deadline, timer.ordinal));
        woken.extend(fired.into_iter().map(|timer| timer.waker));
        sweeps
    }

    /// Fires each timer up to `tick`, in the order of arming. Unlike that of the deadlines, it does
    /// not depend on the speed of the machine.
    fn fire_group(&self, tick: Tick, woken: &mut Vec<Waker>) {
        self.common.fired_until.fetch_max(tick, Relaxed);
        for shard in &self.shards {
            let mut fired = Vec::new();
            shard.edit(|queue| queue.fire_all(tick, &mut fired));
            fired.sort_unstable_by_key(|timer| timer.ordinal);
            woken.extend(fired.into_iter().map(|timer| timer.waker));
        }
    }

    /// Fires every timer. From now on, polling one gives [`ShutDown`].
    pub(crate) fn shut_down(&self, woken: &mut Vec<Waker>) {
        // A timer reads this under the lock that is taken below.
        self.common.shut_down.store(true, Relaxed);
        let mut fired = Vec::new();
        self.shards.iter().for_each(|shard| shard.edit(|queue| queue.fire(NEVER, &mut fired)));
        woken.extend(fired.into_iter().map(|timer| timer.waker));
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

    /// Changes the queue, and brings what is published of it up to date.
    fn edit(&self, change: impl FnOnce(&mut Queue)) {
        self.queue.with(|queue| {
            change(queue);
            self.publish(queue.first());
        });
    }
}
