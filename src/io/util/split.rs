//! One stream as a reader and a writer.

use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll};

use super::share::Share;
use crate::io::{self, AsyncRead, AsyncWrite, IoSlice, ReadBuf};

/// Parts a stream into a reader and a writer, which different tasks can own.
///
/// The halves take turns under a lock, held for one poll at a time. Sockets have `split` methods of
/// their own, which need none. The stream is dropped with the second half. So dropping the writer
/// does not end the stream: call `shutdown` on it, or the peer waits for more.
///
/// ```
/// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> io::Result<()> {
/// let (mut client, server) = io::duplex(64);
/// let (mut requests, mut answers) = io::split(server);
/// tokaido::spawn(async move { io::copy(&mut requests, &mut answers).await });
///
/// client.write_u32(7).await?;
/// assert_eq!(client.read_u32().await?, 7);
/// # Ok(())
/// # }
/// ```
pub fn split<T: AsyncRead + AsyncWrite>(stream: T) -> (ReadHalf<T>, WriteHalf<T>) {
    let vectored = stream.is_write_vectored();
    let (reader, writer) = Share::pair(stream);
    (ReadHalf { stream: reader }, WriteHalf { stream: writer, vectored })
}

/// The reading half of a stream, from [`split`].
pub struct ReadHalf<T> {
    stream: Share<T>,
}

/// The writing half of a stream, from [`split`].
pub struct WriteHalf<T> {
    stream: Share<T>,
    vectored: bool,
}

impl<T> ReadHalf<T> {
    /// Whether `other` came from the same call of [`split`].
    pub fn is_pair_of(&self, other: &WriteHalf<T>) -> bool {
        self.stream.is_pair_of(&other.stream)
    }

    /// Puts the halves together, and returns the stream.
    ///
    /// The stream has been pinned, so only one that is `Unpin` can be moved out:
    ///
    /// ```compile_fail,E0277
    /// use tokaido::io::{ReadHalf, WriteHalf};
    ///
    /// fn reunite<T>(reader: ReadHalf<T>, writer: WriteHalf<T>) -> T {
    ///     reader.unsplit(writer)
    /// }
    /// ```
    ///
    /// # Panics
    ///
    /// If the halves are not [a pair](Self::is_pair_of).
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (client, mut server) = io::duplex(64);
    /// let (reader, writer) = io::split(client);
    /// reader.unsplit(writer).write_u8(1).await?;
    /// assert_eq!(server.read_u8().await?, 1);
    /// # Ok(())
    /// # }
    /// ```
    #[track_caller]
    pub fn unsplit(self, wr: WriteHalf<T>) -> T
    where
        T: Unpin,
    {
        assert!(self.is_pair_of(&wr), "Unrelated `split::Write` passed to `split::Read::unsplit`.");
        drop(wr);
        *Pin::into_inner(self.stream.into_stream())
    }
}

impl<T> WriteHalf<T> {
    /// Whether `other` came from the same call of [`split`].
    pub fn is_pair_of(&self, other: &ReadHalf<T>) -> bool {
        other.is_pair_of(self)
    }
}

impl<T: AsyncRead> AsyncRead for ReadHalf<T> {
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.get_mut().stream.poll(cx, |stream, cx| stream.poll_read(cx, buf))
    }
}

impl<T: AsyncWrite> AsyncWrite for WriteHalf<T> {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.get_mut().stream.poll(cx, |stream, cx| stream.poll_write(cx, buf))
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.get_mut().stream.poll(cx, |stream, cx| stream.poll_write_vectored(cx, bufs))
    }

    fn is_write_vectored(&self) -> bool {
        self.vectored
    }

    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.get_mut().stream.poll(cx, T::poll_flush)
    }

    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.get_mut().stream.poll(cx, T::poll_shutdown)
    }
}

impl<T: fmt::Debug> fmt::Debug for ReadHalf<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("split::ReadHalf")
    }
}

impl<T: fmt::Debug> fmt::Debug for WriteHalf<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("split::WriteHalf")
    }
}
