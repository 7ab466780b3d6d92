//! One stall from its discovery to its end, and the totals of all.

use std::sync::Arc;
use std::time::Duration;

use super::journal::Entry;
use super::report::{Report, ReportKind};
use crate::sys::per_process::PerProcess;
use crate::sys::stack::Stack;
use crate::sys::sync::Lock;

/// No reminder comes before a stall is this old. Each later one comes at twice the age.
pub(super) const FIRST_REMINDER: Duration = Duration::from_secs(1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Total {
    pub(crate) count: u64,
    pub(crate) time: Duration,
}

fn with_total<R>(kind: ReportKind, f: impl FnOnce(&mut Total) -> R) -> R {
    static TOTALS: PerProcess<Lock<[Total; ReportKind::ALL.len()]>> = PerProcess::new();
    TOTALS.get_or_init(Lock::default).with(|totals| f(&mut totals[kind as usize]))
}

/// The stalls of this process so far, with those that are still going on.
pub(crate) fn total(kind: ReportKind) -> Total {
    with_total(kind, |total| *total)
}

pub(super) struct Stall {
    kind: ReportKind,
    /// How much of it is in the total.
    counted: Duration,
    /// The age at which it is sighted next.
    due: Duration,
    entry: Arc<Lock<Option<Entry>>>,
}

/// News of a stall, which the journal may or may not pass on.
pub(super) struct Sighting {
    pub(super) report: Report,
    pub(super) stack: Option<Stack>,
    /// The same for each sighting of one stall.
    pub(super) entry: Arc<Lock<Option<Entry>>>,
}

impl Sighting {
    /// Whether the journal has yet to hear of the stall.
    pub(super) fn is_first(&self) -> bool {
        self.entry.with(|entry| entry.is_none())
    }
}

impl Stall {
    pub(super) fn begin(kind: ReportKind) -> Self {
        with_total(kind, |total| total.count += 1);
        Self { kind, counted: Duration::ZERO, due: Duration::ZERO, entry: Arc::default() }
    }

    /// Counts it up to `age`, and tells whether it is time to sight it.
    pub(super) fn has_lasted(&mut self, age: Duration) -> bool {
        with_total(self.kind, |total| total.time += age.saturating_sub(self.counted));
        self.counted = self.counted.max(age);
        age >= self.due
    }

    pub(super) fn sight(&mut self, report: Report) -> Sighting {
        self.has_lasted(report.duration);
        self.due = FIRST_REMINDER.max(report.duration * 2);
        Sighting { report, stack: None, entry: Arc::clone(&self.entry) }
    }
}
