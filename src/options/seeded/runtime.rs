//! What a runtime does differently under a seed.

use std::future::poll_fn;
use std::pin::Pin;
use std::sync::Arc;

use super::report;
use super::run::{self, Main};
use crate::engine::pool::{Flavor, Pool};
use crate::engine::task::{Activity, Header};

/// `None` in a runtime that is not seeded.
pub(crate) struct Run(Option<Arc<run::Run>>);

impl Run {
    pub(crate) fn new(pool: &Pool) -> Self {
        let has_threads = pool.flavor() == Flavor::MultiThread;
        Self(pool.order().map(|order| run::Run::new(order.plan(), has_threads)))
    }

    pub(crate) fn select_seed(&self) -> Option<u32> {
        self.0.as_ref().map(|run| run.plan.select_seed())
    }

    pub(crate) fn scope<R>(&self, f: impl FnOnce() -> R) -> R {
        run::Run::scope(self.0.as_ref(), f)
    }

    /// Has `future` take its steps as a seeded task does.
    #[track_caller]
    pub(crate) fn main<F: Future>(
        &self,
        mut future: Pin<&mut F>,
    ) -> impl Future<Output = F::Output> {
        // Not in a closure, which would hide the caller's place.
        let mut main = None;
        if let Some(run) = &self.0 {
            main = Some(Main::new(run));
        }
        poll_fn(move |cx| match &mut main {
            Some(main) => main.before_step(cx).step(cx, |cx| future.as_mut().poll(cx)),
            None => future.as_mut().poll(cx),
        })
    }

    pub(crate) fn end(&self) {
        if let Some(run) = &self.0 {
            run.late_writes.close();
            run.faults.end_stall();
            report::at_end(run);
        }
    }

    /// Gives `job` the time to end, so that the speed of its thread has no say in the order.
    pub(crate) fn await_job(&self, job: &Header, is_done: impl Fn() -> bool) {
        if let Some(run) = self.0.as_ref().filter(|_| super::is_on()) {
            run.await_job(|| job.activity() != Activity::Queued, is_done);
        }
    }
}
