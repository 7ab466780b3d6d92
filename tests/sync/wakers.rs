//! Wakers are user code: they may call back into the primitive, or panic.

use std::sync::Arc;
use std::task::{RawWaker, RawWakerVTable, Wake, Waker};

use tokaido::sync::{Barrier, Notify, Semaphore, broadcast, mpsc, watch};

use crate::reentrant::Reentrant;
use crate::support::{Task, now, panic_of, waiting};

/// A waker that calls `reenter` when it is cloned, woken or dropped.
#[allow(unsafe_code)]
fn reentrant_waker(reenter: &Arc<dyn Fn() + Send + Sync>) -> Waker {
    fn raw(reenter: &Arc<dyn Fn() + Send + Sync>) -> RawWaker {
        let data = Box::into_raw(Box::new(Reentrant(reenter.clone())));
        RawWaker::new(data.cast(), &RawWakerVTable::new(clone, release, by_ref, release))
    }
    unsafe fn clone(data: *const ()) -> RawWaker {
        // SAFETY: `data` is a box from `raw`, which only `release` frees.
        let reenter = unsafe { &(*data.cast::<Reentrant>()).0 };
        reenter();
        raw(reenter)
    }
    unsafe fn by_ref(data: *const ()) {
        // SAFETY: as in `clone`.
        unsafe { (*data.cast::<Reentrant>()).0() }
    }
    unsafe fn release(data: *const ()) {
        // SAFETY: `data` is a box from `raw`, and this is its last use.
        drop(unsafe { Box::from_raw(data.cast::<Reentrant>().cast_mut()) });
    }
    // SAFETY: each waker owns its box, whose contents are `Send` and `Sync`.
    unsafe { Waker::from_raw(raw(reenter)) }
}

/// Has a waker that calls `reenter` cloned, replaced, cancelled and woken. Under a lock, that would
/// hang.
fn is_never_run_under_a_lock(
    wait: impl AsyncFn(),
    wake: impl FnOnce(),
    reenter: impl Fn() + Send + Sync + 'static,
) {
    let reenter: Arc<dyn Fn() + Send + Sync> = Arc::new(reenter);
    let poll =
        |task: &mut Task<'_, ()>| assert!(task.poll_with(&reentrant_waker(&reenter)).is_pending());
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

#[cfg(feature = "io-util")]
#[test]
fn a_waker_may_use_the_duplex_pipe() {
    use tokaido::io::{AsyncReadExt, AsyncWriteExt};
    use tokaido::sync::Mutex;

    let (reader, writer) = tokaido::io::duplex(1);
    let (reader, writer) = (Mutex::new(reader), Arc::new(Mutex::new(writer)));
    let inner = writer.clone();
    is_never_run_under_a_lock(
        async || drop(reader.lock().await.read_u8().await),
        || now(writer.try_lock().unwrap().write_u8(7)).unwrap(),
        move || {
            if let Ok(mut writer) = inner.try_lock() {
                assert_eq!(now(writer.write(&[])).unwrap(), 0);
            }
        },
    );
}
