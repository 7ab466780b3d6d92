//! One part of a vectored write.

use core::ops::Deref;
use core::{fmt, mem};

/// One of the slices of a vectored write. With std it is `std::io::IoSlice`.
#[derive(Clone, Copy)]
pub struct IoSlice<'a>(&'a [u8]);

impl<'a> IoSlice<'a> {
    /// Wraps `buf`.
    pub fn new(buf: &'a [u8]) -> Self {
        Self(buf)
    }

    /// Drops the first `n` bytes.
    ///
    /// # Panics
    ///
    /// If there are fewer.
    #[track_caller]
    pub fn advance(&mut self, n: usize) {
        self.0 = self.0.get(n..).expect("advancing IoSlice beyond its length");
    }

    /// Drops the first `n` bytes of `bufs` taken together, and the slices that this leaves empty.
    /// Call it with the count of a vectored write, to go on where that stopped.
    ///
    /// # Panics
    ///
    /// If there are fewer.
    #[track_caller]
    pub fn advance_slices(bufs: &mut &mut [IoSlice<'a>], mut n: usize) {
        while let Some(left) = bufs.first().and_then(|first| n.checked_sub(first.len())) {
            *bufs = &mut mem::take(bufs)[1..];
            n = left;
        }
        match bufs.first_mut() {
            Some(first) => first.advance(n),
            None => assert!(n == 0, "advancing io slices beyond their length"),
        }
    }
}

impl Deref for IoSlice<'_> {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        self.0
    }
}

impl fmt::Debug for IoSlice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
