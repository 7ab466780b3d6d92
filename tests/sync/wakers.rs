//! Wakers are user code: they may call back into the primitive, or panic.

use std::sync::Arc;
use std::task::{Wake, Waker};

use tokaido::sync::{Barrier, Notify, Semaphore, broadcast, mpsc, watch};

use crate::reentrant::Reentrant;
use crate::support::{Task, now, panic_of, waiting};

/// Has a waker that calls `reenter` replaced, cancelled and woken. Under a lock, that would hang.
fn is_never_run_under_a_lock(
    wait: impl AsyncFn(),
    wake: impl FnOnce(),
    reenter: impl Fn() + Send + Sync + 'static,
) {
    let reenter: Arc<dyn Fn() + Send + Sync> = Arc::new(reenter);
    let poll = |task: &mut Task<'_, ()>| {
        let waker = Waker::from(Arc::new(Reentrant(reenter.clone())));
        assert!(task.poll_with(&waker).is_pending());
    };
    let mut cancelled = Task::new(wait());
    poll(&mut cancelled);
    poll(&mut cancelled);
    drop(cancelled);

    let mut woken = Task::new(wait());
    poll(&mut woken);
    wake();
    assert_eq!(Arc::strong_count(&reenter), 1, "a waker was neither woken nor dropped");
}

#[test]
fn a_waker_may_use_the_semaphore() {
    let semaphore = Arc::new(Semaphore::new(0));
    let inner = semaphore.clone();
    is_never_run_under_a_lock(
        async || drop(semaphore.acquire().await),
        || semaphore.add_permits(1),
        move || drop(Task::new(inner.acquire_many(9)).poll()),
    );
}

#[test]
fn a_waker_may_use_the_notify() {
    let notify = Arc::new(Notify::new());
    let inner = notify.clone();
    is_never_run_under_a_lock(
        async || notify.notified().await,
        || notify.notify_waiters(),
        move || drop(waiting(inner.notified())),
    );
}

#[test]
fn a_waker_may_use_the_mpsc_channel() {
    let (sender, receiver) = mpsc::channel(1);
    let (inner, receiver) = (sender.clone(), tokaido::sync::Mutex::new(receiver));
    let reenter = move || assert!(inner.capacity() <= 1);
    is_never_run_under_a_lock(
        async || assert!(receiver.lock().await.recv().await.is_some()),
        || sender.try_send(()).unwrap(),
        reenter.clone(),
    );
    is_never_run_under_a_lock(
        async || drop(sender.reserve().await),
        || receiver.try_lock().unwrap().close(),
        reenter,
    );
}

#[test]
fn a_waker_may_use_the_broadcast_channel() {
    let sender = broadcast::Sender::new(1);
    let inner = sender.clone();
    is_never_run_under_a_lock(
        async || sender.subscribe().recv().await.unwrap(),
        || drop(sender.send(())),
        move || assert!(inner.len() <= 1),
    );
}

#[test]
fn a_waker_may_use_the_watch_channel() {
    let sender = watch::Sender::new(());
    let inner = sender.clone();
    is_never_run_under_a_lock(
        async || sender.subscribe().changed().await.unwrap(),
        || sender.send_replace(()),
        move || assert!(!inner.send_if_modified(|()| false)),
    );
}

#[test]
fn panicking_wakers_strand_no_other_waiter() {
    struct Panics;

    impl Wake for Panics {
        fn wake(self: Arc<Self>) {
            panic!("bad waker");
        }
    }

    let barrier = Barrier::new(101);
    let mut waiters: Vec<_> = (0..100).map(|_| waiting(barrier.wait())).collect();
    for waiter in waiters.iter_mut().step_by(40) {
        assert!(waiter.poll_with(&Waker::from(Arc::new(Panics))).is_pending());
    }
    assert_eq!(panic_of(|| now(barrier.wait())), "bad waker");
    assert_eq!(waiters.iter().filter(|waiter| waiter.is_woken()).count(), 97);
}
