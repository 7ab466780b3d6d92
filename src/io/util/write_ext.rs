//! Awaitable writes.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use bytes::Buf;

use super::operation::{Operation, Step, operation, write_some};
use crate::engine::chooser::Progress;
use crate::io::AsyncWrite;
use crate::sys::io::{self, IoSlice};

macro_rules! number_methods {
    ($order:literal, $encode:ident: $($method:ident($number:ident)),*) => {$(
        #[doc = concat!("Writes one `", stringify!($number), "`", $order, ".")]
        ///
        /// Fails as [`write_all`](Self::write_all) does. Buffer the writer if it is given many
        /// numbers.
        ///
        /// # Cancel safety
        ///
        /// Safe for a single byte. Of a longer number, a part may have been written.
        ///
        /// # Examples
        ///
        /// ```
        /// # use tokaido::io::AsyncWriteExt;
        /// # futures::executor::block_on(async {
        /// let mut stream = Vec::new();
        #[doc = concat!("stream.", stringify!($method), "(42_", stringify!($number), ").await?;")]
        #[doc = concat!("assert_eq!(stream, 42_", stringify!($number), ".", stringify!($encode), "());")]
        /// # std::io::Result::Ok(())
        /// # }).unwrap();
        /// ```
        fn $method(&mut self, n: $number) -> Operation<WriteAll<'_, Self, [u8; size_of::<$number>()]>>
        where
            Self: Unpin,
        {
            let progress = Progress::default();
            operation(WriteAll { writer: self, data: n.$encode(), written: 0, progress })
        }
    )*};
}

/// The methods to await on any [`AsyncWrite`].
///
/// ```
/// use tokaido::io::AsyncWriteExt;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut frame = Vec::new();
/// frame.write_u16(5).await?;
/// frame.write_all(b"hello").await?;
/// frame.flush().await?;
/// assert_eq!(frame, b"\0\x05hello");
/// # Ok(())
/// # }
/// ```
pub trait AsyncWriteExt: AsyncWrite {
    /// Writes once, and gives the number of bytes of `src` that were taken, which may not be all.
    ///
    /// # Cancel safety
    ///
    /// Safe: if it is dropped unfinished, nothing was written.
    ///
    /// # Examples
    ///
    /// Ignoring the count loses the rest of the bytes. Most code wants
    /// [`write_all`](Self::write_all).
    ///
    /// ```
    /// use tokaido::io::{self, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (mut client, _server) = io::duplex(4);
    /// assert_eq!(client.write(b"too long").await?, 4);
    /// # Ok(())
    /// # }
    /// ```
    fn write<'a>(&'a mut self, src: &'a [u8]) -> Operation<Write<'a, Self>>
    where
        Self: Unpin,
    {
        operation(Write { writer: self, data: src })
    }

