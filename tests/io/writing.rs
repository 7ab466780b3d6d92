//! The write methods.

use std::io::{Cursor, ErrorKind};

use bytes::Buf;
use futures::FutureExt;
use futures::executor::block_on;
use tokaido::io::{AsyncReadExt, AsyncWriteExt};

use crate::erratic::{Erratic, for_seeds, noise};

#[test]
fn numbers_have_their_byte_order_and_come_back() {
    macro_rules! check {
        ($rng:ident, $encode:ident: $($write:ident $read:ident $number:ty),*) => {$(
            let number = $rng.i128(..) as $number;
            let mut stream = Erratic::new($rng, b"");
            stream.$write(number).await.unwrap();
            assert_eq!(stream.content.get_ref(), &number.$encode());
            stream.content.set_position(0);
            assert_eq!(stream.$read().await.unwrap(), number);
        )*};
    }

    for_seeds(async |rng| {
        check!(rng, to_be_bytes: write_u8 read_u8 u8, write_i16 read_i16 i16,
            write_f32 read_f32 f32, write_u128 read_u128 u128);
        check!(rng, to_le_bytes: write_u32_le read_u32_le u32, write_f64_le read_f64_le f64,
            write_i128_le read_i128_le i128);
    });
}

#[test]
fn write_all_buf_resumes_where_it_was_cancelled() {
    for_seeds(async |rng| {
        let (head, tail) = (noise(rng, 200), noise(rng, 200));
        let mut source = Buf::chain(&head[..], &tail[..]);
        let mut writer = Erratic::new(rng, b"");
        while writer.write_all_buf(&mut source).now_or_never().is_none() {}
        assert_eq!(writer.content.into_inner(), [head, tail].concat());
    });
}

#[test]
fn a_writer_that_takes_nothing_is_an_error_and_not_a_loop() {
    let mut full = Cursor::new(Box::<[u8]>::from([0; 2]));
    let failures = [
        block_on(full.write_all(b"abc")),
        block_on(full.write_u8(1)),
        block_on(full.write_all_buf(&mut &b"a"[..])),
        block_on(tokaido::io::copy(&mut &b"a"[..], &mut full)).map(drop),
        block_on(tokaido::io::copy_buf(&mut &b"a"[..], &mut full)).map(drop),
    ];
    assert_eq!(failures.map(|failure| failure.unwrap_err().kind()), [ErrorKind::WriteZero; 5]);
}
