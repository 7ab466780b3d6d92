//! Where the systems' pollers differ. On Linux, the models of the others run these too.

use std::fs::File;
use std::io::{ErrorKind, Write};
use std::net::Shutdown;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream as Peer;
use std::sync::Arc;
use std::time::{Duration, Instant};

use tokaido::io::unix::AsyncFd;
use tokaido::io::{AsyncReadExt, AsyncWriteExt, Interest};
use tokaido::net::UnixStream;
use tokaido::net::unix::pipe;
use tokaido::poll::PollSet;
use tokaido::time::timeout_at;

use crate::support::{connection, guarded, stays_pending};

/// More seconds than fit in the `int` that macOS holds a timeout to.
const CENTURY: Duration = Duration::from_secs(100 * 365 * 24 * 60 * 60);

/// Sends a byte once the other end has had time to start waiting.
fn send_soon(mut peer: Peer) {
    std::thread::spawn(move || {
        std::thread::sleep(Duration::from_millis(20));
        peer.write_all(&[7])
    });
}

/// The writing end of a pipe that has lost its reader.
fn broken_pipe() -> OwnedFd {
    pipe::pipe().unwrap().0.into_nonblocking_fd().unwrap()
}

#[tokaido::test]
async fn a_refused_descriptor_leaves_its_number_usable() {
    // epoll and macOS refuse this device.
    // SAFETY: the file owns its descriptor.
    let number = match unsafe { AsyncFd::register(File::open("/dev/null").unwrap()) } {
        Ok(accepted) => accepted.into_inner(),
        Err(refusal) => refusal.into_parts().0,
    };
    let (socket, peer) = Peer::pair().unwrap();
    // SAFETY: both are open, and `number` goes on owning its descriptor.
    let socket = unsafe {
        assert!(libc::dup2(socket.as_raw_fd(), number.as_raw_fd()) >= 0);
        AsyncFd::register(number).unwrap()
    };
    send_soon(peer);
    assert!(guarded(socket.readable()).await.unwrap().ready().is_readable());
}

/// Without a guard against hangs, whose deadline would be the nearer one.
#[tokaido::test]
async fn a_read_can_have_a_deadline_in_a_century() {
    let (socket, peer) = Peer::pair().unwrap();
    socket.set_nonblocking(true).unwrap();
    let mut socket = UnixStream::from_std(socket).unwrap();
    send_soon(peer);
    let read = timeout_at((Instant::now() + CENTURY).into(), socket.read_u8());
    assert_eq!(read.await.unwrap().unwrap(), 7);
}

#[test]
fn a_poll_set_can_wait_for_a_century() {
    let (socket, peer) = Peer::pair().unwrap();
    let mut set = PollSet::new().unwrap();
    set.prepare(&[Arc::new(socket)], &[]).unwrap();
    send_soon(peer);
    assert_eq!(set.events(Some(CENTURY)).unwrap().readable(), [0]);
}

#[tokaido::test]
async fn a_reset_closes_the_writing_side() {
    let (stream, peer) = connection().await;
    assert!(!guarded(stream.ready(Interest::WRITABLE)).await.unwrap().is_write_closed());
    socket2::SockRef::from(&peer).set_linger(Some(Duration::ZERO)).unwrap();
    drop(peer);
    assert!(guarded(stream.ready(Interest::ERROR)).await.unwrap().is_error());
    assert!(guarded(stream.ready(Interest::WRITABLE)).await.unwrap().is_write_closed());
}

#[tokaido::test]
async fn a_peer_that_only_stops_writing_leaves_the_writing_side_open() {
    let (stream, peer) = connection().await;
    peer.shutdown(Shutdown::Write).unwrap();
    while !guarded(stream.ready(Interest::READABLE)).await.unwrap().is_read_closed() {
        tokaido::task::yield_now().await;
    }
    assert!(!guarded(stream.ready(Interest::WRITABLE)).await.unwrap().is_write_closed());
}

#[tokaido::test]
async fn a_write_fails_if_the_reader_left_before_the_pipe_was_registered() {
    let mut sender = pipe::Sender::from_owned_fd(broken_pipe()).unwrap();
    assert_eq!(guarded(sender.write(b"x")).await.unwrap_err().kind(), ErrorKind::BrokenPipe);
}

#[tokaido::test]
async fn a_pipe_without_a_reader_is_closed_for_writing_and_its_successor_is_not() {
    // SAFETY: the value owns its descriptor.
    let broken = unsafe { AsyncFd::register(broken_pipe()) }.unwrap();
    assert!(guarded(broken.writable()).await.unwrap().ready().is_write_closed());

    let (number, (socket, _peer)) = (broken.into_inner(), Peer::pair().unwrap());
    // SAFETY: both are open, and `number` goes on owning its descriptor.
    let socket = unsafe {
        assert!(libc::dup2(socket.as_raw_fd(), number.as_raw_fd()) >= 0);
        AsyncFd::register(number).unwrap()
    };
    assert!(stays_pending(socket.readable()).await);
    assert!(!guarded(socket.writable()).await.unwrap().ready().is_write_closed());
}

#[tokaido::test]
async fn a_poll_set_keeps_reporting_a_pipe_without_a_reader() {
    let mut set = PollSet::new().unwrap();
    set.prepare(&[], &[Arc::new(broken_pipe())]).unwrap();
    for _ in 0..3 {
        assert_eq!(set.events(Some(Duration::from_secs(60))).unwrap().writable(), [0]);
    }
    set.prepare::<Arc<OwnedFd>>(&[], &[]).unwrap();
    assert!(set.events(Some(Duration::ZERO)).unwrap().writable().is_empty());
}
