//! Wakes that wait for the end of a poll.
//!
//! Two kinds of code poll a future again as soon as its waker is woken. One is a combinator, which
//! returns only if the wake is held back until it has. The other is an executor inside a task, which
//! sleeps for ever if the wake is held back. Nothing tells them apart but what they do next. So the
//! wake is held back, and a thread looks on: if the poll neither ends nor yields again, it is asleep,
//! and gets its wake. The thread exists only while there are such polls.

use std::task::Waker;
use std::thread::JoinHandle;
use std::time::Duration;
use std::{mem, ptr, thread};

use super::ThreadContext;
use crate::sys::panic;
use crate::sys::per_process::PerProcess;
use crate::sys::sync::Lock;

/// A poll that has been silent for a whole interval counts as asleep.
const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// A poll that was found asleep gets this many prompt wakes, and each later time this many times
/// more. There is a limit because a slow combinator looks the same.
const GRACE: u64 = 256;

static STATE: PerProcess<Lock<State>> = PerProcess::new();

#[derive(Default)]
struct State {
    polls: Vec<HeldPoll>,
    is_watched: bool,
    /// The thread that looks on, or that did so last.
    onlooker: Option<JoinHandle<()>>,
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
    (ptr::from_ref(thread).addr(), thread.own_waker.get())
}

/// Holds `waker` back until the running poll ends. Returns `false` if it has to be woken now.
#[cold]
pub(super) fn defer(thread: &ThreadContext, waker: &Waker) -> bool {
    let (key, mut waker) = (key(thread), Some(waker.clone()));
    state().with(|state| {
        if !state.is_watched {
            let builder = thread::Builder::new().name("tokaido-deferred".into());
            state.onlooker = builder.spawn(watch).ok();
            state.is_watched = state.onlooker.is_some();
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

/// Ends the thread now, unless a poll still needs it. A runtime that shuts down leaves none behind.
pub(in crate::engine) fn end_thread() {
    let Some(state) = STATE.get() else { return };
    let onlooker = state.with(|state| {
        let onlooker = state.onlooker.take_if(|_| state.polls.is_empty())?;
        state.is_watched = false;
        Some(onlooker)
    });
    if let Some(onlooker) = onlooker.filter(|it| it.thread().id() != thread::current().id()) {
        onlooker.thread().unpark();
        _ = onlooker.join();
    }
}

fn watch() {
    let is_this_thread = |it: &JoinHandle<()>| it.thread().id() == thread::current().id();
    loop {
        thread::park_timeout(CHECK_INTERVAL);
        let mut overdue = Vec::new();
        let goes_on = state().with(|state| {
            if !state.onlooker.as_ref().is_some_and(is_this_thread) {
                return false;
            }
            state.is_watched = state.polls.iter().any(|poll| !poll.wakers.is_empty());
            for poll in state.polls.iter_mut().filter(|poll| !poll.wakers.is_empty()) {
                if mem::replace(&mut poll.is_silent, true) {
                    poll.times_asleep += 1;
                    poll.prompt_wakes = GRACE.saturating_pow(poll.times_asleep);
                    overdue.append(&mut poll.wakers);
                }
            }
            state.is_watched
        });
        wake_all(overdue);
        if !goes_on {
            return;
        }
    }
}
