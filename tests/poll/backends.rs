//! Which backend is opened, and which system calls it makes.

use std::io::{ErrorKind, Write};
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use futures::FutureExt;
use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::net::{TcpListener, TcpStream};
use tokaido::poll::PollSet;
use tokaido::runtime::Builder;

use crate::filter::refuse;
use crate::isolate::{alone_with, set_limit};
use crate::support::now;

/// Runs `body` in a process of its own. An empty name counts as none.
pub fn on_backend(name: &str, body: impl FnOnce()) {
    alone_with(&[("TOKAIDO_BACKEND", name)], body);
}

/// How many descriptors of a `kind` such as `eventfd` this process has.
pub fn descriptors(kind: &str) -> usize {
    let links = std::fs::read_dir("/proc/self/fd").unwrap().flatten();
    let targets = links.filter_map(|link| std::fs::read_link(link.path()).ok());
    targets.filter(|target| target.as_os_str() == &*format!("anon_inode:[{kind}]")).count()
}

fn sockets() -> [Arc<UnixStream>; 2] {
    <[UnixStream; 2]>::from(UnixStream::pair().unwrap()).map(Arc::new)
}

#[test]
fn the_default_is_epoll() {
    on_backend("", || {
        let _set = PollSet::new().unwrap();
        assert_eq!(descriptors("eventpoll"), 1);
    });
}

#[test]
fn a_reactor_has_three_descriptors_whatever_it_waits_for() {
    on_backend("", || {
        let kinds = || ["eventpoll", "eventfd", "timerfd"].map(descriptors);
        Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
            let (mut a, mut b) = tokaido::net::UnixStream::pair().unwrap();
            futures::try_join!(a.read_u8(), b.write_u8(7)).unwrap();
            assert_eq!(kinds(), [1, 1, 1]);
            tokaido::time::sleep(Duration::from_millis(2)).await;
            assert_eq!(kinds(), [1, 1, 1]);
        });
    });
}

/// With the socket's calls refused, a read is pending only if it does not enter the kernel.
#[test]
fn a_short_read_is_not_followed_by_one_that_would_block() {
    on_backend("epoll", || {
        Builder::new_current_thread().enable_io().build().unwrap().block_on(async {
            let (mut local, mut local_peer) = tokaido::net::UnixStream::pair().unwrap();
            let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
            let mut tcp = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
            let mut tcp_peer = listener.accept().await.unwrap().0;
            let mut buf = [0; 64];
            futures::try_join!(local.read(&mut buf), local_peer.write_u8(7)).unwrap();
            futures::try_join!(tcp.read(&mut buf), tcp_peer.write_u8(7)).unwrap();
            [libc::SYS_recvmsg, libc::SYS_recvfrom]
                .into_iter()
                .for_each(|call| refuse(call, libc::ENOSYS));
            assert!(local.read(&mut buf).now_or_never().is_none());
            assert!(tcp.read(&mut buf).now_or_never().is_none());
        });
    });
}

#[test]
fn poll_opens_no_epoll() {
    on_backend("poll", || {
        let _set = PollSet::new().unwrap();
        let _runtime = Builder::new_current_thread().enable_io().build().unwrap();
        assert_eq!(descriptors("eventpoll"), 0);
    });
}

