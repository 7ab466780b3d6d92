use std::sync::Arc;

use tokaido::sync::*;

use crate::support::{now, panic_of, waiting};

#[test]
fn a_mutex_goes_to_its_waiters_in_order() {
    let mutex = Mutex::new(Vec::new());
    let guard = now(mutex.lock());
    let push = async |number: u8| mutex.lock().await.push(number);
    let waiters: Vec<_> = (0..5).map(|number| waiting(push(number))).collect();
    drop(guard);
    for waiter in waiters {
        assert!(mutex.try_lock().is_err(), "a newcomer passed the line");
        waiter.finish();
    }
    assert_eq!(*mutex.try_lock().unwrap(), [0, 1, 2, 3, 4]);
}

#[test]
fn a_waiter_that_is_cancelled_after_its_turn_came_passes_the_lock_on() {
    let mutex = Mutex::new(());
    let guard = now(mutex.lock());
    let (first, second) = (waiting(mutex.lock()), waiting(mutex.lock()));
    drop(guard);
    assert!(first.is_woken() && !second.is_woken());
    drop(first);
    drop(second.finish());
}

#[test]
fn a_waiting_writer_holds_new_readers_back_until_it_is_cancelled() {
    let lock = RwLock::new(());
    let _reading = now(lock.read());
    let writer = waiting(lock.write());
    let reader = waiting(lock.read());
    assert!(lock.try_read().is_err());
    drop(writer);
    drop(reader.finish());
}

#[test]
fn a_downgrade_lets_in_the_readers_ahead_of_the_next_writer() {
    let lock = RwLock::new((1, 2));
    let writing = now(lock.write());
    let (early, mut writer) = (waiting(lock.read()), waiting(lock.write()));
    let mut late = waiting(lock.read());

    let reading = RwLockWriteGuard::downgrade_map(writing, |pair| &pair.1);
    assert_eq!((early.finish().0, *reading), (1, 2));
    writer.still_waits();
    drop(reading);
    late.still_waits();
    writer.finish().0 = 3;
    assert_eq!(late.finish().0, 3);
}

#[test]
fn the_number_of_readers_can_be_limited() {
    let lock = RwLock::with_max_readers((), 1);
    let reading = now(lock.write()).downgrade();
    let second = waiting(lock.read());
    drop(reading);
    drop(second.finish());
    assert!(panic_of(|| RwLock::with_max_readers((), 0)).contains("0 readers"));
    let most = u32::MAX >> 3;
    assert!(panic_of(|| RwLock::with_max_readers((), most + 1)).contains(&most.to_string()));
}

#[test]
fn mapped_mutex_guards_hold_the_lock_and_release_it_once() {
    let mutex = Arc::new(Mutex::new((1, (2, 3))));
    let whole = MutexGuard::try_map(now(mutex.lock()), |_| None::<&mut u8>).unwrap_err();
    let mut part = MappedMutexGuard::map(MutexGuard::map(whole, |v| &mut v.1), |v| &mut v.0);
    *part += 10;
    assert_eq!(format!("{mutex:?}"), "Mutex { data: <locked> }");
    drop(part);

    let owned = OwnedMutexGuard::map(now(mutex.clone().lock_owned()), |v| &mut v.1);
    assert!(mutex.try_lock().is_err());
    drop(mutex);
    assert_eq!(OwnedMappedMutexGuard::map(owned, |v| &mut v.0).to_string(), "12");
}

#[test]
fn owned_rwlock_guards_keep_the_lock_alive() {
    let lock = Arc::new(RwLock::new(vec![1, 2]));
    let mut last = OwnedRwLockWriteGuard::map(now(lock.write_owned()), |list| &mut list[1]);
    *last = 5;
    let lock = OwnedRwLockMappedWriteGuard::rwlock(&last).clone();
    assert!(lock.try_read().is_err());
    drop(last);

    let writing = lock.clone().try_write_owned().unwrap();
    let writing = OwnedRwLockWriteGuard::try_downgrade_map(writing, |l| l.get(2)).unwrap_err();
    assert!(lock.try_read().is_err());
    let tail = OwnedRwLockReadGuard::map(writing.downgrade(), |list| &list[1..]);
    assert_eq!(format!("{lock:?}"), "RwLock { data: [1, 5] }");
    drop(lock);
    assert_eq!(*tail, [5]);
}

#[test]
fn a_panic_while_mapping_unlocks() {
    let mutex = Mutex::new(0);
    panic_of(|| MutexGuard::map(now(mutex.lock()), |_| -> &mut u8 { panic!("no such part") }));
    let _only = mutex.try_lock().unwrap();
    assert!(mutex.try_lock().is_err());

    let lock = RwLock::new(0);
    panic_of(|| RwLockWriteGuard::downgrade_map(now(lock.write()), |_| -> &u8 { panic!("no") }));
    assert!(lock.try_write().is_ok());
}

#[test]
fn locks_hold_unsized_values() {
    let mutex: Arc<Mutex<[u8]>> = Arc::new(Mutex::new([1, 2, 3]));
    let lock: &RwLock<dyn std::fmt::Display> = &RwLock::new(7);
    assert_eq!((now(mutex.lock_owned()).len(), now(lock.read()).to_string()), (3, "7".into()));
}