    /// Like [`write`](Self::write), from several slices in turn.
    ///
    /// # Cancel safety
    ///
    /// Safe: if it is dropped unfinished, nothing was written.
    ///
    /// # Examples
    ///
    /// A write may stop in the middle of any slice, so loop:
    ///
    /// ```
    /// use tokaido::io::{AsyncWriteExt, IoSlice};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream = Vec::new();
    /// let mut parts = &mut [IoSlice::new(b"head "), IoSlice::new(b"body")][..];
    /// while !parts.is_empty() {
    ///     let count = stream.write_vectored(parts).await?;
    ///     assert_ne!(count, 0, "the stream takes no more");
    ///     IoSlice::advance_slices(&mut parts, count);
    /// }
    /// assert_eq!(stream, b"head body");
    /// # Ok(())
    /// # }
    /// ```
    fn write_vectored<'a, 'b>(
        &'a mut self,
        bufs: &'a [IoSlice<'b>],
    ) -> Operation<WriteVectored<'a, 'b, Self>>
    where
        Self: Unpin,
    {
        operation(WriteVectored { writer: self, slices: bufs })
    }

    /// Writes once from `src`, advances it past what was taken, and gives the number of bytes.
    ///
    /// # Cancel safety
    ///
    /// Safe: if it is dropped unfinished, nothing was written.
    ///
    /// # Examples
    ///
    /// ```
    /// use bytes::Bytes;
    /// use tokaido::io::{self, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (mut client, _server) = io::duplex(4);
    /// let mut queue = Bytes::from("abcdef");
    /// assert_eq!(client.write_buf(&mut queue).await?, 4);
    /// assert_eq!(queue, "ef");
    /// # Ok(())
    /// # }
    /// ```
    fn write_buf<'a, B>(&'a mut self, src: &'a mut B) -> Operation<WriteBuf<'a, Self, B>>
    where
        Self: Sized + Unpin,
        B: Buf,
    {
        operation(WriteBuf { writer: self, data: src })
    }

    /// Writes until `src` is used up. Fails as [`write_all`](Self::write_all) does.
    ///
    /// # Cancel safety
    ///
    /// Safe: `src` has advanced past exactly what was written, so another call goes on from there.
    ///
    /// # Examples
    ///
    /// Use this in place of `write_all` in a branch of `select!`, or under a timeout that you
    /// retry.
    ///
    /// ```
    /// use bytes::{Buf, Bytes};
    /// use tokaido::io::AsyncWriteExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream = Vec::new();
    /// let mut frame = Bytes::from("head ").chain(Bytes::from("body"));
    /// stream.write_all_buf(&mut frame).await?;
    /// assert_eq!((&stream[..], frame.remaining()), (&b"head body"[..], 0));
    /// # Ok(())
    /// # }
    /// ```
    fn write_all_buf<'a, B>(&'a mut self, src: &'a mut B) -> Operation<WriteAllBuf<'a, Self, B>>
    where
        Self: Sized + Unpin,
        B: Buf,
    {
        operation(WriteAllBuf(WriteBuf { writer: self, data: src }))
    }

    /// Writes all of `src`. Fails with `WriteZero` if the writer stops taking bytes.
    ///
    /// # Cancel safety
    ///
    /// Not safe: part of `src` may have been written, and there is no telling how much.
    ///
    /// # Examples
    ///
    /// It waits while the peer is not reading, so two sides that both write first can deadlock. It
    /// does not flush: call [`flush`](Self::flush) on a writer that has a buffer.
    ///
    /// ```
    /// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (mut client, mut server) = io::duplex(4);
    /// let mut received = [0; 11];
    /// tokaido::try_join!(client.write_all(b"hello world"), server.read_exact(&mut received))?;
    /// assert_eq!(&received, b"hello world");
    /// # Ok(())
    /// # }
    /// ```
    fn write_all<'a>(&'a mut self, src: &'a [u8]) -> Operation<WriteAll<'a, Self, &'a [u8]>>
    where
        Self: Unpin,
    {
        operation(WriteAll { writer: self, data: src, written: 0, progress: Progress::default() })
    }

    number_methods!("", to_be_bytes: write_u8(u8), write_i8(i8));
    number_methods!(", most significant byte first", to_be_bytes:
        write_u16(u16), write_u32(u32), write_u64(u64), write_u128(u128),
        write_i16(i16), write_i32(i32), write_i64(i64), write_i128(i128),
        write_f32(f32), write_f64(f64));
    number_methods!(", least significant byte first", to_le_bytes:
        write_u16_le(u16), write_u32_le(u32), write_u64_le(u64), write_u128_le(u128),
        write_i16_le(i16), write_i32_le(i32), write_i64_le(i64), write_i128_le(i128),
        write_f32_le(f32), write_f64_le(f64));

    /// Delivers every byte that the writer has accepted and still holds.
    ///
    /// # Cancel safety
    ///
    /// Safe: another call delivers what is left.
    ///
    /// # Examples
    ///
    /// Flush a request before you wait for its answer. A flush does not make a file durable;
    /// `sync_all` does.
    ///
    /// ```
    /// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt, BufWriter};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (client, mut server) = io::duplex(64);
    /// let mut client = BufWriter::new(client);
    /// client.write_u8(7).await?;
    /// client.flush().await?;
    /// assert_eq!(server.read_u8().await?, 7);
    /// # Ok(())
    /// # }
    /// ```
    fn flush(&mut self) -> Operation<Flush<'_, Self>>
    where
        Self: Unpin,
    {
        operation(Flush(self))
    }

    /// Flushes, and ends the stream so that the peer sees its end. Do not write afterwards.
    ///
    /// # Cancel safety
    ///
    /// Safe: another call does what is left.
    ///
    /// # Examples
    ///
    /// Only this direction ends. The answer can still be read:
    ///
    /// ```
    /// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (mut client, mut server) = io::duplex(64);
    /// client.shutdown().await?;
    /// assert_eq!(server.read(&mut [0; 8]).await?, 0);
    ///
    /// server.write_u8(1).await?;
    /// assert_eq!(client.read_u8().await?, 1);
    /// # Ok(())
    /// # }
    /// ```
    fn shutdown(&mut self) -> Operation<Shutdown<'_, Self>>
    where
        Self: Unpin,
    {
        operation(Shutdown(self))
    }
}