#[test]
fn an_unknown_backend_gets_a_message_that_lists_the_known_ones() {
    on_backend("uring", || {
        let runtime = Builder::new_current_thread().enable_io().build();
        let names = match cfg!(tokaido_doubles) {
            true => "epoll, model-freebsd, model-xnu, polling, model-event-ports, poll",
            false => "epoll, polling, poll",
        };
        for error in [PollSet::new().unwrap_err(), runtime.unwrap_err()] {
            assert_eq!(error.kind(), ErrorKind::InvalidInput);
            assert_eq!(
                error.to_string(),
                format!(r#"TOKAIDO_BACKEND must be one of {names}, but it is "uring""#)
            );
        }
    });
}

#[test]
fn without_epoll_it_falls_back_to_poll() {
    on_backend("", || {
        refuse(libc::SYS_epoll_create1, libc::ENOSYS);
        let list = sockets();
        (&*list[0]).write_all(b"x").unwrap();
        let mut set = PollSet::new().unwrap();
        set.prepare(&list, &[]).unwrap();
        assert_eq!(now(&mut set).0, [1]);

        Builder::new_current_thread().enable_io().build().unwrap().block_on(async {
            let (mut a, mut b) = tokaido::net::UnixStream::pair().unwrap();
            let (read, _) = futures::try_join!(a.read_u8(), b.write_u8(7)).unwrap();
            assert_eq!(read, 7);
        });
    });
}

#[test]
fn a_backend_that_was_named_is_not_replaced() {
    on_backend("epoll", || {
        refuse(libc::SYS_epoll_create1, libc::ENOSYS);
        assert_eq!(PollSet::new().unwrap_err().raw_os_error(), Some(libc::ENOSYS));
    });
}

#[test]
fn a_reorder_makes_no_system_call_and_a_refusal_empties_the_set() {
    on_backend("epoll", || {
        let ([a, b], [c, _d]) = (sockets(), sockets());
        (&*a).write_all(b"x").unwrap();
        let mut set = PollSet::new().unwrap();
        set.prepare(&[a.clone(), b.clone()], &[]).unwrap();

        refuse(libc::SYS_epoll_ctl, libc::ENOSYS);
        set.prepare(&[b.clone(), a.clone(), b.clone()], &[]).unwrap();
        assert_eq!(now(&mut set).0, [0, 2]);

        let error = set.prepare(&[a.clone(), c], &[]).unwrap_err();
        assert_eq!(error.raw_os_error(), Some(libc::ENOSYS));
        assert_eq!((Arc::strong_count(&a), now(&mut set)), (1, (vec![], vec![])));
    });
}

#[test]
fn a_socket_is_registered_only_when_it_blocks() {
    on_backend("epoll", || {
        Builder::new_current_thread().enable_io().build().unwrap().block_on(async {
            refuse(libc::SYS_epoll_ctl, libc::ENOSYS);
            let (mut a, mut b) = tokaido::net::UnixStream::pair().unwrap();
            a.write_u8(7).await.unwrap();
            assert_eq!(b.read_u8().await.unwrap(), 7);
            assert_eq!(b.read_u8().await.unwrap_err().raw_os_error(), Some(libc::ENOSYS));
        });
    });
}

#[test]
fn poll_goes_on_when_the_limit_on_descriptors_is_lowered_below_its_set() {
    on_backend("poll", || {
        Builder::new_current_thread().enable_io().build().unwrap().block_on(async {
            let pairs = (0..32).map(|_| tokaido::net::UnixStream::pair().unwrap());
            let (readers, mut writers): (Vec<_>, Vec<_>) = pairs.unzip();
            let read = |mut reader: tokaido::net::UnixStream| async move { reader.read_u8().await };
            let reads: Vec<_> = readers.into_iter().map(read).map(tokaido::spawn).collect();
            tokaido::task::yield_now().await;
            set_limit(libc::RLIMIT_NOFILE as _, 8);
            for (writer, read) in writers.iter_mut().zip(reads) {
                writer.write_u8(7).await.unwrap();
                assert_eq!(read.await.unwrap().unwrap(), 7);
            }
        });
    });
}

#[test]
fn a_large_poll_set_is_not_starved_by_a_task_that_yields() {
    on_backend("poll", || {
        Builder::new_current_thread().enable_io().build().unwrap().block_on(async {
            let pairs = (0..300).map(|_| tokaido::net::UnixStream::pair().unwrap());
            let (readers, mut writers): (Vec<_>, Vec<_>) = pairs.unzip();
            let read = |mut reader: tokaido::net::UnixStream| async move { reader.read_u8().await };
            let mut reads: Vec<_> = readers.into_iter().map(read).map(tokaido::spawn).collect();
            for _ in 0..10 {
                tokaido::task::yield_now().await;
            }
            writers[0].write_u8(7).await.unwrap();
            while !reads[0].is_finished() {
                tokaido::task::yield_now().await;
            }
            assert_eq!(reads.remove(0).await.unwrap().unwrap(), 7);
        });
    });
}
