//! Blocking a thread that a runtime is using, or is about to use.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Poll, Waker};

use super::{Runtime, with_entered};
use crate::engine::coop::{self, Budget};
use crate::engine::pool::{CurrentWorker, Worker};
use crate::engine::settings;
use crate::engine::wait::{self, Duty};
use crate::engine::watchdog;

impl Runtime {
    /// Blocks this thread on `future`. For a solo pool the thread is the worker meanwhile, as soon
    /// as no other thread is.
    #[track_caller]
    pub(crate) fn drive<F: Future>(self: &Arc<Self>, future: Pin<&mut F>) -> F::Output {
        if self.is_solo {
            self.occupy_thread(Duty::Irreplaceable, || self.work_until(future))
        } else {
            self.block_on(future)
        }
    }

    /// Blocks this thread on `future`, and leaves the pool to others.
    #[track_caller]
    pub(crate) fn block_on<F: Future>(self: &Arc<Self>, future: Pin<&mut F>) -> F::Output {
        self.occupy_thread(Duty::Replaceable, || wait::until_ready(future))
    }

    #[track_caller]
    fn occupy_thread<R>(self: &Arc<Self>, duty: Duty, f: impl FnOnce() -> R) -> R {
        let run = || {
            let _entered = self.enter();
            duty.scope(f)
        };
        if Duty::current() == Duty::Free {
            return run();
        }
        assert!(
            may_nest(),
            "Cannot start a runtime from within a runtime. This happens because a function (like \
             `block_on`) attempted to block the current thread while the thread is being used to \
             drive asynchronous tasks. If you are in an async function, use `.await` on the future \
             instead of blocking on it."
        );
        wait_nested(run)
    }

    fn work_until<F: Future>(&self, mut future: Pin<&mut F>) -> F::Output {
        /// Tells the other threads in `block_on` that the lane is free, also after a panic.
        struct Vacate<'a>(&'a Runtime);

        impl Drop for Vacate<'_> {
            fn drop(&mut self) {
                let waiters: Vec<Waker> = self
                    .0
                    .lane_waiters
                    .with(|waiters| waiters.iter().map(|(_, waker)| waker.clone()).collect());
                waiters.into_iter().for_each(Waker::wake);
            }
        }

        // Declared first, so that it is dropped after the worker.
        let _vacate;
        let worker = match self.claim_solo().map_or_else(|| self.await_lane(future.as_mut()), Ok) {
            Ok(worker) => worker,
            Err(output) => return output,
        };
        _vacate = Vacate(self);
        worker.block_on(future)
    }

    /// Polls `future` until the lane is free, or returns its output if that comes first.
    fn await_lane<F: Future>(&self, mut future: Pin<&mut F>) -> Result<Worker<'_>, F::Output> {
        struct Waiter<'a>(&'a Runtime, usize);

        impl Drop for Waiter<'_> {
            fn drop(&mut self) {
                self.0.lane_waiters.with(|waiters| waiters.remove(self.1));
            }
        }

        let mut waiter = None;
        wait::until_ready(pin!(poll_fn(|cx| {
            // The waker is the same in each poll.
            waiter.get_or_insert_with(|| {
                Waiter(self, self.lane_waiters.with(|waiters| waiters.insert(cx.waker().clone())))
            });
            match self.claim_solo() {
                Some(worker) => Poll::Ready(Ok(worker)),
                None => future.as_mut().poll(cx).map(Err),
            }
        })))
    }
}

/// Whether this thread, which is polling futures, may block on another one.
pub(crate) fn may_nest() -> bool {
    let in_solo_runtime = with_entered(|entered| entered.is_some_and(|runtime| runtime.is_solo));
    !settings::strict() && Duty::current() == Duty::Replaceable && !in_solo_runtime
}

/// Runs a wait that [`may_nest`] has allowed. The wait may depend on the tasks of this worker, so
/// it is replaced even beyond the limit on threads.
#[track_caller]
pub(crate) fn wait_nested<R>(f: impl FnOnce() -> R) -> R {
    let _watch = watchdog::nested_wait();
    step_aside(true, f)
}

/// Runs `f`, which may block, after handing this worker's tasks to another thread.
#[track_caller]
pub(crate) fn block_in_place<R>(f: impl FnOnce() -> R) -> R {
    match Duty::current() {
        Duty::Free => f(),
        Duty::Replaceable => {
            let _watch = watchdog::blocking();
            step_aside(false, f)
        }
        Duty::Irreplaceable => {
            panic!(
                "cannot call `block_in_place` from a `current_thread` runtime or from within a `LocalSet`"
            )
        }
    }
}

fn step_aside<R>(urgent: bool, f: impl FnOnce() -> R) -> R {
    let block = || Duty::Free.scope(|| coop::with_budget(Budget::UNLIMITED, f));
    CurrentWorker::with(|worker| match (worker, Runtime::of_this_thread()) {
        (Some(worker), Some(runtime)) if Arc::ptr_eq(worker.pool(), &runtime.pool) => {
            // If the system refuses a thread, the siblings still take the lane's tasks.
            let replace = || drop(runtime.threads.staff_lane(&runtime, worker.index(), urgent));
            worker.lend_lane(replace, block)
        }
        _ => block(),
    })
}

#[cfg(all(test, not(loom), feature = "rt"))]
mod tests {
    #[test]
    fn a_block_on_that_ends_without_the_lane_leaves_no_waker_behind() {
        let runtime = crate::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(async {
            std::thread::scope(|scope| scope.spawn(|| runtime.block_on(async {})).join().unwrap());
            assert_eq!(runtime.handle().0.lane_waiters.with(|waiters| waiters.len()), 0);
        });
    }
}
