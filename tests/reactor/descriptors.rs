//! Reused numbers, and descriptors on which a short read or an end proves nothing.

#![cfg_attr(not(target_os = "linux"), allow(unused_imports))]

use std::fs::File;
use std::io::Write;
use std::os::fd::{AsRawFd, FromRawFd};
use std::os::unix::net::UnixStream;

use tokaido::io::AsyncReadExt;
use tokaido::io::unix::AsyncFd;
use tokaido::net::unix::pipe;

use crate::async_fd::pair;
use crate::support::{guarded, stays_pending};

#[tokaido::test]
async fn an_event_of_a_closed_descriptor_does_not_reach_its_successor() {
    let (old, mut old_peer) = pair();
    // The duplicate would keep a forgotten registration alive.
    let _duplicate = old.get_ref().try_clone().unwrap();
    old_peer.write_all(b"x").unwrap();
    let number = old.into_inner();

    let (quiet, _quiet_peer) = UnixStream::pair().unwrap();
    // SAFETY: both are open, and `number` goes on owning its descriptor.
    let new = unsafe {
        assert!(libc::dup2(quiet.as_raw_fd(), number.as_raw_fd()) >= 0);
        AsyncFd::register(number).unwrap()
    };
    old_peer.write_all(b"x").unwrap();
    assert!(stays_pending(new.readable()).await);
}

#[tokaido::test]
#[allow(deprecated)]
async fn an_event_of_a_registration_that_could_not_be_removed_reaches_nobody() {
    let (old, mut old_peer) = UnixStream::pair().unwrap();
    let _duplicate = old.try_clone().unwrap();
    let registered = AsyncFd::new(old.as_raw_fd()).unwrap();
    let (other, _other_peer) = UnixStream::pair().unwrap();
    // SAFETY: both are open, and `old` goes on owning its descriptor.
    assert!(unsafe { libc::dup2(other.as_raw_fd(), old.as_raw_fd()) } >= 0);
    drop(registered);

    let (successor, _peer) = pair();
    old_peer.write_all(b"x").unwrap();
    assert!(stays_pending(successor.readable()).await);
}

#[tokaido::test]
#[cfg(target_os = "linux")]
async fn a_packet_mode_pipe_is_read_past_a_short_read() {
    let mut ends = [0; 2];
    // SAFETY: the array has room for the two descriptors, which nothing else owns.
    let [reader, mut writer] = unsafe {
        assert_eq!(libc::pipe2(ends.as_mut_ptr(), libc::O_DIRECT | libc::O_CLOEXEC), 0);
        ends.map(|end| File::from_raw_fd(end))
    };
    let mut reader = pipe::Receiver::from_file(reader).unwrap();
    writer.write_all(b"one").unwrap();
    writer.write_all(b"three").unwrap();
    assert_eq!(guarded(reader.read(&mut [0; 64])).await.unwrap(), 3);
    assert_eq!(guarded(reader.read(&mut [0; 64])).await.unwrap(), 5);
}

#[tokaido::test]
#[cfg(target_os = "linux")]
async fn a_terminal_is_read_past_the_end_of_a_line() {
    use std::ptr::{null, null_mut};

    let (mut keyboard, mut terminal) = (0, 0);
    // SAFETY: the call fills in two descriptors, which nothing else owns.
    let [mut keyboard, terminal] = unsafe {
        assert_eq!(libc::openpty(&mut keyboard, &mut terminal, null_mut(), null(), null()), 0);
        assert_eq!(libc::fcntl(terminal, libc::F_SETFL, libc::O_NONBLOCK), 0);
        [keyboard, terminal].map(|end| File::from_raw_fd(end))
    };
    let mut terminal = pipe::Receiver::from_file_unchecked(terminal).unwrap();
    keyboard.write_all(b"one\nthree\n").unwrap();
    assert_eq!(guarded(terminal.read(&mut [0; 64])).await.unwrap(), 4);
    assert_eq!(guarded(terminal.read(&mut [0; 64])).await.unwrap(), 6);
}

#[tokaido::test]
#[cfg(target_os = "linux")]
async fn a_fifo_that_gets_a_new_writer_is_waited_for_again() {
    use std::os::unix::ffi::OsStrExt;

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("fifo");
    let name = std::ffi::CString::new(path.as_os_str().as_bytes()).unwrap();
    // SAFETY: the name is a valid C string.
    assert_eq!(unsafe { libc::mkfifo(name.as_ptr(), 0o600) }, 0);
    let mut reader = pipe::OpenOptions::new().open_receiver(&path).unwrap();
    assert!(stays_pending(reader.read(&mut [0])).await);

    drop(File::create(&path).unwrap());
    assert_eq!(guarded(reader.read(&mut [0])).await.unwrap(), 0);

    let mut writer = File::create(&path).unwrap();
    assert!(stays_pending(reader.read(&mut [0])).await);
    assert!(stays_pending(reader.readable()).await);
    writer.write_all(b"x").unwrap();
    assert_eq!(guarded(reader.read(&mut [0])).await.unwrap(), 1);
}
