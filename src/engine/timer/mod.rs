//! The timer registry. It lies beside the pool: whoever waits for the pool asks it how long, and
//! has it fire what is due.
//!
//! Each worker arms timers in a shard of its own. A shard publishes when it wants a wake-up, and
//! that may be too early, since a cancel does not bring it up to date. It is never too late.

mod clock;
mod current;
mod heap;
#[cfg(all(test, loom))]
mod models;

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::task::{Poll, Waker};

pub(crate) use self::clock::Clock;
use self::heap::{Heap, Key};
use super::pool::CurrentWorker;
use crate::sys::sync::atomic::Ordering::{Relaxed, SeqCst};
use crate::sys::sync::atomic::{AtomicU64, fence};
use crate::sys::sync::{Lock, Padded};

/// Microseconds since a clock's origin.
pub(crate) type Tick = u64;

const NEVER: Tick = Tick::MAX;
pub(crate) const MILLISECOND: Tick = 1000;

pub(crate) struct Timers {
    common: Arc<Common>,
    /// One for each worker, and a last one for all other threads.
    shards: Box<[Arc<Padded<Shard>>]>,
}

struct Common {
    clock: Clock,
    /// When the thread that waits for the timers will wake up, or 0 if none waits.
    waiting_until: Padded<AtomicU64>,
    /// Wakes that thread.
    interrupt: Box<dyn Fn() + Send + Sync>,
}

struct Shard {
    common: Arc<Common>,
    state: Lock<State>,
    wake_at: AtomicU64,
}

#[derive(Default)]
struct State {
    heap: Heap,
    shut_down: bool,
}

impl Timers {
    pub(crate) fn new(
        workers: usize,
        clock: Clock,
        interrupt: Box<dyn Fn() + Send + Sync>,
    ) -> Self {
        let common = Arc::new(Common { clock, waiting_until: Padded::default(), interrupt });
        let shard = |_| {
            let (common, wake_at) = (Arc::clone(&common), AtomicU64::new(NEVER));
            Arc::new(Padded(Shard { common, state: Lock::default(), wake_at }))
        };
        Self { shards: (0..=workers).map(shard).collect(), common }
    }

    #[inline]
    pub(crate) fn clock(&self) -> &Clock {
        &self.common.clock
    }

    /// A timer of this registry that is not armed yet.
    #[inline]
    pub(crate) fn timer(&self) -> Timer {
        let last = self.shards.len() - 1;
        let shard = &self.shards[CurrentWorker::index().map_or(last, |index| index.min(last))];
        Timer { shard: Arc::clone(shard), key: None }
    }

    fn wake_at(&self) -> Tick {
        self.shards.iter().map(|shard| shard.wake_at.load(Relaxed)).min().unwrap_or(NEVER)
    }

    /// Says that the caller is about to wait, and returns until when. An earlier timer that is
    /// armed before [`Timers::end_wait`] interrupts it.
    pub(crate) fn begin_wait(&self) -> Option<Tick> {
        self.interrupt_always();
        let wake_at = self.wake_at();
        self.common.waiting_until.store(wake_at, Relaxed);
        (wake_at != NEVER).then_some(wake_at)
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
        (self.common.interrupt)();
    }

    /// The deadline of the first timer that is still armed.
    pub(crate) fn earliest(&self) -> Option<Tick> {
        self.shards.iter().filter_map(|shard| shard.state.with(|state| state.heap.earliest())).min()
    }

    /// Fires the timers that are due, and returns the next wake-up. It reads the clock only if a
    /// timer may be armed.
    pub(crate) fn fire(&self, woken: &mut Vec<Waker>) -> Option<Tick> {
        let mut wake_at = self.wake_at();
        if wake_at != NEVER {
            let now = self.clock().now_tick();
            if wake_at <= now || self.clock().is_paused() {
                // Every shard, since another one may have timers that can share this wake-up.
                self.shards.iter().for_each(|shard| shard.fire(now, woken));
                wake_at = self.wake_at();
            }
        }
        (wake_at != NEVER).then_some(wake_at)
    }

