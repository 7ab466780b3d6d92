//! The kernel ends a read at an urgent mark or a passed descriptor, with more data behind it.

use std::io::{IoSlice, Write};
use std::os::fd::AsRawFd;
use std::os::unix::net::UnixStream as Peer;

use socket2::{MsgHdr, SockRef};
use tokaido::io::{AsyncRead, AsyncReadExt};
use tokaido::net::{TcpListener, TcpStream, UnixStream};

use crate::support::{connection, guarded, stays_pending};

/// Has one event announce all that `send` sends, and reads that with room to spare.
async fn assert_reads_both_halves(mut stream: impl AsyncRead + Unpin, send: impl FnOnce()) {
    let mut bytes = Vec::with_capacity(64);
    assert!(stays_pending(stream.read_buf(&mut bytes)).await);
    send();
    while bytes.len() < 8 {
        assert_ne!(guarded(stream.read_buf(&mut bytes)).await.unwrap(), 0);
    }
    assert_eq!(bytes, b"headtail");
}

fn send_around_urgent_data(mut peer: &std::net::TcpStream) {
    peer.set_nodelay(true).unwrap();
    peer.write_all(b"head").unwrap();
    SockRef::from(peer).send_out_of_band(b"!").unwrap();
    peer.write_all(b"tail").unwrap();
}

fn send_around_a_descriptor(mut peer: &Peer) {
    let passed = std::fs::File::open("/dev/null").unwrap();
    let mut control = [0u64; 4];
    // SAFETY: the array is aligned for a header, and has room for one and for a descriptor.
    let control = unsafe {
        let header = control.as_mut_ptr().cast::<libc::cmsghdr>();
        (*header).cmsg_level = libc::SOL_SOCKET;
        (*header).cmsg_type = libc::SCM_RIGHTS;
        (*header).cmsg_len = libc::CMSG_LEN(4) as _;
        libc::CMSG_DATA(header).cast::<i32>().write(passed.as_raw_fd());
        std::slice::from_raw_parts(header.cast(), libc::CMSG_SPACE(4) as usize)
    };
    let head = [IoSlice::new(b"head")];
    let message = MsgHdr::new().with_buffers(&head).with_control(control);
    assert_eq!(SockRef::from(peer).sendmsg(&message, 0).unwrap(), 4);
    peer.write_all(b"tail").unwrap();
}

fn local_pair() -> (UnixStream, Peer) {
    let (stream, peer) = Peer::pair().unwrap();
    stream.set_nonblocking(true).unwrap();
    (UnixStream::from_std(stream).unwrap(), peer)
}

#[tokaido::test]
async fn an_accepted_stream_is_read_past_an_urgent_mark() {
    let (mut stream, peer) = connection().await;
    for _ in 0..2 {
        assert_reads_both_halves(&mut stream, || send_around_urgent_data(&peer)).await;
    }
}

#[tokaido::test]
async fn a_connected_stream_is_read_past_an_urgent_mark() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let stream = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    let peer = listener.accept().await.unwrap().0.into_std().unwrap();
    let (reader, _writer) = stream.into_split();
    assert_reads_both_halves(reader, || send_around_urgent_data(&peer)).await;
}

#[tokaido::test]
async fn a_unix_stream_and_its_halves_are_read_past_a_passed_descriptor() {
    let (mut stream, peer) = local_pair();
    assert_reads_both_halves(&mut stream, || send_around_a_descriptor(&peer)).await;
    assert_reads_both_halves(stream.split().0, || send_around_a_descriptor(&peer)).await;
    let (reader, _writer) = stream.into_split();
    assert_reads_both_halves(reader, || send_around_a_descriptor(&peer)).await;
}
