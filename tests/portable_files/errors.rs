//! Conversions to and from std's errors.

use std::io;

use tokaido::portable::{Error, ErrorKind};

#[test]
fn the_kind_and_the_message_cross_both_ways() {
    let ours = Error::from(io::Error::new(io::ErrorKind::StorageFull, "disk"));
    assert_eq!((ours.kind(), &*ours.to_string()), (ErrorKind::StorageFull, "disk"));
    let theirs = io::Error::from(Error::new(ErrorKind::NotFound, "log"));
    assert_eq!((theirs.kind(), &*theirs.to_string()), (io::ErrorKind::NotFound, "log"));
    assert_eq!(io::Error::from(Error::from(ErrorKind::WriteZero)).kind(), io::ErrorKind::WriteZero);
}

#[test]
fn an_os_error_goes_back_as_it_came() {
    for code in 1..140 {
        let back = io::Error::from(Error::from(io::Error::from_raw_os_error(code)));
        assert_eq!(back.raw_os_error(), Some(code));
    }
}

#[test]
fn a_std_error_under_a_new_kind_has_the_new_kind() {
    let relabelled =
        Error::new(ErrorKind::InvalidData, io::Error::from(io::ErrorKind::UnexpectedEof));
    assert_eq!(io::Error::from(relabelled).kind(), io::ErrorKind::InvalidData);
}
