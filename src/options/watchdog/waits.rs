//! Futurelocks: a lock or a permit that was granted to a future which is no longer polled.
//!
//! A future that waits for one is listed here, and hands the lock a waker that notes the grant. It
//! is suspected once it has left the grant unused for too long while others wait for the same thing.
//! Its task may only be stuck in a run queue, though. So the report is made once the task is seen
//! to be idle, or to have had another poll from start to end.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Wake, Waker};
use std::time::Instant;

use slab::Slab;

use super::report::{Report, ReportKind, Subject};
use super::stall::{Sighting, Stall};
use super::{limit, patrol, spans};
use crate::engine::task::{Activity, Id, TaskRef};
use crate::sys::per_process::{PerProcess, Process};
use crate::sys::sync::Lock;

/// How many of those that wait behind a future are named in its report.
const NAMED: usize = 3;

fn listed() -> &'static Lock<Slab<Arc<Wait>>> {
    static WAITS: PerProcess<Lock<Slab<Arc<Wait>>>> = PerProcess::new();
    WAITS.get_or_init(Lock::default)
}

/// The suspects that have not been reported. Nearly always empty, as the flag tells.
fn suspected() -> &'static Lock<Vec<Suspect>> {
    static SUSPECTS: PerProcess<Lock<Vec<Suspect>>> = PerProcess::new();
    SUSPECTS.get_or_init(Lock::default)
}

type Suspect = (Id, Arc<Wait>);

static HAS_SUSPECTS: AtomicBool = AtomicBool::new(false);

struct Wait {
    /// The address of the lock, which the future keeps in place.
    resource: usize,
    /// A child of `fork` has a list of its own, and may have inherited `poll` locked by the watchdog.
    process: Process,
    poll: Lock<LastPoll>,
    /// Shared, so that it is not the program's waker that is cloned under the lock.
    waker: Lock<Option<Arc<Waker>>>,
}

impl Wait {
    fn grant(&self) {
        if self.process.is_current() {
            self.poll.with(|poll| *poll.granted.get_or_insert_with(Instant::now));
        }
    }
}

struct LastPoll {
    by: Subject,
    granted: Option<Instant>,
    /// How many polls of the task have begun since this was suspected. The last may be under way.
    later_polls: u8,
    stall: Option<Stall>,
}

impl Wake for Wait {
    fn wake(self: Arc<Self>) {
        // In this order, so that an idle task with a grant has really had its wake-up.
        if let Some(waker) = self.waker.with(|waker| waker.clone()) {
            waker.wake_by_ref();
        }
        self.grant();
    }
}

impl LastPoll {
    fn now() -> Self {
        Self { by: spans::current(), granted: None, later_polls: 0, stall: None }
    }

    /// Stops the clock, since the future has been polled again or dropped.
    fn end(&mut self) -> Option<Sighting> {
        let unused = self.granted.take()?;
        let mut stall = self.stall.take()?;
        Some(stall.sight(Report::new(ReportKind::Futurelock, self.by.clone(), unused.elapsed())))
    }
}

/// Part of a future that waits for a lock. The box keeps it to one word.
#[derive(Default)]
pub(crate) struct LockWait(Option<Box<Listing>>);

// Its locks ignore poison, and it is only ever read for a report.
impl std::panic::UnwindSafe for LockWait {}
impl std::panic::RefUnwindSafe for LockWait {}

impl LockWait {
    #[inline]
    pub(crate) fn polled(&mut self, lock: usize, waker: &Waker) -> Option<Waker> {
        super::has_limit().then(|| self.follow(lock, waker))
    }

    #[cold]
    fn follow(&mut self, lock: usize, waker: &Waker) -> Waker {
        drop(self.0.take_if(|listing| !listing.wait.process.is_current()));
        self.0.get_or_insert_with(|| Box::new(Listing::new(lock))).polled(waker)
    }

    #[inline]
    pub(crate) fn granted(&self) {
        if let Some(listing) = &self.0 {
            listing.wait.grant();
        }
    }
}

/// Keeps a wait on the list until it is dropped.
struct Listing {
    key: usize,
    wait: Arc<Wait>,
}

