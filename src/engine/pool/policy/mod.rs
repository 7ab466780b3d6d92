//! Which task a worker runs next, where a woken task goes, and when a sibling is woken.
//!
//! This is a plain state machine. It is told what has happened, may ask for the queues' lengths and
//! for the time, and answers with a decision. It touches no queue and no thread itself.
//!
//! 1. A task that the running one wakes goes to the *LIFO slot* and runs next, while its data is in
//!    the cache. At most three in a row come from there while others wait, or if polls are long.
//! 2. Other woken tasks are *ready*, and run in order.
//! 3. Tasks that have *yielded* run in rounds. A round begins with a poll for I/O and timers, and
//!    the tasks that are ready by then go first.
//! 4. Tasks that become ready during a round overtake it, for as long as they have credit. A round
//!    earns them a sixteenth of its time. So light work does not wait behind heavy work, and cannot
//!    slow it by more than that.
//! 5. The queue that all workers share gets a turn about every 150 µs, however long the polls are.
//! 6. A worker wakes a sibling when tasks wait behind the one that it polls. It does not during its
//!    *head start*, which is its first 150 µs of work after a park, if that task's family has proved
//!    quick: it will get to the others sooner than a sibling could. Should that poll turn out long,
//!    the driver's standby takes them within 4 ms, and the family has to prove itself again.
//!
//! A current-thread runtime has neither the slot nor rounds, and counts polls in place of time, so
//! that its order is the same in each run.

mod reputation;
#[cfg(all(test, not(loom)))]
mod tests;

use core::time::Duration;

pub(super) use self::reputation::Reputations;

/// Without std no time passes here, and the rules that need it are left out of the program.
const HAS_CLOCK: bool = cfg!(feature = "std");

/// So many tasks in a row may come from the LIFO slot while others wait.
const LONGEST_STREAK: u8 = 3;

/// The clock is read about this often, and at least after each [`MOST_POLLS_PER_SLICE`].
const SLICE: Duration = Duration::from_micros(150);
const MOST_POLLS_PER_SLICE: u32 = 61;

/// During a round, a poll for events is due after this long. It costs about 1% of that.
const EVENTS_DURING_ROUND: Duration = Duration::from_micros(120);

/// Polls of this length gain more from another core than its wake-up costs.
const WORTH_A_SIBLING: Duration = Duration::from_micros(15);

/// Polls of up to this length are quick. It is about what it takes to wake a sibling that is cold.
const QUICK: Duration = Duration::from_micros(75);

/// A round earns this fraction of its time as credit, up to [`MOST_CREDIT`].
const CREDIT_DIVISOR: u64 = 16;
const MOST_CREDIT: Duration = Duration::from_millis(2);

/// What the user can choose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    /// Whether a worker may keep tasks to itself, by rules 1 and 6. That needs a driver that looks
    /// for stranded tasks.
    pub(crate) lifo_slot: bool,
    /// A busy worker polls for events after this many polls at the latest.
    pub(crate) event_interval: u32,
    /// A busy worker takes a task from the shared queue after this many polls, in place of rule 5.
    pub(crate) shared_interval: Option<u32>,
}

/// What the policy may ask. Each answer costs something, so it asks only for what it needs.
pub(super) trait Facts {
    fn has_lifo(&self) -> bool;
    fn ready(&self) -> usize;
    fn yielded(&self) -> usize;
    fn shared(&self) -> usize;
    /// The time since this was last asked, or since the worker was last unparked.
    fn lap(&self) -> Duration;
}

/// What a worker does next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Step {
    RunLifo,
    /// Move the task in the LIFO slot behind the ready ones.
    DemoteLifo,
    RunReady,
    RunYielded,
    /// Run one task from the shared queue.
    RunShared,
    /// Make this worker's part of the shared queue ready.
    Refill,
    PollEvents,
    /// Only tasks that have yielded are left. Take from a sibling that has more urgent or many more
    /// tasks, and then poll for events.
    Balance,
    /// The worker has no task.
    Search,
}

/// How a task came to be woken on a worker's thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Cause {
    /// The running task has spawned or woken it.
    RunningTask,
    /// It was woken during its own poll.
    Itself,
    /// It has yielded, or used up its budget.
    Yield,
    /// I/O or a timer.
    Event,
}

/// Where a woken task goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Destination {
    Lifo,
    Ready,
    Yielded,
}

/// Whose time is passing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// Ready tasks run, since there is no round.
    Ready,
    /// So many more ready tasks run before the round begins.
    BeforeRound(usize),
    Round,
    Overtaking,
}

