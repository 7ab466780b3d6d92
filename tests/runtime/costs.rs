//! What can be counted of the engine's costs: bytes, descriptors, polls, wake-ups and threads.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};

use tokaido::runtime::{Builder, Handle};
use tokaido::task::{JoinSet, yield_now};
use tokaido::time::{Duration, Instant, interval, interval_at, sleep, sleep_until, timeout};

use crate::allocated::allocated_from_now;
use crate::flag::Flag;
use crate::support::*;

#[test]
fn a_spike_of_sleeping_tasks_leaves_no_memory_although_a_few_stay() {
    single().block_on(async {
        let (kept, end) = (allocated_from_now(), Instant::now() + ms(100));
        let mut spike = JoinSet::new();
        for n in 0..50_000 {
            spike.spawn(async move { (yield_now().await, sleep_until(end).await).0 });
            if n % 1000 == 0 {
                tokaido::spawn(sleep(100 * PATIENCE));
            }
        }
        spike.spawn(sleep(100 * PATIENCE));
        assert!(kept() > 5 << 20);
        while spike.len() > 1 {
            spike.join_next().await;
        }
        sleep(ms(2)).await;
        assert!(kept() < 100 << 10, "{} bytes", kept());
    });
}

#[test]
fn a_loop_on_tiny_waits_gets_one_turn_a_millisecond() {
    for runtime in [single(), multi(2)] {
        for wait in [0, 1, 40].map(Duration::from_micros) {
            let turns = runtime.spawn(async move {
                let start = Instant::now();
                for _ in 0..20 {
                    sleep(wait).await;
                    _ = timeout(wait, std::future::pending::<()>()).await;
                }
                start.elapsed()
            });
            // A wait that follows a delay of the thread is free, but then the delay has its place.
            assert!(runtime.block_on(turns).unwrap() >= ms(18));
        }
    }
}

#[test]
fn crowded_timers_share_one_wake_up_a_millisecond() {
    let (runtime, start) = (single(), Instant::now());
    let mut tasks = JoinSet::new();
    for n in 0..100 {
        let ticks = async move {
            let mut ticks = interval_at(start + Duration::from_micros(100 * n), ms(10));
            for _ in 0..10 {
                ticks.tick().await;
            }
        };
        tasks.spawn_on(ticks, runtime.handle());
    }
    runtime.block_on(tasks.join_all());
    assert!(runtime.metrics().worker_park_count(0) <= 105);
}

#[test]
fn an_interval_of_a_microsecond_catches_up_in_bursts() {
    let runtime = single();
    runtime.block_on(async {
        let mut ticks = interval(Duration::from_micros(1));
        let first = ticks.tick().await;
        while ticks.tick().await < first + ms(20) {}
    });
    assert!(runtime.metrics().worker_park_count(0) <= 30);
}

#[test]
fn a_sleep_that_is_put_off_wakes_nobody_at_its_old_time() {
    single().block_on(async {
        let (woken, mut idle) = (Arc::new(Flag::default()), pin!(sleep(ms(200))));
        let waker = Waker::from(Arc::clone(&woken));
        assert!(idle.as_mut().poll(&mut Context::from_waker(&waker)).is_pending());
        let old = idle.deadline();
        idle.as_mut().reset(old + 100 * PATIENCE);
        sleep_until(old + ms(5)).await;
        assert!(!woken.is_set() && !idle.is_elapsed());
        idle.as_mut().reset(Instant::now() + ms(2));
        poll_fn(|cx| idle.as_mut().poll(cx)).await;
    });
}

#[cfg(target_os = "linux")]
#[test]
fn a_runtime_takes_descriptors_only_for_io() {
    crate::isolate::alone(|| {
        let open = || std::fs::read_dir("/proc/self/fd").unwrap().count();
        let taken_by = |builder: &mut Builder| {
            let (before, runtime) = (open(), builder.worker_threads(2).build().unwrap());
            runtime.block_on(async { sleep(ms(2)).await });
            open() - before
        };
        assert_eq!(taken_by(Builder::new_current_thread().enable_time()), 0);
        assert_eq!(taken_by(Builder::new_multi_thread().enable_time()), 0);
        assert!(taken_by(Builder::new_current_thread().enable_all()) <= 3);
        assert!(taken_by(Builder::new_multi_thread().enable_all()) <= 4);
    });
}

#[test]
fn nested_waits_keep_to_the_limit_on_threads_while_they_end() {
    let (started, mut builder) = (Counter::default(), Builder::new_multi_thread());
    let (ended, peak) = (Counter::default(), Arc::new(std::sync::atomic::AtomicUsize::new(0)));
    let runtime = builder.worker_threads(2).max_blocking_threads(8).build().unwrap();
    let mut tasks = JoinSet::new();
    for _ in 0..300 {
        let (started, ended, peak) = (started.clone(), ended.clone(), Arc::clone(&peak));
        let wait = async move {
            let waiting = (started.add() + 1).saturating_sub(ended.get());
            peak.fetch_max(waiting, std::sync::atomic::Ordering::SeqCst);
            std::thread::sleep(ms(5));
            ended.add();
        };
        tasks.spawn_on(async { Handle::current().block_on(wait) }, runtime.handle());
    }
    runtime.block_on(tasks.join_all());
    // One more is started whenever the system holds all of them up for 20 ms.
    assert!(peak.load(std::sync::atomic::Ordering::SeqCst) <= 20, "{peak:?} threads");
}
