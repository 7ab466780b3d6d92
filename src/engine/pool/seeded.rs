//! What a pool does differently under `TOKAIDO_SEED`: see [`crate::engine::seeded`].

use core::task::{Context, Poll};

use super::{Pool, Worker};
use crate::engine::coop;
use crate::engine::seeded::{Actor, Cause, Label, Plan, Rank, ReadySet};
use crate::engine::task::Task;

/// A worker polls for events after one step in so many, and after each yield.
const EVENT_RATE: u32 = 8;

/// A batch of a `LocalSet` ends before one step in so many, and after each yield.
pub(super) const BATCH_END_RATE: u32 = 4;

pub(super) fn push(ready: &ReadySet<Task>, task: Task) {
    fn rank_of(task: &Task) -> &Rank {
        &task.header().actor.get().expect("its pool has given it one").rank
    }

    ready.push(task, rank_of, Cause::of(coop::has_yielded()));
}

impl Pool {
    pub(crate) fn plan(&self) -> Option<Plan> {
        self.shared.seeded.as_ref().map(ReadySet::plan)
    }

    #[inline]
    pub(super) fn give_actor(&self, task: &Task) {
        let (Some(ready), header) = (&self.shared.seeded, task.header()) else { return };
        let label = if self.config.is_nested { Label::Local } else { Label::Task }(ready.admit());
        header
            .actor
            .get_or_init(|| Actor::new(ready.plan(), label, header.name(), header.location()));
    }
}

impl Worker<'_> {
    /// Runs tasks until `poll` is ready. That takes its turn among them like any other.
    pub(super) fn drive_seeded(
        &self,
        ready: &ReadySet<Task>,
        poll: &mut dyn FnMut(&mut Context<'_>) -> Poll<()>,
    ) {
        let (main, rank) = (&self.core.main_waker.0, Rank::default());
        let (mut dice, mut cause) = (ready.fork(), Cause::Wake);
        main.take_wake();
        let mut turn = Some(ready.turn(&rank, cause));
        loop {
            if turn.is_none() && main.take_wake() {
                turn = Some(ready.turn(&rank, cause));
            }
            let task = match turn {
                // Tasks with a priority are not in the set. They keep their shares.
                _ if !self.pool.ranked.is_empty() && (turn.is_none() || dice.one_in(2)) => {
                    self.next().or_else(|| self.search(turn.is_none()))
                }
                turn => ready.pop_before(turn),
            };
            let has_yielded = match task {
                Some(task) => self.run_task(task),
                None if turn.take().is_some() => {
                    main.take_wake();
                    let (result, has_yielded) = self.poll_main(poll);
                    if result.is_ready() {
                        return;
                    }
                    cause = Cause::of(has_yielded);
                    has_yielded
                }
                None => {
                    self.park(|| main.is_woken(), &|| false);
                    continue;
                }
            };
            if has_yielded || dice.one_in(EVENT_RATE) {
                self.poll_events(true);
            }
        }
    }
}
