//! What the primitives allocate, and when they give it back.

use std::sync::Barrier;
use std::thread;

use tokaido::sync::{Notify, RwLock, Semaphore, broadcast, mpsc};

use crate::allocated::allocated_from_now;
use crate::support::{now, waiting};

type Message = [u8; 64];

const BACKLOG: usize = if cfg!(miri) { 500 } else { 100_000 };

/// Room for 32 messages on each side.
const KEPT: usize = 2 * 32 * size_of::<Message>();

#[test]
fn a_backlog_takes_at_most_a_byte_for_each_message_beyond_their_size() {
    let (sender, _receiver) = mpsc::unbounded_channel::<Message>();
    let allocated = allocated_from_now();
    for count in 1..=BACKLOG {
        sender.send([0; 64]).unwrap();
        assert!(allocated() <= count * 65 + 2 * KEPT, "{} bytes for {count}", allocated());
    }
}

#[test]
fn a_backlog_is_freed_as_it_is_read_while_a_trickle_goes_on() {
    let (sender, mut receiver) = mpsc::channel::<Message>(BACKLOG);
    let allocated = allocated_from_now();
    (0..BACKLOG).for_each(|_| sender.try_send([0; 64]).unwrap());
    while receiver.len() > 3 {
        receiver.try_recv().unwrap();
        receiver.try_recv().unwrap();
        sender.try_send([0; 64]).unwrap();
        assert!(allocated() <= receiver.len() * 66 + 16 * KEPT);
    }
    for _ in 0..10 {
        sender.try_send([0; 64]).unwrap();
        receiver.try_recv().unwrap();
    }
    assert!(allocated() <= KEPT, "{} bytes are kept", allocated());
}

#[test]
fn a_backlog_is_freed_by_its_last_receive_and_arrives_in_order() {
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let mut batch = Vec::with_capacity(1000);
    let allocated = allocated_from_now();
    (0..BACKLOG).for_each(|number| sender.send(number).unwrap());
    let mut next = 0;
    while next < BACKLOG {
        let limit = next % 1000 + 1;
        assert_eq!(now(receiver.recv_many(&mut batch, limit)), limit.min(BACKLOG - next));
        let end = next + batch.len();
        assert!(batch.drain(..).eq(next..end));
        next = end;
    }
    assert!(allocated() <= 32 * size_of::<usize>(), "{} bytes are kept", allocated());
}

#[test]
fn a_crowd_of_waiters_leaves_nothing_behind() {
    let (notify, semaphore, sender) = (Notify::new(), Semaphore::new(0), broadcast::Sender::new(1));
    // Some systems allocate a lock at its first use.
    let crowd = |size| {
        let wait = || async {
            let mut receiver = sender.subscribe();
            let _ = tokaido::join!(notify.notified(), semaphore.acquire(), receiver.recv());
        };
        let waiters: Vec<_> = (0..size).map(|_| waiting(wait())).collect();
        notify.notify_waiters();
        semaphore.add_permits(size);
        sender.send(()).unwrap();
        waiters.into_iter().for_each(|waiter| waiter.finish());
        semaphore.forget_permits(size);
    };
    crowd(1);
    let allocated = allocated_from_now();
    crowd(BACKLOG / 10);
    assert_eq!(allocated(), 0);
}

#[test]
fn contending_readers_allocate_nothing() {
    let (lock, start) = (RwLock::new(0_u64), Barrier::new(2));
    let read = || {
        start.wait();
        let allocated = allocated_from_now();
        (0..BACKLOG).for_each(|_| drop(now(lock.read())));
        assert_eq!(allocated(), 0);
    };
    thread::scope(|scope| (0..2).for_each(|_| drop(scope.spawn(read))));
    assert!(size_of_val(&lock) <= size_of::<Semaphore>() + 16);
}
