//! `ReadBuf`, the read methods, `take` and `chain`.

use std::io::{self, ErrorKind};
use std::mem::MaybeUninit;
use std::pin::Pin;
use std::slice::ChunksMut;
use std::sync::{LazyLock, Mutex};
use std::task::{Context, Poll};

use futures::FutureExt;
use futures::executor::block_on;
use tokaido::io::{
    AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWriteExt, BufReader, ReadBuf, duplex,
};

use crate::erratic::{Broken, Erratic, for_seeds, noise};

/// A reader that is a closure.
struct Reads<F>(F);

impl<F: FnMut(&mut ReadBuf<'_>) + Unpin> AsyncRead for Reads<F> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        _: &mut Context<'_>,
        out: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        (self.0)(out);
        Poll::Ready(Ok(()))
    }
}

#[test]
fn a_read_buf_shows_only_bytes_that_were_written_or_zeroed() {
    for_seeds(async |rng| {
        let mut memory = [MaybeUninit::new(0xAA); 40];
        let mut buf = ReadBuf::uninit(&mut memory);
        let (mut model, mut filled) = (Vec::new(), 0);
        for _ in 0..20 {
            let count = rng.usize(..=buf.remaining());
            match rng.u8(..3) {
                0 => {
                    buf.put_slice(&vec![1; count]);
                    model.resize(model.len().max(filled + count), 0);
                    model[filled..][..count].fill(1);
                    filled += count;
                }
                1 => {
                    model.resize(model.len().max(filled + count), 0);
                    assert_eq!(buf.initialize_unfilled_to(count), &model[filled..][..count]);
                }
                _ => {
                    filled = rng.usize(..=model.len());
                    buf.set_filled(filled);
                }
            }
            assert_eq!((buf.initialized(), buf.filled()), (&model[..], &model[..filled]));
        }
    });
}

#[test]
#[should_panic = "filled must not become larger than initialized"]
fn a_read_buf_does_not_advance_over_uninitialised_bytes() {
    ReadBuf::uninit(&mut [MaybeUninit::uninit(); 4]).advance(1);
}

#[test]
fn a_reader_that_swaps_its_buffer_cannot_expose_ours() {
    // They stay reachable, so that a leak detector has nothing to report.
    static OTHERS: LazyLock<Mutex<ChunksMut<'static, u8>>> =
        LazyLock::new(|| Mutex::new(Vec::leak(vec![1; 64]).chunks_mut(8)));
    let swapper = || {
        Reads(|out: &mut ReadBuf<'_>| {
            *out = ReadBuf::new(OTHERS.lock().unwrap().next().unwrap());
            out.advance(8);
        })
    };
    let attempts: [&dyn Fn() -> io::Result<usize>; 3] = [
        &|| block_on(swapper().read_buf(&mut Vec::new())),
        &|| block_on(swapper().read_to_end(&mut Vec::new())),
        &|| block_on(swapper().take(8).read(&mut [0; 8])),
    ];
    for attempt in attempts {
        let panic = std::panic::catch_unwind(std::panic::AssertUnwindSafe(attempt)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"the reader replaced its ReadBuf"));
    }
}

#[test]
fn read_to_end_appends_everything_whatever_the_capacity() {
    for_seeds(async |rng| {
        let (prefix, content) = (noise(rng, 50), noise(rng, 600));
        let mut out = Vec::with_capacity(rng.usize(..700));
        out.extend(&prefix);
        assert_eq!(Erratic::new(rng, &content).read_to_end(&mut out).await.unwrap(), content.len());
        assert_eq!(out, [prefix, content].concat());
    });
}

#[test]
fn read_to_end_leaves_a_vector_that_fits_at_its_size() {
    let mut out = Vec::with_capacity(100);
    block_on((&[7; 100][..]).read_to_end(&mut out)).unwrap();
    assert_eq!((out.len(), out.capacity()), (100, 100));
}

#[test]
fn a_reader_that_zeroes_its_buffer_does_so_once_even_behind_take() {
    let (mut zeroed, mut calls) = (0, 0);
    let reader = Reads(|out: &mut ReadBuf<'_>| {
        zeroed += out.capacity() - out.initialized().len();
        out.initialize_unfilled();
        calls += 1;
        out.advance(usize::from(calls <= 100));
    });
    block_on(reader.take(u64::MAX).read_to_end(&mut Vec::with_capacity(4096))).unwrap();
    assert_eq!(zeroed, 4096);
}

