use tokaido::runtime::{Builder, Handle};
use tokaido::sync::oneshot;
use tokaido::task::LocalSet;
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
