//! What a cancelled copy loses: the bytes that it has read and not written. On tokio, 8 KiB at most.

use std::cell::Cell;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};

use futures::poll;
use tokaido::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadBuf, duplex};
use tokaido::task::yield_now;

const USUAL: usize = 8192;

/// An endless reader of another crate.
struct Source<'a> {
    total: &'a Cell<usize>,
    largest: usize,
}

impl AsyncRead for Source<'_> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let count = buf.initialize_unfilled().len();
        buf.advance(count);
        self.total.set(self.total.get() + count);
        self.largest = self.largest.max(count);
        Poll::Ready(Ok(()))
    }
}

/// Cancels a copy after so many polls. Returns how much it has read, and its largest read.
async fn cancel_after(polls: usize, writer: &mut (impl AsyncWrite + Unpin)) -> (usize, usize) {
    let total = Cell::new(0);
    let mut source = Source { total: &total, largest: 0 };
    let mut copy = Box::pin(io::copy(&mut source, writer));
    for _ in 0..polls {
        assert!(poll!(copy.as_mut()).is_pending());
        yield_now().await;
    }
    drop(copy);
    (total.get(), source.largest)
}

/// Checks a copy whose peer reads only after the cancel, and returns its largest read.
async fn loses_little(
    polls: usize,
    mut writer: impl AsyncWrite + Unpin,
    mut peer: impl AsyncRead + Unpin,
) -> usize {
    let (read, largest) = cancel_after(polls, &mut writer).await;
    drop(writer);
    let lost = read - peer.read_to_end(&mut Vec::new()).await.unwrap();
    assert!(lost <= USUAL, "{lost} of {read} bytes are lost");
    largest
}

#[tokaido::test]
async fn a_pipe_in_memory_gets_no_large_piece_that_it_has_no_room_for() {
    for size in (1..40).map(|step| step * 10_001) {
        let (writer, peer) = duplex(size);
        let largest = loses_little(3, writer, peer).await;
        assert!(size < 300_000 || largest == 65_536, "{largest} for {size}");
    }
}

#[tokaido::test]
async fn the_budget_does_not_run_out_between_a_large_read_and_its_write() {
    for spent in 0..40 {
        yield_now().await;
        for _ in 0..spent {
            tokaido::task::coop::consume_budget().await;
        }
        let (mut writer, mut peer) = duplex(1 << 30);
        // This reader spends budget, as the writer does.
        let mut reader = io::repeat(0).take(u64::MAX);
        assert!(poll!(pin!(io::copy(&mut reader, &mut writer))).is_pending());
        let read = (u64::MAX - reader.limit()) as usize;
        drop(writer);
        let lost = read - peer.read_to_end(&mut Vec::new()).await.unwrap();
        assert!(read > 200_000 && lost <= USUAL, "{lost} of {read} bytes are lost");
    }
}

#[tokaido::test]
async fn a_file_gets_a_large_piece_only_when_it_can_accept_it() {
    let path = tempfile::NamedTempFile::new().unwrap();
    let mut file = tokaido::fs::File::create(&path).await.unwrap();
    let (mut reader, mut polls) = (io::repeat(0).take(u64::MAX), 0);
    let mut copy = Box::pin(io::copy(&mut reader, &mut file));
    std::future::poll_fn(|cx| {
        assert!(copy.as_mut().poll(cx).is_pending());
        polls += 1;
        if polls < 40 { Poll::Pending } else { Poll::Ready(()) }
    })
    .await;
    drop(copy);
    file.flush().await.unwrap();
    let (read, written) = (u64::MAX - reader.limit(), file.metadata().await.unwrap().len());
    assert!(read > 1 << 20 && read - written <= USUAL as u64, "{written} of {read}");
}

#[tokaido::test]
async fn a_writer_that_cannot_tell_its_room_stalls_with_a_large_piece_only_once() {
    let (writer, mut peer) = duplex(300_000);
    let (total, mut arrived) = (Cell::new(0), 0);
    // The adapter hides the pipe.
    let (mut source, mut writer) = (Source { total: &total, largest: 0 }, io::split(writer).1);
    let mut copy = pin!(io::copy(&mut source, &mut writer));
    for most in [65_536, USUAL, USUAL, USUAL] {
        yield_now().await;
        assert!(poll!(copy.as_mut()).is_pending());
        arrived += peer.read_exact(&mut vec![0; 300_000]).await.unwrap();
        assert!(total.get() - arrived <= most, "{} bytes are held", total.get() - arrived);
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use socket2::SockRef;
    use tokaido::net::unix::pipe;
    use tokaido::net::{TcpListener, TcpSocket, TcpStream, UnixStream};

    use super::*;

    /// The sizes of the writer's buffer and of its peer's, and the writer's limit on unsent bytes.
    const TUNINGS: [[Option<u32>; 3]; 6] = [
        [None, None, None],
        [Some(100_000), None, None],
        [Some(200_000), Some(4096), None],
        [None, None, Some(1)],
        [None, None, Some(16_384)],
        [None, None, Some(131_072)],
    ];

    async fn tcp([send, receive, unsent]: [Option<u32>; 3]) -> (TcpStream, TcpStream) {
        let socket = TcpSocket::new_v4().unwrap();
        receive.inspect(|&size| socket.set_recv_buffer_size(size).unwrap());
        socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
        let listener: TcpListener = socket.listen(1).unwrap();
        let near = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        send.inspect(|&size| SockRef::from(&near).set_send_buffer_size(size as usize).unwrap());
        unsent.inspect(|&limit| SockRef::from(&near).set_tcp_notsent_lowat(limit).unwrap());
        (near, listener.accept().await.unwrap().0)
    }

    #[tokaido::test]
    async fn a_socket_or_a_pipe_gets_no_large_piece_that_it_has_no_room_for() {
        for tuning in TUNINGS {
            let (writer, peer) = tcp(tuning).await;
            let largest = loses_little(50, writer, peer).await;
            assert!(tuning != TUNINGS[0] || largest > USUAL);
        }
        let (writer, peer) = UnixStream::pair().unwrap();
        loses_little(5, writer, peer).await;
        let (writer, peer) = pipe::pipe().unwrap();
        loses_little(5, writer, peer).await;
    }

    /// Like `loses_little`, from a socket.
    async fn splice_loses_little(
        mut writer: impl AsyncWrite + Unpin,
        mut peer: impl AsyncRead + Unpin,
    ) {
        let (mut client, mut front) = tcp(TUNINGS[0]).await;
        let (bytes, mut sent) = (vec![0; 1 << 20], 0);
        let mut copy = Box::pin(io::copy(&mut front, &mut writer));
        for _ in 0..100 {
            sent += client.try_write(&bytes).unwrap_or(0);
            assert!(poll!(copy.as_mut()).is_pending());
            yield_now().await;
        }
        drop(copy);
        drop(writer);
        client.shutdown().await.unwrap();
        let arrived = peer.read_to_end(&mut Vec::new()).await.unwrap();
        let lost = sent - arrived - front.read_to_end(&mut Vec::new()).await.unwrap();
        assert!(arrived > 0 && lost <= USUAL, "{lost} of {sent} bytes are lost");
    }

    #[tokaido::test]
    async fn a_splice_takes_no_more_than_the_writer_has_room_for() {
        for tuning in TUNINGS {
            let (writer, peer) = tcp(tuning).await;
            splice_loses_little(writer, peer).await;
        }
        let (writer, peer) = UnixStream::pair().unwrap();
        splice_loses_little(writer, peer).await;
        let (writer, peer) = pipe::pipe().unwrap();
        splice_loses_little(writer, peer).await;
    }
}
