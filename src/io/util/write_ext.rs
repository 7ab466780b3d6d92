//! Awaitable writes.

use core::pin::Pin;
use core::task::{Context, Poll, ready};

use bytes::Buf;

use super::operation::{Operation, Step, operation, write_some};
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
        fn $method(&mut self, n: $number) -> Operation<WriteAll<'_, Self, [u8; size_of::<$number>()]>>
        where
            Self: Unpin,
        {
            operation(WriteAll { writer: self, data: n.$encode(), written: 0 })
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
    fn write_all<'a>(&'a mut self, src: &'a [u8]) -> Operation<WriteAll<'a, Self, &'a [u8]>>
    where
        Self: Unpin,
    {
        operation(WriteAll { writer: self, data: src, written: 0 })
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
}

impl<W: AsyncWrite + Unpin + ?Sized, D: AsRef<[u8]>> Step for WriteAll<'_, W, D> {
    type Output = ();

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        while let rest @ [_, ..] = &self.data.as_ref()[self.written..] {
            self.written +=
                ready!(write_some(|| Pin::new(&mut *self.writer).poll_write(cx, rest)))?;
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
