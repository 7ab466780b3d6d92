//! The flags of descriptors, their reuse, and running out of them.

#![allow(unsafe_code)]

use std::fs::File;
use std::io;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd};
use std::time::Duration;

use tokaido::io::{AsyncReadExt, AsyncWriteExt};
use tokaido::net::unix::pipe::pipe;
use tokaido::net::{
    TcpListener, TcpSocket, TcpStream, UdpSocket, UnixDatagram, UnixListener, UnixSocket,
    UnixStream,
};
use tokaido::runtime::Builder;

use crate::isolate::{alone, set_limit};
use crate::support::{LOOPBACK, guarded, poll_once, tcp_pair};

fn fcntl(fd: BorrowedFd<'_>, command: libc::c_int, argument: libc::c_int) -> libc::c_int {
    // SAFETY: the descriptor is open, and the commands used here take an integer or nothing.
    let result = unsafe { libc::fcntl(fd.as_raw_fd(), command, argument) };
    assert_ne!(result, -1, "{}", io::Error::last_os_error());
    result
}

pub fn is_nonblocking(fd: &impl AsFd) -> bool {
    fcntl(fd.as_fd(), libc::F_GETFL, 0) & libc::O_NONBLOCK != 0
}

#[cfg(target_os = "linux")]
pub fn set_status_flags(fd: &impl AsFd, flags: libc::c_int) {
    fcntl(fd.as_fd(), libc::F_SETFL, flags);
}

/// Runs `test` with a process to itself.
fn alone_on(builder: &mut Builder, test: impl Future<Output = io::Result<()>>) {
    alone(|| builder.enable_all().build().unwrap().block_on(test).unwrap());
}

/// Opens files until the process may open no more.
fn exhaust_descriptors() -> Vec<File> {
    set_limit(libc::RLIMIT_NOFILE as _, 64);
    std::iter::from_fn(|| File::open("/dev/null").ok()).collect()
}

#[tokaido::test]
async fn each_descriptor_is_nonblocking_and_close_on_exec() -> io::Result<()> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("s");
    let unix_listener = UnixListener::bind(&path)?;
    let (client, server) = tcp_pair().await?;
    let (sender, receiver) = pipe()?;
    let all: [(&str, &dyn AsFd); 15] = [
        ("TCP listener", &TcpListener::bind(LOOPBACK).await?),
        ("TCP socket", &TcpSocket::new_v4()?),
        ("connected TCP", &client),
        ("accepted TCP", &server),
        ("UDP", &UdpSocket::bind(LOOPBACK).await?),
        ("Unix listener", &unix_listener),
        ("Unix socket", &UnixSocket::new_stream()?),
        ("connected Unix", &UnixStream::connect(&path).await?),
        ("accepted Unix", &unix_listener.accept().await?.0),
        ("stream pair", &UnixStream::pair()?.1),
        ("datagram pair", &UnixDatagram::pair()?.0),
        ("bound datagram", &UnixDatagram::bind(folder.path().join("d"))?),
        ("unbound datagram", &UnixDatagram::unbound()?),
        ("pipe sender", &sender),
        ("pipe receiver", &receiver),
    ];
    for (name, fd) in all {
        assert!(is_nonblocking(&fd), "{name} blocks");
        assert_eq!(fcntl(fd.as_fd(), libc::F_GETFD, 0), libc::FD_CLOEXEC, "{name} is inherited");
    }
    Ok(())
}

#[test]
fn a_closed_sockets_events_do_not_reach_the_next_with_its_number() {
    alone_on(&mut Builder::new_current_thread(), async {
        let (mut old, mut old_peer) = UnixStream::pair()?;
        assert!(poll_once(old.read_u8()).await.is_pending());
        // The copy keeps the socket alive, and so would keep a forgotten registration.
        let _copy = old.as_fd().try_clone_to_owned()?;
        let number = old.as_raw_fd();
        drop(old);

        let (new, _new_peer) = UnixStream::pair()?;
        assert_eq!(new.as_raw_fd(), number);
        assert!(poll_once(new.readable()).await.is_pending());
        old_peer.write_u8(1).await?;
        assert!(tokaido::time::timeout(Duration::from_millis(50), new.readable()).await.is_err());
        Ok(())
    });
}

/// macOS drops the connection that it cannot hand over.
#[cfg(not(target_vendor = "apple"))]
#[test]
fn accept_recovers_from_a_lack_of_descriptors_and_nothing_spins() {
    use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

    static PARKS: AtomicUsize = AtomicUsize::new(0);
    let count = || _ = PARKS.fetch_add(1, Relaxed);
    alone_on(Builder::new_current_thread().on_thread_park(count), async {
        let listener = TcpListener::bind(LOOPBACK).await?;
        assert!(poll_once(listener.accept()).await.is_pending());
        let client = TcpStream::connect(listener.local_addr()?).await?;
        let hoard = exhaust_descriptors();

        for _ in 0..3 {
            let error = guarded(listener.accept()).await.unwrap_err();
            assert_eq!(error.raw_os_error(), Some(libc::EMFILE));
        }
        // The connection is still pending, and must not wake the runtime again and again.
        let (parks, cpu) = (PARKS.load(Relaxed), cpu_time());
        tokaido::time::sleep(Duration::from_millis(500)).await;
        assert!(PARKS.load(Relaxed) - parks < 10);
        assert!(cpu_time() - cpu < Duration::from_millis(100));

        // No new event will come for it, so the failures must have left the readiness alone.
        drop(hoard);
        assert_eq!(guarded(listener.accept()).await?.1, client.local_addr()?);
        Ok(())
    });
}

/// The processor time of this process, which a loaded machine does not stretch.
#[cfg(not(target_vendor = "apple"))]
fn cpu_time() -> Duration {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the pointer is to a live `timespec`.
    assert_eq!(unsafe { libc::clock_gettime(libc::CLOCK_PROCESS_CPUTIME_ID, &mut time) }, 0);
    Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
}

#[test]
fn a_lack_of_descriptors_is_an_error_that_leaks_none() {
    alone_on(&mut Builder::new_current_thread(), async {
        let listener = TcpListener::bind(LOOPBACK).await?;
        let addr = listener.local_addr()?;
        let mut hoard = exhaust_descriptors();
        let errors = [
            TcpStream::connect(addr).await.err(),
            TcpListener::bind(LOOPBACK).await.err(),
            UdpSocket::bind(LOOPBACK).await.err(),
            UnixStream::pair().err(),
            pipe().err(),
        ];
        assert_eq!(errors.map(|error| error?.raw_os_error()), [Some(libc::EMFILE); 5]);

        // One free descriptor serves any number of attempts that fail or are cancelled.
        hoard.pop();
        for _ in 0..10 {
            assert_eq!(TcpListener::bind(addr).await.unwrap_err().kind(), io::ErrorKind::AddrInUse);
            assert!(!matches!(
                poll_once(TcpStream::connect(addr)).await,
                std::task::Poll::Ready(Err(_))
            ));
        }
        UdpSocket::bind(LOOPBACK).await.map(drop)
    });
}
