use std::io::Write;
use std::thread;

use tokaido::io::AsyncReadExt;
use tokaido::net::TcpListener;
use tokaido::sync::oneshot;
use tokaido::task::{self, LocalSet, coop};

use crate::support::{each_runtime, ms, multi, single, wait_until};

#[test]
fn each_poll_follows_from_one_local_or_remote_schedule() {
    for runtime in each_runtime() {
        let parent = runtime.spawn(async {
            for _ in 0..50 {
                task::spawn(task::yield_now());
            }
        });
        let metrics = runtime.metrics();
        runtime.block_on(async {
            parent.await.unwrap();
            while metrics.num_alive_tasks() > 0 {
                task::yield_now().await;
            }
        });
        let workers = || 0..metrics.num_workers();
        assert_eq!(metrics.spawned_tasks_count(), 51);
        assert_eq!(metrics.remote_schedule_count(), 1);
        assert_eq!(workers().map(|it| metrics.worker_local_schedule_count(it)).sum::<u64>(), 100);
        assert_eq!(workers().map(|it| metrics.worker_poll_count(it)).sum::<u64>(), 101);
    }
}

#[test]
fn the_local_queue_follows_a_current_thread_worker() {
    let runtime = single();
    let metrics = runtime.metrics();
    runtime.block_on(async { (0..7).for_each(|_| drop(task::spawn(async {}))) });
    assert_eq!(metrics.worker_local_queue_depth(0), 7);
    runtime.block_on(task::yield_now());
    assert_eq!(metrics.worker_local_queue_depth(0), 0);
}

#[test]
fn only_a_spent_budget_counts_as_a_forced_yield() {
    async fn spend() {
        task::yield_now().await;
        for _ in 0..300 {
            coop::consume_budget().await;
        }
    }

    for runtime in each_runtime() {
        runtime.block_on(spend());
        runtime.block_on(runtime.spawn(spend())).unwrap();
        let local = LocalSet::new();
        local.spawn_local(spend());
        runtime.block_on(local);
        assert_eq!(runtime.metrics().budget_forced_yield_count(), 6);
    }
}

#[test]
fn a_park_after_a_poll_is_no_noop() {
    let runtime = multi(1);
    let metrics = runtime.metrics();
    let is_parked = || metrics.worker_park_unpark_count(0) % 2 == 1;
    wait_until(|| metrics.worker_noop_count(0) == 1);
    for _ in 0..3 {
        runtime.block_on(runtime.spawn(async {})).unwrap();
        wait_until(is_parked);
    }
    let fruitful = metrics.worker_park_count(0) - metrics.worker_noop_count(0);
    assert_eq!(fruitful, 3);
}

#[test]
fn the_mean_poll_time_follows_the_polls() {
    let runtime = multi(1);
    let metrics = runtime.metrics();
    runtime.block_on(runtime.spawn(async { thread::sleep(ms(20)) })).unwrap();
    wait_until(|| metrics.worker_mean_poll_time(0) >= ms(20));
    runtime.spawn(async {
        loop {
            task::yield_now().await;
        }
    });
    wait_until(|| metrics.worker_mean_poll_time(0) < ms(1));
}

#[test]
fn a_worker_has_the_id_of_the_thread_that_runs_it() {
    assert_eq!(single().metrics().worker_thread_id(0), Some(thread::current().id()));
    let runtime = multi(1);
    let metrics = runtime.metrics();
    let task = runtime.spawn(async move {
        let first = Some(thread::current().id());
        assert_eq!(metrics.worker_thread_id(0), first);
        task::block_in_place(|| wait_until(|| metrics.worker_thread_id(0) != first));
    });
    runtime.block_on(task).unwrap();
}

#[test]
fn the_io_driver_counts_descriptors_and_events() {
    let runtime = single();
    let metrics = runtime.metrics();
    let counts =
        || (metrics.io_driver_fd_registered_count(), metrics.io_driver_fd_deregistered_count());
    runtime.block_on(async {
        assert_eq!(counts(), (0, 0));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let (accepted, is_accepted) = oneshot::channel();
        // It runs only while the other future waits.
        task::spawn(async move {
            let mut peer = std::net::TcpStream::connect(address).unwrap();
            is_accepted.await.unwrap();
            peer.write_all(b"x").unwrap();
        });
        let (mut stream, _) = listener.accept().await.unwrap();
        accepted.send(()).unwrap();
        stream.read_u8().await.unwrap();
        assert_eq!(counts(), (2, 0));
        assert!(metrics.io_driver_ready_count() >= 2);
    });
    assert_eq!(counts(), (2, 2));
}
