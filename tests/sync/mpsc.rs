use std::rc::Rc;
use std::time::Duration;

use tokaido::sync::mpsc::error::{SendError, SendTimeoutError, TryRecvError, TrySendError};
use tokaido::sync::mpsc::{channel, unbounded_channel};

use crate::support::{now, panic_of, waiting};

#[test]
fn each_received_message_makes_room_for_the_next_sender_in_line() {
    let (sender, mut receiver) = channel(2);
    (0..2).for_each(|number| sender.try_send(number).unwrap());
    let (first, mut second) = (waiting(sender.send(2)), waiting(sender.send(3)));

    assert_eq!(receiver.try_recv(), Ok(0));
    second.still_waits();
    assert_eq!(sender.try_send(9), Err(TrySendError::Full(9)));
    first.finish().unwrap();
    assert_eq!(receiver.try_recv(), Ok(1));
    second.finish().unwrap();

    let mut rest = Vec::new();
    assert_eq!(now(receiver.recv_many(&mut rest, 9)), 2);
    assert_eq!((rest, sender.capacity()), (vec![2, 3], 2));
}

#[test]
fn a_sender_that_is_cancelled_after_it_got_room_passes_it_on() {
    let (sender, mut receiver) = channel(1);
    sender.try_send(0).unwrap();
    let (first, second) = (waiting(sender.send(1)), waiting(sender.send(2)));
    receiver.try_recv().unwrap();
    drop(first);
    second.finish().unwrap();
    assert_eq!(receiver.try_recv(), Ok(2));
}

#[test]
fn a_permit_from_before_the_close_can_send_and_the_receiver_waits_for_it() {
    let (sender, mut receiver) = channel(2);
    let (used, unused) = (sender.try_reserve().unwrap(), sender.clone().try_reserve_owned());
    let (late, closed) = (waiting(sender.send(9)), waiting(sender.closed()));
    receiver.close();
    assert_eq!(late.finish(), Err(SendError(9)));
    closed.finish();

    let next = waiting(receiver.recv());
    used.send(1);
    assert_eq!(next.finish(), Some(1));
    let end = waiting(receiver.recv());
    drop(unused);
    assert_eq!(end.finish(), None);
}

#[test]
fn unread_messages_are_dropped_once_with_the_receiver() {
    let message = Rc::new(());
    let (sender, mut receiver) = channel(8);
    (0..3).for_each(|_| sender.try_send(message.clone()).unwrap());
    receiver.try_recv().unwrap();
    (0..3).for_each(|_| sender.try_send(message.clone()).unwrap());
    let permit = sender.try_reserve().unwrap();
    assert_eq!(receiver.len(), 5);

    drop(receiver);
    assert_eq!(Rc::strong_count(&message), 1);
    permit.send(message.clone());
    assert_eq!((Rc::strong_count(&message), sender.capacity()), (1, 8));
}

#[test]
fn a_message_may_use_its_channel_when_it_is_dropped() {
    struct Echo(tokaido::sync::mpsc::UnboundedSender<Option<Echo>>);

    impl Drop for Echo {
        fn drop(&mut self) {
            assert!(self.0.send(None).is_err());
        }
    }

    let (sender, receiver) = unbounded_channel();
    sender.send(Some(Echo(sender.clone()))).unwrap();
    drop(receiver);
    assert_eq!(sender.strong_count(), 1);
}

#[test]
fn weak_senders_do_not_keep_the_channel_open() {
    let (sender, mut receiver) = unbounded_channel();
    let weak = sender.downgrade();
    weak.upgrade().unwrap().send(1).unwrap();
    assert_eq!((receiver.sender_strong_count(), receiver.sender_weak_count()), (1, 1));
    assert_eq!(receiver.try_recv(), Ok(1));

    let end = waiting(receiver.recv());
    drop(sender);
    assert_eq!(end.finish(), None);
    assert!(weak.upgrade().is_none());
    assert_eq!(receiver.try_recv(), Err(TryRecvError::Disconnected));
}

#[test]
fn recv_many_takes_from_the_batch_and_from_the_queue() {
    let (sender, mut receiver) = unbounded_channel();
    let mut buffer = Vec::new();
    assert_eq!(now(receiver.recv_many(&mut buffer, 0)), 0);
    (0..3).for_each(|number| sender.send(number).unwrap());
    assert_eq!(now(receiver.recv_many(&mut buffer, 1)), 1);
    (3..6).for_each(|number| sender.send(number).unwrap());
    assert_eq!(now(receiver.recv_many(&mut buffer, 4)), 4);
    assert_eq!((buffer, receiver.len()), (vec![0, 1, 2, 3, 4], 1));
}

#[test]
fn order_holds_across_bursts_whose_buffers_are_given_back() {
    let (sender, mut receiver) = unbounded_channel();
    for burst in [100_000_u64, 1, 3, 50_000, 2] {
        (0..burst).for_each(|number| sender.send(number).unwrap());
        assert!(std::iter::from_fn(|| receiver.try_recv().ok()).eq(0..burst));
    }
}

#[test]
fn sizes_that_cannot_work_are_refused() {
    assert!(panic_of(|| channel::<u8>(0)).contains("requires buffer > 0"));
    let (sender, _receiver) = channel::<u8>(2);
    assert!(now(sender.reserve_many(3)).is_err());
    assert_eq!(sender.try_reserve_many(usize::MAX).unwrap_err(), TrySendError::Full(()));
}

#[tokaido::test]
async fn send_timeout_gives_the_message_back() {
    let (sender, receiver) = channel(1);
    let soon = Duration::from_millis(1);
    assert_eq!(sender.send_timeout(1, soon).await, Ok(()));
    assert_eq!(sender.send_timeout(2, soon).await, Err(SendTimeoutError::Timeout(2)));
    drop(receiver);
    assert_eq!(sender.send_timeout(3, soon).await, Err(SendTimeoutError::Closed(3)));
}