impl<W: AsyncWrite + ?Sized> AsyncWriteExt for W {}

#[derive(Debug)]
pub struct Write<'a, W: ?Sized> {
    writer: &'a mut W,
    data: &'a [u8],
}

impl<W: AsyncWrite + Unpin + ?Sized> Step for Write<'_, W> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.writer).poll_write(cx, self.data)
    }
}

#[derive(Debug)]
pub struct WriteVectored<'a, 'b, W: ?Sized> {
    writer: &'a mut W,
    slices: &'a [IoSlice<'b>],
}

impl<W: AsyncWrite + Unpin + ?Sized> Step for WriteVectored<'_, '_, W> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        Pin::new(&mut *self.writer).poll_write_vectored(cx, self.slices)
    }
}

#[derive(Debug)]
pub struct WriteAll<'a, W: ?Sized, D> {
    writer: &'a mut W,
    data: D,
    written: usize,
    progress: Progress,
}

impl<W: AsyncWrite + Unpin + ?Sized, D: AsRef<[u8]>> Step for WriteAll<'_, W, D> {
    type Output = ();

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while let rest @ [_, ..] = &self.data.as_ref()[self.written..] {
            let outcome = write_some(|| Pin::new(&mut *self.writer).poll_write(cx, rest));
            self.progress.note("`write_all`", self.written, outcome.is_pending());
            self.written += ready!(outcome)?;
        }
        Poll::Ready(Ok(()))
    }
}

#[derive(Debug)]
pub struct WriteBuf<'a, W, B> {
    writer: &'a mut W,
    data: &'a mut B,
}

impl<W: AsyncWrite + Unpin, B: Buf> Step for WriteBuf<'_, W, B> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        let writer = Pin::new(&mut *self.writer);
        let taken = if !self.data.has_remaining() {
            0
        } else if writer.is_write_vectored() {
            ready!(poll_write_chunks(writer, cx, self.data))?
        } else {
            ready!(writer.poll_write(cx, self.data.chunk()))?
        };
        self.data.advance(taken);
        Poll::Ready(Ok(taken))
    }
}

/// Offers `writer` as many chunks of `data` as `bytes` can list, which without std is one.
fn poll_write_chunks(
    writer: Pin<&mut impl AsyncWrite>,
    cx: &mut Context<'_>,
    data: &impl Buf,
) -> Poll<io::Result<usize>> {
    #[cfg(feature = "std")]
    {
        let mut chunks = [IoSlice::new(&[]); 64];
        let used = data.chunks_vectored(&mut chunks);
        writer.poll_write_vectored(cx, &chunks[..used])
    }
    #[cfg(not(feature = "std"))]
    writer.poll_write(cx, data.chunk())
}

#[derive(Debug)]
pub struct WriteAllBuf<'a, W, B>(WriteBuf<'a, W, B>);

impl<W: AsyncWrite + Unpin, B: Buf> Step for WriteAllBuf<'_, W, B> {
    type Output = ();

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while self.0.data.has_remaining() {
            ready!(write_some(|| self.0.step(cx)))?;
        }
        Poll::Ready(Ok(()))
    }
}

#[derive(Debug)]
pub struct Flush<'a, W: ?Sized>(&'a mut W);

impl<W: AsyncWrite + Unpin + ?Sized> Step for Flush<'_, W> {
    type Output = ();

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0).poll_flush(cx)
    }
}

#[derive(Debug)]
pub struct Shutdown<'a, W: ?Sized>(&'a mut W);

impl<W: AsyncWrite + Unpin + ?Sized> Step for Shutdown<'_, W> {
    type Output = ();

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut *self.0).poll_shutdown(cx)
    }
}