pub(super) struct Policy {
    rules: Rules,
    stage: Stage,
    /// How many tasks that have yielded are left of this round.
    round: usize,
    polls_since_round_began: u32,
    /// The polls since a task last yielded.
    polls_since_yielder: u32,
    /// Events have been polled since this round began.
    round_has_polled: bool,
    /// Nanoseconds. It is negative after a task has overtaken for longer than it could pay for.
    credit: i64,
    /// How many tasks in a row have come from the LIFO slot.
    streak: u8,
    until_events: u32,
    until_shared: u32,
    /// How many polls fill a slice, and how many this one has had.
    polls_per_slice: u32,
    polls: u32,
    /// How many polls like the last ones would fill a slice.
    fitting: u32,
    /// Nanoseconds since the last poll for events, as of the last reading of the clock.
    since_events: u64,
    /// The nanoseconds that are left of the head start.
    head_start: u64,
}

impl Policy {
    pub(super) fn new(rules: Rules) -> Self {
        Self {
            rules,
            stage: Stage::Ready,
            round: 0,
            polls_since_round_began: 0,
            polls_since_yielder: 0,
            round_has_polled: false,
            credit: 0,
            streak: 0,
            until_events: rules.event_interval,
            until_shared: rules.shared_interval.unwrap_or(1),
            polls_per_slice: 1,
            polls: 0,
            fitting: u32::MAX,
            since_events: 0,
            head_start: 0,
        }
    }

    #[inline(always)]
    pub(super) fn destination(&self, cause: Cause) -> Destination {
        match cause {
            Cause::RunningTask if self.has_lifo_slot() && !self.is_pipeline() => Destination::Lifo,
            Cause::Yield => Destination::Yielded,
            _ => Destination::Ready,
        }
    }

    /// No driver without std looks for stranded tasks.
    #[inline(always)]
    fn has_lifo_slot(&self) -> bool {
        cfg!(feature = "std") && self.rules.lifo_slot
    }

    /// Whether tasks with long polls keep waking each other, and would gain from running side by side.
    #[inline(always)]
    fn is_pipeline(&self) -> bool {
        let fitting = (nanos(SLICE) / nanos(WORTH_A_SIBLING)) as u32;
        self.streak >= LONGEST_STREAK && self.fitting <= fitting
    }

    /// The worker has come back from a park.
    pub(super) fn unparked(&mut self) {
        self.head_start = if self.has_lifo_slot() { nanos(SLICE) } else { 0 };
    }

    /// If so, the worker times its next poll with [`Policy::was_quick`].
    #[inline(always)]
    pub(super) fn has_head_start(&self) -> bool {
        HAS_CLOCK && self.head_start > 0
    }

    /// Whether the poll that has just ended was quick.
    pub(super) fn was_quick(&mut self, facts: &impl Facts) -> bool {
        self.read_clock(facts) <= nanos(QUICK)
    }

    /// Counts a poll that is about to begin.
    #[inline(always)]
    pub(super) fn count_poll(&mut self) {
        self.polls = self.polls.wrapping_add(1);
        self.until_events = self.until_events.saturating_sub(1);
        self.until_shared = self.until_shared.saturating_sub(1);
        self.polls_since_round_began = self.polls_since_round_began.saturating_add(1);
        self.polls_since_yielder = self.polls_since_yielder.saturating_add(1);
    }

    /// Whether to poll for events before the next task is chosen.
    #[inline(always)]
    pub(super) fn events_are_due(&mut self, facts: &impl Facts) -> bool {
        if HAS_CLOCK && self.polls >= self.polls_per_slice {
            self.end_slice(facts);
        }
        self.until_events == 0
    }

    #[inline(always)]
    pub(super) fn next(&mut self, facts: &impl Facts) -> Step {
        if self.until_shared <= 1 && self.takes_shared_turn(facts) {
            return Step::RunShared;
        }
        if self.has_lifo_slot() && facts.has_lifo() {
            if self.streak >= LONGEST_STREAK && facts.ready() + self.round > 0 {
                return Step::DemoteLifo;
            }
            self.streak = self.streak.saturating_add(1);
            return Step::RunLifo;
        }
        self.streak = 0;
        if self.stage != Stage::Ready {
            if let Some(step) = self.next_in_round(facts) {
                return step;
            }
        }
        if facts.ready() > 0 {
            Step::RunReady
        } else if facts.shared() > 0 {
            Step::Refill
        } else if facts.yielded() > 0 {
            Step::Balance
        } else {
            Step::Search
        }
    }

    #[inline(always)]
    fn takes_shared_turn(&mut self, facts: &impl Facts) -> bool {
        // One more than the interval, since the poll that follows is counted too.
        self.until_shared = self.shared_interval() + 1;
        facts.shared() > 0
    }

    /// With two at least, the worker's own tasks get a turn too.
    #[inline]
    fn shared_interval(&self) -> u32 {
        self.rules.shared_interval.unwrap_or(self.polls_per_slice.max(2)).min(u32::MAX - 1)
    }

