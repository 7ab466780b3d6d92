//! A socket that gets one message at a time, and then something else.

use std::io::{ErrorKind, Read, Write};
use std::os::unix::net::{UnixDatagram as PeerDatagram, UnixStream as PeerStream};
use std::time::Duration;

use futures::FutureExt;
use tokaido::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokaido::net::{UnixDatagram, UnixStream};
use tokaido::runtime::Handle;
use tokaido::task::yield_now;
use tokaido::time::sleep;

use crate::support::{guarded, is_on};

/// How many messages arrive singly before each test begins.
const SINGLES: usize = 30;

/// Has `send` run once `receive` is waiting.
async fn one_by_one<T>(receive: impl Future<Output = T>, send: impl FnOnce()) -> T {
    let send = async {
        yield_now().await;
        send();
    };
    guarded(futures::future::join(receive, send)).await.0
}

async fn datagrams() -> (UnixDatagram, PeerDatagram) {
    let (ours, peer) = PeerDatagram::pair().unwrap();
    ours.set_nonblocking(true).unwrap();
    let ours = UnixDatagram::from_std(ours).unwrap();
    for _ in 0..SINGLES {
        one_by_one(ours.recv(&mut [0]), || drop(peer.send(&[0]))).await.unwrap();
    }
    (ours, peer)
}

async fn streams() -> (UnixStream, PeerStream) {
    let (mut ours, peer) = UnixStream::pair().unwrap();
    let mut peer = peer.into_std().unwrap();
    peer.set_nonblocking(false).unwrap();
    for _ in 0..SINGLES {
        one_by_one(ours.read_u8(), || peer.write_all(&[0]).unwrap()).await.unwrap();
    }
    (ours, peer)
}

/// How often the worker wakes up during a sleep.
async fn wake_ups() -> u64 {
    let parks = || Handle::current().metrics().worker_park_count(0);
    let before = parks();
    sleep(Duration::from_millis(10)).await;
    parks() - before
}

#[tokaido::test]
async fn a_burst_arrives_whole_and_in_order() {
    let (ours, peer) = datagrams().await;
    (0..9).for_each(|number| assert_eq!(peer.send(&[number]).unwrap(), 1));
    for number in 0..9 {
        let mut buf = [0];
        guarded(ours.recv(&mut buf)).await.unwrap();
        assert_eq!(buf, [number]);
    }
}

#[tokaido::test]
async fn a_burst_is_read_without_a_wait_in_between() {
    let (ours, peer) = datagrams().await;
    let send_nine = || (0..9).for_each(|_| drop(peer.send(&[0])));
    one_by_one(ours.recv(&mut [0]), send_nine).await.unwrap();
    let at_once = std::iter::from_fn(|| ours.recv(&mut [0]).now_or_never());
    assert_eq!(at_once.count(), 8);
}

#[tokaido::test]
async fn try_recv_finds_what_came_with_the_last_datagram() {
    let (ours, peer) = datagrams().await;
    let send_two = || (0..2).for_each(|_| drop(peer.send(&[0])));
    one_by_one(ours.recv(&mut [0]), send_two).await.unwrap();
    assert_eq!(ours.try_recv(&mut [0]).unwrap(), 1);
    assert_eq!(ours.try_recv(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokaido::test]
async fn asking_whether_it_is_writable_hides_no_datagram() {
    let (ours, peer) = datagrams().await;
    let send_two = || (0..2).for_each(|_| drop(peer.send(&[0])));
    one_by_one(ours.recv(&mut [0]), send_two).await.unwrap();
    let ready = guarded(ours.ready(Interest::READABLE | Interest::WRITABLE)).await.unwrap();
    assert!(ready.is_readable());
    assert_eq!(ours.try_recv(&mut [0]).unwrap(), 1);
}

#[tokaido::test]
async fn try_io_runs_its_closure_when_there_is_a_datagram_and_only_then() {
    let (ours, peer) = datagrams().await;
    let attempt = || ours.try_io(Interest::READABLE, || Ok(())).map_err(|error| error.kind());
    let send_two = || (0..2).for_each(|_| drop(peer.send(&[0])));
    one_by_one(ours.recv(&mut [0]), send_two).await.unwrap();
    assert_eq!(attempt(), Ok(()));
    assert_eq!(ours.try_recv(&mut [0]).unwrap(), 1);
    assert_eq!(ours.try_recv(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(attempt(), Err(ErrorKind::WouldBlock));
}

#[tokaido::test]
async fn the_rest_of_a_stream_and_its_end_are_not_lost() {
    let (mut ours, mut peer) = streams().await;
    one_by_one(ours.read_u8(), move || peer.write_all(b"-last").unwrap()).await.unwrap();
    let mut rest = String::new();
    guarded(ours.read_to_string(&mut rest)).await.unwrap();
    assert_eq!(rest, "last");
}

#[tokaido::test]
async fn a_write_that_blocks_leaves_the_reader_its_data() {
    let (mut ours, mut peer) = streams().await;
    one_by_one(ours.read_u8(), || peer.write_all(&[1, 2]).unwrap()).await.unwrap();
    let drain = std::thread::spawn(move || peer.read_exact(&mut vec![0; 1 << 20]).map(|()| peer));
    guarded(ours.write_all(&vec![0; 1 << 20])).await.unwrap();
    assert_eq!(guarded(ours.read_u8()).await.unwrap(), 2);
    drain.join().unwrap().unwrap();
}

#[tokaido::test]
async fn a_closure_that_wants_more_than_there_is_does_not_spin_where_there_are_edges() {
    let (ours, mut peer) = streams().await;
    peer.write_all(&[0]).unwrap();
    let refuse = || Err::<(), _>(ErrorKind::WouldBlock.into());
    let count = tokaido::select! {
        _ = ours.async_io(Interest::READABLE, refuse) => unreachable!(),
        count = wake_ups() => count,
    };
    // These can only say that there is data, not that there is new data.
    let has_edges = !is_on(&["poll", "model-event-ports"]);
    assert!(count < 10 || !has_edges, "{count} wake-ups");
}

#[tokaido::test]
async fn a_closure_with_a_buffer_of_its_own_is_asked_again() {
    let (ours, peer) = datagrams().await;
    let fetch = ours.async_io(Interest::READABLE, || ours.try_recv(&mut [0]));
    one_by_one(fetch, || drop(peer.send(&[0]))).await.unwrap();
    guarded(ours.async_io(Interest::READABLE, || Ok(()))).await.unwrap();
}
