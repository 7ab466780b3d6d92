//! A current-thread runtime that its *host*, a loop of the program's, runs a *turn* at a time.

mod driver;

use std::iter;
use std::sync::Arc;
use std::time::Duration;

pub(crate) use self::driver::{LoopDriver, event_limits};
use crate::engine::park::AsyncContext;
use crate::engine::pool::Worker;
use crate::engine::runtime::Runtime;

/// Gives a runtime its turns. Once this is dropped, the host hears no more of it.
pub(crate) struct Turns {
    runtime: Arc<Runtime>,
    driver: Arc<LoopDriver>,
}

impl Turns {
    /// `runtime` was started with `driver`.
    pub(crate) fn new(runtime: &Arc<Runtime>, driver: Arc<LoopDriver>) -> Self {
        driver.poller().note_running();
        runtime.claim_only_core().expect("the runtime is new").leave_asleep();
        driver.end_turn();
        Self { runtime: Arc::clone(runtime), driver }
    }

    pub(crate) fn driver(&self) -> &Arc<LoopDriver> {
        &self.driver
    }

    /// Runs `first`, waits for work for at most `timeout`, and then polls up to `limit` tasks.
    /// Returns how many it polled.
    #[track_caller]
    pub(crate) fn take<R>(
        &mut self,
        first: impl FnOnce() -> R,
        timeout: Option<Duration>,
        limit: usize,
    ) -> (usize, R) {
        /// The two guards end a turn, also after a panic.
        struct End<'a>(&'a LoopDriver);
        struct Leave<'a>(Worker<'a>);

        impl Drop for End<'_> {
            fn drop(&mut self) {
                self.0.end_turn();
            }
        }

        impl Drop for Leave<'_> {
            fn drop(&mut self) {
                self.0.leave_asleep();
            }
        }

        let Self { runtime, driver } = &*self;
        runtime.occupy_thread(AsyncContext::Irreplaceable, || {
            driver.begin_turn();
            let _end = End(driver);
            let leave = Leave(runtime.claim_only_core().expect("a turn borrows the event loop"));
            let (worker, tasks) = (&leave.0, &runtime.pool().listener().per_task);
            // Turns may be too short for the shared queue's interval ever to come round.
            worker.take_shared();
            worker.as_current(|| {
                tasks.pass_panic_on(worker);
                let output = first();
                driver.plan(timeout);
                gather(worker, timeout != Some(Duration::ZERO) && !driver.needs_turn());
                driver.answer_requests();
                let polls = run_at_most(worker, limit);
                tasks.pass_panic_on(worker);
                (polls, output)
            })
        })
    }

    /// How long the host may wait before the next turn, unless it is notified.
    pub(crate) fn time_to_next(&self) -> Option<Duration> {
        let pool = self.runtime.pool();
        let has_tasks = pool.listener().per_task.workers[0].private.get() > 0;
        if has_tasks || pool.has_shared_work() || self.driver.needs_turn() {
            return Some(Duration::ZERO);
        }
        self.driver.until_next_timer()
    }

    /// Is readable when the host has been notified, or there are I/O events.
    #[cfg(unix)]
    pub(crate) fn descriptor(&self) -> Option<std::os::fd::RawFd> {
        #[cfg(feature = "__reactor")]
        return self.driver.poller().started_reactor()?.poller().descriptor();
        #[cfg(not(feature = "__reactor"))]
        return None;
    }
}

impl Drop for Turns {
    /// The shutdown is a last turn, which never ends.
    fn drop(&mut self) {
        self.driver.begin_turn();
    }
}

/// Wakes the tasks whose I/O or timers are due. With nothing to run, it waits if it `may_wait`.
fn gather(worker: &Worker<'_>, may_wait: bool) {
    let has_work = worker.has_any_work();
    if may_wait && !has_work {
        worker.park(|| false);
    } else {
        worker.poll_events(has_work);
    }
    worker.requeue_deferred();
}

/// Polls up to `limit` tasks, none of them twice if it yields, and tells how many.
fn run_at_most(worker: &Worker<'_>, limit: usize) -> usize {
    let next = || worker.next().or_else(|| worker.search(!worker.has_deferred()));
    let mut polls = 0;
    for task in iter::from_fn(next).take(limit) {
        worker.run_task(task);
        polls += 1;
    }
    if !worker.has_own_work() {
        worker.give_memory_back();
    }
    polls
}
