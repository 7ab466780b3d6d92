use std::sync::Arc;

use tokaido::sync::{Semaphore, TryAcquireError};

use crate::support::{now, panic_of, waiting};

#[test]
fn a_large_request_holds_back_smaller_ones() {
    let semaphore = Semaphore::new(2);
    let large = waiting(semaphore.acquire_many(3));
    let mut small = waiting(semaphore.acquire());
    assert_eq!(semaphore.try_acquire().unwrap_err(), TryAcquireError::NoPermits);

    semaphore.add_permits(1);
    let permit = large.finish().unwrap();
    small.still_waits();
    drop(permit);
    drop(small.finish().unwrap());
    assert_eq!(semaphore.available_permits(), 3);
}

#[test]
fn a_cancelled_waiter_passes_on_what_it_had_collected() {
    let semaphore = Semaphore::new(2);
    let large = waiting(semaphore.acquire_many(3));
    let small = waiting(semaphore.acquire());
    drop(large);
    small.finish().unwrap().forget();
    assert_eq!(semaphore.available_permits(), 1);
}

#[test]
fn asking_for_no_permits_never_waits() {
    let semaphore = Semaphore::new(0);
    let _ahead = waiting(semaphore.acquire());
    assert_eq!(now(semaphore.acquire_many(0)).unwrap().num_permits(), 0);
}

#[test]
fn closing_fails_every_waiter_and_loses_no_permit() {
    let semaphore = Semaphore::new(1);
    let waiters: Vec<_> = (0..100).map(|_| waiting(semaphore.acquire_many(2))).collect();
    semaphore.close();
    for waiter in waiters {
        assert_eq!(waiter.finish().unwrap_err().to_string(), "semaphore closed");
    }
    assert_eq!(semaphore.available_permits(), 1);
    assert_eq!(semaphore.try_acquire().unwrap_err(), TryAcquireError::Closed);
}

#[test]
fn one_release_serves_more_waiters_than_one_batch_of_wakers() {
    let semaphore = Semaphore::new(0);
    let mut waiters: Vec<_> = (0..101).map(|_| waiting(semaphore.acquire())).collect();
    semaphore.add_permits(100);
    waiters.pop().unwrap().still_waits();
    waiters.into_iter().for_each(|waiter| waiter.finish().unwrap().forget());
    assert_eq!(semaphore.available_permits(), 0);
}

#[test]
fn permits_split_and_merge() {
    let semaphore = Arc::new(Semaphore::new(5));
    let mut permit = now(semaphore.clone().acquire_many_owned(4)).unwrap();
    assert!(permit.split(5).is_none());
    drop(permit.split(3));
    assert_eq!(semaphore.available_permits(), 4);
    permit.merge(semaphore.clone().try_acquire_owned().unwrap());
    assert_eq!((permit.num_permits(), semaphore.forget_permits(9)), (2, 3));

    let foreign = Arc::new(Semaphore::new(1)).try_acquire_owned().unwrap();
    assert!(panic_of(|| permit.merge(foreign)).contains("different semaphore"));
}

#[test]
fn too_many_permits_panic_and_change_nothing() {
    assert!(panic_of(|| Semaphore::new(Semaphore::MAX_PERMITS + 1)).contains("MAX_PERMITS"));
    let semaphore = Semaphore::new(1);
    for too_many in [Semaphore::MAX_PERMITS, usize::MAX] {
        assert!(panic_of(|| semaphore.add_permits(too_many)).contains("MAX_PERMITS"));
        assert_eq!(semaphore.available_permits(), 1);
    }
}
