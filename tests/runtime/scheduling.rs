use std::sync::{Arc, Barrier, Mutex, mpsc};

use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::net::{TcpListener, TcpStream};
use tokaido::runtime::{Builder, worker_index};
use tokaido::sync::{Notify, oneshot};
use tokaido::task::yield_now;
use tokaido::time::sleep;

use crate::support::*;

/// Needs a task from outside, a timer and I/O, in turn.
async fn use_everything() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let mut client = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    let (mut server, _) = listener.accept().await.unwrap();
    let write = async {
        sleep(ms(2)).await;
        client.write_u8(3).await.unwrap();
    };
    assert_eq!(tokaido::join!(server.read_u8(), write).0.unwrap(), 3);
}

#[test]
fn a_current_thread_runtime_runs_tasks_in_the_order_of_their_wakes() {
    let order = Arc::new(Mutex::new(Vec::new()));
    single().block_on(async {
        for n in 0..1000 {
            let order = Arc::clone(&order);
            tokaido::spawn(async move { order.lock().unwrap().push(n) });
        }
        tokaido::spawn(async {}).await.unwrap();
    });
    assert!(order.lock().unwrap().iter().copied().eq(0..1000));
}

#[test]
fn two_tasks_that_wake_each_other_starve_nothing() {
    for runtime in each_runtime() {
        let pair = Arc::new([Notify::new(), Notify::new()]);
        for side in 0..2 {
            let pair = Arc::clone(&pair);
            runtime.spawn(async move {
                loop {
                    pair[1 - side].notify_one();
                    pair[side].notified().await;
                }
            });
        }
        runtime.block_on(runtime.spawn(use_everything())).unwrap();
    }
}

#[test]
fn tasks_that_only_yield_starve_nothing() {
    for runtime in each_runtime() {
        for _ in 0..600 {
            runtime.spawn(async {
                loop {
                    yield_now().await;
                }
            });
        }
        runtime.block_on(runtime.spawn(use_everything())).unwrap();
    }
}

#[test]
fn tasks_from_one_task_spread_over_all_workers() {
    const WORKERS: usize = 4;
    let runtime = multi(WORKERS);
    let spread = runtime.spawn(async {
        let barrier = Arc::new(Barrier::new(WORKERS));
        let meet =
            |barrier: Arc<Barrier>| async move { (barrier.wait(), worker_index().unwrap()).1 };
        let tasks = [(); WORKERS].map(|()| tokaido::spawn(meet(Arc::clone(&barrier))));
        futures::future::try_join_all(tasks).await.unwrap()
    });
    let mut workers = runtime.block_on(spread).unwrap();
    workers.sort_unstable();
    assert_eq!(workers, [0, 1, 2, 3]);
}

#[test]
fn a_blocked_worker_strands_neither_its_next_task_nor_timers_and_io() {
    for workers in [2, 3, 8] {
        let runtime = multi(workers);
        for round in 0..10 {
            let blocker = runtime.spawn(async move {
                // After a sleep, this is the worker that was waiting for timers and I/O.
                sleep(ms(round % 2 * 7)).await;
                let (done, is_done) = mpsc::channel();
                tokaido::spawn(async move {
                    use_everything().await;
                    done.send(())
                });
                is_done.recv_timeout(PATIENCE)
            });
            runtime.block_on(blocker).unwrap().unwrap();
        }
    }
}

#[test]
fn a_wake_never_crosses_into_another_runtime() {
    let named =
        |name: &str| Builder::new_multi_thread().worker_threads(1).thread_name(name).build();
    let (first, second) = (named("first").unwrap(), named("second").unwrap());
    let (sender, receiver) = oneshot::channel();
    let woken = second.spawn(async {
        receiver.await.unwrap();
        std::thread::current().name().map(String::from)
    });
    wait_until(|| second.metrics().worker_park_count(0) > 0);
    first.spawn(async { sender.send(()) });
    assert_eq!(first.block_on(woken).unwrap().unwrap(), "second");
}

#[test]
fn a_second_block_on_takes_over_a_current_thread_runtime() {
    let runtime = single();
    let ((entered, has_entered), (leave, may_leave)) = (mpsc::channel(), oneshot::channel());
    std::thread::scope(|scope| {
        scope.spawn(|| runtime.block_on(async { (entered.send(()), may_leave.await) }));
        has_entered.recv().unwrap();
        runtime.block_on(async {
            assert_eq!(worker_index(), None);
            leave.send(()).unwrap();
            while worker_index().is_none() {
                sleep(ms(1)).await;
            }
            use_everything().await;
        });
    });
}

