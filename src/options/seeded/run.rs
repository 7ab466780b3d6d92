//! What happens in one seeded runtime: its live tasks, and its last steps.

use std::cell::RefCell;
use std::panic::Location;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicUsize};
use std::sync::{Arc, Weak};
use std::task::Context;
use std::thread;
use std::time::{Duration, Instant};

use slab::Slab;

use super::actor::{Actor, End, Outcome, Who};
use super::hang::Watch;
use super::plan::{Plan, SHORT_RUN, Stream};
use super::report;
use super::sequence::Sequence;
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
            block_ons: 0.into(),
            pauses: has_threads.then(pauses),
            patience: Lock::new(PATIENCE),
        })
    }

    pub(super) fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(|current| current.try_borrow().ok()?.clone()).ok()?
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

    pub(super) fn remove(&self, key: usize, who: &Who) {
        self.journal.with(|journal| {
            if !matches!(journal.actors.remove(key).1.end, End::Finished | End::Panicked) {
                journal.add(who, Outcome { end: End::Cancelled, ..Outcome::default() });
            }
        });
    }

    /// Whether a step that begins now takes liberties. In a long run, fewer and fewer do.
    pub(super) fn shakes_step(&self, dice: &mut Sequence) -> bool {
        let rate = 1 + (self.progress.load(Relaxed) as u64 / SHORT_RUN).min(RAREST_SHAKE - 1);
        if !dice.one_in(rate as u32) {
            return false;
        }
        if let Some(pauses) = self.pauses.as_ref().filter(|_| dice.one_in(self.plan.pauses)) {
            Pauses::take(pauses, Duration::from_micros(1 << dice.below(10)));
        }
        true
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

impl Pauses {
    /// Workers that are idle take each task at once, so only a late start changes the order. Pauses
    /// take a third of a run's time at most, after its first milliseconds.
    fn take(this: &Lock<Self>, length: Duration) {
        let allowance = |pauses: &Self| Duration::from_millis(1) + pauses.start.elapsed() / 3;
        if this.with(|pauses| pauses.spent < allowance(pauses)) {
            let start = Instant::now();
            thread::sleep(length);
            this.with(|pauses| pauses.spent += start.elapsed());
        }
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
        let dice = run.plan.dice(Stream::Main, run.block_ons.fetch_add(1, Relaxed));
        let who = Who { label: Label::Main, name: None, location: Location::caller() };
        let actor = Actor::with_dice(run.plan, who, dice);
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
