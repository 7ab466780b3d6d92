use std::collections::HashMap;
use std::future::pending;
use std::rc::Rc;
use std::sync::Arc;

use futures::FutureExt;
use tokaido::sync::oneshot;
use tokaido::task::{self, JoinSet};

#[tokaido::test]
async fn results_come_in_the_order_of_completion() {
    let mut set = JoinSet::new();
    let mut triggers = Vec::new();
    for n in 0..4 {
        let (trigger, triggered) = oneshot::channel();
        let task = set.spawn(async move { triggered.await.map(|()| n).unwrap() });
        triggers.push(Some((trigger, task)));
    }
    assert!(set.try_join_next().is_none());
    for n in [2, 0, 3, 1] {
        let (trigger, task) = triggers[n].take().unwrap();
        trigger.send(()).unwrap();
        while !task.is_finished() {
            task::yield_now().await;
        }
    }
    assert_eq!(format!("{set:?}"), "JoinSet { len: 4 }");
    assert_eq!(set.join_all().await, [2, 0, 3, 1]);
}

#[tokaido::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_random_mix_of_operations_joins_each_task_once_under_its_id() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut set = JoinSet::new();
    let mut expected = HashMap::new();
    for round in 0..200 {
        // Some rounds are large enough for the set to give its seats up afterwards.
        let count = if round % 50 == 0 { 3_000 } else { random.usize(..40) };
        for n in 0..count {
            let task = match random.u8(..8) {
                0 => set.spawn_blocking(move || n),
                1 => set.spawn(task::yield_now().map(move |()| n)),
                _ => set.spawn(async move { n }),
            };
            let aborted = random.u8(..10) == 0;
            if aborted {
                task.abort();
            }
            expected.insert(task.id(), (n, aborted));
        }
        let keep = if round % 10 == 9 { 0 } else { random.usize(..20) };
        while set.len() > keep {
            let ready = if random.bool() { set.try_join_next_with_id() } else { None };
            let joined = if ready.is_some() { ready } else { set.join_next_with_id().await };
            match joined.unwrap() {
                Ok((id, n)) => assert_eq!(expected.remove(&id).unwrap().0, n),
                Err(error) => assert!(expected.remove(&error.id()).unwrap().1),
            }
            assert_eq!(set.len(), expected.len());
        }
    }
    assert!(expected.is_empty() && set.join_next().await.is_none());
}

#[test]
fn a_task_that_is_over_before_it_is_added_is_still_joined() {
    let gone = tokaido::runtime::Builder::new_current_thread().build().unwrap().handle().clone();
    let mut set = JoinSet::new();
    set.spawn_on(async {}, &gone);
    assert!(set.try_join_next().unwrap().unwrap_err().is_cancelled());
    assert!(set.is_empty());
}

#[tokaido::test]
async fn dropping_the_set_aborts_and_detaching_does_not() {
    let (alive, ended) = oneshot::channel::<()>();
    drop(JoinSet::from_iter([pending().map(|()| drop(alive))]));
    ended.await.unwrap_err();

    let (finish, finished) = oneshot::channel();
    let mut set = JoinSet::from_iter([async { finish.send(1) }]);
    set.detach_all();
    assert!(set.is_empty());
    drop(set);
    assert_eq!(finished.await, Ok(1));
}

#[tokaido::test]
async fn shutdown_returns_after_the_futures_are_dropped() {
    let shared = Arc::new(());
    let hold = |held| pending().map(|()| drop(held));
    let mut set: JoinSet<()> = (0..10).map(|_| hold(Arc::clone(&shared))).collect();
    set.shutdown().await;
    assert_eq!((set.len(), Arc::strong_count(&shared)), (0, 1));
}

#[tokaido::test]
#[should_panic(expected = "from the task")]
async fn join_all_carries_a_panic_on() {
    JoinSet::<()>::from_iter([async { panic!("from the task") }]).join_all().await;
}

#[tokaido::test(flavor = "local")]
async fn local_tasks_may_have_outputs_that_are_not_send() {
    let mut set = JoinSet::new();
    set.spawn_local(async { Rc::new(5) });
    assert_eq!(set.join_all().await, [Rc::new(5)]);
}

#[tokaido::test]
async fn joining_yields_when_the_budget_runs_out_but_trying_does_not() {
    let mut set = JoinSet::new();
    let tasks: Vec<_> = (0..1_000).map(|_| set.spawn(async {})).collect();
    while !tasks.iter().all(task::AbortHandle::is_finished) {
        task::yield_now().await;
    }
    while let Some(joined) = set.join_next().now_or_never() {
        joined.expect("the budget ends before the set does").unwrap();
    }
    assert!(set.len() < 1_000);
    while set.try_join_next().is_some() {}
    assert!(set.is_empty());
}

#[tokaido::test]
async fn a_set_that_shrinks_after_a_peak_keeps_the_order_of_completion() {
    let mut set = JoinSet::new();
    let start = |number: usize| {
        let (finish, finished) = tokaido::sync::oneshot::channel::<()>();
        set.spawn(async move { (finished.await, number).1 });
        finish
    };
    let mut finishers: Vec<_> = (0..2000).map(start).collect();
    // The tasks are polled in order, so they all wait once this one has run.
    tokaido::spawn(async {}).await.unwrap();
    for expected in (0..2000).rev() {
        // Some complete before the set shrinks, and some after.
        while finishers.len() + 7 > expected && finishers.pop().is_some() {}
        assert_eq!(set.join_next().await.unwrap().unwrap(), expected);
    }
    assert!(set.is_empty());
}
