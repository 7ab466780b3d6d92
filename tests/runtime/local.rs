use std::cell::Cell;
use std::rc::Rc;
use std::sync::mpsc;
use std::task::Poll;
use std::thread;

use tokaido::runtime::LocalRuntime;
use tokaido::task::{LocalSet, spawn_local, yield_now};
use tokaido::time::sleep;

use crate::support::*;

#[test]
fn awaiting_a_set_runs_its_tasks_and_theirs() {
    for runtime in each_runtime() {
        let (set, count) = (LocalSet::new(), Rc::new(Cell::new(0)));
        for _ in 0..200 {
            let count = Rc::clone(&count);
            set.spawn_local(async move {
                yield_now().await;
                spawn_local(async move { (sleep(ms(1)).await, count.set(count.get() + 1)) });
            });
        }
        runtime.block_on(set);
        assert_eq!(count.get(), 200);
    }
}

#[test]
fn tasks_that_are_left_run_in_a_later_call() {
    let (runtime, set) = (single(), LocalSet::new());
    let task = {
        let _entered = set.enter();
        spawn_local(async { (sleep(ms(5)).await, 3).1 })
    };
    set.block_on(&runtime, yield_now());
    assert_eq!(set.block_on(&runtime, task).unwrap(), 3);
}

#[test]
fn a_yielding_local_task_starves_no_timer() {
    let set = LocalSet::new();
    set.spawn_local(async {
        loop {
            yield_now().await;
        }
    });
    assert_eq!(set.block_on(&single(), async { (sleep(ms(1)).await, 1).1 }), 1);
}

#[test]
fn a_local_task_is_dropped_on_its_own_thread_whoever_aborts_it_or_holds_its_waker() {
    for abort in [true, false] {
        let (set, (dropped, dropped_on), (leak, waker)) =
            (LocalSet::new(), mpsc::channel(), mpsc::channel());
        let guard = (Rc::new(()), OnDrop(move || dropped.send(thread::current().id()).unwrap()));
        let task = set.spawn_local(std::future::poll_fn(move |cx| {
            let _guard = &guard;
            leak.send(cx.waker().clone()).unwrap();
            Poll::<()>::Pending
        }));
        let handle = task.abort_handle();
        drop(task);
        set.block_on(&single(), yield_now());
        let waker = waker.recv().unwrap();
        thread::spawn(move || (abort.then(|| handle.abort()), drop(waker))).join().unwrap();
        assert!(dropped_on.try_recv().is_err());
        drop(set);
        assert_eq!(dropped_on.recv().unwrap(), thread::current().id());
    }
}

#[test]
fn spawn_local_needs_a_set_or_the_home_of_a_local_runtime() {
    assert!(
        panic_of(|| single().block_on(async { drop(spawn_local(async {})) }))
            .contains("outside of a")
    );

    let runtime = LocalRuntime::new().unwrap();
    assert_eq!(*runtime.block_on(async { spawn_local(async { Rc::new(4) }).await }).unwrap(), 4);
    let handle = runtime.handle().clone();
    let abroad =
        thread::spawn(move || panic_of(|| handle.block_on(async { drop(spawn_local(async {})) })));
    assert!(abroad.join().unwrap().contains("the thread the runtime was created on"));
}

#[test]
fn a_set_in_a_thread_local_is_dropped_with_the_thread() {
    thread_local!(static SET: LocalSet = LocalSet::new());
    let drops = Counter::default();
    let guard = drops.on_drop();
    let spawn_in_drop = || OnDrop(|| drop(spawn_local(async {})));
    thread::spawn(move || SET.with(|set| drop(set.spawn_local(hold((guard, spawn_in_drop()))))))
        .join()
        .unwrap();
    assert_eq!(drops.get(), 1);
}
