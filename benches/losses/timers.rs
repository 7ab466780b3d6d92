//! Timers: lone and crowded, tiny, put off, and moved between runtimes.

use std::future::poll_fn;
use std::pin::{Pin, pin};
use std::task::Poll;
use std::thread;
use std::time::Duration;

use tokio::sync::mpsc;
use tokio::task::unconstrained;
use tokio::time::{Instant, Sleep, interval, interval_at, sleep, timeout};

use crate::flavour::{Flavour, join, spawn, spawn_each};
use crate::measure::{RUN, Samples, Stopwatch, micros, millis, scattered};
use crate::neighbours::*;
use crate::shape::Shape;

pub const ALL: &[Shape] = &[
    shape!(lone_ticker, Cpu, [Current, Two]),
    shape!(few_heartbeats, Cpu, [Current, Two]),
    shape!(many_heartbeats, Cpu, [Current, Two, Eight]),
    shape!(timer_among_heartbeats, Latency, [Two]),
    shape!(polling_with_zero_sleeps, Cpu, [Current, Two]),
    shape!(polling_with_tiny_timeouts, Cpu, [Local, Two]),
    shape!(pollers_with_tiny_sleeps, Cpu, [Two]),
    shape!(request_beside_tiny_sleeps, Latency, [One]),
    shape!(backoff_with_tiny_sleeps, Time, [Current]),
    shape!(polling_every_200_micros, Cpu, [Current, Two]).priced(),
    shape!(idle_timeouts_of_sessions, Time, [Current, Two]),
    shape!(putting_off_many_leases, Time, [Current]),
    shape!(timer_as_old_deadlines_pass, Latency, [Current]),
    shape!(tick_beside_a_million_timers, Latency, [Current, Two]),
    shape!(debouncing_events, Cpu, [Current, Two]),
    shape!(calls_with_deadlines, Time, [Local, Two]),
    shape!(fn interval_moves_between_runtimes, Latency, [Current, Two]),
];

/// Ticks for the length of a run, in tasks whose phases differ.
async fn heartbeats(count: usize, period: Duration) -> f64 {
    let (start, watch) = (Instant::now(), Stopwatch::start());
    join(spawn_each(count, |index| async move {
        let mut ticks = interval_at(start + scattered(index, period), period);
        for _ in 0..RUN.as_micros() / period.as_micros() {
            ticks.tick().await;
        }
    }))
    .await;
    watch.cpu()
}

async fn lone_ticker() -> f64 {
    heartbeats(1, millis(2)).await
}

async fn few_heartbeats() -> f64 {
    heartbeats(20, millis(5)).await
}

async fn many_heartbeats() -> f64 {
    heartbeats(2_000, millis(20)).await
}

async fn timer_among_heartbeats() -> f64 {
    spawn(heartbeats(500, millis(10)));
    timer_lateness().await.p90()
}

/// Tasks wait for the end of the run by checking it, with `pause` in between.
async fn polling(tasks: usize, pause: Duration) -> f64 {
    let watch = Stopwatch::start();
    join(spawn_each(tasks, |_| async move {
        while watch.running() {
            sleep(pause).await;
        }
    }))
    .await;
    watch.cpu()
}

async fn polling_with_zero_sleeps() -> f64 {
    polling(1, Duration::ZERO).await
}

async fn pollers_with_tiny_sleeps() -> f64 {
    polling(16, micros(20)).await
}

/// The price of exact timers: the loop runs five times as often as on tokio.
async fn polling_every_200_micros() -> f64 {
    polling(1, micros(200)).await
}

async fn polling_with_tiny_timeouts() -> f64 {
    let (_commands, mut inbox) = mpsc::channel::<()>(1);
    let watch = Stopwatch::start();
    while watch.running() {
        timeout(micros(10), inbox.recv()).await.unwrap_err();
    }
    watch.cpu()
}

async fn request_beside_tiny_sleeps() -> f64 {
    spawn(polling(16, micros(5)));
    request_latency(echo_server().await).await.median()
}

/// Falling back to tokio's pace must not be slower than tokio's pace.
async fn backoff_with_tiny_sleeps() -> f64 {
    let watch = Stopwatch::start();
    for attempt in 0..80 {
        sleep(micros(1 << (attempt % 6))).await;
    }
    watch.time()
}

