//! Long polls and long nested waits.
//!
//! Each thread keeps a stack of what it is in the middle of. Only the innermost span is judged, and
//! its time is not charged to the poll around it: a `LocalSet` is not blamed for its tasks, nor a
//! task for a `block_in_place`.

use std::panic::Location;
use std::sync::{Arc, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use super::{Subject, limit, report, waits};
use crate::engine::observe::{self, TaskView};
use crate::sys::sync::Lock;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Poll,
    /// A `block_on` or a `blocking_*` call in async code, and where it is.
    NestedWait(&'static Location<'static>),
    /// Blocking that the program has announced.
    Blocking,
}

struct Span {
    kind: Kind,
    task: Option<Arc<dyn TaskView>>,
    began: Instant,
    /// The time within inner spans, for which this one is not blamed.
    excused: Duration,
    reported: bool,
}

impl Span {
    fn time(&self, now: Instant) -> Duration {
        now.saturating_duration_since(self.began).saturating_sub(self.excused)
    }

    /// The report, if one is due and has not been made.
    fn judge(&mut self, thread: &Thread, now: Instant, has_ended: bool) -> Option<String> {
        if self.reported || self.time(now) <= limit() {
            return None;
        }
        self.reported = true;
        let who = Subject { task: self.task.clone(), thread: thread.clone() };
        let (time, so_far) = (self.time(now), if has_ended { "" } else { " so far" });
        match self.kind {
            Kind::Poll => Some(format!("long poll: {who} has run for {time:.0?}{so_far}")),
            Kind::NestedWait(place) => Some(format!(
                "long nested wait: {who} has blocked at {place} for {time:.0?}{so_far}"
            )),
            Kind::Blocking => None,
        }
    }
}

struct Stack {
    thread: Thread,
    spans: Lock<Vec<Span>>,
}

static STACKS: Lock<Vec<Weak<Stack>>> = Lock::new(Vec::new());

thread_local! {
    static STACK: Arc<Stack> = {
        let stack = Arc::new(Stack { thread: thread::current(), spans: Lock::default() });
        STACKS.with(|stacks| stacks.push(Arc::downgrade(&stack)));
        stack
    };
}

pub(super) fn begin(span: observe::Span<'_>) {
    // A thread whose locals are being destroyed goes unwatched.
    let Ok(stack) = STACK.try_with(Arc::clone) else { return };
    if let observe::Span::Poll(Some(task)) = span {
        waits::note_poll(task.id());
    }
    stack.spans.with(|spans| {
        let outer_task = || spans.last().and_then(|outer| outer.task.clone());
        let (kind, task) = match span {
            observe::Span::Poll(task) => (Kind::Poll, task.map(TaskView::keep)),
            observe::Span::NestedWait(place) => (Kind::NestedWait(place), outer_task()),
            observe::Span::Blocking => (Kind::Blocking, outer_task()),
        };
        let (began, excused) = (Instant::now(), Duration::ZERO);
        spans.push(Span { kind, task, began, excused, reported: false });
    });
}

pub(super) fn end() {
    let Ok(stack) = STACK.try_with(Arc::clone) else { return };
    let now = Instant::now();
    let span = stack.spans.with(|spans| {
        let span = spans.pop()?;
        if let Some(outer) = spans.last_mut().filter(|outer| outer.kind == Kind::Poll) {
            outer.excused += now.saturating_duration_since(span.began);
        }
        Some(span)
    });
    if let Some(text) = span.and_then(|mut span| span.judge(&stack.thread, now, true)) {
        report(&text);
    }
}

/// Who is polling on this thread.
pub(super) fn current() -> Subject {
    let polled = |spans: &mut Vec<Span>| {
        spans.last().filter(|span| span.kind == Kind::Poll).and_then(|span| span.task.clone())
    };
    let task = STACK.try_with(|stack| stack.spans.with(polled)).ok().flatten();
    Subject { task, thread: thread::current() }
}

/// Reports the spans that are overdue and still running. Returns whether a poll is among them.
pub(super) fn inspect() -> bool {
    let stacks: Vec<_> = STACKS.with(|stacks| {
        stacks.retain(|stack| stack.strong_count() > 0);
        stacks.iter().filter_map(Weak::upgrade).collect()
    });
    let mut a_poll_is_overdue = false;
    for stack in stacks {
        let text = stack.spans.with(|spans| {
            let (span, now) = (spans.last_mut()?, Instant::now());
            a_poll_is_overdue |= span.kind == Kind::Poll && span.time(now) > limit();
            span.judge(&stack.thread, now, false)
        });
        if let Some(text) = text {
            report(&text);
        }
    }
    a_poll_is_overdue
}
