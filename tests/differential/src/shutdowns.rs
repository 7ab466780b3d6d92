//! Tasks wait for all kinds of things, some are aborted, and then the runtime goes.

use std::future::pending;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::{Duration, Instant};

use fastrand::Rng;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::runtime::Runtime;
use tokio::sync::oneshot;
use tokio::task::{self, JoinHandle};
use tokio::time::sleep;

use crate::ends::tcp;
use crate::setting::Setting;
use crate::{about, digest, length, noise, outcome, same, system};

const LONG: Duration = Duration::from_secs(3600);

pub fn run(rng: &mut Rng) {
    for _ in 0..rng.usize(1..=3) {
        let (runtime, alive) = (Setting::any(rng).runtime(), Arc::new(()));
        let tasks = runtime.block_on(start_tasks(rng, &alive));
        errands(&runtime, rng);
        let (name, size) = (format!("log-{}", rng.u64(..)), length(rng, 20));
        runtime.block_on(async {
            let mut log = tokio::fs::File::create(&name).await.unwrap();
            log.write_all(&noise(rng, size)).await.unwrap();
        });
        if rng.bool() {
            drop(runtime)
        } else {
            runtime.shutdown_timeout(LONG)
        }

        same("tasks that were not dropped", Arc::strong_count(&alive) - 1);
        for task in tasks {
            let ending = pin!(task).poll(&mut Context::from_waker(Waker::noop()));
            same("a task's end", ending.map_err(|error| error.is_cancelled()));
        }
        same("a file that was not flushed", digest(&std::fs::read(name).unwrap()));
        same("threads that are left", threads_at_rest());
        about("descriptors that are left", system::descriptors());
    }
}

/// Linux may still count a thread that has been joined.
fn threads_at_rest() -> usize {
    let start = Instant::now();
    while system::threads() > 1 && start.elapsed() < Duration::from_secs(5) {
        std::thread::sleep(Duration::from_millis(1));
    }
    system::threads()
}

/// Each task holds `alive`, and has started by the time that this returns.
async fn start_tasks(rng: &mut Rng, alive: &Arc<()>) -> Vec<JoinHandle<u8>> {
    let mut tasks = Vec::new();
    for _ in 0..rng.usize(..25) {
        let (alive, (start, started), way) = (Arc::clone(alive), oneshot::channel(), rng.u8(..6));
        let sockets = if way == 1 { Some(tcp(None).await) } else { None };
        let task = task::spawn(async move {
            let _alive = alive;
            start.send(()).unwrap();
            match (way, sockets) {
                (_, Some((_peer, mut socket))) => _ = socket.read_u8().await,
                (0, _) => sleep(LONG).await,
                (2, _) => loop {
                    task::yield_now().await;
                },
                (3, _) => return way,
                _ => {}
            }
            pending().await
        });
        started.await.unwrap();
        if rng.u8(..4) > 0 {
            tasks.push(task);
        } else {
            task.abort();
            same("an aborted task", task.await.map_err(|error| error.is_cancelled()));
        }
    }
    tasks
}

/// Work that may make a runtime start a thread of its own.
fn errands(runtime: &Runtime, rng: &mut Rng) {
    for _ in 0..rng.usize(..3) {
        match rng.u8(..4) {
            0 => runtime.block_on(async {
                let mut input = Vec::new();
                same("stdin", outcome(tokio::io::stdin().read_to_end(&mut input).await));
            }),
            1 => runtime.block_on(async {
                let output = tokio::process::Command::new("echo").arg("hello").output().await;
                same("a child's output", outcome(output).map(|output| output.stdout));
            }),
            2 => {
                let entered = runtime.enter();
                let mut timer = pin!(sleep(LONG));
                drop(entered);
                let poll = timer.as_mut().poll(&mut Context::from_waker(Waker::noop()));
                same("a timer that is polled outside the runtime", poll);
            }
            _ => same("a blocking job", runtime.block_on(runtime.spawn_blocking(|| 7)).ok()),
        }
    }
}
