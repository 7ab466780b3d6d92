//! What tokio offers on WebAssembly: one thread, with timers. These run on every other system too.

#![cfg(all(feature = "test-util", feature = "macros", feature = "io-util"))]

use std::cell::Cell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use tokaido::io::{AsyncReadExt, AsyncWriteExt, duplex};
use tokaido::runtime::Builder;
use tokaido::sync::{mpsc, oneshot};
use tokaido::task::{JoinSet, LocalSet, spawn_local, yield_now};
use tokaido::time::{self, interval, sleep, timeout};

const NAP: Duration = Duration::from_millis(5);

#[tokaido::test]
async fn tasks_pass_messages_and_are_joined() {
    let (sender, mut receiver) = mpsc::channel(1);
    let mut tasks = JoinSet::new();
    for number in 1..=100 {
        let sender = sender.clone();
        tasks.spawn(async move { sender.send(number).await.unwrap() });
    }
    drop(sender);
    let mut sum = 0;
    while let Some(number) = receiver.recv().await {
        sum += number;
    }
    assert_eq!((sum, tasks.join_all().await.len()), (5050, 100));
}

#[tokaido::test]
async fn an_aborted_task_is_dropped() {
    let (sender, receiver) = oneshot::channel::<()>();
    let task = tokaido::spawn(async move {
        let _sender = sender;
        std::future::pending::<()>().await;
    });
    yield_now().await;
    task.abort();
    assert!(task.await.unwrap_err().is_cancelled());
    assert!(receiver.await.is_err());
}

#[tokaido::test]
async fn a_sleep_parks_the_thread_and_is_not_early() {
    let start = Instant::now();
    sleep(NAP).await;
    assert!(start.elapsed() >= NAP);
    let parks = tokaido::runtime::Handle::current().metrics().worker_park_count(0);
    assert!(parks < 20, "{parks} parks");
}

#[tokaido::test]
async fn an_interval_ticks_and_a_timeout_fires() {
    let start = Instant::now();
    let mut ticks = interval(NAP);
    for _ in 0..4 {
        ticks.tick().await;
    }
    assert!(start.elapsed() >= 3 * NAP);
    assert!(timeout(NAP, std::future::pending::<()>()).await.is_err());
}

#[tokaido::test(start_paused = true)]
async fn a_paused_clock_jumps() {
    let start = time::Instant::now();
    sleep(Duration::from_secs(3600)).await;
    assert_eq!(start.elapsed().as_secs(), 3600);
}

#[tokaido::test]
async fn bytes_cross_a_pipe_in_memory() {
    let (mut near, mut far) = duplex(3);
    let mut text = String::new();
    let write = async move { near.write_all(b"through a narrow pipe").await };
    tokaido::try_join!(write, far.read_to_string(&mut text)).unwrap();
    assert_eq!(text, "through a narrow pipe");
}

#[test]
fn a_local_task_sleeps_and_the_runtime_ends_with_a_task_asleep() {
    let runtime = Builder::new_current_thread().enable_time().build().unwrap();
    let sleeper = runtime.spawn(async { sleep(Duration::from_secs(3600)).await });
    let count = Rc::new(Cell::new(0));
    LocalSet::new().block_on(&runtime, async {
        let count = count.clone();
        let task = spawn_local(async move {
            sleep(NAP).await;
            count.set(1);
        });
        task.await.unwrap();
    });
    drop(runtime);
    assert_eq!((count.get(), sleeper.is_finished()), (1, true));
}
