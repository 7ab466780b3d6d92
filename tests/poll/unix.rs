//! Descriptor numbers, signals, files and unusual handles.

use std::io::Write;
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::os::unix::net::UnixStream;
use std::os::unix::thread::JoinHandleExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use tokaido::poll::PollSet;

use crate::isolate::alone;
use crate::support::{PATIENCE, now, soon, within};

fn pair() -> (Arc<UnixStream>, UnixStream) {
    let (socket, peer) = UnixStream::pair().unwrap();
    (Arc::new(socket), peer)
}

/// The descriptors that are open, each with whether it is close-on-exec.
fn open_descriptors() -> Vec<(RawFd, bool)> {
    // SAFETY: `F_GETFD` only reads a flag.
    let flags = (0..256).map(|fd| (fd, unsafe { libc::fcntl(fd, libc::F_GETFD) }));
    flags.filter(|(_, it)| *it >= 0).map(|(fd, it)| (fd, it & libc::FD_CLOEXEC != 0)).collect()
}

#[test]
fn a_reused_number_is_a_new_socket() {
    alone(|| {
        let mut set = PollSet::new().unwrap();
        let (old, mut old_peer) = pair();
        let number = old.as_raw_fd();
        // The duplicate would keep a forgotten registration alive, and firing.
        let _duplicate = old.try_clone().unwrap();
        old_peer.write_all(b"x").unwrap();
        set.prepare(&[old], &[]).unwrap();
        set.prepare::<Arc<UnixStream>>(&[], &[]).unwrap();

        let (new, mut new_peer) = pair();
        assert_eq!(new.as_raw_fd(), number);
        set.prepare(&[new], &[]).unwrap();
        assert_eq!(now(&mut set), (vec![], vec![]));
        new_peer.write_all(b"x").unwrap();
        assert_eq!(now(&mut set), (vec![0], vec![]));
    });
}

#[test]
fn it_duplicates_nothing_and_its_own_descriptors_are_close_on_exec() {
    alone(|| {
        let (sockets, _peers): (Vec<_>, Vec<_>) = (0..8).map(|_| pair()).unzip();
        let before = open_descriptors();
        let mut set = PollSet::new().unwrap();
        let with_set = open_descriptors();
        let own: Vec<_> = with_set.iter().filter(|it| !before.contains(it)).collect();
        assert!(!own.is_empty() && own.iter().all(|(_, close_on_exec)| *close_on_exec), "{own:?}");
        set.prepare(&sockets, &sockets).unwrap();
        soon(&mut set);
        assert_eq!(open_descriptors(), with_set);
        set.close();
        assert_eq!(open_descriptors(), before);
    });
}

#[test]
fn signals_neither_end_a_wait_nor_prolong_it() {
    extern "C" fn ignore(_: libc::c_int) {}
    // SAFETY: the handler does nothing.
    unsafe { libc::signal(libc::SIGUSR1, ignore as *const () as libc::sighandler_t) };

    let timeout = Duration::from_millis(100);
    let waiter = thread::spawn(move || {
        let (socket, _peer) = pair();
        let mut set = PollSet::new().unwrap();
        set.prepare(&[socket], &[]).unwrap();
        let start = Instant::now();
        (within(&mut set, timeout), start.elapsed())
    });
    // If each signal started the timeout again, the wait would last as long as they do.
    let start = Instant::now();
    while !waiter.is_finished() {
        assert!(start.elapsed() < PATIENCE);
        // SAFETY: the thread has not been joined, so its id is valid.
        unsafe { libc::pthread_kill(waiter.as_pthread_t() as _, libc::SIGUSR1) };
        thread::sleep(Duration::from_millis(1));
    }
    let (found, waited) = waiter.join().unwrap();
    assert_eq!(found, (vec![], vec![]));
    assert!(waited >= timeout);
}

#[test]
fn one_wait_reports_every_ready_socket_in_order() {
    let (mut sockets, _peers): (Vec<_>, Vec<_>) = (0..100).map(|_| pair()).unzip();
    let mut set = PollSet::new().unwrap();
    set.prepare(&[], &sockets).unwrap();
    sockets.reverse();
    set.prepare(&[], &sockets).unwrap();
    assert_eq!(now(&mut set).1, Vec::from_iter(0..100));
}

#[test]
#[cfg(target_os = "linux")]
fn a_regular_file_is_always_ready_as_in_poll() {
    let file = [Arc::new(tempfile::tempfile().unwrap())];
    let mut set = PollSet::new().unwrap();
    set.prepare(&file, &file).unwrap();
    assert_eq!(soon(&mut set), (vec![0], vec![0]));
    set.prepare(&file, &[]).unwrap();
    assert_eq!(soon(&mut set), (vec![0], vec![]));
    set.prepare(&file[..0], &[]).unwrap();
    assert_eq!(now(&mut set), (vec![], vec![]));
}

/// A handle whose clones have descriptors of their own, or cannot be made at all.
struct Odd {
    socket: UnixStream,
    panics: bool,
}

impl AsFd for Odd {
    fn as_fd(&self) -> BorrowedFd<'_> {
        self.socket.as_fd()
    }
}

impl Clone for Odd {
    fn clone(&self) -> Self {
        assert!(!self.panics, "this handle cannot be cloned");
        Self { socket: self.socket.try_clone().unwrap(), panics: false }
    }
}

#[test]
fn a_clone_with_its_own_descriptor_is_the_one_watched() {
    let (socket, mut peer) = UnixStream::pair().unwrap();
    let mut set = PollSet::new().unwrap();
    set.prepare(&[Odd { socket, panics: false }], &[]).unwrap();
    assert_eq!(now(&mut set).0, [0; 0]);
    peer.write_all(b"x").unwrap();
    assert_eq!(now(&mut set).0, [0]);
}

#[test]
fn a_panic_in_clone_leaves_the_set_empty_and_usable() {
    let (socket, peer) = UnixStream::pair().unwrap();
    let list = [Odd { socket, panics: false }, Odd { socket: peer, panics: true }];
    let mut set = PollSet::new().unwrap();
    set.prepare(&[], &list[..1]).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| set.prepare(&[], &list))).is_err());
    assert_eq!(now(&mut set), (vec![], vec![]));
    set.prepare(&[], &list[..1]).unwrap();
    assert_eq!(now(&mut set), (vec![], vec![0]));
}
