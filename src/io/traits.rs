//! The four I/O traits, and their forwarding through pointers.

use alloc::boxed::Box;
use core::ops::DerefMut;
use core::pin::Pin;
use core::task::{Context, Poll};

use super::ReadBuf;
use super::delegate::delegate;
use super::endpoint::Endpoint;
use crate::sys::io::{self, IoSlice, SeekFrom};

/// A source of bytes that never blocks its thread.
///
/// Implement this trait, and call the methods of `AsyncReadExt`.
///
/// ```
/// use std::pin::Pin;
/// use std::task::{Context, Poll};
/// use tokaido::io::{self, AsyncRead, ReadBuf};
///
/// /// Counts upwards without end.
/// struct Counter(u8);
///
/// impl AsyncRead for Counter {
///     fn poll_read(
///         mut self: Pin<&mut Self>,
///         _: &mut Context<'_>,
///         out: &mut ReadBuf<'_>,
///     ) -> Poll<io::Result<()>> {
///         while out.remaining() > 0 {
///             out.put_slice(&[self.0]);
///             self.0 = self.0.wrapping_add(1);
///         }
///         Poll::Ready(Ok(()))
///     }
/// }
/// ```
pub trait AsyncRead {
    /// Appends the bytes that are available to `buf`.
    ///
    /// Success with nothing appended means that the stream has ended, or that `buf` had no room.
    /// `Pending` appends nothing, and wakes the task once another try is worthwhile.
    fn poll_read(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>>;

    /// Tells `copy` what is behind this stream. Only this crate can implement it.
    #[doc(hidden)]
    fn __read_endpoint(self: Pin<&mut Self>) -> Option<Endpoint<'_>> {
        None
    }
}

/// A destination for bytes that never blocks its thread.
///
/// Implement this trait, and call the methods of `AsyncWriteExt`. A method that returns `Pending`
/// wakes the task once another try is worthwhile.
///
/// ```
/// use std::pin::Pin;
/// use std::task::{Context, Poll};
/// use tokaido::io::{self, AsyncWrite, AsyncWriteExt};
///
/// /// Counts the bytes, and keeps none.
/// struct Tally(usize);
///
/// impl AsyncWrite for Tally {
///     fn poll_write(
///         mut self: Pin<&mut Self>,
///         _: &mut Context<'_>,
///         buf: &[u8],
///     ) -> Poll<io::Result<usize>> {
///         self.0 += buf.len();
///         Poll::Ready(Ok(buf.len()))
///     }
///
///     fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
///         Poll::Ready(Ok(()))
///     }
///
///     fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
///         self.poll_flush(cx)
///     }
/// }
///
/// let mut tally = Tally(0);
/// futures::executor::block_on(tally.write_u32(7))?;
/// assert_eq!(tally.0, 4);
/// # io::Result::Ok(())
/// ```
pub trait AsyncWrite {
    /// Accepts a prefix of `buf`, and returns its length.
    ///
    /// Zero, for a `buf` that is not empty, means that the writer is unlikely ever to take more.
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>>;

    /// Delivers every byte that was accepted and is still held back.
    fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>>;

    /// Flushes, and then ends the stream in the way of its protocol, so that the peer sees the end.
    ///
    /// An adapter shuts down what it wraps as well. Do not write afterwards.
    fn poll_shutdown(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>>;

    /// Accepts a prefix of the concatenation of `bufs`, and returns its length.
    ///
    /// By default this offers the first slice that is not empty to
    /// [`poll_write`](Self::poll_write).
    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.poll_write(cx, first_with_bytes(bufs))
    }

    /// Whether [`poll_write_vectored`](Self::poll_write_vectored) takes several slices at once.
    ///
    /// If it does not, which is the default, joining small slices first is usually faster.
    fn is_write_vectored(&self) -> bool {
        false
    }

    /// Tells `copy` what is behind this stream. Only this crate can implement it.
    #[doc(hidden)]
    fn __write_endpoint(self: Pin<&mut Self>) -> Option<Endpoint<'_>> {
        None
    }
}

