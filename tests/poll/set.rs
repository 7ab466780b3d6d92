//! What `PollSet` promises on every system.

use std::io::{Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use tokaido::poll::PollSet;

use crate::support::{connection, now, readable_connection, soon, within};

#[test]
fn a_socket_is_reported_for_as_long_as_it_is_ready() {
    let (socket, _peer) = readable_connection();
    let mut set = PollSet::new().unwrap();
    set.prepare(std::slice::from_ref(&socket), &[]).unwrap();
    for _ in 0..3 {
        assert_eq!(soon(&mut set), (vec![0], vec![]));
    }
    (&*socket).read_exact(&mut [0]).unwrap();
    // Windows may have queued one more report before the read.
    #[cfg(windows)]
    now(&mut set);
    assert_eq!(now(&mut set), (vec![], vec![]));
}

#[test]
fn indexes_follow_a_reorder() {
    let ((ready, _a), (quiet, _b)) = (readable_connection(), connection());
    let mut set = PollSet::new().unwrap();
    set.prepare(&[ready.clone(), quiet.clone()], &[]).unwrap();
    assert_eq!(soon(&mut set).0, [0]);
    set.prepare(&[quiet, ready], &[]).unwrap();
    assert_eq!(soon(&mut set).0, [1]);
}

#[test]
fn a_removed_socket_is_neither_reported_nor_kept() {
    let ((ready, _a), (quiet, _b)) = (readable_connection(), connection());
    let mut set = PollSet::new().unwrap();
    set.prepare(&[ready.clone(), quiet.clone()], &[]).unwrap();
    assert_eq!(Arc::strong_count(&ready), 2);
    set.prepare(&[quiet], &[]).unwrap();
    assert_eq!(Arc::strong_count(&ready), 1);
    assert_eq!(now(&mut set), (vec![], vec![]));
}

#[test]
fn an_empty_set_waits_out_its_timeout() {
    let mut set = PollSet::new().unwrap();
    let timeout = Duration::from_millis(20);
    for _ in 0..2 {
        let start = Instant::now();
        assert_eq!(within(&mut set, timeout), (vec![], vec![]));
        assert!(start.elapsed() >= timeout);
        set.prepare::<Arc<TcpStream>>(&[], &[]).unwrap();
    }
}

#[test]
fn the_timeout_of_an_earlier_wait_does_not_end_a_later_one() {
    let (socket, _peer) = connection();
    let mut set = PollSet::new().unwrap();
    set.prepare(&[], &[socket]).unwrap();
    within(&mut set, Duration::from_millis(10));
    set.prepare::<Arc<TcpStream>>(&[], &[]).unwrap();
    let start = Instant::now();
    within(&mut set, Duration::from_millis(60));
    assert!(start.elapsed() >= Duration::from_millis(60));
}

#[test]
fn a_short_timeout_holds_after_a_long_one() {
    let (socket, _peer) = connection();
    let mut set = PollSet::new().unwrap();
    set.prepare(&[], &[socket]).unwrap();
    assert_eq!(within(&mut set, Duration::from_secs(1_000_000)).1, [0]);
    set.prepare::<Arc<TcpStream>>(&[], &[]).unwrap();
    assert_eq!(within(&mut set, Duration::from_millis(1)), (vec![], vec![]));
}

#[test]
fn no_timeout_and_the_longest_both_wait_for_an_event() {
    for timeout in [None, Some(Duration::MAX), Some(Duration::from_secs(1 << 40))] {
        let (socket, mut peer) = connection();
        let mut set = PollSet::new().unwrap();
        set.prepare(&[socket], &[]).unwrap();
        let waiter = thread::spawn(move || set.events(timeout).unwrap());
        thread::sleep(Duration::from_millis(10));
        peer.write_all(b"x").unwrap();
        assert_eq!(waiter.join().unwrap().readable(), [0]);
    }
}

#[test]
fn a_write_only_set_ignores_waiting_data() {
    let (socket, _peer) = readable_connection();
    let mut set = PollSet::new().unwrap();
    set.prepare(&[], &[socket]).unwrap();
    assert_eq!(soon(&mut set), (vec![], vec![0]));
}

#[test]
fn a_socket_moves_between_the_lists_and_can_be_in_both() {
    let (socket, _peer) = readable_connection();
    let list = [socket];
    let mut set = PollSet::new().unwrap();
    set.prepare(&list, &list).unwrap();
    assert_eq!(soon(&mut set), (vec![0], vec![0]));
    set.prepare(&list, &[]).unwrap();
    assert_eq!(soon(&mut set), (vec![0], vec![]));
    set.prepare(&[], &list).unwrap();
    assert_eq!(soon(&mut set), (vec![], vec![0]));
}

#[test]
fn a_socket_listed_twice_is_reported_at_both_places() {
    let ((ready, _a), (quiet, _b)) = (readable_connection(), connection());
    let mut set = PollSet::new().unwrap();
    set.prepare(&[ready.clone(), quiet.clone(), ready.clone()], &[]).unwrap();
    assert_eq!(soon(&mut set).0, [0, 2]);
    set.prepare(&[quiet, ready], &[]).unwrap();
    assert_eq!(soon(&mut set).0, [1]);
}

#[test]
fn the_end_of_the_stream_is_readable() {
    let (socket, peer) = connection();
    let mut set = PollSet::new().unwrap();
    set.prepare(std::slice::from_ref(&socket), &[]).unwrap();
    peer.shutdown(Shutdown::Write).unwrap();
    assert_eq!(soon(&mut set).0, [0]);
    assert_eq!((&*socket).read(&mut [0]).unwrap(), 0);
    assert_eq!(soon(&mut set).0, [0]);
}

#[test]
fn a_failed_connect_is_writable() {
    use socket2::{Domain, Socket, Type};

    // A connected socket's port is taken, and nothing listens on it.
    let (_socket, peer) = connection();
    let socket = Arc::new(Socket::new(Domain::IPV4, Type::STREAM, None).unwrap());
    socket.set_nonblocking(true).unwrap();
    let at_once = socket.connect(&peer.local_addr().unwrap().into()).unwrap_err();
    let mut set = PollSet::new().unwrap();
    set.prepare(&[], std::slice::from_ref(&socket)).unwrap();
    assert_eq!(soon(&mut set).1, [0]);
    let error = socket.take_error().unwrap().unwrap_or(at_once);
    assert_eq!(error.kind(), std::io::ErrorKind::ConnectionRefused);
}

#[test]
fn a_listener_with_a_connection_is_readable() {
    let listener = Arc::new(TcpListener::bind("127.0.0.1:0").unwrap());
    let mut set = PollSet::new().unwrap();
    set.prepare(std::slice::from_ref(&listener), &[]).unwrap();
    assert_eq!(now(&mut set).0, [0; 0]);
    let _client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    assert_eq!(soon(&mut set).0, [0]);
}

#[test]
fn a_dropped_socket_stays_open_until_it_is_omitted() {
    let (socket, mut peer) = connection();
    let mut set = PollSet::new().unwrap();
    set.prepare(&[socket], &[]).unwrap();
    peer.set_nonblocking(true).unwrap();
    assert_eq!(peer.read(&mut [0]).unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    set.prepare::<Arc<TcpStream>>(&[], &[]).unwrap();
    peer.set_nonblocking(false).unwrap();
    assert_eq!(peer.read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_closed_set_holds_nothing_and_refuses_calls() {
    let (socket, _peer) = connection();
    let list = [socket];
    let mut set = PollSet::new().unwrap();
    set.prepare(&list, &list).unwrap();
    set.close();
    set.close();
    assert_eq!(set.prepare(&list, &[]).unwrap_err().to_string(), "the PollSet is closed");
    assert_eq!(set.events(None).unwrap_err().to_string(), "the PollSet is closed");
    assert_eq!(Arc::strong_count(&list[0]), 1);
}
