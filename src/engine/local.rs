//! Pools that stay on one thread, and so may run futures that are not `Send`.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::sync::Arc;
use std::task::{Context, Waker};

use super::coop;
use super::park::AsyncContext;
use super::pool::{Config, Driver, Flavor, Pool, Worker};
use super::runtime::{self, Runtime};
use super::task::{self, Join, Options};
use crate::sys::panic;
use crate::sys::sync::Lock;

thread_local! {
    /// It has no destructor, so it works inside other thread-locals' destructors.
    static ENTERED: ManuallyDrop<RefCell<Option<Spawner>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

/// Spawns on a pool that only the thread that holds this ever runs.
#[derive(Clone)]
pub(crate) struct Spawner {
    pool: Arc<Pool>,
    not_send: PhantomData<*const ()>,
}

impl Spawner {
    /// The spawner of a runtime that stays on this thread.
    pub(crate) fn of(runtime: &Runtime) -> Option<Self> {
        let is_home = runtime.home() == Some(std::thread::current().id());
        is_home.then(|| Self { pool: Arc::clone(runtime.pool()), not_send: PhantomData })
    }

    /// The spawner of the local runtime or the local pool that this thread has entered.
    #[track_caller]
    pub(crate) fn current() -> Self {
        let of_runtime = runtime::with_entered(|entered| {
            entered.filter(|runtime| runtime.home().is_some()).map(|runtime| Self::of(runtime))
        });
        match of_runtime {
            Some(spawner) => spawner.expect(
                "Local tasks can only be spawned on a LocalRuntime from the thread the runtime \
                 was created on",
            ),
            None => ENTERED.with(|entered| entered.borrow().clone()).expect(
                "`spawn_local` called from outside of a `task::LocalSet` or `runtime::LocalRuntime`",
            ),
        }
    }

    pub(crate) fn spawn<F: Future + 'static>(
        &self,
        future: F,
        options: Options<'_>,
    ) -> Join<F::Output> {
        // SAFETY: `self` is on the only thread that runs the pool. A `LocalPool` is not `Send`, and
        // a runtime with a home refuses its core to any other thread.
        let (task, join) = unsafe { task::new_unchecked(future, options) };
        self.pool.spawn(task);
        join
    }
}

/// A pool that runs inside a future. Dropping it drops its tasks.
pub(crate) struct LocalPool {
    spawner: Spawner,
    driver: Arc<OuterTask>,
}

/// The task that polls a local pool. To unpark the pool's worker is to wake it.
#[derive(Default)]
struct OuterTask(Lock<Option<Waker>>);

impl Driver for OuterTask {
    fn park(&self, _worker: usize, _woken: &mut Vec<Waker>, _stranded: &dyn Fn() -> bool) {
        unreachable!("a local pool returns `Pending` instead");
    }

    fn unpark(&self, _worker: usize) {
        if let Some(waker) = self.0.with(Option::take) {
            panic::contain(|| waker.wake());
        }
    }
}

impl LocalPool {
    pub(crate) fn new() -> Self {
        let driver = Arc::new(OuterTask::default());
        let pool = Pool::new(
            Config::new(Flavor::CurrentThread, 1),
            Arc::clone(&driver) as Arc<dyn Driver>,
        );
        Self { spawner: Spawner { pool, not_send: PhantomData }, driver }
    }

    pub(crate) fn spawner(&self) -> &Spawner {
        &self.spawner
    }

    pub(crate) fn enter(&self) -> Entered {
        Entered(ENTERED.with(|entered| entered.replace(Some(self.spawner.clone()))))
    }

    /// Runs `f` as part of the pool. No other thread can stand in for this one meanwhile.
    pub(crate) fn inside<R>(&self, f: impl FnOnce() -> R) -> R {
        let _entered = self.enter();
        if AsyncContext::current() == AsyncContext::Outside {
            f()
        } else {
            AsyncContext::Irreplaceable.scope(f)
        }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.spawner.pool.registry().len() == 0
    }

    /// Runs a batch of tasks, and has `cx` woken when there are more.
    pub(crate) fn run_batch(&self, cx: &Context<'_>) {
        // The core is taken if one of the pool's own tasks is polling it.
        let Some(worker) = Worker::claim(&self.spawner.pool, 0) else { return };
        if !self.driver.0.with(|kept| kept.as_ref().is_some_and(|kept| kept.will_wake(cx.waker())))
        {
            let waker = cx.waker().clone();
            self.driver.0.with(|kept| kept.replace(waker));
        }
        if worker.run_ready() {
            coop::yield_turn(cx);
        }
    }
}

impl Drop for LocalPool {
    fn drop(&mut self) {
        self.driver.0.with(Option::take);
        let worker = Worker::claim(&self.spawner.pool, 0).expect("a batch borrows the pool");
        self.inside(|| worker.shut_down());
    }
}

/// Keeps a local pool entered on this thread.
pub(crate) struct Entered(Option<Spawner>);

impl Drop for Entered {
    fn drop(&mut self) {
        ENTERED.with(|entered| entered.replace(self.0.take()));
    }
}
