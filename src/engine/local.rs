//! Pools that stay on one thread, and so may run futures that are not `Send`.

#![allow(unsafe_code)]

use alloc::sync::Arc;
use alloc::vec::Vec;
use core::cell::RefCell;
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::task::{Context, Waker};

#[cfg(not(feature = "std"))]
use super::context::slot::ThreadLocal;
use super::coop;
use super::listener::Listener;
#[cfg(feature = "std")]
use super::park::AsyncContext;
use super::pool::{Config, Driver, Flavor, Pool, Worker};
#[cfg(feature = "std")]
use super::runtime::{self, Runtime};
use super::task::{self, Join, Kind, Options};
use crate::sys::panic;
use crate::sys::sync::Lock;

#[cfg(feature = "std")]
thread_local! {
    /// It has no destructor, so it works inside other thread-locals' destructors.
    static ENTERED: ManuallyDrop<RefCell<Option<Spawner>>> = const { ManuallyDrop::new(RefCell::new(None)) };
}

#[cfg(not(feature = "std"))]
static ENTERED: ThreadLocal<ManuallyDrop<RefCell<Option<Spawner>>>> = ThreadLocal::new();

/// Enters the pool of `spawner`, and returns the one that was entered. A thread that has no slot
/// enters none.
fn replace_entered(spawner: Option<Spawner>) -> Option<Spawner> {
    ENTERED.try_with(|entered| entered.replace(spawner)).ok().flatten()
}

/// Spawns on a pool that only the thread that holds this ever runs.
#[derive(Clone)]
pub(crate) struct Spawner {
    pool: Arc<Pool>,
    not_send: PhantomData<*const ()>,
}

impl Spawner {
    /// The spawner of a runtime that stays on this thread.
    #[cfg(feature = "std")]
    pub(crate) fn of(runtime: &Runtime) -> Option<Self> {
        let is_its_thread = runtime.local_thread() == Some(std::thread::current().id());
        is_its_thread.then(|| Self { pool: Arc::clone(runtime.pool()), not_send: PhantomData })
    }

    /// The spawner of the local runtime or the local pool that this thread has entered.
    #[track_caller]
    pub(crate) fn current() -> Self {
        #[cfg(feature = "std")]
        if let Some(spawner) = runtime::with_entered(|entered| {
            entered
                .filter(|runtime| runtime.local_thread().is_some())
                .map(|runtime| Self::of(runtime))
        }) {
            return spawner.expect(
                "Local tasks can only be spawned on a LocalRuntime from the thread the runtime \
                 was created on",
            );
        }
        let Ok(entered) = ENTERED.try_with(|entered| entered.borrow().clone()) else {
            panic!("`spawn_local` needs the installed pool's `Host::slot` to give a slot");
        };
        entered.expect(
            "`spawn_local` called from outside of a `task::LocalSet` or `runtime::LocalRuntime`",
        )
    }

    pub(crate) fn spawn<F: Future + 'static>(
        &self,
        future: F,
        options: Options<'_>,
    ) -> Join<F::Output> {
        let options = Options { kind: Kind::Local, ..options };
        // SAFETY: `self` is on the only thread that runs the pool. A `LocalPool` is not `Send`, and
        // a local runtime refuses its core to any other thread.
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
            Config { is_nested: true, ..Config::new(Flavor::CurrentThread, 1) },
            Arc::clone(&driver) as Arc<dyn Driver>,
        );
        Self { spawner: Spawner { pool, not_send: PhantomData }, driver }
    }

    pub(crate) fn spawner(&self) -> &Spawner {
        &self.spawner
    }

    pub(crate) fn enter(&self) -> Entered {
        Entered(replace_entered(Some(self.spawner.clone())))
    }

    /// Runs `f` as part of the pool. No other thread can stand in for this one meanwhile.
    pub(crate) fn inside<R>(&self, f: impl FnOnce() -> R) -> R {
        let _entered = self.enter();
        #[cfg(feature = "std")]
        if AsyncContext::current() != AsyncContext::Outside {
            return AsyncContext::Irreplaceable.scope(f);
        }
        f()
    }

    pub(crate) fn listener(&self) -> &Listener {
        self.spawner.pool.listener()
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
        if worker.run_ready_inside_poll() {
            coop::yield_turn(cx);
        }
        self.listener().batch_ended(&worker);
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
        replace_entered(self.0.take());
    }
}
