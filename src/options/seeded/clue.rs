//! Events that often explain a failure. They are noted as they happen, and change nothing.

use std::collections::VecDeque;
use std::mem;

use super::actor::Who;
use super::place::Stack;
use super::step::{self, Step};

/// How many clues a run keeps, and how many notifications that nobody has missed yet.
const KEPT: usize = 8;

/// Who did something, and where.
#[derive(Clone)]
pub(super) struct Site {
    pub(super) who: Who,
    pub(super) stack: Stack,
}

#[derive(Clone)]
pub(super) enum Clue {
    /// A `notify_waiters` woke nobody, and then a task began to wait.
    Unheard { notifier: Site, listener: Site },
    /// A call was dropped when it had moved so many bytes.
    HalfDone { site: Site, call: &'static str, bytes: usize },
    /// A task was woken, and cancelled before it ran. `waiter` is where it had waited.
    CancelledAwake { waiter: Site, waker: Site },
    /// A call on a file came before a write that had been accepted.
    Overtook { caller: Site, writer: Site },
    /// A `timeout` dropped its future, which was waiting at this site.
    TimedOut(Site),
    /// A task ended in the step in which it met the fault.
    EndedByFault(Who),
}

#[derive(Clone, Default)]
pub(super) struct Clues {
    pub(super) latest: VecDeque<Clue>,
    /// The last notification of each `Notify`, by its address, if it woke nobody.
    unheard: VecDeque<(usize, Site)>,
}

impl Clues {
    pub(super) fn add(&mut self, clue: Clue) {
        push_bounded(&mut self.latest, clue);
    }

    fn take_unheard(&mut self, notify: usize) -> Option<Site> {
        let index = self.unheard.iter().position(|(address, _)| *address == notify)?;
        self.unheard.remove(index).map(|(_, site)| site)
    }
}

fn push_bounded<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == KEPT {
        queue.pop_front();
    }
    queue.push_back(item);
}

impl Step<'_> {
    pub(super) fn site(&self) -> Site {
        Site { who: self.actor.who.clone(), stack: self.stack() }
    }

    pub(super) fn note(&self, clue: Clue) {
        self.with_clues(|clues| clues.add(clue));
    }

    fn with_clues<R>(&self, f: impl FnOnce(&mut Clues) -> R) -> Option<R> {
        self.run().map(|run| run.with_account(|account| f(&mut account.clues)))
    }
}

#[inline]
pub(crate) fn note_unheard(notify: usize) {
    step::with(|step| {
        let site = step.site();
        step.with_clues(|clues| {
            clues.take_unheard(notify);
            push_bounded(&mut clues.unheard, (notify, site));
        });
    });
}

#[inline]
pub(crate) fn note_listener(notify: usize) {
    step::with(|step| {
        if let Some(notifier) = step.with_clues(|clues| clues.take_unheard(notify)).flatten() {
            step.note(Clue::Unheard { notifier, listener: step.site() });
        }
    });
}

#[inline]
pub(crate) fn under_timeout<T>(poll: impl FnOnce() -> T) -> T {
    let outer = step::with(|step| {
        (step.is_under_timeout.replace(true), mem::take(&mut step.outcome.borrow_mut().stack))
    });
    let result = poll();
    if let Some((was_under_timeout, earlier_wait)) = outer {
        step::with(|step| {
            step.is_under_timeout.set(was_under_timeout);
            let stack = &mut step.outcome.borrow_mut().stack;
            step.timed_wait.set(stack.clone());
            if !earlier_wait.is_empty() {
                *stack = earlier_wait;
            }
        });
    }
    result
}

#[inline]
pub(crate) fn note_timeout() {
    step::with(|step| {
        let stack = Some(step.timed_wait.take()).filter(|stack| !stack.is_empty());
        let (who, stack) = (step.actor.who.clone(), stack.unwrap_or_else(|| step.stack()));
        step.note(Clue::TimedOut(Site { who, stack }));
        if let Some(run) = step.run() {
            run.faults.note_timeout();
        }
    });
}

/// The call that is half done, and how many bytes it has moved.
#[derive(Debug, Default)]
pub(crate) struct Progress(Option<(&'static str, usize)>);

impl Progress {
    #[inline]
    pub(crate) fn note(&mut self, call: &'static str, bytes: usize, is_pending: bool) {
        self.0 = (is_pending && bytes > 0).then_some((call, bytes));
    }
}

impl Drop for Progress {
    #[inline]
    fn drop(&mut self) {
        if let Some((call, bytes)) = self.0 {
            step::with(|step| step.note(Clue::HalfDone { site: step.site(), call, bytes }));
        }
    }
}
