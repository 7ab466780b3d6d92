//! Runs under `TOKAIDO_THREADS`: a test's tasks run on several threads, and a thread is held up
//! between two awaits.
//!
//! Between two awaits, the code that a program calls most often is its allocator. So the build of
//! `tokaido-migrate try --threads` has one that asks here first.

use std::num::NonZeroUsize;
use std::thread;
use std::time::Duration;

use super::clue::Site;
use super::departure::Kind;
use super::place::Stack;
use super::plan::Plan;
use super::step::{self, Step};
use crate::engine::settings;

/// Long enough for another thread to wake and run a few steps.
const SHORTEST_HOLD: Duration = Duration::from_micros(250);

/// A shrunk run has few holds, and longer ones replay more often.
const SHRUNK_FACTOR: u32 = 8;

/// The lengths of holds, in the shortest. One before a step only lets another task reach its own
/// hold, which then has to outlast it.
const WITHIN_STEP: [u32; 4] = [1, 4, 16, 16];
const BEFORE_STEP: [u32; 4] = [1, 2, 4, 8];

/// Before a step and before a wait, any plan holds a thread up once in so many times.
const OFTEN: u32 = 2;

pub(super) fn are_wanted() -> bool {
    settings::flag("TOKAIDO_THREADS")
}

pub(crate) fn workers_for_test() -> Option<NonZeroUsize> {
    NonZeroUsize::new(4).filter(|_| are_wanted())
}

pub(super) fn before_step() {
    // The task's own code is not on the stack yet, so its place is where its last step ended.
    may_be_held_up(|_| OFTEN, &BEFORE_STEP, |step| step.actor.trail.with(|it| it.stack.clone()));
}

/// Many races lie between a check and a wait.
#[inline]
pub(crate) fn before_wait() {
    may_be_held_up(|_| OFTEN, &WITHIN_STEP, |step| step.stack());
}

#[inline]
fn may_be_held_up(rate: fn(&Plan) -> u32, lengths: &[u32], place: fn(&Step<'_>) -> Stack) {
    if step::is_choosing() {
        return;
    }
    step::with(|step| {
        let run = step.run().filter(|run| run.plan.holds > 0 && run.has_threads())?;
        if thread::panicking() {
            return None;
        }
        let is_wanted = step.one_in(rate(&run.plan)) && run.may_pause();
        let proposed = is_wanted.then(|| step.draw(|dice| dice.pick(lengths)));
        let site = || Site { who: step.actor.who.clone(), stack: place(step) };
        let length = SHORTEST_HOLD * step.departs_at(Kind::Hold, proposed, site)?;
        run.pause(if run.plan.script.is_fixed() { length * SHRUNK_FACTOR } else { length });
        Some(())
    });
}

#[cfg(feature = "__holding_allocator")]
#[allow(unsafe_code)]
mod allocator {
    use std::alloc::{GlobalAlloc, Layout, System};

    fn may_be_held_up() {
        super::may_be_held_up(|plan| plan.holds, &super::WITHIN_STEP, |step| step.stack());
    }

    #[global_allocator]
    static ALLOCATOR: Holding = Holding;

    struct Holding;

    // SAFETY: each call goes to `System` unchanged. What comes before it does not unwind, and its
    // own allocations come straight through.
    unsafe impl GlobalAlloc for Holding {
        unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
            may_be_held_up();
            // SAFETY: the caller's promises are those that `System` asks for.
            unsafe { System.alloc(layout) }
        }

        unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
            may_be_held_up();
            // SAFETY: as in `alloc`.
            unsafe { System.alloc_zeroed(layout) }
        }

        unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
            may_be_held_up();
            // SAFETY: as in `alloc`, and the block came from `System`.
            unsafe { System.realloc(block, layout, size) }
        }

        unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
            may_be_held_up();
            // SAFETY: as in `realloc`.
            unsafe { System.dealloc(block, layout) }
        }
    }
}
