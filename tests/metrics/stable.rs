//! The metrics that need no `cfg`.

use std::sync::mpsc;

use tokaido::runtime::Builder;
use tokaido::task;

use crate::support::{PATIENCE, ms, multi, panic_of, single, wait_until};

#[test]
fn the_blocking_pool_counts_its_threads_and_its_queue() {
    for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
        let runtime = builder.worker_threads(3).max_blocking_threads(2).build().unwrap();
        let metrics = runtime.metrics();
        let figures = || {
            let (all, idle) = (metrics.num_blocking_threads(), metrics.num_idle_blocking_threads());
            (all, idle, metrics.blocking_queue_depth())
        };
        assert_eq!(figures(), (0, 0, 0));

        let block = |_| {
            let (release, released) = mpsc::channel::<()>();
            runtime.spawn_blocking(move || released.recv());
            release
        };
        let releases: Vec<_> = (0..5).map(block).collect();
        wait_until(|| figures() == (2, 0, 3));
        drop(releases);
        wait_until(|| figures() == (2, 2, 0));
        drop(runtime);
        assert_eq!(figures(), (0, 0, 0));
    }
}

#[test]
fn a_thread_that_blocks_in_place_counts_as_blocking_until_it_has_timed_out() {
    let mut builder = Builder::new_multi_thread();
    let runtime = builder.worker_threads(1).thread_keep_alive(ms(1)).build().unwrap();
    let metrics = runtime.metrics();
    let inside = metrics.clone();
    let task = runtime.spawn(async move { task::block_in_place(|| inside.num_blocking_threads()) });
    assert_eq!(runtime.block_on(task).unwrap(), 1);
    wait_until(|| metrics.num_blocking_threads() == 0);
}

#[test]
fn each_task_that_leaves_a_blocked_worker_counts_as_stolen() {
    let runtime = multi(2);
    let blocked = runtime.spawn(async {
        let (sender, receiver) = mpsc::channel();
        for sender in vec![sender; 20] {
            task::spawn(async move { sender.send(()) });
        }
        (0..20).for_each(|_| receiver.recv_timeout(PATIENCE).unwrap());
        tokaido::runtime::worker_index().unwrap()
    });
    let thief = 1 - runtime.block_on(blocked).unwrap();
    let metrics = runtime.metrics();
    assert_eq!(metrics.worker_steal_count(thief), 20);
    assert!((2..=20).contains(&metrics.worker_steal_operations(thief)));
}

#[test]
fn a_full_run_queue_counts_an_overflow() {
    for (tasks, overflows) in [(200, 0), (300, 1)] {
        let runtime = multi(1);
        let spawner = async move { (0..tasks).for_each(|_| drop(task::spawn(async {}))) };
        runtime.block_on(runtime.spawn(spawner)).unwrap();
        assert_eq!(runtime.metrics().worker_overflow_count(0), overflows);
    }
}

#[test]
fn a_worker_that_does_not_exist_is_named() {
    let message = panic_of(|| single().metrics().worker_steal_count(1));
    assert_eq!(message, "there is no worker 1 in a runtime of 1");
}
