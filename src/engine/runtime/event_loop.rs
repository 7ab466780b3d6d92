//! A current-thread runtime that a loop of the program's runs, a turn at a time.

use std::sync::Arc;
use std::time::Duration;

use super::Runtime;
use super::unstable::shut_down_for_panic;
use crate::engine::driver::LoopDriver;
use crate::engine::park::AsyncContext;

/// Gives a runtime its turns. Once this is dropped, the host hears no more of it.
pub(crate) struct Turns {
    runtime: Arc<Runtime>,
    driver: LoopDriver,
}

impl Turns {
    /// `runtime` was started with a host.
    pub(crate) fn new(runtime: &Arc<Runtime>) -> Self {
        let poller = runtime.poller().expect("an event loop waits for the system's events");
        let driver = LoopDriver::of(poller).expect("the runtime has a host");
        poller.note_running();
        runtime.claim_only_core().expect("the runtime is new").take_turn(|| ());
        driver.end_turn();
        Self { runtime: Arc::clone(runtime), driver }
    }

    pub(crate) fn driver(&self) -> &LoopDriver {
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
        struct End<'a>(&'a LoopDriver);

        impl Drop for End<'_> {
            fn drop(&mut self) {
                self.0.end_turn();
            }
        }

        let Self { runtime, driver } = &*self;
        runtime.occupy_thread(AsyncContext::Irreplaceable, || {
            driver.begin_turn();
            let _end = End(driver);
            let worker = runtime.claim_only_core().expect("a turn borrows the event loop");
            let check = || {
                if runtime.pool.has_panicked() {
                    shut_down_for_panic(&worker);
                }
            };
            worker.take_turn(|| {
                check();
                let output = first();
                driver.plan(timeout);
                worker.gather(timeout != Some(Duration::ZERO) && !driver.needs_turn());
                driver.answer_requests();
                let polls = worker.run_at_most(limit);
                check();
                (polls, output)
            })
        })
    }

    /// How long the host may wait before the next turn, unless it is notified.
    pub(crate) fn time_to_next(&self) -> Option<Duration> {
        if self.runtime.pool.has_queued_tasks() || self.driver.needs_turn() {
            return Some(Duration::ZERO);
        }
        self.driver.until_next_timer()
    }

    /// Is readable when the host has been notified, or there are I/O events.
    #[cfg(unix)]
    pub(crate) fn descriptor(&self) -> Option<std::os::fd::RawFd> {
        #[cfg(feature = "__reactor")]
        return self.runtime.started_reactor()?.descriptor();
        #[cfg(not(feature = "__reactor"))]
        return None;
    }
}

impl Drop for Turns {
    /// The shutdown is a last turn, which never ends.
    fn drop(&mut self) {
        self.driver.begin_turn();
        self.runtime.poller().inspect(|poller| poller.note_stopped());
    }
}
