//! Running a program under many seeds, and in each place where a task can run.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;

use tokaido::runtime::{Builder, Runtime};
use tokaido::task::{JoinHandle, LocalSet};

use crate::isolate::{alone, child_argument};
use crate::tries::tries;

/// Sets the seed of the runtimes that this process builds from now on.
#[allow(unsafe_code)]
pub fn set_seed(seed: u64) {
    assert!(child_argument().is_some(), "a seed would reach the other tests of this process");
    // SAFETY: the process runs one test, whose threads read the environment only through std.
    unsafe { std::env::set_var("TOKAIDO_SEED", seed.to_string()) };
}

/// Runs `program`, which is the whole of the calling test, under each of the first `count` seeds.
pub fn under_seeds(count: u64, mut program: impl FnMut()) {
    alone(|| {
        for seed in 1..=count {
            set_seed(seed);
            program();
        }
    });
}

pub fn current_thread() -> Runtime {
    Builder::new_current_thread().enable_all().build().unwrap()
}

pub fn paused() -> Runtime {
    Builder::new_current_thread().enable_all().start_paused(true).build().unwrap()
}

pub fn multi_thread() -> Runtime {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().unwrap()
}

/// Spawns tasks beside the caller: on its runtime, or in its `LocalSet`.
#[derive(Clone, Copy)]
pub enum Spawner {
    Runtime,
    LocalSet,
}

impl Spawner {
    #[track_caller]
    pub fn spawn<F: Future<Output: Send> + Send + 'static>(self, task: F) -> JoinHandle<F::Output> {
        match self {
            Self::Runtime => tokaido::spawn(task),
            Self::LocalSet => tokaido::task::spawn_local(task),
        }
    }
}

/// Runs `program` under many seeds: in `block_on` and as a task, on both flavours and in a `LocalSet`.
pub fn everywhere<F: Future<Output = ()> + Send + 'static>(program: fn(Spawner) -> F) {
    under_seeds(tries(25, 1_000) as u64, || {
        on(current_thread, program);
        on(multi_thread, program);
    });
}

/// Like [`everywhere`], on a paused clock, which only a current-thread runtime has.
pub fn while_paused<F: Future<Output = ()> + Send + 'static>(program: fn(Spawner) -> F) {
    under_seeds(tries(50, 1_000) as u64, || on(paused, program));
}

fn on<F: Future<Output = ()> + Send + 'static>(build: fn() -> Runtime, program: fn(Spawner) -> F) {
    let as_task = |spawner: Spawner| async move { spawner.spawn(program(spawner)).await.unwrap() };
    let runtime = build();
    runtime.block_on(program(Spawner::Runtime));
    runtime.block_on(as_task(Spawner::Runtime));
    LocalSet::new().block_on(&runtime, as_task(Spawner::LocalSet));
}

/// Polls `future` once, with the task's own waker.
pub async fn poll_once<F: Future>(mut future: Pin<&mut F>) -> Poll<F::Output> {
    poll_fn(|cx| Poll::Ready(future.as_mut().poll(cx))).await
}

/// Awaits `future`, and also returns how many polls that took.
pub async fn counting_polls<F: Future>(future: F) -> (F::Output, usize) {
    let (mut future, mut polls) = (pin!(future), 0);
    let counted = poll_fn(|cx| {
        polls += 1;
        future.as_mut().poll(cx)
    });
    (counted.await, polls)
}
