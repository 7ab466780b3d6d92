use std::rc::Rc;

use tokaido::sync::broadcast::error::{RecvError, TryRecvError};
use tokaido::sync::broadcast::{Sender, channel};

use crate::support::{now, waiting};

#[test]
fn a_message_wakes_every_receiver() {
    let sender = Sender::new(1);
    assert!(sender.send(0).is_err());
    let mut receivers: Vec<_> = (0..100).map(|_| sender.subscribe()).collect();
    let waiters: Vec<_> = receivers.iter_mut().map(|receiver| waiting(receiver.recv())).collect();
    assert_eq!(sender.send(1).unwrap(), 100);
    assert!(waiters.into_iter().all(|waiter| waiter.finish() == Ok(1)));
}

#[test]
fn a_lagging_receiver_is_told_how_many_it_missed() {
    let (sender, mut receiver) = channel(3);
    (0..7).for_each(|number| assert_eq!(sender.send(number).unwrap(), 1));
    drop(sender);
    assert_eq!(now(receiver.recv()), Err(RecvError::Lagged(3)));
    assert!(std::iter::from_fn(|| receiver.try_recv().ok()).eq(3..7));
    assert_eq!(receiver.try_recv(), Err(TryRecvError::Closed));
}

#[test]
fn a_message_is_dropped_once_each_receiver_has_read_it_or_gone() {
    let message = Rc::new(());
    let (sender, mut reader) = channel(2);
    let idler = reader.resubscribe();
    sender.send(message.clone()).unwrap();
    reader.try_recv().unwrap();
    assert_eq!((Rc::strong_count(&message), sender.len()), (2, 1));
    drop(idler);
    assert_eq!((Rc::strong_count(&message), sender.len()), (1, 0));
}

#[test]
fn each_side_learns_that_the_other_has_gone() {
    let (sender, mut receiver) = channel::<u8>(1);
    let weak = sender.downgrade();
    let end = waiting(receiver.recv());
    drop(sender);
    assert_eq!(end.finish(), Err(RecvError::Closed));
    assert!(weak.upgrade().is_none());

    let (sender, receiver) = channel::<u8>(1);
    let closed = waiting(sender.closed());
    drop(receiver);
    closed.finish();
}
