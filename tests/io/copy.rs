//! The copy functions.

use std::io::ErrorKind;
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll};

use futures::executor::block_on;
use futures::{FutureExt, poll};
use tokaido::io::{
    self, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader, BufWriter, duplex, join,
};

use crate::erratic::{Broken, Erratic, for_seeds, noise};

#[test]
fn a_copy_delivers_and_flushes_every_byte() {
    for_seeds(async |rng| {
        let content = noise(rng, 20_000);
        let (mut reader, mut writer) = (Erratic::new(rng, &content), Erratic::new(rng, b""));
        let count = if rng.bool() {
            io::copy(&mut reader, &mut writer).await
        } else {
            io::copy_buf(&mut BufReader::with_capacity(rng.usize(1..200), reader), &mut writer)
                .await
        };
        assert_eq!((count.unwrap(), writer.flushed), (content.len() as u64, content.len()));
        assert!(writer.content.into_inner() == content);
    });
}

#[test]
fn a_bidirectional_copy_keeps_its_directions_apart() {
    for_seeds(async |rng| {
        let (forth, back) = (noise(rng, 900), noise(rng, 900));
        let mut a = join(Erratic::new(rng, &forth), Erratic::new(rng, b""));
        let mut b = join(Erratic::new(rng, &back), Erratic::new(rng, b""));
        let copy =
            io::copy_bidirectional_with_sizes(&mut a, &mut b, rng.usize(1..99), rng.usize(1..99));
        assert_eq!(copy.await.unwrap(), (forth.len() as u64, back.len() as u64));
        assert_eq!((b.writer().content.get_ref(), a.writer().content.get_ref()), (&forth, &back));
    });
}

/// Another crate's writer, which records the length of each write and stalls after so many bytes.
struct Foreign {
    lengths: Vec<usize>,
    room: usize,
}

impl AsyncWrite for Foreign {
    fn poll_write(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        let Some(room) = self.room.checked_sub(buf.len()) else { return Poll::Pending };
        self.room = room;
        self.lengths.push(buf.len());
        Poll::Ready(Ok(buf.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}

#[test]
fn a_writer_gets_8_kib_at_a_time_unless_a_size_was_chosen() {
    let mebibyte = || join(io::repeat(1).take(1 << 20), io::sink());
    let recorder = || join(io::empty(), Foreign { lengths: Vec::new(), room: usize::MAX });
    let (mut one_way, mut both_ways, mut sized) = (recorder(), recorder(), recorder());
    block_on(io::copy(&mut mebibyte(), &mut one_way)).unwrap();
    block_on(io::copy_bidirectional(&mut mebibyte(), &mut both_ways)).unwrap();
    block_on(io::copy_bidirectional_with_sizes(&mut mebibyte(), &mut sized, 1 << 18, 1)).unwrap();
    assert_eq!(one_way.writer().lengths, [8192; 128]);
    assert_eq!(both_ways.writer().lengths, [8192; 128]);
    assert_eq!(sized.writer().lengths, [1 << 18; 4]);
}

#[test]
fn a_cancel_loses_8_kib_at_most() {
    for room in (1..40).map(|step| step * 10_001) {
        let mut reader = io::repeat(0).take(1 << 30);
        let mut writer = Foreign { lengths: Vec::new(), room };
        assert!(io::copy(&mut reader, &mut writer).now_or_never().is_none());
        let lost = (1 << 30) - reader.limit() as usize - (room - writer.room);
        assert!(lost <= 8192, "{lost} bytes are lost with room for {room}");
    }
}

#[test]
fn a_copy_flushes_when_its_reader_stalls() {
    for from_buffer in [false, true] {
        let (mut feeder, reader) = duplex(8);
        block_on(feeder.write_all(b"ask")).unwrap();
        let (mut reader, mut writer) = (BufReader::new(reader), BufWriter::new(Vec::new()));
        let outcome = match from_buffer {
            true => io::copy_buf(&mut reader, &mut writer).now_or_never(),
            false => io::copy(&mut reader, &mut writer).now_or_never(),
        };
        assert!(outcome.is_none());
        assert_eq!(writer.get_ref(), b"ask");
    }
}

#[test]
fn a_copy_notices_a_failed_reader_while_its_writer_is_stuck() {
    let (mut stuck, _peer) = duplex(1);
    let outcome = io::copy(&mut (&b"abc"[..]).chain(Broken), &mut stuck).now_or_never();
    assert_eq!(outcome.unwrap().unwrap_err().kind(), ErrorKind::ConnectionReset);
}

#[test]
fn the_end_of_one_direction_is_passed_on_while_the_other_goes_on() {
    block_on(async {
        let ((mut client, mut a), (mut b, mut server)) = (duplex(8), duplex(8));
        let mut proxy = pin!(io::copy_bidirectional(&mut a, &mut b));
        client.shutdown().await.unwrap();
        assert!(poll!(&mut proxy).is_pending());
        assert_eq!(server.read(&mut [0]).now_or_never().unwrap().unwrap(), 0);

        server.write_u8(9).await.unwrap();
        drop(server);
        assert_eq!(proxy.await.unwrap(), (0, 1));
        assert_eq!(client.read_u8().await.unwrap(), 9);
    });
}

#[tokaido::test]
async fn a_direction_that_never_waits_does_not_starve_the_other() {
    let mut a = join(io::repeat(0), Vec::new());
    let (answer, mut feeder) = duplex(8);
    feeder.write_all(b"answer").await.unwrap();
    let mut b = join(answer, io::sink());
    {
        let mut proxy = pin!(io::copy_bidirectional(&mut a, &mut b));
        for _ in 0..3 {
            assert!(poll!(&mut proxy).is_pending());
            tokaido::task::yield_now().await;
        }
    }
    assert_eq!(a.writer(), b"answer");
}

#[tokaido::test]
async fn loops_over_streams_that_are_always_ready_let_other_tasks_run() {
    async fn yields(mut step: impl AsyncFnMut() -> io::Result<usize>) -> bool {
        let ran = Arc::new(AtomicBool::new(false));
        let flag = ran.clone();
        tokaido::spawn(async move { flag.store(true, Ordering::Relaxed) });
        for _ in 0..1000 {
            step().await.unwrap();
        }
        ran.load(Ordering::Relaxed)
    }

    let (mut near, _far) = duplex(1000);
    assert!(yields(async || near.write(b"x").await).await);
    assert!(yields(async || io::empty().read(&mut [0]).await).await);
    assert!(yields(async || io::repeat(1).read(&mut [0]).await).await);
    assert!(yields(async || io::sink().write(b"x").await).await);
    assert!(yields(async || io::copy(&mut &b"x"[..], &mut Vec::new()).await.map(|_| 1)).await);
}
