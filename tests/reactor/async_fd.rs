//! `AsyncFd` and its guards.

use std::io::{ErrorKind, Read, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream;
use std::pin::pin;
use std::sync::Arc;
use std::task::Context;

use futures::FutureExt;
use tokaido::io::unix::AsyncFd;
use tokaido::io::{Interest, Ready};
use tokaido::task::yield_now;

use crate::support::{Flag, guarded, stays_pending};

pub fn pair() -> (AsyncFd<UnixStream>, UnixStream) {
    let (socket, peer) = UnixStream::pair().unwrap();
    socket.set_nonblocking(true).unwrap();
    // SAFETY: the stream owns its descriptor.
    (unsafe { AsyncFd::register(socket) }.unwrap(), peer)
}

#[tokaido::test]
async fn readiness_lasts_until_a_call_blocks() {
    let (mut fd, mut peer) = pair();
    assert!(stays_pending(fd.readable()).await);
    peer.write_all(b"x").unwrap();

    let mut guard = guarded(fd.readable_mut()).await.unwrap();
    assert_eq!(guard.try_io(|fd| fd.get_mut().read(&mut [0; 8])).unwrap().unwrap(), 1);
    let mut guard = fd.readable().now_or_never().unwrap().unwrap();
    assert!(guard.try_io(|fd| fd.get_ref().read(&mut [0; 8])).is_err());
    assert_eq!(guard.ready(), Ready::EMPTY);

    assert!(stays_pending(fd.readable()).await);
    let not_called = fd.try_io(Interest::READABLE, |_| Ok(()));
    assert_eq!(not_called.unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokaido::test]
async fn clearing_keeps_an_event_that_came_after_the_failed_call() {
    let (fd, mut peer) = pair();
    peer.write_all(b"1").unwrap();
    let mut guard = guarded(fd.readable()).await.unwrap();
    while fd.get_ref().read(&mut [0]).is_ok() {}

    peer.write_all(b"2").unwrap();
    assert!(stays_pending(std::future::pending::<()>()).await);
    guard.clear_ready();
    let read = fd.async_io(Interest::READABLE, |mut socket| socket.read(&mut [0]));
    assert_eq!(guarded(read).await.unwrap(), 1);
}

#[tokaido::test]
async fn clearing_one_direction_keeps_the_other() {
    let (fd, mut peer) = pair();
    peer.write_all(b"x").unwrap();
    guarded(fd.writable()).await.unwrap().retain_ready();
    guarded(fd.readable()).await.unwrap().retain_ready();

    let mut guard = fd.ready(Interest::READABLE | Interest::WRITABLE).await.unwrap();
    fd.get_ref().read_exact(&mut [0]).unwrap();
    guard.clear_ready_matching(Ready::READABLE);
    assert_eq!(guard.ready(), Ready::WRITABLE);
    assert!(fd.writable().now_or_never().is_some());
    assert!(fd.readable().now_or_never().is_none());
}

#[tokaido::test]
async fn a_closed_end_cannot_be_cleared() {
    let (fd, peer) = pair();
    drop(peer);
    guarded(fd.readable()).await.unwrap().clear_ready();
    let _ = fd.try_io(Interest::READABLE, |_| Err::<(), _>(ErrorKind::WouldBlock.into()));
    assert!(fd.readable().now_or_never().unwrap().unwrap().ready().is_read_closed());
}

#[tokaido::test]
async fn an_event_ends_every_wait_even_if_the_first_waiter_clears_it() {
    let (fd, mut peer) = pair();
    let fd = Arc::new(fd);
    let waiters: Vec<_> = std::iter::repeat_n(fd, 10)
        .map(|fd| {
            tokaido::spawn(async move {
                let mut guard = fd.readable().await.unwrap();
                let read = fd.get_ref().read(&mut [0]).is_ok();
                guard.clear_ready();
                usize::from(read)
            })
        })
        .collect();
    yield_now().await;
    peer.write_all(b"x").unwrap();
    let reads = guarded(futures::future::try_join_all(waiters)).await.unwrap();
    assert_eq!(reads.iter().sum::<usize>(), 1);
}

#[tokaido::test]
async fn only_the_waker_of_the_latest_poll_is_woken() {
    let (fd, mut peer) = pair();
    let flags: [Arc<Flag>; 4] = Default::default();
    let mut future = pin!(fd.readable());
    for flag in &flags[..2] {
        assert!(fd.poll_read_ready(&mut Context::from_waker(&flag.clone().into())).is_pending());
    }
    for flag in &flags[2..] {
        assert!(future.as_mut().poll(&mut Context::from_waker(&flag.clone().into())).is_pending());
    }
    peer.write_all(b"x").unwrap();
    guarded(fd.readable()).await.unwrap().retain_ready();
    assert_eq!(flags.map(|flag| flag.is_set()), [false, true, false, true]);
}

#[tokaido::test]
async fn a_closure_that_always_blocks_on_a_closed_end_lets_timers_run() {
    let (fd, peer) = pair();
    drop(peer);
    let futile = fd.async_io(Interest::READABLE, |_| Err::<(), _>(ErrorKind::WouldBlock.into()));
    assert!(stays_pending(futile).await);
}

#[tokaido::test]
#[cfg(target_os = "linux")]
#[allow(deprecated)]
async fn a_refused_registration_hands_the_value_back_and_harms_no_other() {
    let (fd, mut peer) = pair();
    // kqueue lets a second registration replace the first, under tokio too.
    let second = (!crate::support::is_on(&["model-freebsd", "model-xnu"]))
        .then(|| (fd.as_raw_fd(), libc::EEXIST));
    for (number, code) in second.into_iter().chain([(-1, libc::EBADF)]) {
        let (returned, cause) = AsyncFd::try_new(number).unwrap_err().into_parts();
        assert_eq!((returned, cause.raw_os_error()), (number, Some(code)));
    }
    peer.write_all(b"x").unwrap();
    guarded(fd.readable()).await.unwrap().retain_ready();
}

#[tokaido::test]
async fn into_inner_allows_a_new_registration() {
    let (fd, mut peer) = pair();
    let number = fd.as_raw_fd();
    // SAFETY: the stream owns its descriptor.
    let fd =
        unsafe { AsyncFd::register_with_interest(fd.into_inner(), Interest::READABLE) }.unwrap();
    assert_eq!(fd.as_raw_fd(), number);
    peer.write_all(b"x").unwrap();
    assert_eq!(guarded(fd.readable()).await.unwrap().ready(), Ready::READABLE);
}
