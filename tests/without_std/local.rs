//! Task-locals, and tasks that are not `Send`.

use std::cell::RefCell;
use std::future::pending;
use std::rc::Rc;
use std::thread;

use tokaido::io;
use tokaido::sync::oneshot;
use tokaido::task::{self, JoinSet, LocalSet, yield_now};

use crate::support::{Platform, platform};

tokaido::task_local! {
    static REQUEST: u32;
    static USER: u32;
}

#[test]
fn a_task_local_follows_its_task_from_thread_to_thread() {
    let Platform { pool, .. } = &platform();
    let task = |number: u32| {
        pool.spawn(REQUEST.scope(number, async move {
            for _ in 0..200 {
                yield_now().await;
                assert_eq!((REQUEST.get(), USER.try_get().ok()), (number, None));
            }
        }))
    };
    thread::scope(|scope| {
        for worker in 0..2 {
            let tasks = futures::future::try_join_all((0..4).map(|it| task(worker * 4 + it)));
            scope.spawn(move || pool.block_on(worker as usize, tasks).unwrap());
        }
    });
}

#[test]
fn scopes_nest_and_keys_of_one_type_stay_apart() {
    let _platform = platform();
    REQUEST.sync_scope(1, || {
        USER.sync_scope(2, || {
            REQUEST.sync_scope(3, || assert_eq!((REQUEST.get(), USER.get()), (3, 2)))
        });
        assert_eq!(REQUEST.get(), 1);
        thread::spawn(|| assert!(REQUEST.try_get().is_err())).join().unwrap();
    });
    assert!(REQUEST.try_get().is_err());
}

#[test]
fn local_tasks_share_a_value_and_are_woken_from_another_thread() -> io::Result<()> {
    let Platform { pool, .. } = &platform();
    let (log, (sender, receiver)) = (Rc::new(RefCell::new(Vec::new())), oneshot::channel());
    let work = async {
        let (mut tasks, first, second) = (JoinSet::new(), log.clone(), log.clone());
        tasks.spawn_local(async move {
            let number = receiver.await.unwrap();
            first.borrow_mut().push(number);
        });
        task::spawn_local(async move {
            let number = tokaido::spawn(async { 1 }).await.unwrap();
            second.borrow_mut().push(number);
        })
        .await?;
        thread::spawn(|| sender.send(2));
        tasks.join_all().await;
        io::Result::Ok(())
    };
    pool.block_on(0, LocalSet::new().run_until(work))?;
    assert_eq!(*log.borrow(), [1, 2]);
    Ok(())
}

#[test]
fn dropping_a_set_drops_its_tasks_and_leaves_it() {
    let Platform { pool, .. } = &platform();
    let (set, held) = (LocalSet::new(), Rc::new(()));
    let copy = held.clone();
    let task = set.spawn_local(async move {
        let _held = copy;
        pending::<()>().await;
    });
    pool.block_on(0, set.run_until(yield_now()));
    drop(set);
    assert_eq!(Rc::strong_count(&held), 1);
    assert!(pool.block_on(0, task).unwrap_err().is_cancelled());
    assert!(std::panic::catch_unwind(|| drop(task::spawn_local(async {}))).is_err());
}

#[cfg(not(feature = "std"))]
#[test]
fn a_thread_without_a_slot_is_told_that_it_needs_one() {
    let _platform = platform();
    let message = |call: fn()| {
        let thread = thread::Builder::new().name(crate::support::NO_SLOT.into());
        let payload = thread.spawn(call).unwrap().join().unwrap_err();
        payload
            .downcast_ref::<&str>()
            .map(|&text| text.to_owned())
            .or(payload.downcast().ok().map(|text| *text))
    };
    let in_a_set = || {
        let set = LocalSet::new();
        assert_eq!(
            futures::executor::block_on(set.run_until(set.spawn_local(async { 1 }))).unwrap(),
            1
        );
        assert!(REQUEST.try_get().is_err());
        let _entered = set.enter();
        task::spawn_local(async {});
    };
    assert!(
        message(in_a_set)
            .unwrap()
            .contains("`spawn_local` needs the installed pool's `Host::slot`")
    );
    assert!(message(|| REQUEST.sync_scope(1, || ())).unwrap().contains("`Host::slot`"));
}
