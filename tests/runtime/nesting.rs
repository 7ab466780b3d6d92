use tokaido::runtime::{Builder, Handle};
use tokaido::sync::oneshot;
use tokaido::task::{LocalSet, block_in_place, spawn_blocking};
use tokaido::time::sleep;

use crate::support::*;

/// Blocks, in each way that there is, on work that needs a worker.
async fn block_on_other_tasks() -> u8 {
    let (sender, receiver) = oneshot::channel();
    tokaido::spawn(async { sender.send(1) });
    let first = receiver.blocking_recv().unwrap();
    let later = tokaido::spawn(async { (sleep(ms(1)).await, 2).1 });
    let second = Handle::current().block_on(later).unwrap();
    first + second + single().block_on(async { tokaido::spawn(async { 4 }).await.unwrap() })
}

#[test]
fn a_nested_wait_works_on_a_multi_thread_runtime() {
    let runtime = multi(1);
    assert_eq!(runtime.block_on(block_on_other_tasks()), 7);
    assert_eq!(runtime.block_on(runtime.spawn(block_on_other_tasks())).unwrap(), 7);
}

#[test]
fn a_nested_wait_does_not_hang_at_the_limit_on_threads() {
    let runtime =
        Builder::new_multi_thread().worker_threads(1).max_blocking_threads(1).build().unwrap();
    let (release, wait) = std::sync::mpsc::channel::<()>();
    runtime.spawn_blocking(move || wait.recv());
    assert_eq!(runtime.block_on(runtime.spawn(block_on_other_tasks())).unwrap(), 7);
    drop(release);
}

#[test]
fn a_nested_wait_panics_where_it_would_stall_other_tasks() {
    let nest = || async { Handle::current().block_on(async {}) };
    let receive = || async { oneshot::channel::<()>().1.blocking_recv() };
    assert!(
        panic_of(|| single().block_on(nest())).starts_with("Cannot start a runtime from within")
    );
    assert!(
        panic_of(|| single().block_on(receive())).starts_with("Cannot block the current thread")
    );
    assert!(panic_of(|| LocalSet::new().block_on(&multi(1), nest())).starts_with("Cannot start"));
    assert!(
        panic_of(|| LocalSet::new().block_on(&multi(1), receive())).starts_with("Cannot block")
    );
    assert!(panic_of(|| single().handle().block_on(nest())).starts_with("Cannot start"));
}

#[test]
fn guards_nest_and_have_to_be_dropped_in_order() {
    let (outer, inner) = (single(), single());
    let first = outer.enter();
    let second = inner.enter();
    assert_eq!(Handle::current().id(), inner.handle().id());
    drop(second);
    assert_eq!(Handle::current().id(), outer.handle().id());
    drop(first);
    assert!(Handle::try_current().is_err());

    let misuse = std::thread::scope(|scope| {
        scope.spawn(|| panic_of(|| drop((outer.enter(), inner.enter())))).join()
    });
    assert!(misuse.unwrap().contains("dropped out of order"));
}

#[test]
fn threads_that_wait_for_blocking_tasks_do_not_keep_them_from_running() {
    const LIMIT: usize = 6;

    async fn look_up(started: Counter, ended: Counter) {
        let job = move || {
            let running = (started.add() + 1).saturating_sub(ended.get());
            std::thread::sleep(ms(2));
            ended.add();
            running
        };
        // The threads of workers that are waiting for their turn may run tasks too.
        assert!(spawn_blocking(job).await.unwrap() <= LIMIT + 2);
    }

    let bridges: [fn(Counter, Counter); 3] = [
        |started, ended| block_in_place(|| Handle::current().block_on(look_up(started, ended))),
        |started, ended| Handle::current().block_on(look_up(started, ended)),
        |_, _| {
            let (sender, receiver) = oneshot::channel();
            spawn_blocking(|| {
                std::thread::sleep(ms(2));
                sender.send(())
            });
            block_in_place(|| receiver.blocking_recv()).unwrap();
        },
    ];
    for bridge in bridges {
        let mut builder = Builder::new_multi_thread();
        let runtime = builder.worker_threads(2).max_blocking_threads(LIMIT).build().unwrap();
        let (started, ended) = (Counter::default(), Counter::default());
        let request = |_| {
            let (started, ended) = (started.clone(), ended.clone());
            runtime.spawn(async move { bridge(started, ended) })
        };
        let requests: Vec<_> = (0..30 * LIMIT).map(request).collect();
        // It is not dropped after a failure, which would wait for the threads that hang.
        let runtime = std::mem::ManuallyDrop::new(runtime);
        wait_until(|| requests.iter().all(|request| request.is_finished()));
        runtime.block_on(futures::future::try_join_all(requests)).unwrap();
        drop(std::mem::ManuallyDrop::into_inner(runtime));
    }
}

#[test]
fn a_task_beyond_the_limit_does_not_keep_a_worker_from_a_thread_that_comes_free() {
    let mut builder = Builder::new_multi_thread();
    let runtime = builder.worker_threads(1).max_blocking_threads(2).build().unwrap();
    // It is not dropped after a failure, which would wait for the threads that hang.
    let runtime = std::mem::ManuallyDrop::new(runtime);
    let (release, released) = std::sync::mpsc::channel::<()>();
    let (answer, answered) = oneshot::channel();
    let started = Counter::default();

    // These three take all the threads, and leave the worker without one.
    runtime.spawn_blocking(move || released.recv());
    let first = started.clone();
    runtime.spawn(async move { block_in_place(|| (first.add(), answered.blocking_recv())) });
    wait_until(|| started.get() == 1);
    let second = started.clone();
    let needs_worker = move || {
        second.add();
        Handle::current().block_on(tokaido::spawn(async { answer.send(()) }))
    };
    let request = runtime.spawn(async {
        block_in_place(|| Handle::current().block_on(spawn_blocking(needs_worker)))
    });
    wait_until(|| started.get() == 2);

    drop(release);
    wait_until(|| request.is_finished());
    drop(std::mem::ManuallyDrop::into_inner(runtime));
}
