//! Awaitable reads.

use alloc::string::String;
use alloc::vec::Vec;
use core::mem;
use core::pin::Pin;
use core::task::{Context, Poll, ready};

use bytes::BufMut;

use super::operation::{Operation, Step, operation, retry};
use super::spare::{self, Exclusive, Growing};
use super::{Chain, Take, text};
use crate::io::{AsyncRead, ReadBuf};
use crate::sys::io;

macro_rules! number_methods {
    ($order:literal, $decode:ident: $($method:ident -> $number:ident),*) => {$(
        #[doc = concat!("Reads one `", stringify!($number), "`", $order, ".")]
        ///
        /// Fails with `UnexpectedEof` if the stream ends first. Buffer the reader if it is asked
        /// for many numbers.
        ///
        /// # Cancel safety
        ///
        /// Safe for a single byte. Of a longer number, the bytes read so far are lost.
        fn $method(&mut self) -> Operation<ReadNumber<'_, Self, $number, { size_of::<$number>() }>>
        where
            Self: Unpin,
        {
            let bytes = Default::default();
            operation(ReadNumber { reader: self, bytes, filled: 0, decode: $number::$decode })
        }
    )*};
}

/// The methods to await on any [`AsyncRead`].
///
/// ```
/// use tokaido::io::AsyncReadExt;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut frame: &[u8] = b"\0\x05hello, and more";
/// let length = frame.read_u16().await?;
/// let mut body = String::new();
/// frame.take(length.into()).read_to_string(&mut body).await?;
/// assert_eq!(body, "hello");
/// # Ok(())
/// # }
/// ```
pub trait AsyncReadExt: AsyncRead {
    /// Reads once into `buf`, and gives the number of bytes, which may be fewer than fit.
    ///
    /// Zero means that the stream has ended, or that `buf` is empty.
    ///
    /// # Cancel safety
    ///
    /// Safe: if it is dropped unfinished, nothing was read.
    fn read<'a>(&'a mut self, buf: &'a mut [u8]) -> Operation<Read<'a, Self>>
    where
        Self: Unpin,
    {
        operation(Read { reader: self, out: buf })
    }

    /// Reads once into the spare room of `buf`, advances it, and gives the number of bytes.
    ///
    /// Zero means that the stream has ended, or that `buf` is full.
    ///
    /// # Cancel safety
    ///
    /// Safe: if it is dropped unfinished, nothing was read.
    fn read_buf<'a, B>(&'a mut self, buf: &'a mut B) -> Operation<ReadChunk<'a, Self, B>>
    where
        Self: Unpin,
        B: BufMut + ?Sized,
    {
        operation(ReadChunk { reader: self, out: buf })
    }

    /// Fills all of `buf`, and gives its length. Fails with `UnexpectedEof` if the stream ends first.
    ///
    /// # Cancel safety
    ///
    /// Not safe: part of `buf` may have been filled, and there is no telling how much.
    fn read_exact<'a>(&'a mut self, buf: &'a mut [u8]) -> Operation<ReadExact<'a, Self>>
    where
        Self: Unpin,
    {
        operation(ReadExact { reader: self, out: ReadBuf::new(buf) })
    }

    /// Appends the rest of the stream to `buf`, and gives the number of bytes appended.
    ///
    /// After an error, `buf` has what was read before it.
    ///
    /// # Cancel safety
    ///
    /// No byte is lost: what was read is in `buf`, and another call goes on from there.
    fn read_to_end<'a>(&'a mut self, buf: &'a mut Vec<u8>) -> Operation<ReadToEnd<'a, Self>>
    where
        Self: Unpin,
    {
        operation(ReadToEnd { reader: self, out: Growing::new(buf), total: 0 })
    }

    /// Appends the rest of the stream to `dst`, and gives the number of bytes appended.
    ///
    /// Fails with `InvalidData` if they are not UTF-8. After any error, `dst` reads as it did.
    ///
    /// # Cancel safety
    ///
    /// Not safe: the bytes read so far are lost.
    fn read_to_string<'a>(&'a mut self, dst: &'a mut String) -> Operation<ReadToString<'a, Self>>
    where
        Self: Unpin,
    {
        operation(ReadToString { reader: self, bytes: Growing::new(text::scratch(dst)), out: dst })
    }

    number_methods!("", from_be_bytes: read_u8 -> u8, read_i8 -> i8);
    number_methods!(", most significant byte first", from_be_bytes:
        read_u16 -> u16, read_u32 -> u32, read_u64 -> u64, read_u128 -> u128,
        read_i16 -> i16, read_i32 -> i32, read_i64 -> i64, read_i128 -> i128,
        read_f32 -> f32, read_f64 -> f64);
    number_methods!(", least significant byte first", from_le_bytes:
        read_u16_le -> u16, read_u32_le -> u32, read_u64_le -> u64, read_u128_le -> u128,
        read_i16_le -> i16, read_i32_le -> i32, read_i64_le -> i64, read_i128_le -> i128,
        read_f32_le -> f32, read_f64_le -> f64);

