//! The paths that other systems take, as far as Linux can run them.

#![allow(unsafe_code)]

#[path = "../../../../tests/support/sandbox.rs"]
mod sandbox;

use std::net::{TcpListener, TcpStream};
use std::os::fd::AsRawFd;

#[test]
fn a_stepwise_accept_needs_no_accept4_and_sets_both_flags() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let client = TcpStream::connect(listener.local_addr().unwrap()).unwrap();
    // The filter ends with the thread.
    let accept = std::thread::spawn(|| {
        sandbox::refuse(libc::SYS_accept4, libc::ENOSYS);
        super::accept_stepwise(&listener.into())
    });
    let (socket, peer) = accept.join().unwrap().unwrap();
    assert_eq!(peer.as_socket(), client.local_addr().ok());
    assert!(socket.nonblocking().unwrap());
    // SAFETY: the descriptor is open, and `F_GETFD` takes no argument.
    assert_eq!(unsafe { libc::fcntl(socket.as_raw_fd(), libc::F_GETFD) }, libc::FD_CLOEXEC);
}
