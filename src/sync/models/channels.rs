use loom::thread::spawn;

use super::{Tracked, block_on, model, poll_once};
use crate::sync::broadcast::error::RecvError;
use crate::sync::{broadcast, mpsc, oneshot, watch};

#[test]
fn oneshot_delivers_while_the_waker_is_replaced() {
    model(2, || {
        let (sender, mut receiver) = oneshot::channel();
        assert!(poll_once(&mut receiver).is_pending());
        let sending = spawn(move || sender.send(1));
        assert_eq!(block_on(receiver), Ok(1));
        sending.join().unwrap().unwrap();
    });
}

#[test]
fn oneshot_close_races_with_send_and_try_recv() {
    model(2, || {
        let (sender, mut receiver) = oneshot::channel();
        let sending = spawn(move || sender.send(1).is_ok());
        receiver.close();
        let received = receiver.try_recv().is_ok();
        assert_eq!(sending.join().unwrap(), received);
    });
}

#[test]
fn oneshot_ends_leave_in_either_order_with_wakers_set() {
    model(2, || {
        let (mut sender, mut receiver) = oneshot::channel::<u8>();
        assert!(poll_once(&mut receiver).is_pending() && poll_once(sender.closed()).is_pending());
        let leaving = spawn(move || drop(receiver));
        block_on(sender.closed());
        assert_eq!(sender.send(1), Err(1));
        leaving.join().unwrap();
    });
}

#[test]
fn mpsc_room_that_is_freed_reaches_a_waiting_sender() {
    model(2, || {
        let (sender, mut receiver) = mpsc::channel(1);
        spawn(move || (0..2).for_each(|number| block_on(sender.send(number)).unwrap()));
        assert!(core::iter::from_fn(|| block_on(receiver.recv())).eq(0..2));
    });
}

#[test]
fn mpsc_close_loses_no_accepted_message() {
    model(2, || {
        let (sender, mut receiver) = mpsc::channel(2);
        let _open = sender.clone();
        let sending = spawn(move || {
            let _unused = sender.try_reserve();
            block_on(sender.reserve()).map(|permit| permit.send(())).iter().count()
        });
        receiver.close();
        let received = core::iter::from_fn(|| block_on(receiver.recv())).count();
        assert_eq!(sending.join().unwrap(), received);
    });
}

#[test]
fn mpsc_unbounded_ends_after_the_last_of_two_senders() {
    model(2, || {
        let (sender, mut receiver) = mpsc::unbounded_channel();
        let weak = sender.downgrade();
        let upgrading =
            spawn(move || weak.upgrade().map_or(0, |sender| sender.send(2).map_or(0, |()| 2)));
        spawn(move || sender.send(1).unwrap());
        let sum: u8 = core::iter::from_fn(|| block_on(receiver.recv())).sum();
        assert_eq!(sum, 1 + upgrading.join().unwrap());
    });
}

#[test]
fn broadcast_accounts_for_each_message_while_it_overwrites() {
    model(2, || {
        let (sender, mut receiver) = broadcast::channel(1);
        spawn(move || (0..3).for_each(|number| assert_eq!(sender.send(number).unwrap(), 1)));
        let mut next = 0;
        loop {
            match block_on(receiver.recv()) {
                Ok(number) => next = (number == next).then_some(next + 1).unwrap(),
                Err(RecvError::Lagged(missed)) => next += missed,
                Err(RecvError::Closed) => break assert_eq!(next, 3),
            }
        }
    });
}

#[test]
fn broadcast_clones_on_one_thread_at_a_time() {
    model(2, || {
        let (sender, mut receiver) = broadcast::channel(1);
        let mut other = sender.subscribe();
        let reading = spawn(move || block_on(other.recv()).is_ok());
        sender.send(Tracked::new()).unwrap();
        assert!(receiver.try_recv().is_ok() && reading.join().unwrap());
        assert!(sender.is_empty());
    });
}

#[test]
fn watch_shows_each_version_once_and_ends_on_the_last() {
    model(2, || {
        let (sender, mut receiver) = watch::channel(0);
        spawn(move || (1..=2).for_each(|number| sender.send(number).unwrap()));
        let mut latest = 0;
        while block_on(receiver.changed()).is_ok() {
            let value = *receiver.borrow_and_update();
            assert!(value > latest);
            latest = value;
        }
        assert_eq!(latest, 2);
    });
}
