//! Blocking a thread that a runtime is using, or is about to use.

use std::future::poll_fn;
use std::panic::Location;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Poll, Waker};

use slab::Slab;

use super::{Bridge, Runtime, with_entered};
use crate::engine::blocking::Urgency;
use crate::engine::coop::{self, Budget};
use crate::engine::listener;
use crate::engine::park::{self, AsyncContext};
use crate::engine::pool::Worker;
use crate::sys::sync::Lock;

/// The threads in `block_on` that wait for the core of a current-thread pool.
pub(super) type CoreWaiters = Lock<Slab<Waker>>;

impl Runtime {
    /// Blocks this thread on `future`. For a current-thread pool the thread is the worker
    /// meanwhile, as soon as no other thread is.
    #[track_caller]
    pub(crate) fn block_on<F: Future>(self: &Arc<Self>, future: Pin<&mut F>) -> F::Output {
        if self.is_current_thread() {
            let future = pin!(listener::main_future(future));
            let future = pin!(self.run.main(future));
            self.occupy_thread(AsyncContext::Irreplaceable, || self.work_until(future))
        } else {
            self.block_beside(future)
        }
    }

    /// Blocks this thread on `future`, and leaves the pool to others.
    #[track_caller]
    pub(crate) fn block_beside<F: Future>(self: &Arc<Self>, future: Pin<&mut F>) -> F::Output {
        let future = pin!(listener::main_future(future));
        let future = pin!(self.run.main(future));
        self.occupy_thread(AsyncContext::Replaceable, || park::until_ready(future))
    }

    #[track_caller]
    pub(crate) fn occupy_thread<R>(
        self: &Arc<Self>,
        context: AsyncContext,
        f: impl FnOnce() -> R,
    ) -> R {
        let run = || {
            // If this thread was a worker, the future may wait for a blocking task that needs a thread.
            let _bridge = Bridge::begin();
            self.inside(|| context.scope(f))
        };
        if AsyncContext::current() == AsyncContext::Outside {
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

    /// Claims the core of a current-thread pool.
    pub(crate) fn claim_only_core(&self) -> Option<Worker<'_>> {
        let is_its_thread = self.local_thread.is_none_or(|id| id == std::thread::current().id());
        assert!(is_its_thread, "a local runtime runs on its own thread only");
        Worker::claim(&self.pool, 0)
    }

    /// False for a current-thread runtime that no thread is running.
    pub(crate) fn is_running(&self) -> bool {
        !self.is_current_thread() || self.pool.has_worker(0)
    }

    fn work_until<F: Future>(&self, mut future: Pin<&mut F>) -> F::Output {
        /// Tells the other threads in `block_on` that the core is free, also after a panic.
        struct Vacate<'a>(&'a Runtime);

        impl Drop for Vacate<'_> {
            fn drop(&mut self) {
                let all =
                    |waiters: &mut Slab<Waker>| waiters.iter().map(|it| it.1.clone()).collect();
                let waiters: Vec<Waker> = self.0.core_waiters.with(all);
                waiters.into_iter().for_each(Waker::wake);
            }
        }

        // Declared first, so that it is dropped after the worker.
        let _vacate;
        let worker =
            match self.claim_only_core().map_or_else(|| self.await_core(future.as_mut()), Ok) {
                Ok(worker) => worker,
                Err(output) => return output,
            };
        _vacate = Vacate(self);
        let _running = self.poller().map(|poller| poller.running());
        worker.block_on(future)
    }

    /// Polls `future` until the core is free, or returns its output if that comes first.
    fn await_core<F: Future>(&self, mut future: Pin<&mut F>) -> Result<Worker<'_>, F::Output> {
        struct InLine<'a>(&'a Runtime, usize);

        impl Drop for InLine<'_> {
            fn drop(&mut self) {
                self.0.core_waiters.with(|waiters| waiters.remove(self.1));
            }
        }

        let mut in_line = None;
        park::until_ready(pin!(poll_fn(|cx| {
            // The waker is the same in each poll.
            in_line.get_or_insert_with(|| {
                InLine(self, self.core_waiters.with(|waiters| waiters.insert(cx.waker().clone())))
            });
            match self.claim_only_core() {
                Some(worker) => Poll::Ready(Ok(worker)),
                None => future.as_mut().poll(cx).map(Err),
            }
        })))
    }
}

/// Whether this thread, which is polling futures, may block on another one.
pub(crate) fn may_nest() -> bool {
    let forbids = |runtime: &Runtime| runtime.strict.is_some() || runtime.is_current_thread();
    AsyncContext::current() == AsyncContext::Replaceable
        && !with_entered(|entered| entered.is_some_and(|runtime| forbids(runtime)))
}

/// Runs a wait that [`may_nest`] has allowed. The wait may depend on the tasks of this worker, so
/// the worker is replaced in the end even beyond the limit on threads.
#[track_caller]
pub(crate) fn wait_nested<R>(f: impl FnOnce() -> R) -> R {
    let place = Location::caller();
    step_aside(Urgency::Needed, || listener::block(Some(place), f))
}

/// Runs `f`, which may block, after handing this worker's tasks to another thread.
#[track_caller]
pub(crate) fn block_in_place<R>(f: impl FnOnce() -> R) -> R {
    match AsyncContext::current() {
        AsyncContext::Outside => f(),
        AsyncContext::Replaceable => step_aside(Urgency::WithinLimit, || listener::block(None, f)),
        AsyncContext::Irreplaceable => {
            panic!(
                "cannot call `block_in_place` from a `current_thread` runtime or from within a `LocalSet`"
            )
        }
    }
}

fn step_aside<R>(urgency: Urgency, f: impl FnOnce() -> R) -> R {
    let owner = Runtime::of_this_thread();
    let block = || AsyncContext::Outside.scope(|| coop::with_budget(Budget::UNLIMITED, f));
    Worker::with_current(|worker| match (worker, &owner) {
        (Some(worker), Some(runtime)) if worker.belongs_to(&runtime.pool) => {
            // If the system refuses a thread, the siblings still take the core's tasks.
            let replace = || drop(runtime.run_worker(worker.index(), urgency));
            worker.lend_core(replace, block)
        }
        _ => block(),
    })
}

#[cfg(all(test, not(loom), feature = "rt"))]
mod tests {
    #[test]
    fn a_block_on_that_ends_without_the_core_leaves_no_waker_behind() {
        let runtime = crate::runtime::Builder::new_current_thread().build().unwrap();
        runtime.block_on(async {
            std::thread::scope(|scope| scope.spawn(|| runtime.block_on(async {})).join().unwrap());
            assert_eq!(runtime.handle().0.core_waiters.with(|waiters| waiters.len()), 0);
        });
    }
}
