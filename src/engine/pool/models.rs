//! Loom models of the run queues, of parking, and of a task's end.
//!
//! loom reports a lost wake-up as a deadlock.

use std::future::{pending, poll_fn};
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, Mutex};
use std::task::{Poll, Waker};

use loom::thread::{self, JoinHandle};

use super::run_queue::{CAPACITY, RunQueue};
use super::{Config, Driver, Flavor, Pool, Worker};
use crate::engine::coop::{self, Budget};
use crate::engine::task::{self, Failure, Join, Options, Task};
use crate::sys::parker::Parker;
use crate::sys::sync::model;

/// Tasks that count their runs. Each checks that it sees what was written before it was queued.
#[derive(Default)]
struct Runs(Arc<AtomicUsize>);

impl Runs {
    fn task(&self) -> Task {
        let (runs, cell) = (Arc::clone(&self.0), loom::cell::Cell::new(0));
        cell.set(1);
        let future = async move { runs.fetch_add(cell.get(), Relaxed) };
        let (mut task, _join) = task::new(future, Options::here());
        drop(task.bind(None));
        task
    }

    fn count(&self) -> usize {
        self.0.load(Relaxed)
    }
}

fn run(task: Task) {
    task.run(Budget::FULL);
}

fn thief(victim: &Arc<RunQueue>) -> JoinHandle<()> {
    let victim = Arc::clone(victim);
    thread::spawn(move || {
        let own = RunQueue::new(true);
        let producer = own.claim().unwrap();
        producer.steal(&victim, |available| available.div_ceil(2));
        std::iter::from_fn(|| own.pop()).chain(victim.take_lifo()).for_each(run);
    })
}

#[test]
fn each_task_runs_once_beside_thieves() {
    model(3, || {
        let (queue, runs) = (Arc::new(RunQueue::new(true)), Runs::default());
        let thieves = [thief(&queue), thief(&queue)];
        let producer = queue.claim().unwrap();
        for _ in 0..2 {
            assert!(producer.push(runs.task()).is_ok());
        }
        std::iter::from_fn(|| queue.pop()).for_each(run);
        thieves.into_iter().for_each(|thief| thief.join().unwrap());
        assert_eq!(runs.count(), 2);
    });
}

#[test]
fn each_task_runs_once_when_the_queue_overflows() {
    model(3, || {
        let (queue, runs) = (Arc::new(RunQueue::new(true)), Runs::default());
        let thief = thief(&queue);
        let mut producer = queue.claim().unwrap();
        for _ in 0..CAPACITY + 2 {
            if let Err(task) = producer.push(runs.task()) {
                producer.take_half().chain([task]).for_each(run);
            }
        }
        std::iter::from_fn(|| queue.pop()).for_each(run);
        thief.join().unwrap();
        assert_eq!(runs.count(), CAPACITY + 2);
    });
}

#[test]
fn the_task_in_the_slot_runs_once() {
    model(3, || {
        let (queue, runs) = (Arc::new(RunQueue::new(true)), Runs::default());
        let thief = thief(&queue);
        for _ in 0..2 {
            queue.replace_lifo(runs.task()).into_iter().for_each(run);
        }
        queue.take_lifo().into_iter().for_each(run);
        thief.join().unwrap();
        assert_eq!(runs.count(), 2);
    });
}

#[derive(Default)]
struct Parkers([Parker; 2]);

impl Driver for Parkers {
    fn park(&self, worker: usize, _woken: &mut Vec<Waker>, _stranded: &dyn Fn() -> bool) {
        self.0[worker].park(None);
    }

    fn unpark(&self, worker: usize) {
        self.0[worker].unpark();
    }
}

fn pool(flavor: Flavor, workers: usize) -> Arc<Pool> {
    Pool::new(Config::new(flavor, workers), Arc::new(Parkers::default()))
}

/// A pool whose workers run until [`Running::shut_down`].
struct Running {
    pool: Arc<Pool>,
    workers: Vec<JoinHandle<()>>,
    parker: Arc<Parker>,
}

impl Running {
    fn new(workers: usize) -> Self {
        let pool = pool(Flavor::MultiThread, workers);
        let parker = Arc::default();
        let start = |index| {
            let pool = Arc::clone(&pool);
            thread::spawn(move || Worker::claim(&pool, index).unwrap().run())
        };
        let threads = (0..workers).map(start).collect();
        Self { pool, workers: threads, parker }
    }

    fn shut_down(self) {
        self.pool.close();
        self.workers.into_iter().for_each(|worker| worker.join().unwrap());
        assert_eq!(self.pool.registry().len(), 0);
    }
}

pub(crate) fn spawn_on<T: Send + 'static>(
    pool: &Arc<Pool>,
    future: impl Future<Output = T> + Send + 'static,
) -> Join<T> {
    let (task, join) = task::new(future, Options::here());
    pool.spawn(task);
    join
}

/// Waits for a task. The parker has to be older than the task: loom does not see `async-task` pass
/// it to the worker.
fn outcome<T>(mut join: Join<T>, parker: &Arc<Parker>) -> Result<T, Failure> {
    loop {
        match join.poll_with_trusted(&Waker::from(Arc::clone(parker))) {
            Poll::Ready(outcome) => return outcome,
            Poll::Pending => parker.park(None),
        };
    }
}

