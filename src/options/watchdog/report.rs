//! What the watchdog has found.

use std::panic::Location;
use std::time::{Duration, SystemTime};
use std::{fmt, thread};

use super::calls::Calls;
use super::text;
use crate::engine::task::TaskRef;
use crate::sys::thread_id;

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

impl ReportKind {
    pub(crate) const ALL: [Self; 4] =
        [Self::LongPoll, Self::LongNestedWait, Self::Futurelock, Self::GlobalRuntime];
}

/// The words that a report begins with, such as `long poll`.
impl fmt::Display for ReportKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::LongPoll => "long poll",
            Self::LongNestedWait => "long nested wait",
            Self::Futurelock => "futurelock",
            Self::GlobalRuntime => "global runtime",
        })
    }
}

#[derive(Clone)]
pub(crate) struct Report {
    pub(crate) kind: ReportKind,
    pub(crate) who: Subject,
    pub(crate) duration: Duration,
    pub(crate) time: SystemTime,
    pub(crate) is_ongoing: bool,
    /// How many stalls this sums up. The other fields are then of the longest.
    pub(crate) repeats: u64,
    /// Where a nested wait is.
    pub(super) blocked_at: Option<&'static Location<'static>>,
    /// Further lines, each with a line break in front.
    pub(super) details: String,
    pub(crate) calls: Option<Calls>,
}

impl Report {
    /// Of a stall that has ended just now.
    pub(super) fn new(kind: ReportKind, who: Subject, duration: Duration) -> Self {
        Self {
            kind,
            who,
            duration,
            time: SystemTime::now(),
            is_ongoing: false,
            repeats: 0,
            blocked_at: None,
            details: String::new(),
            calls: None,
        }
    }

    /// The stack, if there is one, for those who have had the rest of the report.
    pub(super) fn stack_alone(&self) -> Option<String> {
        Some(format!("stack of {} {}{}", self.who, self.stamp(), self.calls.as_ref()?.summary()))
    }

    fn stamp(&self) -> String {
        format!("[{}, {}]", text::utc(self.time), self.who.thread)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (who, length) = (&self.who, text::length(self.duration));
        let extent = if self.is_ongoing { "so far" } else { "in all" };
        write!(f, "{}: ", self.kind)?;
        if self.repeats > 0 {
            write!(f, "{} from one place, the longest: ", text::count(self.repeats, "repeat"))?;
        }
        match (self.kind, self.blocked_at) {
            (ReportKind::GlobalRuntime, _) => {
                let thread = who.thread.name();
                write!(f, "{thread} has started it, since it needed a runtime and was in none")
            }
            (ReportKind::Futurelock, _) if self.is_ongoing => write!(
                f,
                "{who} has stopped polling a future that was granted a lock or permit {length} ago"
            ),
            (ReportKind::Futurelock, _) => {
                write!(f, "{who} has left a lock or permit unused for {length} {extent}")
            }
            (_, Some(place)) => write!(f, "{who} has blocked at {place} for {length} {extent}"),
            (_, None) => write!(f, "{who} has run for {length} {extent}"),
        }?;
        let calls = self.calls.as_ref().map_or("", Calls::summary);
        write!(f, " {}{}{calls}", self.stamp(), self.details)
    }
}

/// Whom a report is about: a task, or else a future that a thread polls directly.
#[derive(Clone)]
pub(crate) struct Subject {
    pub(crate) task: Option<TaskRef>,
    pub(crate) thread: Thread,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(task) = &self.task else {
            return write!(f, "the `block_on` of {}", self.thread.name());
        };
        write!(f, "task {}", task.id().0)?;
        if let Some(name) = task.name() {
            write!(f, " {name:?}")?;
        }
        write!(f, " (spawned at {})", task.location())
    }
}

/// It displays with a number, since all the workers have the same name.
#[derive(Clone)]
pub(crate) struct Thread {
    pub(crate) handle: thread::Thread,
    system_id: Option<u32>,
}

impl Thread {
    pub(super) fn current() -> Self {
        Self { handle: thread::current(), system_id: thread_id::current() }
    }

    fn name(&self) -> String {
        self.handle.name().map_or_else(|| "a thread".into(), |name| format!("thread {name:?}"))
    }
}

impl fmt::Display for Thread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.system_id {
            Some(id) => write!(f, "{}, tid {id}", self.name()),
            None => write!(f, "{}, {:?}", self.name(), self.handle.id()),
        }
    }
}
