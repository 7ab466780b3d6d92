//! What a runtime does differently under `TOKAIDO_SEED`: see [`crate::engine::seeded`].

use std::future::poll_fn;
use std::pin::Pin;

use super::{Config, Runtime};
use crate::engine::coop;
use crate::engine::pool::Flavor;
use crate::engine::seeded::{Main, Plan};
use crate::engine::task::{Activity, TaskRef};

/// Only a runtime that can replay needs its timers to fire in groups.
pub(super) fn needs_timeline(config: &Config) -> bool {
    #[cfg(tokio_unstable)]
    if config.host.is_some() {
        return false;
    }
    config.pool.flavor == Flavor::CurrentThread && Plan::from_env().is_some()
}

impl Runtime {
    /// Has the future of a `block_on` take its steps as a seeded task does, if the runtime is seeded.
    #[track_caller]
    pub(super) fn in_steps<F: Future>(
        &self,
        mut future: Pin<&mut F>,
    ) -> impl Future<Output = F::Output> {
        let mut main = None;
        if let Some(run) = &self.run {
            main = Some(Main::new(run));
        }
        poll_fn(move |cx| match &mut main {
            Some(main) => coop::run_step(main.before_step(cx), cx, |cx| future.as_mut().poll(cx)),
            None => future.as_mut().poll(cx),
        })
    }

    /// Gives a blocking job of a current-thread runtime the time to end. Each such job holds the
    /// clock until it has handed over its result.
    pub(super) fn await_job(&self, job: &TaskRef) {
        if let (Some(run), Some(poller)) = (&self.run, self.poller()) {
            run.await_job(|| job.activity() != Activity::Queued, || !poller.is_clock_held());
        }
    }
}
