use std::pin::pin;
use std::sync::Arc;

use tokaido::sync::{Barrier, Notify};

use crate::support::{now, waiting};

#[test]
fn at_most_one_permit_is_stored() {
    let notify = Notify::new();
    notify.notify_one();
    notify.notify_last();
    now(notify.notified());
    waiting(notify.notified());
}

#[test]
fn a_cancelled_waiter_passes_its_notification_on_from_the_same_end() {
    let notify = Notify::new();
    let [first, second, mut middle, fourth, last] = [(); 5].map(|()| waiting(notify.notified()));
    notify.notify_one();
    notify.notify_last();
    drop((first, last));
    second.finish();
    fourth.finish();
    middle.still_waits();

    notify.notify_one();
    drop(middle);
    now(notify.notified());
}

#[test]
fn notify_waiters_completes_all_earlier_futures_and_stores_nothing() {
    let notify = Arc::new(Notify::new());
    let unpolled = notify.clone().notified_owned();
    let mut waiters: Vec<_> = (0..100).map(|_| waiting(notify.notified())).collect();
    notify.notify_waiters();
    drop(waiters.pop());
    waiters.into_iter().for_each(|waiter| waiter.finish());
    now(unpolled);
    waiting(notify.notified());
}

#[test]
fn enabled_futures_each_get_a_notification() {
    let notify = Notify::new();
    let (mut one, mut other) = (pin!(notify.notified()), pin!(notify.notified()));
    assert!(!one.as_mut().enable() && !other.as_mut().enable());
    notify.notify_one();
    assert!(!other.as_mut().enable());
    notify.notify_one();
    assert!(one.as_mut().enable());
    now(one);
    now(other);
}

#[test]
fn a_barrier_releases_each_group_with_one_leader() {
    let barrier = Barrier::new(50);
    for _ in 0..2 {
        let mut group: Vec<_> = (1..50).map(|_| waiting(barrier.wait())).collect();
        group.iter_mut().for_each(|member| member.still_waits());
        assert!(now(barrier.wait()).is_leader());
        assert!(group.into_iter().all(|member| !member.finish().is_leader()));
    }
    assert!(now(Barrier::new(0).wait()).is_leader());
}
