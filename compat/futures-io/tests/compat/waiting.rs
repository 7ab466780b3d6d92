//! By default no call is dropped, so a driver that is not cancel safe loses nothing.

use std::pin::pin;

use embedded_io_async as embedded;
use futures::FutureExt;
use futures::executor::{LocalPool, block_on};
use futures::task::LocalSpawnExt;
use tokaido::io::{self, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, DuplexStream};
use tokaido::portable;
use tokaido_compat::{EmbeddedError, FromEmbedded, FromPortable};

/// Reads four bytes at a time. A read that is dropped halfway loses those that it has.
struct Frames(DuplexStream);

impl embedded::ErrorType for Frames {
    type Error = EmbeddedError;
}

impl embedded::Read for Frames {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, EmbeddedError> {
        Ok(self.0.read_exact(&mut buf[..4]).await?)
    }
}

impl embedded::Write for Frames {
    async fn write(&mut self, buf: &[u8]) -> Result<usize, EmbeddedError> {
        Ok(self.0.write(buf).await?)
    }

    async fn flush(&mut self) -> Result<(), EmbeddedError> {
        Ok(())
    }
}

impl portable::Read for Frames {
    async fn read(&mut self, buf: &mut [u8]) -> portable::Result<usize> {
        Ok(self.0.read_exact(&mut buf[..4]).await?)
    }
}

impl portable::Write for Frames {
    async fn write(&mut self, buf: &[u8]) -> portable::Result<usize> {
        Ok(self.0.write(buf).await?)
    }

    async fn flush(&mut self) -> portable::Result<()> {
        Ok(())
    }
}

trait Stream: AsyncRead + AsyncWrite + Unpin {}

impl<T: AsyncRead + AsyncWrite + Unpin> Stream for T {}

/// Each adapter, with the far end of its driver.
fn adapters() -> [(Box<dyn Stream>, DuplexStream); 2] {
    let ((one, its_peer), (other, peer)) = (io::duplex(64), io::duplex(64));
    [
        (Box::new(FromEmbedded::new(Frames(one))), its_peer),
        (Box::new(FromPortable::new(Frames(other))), peer),
    ]
}

fn at_once<T>(call: impl Future<Output = io::Result<T>>) -> T {
    call.now_or_never().expect("it waits").unwrap()
}

#[test]
fn a_write_waits_for_a_cancelled_read_whose_bytes_are_kept() {
    for (mut stream, mut peer) in adapters() {
        at_once(peer.write_all(b"ab"));
        assert!(stream.read_u32().now_or_never().is_none());
        {
            let mut writes = pin!(async {
                stream.write_u8(1).await?;
                stream.write_u8(2).await?;
                stream.flush().await
            });
            assert!(writes.as_mut().now_or_never().is_none());
            assert!(peer.read_u8().now_or_never().is_none());
            at_once(peer.write_all(b"cd"));
            at_once(writes);
        }
        assert_eq!(at_once(peer.read_u16()), 0x0102);
        assert_eq!(at_once(stream.read_u32()).to_be_bytes(), *b"abcd");
    }
}

#[test]
fn a_task_that_reads_in_a_loop_loses_nothing_and_lets_a_writer_in() {
    for (stream, mut peer) in adapters() {
        let ((mut reader, mut writer), mut pool) = (io::split(stream), LocalPool::new());
        let reading = pool.spawner().spawn_local_with_handle(async move {
            let mut frames = Vec::new();
            while let Ok(frame) = reader.read_u32().await {
                frames.extend(frame.to_be_bytes());
            }
            frames
        });
        at_once(peer.write_all(b"ab"));
        pool.run_until_stalled();
        let writing = pool.spawner().spawn_local_with_handle(async move {
            writer.write_u8(1).await?;
            writer.write_u8(2).await?;
            writer.flush().await
        });
        for piece in [b"cdef", b"ghij", b"klmn", b"opqr"] {
            pool.run_until_stalled();
            at_once(peer.write_all(piece));
        }
        pool.run_until_stalled();
        at_once(writing.unwrap());
        assert_eq!(at_once(peer.read_u16()), 0x0102);
        drop(peer);
        assert_eq!(pool.run_until(reading.unwrap()), b"abcdefghijklmnop");
    }
}

#[test]
fn taking_the_stream_back_does_not_wait_for_a_silent_peer() {
    let (ours, mut peer) = io::duplex(64);
    let mut stream = FromEmbedded::new(Frames(ours));
    assert!(stream.read_u32().now_or_never().is_none());
    block_on(stream.write_u8(7)).unwrap();
    at_once(stream.into_inner());
    assert_eq!(at_once(peer.read_u8()), 7);
}
