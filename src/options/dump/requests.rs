//! The dumps that are under way, and the tasks that they wait for.
//!
//! A task answers a dump with its next poll. It is left out if it ends first, or if it blocks in
//! `block_in_place` or a nested wait, which may take any time.

use std::collections::HashSet;
use std::mem;
use std::pin::Pin;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll, Waker};

use backtrace::Backtrace;
use pin_project_lite::pin_project;
use slab::Slab;

use super::leaf::{record, root, trace, untraced};
use crate::engine::task::Id;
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
    blocked: Vec<Id>,
}

#[derive(Default)]
struct Dump {
    unanswered: HashSet<Id>,
    answers: Vec<(Id, Vec<Backtrace>)>,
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
    pub(crate) fn ask(&self, task: Id, has_ended: impl FnOnce() -> bool) -> bool {
        STATE.with(|state| {
            !has_ended()
                && !state.blocked.contains(&task)
                && state.dumps[self.0].unanswered.insert(task)
        })
    }

    /// The stacks of each task's leaves, once no task is left to answer.
    pub(crate) fn poll(&self, waker: &Waker) -> Poll<Vec<(Id, Vec<Backtrace>)>> {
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

/// Has the polls of a task's `future` traced when a dump asks for that.
#[inline(always)]
pub(crate) fn answering<F>(future: F) -> Answering<F> {
    Answering { future }
}

pin_project! {
    pub(crate) struct Answering<F> {
        #[pin]
        future: F,
    }
}

impl<F: Future> Future for Answering<F> {
    type Output = F::Output;

    #[inline(always)]
    fn poll(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<F::Output> {
        let future = self.project().future;
        match Id::current().filter(|&task| UNDER_WAY.load(Relaxed) != 0 && is_asked(task)) {
            Some(task) => poll_traced(task, future, cx),
            None => future.poll(cx),
        }
    }
}

#[cold]
fn is_asked(task: Id) -> bool {
    STATE.with(|state| state.dumps.iter().any(|(_, dump)| dump.unanswered.contains(&task)))
}

#[cold]
fn poll_traced<T>(
    task: Id,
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
pub(crate) fn task_ended(task: Id) {
    if UNDER_WAY.load(Relaxed) != 0 {
        answer(task, None);
    }
}

/// Runs `f`, in which the running task blocks. What `f` waits for has to do its work.
pub(crate) fn step_aside<R>(f: impl FnOnce() -> R) -> R {
    struct Blocked(Id);

    impl Drop for Blocked {
        fn drop(&mut self) {
            STATE.with(|state| {
                let position = state.blocked.iter().rposition(|&task| task == self.0);
                position.map(|position| state.blocked.swap_remove(position))
            });
        }
    }

    let _blocked = Id::current().map(|task| {
        STATE.with(|state| state.blocked.push(task));
        answer(task, None);
        Blocked(task)
    });
    untraced(f)
}

#[cold]
fn answer(task: Id, stacks: Option<&[Backtrace]>) {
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
