//! What a pool does differently under a seed: all its ready tasks are in one set.

use std::task::Waker;

use super::actor::Actor;
use super::order::{Cause, Rank, ReadySet};
use super::plan::Plan;
use super::run::Run;
use crate::engine::coop::{self, Label};
use crate::engine::pool::{MainFuture, Worker};
use crate::engine::task::{Header, Task};

/// A worker polls for events after one step in so many, and after each yield.
const EVENT_RATE: u32 = 8;

/// A batch of a `LocalSet` ends before one step in so many, and after each yield.
const BATCH_END_RATE: u32 = 4;

/// On tokio, the future of a `block_on` goes on once no task is ready, or after so many steps.
pub(super) const USUAL_DELAY_OF_MAIN: u32 = 61;

pub(crate) struct Order {
    ready: ReadySet<Task>,
    is_nested: bool,
}

impl Order {
    pub(crate) fn new(is_nested: bool) -> Option<Self> {
        Plan::from_env().map(|plan| Self { ready: ReadySet::new(plan), is_nested })
    }

    pub(super) fn plan(&self) -> Plan {
        self.ready.plan()
    }

    pub(crate) fn admit(&self, task: &Header) {
        let label = if self.is_nested { Label::Local } else { Label::Task }(self.ready.admit());
        task.role.0.get_or_init(|| Actor::new(self.plan(), label, task.name(), task.location()));
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.ready.len()
    }

    pub(crate) fn push(&self, task: Task) {
        let actor = task.header().role.0.get().expect("its pool has given it one");
        let rank =
            actor.delay(self.ready.draw_rank(&actor.rank, Cause::of(coop::has_yielded())), 0);
        self.ready.push(task, rank);
    }

    pub(crate) fn pop(&self) -> Option<Task> {
        self.ready.pop_before(None)
    }

    /// Puts events that came together in any order. That counts where one task waits for several.
    pub(crate) fn shuffle(&self, woken: &mut [Waker]) {
        for last in 1..woken.len() {
            let proposed = self.ready.below(last as u32 + 1);
            let other = Run::current().map_or(proposed, |run| run.swap(proposed, last as u32));
            woken.swap(last, last.min(other as usize));
        }
    }

    pub(crate) fn ends_batch(&self, has_yielded: bool) -> bool {
        has_yielded || self.ready.one_in(BATCH_END_RATE)
    }

    /// Runs tasks until `main` is ready. That takes its turn among them like any other.
    pub(crate) fn block_on(&self, worker: &Worker<'_>, main: &mut MainFuture<'_>) {
        let (ready, rank) = (&self.ready, Rank::default());
        let (mut dice, mut cause) = (ready.fork(), Cause::Wake);
        let run = Run::current();
        let actor = run.as_ref().and_then(|run| run.main());
        let place = |cause| {
            let drawn = ready.draw_rank(&rank, cause);
            ready.due(actor.as_ref().map_or(drawn, |it| it.delay(drawn, USUAL_DELAY_OF_MAIN)))
        };
        let is_idle = || ready.len() == 0 && !worker.is_main_woken();
        worker.take_main_wake();
        let mut due = Some(place(cause));
        loop {
            if due.is_none() && worker.take_main_wake() {
                due = Some(place(cause));
            }
            // Tasks with a priority are not in the set. They keep their shares.
            let task = if worker.pool().has_ranked_work() && (due.is_none() || dice.one_in(2)) {
                worker.next().or_else(|| worker.search(due.is_none()))
            } else {
                ready.pop_before(due)
            };
            let has_yielded = match task {
                Some(task) => worker.run_task(task),
                None if due.take().is_some() => {
                    worker.take_main_wake();
                    let (result, has_yielded) = worker.poll_main(main);
                    if result.is_ready() {
                        return;
                    }
                    cause = Cause::of(has_yielded);
                    has_yielded
                }
                None => {
                    if let Some(run) = run.as_ref().filter(|run| run.has_put_off()) {
                        worker.poll_events(true);
                        if is_idle() {
                            run.note_idle();
                        }
                        if !is_idle() {
                            continue;
                        }
                    }
                    worker.park(|| worker.is_main_woken());
                    continue;
                }
            };
            if has_yielded || dice.one_in(EVENT_RATE) {
                worker.poll_events(true);
            }
        }
    }
}
