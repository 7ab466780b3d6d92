//! What the watchdog has found.

use std::time::Duration;
use std::{fmt, thread};

use crate::engine::task::TaskRef;
use crate::sys::stack::Stack;

/// What a report of the watchdog is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ReportKind {
    /// A task has not returned to its worker: it computes, or makes a blocking call.
    LongPoll,
    /// A task is blocked in `block_on`, or in a method such as `blocking_recv`.
    LongNestedWait,
    /// A future whose turn has come at a lock is no longer polled, and others wait behind it.
    Futurelock,
    /// Code outside any runtime has needed one, and so the global runtime has started.
    GlobalRuntime,
}

#[derive(Clone)]
pub(crate) struct Report {
    pub(crate) kind: ReportKind,
    pub(crate) task: Option<TaskRef>,
    pub(crate) duration: Duration,
    /// The two parts of the sentence that follows the name of the kind.
    subject: String,
    predicate: String,
    /// A line for each call, innermost first.
    pub(crate) stack: Option<String>,
}

impl Report {
    pub(super) fn new(
        kind: ReportKind,
        who: Subject,
        duration: Duration,
        predicate: String,
    ) -> Self {
        Self { kind, subject: who.to_string(), predicate, task: who.task, duration, stack: None }
    }

    /// The calling thread has started the global runtime.
    pub(super) fn of_global_runtime() -> Self {
        Self {
            kind: ReportKind::GlobalRuntime,
            task: None,
            duration: Duration::ZERO,
            subject: name_of(&thread::current()),
            predicate: "has started it, since it needed a runtime and was in none".into(),
            stack: None,
        }
    }

    /// The stack, if there is one, for those who have had the rest of the report.
    pub(super) fn stack_alone(&self) -> Option<String> {
        self.stack.is_some().then(|| format!("stack of {}:{}", self.subject, self.calls()))
    }

    fn calls(&self) -> String {
        self.stack.iter().flat_map(|it| it.lines()).flat_map(|call| ["\n  in ", call]).collect()
    }

    /// Adds the part of `stack` that is the program's: without the calls that have led to a report
    /// of the global runtime, and without those that have led to the poll or the thread.
    pub(super) fn with_stack(self, stack: Option<Stack>) -> Self {
        const OUTER: [&str; 3] =
            ["tokaido::engine::task::harness", "async_task::raw", "__rust_begin_short_backtrace"];

        let calls = stack.map(|stack| stack.describe()).unwrap_or_default();
        let start = calls.iter().rposition(|call| call.contains("engine::runtime::global::"));
        let start = start.filter(|_| self.kind == ReportKind::GlobalRuntime);
        let calls = &calls[start.map_or(0, |last| last + 1)..];
        let end = calls.iter().position(|call| OUTER.iter().any(|outer| call.contains(outer)));
        // In an optimised build, a short future may have been inlined into the poll of its task.
        let calls = &calls[..end.map_or(calls.len(), |end| end + 1)];
        Self { stack: (!calls.is_empty()).then(|| calls.join("\n")), ..self }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self.kind {
            ReportKind::LongPoll => "long poll",
            ReportKind::LongNestedWait => "long nested wait",
            ReportKind::Futurelock => "futurelock",
            ReportKind::GlobalRuntime => "global runtime",
        };
        write!(f, "{kind}: {} {}{}", self.subject, self.predicate, self.calls())
    }
}

/// Whom a report is about: a task, or else a future that a thread polls directly.
#[derive(Clone)]
pub(super) struct Subject {
    pub(super) task: Option<TaskRef>,
    pub(super) thread: thread::Thread,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(task) = &self.task else {
            return write!(f, "the `block_on` of {}", name_of(&self.thread));
        };
        write!(f, "task {}", task.id().0)?;
        if let Some(name) = task.name() {
            write!(f, " {name:?}")?;
        }
        write!(f, " (spawned at {})", task.location())
    }
}

fn name_of(thread: &thread::Thread) -> String {
    thread.name().map_or_else(|| format!("{:?}", thread.id()), |name| format!("thread {name:?}"))
}