/// Each message puts off its session's timeout.
async fn idle_timeouts_of_sessions() -> f64 {
    const IDLE: Duration = Duration::from_secs(60);
    let mut sessions = Vec::new();
    let tasks = spawn_each(500, |_| {
        let (session, mut messages) = mpsc::channel(16);
        sessions.push(session);
        async move {
            let mut idle = pin!(sleep(IDLE));
            while let Some(()) =
                tokio::select! { message = messages.recv() => message, () = &mut idle => None }
            {
                idle.as_mut().reset(Instant::now() + IDLE);
            }
        }
    });
    let watch = Stopwatch::start();
    for session in sessions.iter().cycle().take(120_000) {
        session.send(()).await.unwrap();
    }
    drop(sessions);
    join(tasks).await;
    watch.time()
}

/// Timers that have been polled once, so that the runtime knows of them.
async fn armed(count: usize, time: Duration) -> Vec<Pin<Box<Sleep>>> {
    let mut timers: Vec<_> = (0..count).map(|_| Box::pin(sleep(time))).collect();
    unconstrained(poll_fn(|context| {
        timers.iter_mut().for_each(|timer| _ = timer.as_mut().poll(context));
        Poll::Ready(())
    }))
    .await;
    timers
}

async fn putting_off_many_leases() -> f64 {
    const LEASE: Duration = Duration::from_secs(30);
    let (mut leases, watch) = (armed(150_000, LEASE).await, Stopwatch::start());
    for _ in 0..4 {
        leases.iter_mut().for_each(|lease| lease.as_mut().reset(Instant::now() + LEASE));
    }
    watch.time()
}

/// Timers that were put off lazily have to be sorted anew when their first deadlines come.
async fn timer_as_old_deadlines_pass() -> f64 {
    let (first, mut leases) = (Instant::now() + millis(60), armed(50_000, millis(60)).await);
    for (index, lease) in leases.iter_mut().enumerate() {
        lease.as_mut().reset(first + millis(10_000) + scattered(index, millis(10_000)));
    }
    let (mut worst, end) = (Duration::ZERO, first + millis(40));
    while Instant::now() < end {
        let due = Instant::now() + millis(2);
        tokio::time::sleep_until(due).await;
        worst = worst.max(due.elapsed());
    }
    worst.as_nanos() as f64
}

/// The timers come due over two seconds. The figure is the worst lateness of a tick meanwhile.
async fn tick_beside_a_million_timers() -> f64 {
    let (first, span) = (Instant::now() + millis(1_500), millis(2_000));
    for index in 0..1_000_000 {
        tokio::spawn(tokio::time::sleep_until(first + scattered(index, span)));
    }
    tokio::time::sleep_until(first - millis(300)).await;
    let mut worst = Duration::ZERO;
    while Instant::now() < first + span {
        let due = Instant::now() + millis(5);
        tokio::time::sleep_until(due).await;
        worst = worst.max(due.elapsed());
    }
    worst.as_nanos() as f64
}

/// The timer is put off just before each time that it would fire.
async fn debouncing_events() -> f64 {
    let (events, mut inbox) = mpsc::unbounded_channel();
    thread::spawn(move || {
        for _ in 0..45 {
            thread::sleep(millis(2));
            events.send(()).unwrap();
        }
    });
    let (mut quiet, watch) = (pin!(sleep(millis(5))), Stopwatch::start());
    loop {
        tokio::select! {
            event = inbox.recv() => if event.is_none() { return watch.cpu() },
            () = &mut quiet => {}
        }
        quiet.as_mut().reset(Instant::now() + millis(5));
    }
}

async fn calls_with_deadlines() -> f64 {
    let (backend, watch) = (Actor::start(Duration::ZERO), Stopwatch::start());
    join(spawn_each(32, |client| {
        let backend = backend.clone();
        async move {
            for call in 0..1_500 {
                let limit = millis(5_000) + scattered(client + call, millis(5_000));
                timeout(limit, backend.call(1)).await.unwrap();
            }
        }
    }))
    .await;
    watch.time()
}

/// A library ticks its interval through a runtime of its own at times, which is idle otherwise.
fn interval_moves_between_runtimes(flavour: Flavour) -> f64 {
    let (home, visited) = (Flavour::One.start(), flavour.start());
    let mut ticks = home.block_on(async { interval(millis(4)) });
    let mut samples = Samples::start();
    while samples.wanted() {
        let start = Instant::now();
        visited.block_on(ticks.tick());
        home.block_on(ticks.tick());
        samples.since(start);
    }
    samples.median()
}
