use std::future::pending;

use tokaido::sync::{OnceCell, SetError, SetOnce, SetOnceError, oneshot};

use crate::support::{now, waiting};

#[test]
fn one_initialiser_runs_and_the_others_get_its_value() {
    let cell = OnceCell::new();
    let (sender, receiver) = oneshot::channel();
    let first = waiting(cell.get_or_init(|| async { receiver.await.unwrap() }));
    let second = waiting(cell.get_or_init(|| async { unreachable!() }));
    assert_eq!(cell.set(0), Err(SetError::InitializingError(0)));
    sender.send(1).unwrap();
    assert_eq!((first.finish(), second.finish()), (&1, &1));
    assert_eq!(cell.set(2), Err(SetError::AlreadyInitializedError(2)));
}

#[test]
fn the_next_initialiser_runs_after_one_is_cancelled_or_fails() {
    let cell = OnceCell::new();
    let cancelled = waiting(cell.get_or_init(pending));
    let failing = waiting(cell.get_or_try_init(|| async { Err("refused") }));
    let last = waiting(cell.get_or_init(|| async { 3 }));
    drop(cancelled);
    assert_eq!(failing.finish(), Err("refused"));
    assert_eq!(last.finish(), &3);
}

#[test]
fn a_cell_can_be_filled_again_after_take() {
    let mut cell = OnceCell::new();
    cell.set(1).unwrap();
    assert_eq!(cell.take(), Some(1));
    assert_eq!(now(cell.get_or_init(|| async { 2 })), &2);
    assert_eq!(cell.clone(), OnceCell::from(2));
    assert_eq!(format!("{cell:?}"), "OnceCell { value: Some(2) }");
}

#[test]
fn set_once_wakes_all_and_keeps_the_first_value() {
    let cell = SetOnce::new();
    let (one, other) = (waiting(cell.wait()), waiting(cell.wait()));
    cell.set(1).unwrap();
    assert_eq!(cell.set(2), Err(SetOnceError(2)));
    assert_eq!((one.finish(), other.finish(), now(cell.wait())), (&1, &1, &1));
}
