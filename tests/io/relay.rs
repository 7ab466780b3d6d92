//! Copies between sockets, pipes and files.

#![allow(unsafe_code)]

use std::io::{ErrorKind, Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::FileExt;
use std::pin::pin;
use std::time::Duration;

use futures::poll;
use tokaido::fs::File;
use tokaido::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokaido::net::unix::pipe;
use tokaido::net::{TcpListener, TcpStream, UnixStream};
use tokaido::runtime::Builder;
use tokaido::task::yield_now;
use tokaido::time::timeout;

use crate::allocated::allocated_from_now;
use crate::isolate::alone;
use crate::sandbox::refuse;

type Reader = Box<dyn AsyncRead + Unpin + Send>;
type Writer = Box<dyn AsyncWrite + Unpin + Send>;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Tcp,
    UnixHalves,
    Pipe,
    File,
    Appending,
}

const STREAMS: [Kind; 3] = [Kind::Tcp, Kind::UnixHalves, Kind::Pipe];

pub fn run<T>(test: impl Future<Output = T>) -> T {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { timeout(Duration::from_secs(120), test).await.expect("it hangs") })
}

pub fn noise(length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(length as u64).fill(&mut bytes);
    bytes
}

pub async fn tcp() -> (TcpStream, TcpStream) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let near = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
    (near, listener.accept().await.unwrap().0)
}

async fn connected(kind: Kind) -> (Writer, Reader) {
    match kind {
        Kind::Tcp => {
            let (near, far) = tcp().await;
            (Box::new(near), Box::new(far))
        }
        Kind::UnixHalves => {
            let (near, far) = UnixStream::pair().unwrap();
            (Box::new(near.into_split().1), Box::new(far.into_split().0))
        }
        Kind::Pipe => {
            let (sender, receiver) = pipe::pipe().unwrap();
            (Box::new(sender), Box::new(receiver))
        }
        Kind::File | Kind::Appending => {
            let file = tempfile::NamedTempFile::new().unwrap();
            let mut options = File::options();
            let writer = options.write(true).append(kind == Kind::Appending).open(&file).await;
            (Box::new(writer.unwrap()), Box::new(File::open(&file).await.unwrap()))
        }
    }
}

/// Copies 3 MB from one kind of stream to another, and checks the bytes and the count.
async fn relay(from: Kind, to: Kind) -> io::Result<()> {
    let ((mut feed, mut source), (mut sink, mut drain)) =
        (connected(from).await, connected(to).await);
    let bytes = noise(3_000_001);
    let mut feeding = pin!(futures::future::maybe_done(async {
        feed.write_all(&bytes).await.unwrap();
        feed.shutdown().await.unwrap();
    }));
    if !STREAMS.contains(&from) {
        feeding.as_mut().await;
    }
    let mut copying = pin!(futures::future::try_maybe_done(async {
        let (count, ()) = tokaido::try_join!(io::copy(&mut source, &mut sink), async {
            feeding.await;
            Ok(())
        })?;
        assert_eq!(count, bytes.len() as u64, "{from:?} to {to:?}");
        sink.shutdown().await
    }));
    if !STREAMS.contains(&to) {
        copying.as_mut().await?;
    }
    let mut received = Vec::new();
    tokaido::try_join!(copying, drain.read_to_end(&mut received))?;
    assert!(received == bytes, "{from:?} to {to:?}");
    Ok(())
}

async fn relay_each_pair() {
    for from in STREAMS.into_iter().chain([Kind::File]) {
        for to in STREAMS.into_iter().chain([Kind::File, Kind::Appending]) {
            relay(from, to).await.unwrap();
        }
    }
}

#[test]
fn each_pair_of_streams_gets_every_byte() {
    run(relay_each_pair());
}

/// Runs `test` on a thread on which `calls` fail with `error`.
fn sandboxed(calls: &[libc::c_long], error: i32, test: impl Future<Output = ()> + Send) {
    std::thread::scope(|scope| {
        scope.spawn(|| {
            calls.iter().for_each(|call| refuse(*call, error));
            run(test);
        });
    });
}

