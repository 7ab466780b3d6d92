//! Handing a runtime's workers and blocking tasks to its threads.

use std::cell::Cell;
use std::io;
use std::sync::Arc;

use super::Runtime;
use crate::engine::blocking::{BlockingPool, Obligation, Urgency, Vacancy};
use crate::engine::driver::Poller;
use crate::engine::park::AsyncContext;
use crate::engine::pool::Worker;
use crate::engine::task::Task;
use crate::engine::timer::Clock;

impl Runtime {
    pub(crate) fn blocking(&self) -> &BlockingPool {
        &self.blocking
    }

    /// Runs a task that completes in one poll on a blocking thread. After shutdown, it is cancelled.
    ///
    /// It is an error if the system refuses a thread and there is no other that will get to the task.
    pub(crate) fn run_blocking(
        self: &Arc<Self>,
        mut task: Task,
        obligation: Obligation,
    ) -> io::Result<()> {
        let job = task.bind(Some(&self.pool));
        let poller = self.poller().filter(|_| Clock::CAN_PAUSE && self.is_current_thread());
        self.fill(self.blocking.push_task(task, obligation, poller.map(Poller::hold_clock)))?;
        if let Some(poller) = poller {
            // Each job holds the clock until it has handed over its result.
            self.run.await_job(&job, || !poller.is_clock_held());
        }
        Ok(())
    }

    /// Has a thread be the worker with `index`, unless another is by then.
    pub(super) fn run_worker(self: &Arc<Self>, index: usize, urgency: Urgency) -> io::Result<()> {
        self.fill(self.blocking.push_worker(index, urgency))
    }

    fn fill(self: &Arc<Self>, vacancy: Option<Vacancy>) -> io::Result<()> {
        let Some(vacancy) = vacancy else { return Ok(()) };
        let runtime = Arc::clone(self);
        let life = move || {
            let work = |index: usize| {
                if let Some(worker) = Worker::claim(&runtime.pool, index) {
                    AsyncContext::Replaceable.scope(|| worker.run());
                }
            };
            runtime.adopt_thread(|| runtime.blocking.serve(vacancy, work));
        };
        self.blocking.start(vacancy, Box::new(life))
    }
}

thread_local!(static IS_BRIDGE: Cell<bool> = const { Cell::new(false) });

/// Counts this thread as a bridge of its runtime's blocking pool, until it is dropped.
pub(in crate::engine) struct Bridge(Arc<Runtime>);

impl Bridge {
    /// For a thread that is about to wait for a future. `None` unless it is a worker that has given
    /// up its core, and does not count yet.
    pub(in crate::engine) fn begin() -> Option<Self> {
        let runtime = Worker::with_current(|worker| {
            let worker = worker.filter(|worker| !worker.has_core() && !IS_BRIDGE.get())?;
            Runtime::of_this_thread().filter(|runtime| worker.belongs_to(&runtime.pool))
        })?;
        IS_BRIDGE.set(true);
        // If the system refuses the thread, the tasks wait for one of those that there are.
        _ = runtime.fill(runtime.blocking.begin_bridge());
        Some(Self(runtime))
    }
}

impl Drop for Bridge {
    fn drop(&mut self) {
        IS_BRIDGE.set(false);
        self.0.blocking.end_bridge();
    }
}
