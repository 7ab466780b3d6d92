//! The report of a seeded run: its cause, its last steps, what each task waits for, and any circle of locks.

use std::collections::HashMap;
use std::fmt::{self, Display, Write};
use std::sync::Once;
use std::sync::atomic::Ordering::Relaxed;
use std::{panic, thread};

use super::actor::{End, HeldLock, Outcome, Who};
use super::cause::Account;
use super::clue::Site;
use super::departure::{Kind, Script};
use super::plan::Plan;
use super::run::Run;
use super::step;
use crate::engine::coop::{Awaited, Label};

/// A test may catch any number of panics. Those after the first few get one line.
const FULL_REPORTS: u32 = 3;

/// How many waiting tasks a report lists.
const LISTED_TASKS: usize = 50;

/// Has each panic from now on print the seed, after whatever the hook before has printed.
pub(super) fn install_panic_hook() {
    static INSTALLED: Once = Once::new();
    // The hook cannot be changed during a panic.
    if !thread::panicking() {
        INSTALLED.call_once(|| {
            let earlier = panic::take_hook();
            panic::set_hook(Box::new(move |info| {
                earlier(info);
                eprint!("{}", after_panic());
            }));
        });
    }
}

fn after_panic() -> String {
    let step = step::with(|step| (step.actor.who.clone(), step.outcome.borrow().clone()));
    let subject = step.as_ref().map_or("this thread".into(), |(who, _)| who.label.to_string());
    let headline = subject + " panicked";
    match Run::current() {
        Some(run) if run.panics.fetch_add(1, Relaxed) < FULL_REPORTS => {
            let mut snapshot = Snapshot::of(&run);
            snapshot.steps.extend(step);
            snapshot.yielded = step::with(|step| {
                let is_test = step.actor.who.label == Label::Main;
                step.actor.trail.with(|trail| trail.yielded.clone().filter(|_| is_test))
            })
            .flatten();
            snapshot.report(&headline)
        }
        Some(run) => first_line(&headline, run.plan.seed),
        // A thread of the program's own. `Plan::from_env` might panic in turn.
        None => {
            std::env::var("TOKAIDO_SEED").map_or(String::new(), |seed| first_line(&headline, seed))
        }
    }
}

/// Whoever has chosen or asked for the departures gets a report in any case. The test may yet return
/// an error.
pub(super) fn at_end(run: &Run) {
    if *run.plan.script != Script::Seed && run.panics.load(Relaxed) == 0 {
        let snapshot = Snapshot { has_failed: false, ..Snapshot::of(run) };
        eprint!("{}", snapshot.report("the runtime shut down"));
    }
}

fn first_line(headline: &str, seed: impl Display) -> String {
    format!("tokaido: {headline}, under TOKAIDO_SEED={seed}\n")
}

/// A run at one moment.
pub(super) struct Snapshot {
    plan: Plan,
    account: Account,
    has_failed: bool,
    /// The last `yield_now` of a test that has panicked, unless it has waited since.
    yielded: Option<Site>,
    steps: Vec<(Who, Outcome)>,
    tasks: Vec<Task>,
    /// The locks that are held, in the order in which a report numbers them.
    locks: Vec<HeldLock>,
    /// The tasks that hold each lock, as indices.
    holders: HashMap<usize, Vec<usize>>,
}

struct Task {
    who: Who,
    /// `None` while it runs.
    last: Option<Outcome>,
    held: Vec<HeldLock>,
}

impl Task {
    fn waits(&self) -> impl Iterator<Item = Awaited> {
        let waiting = self.last.iter().filter(|last| last.end == End::Waited);
        waiting.flat_map(|last| last.waits).flatten()
    }
}

impl Snapshot {
    pub(super) fn of(run: &Run) -> Self {
        let (steps, actors): (_, Vec<_>) = run.journal.with(|journal| {
            (journal.last_steps(), journal.actors.iter().map(|(_, entry)| entry.clone()).collect())
        });
        let mut tasks = Vec::new();
        for (actor, last) in actors {
            let Some(actor) = actor.upgrade() else { continue };
            let last = Some(last).filter(|_| !actor.is_running.load(Relaxed));
            tasks.push(Task {
                who: actor.who.clone(),
                last,
                held: actor.held.with(|it| it.clone().into()),
            });
        }
        tasks.sort_by_key(|task| task.who.label);

        let (mut locks, mut holders) = (Vec::new(), HashMap::<usize, Vec<usize>>::new());
        for (index, task) in tasks.iter().enumerate() {
            for lock in &task.held {
                let holders = holders.entry(lock.address).or_default();
                locks.extend(holders.is_empty().then_some(*lock));
                holders.extend((holders.last() != Some(&index)).then_some(index));
            }
        }
        let account = run.with_account(|account| account.clone());
        Self {
            plan: run.plan,
            account,
            has_failed: true,
            yielded: None,
            steps,
            tasks,
            locks,
            holders,
        }
    }

