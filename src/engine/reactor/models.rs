//! Loom models of readiness. A lost wake shows as a deadlock.

use std::future::poll_fn;
use std::task::{Poll, Waker};

use loom::future::block_on;
use loom::sync::Arc;
use loom::sync::atomic::{AtomicUsize, Ordering};
use loom::thread;

use super::readiness::{Direction, Enlistment, Readiness, Snapshot};
use crate::sys::poll::Ready;
use crate::sys::sync::model;

/// A socket as an edge-triggered poller shows it: each byte is followed by one event.
#[derive(Default)]
struct Socket {
    bytes: AtomicUsize,
    readiness: Readiness,
}

impl Socket {
    fn arrive(&self) {
        self.bytes.fetch_add(1, Ordering::Relaxed);
        let mut woken = Vec::new();
        self.readiness.set(Ready::READABLE, &mut woken);
        woken.into_iter().for_each(Waker::wake);
    }

    /// Reads what there is, and clears `seen` as the call that finds no more would.
    fn drain(&self, seen: Snapshot) -> usize {
        let count = self.bytes.swap(0, Ordering::Relaxed);
        self.readiness.clear(seen);
        count
    }

    fn wait_in_poll(&self) -> Snapshot {
        block_on(poll_fn(|cx| match self.readiness.park(Direction::Read, cx.waker()) {
            seen if seen.ready().is_readable() => Poll::Ready(seen),
            _ => Poll::Pending,
        }))
    }

    fn wait_in_future(&self) -> Snapshot {
        let mut place = Enlistment::new(&self.readiness);
        block_on(poll_fn(|cx| {
            place.poll(Ready::READABLE, cx.waker()).map_or(Poll::Pending, Poll::Ready)
        }))
    }
}

fn reader_gets_every_byte(wait: fn(&Socket) -> Snapshot) {
    model(2, move || {
        let socket = Arc::new(Socket::default());
        let kernel = socket.clone();
        let kernel = thread::spawn(move || (0..2).for_each(|_| kernel.arrive()));
        let mut read = 0;
        while read < 2 {
            read += socket.drain(wait(&socket));
        }
        kernel.join().unwrap();
    });
}

#[test]
fn a_clear_loses_no_event_for_a_poll() {
    reader_gets_every_byte(Socket::wait_in_poll);
}

#[test]
fn a_clear_loses_no_event_for_a_future() {
    reader_gets_every_byte(Socket::wait_in_future);
}

#[test]
fn a_woken_future_completes_though_another_thread_clears() {
    model(2, || {
        let socket = Arc::new(Socket::default());
        let mut place = Enlistment::new(&socket.readiness);
        assert!(place.poll(Ready::READABLE, Waker::noop()).is_none());
        let rival = socket.clone();
        let rival = thread::spawn(move || {
            rival.arrive();
            rival.drain(rival.readiness.load());
        });
        block_on(poll_fn(|cx| {
            place.poll(Ready::READABLE, cx.waker()).map_or(Poll::Pending, Poll::Ready)
        }));
        rival.join().unwrap();
    });
}