    /// `None` once the round is over.
    #[inline(always)]
    fn next_in_round(&mut self, facts: &impl Facts) -> Option<Step> {
        match self.stage {
            // A long backlog of ready tasks does not stop the round altogether.
            Stage::BeforeRound(1..) if self.has_starved_yielder(facts) => {
                return Some(self.take_yielder());
            }
            Stage::BeforeRound(left @ 1..) if facts.ready() > 0 => {
                self.stage = Stage::BeforeRound(left - 1);
                return Some(Step::RunReady);
            }
            Stage::Overtaking if facts.ready() > 0 => return Some(Step::RunReady),
            Stage::Overtaking if facts.shared() > 0 => return Some(Step::Refill),
            Stage::BeforeRound(_) => self.polls_since_round_began = 0,
            Stage::Overtaking => {
                self.read_clock(facts);
            }
            _ => {}
        }
        if self.round > 0 && facts.yielded() > 0 {
            self.stage = Stage::Round;
            return Some(self.take_yielder());
        }
        // Polls that have turned long are noticed after one round at the latest.
        if self.polls > 1 {
            self.read_clock(facts);
        }
        (self.stage, self.round) = (Stage::Ready, 0);
        // The first to yield in a long round has waited long enough already.
        let is_overdue = self.polls_since_round_began >= self.rules.event_interval;
        // Tasks that were woken during the round go before the next, and get no extra turn.
        let has_next_batch = self.round_has_polled && facts.ready() > 0;
        ((is_overdue || has_next_batch) && facts.yielded() > 0).then_some(Step::PollEvents)
    }

    #[inline(always)]
    fn has_starved_yielder(&self, facts: &impl Facts) -> bool {
        self.polls_since_yielder > self.rules.event_interval
            && self.round > 0
            && facts.yielded() > 0
    }

    #[inline(always)]
    fn take_yielder(&mut self) -> Step {
        self.round -= 1;
        Step::RunYielded
    }

    #[inline(never)]
    fn end_slice(&mut self, facts: &impl Facts) {
        self.read_clock(facts);
        if matches!(self.stage, Stage::Round | Stage::Overtaking) && self.round > 0 {
            let may_overtake = self.credit > 0;
            self.stage = if may_overtake { Stage::Overtaking } else { Stage::Round };
            if may_overtake && self.since_events >= nanos(EVENTS_DURING_ROUND) {
                self.until_events = 0;
            }
        }
    }

    /// Accounts for the polls since the last reading, and returns the nanoseconds that they took.
    pub(super) fn read_clock(&mut self, facts: &impl Facts) -> u64 {
        let polls = core::mem::take(&mut self.polls);
        if !HAS_CLOCK || polls == 0 {
            return 0;
        }
        let elapsed = nanos(facts.lap());
        self.since_events = self.since_events.saturating_add(elapsed);
        self.head_start = self.head_start.saturating_sub(elapsed);
        let most = nanos(MOST_CREDIT) as i64;
        let earned = match self.stage {
            Stage::Round => (elapsed / CREDIT_DIVISOR) as i64,
            Stage::Overtaking => -(elapsed as i64),
            _ => 0,
        };
        self.credit = self.credit.saturating_add(earned).clamp(-most, most);

        let fitting = nanos(SLICE) * u64::from(polls) / elapsed.max(1);
        self.fitting = fitting.try_into().unwrap_or(u32::MAX);
        // It falls at once and rises slowly, so that a few short polls hide no long ones.
        let highest = (self.polls_per_slice * 2).min(MOST_POLLS_PER_SLICE);
        self.polls_per_slice = self.fitting.clamp(1, highest);
        self.until_shared = self.until_shared.min(self.shared_interval());
        elapsed
    }

    /// Whether to take a sibling's ready tasks now, since the alternative is to go on with a round.
    #[inline]
    pub(super) fn steals_during_round(&self, facts: &impl Facts) -> bool {
        HAS_CLOCK && self.stage == Stage::Overtaking && facts.ready() == 0
    }

    /// The task that has just run has yielded.
    #[inline(always)]
    pub(super) fn task_yielded(&mut self) {
        self.polls_since_yielder = 0;
        // It was heavy work itself, so its time is not charged to the light tasks.
        if self.stage == Stage::Overtaking {
            self.stage = Stage::Round;
        }
    }

    /// A task with a priority has yielded. It has no place in the rounds.
    pub(super) fn ranked_task_yielded(&mut self, facts: &impl Facts) {
        let ahead = u32::try_from(facts.ready() + facts.yielded()).unwrap_or(u32::MAX);
        self.until_events = self.until_events.min(ahead);
    }

    /// The worker has polled for events or has parked, and has queued the tasks that were woken.
    #[inline]
    pub(super) fn events_polled(&mut self, facts: &impl Facts) {
        (self.until_events, self.since_events) = (self.rules.event_interval, 0);
        self.round_has_polled = self.round > 0;
        if self.round == 0 {
            self.round = facts.yielded();
            self.stage =
                if self.round > 0 { Stage::BeforeRound(facts.ready()) } else { Stage::Ready };
        }
    }
}

/// How many of its `theirs` tasks that have yielded a sibling gives to a worker with `ours`.
pub(super) fn surplus(ours: usize, theirs: usize) -> usize {
    theirs.saturating_sub(ours) / 2
}

#[inline]
fn nanos(duration: Duration) -> u64 {
    duration.as_nanos() as u64
}