    /// Whether a task runs, or waits for something that ends by itself.
    pub(super) fn has_work_under_way(&self) -> bool {
        let ends = |awaited: Awaited| matches!(awaited, Awaited::Timer | Awaited::BlockingJob);
        self.tasks.iter().any(|task| task.last.is_none() || task.waits().any(ends))
    }

    /// Whether each task waits only for other tasks, and for locks that cannot have left them.
    pub(super) fn is_closed_off(&self) -> bool {
        let mut locks = self.tasks.iter().flat_map(|task| &task.held);
        let is_internal = |awaited: Awaited| match awaited {
            Awaited::Permits(lock) => self.holders.contains_key(&lock),
            _ => matches!(awaited, Awaited::Task(_) | Awaited::JoinSet),
        };
        locks.all(|lock| !lock.is_owned)
            && self
                .tasks
                .iter()
                .all(|task| task.waits().count() > 0 && task.waits().all(is_internal))
    }

    pub(super) fn has_circle(&self) -> bool {
        self.circle().is_some()
    }

    /// The tasks that keep the task at `index` waiting: the holders of its locks, and those it joins.
    fn blockers(&self, index: usize) -> Vec<(Awaited, usize)> {
        let mut blockers = Vec::new();
        for awaited in self.tasks[index].waits() {
            match awaited {
                Awaited::Permits(lock) => {
                    let holders = self.holders.get(&lock).into_iter().flatten();
                    blockers.extend(holders.map(|&holder| (awaited, holder)));
                }
                Awaited::Task(label) => {
                    let found = self.tasks.binary_search_by_key(&label, |task| task.who.label);
                    blockers.extend(found.map(|joined| (awaited, joined)));
                }
                _ => {}
            }
        }
        blockers
    }

    /// Tasks of which each waits for the next, and the last for the first, with what they wait for.
    fn circle(&self) -> Option<Vec<(usize, Awaited)>> {
        // Tasks that wait for no remaining task are taken away, until only circles and their tails
        // are left. From any of those, a walk has to come back to a task that it has passed.
        let blockers: Vec<_> = (0..self.tasks.len()).map(|index| self.blockers(index)).collect();
        let mut left: Vec<usize> = blockers.iter().map(Vec::len).collect();
        let mut blocked = vec![Vec::new(); left.len()];
        for (index, blockers) in blockers.iter().enumerate() {
            blockers.iter().for_each(|&(_, blocker)| blocked[blocker].push(index));
        }
        let mut free: Vec<usize> = (0..left.len()).filter(|&index| left[index] == 0).collect();
        while let Some(index) = free.pop() {
            for &waiter in &blocked[index] {
                left[waiter] -= 1;
                free.extend((left[waiter] == 0).then_some(waiter));
            }
        }

        let mut index = left.iter().position(|&count| count > 0)?;
        let (mut walk, mut passed) = (Vec::new(), vec![None; left.len()]);
        while passed[index].is_none() {
            passed[index] = Some(walk.len());
            let &(awaited, next) = blockers[index].iter().find(|(_, next)| left[*next] > 0)?;
            walk.push((index, awaited));
            index = next;
        }
        Some(walk.split_off(passed[index]?))
    }

    pub(super) fn report(&self, headline: &str) -> String {
        let mut text = first_line(headline, self.plan.seed);
        self.write_body(&mut text).expect("a string takes any text");
        text
    }

