//! A loop over a primitive that is always ready still lets other tasks run.

use futures::FutureExt;
use tokaido::sync::{Mutex, RwLock, Semaphore, broadcast, mpsc, oneshot, watch};
use tokaido::task::coop::consume_budget;

use crate::support::{Task, waiting};

async fn yields(mut step: impl AsyncFnMut()) {
    tokaido::task::yield_now().await;
    let many = async {
        for _ in 0..1000 {
            step().await;
        }
    };
    assert!(many.now_or_never().is_none(), "a thousand steps ran in one poll");
}

#[tokaido::test]
async fn locks_and_permits_count() {
    let (mutex, lock, semaphore) = (Mutex::new(()), RwLock::new(()), Semaphore::new(1));
    yields(async || drop(mutex.lock().await)).await;
    yields(async || drop(lock.read().await)).await;
    yields(async || drop(semaphore.acquire().await)).await;
    assert!(mutex.try_lock().is_ok() && lock.try_write().is_ok());
}

#[tokaido::test]
async fn channels_count() {
    let (sender, mut receiver) = mpsc::channel(2000);
    yields(async || sender.send(()).await.unwrap()).await;
    drop(sender);
    yields(async || receiver.recv().await.unwrap_or(())).await;
    yields(async || assert!(oneshot::channel::<()>().1.await.is_err())).await;
    let mut receiver = broadcast::channel::<()>(1).1;
    yields(async || assert!(receiver.recv().await.is_err())).await;
    let mut receiver = watch::channel(()).1;
    yields(async || assert!(receiver.changed().await.is_err())).await;
}

#[tokaido::test]
async fn a_task_that_has_to_yield_keeps_its_place_in_the_line() {
    let mutex = Mutex::new(());
    while consume_budget().now_or_never().is_some() {}
    let mut first = Task::new(mutex.lock());
    assert!(first.poll().is_pending());
    let mut second = waiting(mutex.lock());

    tokaido::task::yield_now().await;
    second.still_waits();
    assert!(first.poll().is_ready());
    drop(second.finish());
}
