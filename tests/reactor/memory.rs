//! What grew for a peak is given back, though a few sockets or waiters stay.

use std::io::Write;
use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Waker};
use std::time::Duration;

use tokaido::poll::PollSet;
use tokaido::task::yield_now;

use crate::allocated::allocated_from_now;
use crate::async_fd::pair;
use crate::support::{Flag, guarded};

/// As many pairs of sockets as fit under the usual limit on descriptors, beside the other tests.
const PEAK: usize = 200;

fn is_pending(future: Pin<&mut impl Future>, waker: &Waker) -> bool {
    future.poll(&mut Context::from_waker(waker)).is_pending()
}

#[tokaido::test]
async fn a_socket_forgets_a_crowd_of_waiters_and_wakes_those_that_stay() {
    let (socket, mut peer) = pair();
    let allocated = allocated_from_now();
    let mut crowd: Vec<_> = (0..20_000).map(|_| Box::pin(socket.readable())).collect();
    assert!(crowd.iter_mut().all(|waiter| is_pending(waiter.as_mut(), Waker::noop())));
    let mut stayers =
        [19_999, 10_000, 0].map(|index| (crowd.remove(index), Arc::<Flag>::default()));
    fastrand::Rng::with_seed(1).shuffle(&mut crowd);
    drop(crowd);
    let kept = allocated();
    assert!(kept < 2_000, "{kept} bytes");

    for (waiter, flag) in &mut stayers {
        assert!(is_pending(waiter.as_mut(), &flag.clone().into()));
    }
    peer.write_all(b"x").unwrap();
    guarded(socket.readable()).await.unwrap().retain_ready();
    assert!(stayers.iter().all(|(_, flag)| flag.is_set()));
}

#[tokaido::test]
async fn the_reactor_forgets_a_peak_of_sockets_and_events() {
    let first = pair();
    yield_now().await;
    let allocated = allocated_from_now();
    // Each is writable, so one wait finds them all.
    let mut peak: Vec<_> = (0..PEAK).map(|_| pair()).collect();
    for (socket, _) in &peak {
        socket.writable().await.unwrap().retain_ready();
    }
    let last = peak.pop().unwrap();
    drop(peak);
    for (socket, mut peer) in [first, last] {
        peer.write_all(b"x").unwrap();
        socket.readable().await.unwrap().retain_ready();
        let kept = allocated();
        assert!(kept < 3_000, "{kept} bytes");
    }
}

#[test]
fn a_poll_set_forgets_a_peak_of_sockets() {
    let pairs = (0..PEAK / 2).map(|_| <[_; 2]>::from(UnixStream::pair().unwrap()));
    let sockets: Vec<_> = pairs.flatten().map(Arc::new).collect();
    let allocated = allocated_from_now();
    let mut set = PollSet::new().unwrap();
    let mut held_for = |sockets: &[Arc<UnixStream>]| {
        set.prepare(&[], sockets).unwrap();
        assert_eq!(set.events(Some(Duration::ZERO)).unwrap().writable().len(), sockets.len());
        allocated()
    };
    let before = held_for(&sockets[PEAK - 2..]);
    held_for(&sockets);
    assert_eq!(held_for(&sockets[PEAK - 2..]), before);
}