    fn write_body(&self, out: &mut String) -> fmt::Result {
        self.account.write(out, self.plan.script, self.has_failed, self.yielded.as_ref())?;
        if !self.steps.is_empty() {
            writeln!(out, "  The last steps, oldest first:")?;
        }
        for (who, outcome) in &self.steps {
            writeln!(out, "    {who} {}{}", self.deeds(outcome), place(outcome))?;
        }
        let is_left = |task: &&Task| task.last.as_ref().is_none_or(|it| it.end != End::Finished);
        let tasks: Vec<_> = self.tasks.iter().filter(is_left).collect();
        if !tasks.is_empty() {
            writeln!(out, "  The tasks now:")?;
        }
        for task in tasks.iter().take(LISTED_TASKS) {
            writeln!(out, "    {} {}", task.who, self.state(task))?;
        }
        if tasks.len() > LISTED_TASKS {
            writeln!(out, "    and {} more", tasks.len() - LISTED_TASKS)?;
        }
        if let Some(circle) = self.circle() {
            let has_lock = circle.iter().any(|(_, it)| matches!(it, Awaited::Permits(_)));
            writeln!(out, "  A circle of {}:", if has_lock { "locks" } else { "joins" })?;
            for (index, awaited) in circle {
                writeln!(
                    out,
                    "    {} waits for {}",
                    self.tasks[index].who,
                    self.name_with_holder(awaited)
                )?;
            }
        }
        if !self.plan.traces {
            writeln!(out, "  Add TOKAIDO_TRACE=1 to see the line of each await.")?;
        }
        Ok(())
    }

    fn deeds(&self, outcome: &Outcome) -> String {
        let short = outcome.short.map_or(String::new(), |(what, len)| {
            let what = Kind::name(what);
            format!("had a {what} cut to {len} byte{}, and ", if len == 1 { "" } else { "s" })
        });
        let end = match outcome.end {
            End::Waited => format!("waited for {}", self.waits(outcome, Self::name)),
            End::WokenSpuriously => {
                format!(
                    "waited for {}, and was woken for no reason",
                    self.waits(outcome, Self::name)
                )
            }
            End::Yielded => "yielded".into(),
            End::MadeToYield => "was made to yield".into(),
            End::Finished => "finished".into(),
            End::Cancelled => "was cancelled".into(),
            End::Panicked => "panicked".into(),
        };
        match outcome.repeats {
            0 => short + &end,
            more => format!("{short}{end} ({} times)", more.saturating_add(1)),
        }
    }

    fn state(&self, task: &Task) -> String {
        let mut text = match &task.last {
            None => "is running".into(),
            Some(last) if last.end == End::Waited => {
                format!("waits for {}{}", self.waits(last, Self::name_with_holder), place(last))
            }
            Some(last) => format!("is ready{}", place(last)),
        };
        for lock in &task.held {
            text += &format!("; it holds {}", self.lock(lock.address).unwrap_or_default());
        }
        text
    }

    fn waits(&self, outcome: &Outcome, name: fn(&Self, Awaited) -> String) -> String {
        let names: Vec<_> = outcome.waits.into_iter().flatten().map(|it| name(self, it)).collect();
        if names.is_empty() { "a future that is not tokio's".into() } else { names.join(" or ") }
    }

    fn name(&self, awaited: Awaited) -> String {
        match awaited {
            Awaited::Permits(address) => {
                self.lock(address).unwrap_or("a lock or a semaphore".into())
            }
            Awaited::Task(label) => format!("{label} to end"),
            Awaited::JoinSet => "a task of a `JoinSet` to end".into(),
            Awaited::Event(what) => what.into(),
            Awaited::Timer => "a timer".into(),
            Awaited::BlockingJob => "a blocking job".into(),
        }
    }

    fn name_with_holder(&self, awaited: Awaited) -> String {
        let Awaited::Permits(address) = awaited else { return self.name(awaited) };
        let holder = self.holders.get(&address).map(|holders| self.tasks[holders[0]].who.label);
        self.name(awaited) + &holder.map_or(String::new(), |holder| format!(", held by {holder}"))
    }

    fn lock(&self, address: usize) -> Option<String> {
        let index = self.locks.iter().position(|lock| lock.address == address)?;
        Some(format!("lock {} (of `{}`)", index + 1, (self.locks[index].contents)()))
    }
}

fn place(outcome: &Outcome) -> String {
    let has_ended = matches!(outcome.end, End::Finished | End::Panicked);
    let line = if has_ended { None } else { outcome.stack.line() };
    line.map_or(String::new(), |line| format!(", at {line}"))
}

impl Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Main => f.write_str("main"),
            Self::Task(number) => write!(f, "task {number}"),
            Self::Local(number) => write!(f, "local task {number}"),
        }
    }
}

impl Display for Who {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let name = self.name.as_ref().map_or(String::new(), |name| format!(" {name:?}"));
        write!(f, "{}{name} ({})", self.label, self.place())
    }
}
