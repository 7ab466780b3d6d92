//! The types that take the place of `std::io`'s, beside the originals.

use std::error::Error as _;
use std::fmt;
use std::num::ParseIntError;

use bytes::Buf;
use futures::executor::block_on;
use tokaido::io::{self, AsyncReadExt, AsyncSeekExt, Cursor, ErrorKind, IoSlice, SeekFrom};
use tokaido::portable;

#[test]
fn an_error_is_shown_as_std_shows_it() {
    let ours = [ErrorKind::NotFound.into(), io::Error::new(ErrorKind::InvalidData, "bad sum")];
    let theirs = [
        std::io::ErrorKind::NotFound.into(),
        std::io::Error::new(std::io::ErrorKind::InvalidData, "bad sum"),
    ];
    for (ours, theirs) in ours.iter().zip(theirs) {
        assert_eq!(format!("{ours} {ours:?}"), format!("{theirs} {theirs:?}"));
        assert_eq!(ours.raw_os_error(), None);
    }
}

#[test]
fn an_error_gives_its_inner_error_back() {
    let inner = "x".parse::<u8>().unwrap_err();
    let mut error = io::Error::other(inner.clone());
    assert!(error.source().is_none());
    assert!(error.get_ref().unwrap().is::<ParseIntError>());
    assert!(error.get_mut().unwrap().is::<ParseIntError>());
    let error = error.downcast::<fmt::Error>().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Other);
    assert_eq!(error.downcast::<ParseIntError>().unwrap(), inner);
    assert!(io::Error::from(ErrorKind::TimedOut).into_inner().is_none());
}

#[test]
fn an_error_survives_a_trip_through_the_portable_one() {
    let error = portable::Error::from(io::Error::new(ErrorKind::AddrInUse, "port 80"));
    let error = io::Error::from(error);
    assert_eq!((error.kind(), error.to_string()), (ErrorKind::AddrInUse, "port 80".into()));
}

#[test]
fn slices_advance_as_those_of_std() {
    let parts: [&[u8]; 5] = [b"", b"ab", b"", b"cde", b""];
    for count in 0..=5 {
        let (mut ours, mut theirs) = (parts.map(IoSlice::new), parts.map(std::io::IoSlice::new));
        let (mut ours, mut theirs) = (&mut ours[..], &mut theirs[..]);
        IoSlice::advance_slices(&mut ours, count);
        std::io::IoSlice::advance_slices(&mut theirs, count);
        assert_eq!(format!("{ours:?}"), format!("{theirs:?}"));
    }
}

#[test]
#[should_panic = "beyond their length"]
fn slices_cannot_advance_past_their_end() {
    IoSlice::advance_slices(&mut &mut [IoSlice::new(b"ab")][..], 3);
}

/// Makes the same random calls on our cursor and on std's.
macro_rules! compare_cursors {
    ($bytes:expr) => {
        for seed in 0..200 {
            let mut random = fastrand::Rng::with_seed(seed);
            let (mut ours, mut theirs) = (Cursor::new($bytes), std::io::Cursor::new($bytes));
            for _ in 0..20 {
                let (data, distance) = (vec![random.u8(..); random.usize(..6)], random.i64(-9..9));
                match random.u8(..4) {
                    0 => assert_eq!(
                        block_on(io::AsyncWriteExt::write(&mut ours, &data)).ok(),
                        std::io::Write::write(&mut theirs, &data).ok()
                    ),
                    1 => {
                        let (mut left, mut right) = (data.clone(), data);
                        let count = block_on(ours.read(&mut left)).ok();
                        assert_eq!(count, std::io::Read::read(&mut theirs, &mut right).ok());
                        assert_eq!(left, right);
                    }
                    2 => assert_eq!(
                        block_on(ours.seek(SeekFrom::Current(distance))).ok(),
                        std::io::Seek::seek(&mut theirs, std::io::SeekFrom::Current(distance)).ok()
                    ),
                    _ => assert_eq!(
                        block_on(ours.seek(SeekFrom::End(distance))).ok(),
                        std::io::Seek::seek(&mut theirs, std::io::SeekFrom::End(distance)).ok()
                    ),
                }
                assert_eq!(ours.position(), theirs.position(), "seed {seed}");
                assert_eq!(ours.get_ref(), theirs.get_ref(), "seed {seed}");
                assert_eq!(ours.chunk(), theirs.chunk(), "seed {seed}");
            }
        }
    };
}

#[test]
fn a_cursor_behaves_as_that_of_std() {
    compare_cursors!(b"abcd".to_vec());
    compare_cursors!(Box::<[u8]>::from(*b"abcdefgh"));
}

#[test]
fn a_cursor_is_a_buf() {
    let mut cursor = Cursor::new(&b"\x01\x02rest"[..]);
    assert_eq!((cursor.get_u16(), cursor.position(), cursor.remaining()), (0x0102, 2, 4));
}

#[test]
fn formatted_text_that_does_not_fit_is_an_error() {
    use tokaido::io::blocking::Write;

    let mut bytes = [0; 4];
    let mut cursor = Cursor::new(&mut bytes[..]);
    write!(&mut cursor, "{}", 12).unwrap();
    assert_eq!(write!(cursor, "{}", 345).unwrap_err().kind(), ErrorKind::WriteZero);
    assert_eq!(&bytes, b"1234");
}
