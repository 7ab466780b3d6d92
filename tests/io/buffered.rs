//! `BufReader`, `BufWriter` and `BufStream`, against std's `Cursor` as the model.

use std::io::{self, Cursor, ErrorKind, IoSlice, Read, Seek, SeekFrom, Write};
use std::pin::Pin;
use std::task::{Context, Poll};

use fastrand::Rng;
use futures::executor::block_on;
use tokaido::io::{
    AsyncRead, AsyncReadExt, AsyncSeek, AsyncSeekExt, AsyncWriteExt, BufReader, BufStream,
    BufWriter, ReadBuf, duplex,
};

use crate::erratic::{Erratic, for_seeds, noise};

/// A seek that is sometimes out of range.
fn any_seek(rng: &mut Rng) -> SeekFrom {
    match rng.u8(..3) {
        0 => SeekFrom::Start(rng.u64(..300)),
        1 => SeekFrom::End(rng.i64(-300..10)),
        _ => SeekFrom::Current(rng.i64(-60..60)),
    }
}

#[test]
fn a_buffered_reader_reads_and_seeks_like_a_cursor() {
    for_seeds(async |rng| {
        let mut model = Cursor::new(noise(rng, 400));
        let mut reader =
            BufReader::with_capacity(rng.usize(1..64), Erratic::new(rng, model.get_ref()));
        for _ in 0..30 {
            if rng.bool() {
                let position = any_seek(rng);
                assert_eq!(reader.seek(position).await.ok(), Seek::seek(&mut model, position).ok());
            } else {
                let (limit, mut found, mut expected) = (rng.u64(..80), Vec::new(), Vec::new());
                (&mut reader).take(limit).read_to_end(&mut found).await.unwrap();
                Read::read_to_end(&mut Read::take(&mut model, limit), &mut expected).unwrap();
                assert_eq!(found, expected);
            }
        }
    });
}

#[test]
fn a_relative_seek_too_far_to_allow_for_the_buffer_takes_two_steps() {
    struct Endless(Erratic);

    impl AsyncRead for Endless {
        fn poll_read(
            mut self: Pin<&mut Self>,
            _: &mut Context<'_>,
            out: &mut ReadBuf<'_>,
        ) -> Poll<io::Result<()>> {
            let count = out.initialize_unfilled().len();
            out.advance(count);
            Seek::seek_relative(&mut self.0.content, count as i64).into()
        }
    }

    impl AsyncSeek for Endless {
        fn start_seek(mut self: Pin<&mut Self>, position: SeekFrom) -> io::Result<()> {
            Pin::new(&mut self.0).start_seek(position)
        }

        fn poll_complete(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
            Pin::new(&mut self.0).poll_complete(cx)
        }
    }

    for_seeds(async |rng| {
        let mut reader = BufReader::with_capacity(8, Endless(Erratic::new(rng, b"")));
        reader.seek(SeekFrom::Start(1 << 63)).await.unwrap();
        reader.read_u8().await.unwrap();
        assert_eq!(reader.seek(SeekFrom::Current(i64::MIN)).await.unwrap(), 1);
    });
}

#[test]
fn a_buffered_writer_writes_and_seeks_like_a_cursor() {
    for_seeds(async |rng| {
        let mut model = Cursor::new(Vec::new());
        let mut writer = BufWriter::with_capacity(rng.usize(..64), Erratic::new(rng, b""));
        for _ in 0..30 {
            let pieces = [noise(rng, 3), noise(rng, 90), noise(rng, 9)];
            let whole = pieces.concat();
            let written = match rng.u8(..4) {
                0 => {
                    let position = any_seek(rng);
                    assert_eq!(
                        writer.seek(position).await.ok(),
                        Seek::seek(&mut model, position).ok()
                    );
                    continue;
                }
                1 => writer.write_all(&whole).await.map(|()| whole.len()),
                _ => {
                    writer.write_vectored(&pieces.each_ref().map(|piece| IoSlice::new(piece))).await
                }
            };
            match written {
                Ok(0) => assert!(whole.is_empty()),
                Ok(count) => Write::write_all(&mut model, &whole[..count]).unwrap(),
                Err(error) => assert_eq!(error.kind(), ErrorKind::Interrupted),
            }
        }
        writer.shutdown().await.unwrap();
        assert_eq!(writer.get_ref().content, model);
        assert_eq!(writer.get_ref().flushed, model.get_ref().len());
    });
}

#[test]
fn a_failed_flush_keeps_exactly_the_unwritten_bytes() {
    let mut writer = BufWriter::new(Cursor::new(Box::<[u8]>::from([0; 2])));
    block_on(writer.write_all(b"abcd")).unwrap();
    assert_eq!(block_on(writer.flush()).unwrap_err().kind(), ErrorKind::WriteZero);
    assert_eq!(writer.buffer(), b"cd");

    writer.get_mut().set_position(0);
    block_on(writer.flush()).unwrap();
    assert_eq!(&**writer.get_ref().get_ref(), b"cd");
}

#[test]
fn turning_two_layers_into_a_buf_stream_keeps_both_buffers() {
    block_on(async {
        let (near, mut far) = duplex(8);
        far.write_all(b"ab").await.unwrap();
        let mut layers = BufWriter::new(BufReader::new(near));
        assert_eq!(layers.read_u8().await.unwrap(), b'a');
        layers.write_u8(b'c').await.unwrap();

        let mut stream = BufStream::from(layers);
        stream.flush().await.unwrap();
        assert_eq!((stream.read_u8().await.unwrap(), far.read_u8().await.unwrap()), (b'b', b'c'));
    });
}
