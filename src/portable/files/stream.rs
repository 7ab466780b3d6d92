//! Reading, writing and seeking.

use alloc::string::String;
use alloc::vec::Vec;

use super::{Error, ErrorKind, Result};
use crate::io;

/// Turns an interrupted call into `None`, which the helpers answer by calling again.
fn unless_interrupted(result: Result<usize>) -> Result<Option<usize>> {
    match result {
        Err(error) if error.kind() == ErrorKind::Interrupted => Ok(None),
        result => result.map(Some),
    }
}

/// A source of bytes. Implement [`read`](Self::read), as an `async fn` if you like.
///
/// The futures of every portable trait are `Send`, so generic code can spawn them. They must do no
/// I/O until they are polled, which an `async fn` ensures.
pub trait Read: Send {
    /// Whether [`read`](Self::read) only repeats a poll of the stream, as a wrapper of an
    /// `AsyncRead` does. Its future may then be dropped after each poll: nothing is lost, and the
    /// task is still woken. An adapter needs no buffer for such a reader.
    const READ_IS_POLL: bool = false;

    /// Reads into the start of `buf`, and gives the number of bytes, which may be fewer than fit.
    ///
    /// Zero means that the stream has ended, or that `buf` is empty.
    fn read(&mut self, buf: &mut [u8]) -> impl Future<Output = Result<usize>> + Send;

    /// Fills all of `buf`. Fails with `UnexpectedEof` if the stream ends first.
    ///
    /// # Cancel safety
    ///
    /// Not safe: part of `buf` may have been filled, and there is no telling how much.
    fn read_exact(&mut self, buf: &mut [u8]) -> impl Future<Output = Result<()>> + Send {
        async move {
            let mut filled = 0;
            while filled < buf.len() {
                match unless_interrupted(self.read(&mut buf[filled..]).await)? {
                    Some(0) => return Err(ErrorKind::UnexpectedEof.into()),
                    count => filled += count.unwrap_or(0),
                }
            }
            Ok(())
        }
    }

    /// Appends the rest of the stream to `buf`, and gives the number of bytes appended.
    ///
    /// Fails with `OutOfMemory` if `buf` cannot grow. After an error, `buf` has what was read
    /// before it.
    ///
    /// # Cancel safety
    ///
    /// As safe as [`read`](Self::read): `buf` has what was read, and nothing else.
    fn read_to_end(&mut self, buf: &mut Vec<u8>) -> impl Future<Output = Result<usize>> + Send {
        async move {
            let start = buf.len();
            let mut out = Padded { filled: start, bytes: buf };
            loop {
                match unless_interrupted(self.read(out.room(start)?).await)? {
                    Some(0) => return Ok(out.filled - start),
                    count => out.filled += count.unwrap_or(0),
                }
            }
        }
    }

    /// Appends the rest of the stream to `buf`, and gives the number of bytes appended.
    ///
    /// Fails with `InvalidData` if they are not UTF-8. After any error, `buf` is as it was.
    ///
    /// # Cancel safety
    ///
    /// Not safe: the bytes read so far are lost.
    fn read_to_string(&mut self, buf: &mut String) -> impl Future<Output = Result<usize>> + Send {
        async move {
            let mut bytes = Vec::new();
            let count = self.read_to_end(&mut bytes).await?;
            match String::from_utf8(bytes) {
                Ok(text) if buf.is_empty() => *buf = text,
                Ok(text) => buf.push_str(&text),
                Err(invalid) => {
                    return Err(Error::new(ErrorKind::InvalidData, invalid.utf8_error()));
                }
            }
            Ok(count)
        }
    }
}

/// A vector with zeroes after its content for a read to overwrite, until this is dropped.
struct Padded<'a> {
    bytes: &'a mut Vec<u8>,
    filled: usize,
}

impl Padded<'_> {
    /// The zeroes, of which there are more the more has been read since `start`.
    fn room(&mut self, start: usize) -> Result<&mut [u8]> {
        if self.filled == self.bytes.len() {
            let more = (self.filled - start).clamp(64, 1 << 20);
            self.bytes.try_reserve(more).map_err(|_| ErrorKind::OutOfMemory)?;
            self.bytes.resize(self.filled + more, 0);
        }
        Ok(&mut self.bytes[self.filled..])
    }
}

impl Drop for Padded<'_> {
    fn drop(&mut self) {
        self.bytes.truncate(self.filled);
    }
}

/// A destination for bytes. Implement [`write`](Self::write) and [`flush`](Self::flush).
pub trait Write: Send {
    /// As [`Read::READ_IS_POLL`], for `write`, `flush` and `close_write`.
    const WRITE_IS_POLL: bool = false;

    /// Accepts a prefix of `buf`, and gives its length.
    fn write(&mut self, buf: &[u8]) -> impl Future<Output = Result<usize>> + Send;

    /// Delivers every byte that was accepted and is still held back.
    ///
    /// That does not make a file's bytes durable; [`sync_data`](super::File::sync_data) does.
    fn flush(&mut self) -> impl Future<Output = Result<()>> + Send;

