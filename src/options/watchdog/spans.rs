//! Long polls and long nested waits.
//!
//! Each thread keeps a stack of what it is in the middle of. Only the innermost span is judged, and
//! its time is not charged to the poll around it: a `LocalSet` is not blamed for its tasks, nor a
//! task for a `block_in_place`.

use std::panic::Location;
use std::sync::Arc;
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::report::{Report, ReportKind, Subject};
use super::{deliver, deliver_ahead, limit, waits};
use crate::engine::task::{Header, TaskRef};
use crate::sys;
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
    reported: bool,
}

impl Record {
    fn time(&self, now: Instant) -> Duration {
        now.saturating_duration_since(self.began).saturating_sub(self.excused)
    }

    /// The report, if one is due and has not been made.
    fn judge(&mut self, thread: &Thread, now: Instant, has_ended: bool) -> Option<Report> {
        if self.reported || self.time(now) <= limit() {
            return None;
        }
        self.reported = true;
        let who = Subject { task: self.task.clone(), thread: thread.clone() };
        let (time, so_far) = (self.time(now), if has_ended { "" } else { " so far" });
        let (kind, verb) = match self.kind {
            Kind::Poll => (ReportKind::LongPoll, "run".to_owned()),
            Kind::NestedWait(place) => (ReportKind::LongNestedWait, format!("blocked at {place}")),
            Kind::Blocking => return None,
        };
        Some(Report::new(kind, who, time, format!("has {verb} for {time:.0?}{so_far}")))
    }
}

struct Stack {
    thread: Thread,
    native: sys::stack::Thread,
    spans: Lock<Vec<Record>>,
}

static STACKS: Roster<Stack> = Roster::new();

thread_local! {
    static STACK: Arc<Stack> = {
        let (thread, native) = (thread::current(), sys::stack::Thread::current());
        let stack = Arc::new(Stack { thread, native, spans: Lock::default() });
        STACKS.add(&stack);
        stack
    };
}

/// Something that this thread is in the middle of, until this is dropped.
pub(in crate::options) struct Span(());

impl Span {
    /// A poll of `task`, or else of the future of a `block_on` that runs tasks too.
    #[cold]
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
        // A thread whose locals are being destroyed goes unwatched.
        let Ok(stack) = STACK.try_with(Arc::clone) else { return Self(()) };
        stack.spans.with(|spans| {
            let outer_task = || spans.last().and_then(|outer| outer.task.clone());
            let task = if kind == Kind::Poll { polled } else { outer_task() };
            let (began, excused) = (Instant::now(), Duration::ZERO);
            spans.push(Record { kind, task, began, excused, reported: false });
        });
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
    let Ok(stack) = STACK.try_with(Arc::clone) else { return };
    let now = Instant::now();
    let span = stack.spans.with(|spans| {
        let span = spans.pop()?;
        if let Some(outer) = spans.last_mut().filter(|outer| outer.kind == Kind::Poll) {
            outer.excused += now.saturating_duration_since(span.began);
        }
        Some(span)
    });
    if let Some(report) = span.and_then(|mut span| span.judge(&stack.thread, now, true)) {
        deliver(report);
    }
}

/// Who is polling on this thread.
pub(super) fn current() -> Subject {
    let polled = |spans: &mut Vec<Record>| {
        spans.last().filter(|span| span.kind == Kind::Poll).and_then(|span| span.task.clone())
    };
    let task = STACK.try_with(|stack| stack.spans.with(polled)).ok().flatten();
    Subject { task, thread: thread::current() }
}

/// Reports the spans that are overdue and still running. Returns whether a poll is among them.
pub(super) fn inspect() -> bool {
    let (mut a_poll_is_overdue, mut found) = (false, Vec::new());
    for stack in STACKS.members() {
        let due = stack.spans.with(|spans| {
            let (span, now) = (spans.last_mut()?, Instant::now());
            a_poll_is_overdue |= span.kind == Kind::Poll && span.time(now) > limit();
            Some((span.judge(&stack.thread, now, false)?, span.began))
        });
        let Some((report, began)) = due else { continue };
        let is_poll = report.kind == ReportKind::LongPoll;
        let finish = deliver_ahead(report);
        let calls = is_poll.then(|| stack.native.stack()).flatten();
        // If the poll has ended meanwhile, the calls may be another task's.
        let goes_on = stack.spans.with(|spans| spans.last().is_some_and(|it| it.began == began));
        found.push((finish, calls.filter(|_| goes_on)));
    }
    // Looking the names up is slow, so it waits until each thread has been caught in the act.
    found.into_iter().for_each(|(finish, calls)| finish(calls));
    a_poll_is_overdue
}