impl Listing {
    fn new(resource: usize) -> Self {
        let (process, poll) = (Process::current(), Lock::new(LastPoll::now()));
        let wait = Arc::new(Wait { resource, process, poll, waker: Lock::default() });
        let key = listed().with(|waits| waits.insert(Arc::clone(&wait)));
        Self { key, wait }
    }

    fn polled(&self, waker: &Waker) -> Waker {
        let (poll, waker) = (LastPoll::now(), Arc::new(waker.clone()));
        drop(self.wait.waker.with(|last| last.replace(waker)));
        if let Some(sighting) = self.wait.poll.with(|last| std::mem::replace(last, poll)).end() {
            patrol::hand_in(sighting);
        }
        Arc::clone(&self.wait).into()
    }
}

impl Drop for Listing {
    #[cold]
    fn drop(&mut self) {
        if !self.wait.process.is_current() {
            return;
        }
        listed().with(|waits| waits.remove(self.key));
        // The watchdog may hold the wait a little longer, and should neither judge it nor be the
        // one to drop the program's waker.
        let _waker = self.wait.waker.with(Option::take);
        if let Some(sighting) = self.wait.poll.with(LastPoll::end) {
            patrol::hand_in(sighting);
        }
    }
}

/// Notes that a poll of `task` begins.
pub(super) fn note_poll(task: Id) {
    if HAS_SUSPECTS.load(Relaxed) {
        suspected().with(|suspects| {
            for (_, wait) in suspects.iter().filter(|(id, _)| *id == task) {
                wait.poll.with(|poll| poll.later_polls = poll.later_polls.saturating_add(1));
            }
        });
    }
}

/// Sights the futurelocks.
pub(super) fn inspect(a_poll_is_overdue: bool) -> Vec<Sighting> {
    let is_stale = |poll: &mut LastPoll| {
        poll.stall.is_some() || poll.granted.is_some_and(|granted| granted.elapsed() > limit())
    };
    // There may be thousands of waits, and nearly always none that needs a closer look.
    let waits: Vec<_> = listed().with(|waits| {
        let all = waits.iter().map(|(_, wait)| wait);
        let is_any_stale = all.clone().any(|wait| wait.poll.with(is_stale));
        if is_any_stale { all.cloned().collect() } else { Vec::new() }
    });
    let mut behind: HashMap<usize, Vec<&Wait>> = HashMap::new();
    for wait in waits.iter().filter(|wait| wait.poll.with(|poll| poll.granted.is_none())) {
        behind.entry(wait.resource).or_default().push(wait);
    }

    let (mut found, mut suspects) = (Vec::new(), Vec::new());
    for wait in &waits {
        let others = behind.get(&wait.resource).map_or(&[][..], Vec::as_slice);
        let sighting = wait.poll.with(|poll| {
            let unused = poll.granted?.elapsed();
            if poll.stall.is_none() && unused > limit() && !others.is_empty() {
                let is_idle = |task: &TaskRef| task.activity() == Activity::Waiting;
                // Of a `block_on`, all that can be told is whether a task may be keeping it from running.
                if poll.later_polls > 1 || poll.by.task.as_ref().map_or(!a_poll_is_overdue, is_idle)
                {
                    poll.stall = Some(Stall::begin(ReportKind::Futurelock));
                } else if let Some(task) = &poll.by.task {
                    suspects.push((task.id(), wait.clone()));
                }
            }
            let stall = poll.stall.as_mut()?;
            stall.has_lasted(unused).then(|| {
                let report = Report::new(ReportKind::Futurelock, poll.by.clone(), unused);
                stall.sight(Report { is_ongoing: true, ..report })
            })
        });
        if let Some(mut sighting) = sighting {
            sighting.report.details = list(others);
            found.push(sighting);
        }
    }
    HAS_SUSPECTS.store(!suspects.is_empty(), Relaxed);
    drop(suspected().with(|old| std::mem::replace(old, suspects)));
    found
}

fn list(others: &[&Wait]) -> String {
    let mut text = String::new();
    for other in others.iter().take(NAMED) {
        let _ = write!(text, "\n  waiting behind it: {}", other.poll.with(|poll| poll.by.clone()));
    }
    if others.len() > NAMED {
        let _ = write!(text, "\n  and {} more", others.len() - NAMED);
    }
    text
}
