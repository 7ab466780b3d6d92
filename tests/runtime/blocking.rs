use std::sync::mpsc;
use std::time::Duration;

use tokaido::runtime::Builder;
use tokaido::task::{block_in_place, spawn_blocking};

use crate::support::*;

#[test]
fn jobs_beyond_the_limit_wait_in_order() {
    let starts = Counter::default();
    let counter = starts.clone();
    let runtime = Builder::new_current_thread()
        .max_blocking_threads(1)
        .on_thread_start(move || _ = counter.add())
        .build()
        .unwrap();
    let turn = Counter::default();
    let job = |_| {
        let turn = turn.clone();
        runtime.spawn_blocking(move || turn.add())
    };
    let jobs = futures::future::try_join_all((0..100).map(job));
    assert!(runtime.block_on(jobs).unwrap().into_iter().eq(0..100));
    assert_eq!(starts.get(), 1);
}

#[test]
fn no_job_is_stranded_by_a_thread_that_is_timing_out() {
    for keep_alive in [0, 30, 200].map(Duration::from_micros) {
        let runtime = Builder::new_current_thread()
            .max_blocking_threads(1)
            .thread_keep_alive(keep_alive)
            .build()
            .unwrap();
        for n in 0..300 {
            assert_eq!(runtime.block_on(runtime.spawn_blocking(move || n)).unwrap(), n);
            std::thread::sleep(keep_alive * (n % 3) / 2);
        }
    }
}

#[test]
fn an_idle_thread_ends() {
    let stops = Counter::default();
    let counter = stops.clone();
    let runtime = Builder::new_current_thread()
        .thread_keep_alive(ms(1))
        .on_thread_stop(move || _ = counter.add())
        .build()
        .unwrap();
    runtime.spawn_blocking(|| {});
    wait_until(|| stops.get() == 1);
}

#[test]
fn a_queued_job_can_be_aborted_and_a_started_one_cannot() {
    let runtime = Builder::new_current_thread().max_blocking_threads(1).build().unwrap();
    let ((started, has_started), (release, wait)) = (mpsc::channel(), mpsc::channel());
    let first = runtime.spawn_blocking(move || (started.send(()), wait.recv()).1);
    let second = runtime.spawn_blocking(|| panic!("ran"));
    has_started.recv().unwrap();
    first.abort();
    second.abort();
    release.send(1).unwrap();
    assert_eq!(runtime.block_on(first).unwrap(), Ok(1));
    assert!(runtime.block_on(second).unwrap_err().is_cancelled());
}

/// No system has room for a stack of this size.
#[cfg(all(unix, target_pointer_width = "64"))]
#[test]
fn a_refused_thread_is_an_error_and_strands_nothing() {
    const HUGE: usize = 1 << 60;
    let error = Builder::new_multi_thread().thread_stack_size(HUGE).build().unwrap_err();
    assert!(error.to_string().contains("OS can't spawn worker thread"), "{error}");

    let (runtime, drops) = (
        Builder::new_current_thread().thread_stack_size(HUGE).build().unwrap(),
        Counter::default(),
    );
    let guard = drops.on_drop();
    assert!(
        tokaido::task::Builder::new()
            .spawn_blocking_on(move || drop(guard), runtime.handle())
            .is_err()
    );
    assert_eq!(drops.get(), 1);
    assert!(panic_of(|| runtime.spawn_blocking(|| {})).contains("OS can't spawn worker thread"));
}

#[test]
fn block_in_place_hands_on_the_queue_and_the_next_task() {
    let runtime = multi(1);
    let task = runtime.spawn(async {
        for _ in 0..50 {
            let (sender, receiver) = mpsc::channel();
            for n in 1..=3 {
                let sender = sender.clone();
                tokaido::spawn(async move { sender.send(n) });
            }
            assert_eq!(block_in_place(|| receiver.iter().take(3).sum::<u8>()), 6);
        }
    });
    runtime.block_on(task).unwrap();
}

#[test]
fn a_panic_in_block_in_place_loses_no_worker() {
    let runtime = multi(1);
    for _ in 0..20 {
        assert!(
            runtime.block_on(runtime.spawn(async { block_in_place(|| panic!("inside")) })).is_err()
        );
    }
    assert_eq!(runtime.block_on(runtime.spawn(async { 1 })).unwrap(), 1);
}

#[test]
fn block_in_place_works_wherever_the_thread_can_be_spared() {
    assert_eq!(block_in_place(|| 1), 1);
    assert_eq!(multi(1).block_on(async { block_in_place(|| block_in_place(|| 2)) }), 2);
    assert_eq!(
        single().block_on(async { spawn_blocking(|| block_in_place(|| 3)).await }).unwrap(),
        3
    );
    assert!(
        panic_of(|| single().block_on(async { block_in_place(|| {}) }))
            .contains("from a `current_thread` runtime")
    );
}