#[test]
fn a_task_from_outside_meets_a_worker_that_is_parking() {
    model(3, || {
        let running = Running::new(1);
        assert_eq!(outcome(spawn_on(&running.pool, async { 1 }), &running.parker).unwrap(), 1);
        running.shut_down();
    });
}

/// Two tasks end only if they run at the same time, and are spawned while both workers are parked.
#[test]
fn a_searcher_that_finds_work_passes_the_search_on() {
    model(1, || {
        let (running, parker) = (Running::new(2), Arc::new(Parker::default()));
        while (0..2)
            .any(|worker| running.pool.listener().workers[worker].parks_and_unparks.get() == 0)
        {
            thread::yield_now();
        }
        let other = Arc::clone(&parker);
        let blocks = spawn_on(&running.pool, async move { other.park(None) });
        spawn_on(&running.pool, async move { parker.unpark() });
        assert!(outcome(blocks, &running.parker).unwrap());
        running.shut_down();
    });
}

#[test]
fn a_task_on_its_way_to_a_run_queue_is_not_overlooked() {
    model(1, || {
        let (pool, parker) = (pool(Flavor::MultiThread, 2), Arc::new(Parker::default()));
        let other = Arc::clone(&parker);
        // A worker takes the first task alone, and then the other two as one batch.
        spawn_on(&pool, async {});
        spawn_on(&pool, async move { other.park(None) });
        run_two_workers(&pool, async move { parker.unpark() });
    });
}

/// Runs the two workers of `pool` until `future` has completed as a task. With no third thread,
/// the model can afford whole workers.
pub(crate) fn run_two_workers(pool: &Arc<Pool>, future: impl Future<Output = ()> + Send + 'static) {
    let (closes, sibling) = (Arc::clone(pool), Arc::clone(pool));
    spawn_on(pool, async move {
        future.await;
        closes.close();
    });
    let sibling = thread::spawn(move || Worker::claim(&sibling, 1).unwrap().run());
    Worker::claim(pool, 0).unwrap().run();
    sibling.join().unwrap();
}

#[test]
fn a_task_that_yields_runs_again_on_either_worker() {
    model(1, || {
        let mut yields = 0..1;
        let yielder = poll_fn(move |cx| match yields.next() {
            Some(_) => {
                coop::yield_turn(cx);
                Poll::Pending
            }
            None => Poll::Ready(()),
        });
        run_two_workers(&pool(Flavor::MultiThread, 2), yielder);
    });
}

#[test]
fn a_wake_meets_a_block_on_that_is_parking() {
    model(3, || {
        let (pool, done) =
            (pool(Flavor::CurrentThread, 1), Arc::new(loom::sync::atomic::AtomicBool::new(false)));
        let mut waker = None;
        let future = std::pin::pin!(poll_fn(|cx| {
            waker.get_or_insert_with(|| {
                let (done, waker) = (Arc::clone(&done), cx.waker().clone());
                thread::spawn(move || (done.store(true, Relaxed), waker.wake()))
            });
            if done.load(Relaxed) { Poll::Ready(()) } else { Poll::Pending }
        }));
        Worker::claim(&pool, 0).unwrap().block_on(future);
    });
}

/// Sets its flag when it is dropped.
struct Dropped(Arc<AtomicBool>);

impl Drop for Dropped {
    fn drop(&mut self) {
        assert!(!self.0.swap(true, SeqCst));
    }
}

#[test]
fn abort_races_with_completion() {
    model(3, || {
        let (running, dropped) = (Running::new(1), Arc::new(AtomicBool::new(false)));
        let (guard, step) = (Dropped(Arc::clone(&dropped)), Arc::new(loom::sync::Mutex::new(())));
        let other = Arc::clone(&step);
        let join = spawn_on(&running.pool, async move {
            let _guard = guard;
            let completes = other.try_lock().is_err();
            if !completes {
                pending::<()>().await;
            }
        });
        drop(step.lock());
        join.header().abort();
        assert!(matches!(outcome(join, &running.parker), Ok(()) | Err(Failure::Cancelled)));
        assert!(dropped.load(SeqCst));
        running.shut_down();
    });
}

#[test]
fn shutdown_races_with_a_spawn_and_a_wake() {
    model(3, || {
        let (running, dropped) = (Running::new(1), Arc::new(AtomicBool::new(false)));
        let (pool, guard) = (Arc::clone(&running.pool), Dropped(Arc::clone(&dropped)));
        let spawner = thread::spawn(move || {
            let waker = Arc::new(Mutex::new(Waker::noop().clone()));
            let kept = Arc::clone(&waker);
            let join = spawn_on(
                &pool,
                poll_fn(move |cx| {
                    let _guard = &guard;
                    *kept.lock().unwrap() = cx.waker().clone();
                    Poll::<()>::Pending
                }),
            );
            let waker = std::mem::replace(&mut *waker.lock().unwrap(), Waker::noop().clone());
            waker.wake();
            join
        });
        running.shut_down();
        assert!(spawner.join().unwrap().is_finished());
        assert!(dropped.load(SeqCst));
    });
}
