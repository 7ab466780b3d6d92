//! A child of `fork` that leaves its parent's runtime alone, and makes its own.

use std::io::{Read, Write};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;
use std::{panic, thread};

use futures::FutureExt;
use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
use tokaido::net::TcpListener;
use tokaido::runtime::{Builder, Runtime};
use tokaido::signal::unix::{SignalKind, signal};

use crate::isolate::alone;

fn runtime() -> Runtime {
    Builder::new_current_thread().enable_all().max_blocking_threads(1).build().unwrap()
}

/// Runs `work` on a fresh runtime in a child, and asserts that it neither panics nor hangs.
#[track_caller]
fn in_child(work: impl Future<Output = ()>) {
    // Lets the other threads come to rest, wherever they block.
    thread::sleep(Duration::from_millis(100));
    let mut status = -1;
    // SAFETY: the test has a process to itself, whose other threads hold none of libc's locks.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            let run = panic::AssertUnwindSafe(|| runtime().block_on(work));
            libc::_exit(panic::catch_unwind(run).is_err().into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    assert_eq!(status, 0, "the child failed");
}

/// Puts a socket in the place of descriptor `fd`, and returns its peer.
fn redirect(fd: i32) -> UnixStream {
    let (near, far) = UnixStream::pair().unwrap();
    // SAFETY: both descriptors are open.
    assert_eq!(unsafe { libc::dup2(OwnedFd::from(near).as_raw_fd(), fd) }, fd);
    far
}

fn raise(kind: SignalKind) {
    // SAFETY: the signal has a handler.
    assert_eq!(unsafe { libc::raise(kind.as_raw_value()) }, 0);
}

#[test]
fn a_queued_write_is_made_by_the_parent_alone() {
    alone(|| {
        let (parent, log) = (runtime(), tempfile::NamedTempFile::new().unwrap());
        let mut file = tokaido::fs::File::from_std(log.reopen().unwrap());
        let (release, released) = std::sync::mpsc::channel::<()>();
        parent.spawn_blocking(move || released.recv());
        parent.block_on(file.write_all(b"once")).unwrap();
        in_child(async { assert_eq!(tokaido::fs::read(log.path()).await.unwrap(), b"") });
        drop(release);
        parent.block_on(file.flush()).unwrap();
        assert_eq!(std::fs::read(log.path()).unwrap(), b"once");
    });
}

#[test]
fn the_child_reads_stdin_after_its_parent_has() {
    alone(|| {
        let mut far = redirect(0);
        far.write_all(b"a").unwrap();
        assert_eq!(runtime().block_on(io::stdin().read_u8()).unwrap(), b'a');
        far.write_all(b"b").unwrap();
        in_child(async { assert_eq!(io::stdin().read_u8().await.unwrap(), b'b') });
    });
}

#[test]
fn the_child_reads_stdin_though_its_parent_is_in_a_read() {
    alone(|| {
        let (_silent, mut inherited) = (redirect(0), io::stdin());
        assert!(inherited.read_u8().now_or_never().is_none());
        in_child(async {
            redirect(0).write_all(b"ab").unwrap();
            assert_eq!(inherited.read_u8().await.unwrap(), b'a');
            assert_eq!(io::stdin().read_u8().await.unwrap(), b'b');
        });
    });
}

#[test]
fn the_child_writes_only_its_own_bytes_though_its_parent_is_in_a_write() {
    alone(|| {
        let (parent, mut far, mut stderr) = (runtime(), redirect(2), io::stderr());
        parent.block_on(stderr.write_all(&vec![b'p'; 1 << 20])).unwrap();
        parent.block_on(io::stderr().write_all(b"queued")).unwrap();
        in_child(async {
            let (mut own, mut stderr, mut text) = (redirect(2), io::stderr(), String::new());
            stderr.write_all(b"child").await.unwrap();
            stderr.flush().await.unwrap();
            drop(redirect(2));
            own.read_to_string(&mut text).unwrap();
            assert_eq!(text, "child");
        });
        far.read_exact(&mut vec![0; (1 << 20) + 6]).unwrap();
    });
}

#[test]
fn parent_and_child_each_get_their_own_signals() {
    alone(|| {
        let (parent, kind) = (runtime(), SignalKind::user_defined1());
        let mut inherited = parent.block_on(async { signal(kind).unwrap() });
        in_child(async {
            let mut fresh = signal(kind).unwrap();
            assert!(inherited.recv().now_or_never().is_none());
            raise(kind);
            assert_eq!((fresh.recv().await, inherited.recv().await), (Some(()), Some(())));
            raise(kind);
        });
        parent.block_on(async {
            tokaido::time::timeout(Duration::from_millis(20), inherited.recv()).await.unwrap_err();
            raise(kind);
            assert_eq!(inherited.recv().await, Some(()));
        });
    });
}

#[test]
fn the_child_reaps_its_orphans_though_its_parent_has_some() {
    let orphan = || {
        let mut cat = tokaido::process::Command::new("cat");
        let mut cat = cat.stdin(std::process::Stdio::piped()).spawn().unwrap();
        (cat.id().unwrap() as i32, cat.stdin.take())
    };
    alone(|| {
        let _running = runtime().block_on(async { orphan() });
        in_child(async {
            let (id, _) = orphan();
            // SAFETY: signal 0 only asks whether the process is there, as a zombie is.
            while unsafe { libc::kill(id, 0) } == 0 {
                tokaido::time::sleep(Duration::from_millis(5)).await;
            }
        });
    });
}

#[test]
fn a_listener_that_was_made_outside_a_runtime_accepts_in_the_child_and_then_in_the_parent() {
    async fn accept_one(listener: &TcpListener) {
        let address = listener.local_addr().unwrap();
        let client = thread::spawn(move || {
            thread::sleep(Duration::from_millis(50));
            std::net::TcpStream::connect(address).unwrap()
        });
        let (_, peer) = listener.accept().await.unwrap();
        assert_eq!(peer, client.join().unwrap().local_addr().unwrap());
    }

    alone(|| {
        for has_waited in [false, true] {
            let mut listener = futures::executor::block_on(TcpListener::bind("127.0.0.1:0")).ok();
            if has_waited {
                assert!(listener.as_ref().unwrap().accept().now_or_never().is_none());
            }
            // The child drops its copy, which must not end the parent's registration.
            in_child(async { accept_one(&listener.take().unwrap()).await });
            runtime().block_on(accept_one(&listener.unwrap()));
        }
    });
}

#[test]
fn a_sleep_that_was_polled_outside_a_runtime_ends_in_the_child() {
    alone(|| {
        let mut sleep = Box::pin(tokaido::time::sleep(Duration::from_millis(400)));
        _ = sleep.as_mut().now_or_never();
        in_child(sleep);
    });
}
