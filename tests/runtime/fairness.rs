//! How many polls of busy tasks other work has to wait for.

use std::io::Write;
use std::sync::mpsc;

use tokaido::io::AsyncReadExt;
use tokaido::net::TcpListener;
use tokaido::runtime::{Builder, Runtime};
use tokaido::task::yield_now;

use crate::support::*;

/// Starts tasks that block for a millisecond and yield, for ever. `step` is called in each poll,
/// with the number of the polls before it.
fn start_busy_tasks(
    runtime: &Runtime,
    count: usize,
    step: impl Fn(usize) + Clone + Send + 'static,
) -> Counter {
    let polls = Counter::default();
    for _ in 0..count {
        let (polls, step) = (polls.clone(), step.clone());
        runtime.spawn(async move {
            loop {
                step(polls.add());
                std::thread::sleep(ms(1));
                yield_now().await;
            }
        });
    }
    polls
}

/// The busy polls between the one that writes to a socket and the poll of its reader.
fn polls_before_a_read(runtime: &Runtime, busy_tasks: usize) -> usize {
    const WRITE_AT: usize = 40;
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let client = std::sync::Arc::new(std::net::TcpStream::connect(listener.local_addr().unwrap()));
    let mut server = runtime.block_on(listener.accept()).unwrap().0;
    let polls = start_busy_tasks(runtime, busy_tasks, move |before| {
        if before + 1 == WRITE_AT {
            (*client).as_ref().unwrap().write_all(b"x").unwrap();
        }
    });
    let read = runtime.spawn(async move { (server.read_u8().await.unwrap(), polls.get()).1 });
    runtime.block_on(read).unwrap() - WRITE_AT
}

#[test]
fn an_event_goes_before_the_task_that_has_just_yielded() {
    assert_eq!([single(), multi(1)].map(|runtime| polls_before_a_read(&runtime, 1)), [0, 0]);
}

#[test]
fn an_event_overtakes_a_round_of_long_polls() {
    assert_eq!(polls_before_a_read(&multi(1), 16), 0);
}

#[test]
fn a_task_from_outside_does_not_wait_for_a_round_of_long_polls() {
    let runtime = multi(1);
    let ((reached, has_reached), (spawned, has_spawned)) = (mpsc::channel(), mpsc::channel::<()>());
    let has_spawned = std::sync::Arc::new(std::sync::Mutex::new(has_spawned));
    let polls = start_busy_tasks(&runtime, 16, move |before| {
        if before + 1 == 40 {
            reached.send(()).unwrap();
            has_spawned.lock().unwrap().recv().unwrap();
        }
    });
    has_reached.recv().unwrap();
    let task = runtime.spawn(async move { polls.get() });
    spawned.send(()).unwrap();
    assert_eq!(runtime.block_on(task).unwrap(), 40);
}

#[test]
fn a_crowd_of_tasks_from_outside_passes_in_few_rounds() {
    let runtime = multi(1);
    let (release, released) = mpsc::channel::<()>();
    let polls = start_busy_tasks(&runtime, 2, |_| {});
    let gate = polls.clone();
    let before = runtime.spawn(async move { (released.recv(), gate.get()).1 });
    let crowd: Vec<_> = (0..2000).map(|_| runtime.spawn(async {})).collect();
    let after = runtime.spawn(async move { polls.get() });
    drop((crowd, release));
    let [before, after] = [before, after].map(|task| runtime.block_on(task).unwrap());
    assert!(after - before <= 2 * 2000 / 61 + 4, "{} busy polls", after - before);
}

#[test]
fn hooks_do_not_change_the_order_of_tasks() {
    let order = |builder: &mut Builder| {
        let (runtime, (log, logged)) = (builder.build().unwrap(), mpsc::channel());
        let spawner = async move {
            for task in 0..100 {
                let log = log.clone();
                tokaido::spawn(async move { (log.send(task), yield_now().await, log.send(task)) });
            }
        };
        runtime.block_on(async {
            runtime.spawn(spawner).await.unwrap();
            while runtime.metrics().num_alive_tasks() > 0 {
                yield_now().await;
            }
        });
        logged.iter().collect::<Vec<u8>>()
    };
    let hooked = order(Builder::new_current_thread().on_thread_park(|| {}).on_thread_unpark(|| {}));
    assert_eq!(hooked.len(), 200);
    assert_eq!(hooked, order(&mut Builder::new_current_thread()));
}

#[test]
fn an_event_goes_before_the_task_of_a_local_set_that_has_just_yielded() {
    let (runtime, local, polls) = (single(), tokaido::task::LocalSet::new(), Counter::default());
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let mut client = std::net::TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    let (mut server, counted) = (runtime.block_on(listener.accept()).unwrap().0, polls.clone());
    let read = local.spawn_local(async move { (server.read_u8().await.unwrap(), polls.get()).1 });
    local.spawn_local(async move {
        loop {
            if counted.add() == 9 {
                client.write_all(b"x").unwrap();
                std::thread::sleep(ms(1));
            }
            yield_now().await;
        }
    });
    assert_eq!(local.block_on(&runtime, read).unwrap(), 10);
}