    /// Fires every timer. From now on, polling one gives [`ShutDown`].
    pub(crate) fn shut_down(&self, woken: &mut Vec<Waker>) {
        for shard in &self.shards {
            shard.state.with(|state| {
                state.shut_down = true;
                state.heap.fire(NEVER, woken);
            });
        }
    }
}

impl Shard {
    fn fire(&self, now: Tick, woken: &mut Vec<Waker>) {
        let wake_at = self.wake_at.load(Relaxed);
        if wake_at == NEVER {
            return;
        }
        self.state.with(|state| {
            if wake_at <= now || state.heap.earliest().is_some_and(|deadline| deadline <= now) {
                state.heap.fire(now, woken);
                self.wake_at.store(state.heap.wake_at(now).unwrap_or(NEVER), Relaxed);
            }
        });
    }
}

/// The registry of a timer has shut down.
pub(crate) struct ShutDown;

/// A place in a registry. Dropping it cancels the timer.
pub(crate) struct Timer {
    shard: Arc<Padded<Shard>>,
    key: Option<Key>,
}

impl Timer {
    #[inline]
    pub(crate) fn clock(&self) -> &Clock {
        &self.shard.common.clock
    }

    #[inline]
    pub(crate) fn was_armed(&self) -> bool {
        self.key.is_some()
    }

    /// Sets the deadline. The timer may fire `slack` later. `waker` counts only the first time:
    /// later the timer keeps the one that it has.
    pub(crate) fn arm(
        &mut self,
        deadline: Tick,
        slack: u32,
        waker: Option<Waker>,
    ) -> Result<(), ShutDown> {
        let (shard, deadline) = (&self.shard, deadline.min(NEVER - 1));
        let mut waker = waker;
        let is_first = shard.state.with(|state| {
            if state.shut_down {
                return Err(ShutDown);
            }
            match self.key {
                Some(key) => state.heap.rearm(key, deadline, slack),
                None => self.key = Some(state.heap.insert(deadline, slack, waker.take())),
            }
            let latest = deadline.saturating_add(slack.into()).min(NEVER - 1);
            let is_first = latest < shard.wake_at.load(Relaxed);
            if is_first {
                shard.wake_at.store(deadline, Relaxed);
            }
            Ok(is_first)
        })?;
        if is_first {
            // The waiting thread sees the new `wake_at`, or we see that it waits.
            fence(SeqCst);
            if deadline < shard.common.waiting_until.load(Relaxed) {
                (shard.common.interrupt)();
            }
        }
        Ok(())
    }

    /// Is ready once the timer has fired, or if it was never armed. `waker` replaces the last one.
    pub(crate) fn poll(&self, waker: &Waker) -> Poll<Result<(), ShutDown>> {
        // A waker is cloned and dropped outside the lock, and only if it has changed.
        let mut spare = None;
        loop {
            let poll = self.shard.state.with(|state| {
                if state.shut_down {
                    return Some(Poll::Ready(Err(ShutDown)));
                }
                match self.key.and_then(|key| state.heap.waker(key)) {
                    None => return Some(Poll::Ready(Ok(()))),
                    Some(slot) if spare.is_some() => core::mem::swap(slot, &mut spare),
                    Some(Some(kept)) if kept.will_wake(waker) => {}
                    Some(_) => return None,
                }
                Some(Poll::Pending)
            });
            match poll {
                Some(poll) => return poll,
                None => spare = Some(waker.clone()),
            }
        }
    }

    pub(crate) fn has_fired(&self) -> bool {
        let is_armed = |key| self.shard.state.with(|state| state.heap.waker(key).is_some());
        self.key.is_some_and(|key| !is_armed(key))
    }

    /// Takes the timer out of the registry, and returns its waker.
    #[inline]
    pub(crate) fn cancel(&mut self) -> Option<Waker> {
        let key = self.key.take()?;
        self.shard.state.with(|state| state.heap.remove(key))
    }
}

impl Drop for Timer {
    #[inline]
    fn drop(&mut self) {
        self.cancel();
    }
}
