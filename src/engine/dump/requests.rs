//! The dumps that are under way, and the tasks that they wait for.
//!
//! A task answers a dump with its next poll. It is left out if it ends first, or if it blocks in
//! `block_in_place` or a nested wait, which may take any time.

use std::collections::HashSet;
use std::mem;
use std::num::NonZeroU64;
use std::pin::Pin;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};

use backtrace::Backtrace;
use slab::Slab;

use super::leaf::{record, root, trace, untraced};
use crate::engine::context;
use crate::sys::panic;
use crate::sys::sync::Lock;

static STATE: Lock<State> = Lock::new(State { dumps: Slab::new(), blocked: Vec::new() });

/// The number of dumps, which spares a task the lock. A dump counts itself before it lists the
/// tasks. So a listed task sees the count when it leaves the registry, by the registry's lock, and
/// when it is polled, by the dump's wake.
static UNDER_WAY: AtomicUsize = AtomicUsize::new(0);

struct State {
    dumps: Slab<Dump>,
    /// The tasks that are inside [`step_aside`].
    blocked: Vec<NonZeroU64>,
}

#[derive(Default)]
struct Dump {
    unanswered: HashSet<NonZeroU64>,
    answers: Vec<(NonZeroU64, Vec<Backtrace>)>,
    waker: Option<Waker>,
}

/// One dump. It is made before its tasks are listed, and withdrawn when it is dropped.
pub(crate) struct Request(usize);

impl Request {
    pub(crate) fn new() -> Self {
        UNDER_WAY.fetch_add(1, Relaxed);
        Self(STATE.with(|state| state.dumps.insert(Dump::default())))
    }

    /// Has the next poll of `task` traced, and tells whether one is to be expected.
    pub(crate) fn ask(&self, task: NonZeroU64, has_ended: impl FnOnce() -> bool) -> bool {
        STATE.with(|state| {
            !has_ended()
                && !state.blocked.contains(&task)
                && state.dumps[self.0].unanswered.insert(task)
        })
    }

    /// The stacks of each task's leaves, once no task is left to answer.
    pub(crate) fn poll(&self, waker: &Waker) -> Poll<Vec<(NonZeroU64, Vec<Backtrace>)>> {
        let mut waker = Some(waker.clone());
        STATE.with(|state| {
            let dump = &mut state.dumps[self.0];
            if dump.unanswered.is_empty() {
                return Poll::Ready(mem::take(&mut dump.answers));
            }
            mem::swap(&mut dump.waker, &mut waker);
            Poll::Pending
        })
    }
}

impl Drop for Request {
    fn drop(&mut self) {
        let _dropped_outside_the_lock = STATE.with(|state| state.dumps.remove(self.0));
        UNDER_WAY.fetch_sub(1, Relaxed);
    }
}

/// Polls the future of `task`, in a traced poll if a dump has asked for that.
#[inline(always)]
pub(crate) fn poll_task<F: Future>(
    task: NonZeroU64,
    future: Pin<&mut F>,
    cx: &mut Context<'_>,
) -> Poll<F::Output> {
    if UNDER_WAY.load(Relaxed) != 0 && is_asked(task) {
        poll_traced(task, future, cx)
    } else {
        future.poll(cx)
    }
}

#[cold]
fn is_asked(task: NonZeroU64) -> bool {
    STATE.with(|state| state.dumps.iter().any(|(_, dump)| dump.unanswered.contains(&task)))
}

#[cold]
fn poll_traced<T>(
    task: NonZeroU64,
    future: Pin<&mut (dyn Future<Output = T> + '_)>,
    cx: &mut Context<'_>,
) -> Poll<T> {
    let mut stacks = Vec::new();
    let poll = trace(|| root(future, cx), |it| stacks.push(record(it)), Waker::wake_by_ref);
    if poll.is_pending() {
        answer(task, Some(&stacks));
    }
    poll
}

/// `task` has finished, and has left its registry.
#[inline]
pub(crate) fn task_ended(task: NonZeroU64) {
    if UNDER_WAY.load(Relaxed) != 0 {
        answer(task, None);
    }
}

/// Runs `f`, in which the running task blocks. What `f` waits for has to do its work.
pub(crate) fn step_aside<R>(f: impl FnOnce() -> R) -> R {
    struct Blocked(NonZeroU64);

    impl Drop for Blocked {
        fn drop(&mut self) {
            STATE.with(|state| {
                let position = state.blocked.iter().rposition(|&task| task == self.0);
                position.map(|position| state.blocked.swap_remove(position))
            });
        }
    }

    let _blocked = context::with(|thread| thread.task.get()).map(|task| {
        STATE.with(|state| state.blocked.push(task));
        answer(task, None);
        Blocked(task)
    });
    untraced(f)
}

#[cold]
fn answer(task: NonZeroU64, stacks: Option<&[Backtrace]>) {
    let mut complete = Vec::new();
    STATE.with(|state| {
        for (_, dump) in &mut state.dumps {
            if dump.unanswered.remove(&task) {
                dump.answers.extend(stacks.map(|stacks| (task, stacks.to_vec())));
                complete.extend(dump.waker.take_if(|_| dump.unanswered.is_empty()));
            }
        }
    });
    complete.into_iter().for_each(|waker| panic::contain(|| waker.wake()));
}