#[test]
fn a_pipe_that_is_not_read_yet_takes_as_much_from_small_packets_as_from_large_ones() {
    run(async {
        let bytes = noise(48_000);
        for piece in [500, 1448, 48_000] {
            let (mut client, mut front) = UnixStream::pair().unwrap();
            for packet in bytes.chunks(piece) {
                client.write_all(packet).await.unwrap();
            }
            drop(client);
            let (mut sender, mut receiver) = pipe::pipe().unwrap();
            assert_eq!(io::copy(&mut front, &mut sender).await.unwrap(), 48_000);
            drop(sender);
            let mut received = Vec::new();
            receiver.read_to_end(&mut received).await.unwrap();
            assert!(received == bytes, "pieces of {piece}");
        }
    });
}

#[test]
fn sandboxed_copies_need_none_of_the_kernels_own_ways_to_copy() {
    let calls = [libc::SYS_splice, libc::SYS_copy_file_range, libc::SYS_sendfile];
    for error in [libc::EIO, libc::EACCES] {
        sandboxed(&calls, error, relay_each_pair());
    }
}

/// Writes until `stream` takes no more or has taken `most`, and returns what it took.
pub async fn fill(stream: &TcpStream, most: usize) -> Vec<u8> {
    let (mut bytes, mut count) = (noise(most), 0);
    stream.writable().await.unwrap();
    while let Ok(taken @ 1..) = stream.try_write(&bytes[count..]) {
        count += taken;
    }
    bytes.truncate(count);
    bytes
}

pub fn open_descriptors() -> usize {
    std::fs::read_dir("/proc/self/fd").unwrap().count()
}

#[test]
fn a_copy_that_waits_holds_no_descriptor_and_no_large_buffer() {
    alone(|| {
        run(async {
            let ((client, mut front), (mut back, mut server)) = (tcp().await, tcp().await);
            // The thread's one buffer is made for its first burst.
            relay(Kind::Tcp, Kind::Tcp).await.unwrap();
            let mut received = vec![0; 1 << 20];
            let (descriptors, allocated) = (open_descriptors(), allocated_from_now());
            let mut proxy = pin!(io::copy_bidirectional(&mut front, &mut back));
            let count = fill(&client, 1 << 20).await.len();
            tokaido::select! {
                _ = proxy.as_mut() => unreachable!(),
                read = server.read_exact(&mut received[..count]) => read.unwrap(),
            };
            assert_eq!(open_descriptors(), descriptors);
            assert!(allocated() < 20_000, "{} bytes when idle", allocated());

            // Now the server reads no more, until all the buffers on the way are full.
            for _ in 0..200 {
                let _ = client.try_write(&received);
                assert!(poll!(proxy.as_mut()).is_pending());
                assert_eq!(open_descriptors(), descriptors);
                yield_now().await;
            }
            assert!(allocated() < 20_000, "{} bytes when stalled", allocated());
        });
    });
}

#[test]
fn each_direction_ends_by_itself_with_its_own_count() {
    run(async {
        let ((mut client, mut front), (mut back, mut server)) = (tcp().await, tcp().await);
        let (request, answer) = (noise(2_000_000), noise(3_000_000));
        let ask = async {
            client.write_all(&request).await?;
            client.shutdown().await?;
            let mut received = Vec::new();
            client.read_to_end(&mut received).await.map(|_| assert!(received == answer))
        };
        let serve = async {
            let mut received = Vec::new();
            server.read_to_end(&mut received).await.map(|_| assert!(received == request))?;
            server.write_all(&answer).await?;
            server.shutdown().await
        };
        let all = tokaido::try_join!(io::copy_bidirectional(&mut front, &mut back), ask, serve);
        assert_eq!(all.unwrap().0, (2_000_000, 3_000_000));
    });
}

#[tokaido::test]
async fn a_cancel_while_the_writer_is_stalled_loses_no_more_than_the_small_buffer() {
    let ((mut client, mut front), (mut back, mut server)) = (tcp().await, tcp().await);
    let (bytes, mut sent) = (noise(30_000_000), 0);
    let mut copy = Box::pin(io::copy(&mut front, &mut back));
    for _ in 0..200 {
        sent += client.try_write(&bytes[sent..]).unwrap_or(0);
        assert!(poll!(copy.as_mut()).is_pending());
        yield_now().await;
    }
    drop(copy);
    tokaido::try_join!(client.shutdown(), back.shutdown()).unwrap();
    let (mut arrived, mut left) = (Vec::new(), Vec::new());
    tokaido::try_join!(server.read_to_end(&mut arrived), front.read_to_end(&mut left)).unwrap();
    assert!(bytes.starts_with(&arrived) && bytes[..sent].ends_with(&left));
    assert!(sent - arrived.len() - left.len() <= 8192);
}

