//! Threads and descriptors, and what a runtime costs to make.

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Wake};
use std::thread::{self, Thread};

use harness::process::{descriptors, threads};
use tokio::runtime::{Handle, Runtime};
use tokio::task::{block_in_place, spawn_blocking};
use tokio::time::sleep;

use crate::flavour::{Flavour, join, spawn_each};
use crate::measure::{Growth, Stopwatch, micros, millis};
use crate::neighbours::*;
use crate::shape::Shape;

pub const ALL: &[Shape] = &[
    shape!(fn descriptors_of_timer_runtimes, Count, [Current, Two]),
    shape!(fn descriptors_of_a_server, Count, [Current, Eight]),
    shape!(descriptors_of_an_idle_proxy, Count, [Two]),
    shape!(fn threads_of_a_server, Count, [Current, Two]),
    shape!(fn threads_of_block_in_place, Count, [Two]),
    shape!(fn threads_of_nested_block_on, Count, [Two]),
    shape!(fn threads_for_another_executor, Count, [One]),
    shape!(threads_for_blocking_jobs, Count, [Two]),
    shape!(fn runtime_for_each_call, Time, [Current, Two]),
    shape!(fn timer_runtime_for_each_call, Time, [Current]),
];

fn timer_runtime(flavour: Flavour) -> Runtime {
    flavour.builder().enable_time().build().unwrap()
}

fn descriptors_of_timer_runtimes(flavour: Flavour) -> f64 {
    let growth = Growth::of(descriptors);
    let runtimes: Vec<_> = (0..20).map(|_| timer_runtime(flavour)).collect();
    runtimes.iter().for_each(|runtime| runtime.block_on(async { sleep(millis(1)).await }));
    growth.now()
}

/// Uses sockets and timers, and then reads `growth`.
fn small_server(flavour: Flavour, growth: Growth) -> f64 {
    flavour.run(async move {
        let _open = idle_connections(echo_server().await, 2).await;
        join(spawn_each(32, |_| async {
            compute(micros(200));
            sleep(millis(5)).await;
        }))
        .await;
        growth.now()
    })
}

fn descriptors_of_a_server(flavour: Flavour) -> f64 {
    small_server(flavour, Growth::of(descriptors))
}

fn threads_of_a_server(flavour: Flavour) -> f64 {
    small_server(flavour, Growth::of(threads))
}

async fn descriptors_of_an_idle_proxy() -> f64 {
    let growth = Growth::of(descriptors);
    let _open = proxied_downloads(40).await;
    sleep(millis(10)).await;
    growth.now()
}

/// Handlers call synchronous code that calls async code, on a runtime with a limit on its threads.
fn threads_of_bridges(flavour: Flavour, announced: bool) -> f64 {
    let growth = Growth::of(threads);
    let runtime = flavour.builder().max_blocking_threads(16).enable_all().build().unwrap();
    // A plain thread answers, since at the limit no worker may be left to drive a timer.
    let (calls, inbox) = std::sync::mpsc::channel::<tokio::sync::oneshot::Sender<()>>();
    thread::spawn(move || {
        for caller in inbox {
            thread::sleep(micros(300));
            caller.send(()).unwrap();
        }
    });
    runtime.block_on(async {
        join(spawn_each(150, |_| {
            let (calls, (caller, answer)) = (calls.clone(), tokio::sync::oneshot::channel());
            async move {
                calls.send(caller).unwrap();
                let bridge = || Handle::current().block_on(answer).unwrap();
                if announced { block_in_place(bridge) } else { bridge() }
            }
        }))
        .await;
    });
    growth.now()
}

fn threads_of_block_in_place(flavour: Flavour) -> f64 {
    threads_of_bridges(flavour, true)
}

/// tokio panics at a bare nested `block_on`, so its figure is that of the form which it accepts.
fn threads_of_nested_block_on(flavour: Flavour) -> f64 {
    threads_of_bridges(flavour, env!("CARGO_PKG_NAME") == "on-tokio")
}

/// A sleep is made in a runtime, and awaited by an executor that only parks its thread.
fn threads_for_another_executor(flavour: Flavour) -> f64 {
    struct Unpark(Thread);

    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }

    let (growth, runtime) = (Growth::of(threads), flavour.start());
    let mut timer = pin!({
        let _entered = runtime.enter();
        sleep(millis(10))
    });
    let waker = Arc::new(Unpark(thread::current())).into();
    while timer.as_mut().poll(&mut Context::from_waker(&waker)).is_pending() {
        thread::park();
    }
    growth.now()
}

/// Only eight jobs exist at a time, so threads should be used again.
async fn threads_for_blocking_jobs() -> f64 {
    let growth = Growth::of(threads);
    for _ in 0..20 {
        join((0..8).map(|_| spawn_blocking(|| thread::sleep(millis(1)))).collect()).await;
        sleep(millis(1)).await;
    }
    growth.now()
}

/// A synchronous library makes a runtime each time that it is called.
fn runtime_for_each(calls: usize, start: impl Fn() -> Runtime) -> f64 {
    let watch = Stopwatch::start();
    for _ in 0..calls {
        let call =
            async { tokio::time::timeout(millis(5_000), Actor::start(micros(1)).call(2)).await };
        start().block_on(call).unwrap();
    }
    watch.time()
}

fn runtime_for_each_call(flavour: Flavour) -> f64 {
    runtime_for_each(if flavour == Flavour::Current { 1_000 } else { 200 }, || flavour.start())
}

fn timer_runtime_for_each_call(flavour: Flavour) -> f64 {
    runtime_for_each(5_000, || timer_runtime(flavour))
}
