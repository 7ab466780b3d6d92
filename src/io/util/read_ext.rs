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
use crate::engine::chooser::Progress;
use crate::io::{AsyncRead, ReadBuf};
use crate::sys::io;

macro_rules! number_methods {
    ($order:literal, $encode:literal, $decode:ident: $($method:ident -> $number:ident),*) => {$(
        #[doc = concat!("Reads one `", stringify!($number), "`", $order, ".")]
        ///
        /// Fails with `UnexpectedEof` if the stream ends first. Buffer the reader if it is asked
        /// for many numbers.
        ///
        /// # Cancel safety
        ///
        /// Safe for a single byte. Of a longer number, the bytes read so far are lost.
        ///
        /// # Examples
        ///
        /// ```
        /// # use tokaido::io::AsyncReadExt;
        /// # futures::executor::block_on(async {
        #[doc = concat!("let mut stream = &", stringify!($number), "::", $encode, "(42_", stringify!($number), ")[..];")]
        #[doc = concat!("assert_eq!(stream.", stringify!($method), "().await?, 42_", stringify!($number), ");")]
        /// # std::io::Result::Ok(())
        /// # }).unwrap();
        /// ```
        fn $method(&mut self) -> Operation<ReadNumber<'_, Self, $number, { size_of::<$number>() }>>
        where
            Self: Unpin,
        {
            let bytes = Default::default();
            let (decode, progress) = ($number::$decode, Progress::default());
            operation(ReadNumber { reader: self, bytes, filled: 0, decode, progress })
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
    ///
    /// # Examples
    ///
    /// Use only the first `count` bytes, and stop at zero. A read does not return one message: a
    /// peer's write may arrive in several reads, or together with the next. Note that
    /// `Vec::with_capacity` makes an empty `buf`; use `vec![0; size]`, or
    /// [`read_buf`](Self::read_buf).
    ///
    /// ```
    /// use tokaido::io::AsyncReadExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream: &[u8] = b"hello, world";
    /// let (mut chunk, mut received) = ([0; 5], Vec::new());
    /// loop {
    ///     let count = stream.read(&mut chunk).await?;
    ///     if count == 0 {
    ///         break;
    ///     }
    ///     received.extend_from_slice(&chunk[..count]);
    /// }
    /// assert_eq!(received, b"hello, world");
    /// # Ok(())
    /// # }
    /// ```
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
    ///
    /// # Examples
    ///
    /// This is the usual way to gather a frame. A `BytesMut` or a `Vec` grows when it is full, so
    /// limit its length yourself if you do not trust the peer.
    ///
    /// ```
    /// use bytes::BytesMut;
    /// use tokaido::io::AsyncReadExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream: &[u8] = b"PING\r\nPI";
    /// let mut buffer = BytesMut::with_capacity(64);
    /// while !buffer.contains(&b'\n') {
    ///     assert_ne!(stream.read_buf(&mut buffer).await?, 0, "the stream ended within a frame");
    /// }
    /// assert_eq!(buffer.split_to(6), "PING\r\n");
    /// assert_eq!(buffer, "PI");
    /// # Ok(())
    /// # }
    /// ```
    fn read_buf<'a, B>(&'a mut self, buf: &'a mut B) -> Operation<ReadChunk<'a, Self, B>>
    where
        Self: Unpin,
        B: BufMut + ?Sized,
    {
        operation(ReadChunk { reader: self, out: buf })
    }

    /// Fills all of `buf`, and gives its length. Fails with `UnexpectedEof` if the stream ends
    /// first.
    ///
    /// # Cancel safety
    ///
    /// Not safe: part of `buf` may have been filled, and there is no telling how much.
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::io::{AsyncReadExt, ErrorKind};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream: &[u8] = b"HEADtail";
    /// let mut header = [0; 4];
    /// stream.read_exact(&mut header).await?;
    /// assert_eq!(&header, b"HEAD");
    ///
    /// let too_much = stream.read_exact(&mut [0; 5]).await;
    /// assert_eq!(too_much.unwrap_err().kind(), ErrorKind::UnexpectedEof);
    /// # Ok(())
    /// # }
    /// ```
    fn read_exact<'a>(&'a mut self, buf: &'a mut [u8]) -> Operation<ReadExact<'a, Self>>
    where
        Self: Unpin,
    {
        operation(ReadExact { reader: self, out: ReadBuf::new(buf), progress: Progress::default() })
    }

    /// Appends the rest of the stream to `buf`, and gives the number of bytes appended.
    ///
    /// After an error, `buf` has what was read before it.
    ///
    /// # Cancel safety
    ///
    /// No byte is lost: what was read is in `buf`, and another call goes on from there.
    ///
    /// # Examples
    ///
    /// On a socket this waits until the peer shuts down or closes, and there is no limit on the
    /// length. Put [`take`](Self::take) before it if you do not trust the peer.
    ///
    /// ```
    /// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let (mut client, server) = io::duplex(64);
    /// client.write_all(b"request").await?;
    /// client.shutdown().await?;
    ///
    /// let mut request = Vec::new();
    /// server.take(1 << 20).read_to_end(&mut request).await?;
    /// assert_eq!(request, b"request");
    /// # Ok(())
    /// # }
    /// ```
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
    ///
    /// # Examples
    ///
    /// ```
    /// use tokaido::io::{AsyncReadExt, ErrorKind};
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut text = String::from("one ");
    /// assert_eq!((&b"two"[..]).read_to_string(&mut text).await?, 3);
    /// assert_eq!(text, "one two");
    ///
    /// let not_text = (&[0xFF][..]).read_to_string(&mut text).await;
    /// assert_eq!(not_text.unwrap_err().kind(), ErrorKind::InvalidData);
    /// # Ok(())
    /// # }
    /// ```
    fn read_to_string<'a>(&'a mut self, dst: &'a mut String) -> Operation<ReadToString<'a, Self>>
    where
        Self: Unpin,
    {
        operation(ReadToString { reader: self, bytes: Growing::new(text::scratch(dst)), out: dst })
    }

    number_methods!("", "to_be_bytes", from_be_bytes: read_u8 -> u8, read_i8 -> i8);
    number_methods!(", most significant byte first", "to_be_bytes", from_be_bytes:
        read_u16 -> u16, read_u32 -> u32, read_u64 -> u64, read_u128 -> u128,
        read_i16 -> i16, read_i32 -> i32, read_i64 -> i64, read_i128 -> i128,
        read_f32 -> f32, read_f64 -> f64);
    number_methods!(", least significant byte first", "to_le_bytes", from_le_bytes:
        read_u16_le -> u16, read_u32_le -> u32, read_u64_le -> u64, read_u128_le -> u128,
        read_i16_le -> i16, read_i32_le -> i32, read_i64_le -> i64, read_i128_le -> i128,
        read_f32_le -> f32, read_f64_le -> f64);

    /// A reader of all of this stream, and then all of `next`.
    ///
    /// # Examples
    ///
    /// Put back the bytes that you read to recognise a protocol:
    ///
    /// ```
    /// use tokaido::io::AsyncReadExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream: &[u8] = b"GET /";
    /// let mut peeked = [0; 3];
    /// stream.read_exact(&mut peeked).await?;
    ///
    /// let mut whole = String::new();
    /// (&peeked[..]).chain(stream).read_to_string(&mut whole).await?;
    /// assert_eq!(whole, "GET /");
    /// # Ok(())
    /// # }
    /// ```
    fn chain<R>(self, next: R) -> Chain<Self, R>
    where
        Self: Sized,
        R: AsyncRead,
    {
        Chain::new(self, next)
    }

    /// A reader that ends after at most `limit` bytes of this stream.
    ///
    /// # Examples
    ///
    /// Call it on `&mut stream` to keep the stream. A stream that ends before the limit is no
    /// error, so check the length if you need all of it.
    ///
    /// ```
    /// use tokaido::io::AsyncReadExt;
    ///
    /// # #[tokaido::main(flavor = "current_thread")]
    /// # async fn main() -> std::io::Result<()> {
    /// let mut stream: &[u8] = b"bodynext";
    /// let mut body = String::new();
    /// (&mut stream).take(4).read_to_string(&mut body).await?;
    /// assert_eq!((body.as_str(), stream), ("body", &b"next"[..]));
    /// # Ok(())
    /// # }
    /// ```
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
    progress: Progress,
}

impl<R: AsyncRead + Unpin + ?Sized> Step for ReadExact<'_, R> {
    type Output = usize;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<usize>> {
        let ended = || io::Error::new(io::ErrorKind::UnexpectedEof, "early eof");
        let outcome = poll_fill(self.reader, cx, &mut self.out, ended);
        self.progress.note("`read_exact`", self.out.filled().len(), outcome.is_pending());
        outcome.map_ok(|()| self.out.capacity())
    }
}

#[derive(Debug)]
pub struct ReadNumber<'a, R: ?Sized, T, const SIZE: usize> {
    reader: &'a mut R,
    bytes: [u8; SIZE],
    filled: usize,
    decode: fn([u8; SIZE]) -> T,
    progress: Progress,
}

impl<R: AsyncRead + Unpin + ?Sized, T, const SIZE: usize> Step for ReadNumber<'_, R, T, SIZE> {
    type Output = T;

    fn step(&mut self, cx: &mut Context<'_>) -> Poll<io::Result<T>> {
        let mut rest = ReadBuf::new(&mut self.bytes[self.filled..]);
        let outcome = poll_fill(self.reader, cx, &mut rest, || io::ErrorKind::UnexpectedEof.into());
        self.filled += rest.filled().len();
        self.progress.note("read of a number", self.filled, outcome.is_pending());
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
