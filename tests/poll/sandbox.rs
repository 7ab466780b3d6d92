//! A sandbox that was written for tokio refuses the calls that tokio does not make.

use std::io::Write;
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream as Peer;
use std::time::{Duration, Instant};

use tokaido::io::AsyncReadExt;
use tokaido::net::UnixStream;
use tokaido::poll::PollSet;
use tokaido::runtime::Builder;
use tokaido::time::sleep;

use crate::backends::{descriptors, on_backend};
use crate::filter::refuse;
use crate::isolate::set_limit;

const NAP: Duration = Duration::from_micros(2_500);

/// Sleeps, and reads a stream that arrives in pieces, on each flavour of runtime.
fn serve() {
    for mut builder in [Builder::new_current_thread(), Builder::new_multi_thread()] {
        let runtime = builder.enable_all().build().unwrap();
        let task = runtime.spawn(async {
            let (stream, mut peer) = Peer::pair().unwrap();
            stream.set_nonblocking(true).unwrap();
            let mut stream = UnixStream::from_std(stream).unwrap();
            tokaido::spawn(async move {
                for piece in ["one", "two", "three"] {
                    let start = Instant::now();
                    sleep(NAP).await;
                    assert!(start.elapsed() >= NAP);
                    peer.write_all(piece.as_bytes()).unwrap();
                }
            });
            let mut text = String::new();
            stream.readable().await.unwrap();
            stream.read_to_string(&mut text).await.unwrap();
            text
        });
        assert_eq!(runtime.block_on(task).unwrap(), "onetwothree");
        let parks = runtime.metrics().worker_park_count(0);
        assert!(parks < 100, "{parks} parks");
    }
}

fn wait_for_nothing(set: &mut PollSet) {
    let start = Instant::now();
    assert!(set.events(Some(NAP)).unwrap().readable().is_empty());
    assert!(start.elapsed() >= NAP);
}

fn works_without(call: libc::c_long) {
    on_backend("", || {
        refuse(call, libc::ENOSYS);
        serve();
        let mut set = PollSet::new().unwrap();
        wait_for_nothing(&mut set);
        assert_eq!((descriptors("eventpoll"), descriptors("eventfd")), (1, 1));
    });
}

#[test]
fn it_stays_on_epoll_without_timerfd_create() {
    works_without(libc::SYS_timerfd_create);
}

#[test]
fn it_stays_on_epoll_without_timerfd_settime() {
    works_without(libc::SYS_timerfd_settime);
}

#[test]
fn it_works_without_recvmsg() {
    works_without(libc::SYS_recvmsg);
}

#[test]
fn it_works_without_ppoll() {
    works_without(libc::SYS_ppoll);
}

#[test]
fn a_wait_ends_if_the_sandbox_closes_after_the_timer_was_used() {
    on_backend("", || {
        let mut set = PollSet::new().unwrap();
        wait_for_nothing(&mut set);
        refuse(libc::SYS_timerfd_settime, libc::ENOSYS);
        wait_for_nothing(&mut set);
        assert_eq!(descriptors("timerfd"), 0);
    });
}

#[test]
fn a_wait_ends_while_there_is_no_descriptor_for_the_timer() {
    on_backend("", || {
        // Leaves room for the epoll instance and the eventfd.
        let second_free = Peer::pair().unwrap().1.as_raw_fd();
        let limit = set_limit(libc::RLIMIT_NOFILE as _, second_free as libc::rlim_t + 1);
        let mut set = PollSet::new().unwrap();
        wait_for_nothing(&mut set);
        set_limit(libc::RLIMIT_NOFILE as _, limit);
        assert_eq!(descriptors("timerfd"), 0);
        wait_for_nothing(&mut set);
        assert_eq!(descriptors("timerfd"), 1);
    });
}