/// A reader that lends out a buffer of its own, so that a caller can look before it takes.
///
/// # Examples
///
/// Sockets and files do not implement it: wrap them in a `BufReader`. Ask for it in a function that
/// reads lines or looks ahead, and call the methods of `AsyncBufReadExt`.
///
/// ```
/// use tokaido::io::{self, AsyncBufRead, AsyncBufReadExt, BufReader};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// async fn is_at_end(reader: &mut (impl AsyncBufRead + Unpin)) -> io::Result<bool> {
///     Ok(reader.fill_buf().await?.is_empty())
/// }
///
/// assert!(!is_at_end(&mut BufReader::new(io::repeat(0))).await?);
/// assert!(is_at_end(&mut io::empty()).await?);
/// # Ok(())
/// # }
/// ```
pub trait AsyncBufRead: AsyncRead {
    /// Returns the buffered bytes, and reads more first if there are none.
    ///
    /// An empty slice is the end of the stream. The same bytes come back until they are
    /// [consumed](Self::consume).
    fn poll_fill_buf(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<&[u8]>>;

    /// Discards the first `amt` buffered bytes, which must be no more than were lent out.
    fn consume(self: Pin<&mut Self>, amt: usize);
}

/// A stream with a position that can be moved. A seek has two steps: start it, then poll it.
///
/// # Examples
///
/// `AsyncSeekExt::seek` takes both steps for you.
///
/// ```
/// use std::io::Cursor;
/// use tokaido::io::{self, AsyncSeek, AsyncSeekExt, SeekFrom};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// async fn length(stream: &mut (impl AsyncSeek + Unpin)) -> io::Result<u64> {
///     stream.seek(SeekFrom::End(0)).await
/// }
///
/// assert_eq!(length(&mut Cursor::new([0; 12])).await?, 12);
/// # Ok(())
/// # }
/// ```
pub trait AsyncSeek {
    /// Begins a move to `position`.
    ///
    /// This may fail while another operation is under way. To rule that out, drive
    /// [`poll_complete`](Self::poll_complete) to its end first.
    fn start_seek(self: Pin<&mut Self>, position: SeekFrom) -> io::Result<()>;

    /// Waits for the seek that was started, and returns the new offset from the start.
    ///
    /// With no seek under way, it waits until one could start; the offset is then unspecified.
    fn poll_complete(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>>;
}

/// What a writer without vectored writes takes from `slices`.
pub(super) fn first_with_bytes<'a>(slices: &'a [IoSlice<'_>]) -> &'a [u8] {
    slices.iter().map(|slice| &**slice).find(|slice| !slice.is_empty()).unwrap_or_default()
}

/// Implements the four traits for a pointer. `$project` turns the pinned pointer into its pinned
/// target, and `$target` is the type that must have the trait.
macro_rules! forward {
    ([$($generics:tt)*] $pointer:ty => $target:ty, |$this:ident| $project:expr) => {
        impl<$($generics)*> AsyncRead for $pointer where $target: AsyncRead {
            delegate!(AsyncRead, |$this| $project);
        }

        impl<$($generics)*> AsyncBufRead for $pointer where $target: AsyncBufRead {
            delegate!(AsyncBufRead, |$this| $project);
        }

        impl<$($generics)*> AsyncWrite for $pointer where $target: AsyncWrite {
            delegate!(AsyncWrite, |$this| $project, vectored: <$target>::is_write_vectored($this));
        }

        impl<$($generics)*> AsyncSeek for $pointer where $target: AsyncSeek {
            delegate!(AsyncSeek, |$this| $project);
        }
    };
}

forward!([T: ?Sized + Unpin] &mut T => T, |self| Pin::new(&mut **self.get_mut()));
forward!([T: ?Sized + Unpin] Box<T> => T, |self| Pin::new(&mut **self.get_mut()));
forward!([P: DerefMut] Pin<P> => P::Target, |self| self.as_deref_mut());
