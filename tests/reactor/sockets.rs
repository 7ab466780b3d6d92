//! The ways in which a socket's readiness can be lost, or linger.

use std::io::{ErrorKind, Read, Write};
use std::net::Shutdown;
use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Waker};

use futures::FutureExt;
use tokaido::io::{AsyncReadExt, Interest};
use tokaido::net::TcpStream;
use tokaido::task::yield_now;

use crate::support::{Flag, connection, guarded, one_thread, stays_pending};

/// Writes until the socket stays full, and returns the count.
async fn fill(stream: &TcpStream) -> usize {
    let mut total = 0;
    while !stays_pending(stream.writable()).await {
        while let Ok(count) = stream.try_write(&[0; 1 << 16]) {
            total += count;
        }
    }
    total
}

#[tokaido::test]
async fn the_end_behind_a_short_read_is_not_lost() {
    let (mut stream, mut peer) = connection().await;
    assert!(stays_pending(stream.read(&mut [0; 64])).await);
    peer.write_all(b"last words").unwrap();
    peer.shutdown(Shutdown::Write).unwrap();
    // The data and the end make one event, which is spent before the first read.
    assert!(stays_pending(std::future::pending::<()>()).await);
    assert_eq!(guarded(stream.read(&mut [0; 64])).await.unwrap(), 10);
    assert_eq!(guarded(stream.read(&mut [0; 64])).await.unwrap(), 0);
}

#[tokaido::test]
async fn ready_finds_the_end_behind_unread_data() {
    let (stream, mut peer) = connection().await;
    peer.write_all(b"x").unwrap();
    assert!(!guarded(stream.ready(Interest::READABLE)).await.unwrap().is_read_closed());
    peer.shutdown(Shutdown::Write).unwrap();
    guarded(async {
        while !stream.ready(Interest::READABLE).await.unwrap().is_read_closed() {
            yield_now().await;
        }
    })
    .await;
}

#[tokaido::test]
async fn an_event_in_one_direction_keeps_the_wait_in_the_other() {
    let (stream, mut peer) = connection().await;
    let written = fill(&stream).await;
    let stream = Arc::new(stream);
    let writer = tokaido::spawn({
        let stream = stream.clone();
        async move { stream.writable().await }
    });
    for _ in 0..3 {
        assert_eq!(stream.try_read(&mut [0]).unwrap_err().kind(), ErrorKind::WouldBlock);
        yield_now().await;
        peer.write_all(b"x").unwrap();
        guarded(stream.readable()).await.unwrap();
        assert_eq!(stream.try_read(&mut [0]).unwrap(), 1);
    }
    peer.read_exact(&mut vec![0; written]).unwrap();
    guarded(writer).await.unwrap().unwrap();
}

#[tokaido::test]
async fn a_wait_for_both_directions_finds_data_while_the_socket_is_writable() {
    let (stream, mut peer) = connection().await;
    assert!(stream.try_read(&mut [0]).is_err());
    peer.write_all(b"x").unwrap();
    let both = Interest::READABLE | Interest::WRITABLE;
    guarded(async {
        while !stream.ready(both).await.unwrap().is_readable() {
            yield_now().await;
        }
    })
    .await;
}

#[tokaido::test]
async fn the_first_question_about_readiness_needs_no_turn_of_the_reactor() {
    let socket = tokaido::net::UdpSocket::bind("127.0.0.1:0").await.unwrap();
    assert!(socket.writable().now_or_never().is_some());
    assert!(socket.readable().now_or_never().is_none());
}

#[tokaido::test]
#[cfg(target_os = "linux")]
async fn an_error_alone_wakes_a_reader_and_then_leaves_it_in_peace() {
    use tokaido::net::UdpSocket;

    // A socket that is connected elsewhere keeps its port, and refuses our datagrams.
    let refuser = std::net::UdpSocket::bind("127.0.0.1:0").unwrap();
    refuser.connect(refuser.local_addr().unwrap()).unwrap();
    let socket = UdpSocket::bind("127.0.0.1:0").await.unwrap();
    socket.connect(refuser.local_addr().unwrap()).await.unwrap();

    let mut buf = [0; 8];
    let mut buf = tokaido::io::ReadBuf::new(&mut buf);
    let mut receive = pin!(std::future::poll_fn(|cx| socket.poll_recv(cx, &mut buf)));
    assert!(stays_pending(&mut receive).await);
    socket.send(b"x").await.unwrap();
    assert_eq!(guarded(&mut receive).await.unwrap_err().kind(), ErrorKind::ConnectionRefused);
    assert!(stays_pending(&mut receive).await);

    // The error made it look closed for writing. A call that blocks has to correct that.
    let mut calls = 0;
    let blocked = socket.try_io(Interest::WRITABLE, || {
        calls += 1;
        Err::<(), _>(ErrorKind::WouldBlock.into())
    });
    assert_eq!((calls, blocked.unwrap_err().kind()), (1, ErrorKind::WouldBlock));
    let after = socket.ready(Interest::WRITABLE).now_or_never();
    assert!(!after.is_some_and(|ready| ready.unwrap().is_write_closed()));
}

#[tokaido::test]
async fn a_socket_that_is_always_ready_yields() {
    let (mut stream, peer) = connection().await;
    drop(peer);
    let other = tokaido::spawn(async {});
    for _ in 0..10_000 {
        assert_eq!(stream.read(&mut [0]).await.unwrap(), 0);
    }
    assert!(other.is_finished());
}

#[tokaido::test]
async fn a_cancelled_wait_lets_go_of_its_waker() {
    let (stream, _peer) = connection().await;
    assert!(stream.try_read(&mut [0]).is_err());
    let flag = Arc::new(Flag::default());
    let waker = Waker::from(flag.clone());
    assert!(pin!(stream.readable()).poll(&mut Context::from_waker(&waker)).is_pending());
    drop(waker);
    assert_eq!(Arc::strong_count(&flag), 1);
}

#[test]
fn a_shutdown_wakes_waiters_and_fails_sockets_that_were_never_registered() {
    let runtime = one_thread();
    let (waiting, _a) = runtime.block_on(connection());
    let (mut unused, _b) = runtime.block_on(connection());
    assert!(waiting.try_read(&mut [0]).is_err());
    let flag = Arc::new(Flag::default());
    let mut readable = pin!(waiting.readable());
    assert!(readable.as_mut().poll(&mut Context::from_waker(&flag.clone().into())).is_pending());

    drop(runtime);
    assert!(flag.is_set());
    let errors = [
        readable.now_or_never().unwrap().unwrap_err(),
        unused.read(&mut [0]).now_or_never().unwrap().unwrap_err(),
        unused.peek(&mut [0]).now_or_never().unwrap().unwrap_err(),
    ];
    assert!(errors.iter().all(tokaido::runtime::is_rt_shutdown_err), "{errors:?}");
}
