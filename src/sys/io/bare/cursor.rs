//! Bytes in memory with a position.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::{Error, ErrorKind, Result, Write};

/// Where to seek to. With std it is `std::io::SeekFrom`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeekFrom {
    /// This many bytes after the start.
    Start(u64),
    /// This many bytes after the end.
    End(i64),
    /// This many bytes after the current position.
    Current(i64),
}

/// Bytes in memory, with a position to read and write at. With std it is `std::io::Cursor`.
///
/// A write to a vector extends it, with zeroes if the position is past its end. A write to a slice
/// stops at its end. A cursor is also a `bytes::Buf`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Cursor<T> {
    inner: T,
    pos: u64,
}

impl<T> Cursor<T> {
    /// Starts at the beginning of `inner`, so a write replaces what is there.
    pub const fn new(inner: T) -> Self {
        Self { inner, pos: 0 }
    }

    /// The offset of the next read or write.
    pub const fn position(&self) -> u64 {
        self.pos
    }

    /// Moves to the offset `pos`, which may be past the end.
    pub fn set_position(&mut self, pos: u64) {
        self.pos = pos;
    }

    /// All the bytes.
    pub const fn get_ref(&self) -> &T {
        &self.inner
    }

    /// All the bytes, for changing in place. The position stays as it is.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.inner
    }

    /// Returns all the bytes.
    pub fn into_inner(self) -> T {
        self.inner
    }
}

impl<T: AsRef<[u8]>> Cursor<T> {
    /// The position, or the end if that comes first.
    fn index(&self) -> usize {
        self.pos.min(self.inner.as_ref().len() as u64) as usize
    }

    fn rest(&self) -> &[u8] {
        &self.inner.as_ref()[self.index()..]
    }
}

impl<T: AsRef<[u8]>> bytes::Buf for Cursor<T> {
    fn remaining(&self) -> usize {
        self.rest().len()
    }

    fn chunk(&self) -> &[u8] {
        self.rest()
    }

    fn advance(&mut self, count: usize) {
        let left = self.rest().len();
        assert!(count <= left, "cannot advance a cursor by {count} bytes when {left} are left");
        self.pos += count as u64;
    }
}

macro_rules! write_within {
    ($([$($generics:tt)*] $bytes:ty),*) => {$(
        impl<$($generics)*> Write for Cursor<$bytes> {
            fn write(&mut self, buf: &[u8]) -> Result<usize> {
                let start = self.index();
                let count = (&mut self.inner[start..]).write(buf)?;
                self.pos += count as u64;
                Ok(count)
            }

            fn flush(&mut self) -> Result<()> {
                Ok(())
            }
        }
    )*};
}

write_within!([] &mut [u8], [] Box<[u8]>, [const N: usize] [u8; N]);

macro_rules! write_and_grow {
    ($($vector:ty),*) => {$(
        impl Write for Cursor<$vector> {
            fn write(&mut self, buf: &[u8]) -> Result<usize> {
                let end = self.pos.saturating_add(buf.len() as u64);
                let end = usize::try_from(end).map_err(|_| ErrorKind::OutOfMemory)?;
                if let Some(more) = end.checked_sub(self.inner.len()) {
                    self.inner.try_reserve(more)?;
                    self.inner.resize(end, 0);
                }
                self.inner[end - buf.len()..end].copy_from_slice(buf);
                self.pos = end as u64;
                Ok(buf.len())
            }

            fn flush(&mut self) -> Result<()> {
                Ok(())
            }
        }
    )*};
}

write_and_grow!(Vec<u8>, &mut Vec<u8>);

/// The part of `std::io::Seek` that the async traits call.
pub(crate) trait Seek {
    fn seek(&mut self, to: SeekFrom) -> Result<u64>;
}

impl<T: AsRef<[u8]>> Seek for Cursor<T> {
    fn seek(&mut self, to: SeekFrom) -> Result<u64> {
        let (base, distance) = match to {
            SeekFrom::Start(offset) => (offset, 0),
            SeekFrom::End(distance) => (self.inner.as_ref().len() as u64, distance),
            SeekFrom::Current(distance) => (self.pos, distance),
        };
        self.pos = base.checked_add_signed(distance).ok_or_else(|| {
            Error::new(ErrorKind::InvalidInput, "the offset would be negative or too large")
        })?;
        Ok(self.pos)
    }
}

/// The part of `std::io::BufRead` that the async traits call, for bytes that are all in memory.
pub(crate) trait BufRead {
    fn fill_buf(&mut self) -> Result<&[u8]>;

    fn consume(&mut self, count: usize);

    fn read_until(&mut self, delimiter: u8, out: &mut Vec<u8>) -> Result<usize> {
        let bytes = self.fill_buf()?;
        let segment = bytes.split_inclusive(|&byte| byte == delimiter).next().unwrap_or_default();
        let count = segment.len();
        out.extend_from_slice(segment);
        self.consume(count);
        Ok(count)
    }
}

impl BufRead for &[u8] {
    fn fill_buf(&mut self) -> Result<&[u8]> {
        Ok(self)
    }

    fn consume(&mut self, count: usize) {
        *self = &self[count..];
    }
}

impl<T: AsRef<[u8]>> BufRead for Cursor<T> {
    fn fill_buf(&mut self) -> Result<&[u8]> {
        Ok(self.rest())
    }

    fn consume(&mut self, count: usize) {
        self.pos += count as u64;
    }
}
