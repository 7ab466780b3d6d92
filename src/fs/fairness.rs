//! Keeps a task whose file calls finish inline from holding up its neighbours.
//!
//! A call on the blocking pool lets the worker run other tasks. An inline one does not, so a task
//! yields before a call once it has read enough bytes, or has been making calls for a time slice.
//!
//! The bytes do not count against the budget. A wait for the blocking pool leaves the budget to the
//! task's other futures, such as a timer that is polled after the read, and so must this yield.

use std::cell::Cell;
use std::future::poll_fn;
use std::mem;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use crate::engine::coop::{self, Budget};

/// A task yields before its next call once it has read so many bytes.
const BYTES_PER_POLL: usize = 32 * 1024;

/// Less than a trip to another thread takes, and ten times what a yield costs.
const TIME_SLICE: Duration = Duration::from_micros(15);

/// The inline calls that one poll of a task has made so far.
#[derive(Clone, Copy)]
struct Streak {
    start: Instant,
    bytes: usize,
    /// As it was before the first call. Only a new poll has as much again.
    budget: Budget,
}

thread_local!(static STREAK: Cell<Option<Streak>> = const { Cell::new(None) });

/// Stands before the inline calls of one handle or future. It yields once for each at most.
#[derive(Default)]
pub(super) struct Checkpoint {
    has_yielded: bool,
}

impl Checkpoint {
    /// Is ready when the task may make an inline call, which then has to spend some budget.
    pub(super) fn poll(&mut self, cx: &Context<'_>) -> Poll<()> {
        // Under a seed, neither the clock nor the kernel's caches may decide where a task yields.
        if crate::engine::seeded::is_on() {
            return Poll::Ready(());
        }
        std::task::ready!(coop::poll_budget(cx));
        let (now, budget) = (Instant::now(), coop::spend_many(0));
        let has_yielded = mem::take(&mut self.has_yielded);
        let is_new_poll = |streak: &Streak| budget == streak.budget || budget == Budget::FULL;
        let streak = STREAK.get().filter(|streak| !has_yielded && !is_new_poll(streak));
        let streak = streak.unwrap_or(Streak { start: now, bytes: 0, budget });
        let is_over = streak.bytes >= BYTES_PER_POLL || now - streak.start > TIME_SLICE;
        if is_over && budget != Budget::UNLIMITED {
            self.has_yielded = true;
            coop::yield_turn(cx);
            return Poll::Pending;
        }
        STREAK.set(Some(streak));
        Poll::Ready(())
    }
}

/// Waits until the task may make an inline call, and counts that call.
pub(super) async fn checkpoint() {
    let mut checkpoint = Checkpoint::default();
    poll_fn(|cx| checkpoint.poll(cx)).await;
    coop::spend();
}

/// Counts the bytes of an inline read.
pub(super) fn charge(bytes: usize) {
    let add = |streak: Streak| Streak { bytes: streak.bytes.saturating_add(bytes), ..streak };
    STREAK.set(STREAK.get().map(add));
}

/// Notes that a call has to wait for another thread after all, so the next one is in a new poll.
pub(super) fn note_trip() {
    STREAK.set(None);
}
