//! `Interest` and `Ready`.

use tokaido::io::{Interest, Ready};

#[test]
fn interests_add_and_subtract() {
    let mut both = Interest::READABLE;
    both |= Interest::WRITABLE;
    assert!(both.is_readable() && both.is_writable() && !both.is_error());
    assert_eq!(both.remove(Interest::READABLE), Some(Interest::WRITABLE));
    assert_eq!(both.remove(Interest::ERROR), Some(both));
    assert_eq!(both.remove(both), None);
    assert_eq!(format!("{:?}", both | Interest::ERROR), "READABLE | WRITABLE | ERROR");
}

#[test]
fn a_closed_end_counts_as_ready_but_not_the_reverse() {
    assert!(Ready::READ_CLOSED.is_readable() && !Ready::READ_CLOSED.is_writable());
    assert!(Ready::WRITE_CLOSED.is_writable() && !Ready::WRITE_CLOSED.is_readable());
    assert!(!Ready::READABLE.is_read_closed() && !Ready::WRITABLE.is_write_closed());
}

#[test]
fn all_is_exactly_the_named_kinds() {
    let named = Ready::READABLE | Ready::WRITABLE | Ready::READ_CLOSED | Ready::WRITE_CLOSED;
    #[cfg(any(target_os = "linux", target_os = "android"))]
    let named = named | Ready::PRIORITY;
    assert_eq!(Ready::ALL - named, Ready::ERROR);
    assert_eq!(Ready::ALL & named, named);
}
