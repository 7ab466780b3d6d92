//! Between `tokaido::io` and `futures_io`.

use std::io::{self, IoSlice, SeekFrom};
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};

use async_tungstenite::tungstenite::Message;
use futures::StreamExt;
use futures::io::{AllowStdIo, Cursor};
use tokaido::fs::File;
use tokaido::io::{AsyncRead, ReadBuf};
use tokaido::net::{TcpListener, TcpStream};
use tokaido_compat::Compat;

use crate::noise;

#[tokaido::test]
async fn async_tungstenite_talks_over_our_tcp_stream() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    let server = tokaido::spawn(async move {
        let (stream, _) = listener.accept().await.unwrap();
        let mut socket = async_tungstenite::accept_async(Compat::new(stream)).await.unwrap();
        let mut echoed = 0;
        while let Some(message) = socket.next().await.transpose().unwrap() {
            if !message.is_close() {
                socket.send(message).await.unwrap();
                echoed += 1;
            }
        }
        echoed
    });

    let stream = Compat::new(TcpStream::connect(address).await.unwrap());
    let (mut socket, _) =
        async_tungstenite::client_async(format!("ws://{address}"), stream).await.unwrap();
    for message in [Message::text("hello"), Message::binary(noise(1 << 20))] {
        socket.send(message.clone()).await.unwrap();
        assert!(socket.next().await.unwrap().unwrap() == message);
    }
    socket.close(None).await.unwrap();
    assert!(socket.next().await.unwrap().unwrap().is_close());
    assert_eq!(server.await.unwrap(), 2);
}

#[tokaido::test]
async fn futures_copy_moves_a_file_intact_in_both_directions() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let original = noise(3_000_017);

    let mut writer = Compat::new(File::create(&path).await.unwrap());
    assert_eq!(futures_util::io::copy(&original[..], &mut writer).await.unwrap(), 3_000_017);
    assert!(std::fs::read(&path).unwrap() == original);

    let mut copy = Vec::new();
    let reader = Compat::new(File::open(&path).await.unwrap());
    assert_eq!(futures_util::io::copy(reader, &mut copy).await.unwrap(), 3_000_017);
    assert!(copy == original);
}

#[tokaido::test]
async fn our_copy_moves_a_file_between_futures_io_streams() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("file");
    let original = noise(100_003);
    let mut reader = Compat::new(Cursor::new(&original));
    let mut writer = Compat::new(AllowStdIo::new(std::fs::File::create(&path).unwrap()));
    tokaido::io::copy(&mut reader, &mut writer).await.unwrap();
    assert!(std::fs::read(&path).unwrap() == original);
}

#[tokaido::test]
async fn our_file_seeks_the_futures_way_straight_after_a_write() {
    use futures::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};

    let mut file = Compat::new(File::from_std(tempfile::tempfile().unwrap()));
    file.write_all(b"0123456789").await.unwrap();
    assert_eq!(file.seek(SeekFrom::Current(-3)).await.unwrap(), 7);
    assert_eq!(file.seek(SeekFrom::Current(-3)).await.unwrap(), 4);
    assert!(file.seek(SeekFrom::Current(-5)).await.is_err());
    let mut rest = String::new();
    file.read_to_string(&mut rest).await.unwrap();
    assert_eq!(rest, "456789");
}

#[tokaido::test]
async fn a_futures_stream_seeks_and_buffers_our_way() {
    use tokaido::io::{AsyncBufReadExt, AsyncSeekExt};

    let mut stream = Compat::new(Cursor::new(b"one\ntwo\nthree"));
    assert_eq!(stream.seek(SeekFrom::Current(2)).await.unwrap(), 2);
    assert_eq!(stream.seek(SeekFrom::Current(2)).await.unwrap(), 4);
    assert!(stream.seek(SeekFrom::Current(-5)).await.is_err());
    assert_eq!(stream.stream_position().await.unwrap(), 4);
    assert_eq!(stream.lines().next_line().await.unwrap().unwrap(), "two");
}

#[tokaido::test]
async fn a_buffered_reader_lends_its_own_buffer() {
    let text = &b"abc"[..];
    let mut reader = Compat::new(text);
    assert!(std::ptr::eq(futures::AsyncBufReadExt::fill_buf(&mut reader).await.unwrap(), text));
    assert!(std::ptr::eq(tokaido::io::AsyncBufReadExt::fill_buf(&mut reader).await.unwrap(), text));
}

#[tokaido::test]
async fn vectored_writes_and_the_end_of_a_stream_cross_both_ways() {
    use tokaido::io::{AsyncReadExt, AsyncWriteExt};

    let (near, mut far) = tokaido::io::duplex(64);
    let mut writer = Compat::new(Compat::new(near));
    let slices = [IoSlice::new(b"ab"), IoSlice::new(b""), IoSlice::new(b"cde")];
    assert_eq!(writer.write_vectored(&slices).await.unwrap(), 5);
    writer.shutdown().await.unwrap();
    let mut received = String::new();
    far.read_to_string(&mut received).await.unwrap();
    assert_eq!(received, "abcde");
}

#[test]
fn a_futures_reader_sees_no_uninitialised_byte() {
    struct Inspector;

    impl futures::AsyncRead for Inspector {
        fn poll_read(
            self: Pin<&mut Self>,
            _: &mut Context<'_>,
            buf: &mut [u8],
        ) -> Poll<io::Result<usize>> {
            assert_eq!(buf, [0; 6]);
            Poll::Ready(Ok(1))
        }
    }

    let mut memory = [MaybeUninit::new(0xAA); 8];
    let mut buf = ReadBuf::uninit(&mut memory);
    buf.put_slice(b"ab");
    let outcome = Pin::new(&mut Compat::new(Inspector))
        .poll_read(&mut Context::from_waker(Waker::noop()), &mut buf);
    assert!(matches!(outcome, Poll::Ready(Ok(()))));
    assert_eq!(buf.filled(), b"ab\0");
}
