//! Work that comes from other threads, through the shared queue.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc as std_mpsc};
use std::thread;
use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::{Notify, mpsc};
use tokio::task::{spawn_blocking, yield_now};

use crate::flavour::{Flavour, join, on_thread, spawn_each};
use crate::measure::{Samples, Stopwatch, micros};
use crate::neighbours::*;
use crate::shape::Shape;

pub const ALL: &[Shape] = &[
    shape!(outside_spawn_beside_crunchers, Latency, [Current, One, Two]),
    shape!(outside_spawn_beside_ping_pong, Latency, [One]),
    shape!(outside_spawn_as_polls_lengthen, Latency, [One, Two]),
    shape!(outside_spawn_when_idle, Latency, [Current, Two]),
    shape!(blocking_result_beside_crunchers, Latency, [Local, One, Two]),
    shape!(outside_flood_beside_crunchers, Time, [One, Two]),
    shape!(batch_job_under_outside_backlog, Time, [One]),
    shape!(thread_notifies_of_progress, Time, [Current, Two]),
    shape!(thread_rings_a_pool_of_tasks, Time, [Two, Eight]),
    shape!(thread_feeds_a_logger, Time, [Current, Two]),
    shape!(threads_call_an_actor, Time, [Two]),
    shape!(fn sync_wrapper_reads_the_clock, Time, [Current, Two]),
];

/// How long a task that a plain thread spawns waits for its first poll.
async fn outside_spawn_latency() -> Samples {
    let runtime = Handle::current();
    on_thread(move || {
        let (waited, waits) = std_mpsc::channel();
        let mut samples = Samples::start();
        while samples.wanted() {
            samples.pause();
            let (waited, start) = (waited.clone(), Instant::now());
            runtime.spawn(async move { waited.send(start.elapsed()) });
            samples.add(waits.recv().unwrap());
        }
        samples
    })
    .await
}

async fn outside_spawn_beside_crunchers() -> f64 {
    crunchers(16, micros(150)).await;
    outside_spawn_latency().await.median()
}

async fn outside_spawn_beside_ping_pong() -> f64 {
    ping_pong(4, micros(40));
    outside_spawn_latency().await.median()
}

/// The tasks change between very short polls and long ones, so the recent past misleads.
async fn outside_spawn_as_polls_lengthen() -> f64 {
    spawn_each(8, |_| async {
        loop {
            crunch(500, Duration::ZERO).await;
            crunch(10, micros(150)).await;
        }
    });
    outside_spawn_latency().await.p90()
}

async fn outside_spawn_when_idle() -> f64 {
    outside_spawn_latency().await.median()
}

async fn blocking_result_beside_crunchers() -> f64 {
    crunchers(12, micros(100)).await;
    let mut samples = Samples::start();
    while samples.wanted() {
        let lookup = spawn_blocking(|| {
            thread::sleep(micros(200));
            Instant::now()
        });
        samples.since(lookup.await.unwrap());
    }
    samples.median()
}

async fn outside_flood_beside_crunchers() -> f64 {
    crunchers(8, micros(50)).await;
    let runtime = Handle::current();
    on_thread(move || {
        let watch = Stopwatch::start();
        for _ in 0..4 {
            let jobs = (0..1_500).map(|_| runtime.spawn(async { compute(micros(5)) })).collect();
            runtime.block_on(join(jobs));
        }
        watch.time()
    })
    .await
}

/// The other way round: a long shared queue must not shut out the tasks that are there already.
async fn batch_job_under_outside_backlog() -> f64 {
    let runtime = Handle::current();
    let submit =
        move || (0..4_000).for_each(|_| drop(runtime.spawn(async { compute(micros(20)) })));
    thread::spawn(submit).join().unwrap();
    let watch = Stopwatch::start();
    crunch(30, micros(100)).await;
    watch.time()
}

/// A thread tells a progress bar of each item that it has done.
async fn thread_notifies_of_progress() -> f64 {
    const ITEMS: usize = 400_000;
    let shared = Arc::new((AtomicUsize::new(0), Notify::new()));
    let (done, changed) = &*shared.clone();
    let watch = Stopwatch::start();
    thread::spawn(move || {
        for item in 1..=ITEMS {
            compute(Duration::from_nanos(40));
            shared.0.store(item, Ordering::Release);
            shared.1.notify_one();
        }
    });
    while done.load(Ordering::Acquire) < ITEMS {
        changed.notified().await;
    }
    watch.time()
}

/// A thread keeps ringing for a pool of tasks until they have done all the jobs.
async fn thread_rings_a_pool_of_tasks() -> f64 {
    static BELL: Notify = Notify::const_new();
    static DONE: AtomicUsize = AtomicUsize::new(0);
    spawn_each(40, |_| async {
        loop {
            BELL.notified().await;
            DONE.fetch_add(1, Ordering::Relaxed);
        }
    });
    on_thread(|| {
        let watch = Stopwatch::start();
        while DONE.load(Ordering::Relaxed) < 60_000 {
            BELL.notify_one();
        }
        watch.time()
    })
    .await
}

async fn thread_feeds_a_logger() -> f64 {
    let (log, mut lines) = mpsc::channel(512);
    let watch = Stopwatch::start();
    thread::spawn(move || (0..100_000).try_for_each(|line| log.blocking_send(format!("{line}"))));
    let mut batch = Vec::new();
    while lines.recv_many(&mut batch, 64).await > 0 {
        black_box(batch.concat());
        batch.clear();
        yield_now().await;
    }
    watch.time()
}

/// Synchronous code shares an async client.
async fn threads_call_an_actor() -> f64 {
    let (runtime, actor) = (Handle::current(), Actor::start(micros(2)));
    on_thread(move || {
        let watch = Stopwatch::start();
        thread::scope(|scope| {
            for _ in 0..4 {
                scope.spawn(|| (0..1_200).for_each(|_| runtime.block_on(actor.call(1))));
            }
        });
        watch.time()
    })
    .await
}

/// A synchronous wrapper around an async cache, whose entries are nearly always fresh.
fn sync_wrapper_reads_the_clock(flavour: Flavour) -> f64 {
    let runtime = flavour.start();
    let stored = runtime.block_on(async { tokio::time::Instant::now() });
    let watch = Stopwatch::start();
    for _ in 0..300_000 {
        black_box(runtime.block_on(async { stored.elapsed() }));
    }
    watch.time()
}