    /// A reader of all of this stream, and then all of `next`.
    fn chain<R>(self, next: R) -> Chain<Self, R>
    where
        Self: Sized,
        R: AsyncRead,
    {
        Chain::new(self, next)
    }

    /// A reader that ends after at most `limit` bytes of this stream.
    fn take(self, limit: u64) -> Take<Self>
    where
        Self: Sized,
    {
        Take::new(self, limit)
    }
}

impl<R: AsyncRead + ?Sized> AsyncReadExt for R {}

#[derive(Debug)]
pub struct Read<'a, R: ?Sized> {
    reader: &'a mut R,
    out: &'a mut [u8],
}

impl<R: AsyncRead + Unpin + ?Sized> Step for Read<'_, R> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        let mut out = ReadBuf::new(self.out);
        Pin::new(&mut *self.reader).poll_read(cx, &mut out).map_ok(|()| out.filled().len())
    }
}

#[derive(Debug)]
pub struct ReadChunk<'a, R: ?Sized, B: ?Sized> {
    reader: &'a mut R,
    out: &'a mut B,
}

impl<R: AsyncRead + Unpin + ?Sized, B: BufMut + ?Sized> Step for ReadChunk<'_, R, B> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        if self.out.has_remaining_mut() {
            spare::read_into_chunk(Pin::new(&mut *self.reader), cx, self.out)
        } else {
            Poll::Ready(Ok(0))
        }
    }
}

/// Reads until `out` is full, and fails with `ended()` if the stream ends first.
fn poll_fill<R: AsyncRead + Unpin + ?Sized>(
    reader: &mut R,
    cx: &mut Context<'_>,
    out: &mut ReadBuf<'_>,
    ended: fn() -> io::Error,
) -> Poll<io::Result<()>> {
    while out.remaining() > 0 {
        let missing = out.remaining();
        ready!(retry(|| Pin::new(&mut *reader).poll_read(cx, out)))?;
        if out.remaining() == missing {
            return Poll::Ready(Err(ended()));
        }
    }
    Poll::Ready(Ok(()))
}

#[derive(Debug)]
pub struct ReadExact<'a, R: ?Sized> {
    reader: &'a mut R,
    out: ReadBuf<'a>,
}

impl<R: AsyncRead + Unpin + ?Sized> Step for ReadExact<'_, R> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        let ended = || io::Error::new(io::ErrorKind::UnexpectedEof, "early eof");
        poll_fill(self.reader, cx, &mut self.out, ended).map_ok(|()| self.out.capacity())
    }
}

#[derive(Debug)]
pub struct ReadNumber<'a, R: ?Sized, T, const SIZE: usize> {
    reader: &'a mut R,
    bytes: [u8; SIZE],
    filled: usize,
    decode: fn([u8; SIZE]) -> T,
}

impl<R: AsyncRead + Unpin + ?Sized, T, const SIZE: usize> Step for ReadNumber<'_, R, T, SIZE> {
    type Output = T;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<T>> {
        let mut rest = ReadBuf::new(&mut self.bytes[self.filled..]);
        let outcome = poll_fill(self.reader, cx, &mut rest, || io::ErrorKind::UnexpectedEof.into());
        self.filled += rest.filled().len();
        outcome.map_ok(|()| (self.decode)(self.bytes))
    }
}

/// Appends the rest of the stream to `out`, and adds its length to `total` as it goes.
fn poll_drain<R: AsyncRead + Unpin + ?Sized>(
    reader: &mut R,
    cx: &mut Context<'_>,
    out: &mut Growing<impl Exclusive>,
    total: &mut usize,
) -> Poll<io::Result<()>> {
    loop {
        match ready!(retry(|| out.poll_append(Pin::new(&mut *reader), cx)))? {
            0 => return Poll::Ready(Ok(())),
            count => *total += count,
        }
    }
}

#[derive(Debug)]
pub struct ReadToEnd<'a, R: ?Sized> {
    reader: &'a mut R,
    out: Growing<&'a mut Vec<u8>>,
    total: usize,
}

impl<R: AsyncRead + Unpin + ?Sized> Step for ReadToEnd<'_, R> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        poll_drain(self.reader, cx, &mut self.out, &mut self.total).map_ok(|()| self.total)
    }
}

#[derive(Debug)]
pub struct ReadToString<'a, R: ?Sized> {
    reader: &'a mut R,
    bytes: Growing<Vec<u8>>,
    out: &'a mut String,
}

impl<R: AsyncRead + Unpin + ?Sized> Step for ReadToString<'_, R> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        ready!(poll_drain(self.reader, cx, &mut self.bytes, &mut 0))?;
        Poll::Ready(text::append(self.out, mem::take(self.bytes.get_mut())))
    }
}
