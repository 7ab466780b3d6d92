//! Who runs next: the LIFO slot, tasks that have yielded, and tasks that I/O or a timer has woken.

use std::time::{Duration, Instant};

use tokio::sync::mpsc;
use tokio::task::yield_now;
use tokio::time::sleep;

use crate::flavour::{join, spawn, spawn_each};
use crate::measure::{Samples, Stopwatch, micros, millis};
use crate::neighbours::*;
use crate::shape::Shape;

pub const ALL: &[Shape] = &[
    shape!(request_beside_ping_pong, Latency, [Current, One, Two]),
    shape!(subtasks_beside_ping_pong, Latency, [One, Local]),
    shape!(actor_call_beside_crunchers, Latency, [One, Two]),
    shape!(six_stages_beside_ping_pong, Latency, [One, Two]),
    shape!(consumer_of_busy_producer, Latency, [Two]),
    shape!(request_beside_crunchers, Latency, [Current, Local, One, Two]),
    shape!(timer_beside_crunchers, Latency, [Current, Two]),
    shape!(subtasks_beside_crunchers, Latency, [Current, Two]),
    shape!(yielding_request_beside_crunchers, Latency, [One, Two]),
    shape!(batch_job_under_requests, Time, [One, Two]),
    shape!(batch_job_under_timers, Time, [One]),
    shape!(batch_job_beside_ping_pong, Time, [Current, One]),
    shape!(subtasks_under_requests, Latency, [One]),
    shape!(cooperative_parsers, Time, [Current, Local, Two]),
    shape!(lone_yielding_job, Cpu, [Current, Two]),
    shape!(turn_among_uneven_crunchers, Latency, [Two]),
];

/// How long it takes to spawn a few empty tasks and collect them.
async fn subtask_latency() -> f64 {
    let mut samples = Samples::start();
    while samples.wanted() {
        let start = Instant::now();
        join(spawn_each(4, |_| async {})).await;
        samples.since(start);
        sleep(millis(1)).await;
    }
    samples.median()
}

/// How long a job takes that yields politely, while others do not.
async fn batch_job(slices: usize) -> f64 {
    let watch = Stopwatch::start();
    crunch(slices, micros(100)).await;
    watch.time()
}

async fn request_beside_ping_pong() -> f64 {
    ping_pong(4, micros(10));
    request_latency(echo_server().await).await.median()
}

async fn subtasks_beside_ping_pong() -> f64 {
    ping_pong(4, micros(10));
    subtask_latency().await
}

/// A handler asks an actor twice, as it would a cache and then a database.
async fn actor_call_beside_crunchers() -> f64 {
    let actor = Actor::start(micros(2));
    let server = service(move || {
        let actor = actor.clone();
        async move { actor.call(2).await }
    })
    .await;
    crunchers(8, micros(50)).await;
    request_latency(server).await.median()
}

/// A message is handed on more often than the LIFO slot allows in a row.
async fn six_stages_beside_ping_pong() -> f64 {
    let (input, mut output) = mpsc::channel(8);
    for _ in 0..6 {
        let (next, receiver) = mpsc::channel(8);
        let mut previous = std::mem::replace(&mut output, receiver);
        spawn(async move {
            while let Some(message) = previous.recv().await {
                compute(micros(2));
                next.send(message).await.unwrap();
            }
        });
    }
    ping_pong(6, micros(20));
    let mut samples = Samples::start();
    while samples.wanted() {
        input.send(Instant::now()).await.unwrap();
        samples.since(output.recv().await.unwrap());
    }
    samples.median()
}

/// The producer wakes the consumer and goes on computing, while another worker is free.
async fn consumer_of_busy_producer() -> f64 {
    let (frames, mut receiver) = mpsc::channel(2);
    spawn(async move {
        while frames.send(Instant::now()).await.is_ok() {
            compute(micros(400));
        }
    });
    let mut samples = Samples::start();
    while samples.wanted() {
        samples.since(receiver.recv().await.unwrap());
        compute(micros(100));
    }
    samples.median()
}

async fn request_beside_crunchers() -> f64 {
    crunchers(8, micros(100)).await;
    request_latency(echo_server().await).await.median()
}

async fn timer_beside_crunchers() -> f64 {
    crunchers(12, micros(200)).await;
    timer_lateness().await.median()
}

async fn subtasks_beside_crunchers() -> f64 {
    crunchers(8, micros(100)).await;
    subtask_latency().await
}

/// A light handler that yields joins the heavy tasks in their queue.
async fn yielding_request_beside_crunchers() -> f64 {
    crunchers(6, micros(100)).await;
    request_latency(service(|| crunch(3, micros(2))).await).await.median()
}

async fn batch_job_under_requests() -> f64 {
    socket_flood(16, micros(20)).await;
    batch_job(100).await
}

async fn batch_job_under_timers() -> f64 {
    spawn_each(60, |_| async {
        loop {
            sleep(millis(2)).await;
            compute(micros(25));
        }
    });
    batch_job(300).await
}

async fn batch_job_beside_ping_pong() -> f64 {
    ping_pong(3, micros(10));
    batch_job(150).await
}

/// Work that no event has woken, on a runtime that events keep busy.
async fn subtasks_under_requests() -> f64 {
    socket_flood(24, micros(20)).await;
    subtask_latency().await
}

/// Short rounds of yielding, with an open socket that makes each poll for events a system call.
async fn cooperative_parsers() -> f64 {
    echo_server().await;
    let watch = Stopwatch::start();
    join(spawn_each(6, |_| crunch(8_000, micros(1)))).await;
    watch.time()
}

async fn lone_yielding_job() -> f64 {
    echo_server().await;
    let watch = Stopwatch::start();
    crunch(15_000, micros(2)).await;
    watch.cpu()
}

/// How long a task that has yielded waits for its next turn.
async fn turn_among_uneven_crunchers() -> f64 {
    spawn_each(12, |index| crunch(usize::MAX, Duration::from_micros(10 << (index % 5))));
    let mut samples = Samples::start();
    while samples.wanted() {
        compute(micros(50));
        let start = Instant::now();
        yield_now().await;
        samples.since(start);
    }
    samples.p90()
}
