use core::pin::pin;
use std::sync::Arc;

use super::{Tracked, block_on, model, poll_once, with};
use crate::sync::{Mutex, RwLock, Semaphore};

#[test]
fn mutex_orders_its_holders() {
    model(2, || {
        let mutex = Arc::new(Mutex::new(Tracked::new()));
        let other = with(&mutex, |mutex| block_on(mutex.lock()).bump());
        block_on(mutex.lock()).bump();
        other.join().unwrap();
        assert_eq!(mutex.try_lock().unwrap().get(), 2);
    });
}

#[test]
fn mutex_survives_a_cancellation_that_races_with_the_grant() {
    model(2, || {
        let mutex = Arc::new(Mutex::new(()));
        let guard = mutex.clone().try_lock_owned().unwrap();
        let unlocker = loom::thread::spawn(move || drop(guard));
        drop(poll_once(mutex.lock()));
        drop(block_on(mutex.lock()));
        unlocker.join().unwrap();
    });
}

#[test]
fn rwlock_keeps_readers_and_writers_apart() {
    model(2, || {
        let lock = Arc::new(RwLock::new(Tracked::new()));
        let reader = with(&lock, |lock| block_on(lock.read()).get());
        let writing = block_on(lock.write());
        writing.bump();
        assert_eq!(writing.downgrade().get(), 1);
        block_on(lock.write()).bump();
        assert!(reader.join().unwrap() <= 2);
        assert!(lock.try_write().is_ok());
    });
}

#[test]
fn semaphore_gathers_permits_from_two_threads() {
    model(2, || {
        let semaphore = Arc::new(Semaphore::new(0));
        let givers = [1, 2].map(|n| with(&semaphore, move |semaphore| semaphore.add_permits(n)));
        block_on(semaphore.acquire_many(2)).unwrap().forget();
        givers.into_iter().for_each(|giver| giver.join().unwrap());
        assert_eq!(semaphore.available_permits(), 1);
    });
}

#[test]
fn semaphore_close_reaches_a_waiter_that_is_joining() {
    model(2, || {
        let semaphore = Arc::new(Semaphore::new(1));
        let closer = with(&semaphore, Semaphore::close);
        assert!(block_on(semaphore.acquire_many(2)).is_err());
        closer.join().unwrap();
        assert_eq!(semaphore.available_permits(), 1);
    });
}

#[test]
fn wait_list_wakes_in_batches_while_a_waiter_leaves() {
    model(2, || {
        let semaphore = Arc::new(Semaphore::new(0));
        let mut first = pin!(semaphore.acquire());
        let mut leaving = Box::pin(semaphore.acquire());
        let mut last = pin!(semaphore.acquire());
        assert!(poll_once(&mut first).is_pending() && poll_once(&mut leaving).is_pending());
        assert!(poll_once(&mut last).is_pending());

        let giver = with(&semaphore, |semaphore| semaphore.add_permits(3));
        drop(leaving);
        block_on(last).unwrap().forget();
        block_on(first).unwrap().forget();
        giver.join().unwrap();
        assert_eq!(semaphore.available_permits(), 1);
    });
}

#[test]
fn wait_list_hands_a_node_back_while_its_waker_is_replaced() {
    model(2, || {
        let semaphore = Arc::new(Semaphore::new(0));
        let mut acquire = pin!(semaphore.acquire());
        assert!(poll_once(&mut acquire).is_pending());
        let giver = with(&semaphore, |semaphore| semaphore.add_permits(1));
        assert!(block_on(acquire).is_ok());
        giver.join().unwrap();
    });
}
