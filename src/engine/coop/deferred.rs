//! Wakes that wait for the end of a poll.
//!
//! Two kinds of code poll a future again as soon as its waker is woken. One is a combinator, which
//! returns only if the wake is held back until it has. The other is an executor inside a task, which
//! sleeps for ever if the wake is held back. Nothing tells them apart but what they do next. So the
//! wake is held back, and a thread looks on: if the poll neither ends nor yields again, it is asleep,
//! and gets its wake. The thread exists only while there are such polls.

use std::task::Waker;
use std::time::Duration;
use std::{mem, ptr, thread};

use super::ThreadContext;
use crate::sys::panic;
use crate::sys::per_process::PerProcess;
use crate::sys::sync::Lock;

/// A poll that has been silent for a whole interval counts as asleep.
const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// The thread ends after so many checks in a row have found nothing.
const IDLE_CHECKS: u32 = 20;

/// A poll that was found asleep gets this many prompt wakes, and each later time this many times
/// more. There is a limit because a slow combinator looks the same.
const GRACE: u64 = 256;

static STATE: PerProcess<Lock<State>> = PerProcess::new();

#[derive(Default)]
struct State {
    polls: Vec<HeldPoll>,
    is_watched: bool,
}

#[derive(Default)]
struct HeldPoll {
    /// The address of its thread's context, and of its own waker, since polls can nest.
    key: (usize, usize),
    wakers: Vec<Waker>,
    /// It has not yielded since the last check.
    is_silent: bool,
    times_asleep: u32,
    prompt_wakes: u64,
}

fn state() -> &'static Lock<State> {
    STATE.get_or_init(Lock::default)
}

fn key(thread: &ThreadContext) -> (usize, usize) {
    (ptr::from_ref(thread).addr(), thread.own_waker.get().addr())
}

/// Holds `waker` back until the running poll ends. Returns `false` if it has to be woken now.
#[cold]
pub(super) fn defer(thread: &ThreadContext, waker: &Waker) -> bool {
    let (key, mut waker) = (key(thread), Some(waker.clone()));
    state().with(|state| {
        if !state.is_watched {
            let builder = thread::Builder::new().name("tokaido-deferred".into());
            state.is_watched = builder.spawn(watch).is_ok();
        }
        let position = state.polls.iter().position(|poll| poll.key == key).unwrap_or_else(|| {
            state.polls.push(HeldPoll { key, ..HeldPoll::default() });
            state.polls.len() - 1
        });
        let poll = &mut state.polls[position];
        if poll.prompt_wakes > 0 || !state.is_watched {
            poll.prompt_wakes = poll.prompt_wakes.saturating_sub(1);
            return false;
        }
        poll.is_silent = false;
        let is_new = |new: &mut Waker| !poll.wakers.last().is_some_and(|last| last.will_wake(new));
        let new = waker.take_if(is_new);
        poll.wakers.extend(new);
        true
    })
}

/// Wakes what the running poll has deferred, and forgets the poll.
#[cold]
pub(super) fn wake(thread: &ThreadContext) {
    let key = key(thread);
    let poll = state().with(|state| {
        let position = state.polls.iter().position(|poll| poll.key == key)?;
        Some(state.polls.swap_remove(position))
    });
    wake_all(poll.map(|poll| poll.wakers).unwrap_or_default());
}

fn wake_all(wakers: Vec<Waker>) {
    wakers.into_iter().for_each(|waker| panic::contain(|| waker.wake()));
}

fn watch() {
    let mut idle_checks = 0;
    loop {
        thread::sleep(CHECK_INTERVAL);
        let mut overdue = Vec::new();
        let goes_on = state().with(|state| {
            let mut holding = state.polls.iter_mut().filter(|it| !it.wakers.is_empty()).peekable();
            idle_checks = if holding.peek().is_some() { 0 } else { idle_checks + 1 };
            for poll in holding {
                if mem::replace(&mut poll.is_silent, true) {
                    poll.times_asleep += 1;
                    poll.prompt_wakes = GRACE.saturating_pow(poll.times_asleep);
                    overdue.append(&mut poll.wakers);
                }
            }
            state.is_watched = idle_checks < IDLE_CHECKS;
            state.is_watched
        });
        wake_all(overdue);
        if !goes_on {
            return;
        }
    }
}