pub fn set_option(socket: &TcpStream, level: i32, name: i32, value: i32) {
    // SAFETY: the value is valid for reads of its size.
    let result =
        unsafe { libc::setsockopt(socket.as_raw_fd(), level, name, (&raw const value).cast(), 4) };
    assert_eq!(result, 0);
}

#[test]
fn what_a_socket_refuses_is_written_later() {
    run(async {
        let ((mut client, mut front), (mut back, mut server)) = (tcp().await, tcp().await);
        set_option(&back, libc::IPPROTO_TCP, libc::TCP_NOTSENT_LOWAT, 1);
        let (bytes, mut received) = (noise(8_000_000), Vec::new());
        let feed = async { client.write_all(&bytes).await.and(client.shutdown().await) };
        let copy = async { io::copy(&mut front, &mut back).await.and(back.shutdown().await) };
        tokaido::try_join!(feed, copy, server.read_to_end(&mut received)).unwrap();
        assert!(received == bytes);
    });
}

#[test]
fn a_poll_moves_about_as_much_as_with_the_loop() {
    run(async {
        let ((client, mut front), (mut back, mut server)) = (tcp().await, tcp().await);
        set_option(&front, libc::SOL_SOCKET, libc::SO_RCVBUF, 4 << 20);
        fill(&client, 4 << 20).await;
        tokaido::try_join!(front.readable(), back.writable()).unwrap();
        assert!(poll!(pin!(io::copy(&mut front, &mut back))).is_pending());
        back.shutdown().await.unwrap();
        let moved = server.read_to_end(&mut Vec::new()).await.unwrap();
        assert!((1..=1536 << 10).contains(&moved), "{moved}");
    });
}

#[test]
fn an_urgent_mark_is_no_end_of_the_stream() {
    run(async {
        let ((client, mut front), (mut back, mut server)) = (tcp().await, tcp().await);
        set_option(&front, libc::SOL_SOCKET, libc::SO_OOBINLINE, 1);
        let mut client = client.into_std().unwrap();
        client.set_nonblocking(false).unwrap();
        client.write_all(&[1; 40_000]).unwrap();
        // SAFETY: the byte is valid for reads.
        unsafe { libc::send(client.as_raw_fd(), [2_u8].as_ptr().cast(), 1, libc::MSG_OOB) };
        client.write_all(&[3; 30_000]).unwrap();
        drop(client);
        let (mut received, copy) = (vec![0; 70_001], io::copy(&mut front, &mut back));
        assert_eq!(tokaido::try_join!(copy, server.read_exact(&mut received)).unwrap().0, 70_001);
        assert_eq!(received[39_999..40_002], [1, 2, 3]);
    });
}

#[test]
fn a_closed_peer_is_an_error_and_raises_no_signal() {
    alone(|| {
        for action in [libc::SIG_IGN, libc::SIG_DFL] {
            // SAFETY: neither action runs code of ours.
            unsafe { libc::signal(libc::SIGPIPE, action) };
            run(async {
                let ((client, mut front), (mut back, server)) = (tcp().await, tcp().await);
                fill(&client, 1 << 20).await;
                // The first write succeeds, and is answered with a reset.
                drop(server);
                let error = io::copy(&mut front, &mut back).await.unwrap_err();
                assert_eq!(error.kind(), ErrorKind::BrokenPipe);
            });
        }
    });
}

fn file_holding(bytes: &[u8]) -> std::fs::File {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(bytes).unwrap();
    file.rewind().unwrap();
    file
}

#[test]
fn a_write_to_a_file_changes_nothing_that_has_been_copied_from_it() {
    run(async {
        let (file, (mut near, mut far)) = (file_holding(&[1; 60_000]), tcp().await);
        io::copy(&mut File::from_std(file.try_clone().unwrap()), &mut near).await.unwrap();
        file.write_all_at(&[2; 60_000], 0).unwrap();
        let mut received = vec![0; 60_000];
        far.read_exact(&mut received).await.unwrap();
        assert!(received == [1; 60_000]);
    });
}
