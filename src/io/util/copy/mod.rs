//! Copying from one stream to another. One pump serves all four functions.

mod buffer;
mod burst;
mod pump;

use core::future::poll_fn;
use core::task::{Poll, ready};

use self::buffer::{OwnBuffer, ReadersBuffer};
use self::pump::Pump;
use crate::engine::coop::has_budget;
use crate::io::{AsyncBufRead, AsyncRead, AsyncWrite};
use crate::sys::io;

/// Writes the rest of `reader` to `writer`, and gives the number of bytes.
///
/// The writer is flushed at the end, and whenever the reader has to wait, so that a peer gets the
/// request that it is meant to answer. It is not shut down.
///
/// The bytes pass through a buffer of 8 KiB, so no write is longer than that. For another size, give
/// [`copy_buf`] a [`BufReader`](super::BufReader).
///
/// On Linux, a burst from one of this crate's TCP streams to another, or to a Unix stream, moves in
/// larger pieces, which takes much less CPU. An adapter such as [`split`](super::split()) hides the
/// stream inside it, so use a socket's own `split`.
///
/// # Cancel safety
///
/// Not safe: bytes that were read and not yet written are lost. That is 8 KiB at most, and an error
/// loses no more. [`copy_buf`] loses nothing.
///
/// ```
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut received = Vec::new();
/// assert_eq!(tokaido::io::copy(&mut &b"hello"[..], &mut received).await?, 5);
/// assert_eq!(received, b"hello");
/// # Ok(())
/// # }
/// ```
pub async fn copy<'a, R, W>(reader: &'a mut R, writer: &'a mut W) -> io::Result<u64>
where
    R: AsyncRead + Unpin + ?Sized,
    W: AsyncWrite + Unpin + ?Sized,
{
    let mut pump = Pump::new(OwnBuffer::usual());
    poll_fn(|cx| pump.poll(cx, reader, writer)).await
}

/// Like [`copy`], but writes straight from the reader's buffer.
///
/// # Cancel safety
///
/// No byte is lost, since only what has been written is consumed. The count is lost, and the writer
/// may need a flush.
///
/// # Examples
///
/// After a header has been read through a `BufReader`, copy from that reader. The stream inside it
/// no longer has the bytes that are buffered.
///
/// ```
/// use tokaido::io::{self, AsyncBufReadExt, BufReader};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let mut request = BufReader::new(&b"PUT notes\nhello"[..]);
/// request.read_line(&mut String::new()).await?;
///
/// let mut body = Vec::new();
/// io::copy_buf(&mut request, &mut body).await?;
/// assert_eq!(body, b"hello");
/// # Ok(())
/// # }
/// ```
pub async fn copy_buf<'a, R, W>(reader: &'a mut R, writer: &'a mut W) -> io::Result<u64>
where
    R: AsyncBufRead + Unpin + ?Sized,
    W: AsyncWrite + Unpin + ?Sized,
{
    let mut pump = Pump::new(ReadersBuffer);
    poll_fn(|cx| pump.poll(cx, reader, writer)).await
}

/// Copies from `a` to `b` and from `b` to `a` at once, and gives the two counts in that order.
///
/// When one stream ends, the other is shut down, and the opposite direction goes on until it ends
/// too. The first error in either direction stops both. Each direction moves its bytes as [`copy`]
/// does.
///
/// ```
/// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let (mut client, mut front) = io::duplex(64);
/// let (mut back, mut server) = io::duplex(64);
/// tokaido::spawn(async move { io::copy_bidirectional(&mut front, &mut back).await });
///
/// client.write_u8(1).await?;
/// server.write_u8(2).await?;
/// assert_eq!((server.read_u8().await?, client.read_u8().await?), (1, 2));
/// # Ok(())
/// # }
/// ```
///
/// # Cancel safety
///
/// Not safe: each direction loses what a cancelled [`copy`] does. With
/// [`copy_bidirectional_with_sizes`], that is never more than the size of its buffer.
pub async fn copy_bidirectional<A, B>(a: &mut A, b: &mut B) -> io::Result<(u64, u64)>
where
    A: AsyncRead + AsyncWrite + Unpin + ?Sized,
    B: AsyncRead + AsyncWrite + Unpin + ?Sized,
{
    both_ways(a, b, OwnBuffer::usual(), OwnBuffer::usual()).await
}

/// Like [`copy_bidirectional`], with buffers of the given sizes, through which every byte passes.
///
/// # Panics
///
/// If either size is zero.
pub async fn copy_bidirectional_with_sizes<A, B>(
    a: &mut A,
    b: &mut B,
    a_to_b_buf_size: usize,
    b_to_a_buf_size: usize,
) -> io::Result<(u64, u64)>
where
    A: AsyncRead + AsyncWrite + Unpin + ?Sized,
    B: AsyncRead + AsyncWrite + Unpin + ?Sized,
{
    for (name, size) in [("a_to_b", a_to_b_buf_size), ("b_to_a", b_to_a_buf_size)] {
        assert!(size != 0, "`{name}_buf_size` must be greater than 0");
    }
    both_ways(a, b, OwnBuffer::of_size(a_to_b_buf_size), OwnBuffer::of_size(b_to_a_buf_size)).await
}

fn both_ways<'a, A, B>(
    a: &'a mut A,
    b: &'a mut B,
    forth: OwnBuffer,
    back: OwnBuffer,
) -> impl Future<Output = io::Result<(u64, u64)>>
where
    A: AsyncRead + AsyncWrite + Unpin + ?Sized,
    B: AsyncRead + AsyncWrite + Unpin + ?Sized,
{
    let (mut forth, mut back) = (Pump::new(forth), Pump::new(back));
    let mut forth_leads = true;
    poll_fn(move |cx| {
        let (mut sent, mut received) = (Poll::Pending, Poll::Pending);
        for is_forth in [forth_leads, !forth_leads] {
            let had_budget = has_budget();
            if is_forth {
                sent = forth.poll_to_shutdown(cx, a, b)?;
            } else {
                received = back.poll_to_shutdown(cx, b, a)?;
            }
            // A direction that uses up the budget goes last next time, or it could starve the other.
            if had_budget && !has_budget() {
                forth_leads = !is_forth;
            }
        }
        Poll::Ready(Ok((ready!(sent), ready!(received))))
    })
}