#[test]
fn chain_and_take_cut_where_slices_would() {
    for_seeds(async |rng| {
        let (first, second, limit) = (noise(rng, 100), noise(rng, 100), rng.usize(..250));
        let whole = [&first[..], &second].concat();
        let expected = &whole[..limit.min(whole.len())];
        let mut part = |bytes| BufReader::with_capacity(rng.usize(1..50), Erratic::new(rng, bytes));
        let mut reader = part(&first).chain(part(&second)).take(limit as u64);

        let mut out = Vec::new();
        reader.read_until(rng.u8(..), &mut out).await.unwrap();
        reader.read_to_end(&mut out).await.unwrap();
        assert_eq!(out, expected);
        assert_eq!(reader.limit(), (limit - expected.len()) as u64);
    });
}

#[test]
fn a_read_with_no_room_does_not_end_the_first_half_of_a_chain() {
    let mut chain = (&b"a"[..]).chain(&b"b"[..]);
    assert_eq!(block_on(chain.read(&mut [])).unwrap(), 0);
    assert_eq!(block_on(chain.read_u16()).unwrap(), u16::from_be_bytes(*b"ab"));
}

#[test]
fn an_exhausted_take_does_not_touch_its_reader() {
    let mut reader = BufReader::new(Broken).take(0);
    assert_eq!(block_on(reader.read(&mut [0])).unwrap(), 0);
    assert_eq!(block_on(reader.fill_buf()).unwrap(), b"");
}

#[test]
fn exact_reads_report_an_early_end() {
    let kind = ErrorKind::UnexpectedEof;
    assert_eq!(block_on((&b"abc"[..]).read_exact(&mut [0; 4])).unwrap_err().kind(), kind);
    assert_eq!(block_on((&b"abc"[..]).read_u32()).unwrap_err().kind(), kind);
}

#[test]
fn lines_and_segments_agree_with_std() {
    for_seeds(async |rng| {
        let pieces = ["a", "é", "語", "\n", "\r", "\r\n"];
        let text: String = (0..rng.usize(..60)).map(|_| pieces[rng.usize(..6)]).collect();
        let mut reader =
            || BufReader::with_capacity(rng.usize(1..9), Erratic::new(rng, text.as_bytes()));

        let mut lines = reader().lines();
        for expected in io::BufRead::lines(text.as_bytes()) {
            assert_eq!(lines.next_line().await.unwrap(), Some(expected.unwrap()));
        }
        assert_eq!(lines.next_line().await.unwrap(), None);

        let mut segments = reader().split(b'\r');
        for expected in io::BufRead::split(text.as_bytes(), b'\r') {
            assert_eq!(segments.next_segment().await.unwrap(), Some(expected.unwrap()));
        }
        assert_eq!(segments.next_segment().await.unwrap(), None);

        let (mut source, mut all) = (reader(), String::new());
        for expected in text.split_inclusive('\n').take(3) {
            assert_eq!(source.read_line(&mut all).await.unwrap(), expected.len());
        }
        source.read_to_string(&mut all).await.unwrap();
        assert_eq!(all, text);
    });
}

#[test]
fn next_line_and_read_until_lose_nothing_when_cancelled_at_every_wait() {
    for_seeds(async |rng| {
        let mut reader =
            || BufReader::with_capacity(3, Erratic::new(rng, "première\nb".as_bytes()));
        let mut lines = reader().lines();
        let line = std::iter::repeat_with(|| lines.next_line().now_or_never()).flatten().next();
        assert_eq!(line.unwrap().unwrap().unwrap(), "première");

        let (mut source, mut out) = (reader(), Vec::new());
        while source.read_until(b'\n', &mut out).now_or_never().is_none() {}
        assert_eq!(out, "première\n".as_bytes());
    });
}

#[test]
fn a_cancelled_read_line_keeps_what_the_string_held() {
    let (mut writer, reader) = duplex(8);
    block_on(writer.write_all(b"part")).unwrap();
    let mut text = String::from("earlier");
    assert!(BufReader::new(reader).read_line(&mut text).now_or_never().is_none());
    assert_eq!(text, "earlier");
}

#[test]
fn bytes_that_are_not_utf8_leave_the_string_alone() {
    let mut text = String::from("é");
    let mut reader = &b"\xa9\nnext\n\xff"[..];
    assert_eq!(block_on(reader.read_line(&mut text)).unwrap_err().kind(), ErrorKind::InvalidData);
    assert_eq!(block_on(reader.read_line(&mut text)).unwrap(), 5);
    assert_eq!(
        block_on(reader.read_to_string(&mut text)).unwrap_err().kind(),
        ErrorKind::InvalidData
    );
    assert_eq!(text, "énext\n");
}

#[test]
fn bytes_read_before_an_error_are_kept() {
    let failing = || BufReader::new((&b"abc"[..]).chain(Broken));
    let (mut bytes, mut line) = (Vec::new(), String::new());
    assert!(block_on(failing().read_to_end(&mut bytes)).is_err());
    assert!(block_on(failing().read_line(&mut line)).is_err());
    assert_eq!((&bytes[..], &line[..]), (&b"abc"[..], "abc"));
}
