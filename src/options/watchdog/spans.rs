//! Long polls and long nested waits.
//!
//! Each thread keeps a stack of what it is in the middle of. Only the innermost span is judged, and
//! its time is not charged to the poll around it: a `LocalSet` is not blamed for its tasks, nor a
//! task for a `block_in_place`.

use std::cell::RefCell;
use std::mem;
use std::panic::Location;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::report::{Report, ReportKind, Subject, Thread};
use super::stall::{Sighting, Stall};
use super::{limit, patrol, waits};
use crate::engine::task::{Header, TaskRef};
use crate::sys;
use crate::sys::per_process::Process;
use crate::sys::roster::Roster;
use crate::sys::sync::Lock;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Poll,
    /// A `block_on` or a `blocking_*` call in async code, and where it is.
    NestedWait(&'static Location<'static>),
    /// Blocking that the program has announced.
    Blocking,
}

struct Record {
    kind: Kind,
    task: Option<TaskRef>,
    began: Instant,
    /// The time within inner spans, for which this one is not blamed.
    excused: Duration,
    stall: Option<Stall>,
}

impl Record {
    fn time(&self, now: Instant) -> Duration {
        now.saturating_duration_since(self.began).saturating_sub(self.excused)
    }

    /// The sighting, if this is a stall and one is due.
    fn judge(&mut self, thread: &Thread, now: Instant, is_ongoing: bool) -> Option<Sighting> {
        let time = self.time(now);
        if time <= limit() && self.stall.is_none() {
            return None;
        }
        let (kind, blocked_at) = match self.kind {
            Kind::Poll => (ReportKind::LongPoll, None),
            Kind::NestedWait(place) => (ReportKind::LongNestedWait, Some(place)),
            Kind::Blocking => return None,
        };
        let stall = self.stall.get_or_insert_with(|| Stall::begin(kind));
        (stall.has_lasted(time) || !is_ongoing).then(|| {
            let who = Subject { task: self.task.clone(), thread: thread.clone() };
            stall.sight(Report { is_ongoing, blocked_at, ..Report::new(kind, who, time) })
        })
    }
}

struct Stack {
    process: Process,
    thread: Thread,
    native: sys::stack::Thread,
    spans: Lock<Vec<Record>>,
}

static STACKS: Roster<Stack> = Roster::new();

thread_local!(static STACK: RefCell<Option<Arc<Stack>>> = const { RefCell::new(None) });

/// Lends this thread's stack. A thread whose locals are being destroyed has none, and goes unwatched.
fn with_stack<R>(f: impl FnOnce(&Stack) -> R) -> Option<R> {
    let lend = |slot: &RefCell<Option<Arc<Stack>>>| {
        let mut slot = slot.try_borrow_mut().ok()?;
        if !slot.as_ref().is_some_and(|stack| stack.process.is_current()) {
            // One from before a `fork` is in no roster, and may be locked for ever.
            mem::forget(slot.replace(new_stack()));
        }
        slot.as_deref().map(f)
    };
    STACK.try_with(lend).ok().flatten()
}

#[cold]
fn new_stack() -> Arc<Stack> {
    let stack = Arc::new(Stack {
        process: Process::current(),
        thread: Thread::current(),
        native: sys::stack::Thread::current(),
        spans: Lock::default(),
    });
    STACKS.add(&stack);
    stack
}

/// Something that this thread is in the middle of, until this is dropped.
pub(in crate::options) struct Span(());

impl Span {
    /// A poll of `task`, or else of the future of a `block_on` that runs tasks too.
    pub(in crate::options) fn poll(task: Option<&Header>) -> Self {
        if let Some(task) = task {
            waits::note_poll(task.id());
        }
        Self::begin(Kind::Poll, task.map(TaskRef::new))
    }

    pub(in crate::options) fn nested_wait(place: &'static Location<'static>) -> Self {
        Self::begin(Kind::NestedWait(place), None)
    }

    pub(in crate::options) fn blocking() -> Self {
        Self::begin(Kind::Blocking, None)
    }

    fn begin(kind: Kind, polled: Option<TaskRef>) -> Self {
        let push = |spans: &mut Vec<Record>| {
            let outer_task = || spans.last().and_then(|outer| outer.task.clone());
            let task = if kind == Kind::Poll { polled } else { outer_task() };
            let (began, excused) = (Instant::now(), Duration::ZERO);
            spans.push(Record { kind, task, began, excused, stall: None });
        };
        with_stack(|stack| stack.spans.with(push));
        Self(())
    }
}

impl Drop for Span {
    #[inline]
    fn drop(&mut self) {
        end();
    }
}

#[cold]
fn end() {
    let ended = with_stack(|stack| {
        let (mut span, now) = stack.spans.with(|spans| {
            let (span, now) = (spans.pop()?, Instant::now());
            if let Some(outer) = spans.last_mut().filter(|outer| outer.kind == Kind::Poll) {
                outer.excused += now.saturating_duration_since(span.began);
            }
            Some((span, now))
        })?;
        Some((span.judge(&stack.thread, now, false), span.task))
    });
    // The task is let go only here, since that may drop a value of the program's.
    if let Some((Some(sighting), _task)) = ended.flatten() {
        patrol::hand_in(sighting);
    }
}

/// Who is polling on this thread.
pub(super) fn current() -> Subject {
    let polled = |spans: &mut Vec<Record>| {
        spans.last().filter(|span| span.kind == Kind::Poll).and_then(|span| span.task.clone())
    };
    with_stack(|stack| Subject { task: stack.spans.with(polled), thread: stack.thread.clone() })
        .unwrap_or_else(|| Subject { task: None, thread: Thread::current() })
}

/// The innermost poll of each thread that is in one, and how long ago it began.
pub(super) fn polls() -> Vec<(Subject, Duration)> {
    let innermost = |stack: &Arc<Stack>| {
        stack.spans.with(|spans| {
            let span = spans.iter().rfind(|span| span.kind == Kind::Poll)?;
            let who = Subject { task: span.task.clone(), thread: stack.thread.clone() };
            Some((who, span.began.elapsed()))
        })
    };
    STACKS.members().iter().filter_map(innermost).collect()
}

/// A long poll that has just been found.
pub(super) struct Poll {
    stack: Arc<Stack>,
    began: Instant,
}

impl Poll {
    pub(super) fn stack(&self) -> Option<sys::stack::Stack> {
        let is_innermost =
            |spans: &mut Vec<Record>| spans.last().is_some_and(|it| it.began == self.began);
        // If the poll has ended meanwhile, the calls may be another task's.
        self.stack.native.stack().filter(|_| self.stack.spans.with(is_innermost))
    }
}

/// Sights the stalls that are going on. Also returns whether any poll is overdue.
pub(super) fn inspect() -> (Vec<(Sighting, Option<Poll>)>, bool) {
    let (mut found, mut a_poll_is_overdue) = (Vec::new(), false);
    for stack in STACKS.members() {
        let due = stack.spans.with(|spans| {
            let (span, now) = (spans.last_mut()?, Instant::now());
            a_poll_is_overdue |= span.kind == Kind::Poll && span.time(now) > limit();
            Some((span.judge(&stack.thread, now, true)?, span.began))
        });
        let Some((sighting, began)) = due else { continue };
        let is_new_poll = sighting.is_first() && sighting.report.kind == ReportKind::LongPoll;
        found.push((sighting, is_new_poll.then_some(Poll { stack, began })));
    }
    (found, a_poll_is_overdue)
}
