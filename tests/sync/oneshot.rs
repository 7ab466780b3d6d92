use std::rc::Rc;
use std::task::Waker;

use tokaido::sync::oneshot::{self, error::TryRecvError};

use crate::support::{Task, now, panic_of, waiting};

#[test]
fn the_waker_of_the_latest_poll_is_woken() {
    let (sender, receiver) = oneshot::channel();
    let mut receiver = Task::new(receiver);
    assert!(receiver.poll_with(Waker::noop()).is_pending());
    receiver.still_waits();
    receiver.still_waits();
    sender.send(1).unwrap();
    assert_eq!(receiver.finish(), Ok(1));
}

#[test]
fn dropping_the_sender_fails_the_receiver() {
    let (sender, receiver) = oneshot::channel::<u8>();
    let receiver = waiting(receiver);
    drop(sender);
    assert_eq!(receiver.finish().unwrap_err().to_string(), "channel closed");
}

#[test]
fn closing_wakes_the_sender_and_refuses_its_value() {
    let (mut sender, mut receiver) = oneshot::channel();
    let closed = waiting(sender.closed());
    receiver.close();
    receiver.close();
    closed.finish();
    assert_eq!(sender.send(1), Err(1));
    assert_eq!(receiver.try_recv(), Err(TryRecvError::Closed));
}

#[test]
fn a_value_sent_before_closing_arrives() {
    let (sender, mut receiver) = oneshot::channel();
    assert_eq!(receiver.try_recv(), Err(TryRecvError::Empty));
    sender.send(1).unwrap();
    receiver.close();
    assert!(!receiver.is_empty() && !receiver.is_terminated());
    assert_eq!(now(&mut receiver), Ok(1));
    assert!(receiver.is_empty() && receiver.is_terminated());
    assert_eq!(panic_of(|| now(receiver)), "called after complete");
}

#[test]
fn an_unread_value_is_dropped_with_the_receiver() {
    let value = Rc::new(());
    let (sender, receiver) = oneshot::channel();
    sender.send(value.clone()).unwrap();
    drop(receiver);
    assert_eq!(Rc::strong_count(&value), 1);
}
