//! What happens in one seeded runtime: its live tasks, and its last steps.

use std::cell::RefCell;
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize};
use std::sync::{Arc, Weak};
use std::task::Context;
use std::thread;
use std::time::{Duration, Instant};

use slab::Slab;

use super::actor::{Actor, End, Outcome, Who};
use super::cause::Account;
use super::clue::{Clue, Site};
use super::departure::{Departure, Kind, Owner, Position, Script};
use super::fault::Faults;
use super::hang::Watch;
use super::late::LateWrites;
use super::plan::{Plan, SHORT_RUN};
use super::sequence::Sequence;
use super::{report, step};
use crate::engine::coop::Label;
use crate::sys::sync::Lock;

/// How many steps a report shows.
const KEPT_STEPS: usize = 20;

/// However long a run is, one step in so many takes liberties.
const RAREST_SHAKE: u64 = 16;

/// How long blocking jobs may keep their spawners waiting in all, beyond a millisecond each.
const PATIENCE: Duration = Duration::from_millis(20);

/// How long a thread may take to start on a job.
const SLOWEST_START: Duration = Duration::from_millis(500);

thread_local! {
    /// The run that this thread works for, or else the last one that it did.
    static CURRENT: RefCell<Option<Arc<Run>>> = const { RefCell::new(None) };
}

pub(super) struct Run {
    pub(super) plan: Plan,
    pub(super) journal: Lock<Journal>,
    /// How many steps and await points there have been. Threads that race here lose a few.
    pub(super) progress: AtomicUsize,
    /// How many panics have been reported.
    pub(super) panics: AtomicU32,
    pub(super) faults: Faults,
    pub(super) late_writes: LateWrites,
    /// Whether a thread sees to it that those two end.
    pub(super) is_watched_over: AtomicBool,
    account: Lock<Account>,
    /// For the departures that are no task's.
    position: Lock<Position>,
    /// The future of the latest `block_on`.
    main: Lock<Weak<Actor>>,
    block_ons: AtomicU32,
    /// `None` on a current-thread runtime, which needs no pauses to be shaken.
    pauses: Option<Lock<Pauses>>,
    patience: Lock<Duration>,
}

#[derive(Default)]
pub(super) struct Journal {
    /// A ring, in which the next step goes to `oldest`.
    last_steps: Vec<(Who, Outcome)>,
    oldest: usize,
    /// The live actors, each with what its last step did.
    pub(super) actors: Slab<(Weak<Actor>, Outcome)>,
}

impl Journal {
    pub(super) fn last_steps(&self) -> Vec<(Who, Outcome)> {
        let (newer, older) = self.last_steps.split_at(self.oldest);
        [older, newer].concat()
    }

    fn add(&mut self, who: &Who, outcome: Outcome) {
        let newest = self.oldest.checked_sub(1).unwrap_or(self.last_steps.len().saturating_sub(1));
        if let Some((last_who, last)) = self.last_steps.get_mut(newest) {
            let gist = |it: &Outcome| (it.end, it.waits, it.short, it.done);
            if last_who.label == who.label && gist(last) == gist(&outcome) {
                last.repeats = last.repeats.saturating_add(1);
                return;
            }
        }
        if self.last_steps.len() < KEPT_STEPS {
            return self.last_steps.push((who.clone(), outcome));
        }
        self.last_steps[self.oldest] = (who.clone(), outcome);
        self.oldest = (self.oldest + 1) % KEPT_STEPS;
    }
}

struct Pauses {
    start: Instant,
    spent: Duration,
}

impl Run {
    pub(super) fn new(plan: Plan, has_threads: bool) -> Arc<Self> {
        report::install_panic_hook();
        let pauses = || Lock::new(Pauses { start: Instant::now(), spent: Duration::ZERO });
        Arc::new(Self {
            plan,
            journal: Lock::default(),
            progress: 0.into(),
            panics: 0.into(),
            faults: Faults::new(&plan),
            late_writes: LateWrites::default(),
            is_watched_over: false.into(),
            account: Lock::default(),
            position: Lock::new(Position::new(Owner('r', 0))),
            main: Lock::default(),
            block_ons: 0.into(),
            pauses: has_threads.then(pauses),
            patience: Lock::new(PATIENCE),
        })
    }

