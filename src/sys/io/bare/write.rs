//! Writing that never waits, which is what `write!` needs.

use alloc::vec::Vec;
use core::{fmt, mem};

use super::{Error, ErrorKind, IoSlice, Result};

/// A destination for bytes that takes them at once. With std it is `std::io::Write`.
pub trait Write {
    /// Takes a prefix of `buf`, and returns its length.
    fn write(&mut self, buf: &[u8]) -> Result<usize>;

    /// Delivers every byte that was taken and is still held back.
    fn flush(&mut self) -> Result<()>;

    /// Takes a prefix of the concatenation of `bufs`, and returns its length.
    fn write_vectored(&mut self, bufs: &[IoSlice<'_>]) -> Result<usize> {
        let mut total = 0;
        for buf in bufs {
            let count = match self.write(buf) {
                // What was taken has to be reported. The next call meets the error again.
                Err(_) if total > 0 => break,
                outcome => outcome?,
            };
            total += count;
            if count < buf.len() {
                break;
            }
        }
        Ok(total)
    }

    /// Takes all of `buf`, or fails with `WriteZero` if there is no room for it.
    fn write_all(&mut self, mut buf: &[u8]) -> Result<()> {
        while !buf.is_empty() {
            match self.write(buf) {
                Ok(0) => return Err(ErrorKind::WriteZero.into()),
                Ok(count) => buf = &buf[count..],
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Takes formatted text. `write!` and `writeln!` call this.
    fn write_fmt(&mut self, args: fmt::Arguments<'_>) -> Result<()> {
        let mut text = Text { writer: self, failure: None };
        fmt::write(&mut text, args)
            .map_err(|refusal| text.failure.unwrap_or_else(|| Error::other(refusal)))
    }
}

/// Keeps the error of a write, for which `fmt::Error` has no room.
struct Text<'a, W: ?Sized> {
    writer: &'a mut W,
    failure: Option<Error>,
}

impl<W: Write + ?Sized> fmt::Write for Text<'_, W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.writer.write_all(text.as_bytes()).map_err(|error| {
            self.failure = Some(error);
            fmt::Error
        })
    }
}

impl<W: Write + ?Sized> Write for &mut W {
    fn write(&mut self, buf: &[u8]) -> Result<usize> {
        W::write(self, buf)
    }

    fn flush(&mut self) -> Result<()> {
        W::flush(self)
    }
}

impl Write for &mut [u8] {
    fn write(&mut self, buf: &[u8]) -> Result<usize> {
        let count = buf.len().min(self.len());
        let (written, rest) = mem::take(self).split_at_mut(count);
        written.copy_from_slice(&buf[..count]);
        *self = rest;
        Ok(count)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

impl Write for Vec<u8> {
    fn write(&mut self, buf: &[u8]) -> Result<usize> {
        self.try_reserve(buf.len())?;
        self.extend_from_slice(buf);
        Ok(buf.len())
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}
