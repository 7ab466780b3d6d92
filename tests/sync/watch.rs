use tokaido::sync::watch::channel;

use crate::support::{now, panic_of, waiting};

#[test]
fn only_the_latest_value_is_seen() {
    let (sender, mut receiver) = channel(0);
    let changed = waiting(receiver.changed());
    sender.send(1).unwrap();
    assert_eq!(sender.send_replace(2), 1);
    changed.finish().unwrap();
    assert_eq!(*receiver.borrow(), 2);
    waiting(receiver.changed());
}

#[test]
fn borrow_leaves_a_value_unseen_and_borrow_and_update_does_not() {
    let (sender, mut receiver) = channel(0);
    sender.send(1).unwrap();
    assert!(receiver.borrow().has_changed() && receiver.clone().has_changed().unwrap());
    assert!(!sender.subscribe().has_changed().unwrap());
    assert!(receiver.borrow_and_update().has_changed());
    assert!(!receiver.has_changed().unwrap());
    receiver.mark_changed();
    now(receiver.changed()).unwrap();
}

#[test]
fn the_last_value_arrives_before_the_error() {
    let (sender, mut receiver) = channel(0);
    sender.send(1).unwrap();
    drop(sender);
    now(receiver.changed()).unwrap();
    now(receiver.changed()).unwrap_err();
    assert_eq!(*now(receiver.wait_for(|value| *value == 1)).unwrap(), 1);
    now(receiver.wait_for(|_| false)).unwrap_err();
}

#[test]
fn wait_for_looks_at_each_version_once() {
    let (sender, mut receiver) = channel(0);
    let mut looked_at = Vec::new();
    let mut even = waiting(receiver.wait_for(|value| {
        looked_at.push(*value);
        *value == 2
    }));
    even.still_waits();
    sender.send(1).unwrap();
    assert!(even.poll().is_pending());
    sender.send(2).unwrap();
    assert!(even.finish().unwrap().has_changed());
    assert_eq!(looked_at, [0, 1, 2]);
}

#[test]
fn a_change_that_is_declined_or_panics_tells_nobody_and_poisons_nothing() {
    let (sender, mut receiver) = channel(0);
    let mut changed = waiting(receiver.changed());
    assert!(!sender.send_if_modified(|_| false));
    panic_of(|| sender.send_modify(|_| panic!("half way")));
    changed.still_waits();
    sender.send_modify(|value| *value += 1);
    changed.finish().unwrap();
    assert_eq!(*receiver.borrow(), 1);
}

#[test]
fn send_needs_a_receiver() {
    let (sender, receiver) = channel(0);
    let closed = waiting(sender.closed());
    drop(receiver);
    closed.finish();
    assert_eq!(sender.send(1).unwrap_err().0, 1);
    assert_eq!(*sender.subscribe().borrow(), 0);
}
