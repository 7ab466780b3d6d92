//! Awaitable seeks.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use super::operation::{Operation, Step, operation};
use crate::io::AsyncSeek;
use crate::sys::io::{self, SeekFrom};

/// The methods to await on any [`AsyncSeek`].
///
/// ```
/// use std::io::Cursor;
/// use tokaido::io::{AsyncReadExt, AsyncSeekExt, SeekFrom};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut letters = Cursor::new(b"abcdef");
/// assert_eq!(letters.seek(SeekFrom::End(-1)).await?, 5);
/// assert_eq!(letters.read_u8().await?, b'f');
/// # Ok(())
/// # }
/// ```
pub trait AsyncSeekExt: AsyncSeek {
    /// Waits for any operation under way, moves to `pos`, and gives the new offset from the start.
    ///
    /// # Cancel safety
    ///
    /// Not safe: the move may still happen. Seek again before you rely on the position.
    ///
    /// # Examples
    ///
    /// A position before the start is an error. One past the end is allowed in a file.
    ///
    /// ```
    /// use std::io::Cursor;
    /// use tokaido::io::{AsyncReadExt, AsyncSeekExt, SeekFrom};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut file = Cursor::new(b"0123456789");
    /// assert_eq!(file.seek(SeekFrom::Start(4)).await?, 4);
    /// assert_eq!(file.seek(SeekFrom::Current(-1)).await?, 3);
    /// assert_eq!(file.read_u8().await?, b'3');
    /// assert!(file.seek(SeekFrom::End(-11)).await.is_err());
    /// # Ok(())
    /// # }
    /// ```
    fn seek(&mut self, pos: SeekFrom) -> Operation<Seek<'_, Self>>
    where
        Self: Unpin,
    {
        operation(Seek { stream: self, target: Some(pos) })
    }

    /// [Seeks](Self::seek) to the start.
    ///
    /// # Examples
    ///
    /// A read goes on where the last write ended, so rewind to read back what you wrote:
    ///
    /// ```
    /// use std::io::Cursor;
    /// use tokaido::io::{AsyncReadExt, AsyncSeekExt, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut file = Cursor::new(Vec::new());
    /// file.write_u32(7).await?;
    /// file.rewind().await?;
    /// assert_eq!(file.read_u32().await?, 7);
    /// # Ok(())
    /// # }
    /// ```
    fn rewind(&mut self) -> Operation<Seek<'_, Self>>
    where
        Self: Unpin,
    {
        AsyncSeekExt::seek(self, SeekFrom::Start(0))
    }

    /// Gives the offset from the start, by a [seek](Self::seek) of no distance.
    ///
    /// # Examples
    ///
    /// ```
    /// use std::io::Cursor;
    /// use tokaido::io::{AsyncSeekExt, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut file = Cursor::new(Vec::new());
    /// file.write_all(b"header").await?;
    /// assert_eq!(file.stream_position().await?, 6);
    /// # Ok(())
    /// # }
    /// ```
    fn stream_position(&mut self) -> Operation<Seek<'_, Self>>
    where
        Self: Unpin,
    {
        AsyncSeekExt::seek(self, SeekFrom::Current(0))
    }
}

impl<S: AsyncSeek + ?Sized> AsyncSeekExt for S {}

/// Drives a seek to `target`, which becomes `None` once `stream` has been told of it.
pub(super) fn poll_seek<S: AsyncSeek + ?Sized>(
    mut stream: Pin<&mut S>,
    cx: &mut Context<'_>,
    target: &mut Option<SeekFrom>,
) -> Poll<io::Result<u64>> {
    if let Some(position) = *target {
        let idle = ready!(stream.as_mut().poll_complete(cx));
        *target = None;
        idle?;
        stream.as_mut().start_seek(position)?;
    }
    stream.poll_complete(cx)
}

#[derive(Debug)]
pub struct Seek<'a, S: ?Sized> {
    stream: &'a mut S,
    target: Option<SeekFrom>,
}

impl<S: AsyncSeek + Unpin + ?Sized> Step for Seek<'_, S> {
    type Output = u64;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
        poll_seek(Pin::new(&mut *self.stream), cx, &mut self.target)
    }
}