    pub(super) fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(|current| current.try_borrow().ok()?.clone()).ok()?
    }

    pub(super) fn main(&self) -> Option<Arc<Actor>> {
        self.main.with(|main| main.upgrade())
    }

    pub(super) fn has_threads(&self) -> bool {
        self.pauses.is_some()
    }

    pub(super) fn with_account<R>(&self, f: impl FnOnce(&mut Account) -> R) -> R {
        // An allocation in `f` must not come back here.
        step::choosing(|| self.account.with(f))
    }

    /// An ordinary seeded run has too many departures to be of use, and keeps only its fault.
    pub(super) fn keeps(&self, kind: Kind) -> bool {
        *self.plan.script != Script::Seed || Kind::FAULTS.contains(&kind)
    }

    pub(super) fn note_departure(&self, departure: Departure, site: Option<Site>) {
        if self.keeps(departure.0.kind) {
            self.with_account(|account| account.add(departure, site));
        }
    }

    /// The index of the event with which the one at `index` changes places.
    pub(super) fn swap(&self, proposed: u32, index: u32) -> u32 {
        let point = self.position.with(|position| position.pass(Kind::Swap));
        let proposed = Some(proposed).filter(|&other| other != index);
        let Some(departure) = self.plan.script.decide(point, proposed) else { return index };
        self.note_departure(departure, None);
        departure.1
    }

    /// Has this thread work for `run` while `f` runs. Afterwards a panic still reports that run,
    /// unless the thread goes back to another.
    pub(super) fn scope<R>(run: Option<&Arc<Self>>, f: impl FnOnce() -> R) -> R {
        struct Restore(Option<Arc<Run>>);

        impl Drop for Restore {
            fn drop(&mut self) {
                if self.0.is_some() && super::is_on() {
                    _ = CURRENT.try_with(|current| current.replace(self.0.take()));
                }
            }
        }

        let enter = |run| CURRENT.try_with(|current| current.replace(Some(run))).ok()?;
        let _restore = run.cloned().map(|run| Restore(enter(run)));
        f()
    }

    /// Makes `actor` a member of this thread's run, if there is one.
    #[cold]
    pub(super) fn admit(actor: &Arc<Actor>) -> Option<&(Arc<Self>, usize)> {
        let (run, entry) = (Self::current()?, (Arc::downgrade(actor), Outcome::default()));
        let key = run.journal.with(|journal| journal.actors.insert(entry));
        Some(actor.membership.get_or_init(|| (run, key)))
    }

    pub(super) fn remove(&self, key: usize, actor: &Actor) {
        let last = self.journal.with(|journal| {
            let (_, last) = journal.actors.remove(key);
            if !matches!(last.end, End::Finished | End::Panicked) {
                journal.add(&actor.who, Outcome { end: End::Cancelled, ..Outcome::default() });
            }
            last
        });
        let woken_by = actor.trail.with(|trail| trail.woken_by.take());
        if let Some(waker) = woken_by.filter(|_| !matches!(last.end, End::Finished | End::Panicked))
        {
            let waiter = Site { who: actor.who.clone(), stack: last.stack };
            self.with_account(|account| account.clues.add(Clue::CancelledAwake { waiter, waker }));
        }
    }

    /// Whether a step that begins now takes liberties. In a long run, fewer and fewer do.
    pub(super) fn shakes_step(&self, dice: &mut Sequence) -> bool {
        let rate = 1 + (self.progress.load(Relaxed) as u64 / SHORT_RUN).min(RAREST_SHAKE - 1);
        if !dice.one_in(rate as u32) && !self.plan.script.is_fixed() {
            return false;
        }
        // Workers that are idle take each task at once, so only a late start changes the order.
        // A plan with holds has those for it.
        if self.has_threads()
            && self.plan.holds == 0
            && dice.one_in(self.plan.pauses)
            && self.may_pause()
        {
            self.pause(Duration::from_micros(1 << dice.below(10)));
        }
        true
    }

    /// Pauses take a third of a run's time at most, after its first milliseconds.
    pub(super) fn may_pause(&self) -> bool {
        let free = Duration::from_millis(if self.plan.holds > 0 { 100 } else { 1 });
        let has_room = |pauses: &mut Pauses| pauses.spent < free + pauses.start.elapsed() / 3;
        self.pauses.as_ref().is_some_and(|pauses| pauses.with(has_room))
    }

    pub(super) fn pause(&self, length: Duration) {
        let start = Instant::now();
        thread::sleep(length);
        if let Some(pauses) = &self.pauses {
            pauses.with(|pauses| pauses.spent += start.elapsed());
        }
    }

    /// Notes a step of the actor at `key`, which has passed so many await points.
    pub(super) fn record(&self, key: usize, who: &Who, outcome: Outcome, points: usize) {
        self.progress.store(self.progress.load(Relaxed).wrapping_add(1 + points), Relaxed);
        self.journal.with(|journal| {
            journal.add(who, outcome.clone());
            journal.actors[key].1 = outcome;
        });
    }

    /// Waits for a blocking job that a current-thread runtime has just started, so that the speed of
    /// its thread has no say in the order of the tasks. Long jobs soon use up the patience for that.
    pub(super) fn await_job(&self, has_started: impl Fn() -> bool, is_done: impl Fn() -> bool) {
        const FREE: Duration = Duration::from_millis(1);

        let patience = self.patience.with(|patience| *patience);
        if patience.is_zero() {
            return;
        }
        let wait = |limit: Duration, is_over: &dyn Fn() -> bool| {
            let start = Instant::now();
            while !is_over() && start.elapsed() < limit {
                if start.elapsed() < FREE { thread::yield_now() } else { thread::sleep(FREE / 4) }
            }
            if is_over() { start.elapsed() } else { Duration::MAX }
        };
        let spent = match wait(SLOWEST_START, &has_started) {
            Duration::MAX => Duration::MAX,
            _ => wait(FREE + patience, &is_done),
        };
        self.patience.with(|left| *left = left.saturating_sub(spent.saturating_sub(FREE)));
    }
}

/// The future of a `block_on`.
pub(super) struct Main {
    actor: Arc<Actor>,
    watch: Watch,
}

impl Main {
    #[track_caller]
    pub(super) fn new(run: &Arc<Run>) -> Self {
        let who = Who { label: Label::Main, name: None, location: Location::caller() };
        let actor = Actor::numbered(run.plan, who, run.block_ons.fetch_add(1, Relaxed));
        run.main.with(|main| *main = Arc::downgrade(&actor));
        Self { watch: Watch::new(run, &actor), actor }
    }

    /// Returns the actor for the next step.
    ///
    /// # Panics
    ///
    /// If the run has been found deadlocked.
    pub(super) fn before_step(&mut self, cx: &Context<'_>) -> &Arc<Actor> {
        self.watch.before_step(cx.waker());
        &self.actor
    }
}

impl Drop for Main {
    fn drop(&mut self) {
        self.actor.end();
    }
}
