use std::future::pending;
use std::sync::{Arc, Mutex};

use tokaido::runtime::{Builder, Handle, TaskMeta};
use tokaido::task::{self, Id, LocalSet};

use crate::support::{Counter, hold, panic_of};

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<(Id, &'static str)>>>);

impl Log {
    fn attach<'a>(&self, builder: &'a mut Builder) -> &'a mut Builder {
        let hook = |what: &'static str| {
            let log = self.clone();
            move |task: &TaskMeta<'_>| log.0.lock().unwrap().push((task.id(), what))
        };
        builder.on_task_spawn(hook("spawn")).on_task_terminate(hook("end"));
        builder.on_before_task_poll(hook("before")).on_after_task_poll(hook("after"))
    }

    fn of(&self, id: Id) -> Vec<&'static str> {
        self.0.lock().unwrap().iter().filter(|entry| entry.0 == id).map(|entry| entry.1).collect()
    }
}

fn builders() -> [Builder; 2] {
    let mut multi = Builder::new_multi_thread();
    multi.worker_threads(1);
    [Builder::new_current_thread(), multi]
}

#[test]
fn the_hooks_follow_a_task_through_its_life() {
    for mut builder in builders() {
        let log = Log::default();
        let runtime = log.attach(&mut builder).build().unwrap();
        let task = runtime.spawn(task::yield_now());
        let id = task.id();
        runtime.block_on(task).unwrap();
        drop(runtime);
        assert_eq!(log.of(id), ["spawn", "before", "after", "before", "end", "after"]);
    }
}

#[test]
fn a_task_ends_once_however_it_ends() {
    for mut builder in builders() {
        let log = Log::default();
        let runtime = log.attach(&mut builder).build().unwrap();
        let handle = runtime.handle().clone();
        let (panicking, aborted) =
            (runtime.spawn(async { panic!() }), runtime.spawn(pending::<()>()));
        let mut ids = vec![panicking.id(), aborted.id(), runtime.spawn(pending::<()>()).id()];
        aborted.abort();
        assert!(runtime.block_on(panicking).is_err() && runtime.block_on(aborted).is_err());
        drop(runtime);
        ids.push(handle.spawn(async {}).id());
        for id in ids {
            let mut events = log.of(id);
            events.retain(|&what| what == "spawn" || what == "end");
            assert_eq!(events, ["spawn", "end"]);
        }
    }
}

#[test]
fn a_blocking_task_only_ends_and_a_local_set_is_not_heard() {
    let log = Log::default();
    let runtime = log.attach(&mut Builder::new_current_thread()).build().unwrap();
    let blocking = runtime.block_on(runtime.spawn_blocking(task::id)).unwrap();
    let set = LocalSet::new();
    let local = set.block_on(&runtime, set.spawn_local(async { task::id() })).unwrap();
    drop(runtime);
    assert_eq!((log.of(blocking), log.of(local)), (vec!["end"], vec![]));
}

#[test]
fn a_spawn_hook_may_spawn_and_enter_a_runtime() {
    let calls = Counter::default();
    let counter = calls.clone();
    let hook = move |_: &TaskMeta<'_>| {
        let handle = Handle::current();
        let _entered = handle.enter();
        if counter.add() < 3 {
            task::spawn(async {});
        }
    };
    let runtime = Builder::new_current_thread().on_task_spawn(hook).build().unwrap();
    runtime.block_on(async { task::spawn(async {}).await }).unwrap();
    assert_eq!((calls.get(), runtime.metrics().spawned_tasks_count()), (4, 4));
}

#[test]
fn a_panic_in_the_spawn_hook_reaches_the_spawner_and_leaks_no_task() {
    for mut builder in builders() {
        let runtime = builder.on_task_spawn(|_| panic!("hook")).build().unwrap();
        let drops = Counter::default();
        assert_eq!(panic_of(|| runtime.spawn(hold(drops.on_drop()))), "hook");
        drop(runtime);
        assert_eq!(drops.get(), 1);
    }
}

#[test]
fn no_worker_dies_of_a_hook() {
    let [_, mut builder] = builders();
    builder.on_before_task_poll(|_| panic!()).on_after_task_poll(|_| panic!());
    let runtime = builder.on_task_terminate(|_| panic!()).build().unwrap();
    for number in 0..3 {
        assert_eq!(runtime.block_on(runtime.spawn(async move { number })).unwrap(), number);
    }
}

#[test]
fn a_panic_in_a_poll_hook_reaches_block_on_and_loses_no_task() {
    let mut builder = Builder::new_current_thread();
    let runtime = builder.on_before_task_poll(|_| panic!("hook")).build().unwrap();
    let mut task = runtime.spawn(async { 7 });
    assert_eq!(panic_of(|| runtime.block_on(&mut task)), "hook");
    assert_eq!(runtime.block_on(task).unwrap(), 7);
}

#[test]
fn watching_does_not_change_the_order_of_tasks() {
    let order = |builder: &mut Builder| {
        let runtime = builder.build().unwrap();
        let order = Arc::new(Mutex::new(Vec::new()));
        let steps = Arc::clone(&order);
        let parent = runtime.spawn(async move {
            let child = |number: u32| {
                let steps = Arc::clone(&steps);
                task::spawn(async move { steps.lock().unwrap().push(number) })
            };
            futures::future::join_all((0..10).map(child)).await;
        });
        runtime.block_on(parent).unwrap();
        order.lock().unwrap().clone()
    };
    for mut builder in builders() {
        let plain = order(&mut builder);
        let watched = Log::default().attach(&mut builder).enable_metrics_poll_time_histogram();
        assert_eq!(order(watched), plain);
    }
}
