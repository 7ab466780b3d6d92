//! How idle workers join in, and what they do about one that is blocked.

use std::pin::Pin;
use std::thread;
use std::time::{Duration, Instant};

use harness::process;
use tokio::sync::{Semaphore, mpsc, watch};
use tokio::task::block_in_place;
use tokio::time::sleep;

use crate::flavour::{join, on_thread, spawn, spawn_each};
use crate::measure::{Growth, RUN, Samples, Stopwatch, micros, millis};
use crate::neighbours::*;
use crate::shape::Shape;

pub const ALL: &[Shape] = &[
    shape!(fork_join_after_tiny_polls, Latency, [Two, Eight]),
    shape!(fork_join_after_idling, Latency, [Two, Eight]),
    shape!(fork_join_that_is_seldom_long, Latency, [Two, Eight]),
    shape!(fan_out_of_blocking_calls, Latency, [Eight]),
    shape!(divide_and_conquer, Time, [Eight, Cores]),
    shape!(reload_wakes_every_task, Latency, [Two]),
    shape!(crawler_with_a_limit, Time, [Local, Cores]),
    shape!(trickle_of_small_jobs, Cpu, [Two, Eight]),
    shape!(request_beside_blocked_worker, Latency, [Two]),
    shape!(watching_a_blocked_worker, Cpu, [Two, Eight]).priced(),
    shape!(long_polls_now_and_then, Cpu, [Two]),
    shape!(handlers_block_in_place, Time, [Two]),
    shape!(wake_ups_for_rare_ticks, Count, [Two]),
    shape!(wake_ups_after_a_burst, Count, [Two, Eight]),
];

async fn fork_join(parts: usize, each: Duration, samples: &mut Samples) {
    let start = Instant::now();
    join(spawn_each(parts, |_| async move { compute(each) })).await;
    samples.since(start);
}

async fn fork_join_after_tiny_polls() -> f64 {
    let (index, mut samples) = (Actor::start(Duration::ZERO), Samples::start());
    while samples.wanted() {
        index.call(1_000).await;
        fork_join(4, micros(250), &mut samples).await;
    }
    samples.median()
}

async fn fork_join_after_idling() -> f64 {
    let mut samples = Samples::start();
    while samples.wanted() {
        sleep(millis(1)).await;
        fork_join(6, micros(150), &mut samples).await;
    }
    samples.median()
}

/// Each task needs a worker of its own, so the figure shows how fast one searcher wakes the next.
async fn fan_out_of_blocking_calls() -> f64 {
    let mut samples = Samples::start();
    while samples.wanted() {
        let start = Instant::now();
        join(spawn_each(7, |_| async { thread::sleep(millis(1)) })).await;
        samples.since(start);
    }
    samples.median()
}

async fn divide_and_conquer() -> f64 {
    fn solve(depth: u32) -> Pin<Box<dyn Future<Output = ()> + Send>> {
        Box::pin(async move {
            match depth {
                0 => compute(micros(6)),
                _ => join(spawn_each(2, |_| solve(depth - 1))).await,
            }
        })
    }
    let watch = Stopwatch::start();
    solve(14).await;
    watch.time()
}

/// The time until all tasks have applied a new configuration.
async fn reload_wakes_every_task() -> f64 {
    const TASKS: usize = 100;
    let (configuration, _) = watch::channel(());
    let (applied, mut confirmations) = mpsc::unbounded_channel();
    spawn_each(TASKS, |_| {
        let (mut configuration, applied) = (configuration.subscribe(), applied.clone());
        async move {
            while configuration.changed().await.is_ok() {
                compute(micros(15));
                applied.send(()).unwrap();
            }
        }
    });
    let mut samples = Samples::start();
    while samples.wanted() {
        sleep(millis(1)).await;
        let start = Instant::now();
        configuration.send_replace(());
        for _ in 0..TASKS {
            confirmations.recv().await;
        }
        samples.since(start);
    }
    samples.median()
}

async fn crawler_with_a_limit() -> f64 {
    static LIMIT: Semaphore = Semaphore::const_new(16);
    let (seen, watch) = (Actor::start(micros(1)), Stopwatch::start());
    for _ in 0..5_000 {
        let (permit, seen) = (LIMIT.acquire().await.unwrap(), seen.clone());
        spawn(async move {
            seen.call(1).await;
            compute(micros(12));
            drop(permit);
        });
    }
    drop(LIMIT.acquire_many(16).await);
    watch.time()
}

/// Each job could wake several workers, though one is enough.
async fn trickle_of_small_jobs() -> f64 {
    let (jobs, mut queue) = mpsc::unbounded_channel();
    let watch = Stopwatch::start();
    thread::spawn(move || {
        for job in 0..150 {
            thread::sleep(micros(500));
            jobs.send(job).unwrap();
        }
    });
    while queue.recv().await.is_some() {
        join(spawn_each(3, |_| async { compute(micros(2)) })).await;
    }
    watch.cpu()
}

/// About one request in ten meets the blocked worker, so a p90 would show only which side of that
/// a run fell on.
async fn request_beside_blocked_worker() -> f64 {
    spawn(async {
        loop {
            sleep(millis(2)).await;
            thread::sleep(millis(8));
        }
    });
    request_latency(echo_server().await).await.mean()
}

/// The price of relief: an idle worker keeps checking on the blocked one.
async fn watching_a_blocked_worker() -> f64 {
    echo_server().await;
    sleep(millis(5)).await;
    let watch = Stopwatch::start();
    thread::sleep(RUN);
    watch.cpu()
}

/// Polls that are long enough to be checked on, though nothing waits behind them.
async fn long_polls_now_and_then() -> f64 {
    let watch = Stopwatch::start();
    for _ in 0..10 {
        compute(millis(6));
        sleep(millis(3)).await;
    }
    watch.cpu()
}

async fn handlers_block_in_place() -> f64 {
    let watch = Stopwatch::start();
    join(spawn_each(8, |_| async {
        for _ in 0..100 {
            block_in_place(|| thread::sleep(micros(300)));
            crunch(1, micros(20)).await;
        }
    }))
    .await;
    watch.time()
}

/// The same tasks are quick, save in one round of 25, whose latency is the figure. So they are
/// trusted when they turn long, which is the bad case of a worker's head start.
async fn fork_join_that_is_seldom_long() -> f64 {
    let mut samples = Samples::start();
    for round in 1..=200 {
        sleep(millis(1)).await;
        if round % 25 == 0 {
            fork_join(4, micros(500), &mut samples).await;
        } else {
            fork_join(4, micros(1), &mut Samples::start()).await;
        }
    }
    samples.median()
}

/// A pool that is busy less often than its standby checks does not wake that.
async fn wake_ups_for_rare_ticks() -> f64 {
    let ticker = spawn(async {
        loop {
            sleep(millis(10)).await;
        }
    });
    let switches = on_thread(|| {
        thread::sleep(millis(25));
        let switches = Growth::of(process::switches_of_other_threads);
        thread::sleep(2 * RUN);
        switches.now()
    });
    let switches = switches.await;
    ticker.abort();
    switches
}

/// Once the work is over, nothing keeps checking.
async fn wake_ups_after_a_burst() -> f64 {
    echo_server().await;
    join(spawn_each(50, |_| crunch(5, micros(40)))).await;
    on_thread(|| {
        thread::sleep(millis(25));
        let switches = Growth::of(process::switches_of_other_threads);
        thread::sleep(millis(70));
        switches.now()
    })
    .await
}