    /// Flushes, and tells the peer that no more bytes will come. It is what `shutdown` is in `io`.
    ///
    /// By default it does nothing and fails with `Unsupported`, which says that this writer has no
    /// way to tell its peer. A file has no peer, so it implements this as a plain flush.
    fn close_write(&mut self) -> impl Future<Output = Result<()>> + Send {
        async {
            let fault = "this writer cannot end its stream: it does not implement `close_write`";
            Err(Error::new(ErrorKind::Unsupported, fault))
        }
    }

    /// Writes all of `buf`. Fails with `WriteZero` if the writer stops taking bytes.
    ///
    /// # Cancel safety
    ///
    /// Not safe: part of `buf` may have been written, and there is no telling how much.
    fn write_all(&mut self, buf: &[u8]) -> impl Future<Output = Result<()>> + Send {
        async move {
            let mut written = 0;
            while written < buf.len() {
                match unless_interrupted(self.write(&buf[written..]).await)? {
                    Some(0) => return Err(ErrorKind::WriteZero.into()),
                    count => written += count.unwrap_or(0),
                }
            }
            Ok(())
        }
    }
}

/// Where to seek to. It converts to and from [`io::SeekFrom`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SeekFrom {
    /// This many bytes after the start.
    Start(u64),
    /// This many bytes after the end.
    End(i64),
    /// This many bytes after the current position.
    Current(i64),
}

impl SeekFrom {
    /// The offset that this names in a stream of `len` bytes that stands at `position`.
    ///
    /// For those who implement [`Seek`]. Fails with `InvalidInput` if no `u64` can hold the offset.
    pub fn resolve(self, position: u64, len: u64) -> Result<u64> {
        let offset = match self {
            Self::Start(offset) => Some(offset),
            Self::End(distance) => len.checked_add_signed(distance),
            Self::Current(distance) => position.checked_add_signed(distance),
        };
        offset.ok_or_else(|| {
            Error::new(ErrorKind::InvalidInput, "the offset would be negative or too large")
        })
    }
}

macro_rules! convert_seek {
    ($from:ty => $to:ty) => {
        impl From<$from> for $to {
            fn from(position: $from) -> Self {
                type Source = $from;
                match position {
                    Source::Start(offset) => Self::Start(offset),
                    Source::End(distance) => Self::End(distance),
                    Source::Current(distance) => Self::Current(distance),
                }
            }
        }
    };
}

convert_seek!(SeekFrom => io::SeekFrom);
convert_seek!(io::SeekFrom => SeekFrom);

/// A stream with a position that can be moved. Implement [`seek`](Self::seek).
pub trait Seek: Send {
    /// Moves to `position`, and gives the new offset from the start.
    ///
    /// A position before the start fails with `InvalidInput`. One past the end is allowed, and a
    /// write there fills the gap with zeroes.
    fn seek(&mut self, position: SeekFrom) -> impl Future<Output = Result<u64>> + Send;

    /// Moves to the start, and gives that offset: zero.
    fn rewind(&mut self) -> impl Future<Output = Result<u64>> + Send {
        self.seek(SeekFrom::Start(0))
    }

    /// Gives the offset from the start.
    fn stream_position(&mut self) -> impl Future<Output = Result<u64>> + Send {
        self.seek(SeekFrom::Current(0))
    }
}

impl<T: Read + ?Sized> Read for &mut T {
    const READ_IS_POLL: bool = T::READ_IS_POLL;

    fn read(&mut self, buf: &mut [u8]) -> impl Future<Output = Result<usize>> + Send {
        T::read(self, buf)
    }
}

impl<T: Write + ?Sized> Write for &mut T {
    const WRITE_IS_POLL: bool = T::WRITE_IS_POLL;

    fn write(&mut self, buf: &[u8]) -> impl Future<Output = Result<usize>> + Send {
        T::write(self, buf)
    }

    fn flush(&mut self) -> impl Future<Output = Result<()>> + Send {
        T::flush(self)
    }

    fn close_write(&mut self) -> impl Future<Output = Result<()>> + Send {
        T::close_write(self)
    }
}

impl<T: Seek + ?Sized> Seek for &mut T {
    fn seek(&mut self, position: SeekFrom) -> impl Future<Output = Result<u64>> + Send {
        T::seek(self, position)
    }
}

impl Read for &[u8] {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize> {
        let (head, rest) = self.split_at(buf.len().min(self.len()));
        buf[..head.len()].copy_from_slice(head);
        *self = rest;
        Ok(head.len())
    }
}

impl Write for Vec<u8> {
    async fn write(&mut self, buf: &[u8]) -> Result<usize> {
        self.try_reserve(buf.len()).map_err(|_| ErrorKind::OutOfMemory)?;
        self.extend_from_slice(buf);
        Ok(buf.len())
    }

    async fn flush(&mut self) -> Result<()> {
        Ok(())
    }

    async fn close_write(&mut self) -> Result<()> {
        Ok(())
    }
}