#[test]
fn a_current_thread_runtime_survives_a_panic_in_block_on() {
    let runtime = single();
    let mut left = None;
    panic_of(|| {
        runtime.block_on(async {
            left = Some(tokaido::spawn(async { 2 }));
            panic!("out")
        })
    });
    assert_eq!(runtime.block_on(left.unwrap()).unwrap(), 2);
}

#[test]
fn a_panic_in_a_hook_kills_no_thread() {
    let runtime = Builder::new_multi_thread()
        .worker_threads(1)
        .on_thread_start(|| panic!("start"))
        .on_thread_park(|| panic!("park"))
        .on_thread_unpark(|| panic!("unpark"))
        .on_thread_stop(|| panic!("stop"))
        .build()
        .unwrap();
    runtime.block_on(runtime.spawn(use_everything())).unwrap();
}

#[test]
fn checking_for_blocked_workers_runs_no_hook_and_counts_no_park() {
    let hooks = Counter::default();
    let counter = hooks.clone();
    let runtime = Builder::new_multi_thread()
        .worker_threads(2)
        .on_thread_park(move || _ = counter.add())
        .build()
        .unwrap();
    runtime.block_on(runtime.spawn(async { std::thread::sleep(ms(200)) })).unwrap();
    let parks: u64 = (0..2).map(|worker| runtime.metrics().worker_park_count(worker)).sum();
    assert!(hooks.get() < 10 && parks < 10, "{} hooks, {parks} parks", hooks.get());
}

#[cfg(target_os = "linux")]
#[test]
fn an_idle_runtime_wakes_no_thread() {
    fn switches() -> Vec<String> {
        let status = |task: std::fs::DirEntry| std::fs::read_to_string(task.path().join("status"));
        let threads = std::fs::read_dir("/proc/self/task").unwrap().flatten().flat_map(status);
        let ours = threads.filter(|status| status.contains("tokio-rt-worker"));
        ours.map(|status| status.lines().filter(|line| line.contains("ctxt_switches")).collect())
            .collect()
    }
    crate::isolate::alone(|| {
        let runtime = multi(3);
        runtime.block_on(runtime.spawn(use_everything())).unwrap();
        runtime.spawn(async { sleep(10 * PATIENCE).await });
        wait_until(|| {
            let before = switches();
            std::thread::sleep(ms(300));
            before.len() == 3 && before == switches()
        });
    });
}

#[test]
fn a_worker_that_has_run_many_short_polls_gets_help_with_long_ones() {
    const WORKERS: usize = 3;
    let runtime = multi(WORKERS);
    let leaders = runtime.spawn(async {
        for _ in 0..100_000 {
            yield_now().await;
        }
        let barrier = Arc::new(Barrier::new(WORKERS));
        let meet = |barrier: Arc<Barrier>| async move { barrier.wait().is_leader() };
        let tasks = [(); WORKERS].map(|()| tokaido::spawn(meet(Arc::clone(&barrier))));
        futures::future::try_join_all(tasks).await.unwrap()
    });
    assert_eq!(runtime.block_on(leaders).unwrap().into_iter().filter(|&leader| leader).count(), 1);
}

#[test]
fn a_park_hook_that_always_makes_work_starves_no_timer() {
    let notify = Arc::new(Notify::new());
    let hook = Arc::clone(&notify);
    let runtime =
        Builder::new_current_thread().on_thread_park(move || hook.notify_one()).build().unwrap();
    runtime.spawn(async move {
        loop {
            notify.notified().await;
        }
    });
    runtime.block_on(use_everything());
}

#[test]
fn a_task_of_a_quick_family_that_blocks_strands_none_of_those_behind_it() {
    let runtime = multi(2);
    let request = |blocks: bool| {
        runtime.spawn(async move {
            let (done, wait) = std::sync::mpsc::channel();
            for done in [done.clone(), done] {
                tokaido::spawn(async move { done.send(()) });
            }
            if blocks { wait.iter().count() } else { 2 }
        })
    };
    for round in 1..=400 {
        assert_eq!(runtime.block_on(request(round % 100 == 0)).unwrap(), 2);
        std::thread::sleep(std::time::Duration::from_micros(200));
    }
}
