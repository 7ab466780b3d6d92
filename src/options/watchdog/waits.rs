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
use super::{deliver, limit, spans};
use crate::engine::task::{Activity, Id, TaskRef};
use crate::sys::per_process::PerProcess;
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
    poll: Lock<LastPoll>,
    reported: AtomicBool,
}

struct LastPoll {
    by: Subject,
    /// Shared, so that it is not the program's waker that is cloned under the lock.
    waker: Option<Arc<Waker>>,
    granted: Option<Instant>,
    /// How many polls of the task have begun since this was suspected. The last may be under way.
    later_polls: u8,
}

impl Wake for Wait {
    fn wake(self: Arc<Self>) {
        // In this order, so that an idle task with a grant has really had its wake-up.
        if let Some(waker) = self.poll.with(|poll| poll.waker.clone()) {
            waker.wake_by_ref();
        }
        self.poll.with(|poll| poll.granted = Some(Instant::now()));
    }
}

impl LastPoll {
    fn now(waker: &Waker) -> Self {
        Self {
            by: spans::current(),
            waker: Some(Arc::new(waker.clone())),
            granted: None,
            later_polls: 0,
        }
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
        super::is_on().then(|| self.follow(lock, waker))
    }

    #[cold]
    fn follow(&mut self, lock: usize, waker: &Waker) -> Waker {
        self.0.get_or_insert_with(|| Box::new(Listing::new(lock, waker))).polled(waker)
    }

    #[inline]
    pub(crate) fn granted(&self) {
        if let Some(listing) = &self.0 {
            listing.granted();
        }
    }
}

/// Keeps a wait on the list until it is dropped.
struct Listing {
    key: usize,
    wait: Arc<Wait>,
}

impl Listing {
    fn new(resource: usize, waker: &Waker) -> Self {
        let poll = Lock::new(LastPoll::now(waker));
        let wait = Arc::new(Wait { resource, poll, reported: AtomicBool::new(false) });
        Self { key: listed().with(|waits| waits.insert(Arc::clone(&wait))), wait }
    }

    fn polled(&self, waker: &Waker) -> Waker {
        let poll = LastPoll::now(waker);
        drop(self.wait.poll.with(|last| std::mem::replace(last, poll)));
        Arc::clone(&self.wait).into()
    }

    fn granted(&self) {
        self.wait.poll.with(|poll| poll.granted = Some(Instant::now()));
    }
}

impl Drop for Listing {
    #[cold]
    fn drop(&mut self) {
        listed().with(|waits| waits.remove(self.key));
        // The watchdog may hold the wait a little longer, and should neither judge it nor be the
        // one to drop the program's waker.
        drop(self.wait.poll.with(|poll| {
            poll.granted = None;
            poll.waker.take()
        }));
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

/// Reports the new futurelocks.
pub(super) fn inspect(a_poll_is_overdue: bool) {
    let waits: Vec<_> = listed().with(|waits| waits.iter().map(|(_, wait)| wait.clone()).collect());
    let mut behind: HashMap<usize, Vec<&Wait>> = HashMap::new();
    for wait in waits.iter().filter(|wait| wait.poll.with(|poll| poll.granted.is_none())) {
        behind.entry(wait.resource).or_default().push(wait);
    }

    let mut suspects = Vec::new();
    for wait in waits.iter().filter(|wait| !wait.reported.load(Relaxed)) {
        let Some(others) = behind.get(&wait.resource) else { continue };
        let overdue = wait.poll.with(|poll| {
            let unused = poll.granted?.elapsed();
            let is_idle = |task: &TaskRef| task.activity() == Activity::Waiting;
            // Of a `block_on`, all that can be told is whether a task may be keeping it from running.
            let had_its_turn =
                poll.later_polls > 1 || poll.by.task.as_ref().map_or(!a_poll_is_overdue, is_idle);
            (unused > limit()).then(|| (poll.by.clone(), unused, had_its_turn))
        });
        let Some((who, unused, had_its_turn)) = overdue else { continue };
        if had_its_turn {
            wait.reported.store(true, Relaxed);
            let predicate = format!(
                "has stopped polling a future that was granted a lock or permit {unused:.0?} ago{}",
                list(others)
            );
            deliver(Report::new(ReportKind::Futurelock, who, unused, predicate));
        } else if let Some(task) = who.task {
            suspects.push((task.id(), wait.clone()));
        }
    }
    HAS_SUSPECTS.store(!suspects.is_empty(), Relaxed);
    drop(suspected().with(|old| std::mem::replace(old, suspects)));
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
