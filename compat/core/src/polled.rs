//! From the traits whose calls are futures to tokio's, whose calls are polls.

use alloc::boxed::Box;
use core::fmt;
use core::future::poll_fn;
use core::pin::{Pin, pin};
use core::task::{Context, Poll, ready};

use embedded_io_async as embedded;
use tokaido::io::{self, AsyncRead, AsyncSeek, AsyncWrite, ErrorKind, ReadBuf, SeekFrom};
use tokaido::portable;

use crate::embedded::{embedded_position, io_error};
use crate::signals::Role;
use crate::turns::{Ended, Interrupt, Operation, Turns};
use crate::{EmbeddedError, FromTokio};

/// Gives a stream of `embedded-io-async` the traits of tokio, and with that feature of futures-io.
///
/// The stream may borrow, and neither it nor its futures need be `Send`. So this is not `Send`: use
/// it in `block_on` or in a task from `spawn_local`.
///
/// A call on the stream borrows its bytes until it ends, and a poll only until it returns. So this
/// copies through a buffer. A write is accepted before it is done, and moves on only while the
/// adapter is polled, so **flush after you write**. A failure is reported by the next call. The
/// crate's documentation says how [reads and writes take turns](crate#reading-and-writing-at-once).
///
/// ```
/// use tokaido::io::AsyncWriteExt;
/// use tokaido_compat_core::FromEmbedded;
///
/// # futures::executor::block_on(async {
/// let mut frame = [0; 4];
/// let mut writer = FromEmbedded::new(&mut frame[..]);
/// writer.write_u32(0x0102_0304).await?;
/// writer.flush().await?;
/// drop(writer);
/// assert_eq!(frame, [1, 2, 3, 4]);
/// # tokaido::io::Result::Ok(())
/// # }).unwrap();
/// ```
pub struct FromEmbedded<'a, T> {
    turns: Turns<T, dyn Future<Output = Ended<T>> + 'a>,
    /// The seek that `start_seek` has asked for.
    seek: Option<SeekFrom>,
}

/// Gives a portable file or stream the traits of tokio and of `embedded-io-async`, and with that
/// feature of futures-io.
///
/// A portable call borrows its bytes until it ends, and a poll only until it returns. So this
/// copies through a buffer. A write is accepted before it is done, and moves on only while the
/// adapter is polled, so **flush after you write**. A failure is reported by the next call. The
/// crate's documentation says how [reads and writes take turns](crate#reading-and-writing-at-once).
///
/// A cancelled read goes on, and its bytes go to the next read. In a file it moves the position, so
/// seek before you write. Once the adapter has been asked to seek, it knows that it holds a file, and
/// a write that would land after such bytes fails with `InvalidInput`.
///
/// `shutdown` and `close` call the stream's [`close_write`](portable::Write::close_write). See
/// [Ending a stream](crate#ending-a-stream) for one that has none.
///
/// ```
/// use tokaido::portable::{FileSystem, MemoryFileSystem};
/// use tokaido_compat_core::FromPortable;
///
/// # futures::executor::block_on(async {
/// let files = MemoryFileSystem::new();
/// let mut file = FromPortable::new(files.create("greeting").await?);
/// tokaido::io::copy(&mut &b"hello"[..], &mut file).await?;
/// assert_eq!(files.read("greeting").await?, b"hello");
/// # tokaido::io::Result::Ok(())
/// # }).unwrap();
/// ```
pub struct FromPortable<T> {
    turns: Turns<T, dyn Future<Output = Ended<T>> + Send>,
    /// The seek that `start_seek` has asked for.
    seek: Option<SeekFrom>,
}

/// A [`Start`](crate::turns::Start) for a call that evaluates `$body`, which may await and use `?`.
macro_rules! call {
    (|$loan:ident| $body:expr) => {
        |mut $loan| {
            Box::pin(async move {
                let signals = $loan.signals.clone();
                let outcome = signals.interruptible(async { io::Result::Ok($body) }).await;
                ($loan, outcome)
            })
        }
    };
}

/// The methods that both adapters have. Only the types in them differ.
macro_rules! adapter {
    ($name:ident<$($life:lifetime,)? T>: $family:ident + $outlives:lifetime,
        error: $error:expr, position: $position:expr, close: $close:expr) => {
        // The stream is only ever pinned inside a call's box.
        impl<$($life,)? T> Unpin for $name<$($life,)? T> {}

        impl<$($life,)? T> $name<$($life,)? T> {
            /// Wraps `inner`.
            pub const fn new(inner: T) -> Self {
                Self { turns: Turns::new(inner), seek: None }
            }

            /// Lets a write interrupt a read that is waiting. The read's future is dropped, and
            /// the read is made again afterwards.
            ///
            /// The stream's `read` has to be cancel safe, as that of a socket or of a buffered
            /// serial port is. Otherwise it loses bytes.
            #[must_use]
            pub fn interrupt_reads(mut self) -> Self {
                self.turns.interrupt = Interrupt::Reads;
                self
            }

            /// Declares that the stream's two directions are independent, as a socket's are. A
            /// write then interrupts a read that is waiting, and a read a write that the peer is
            /// not taking.
            ///
            /// The stream's `read`, `write` and `flush` have to be cancel safe. Never use this for
            /// a file.
            #[must_use]
            pub fn duplex(mut self) -> Self {
                self.turns.interrupt = Interrupt::ReadsAndWrites;
                self
            }

            /// Has `shutdown` call `end` between two flushes, to tell the peer that no more is
            /// coming. For a socket that may be its `close`. For a file, which has no peer, pass
            /// `|_| {}`.
            ///
            /// It is called again if the shutdown is interrupted or repeated.
            #[must_use]
            pub fn on_shutdown(mut self, end: fn(&mut T)) -> Self {
                self.turns.on_shutdown = Some(end);
                self
            }

            /// Waits for the write under way, if any, and returns the stream or that write's error.
            /// A read under way is given up.
            pub async fn into_inner(mut self) -> io::Result<T> {
                poll_fn(|cx| self.turns.poll_take(cx)).await
            }
        }

        impl<$($life,)? T: $family::Read + $outlives> $name<$($life,)? T> {
            fn read_in_turn(&mut self, cx: &Context<'_>, out: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
                self.turns.poll_read(cx, out, call!(|loan| {
                    loan.stream.read(&mut loan.bytes).await.map_err($error)? as u64
                }))
            }
        }

        impl<$($life,)? T: $family::Write + $outlives> $name<$($life,)? T> {
            fn write_in_turn(&mut self, cx: &Context<'_>, data: &[u8]) -> Poll<io::Result<usize>> {
                // The buffer always holds just what is left, so the call can be made again.
                self.turns.poll_write(cx, data, call!(|loan| {
                    while !loan.bytes.is_empty() {
                        match loan.stream.write(&loan.bytes).await.map_err($error) {
                            Ok(0) => return Err(ErrorKind::WriteZero.into()),
                            Err(error) if error.kind() == ErrorKind::Interrupted => {}
                            count => drop(loan.bytes.drain(..count?)),
                        }
                    }
                    0
                }))
            }

            fn flush_in_turn(&mut self, cx: &Context<'_>) -> Poll<io::Result<()>> {
                let flushed = self.turns.poll_operation(cx, Operation::Flush, call!(|loan| {
                    loan.stream.flush().await.map_err($error)?;
                    0
                }));
                flushed.map_ok(drop)
            }

            fn shutdown_in_turn(&mut self, cx: &Context<'_>) -> Poll<io::Result<()>> {
                let ended = self.turns.poll_operation(cx, Operation::Shutdown, call!(|loan| {
                    if let Some(end) = loan.on_shutdown {
                        loan.stream.flush().await.map_err($error)?;
                        end(&mut loan.stream);
                        loan.stream.flush().await.map_err($error)?;
                    } else {
                        $close(&mut loan.stream).await?;
                    }
                    0
                }));
                ended.map_ok(drop)
            }
        }

        impl<$($life,)? T: $family::Seek + $outlives> $name<$($life,)? T> {
            fn seek_in_turn(&mut self, cx: &Context<'_>, to: SeekFrom) -> Poll<io::Result<u64>> {
                self.turns.poll_operation(cx, Operation::Seek(to), call!(|loan| {
                    loan.stream.seek($position(loan.target)).await.map_err($error)?
                }))
            }
        }

        impl<$($life,)? T: $family::Seek + $outlives> AsyncSeek for $name<$($life,)? T> {
            fn start_seek(mut self: Pin<&mut Self>, position: SeekFrom) -> io::Result<()> {
                self.seek = Some(position);
                Ok(())
            }

            fn poll_complete(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<u64>> {
                // With no seek under way, the offset is unspecified.
                let Some(position) = self.seek else { return Poll::Ready(Ok(0)) };
                let offset = ready!(self.seek_in_turn(cx, position));
                self.seek = None;
                Poll::Ready(offset)
            }
        }

        #[cfg(feature = "futures-io")]
        impl<$($life,)? T: $family::Read + $outlives> futures_io::AsyncRead for $name<$($life,)? T> {
            fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &mut [u8]) -> Poll<io::Result<usize>> {
                let mut out = ReadBuf::new(buf);
                AsyncRead::poll_read(self, cx, &mut out).map_ok(|()| out.filled().len())
            }
        }

        #[cfg(feature = "futures-io")]
        impl<$($life,)? T: $family::Write + $outlives> futures_io::AsyncWrite for $name<$($life,)? T> {
            fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
                AsyncWrite::poll_write(self, cx, buf)
            }

            fn poll_flush(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
                AsyncWrite::poll_flush(self, cx)
            }

            fn poll_close(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
                AsyncWrite::poll_shutdown(self, cx)
            }
        }

        #[cfg(feature = "futures-io")]
        impl<$($life,)? T: $family::Seek + $outlives> futures_io::AsyncSeek for $name<$($life,)? T> {
            fn poll_seek(mut self: Pin<&mut Self>, cx: &mut Context<'_>, pos: SeekFrom) -> Poll<io::Result<u64>> {
                self.seek_in_turn(cx, pos)
            }
        }

        impl<$($life,)? T> fmt::Debug for $name<$($life,)? T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("busy", &self.turns.is_busy()).finish()
            }
        }
    };
}

adapter!(FromEmbedded<'a, T>: embedded + 'a,
    error: io_error, position: embedded_position, close: refuse_to_close);
adapter!(FromPortable<T>: portable + 'static,
    error: io::Error::from, position: portable::SeekFrom::from, close: close_or_refuse);

/// Ends the stream. One that cannot be ended is flushed before its refusal is passed on.
async fn close_or_refuse(stream: &mut impl portable::Write) -> portable::Result<()> {
    let closed = stream.close_write().await;
    if closed.as_ref().is_err_and(|error| error.kind() == portable::ErrorKind::Unsupported) {
        stream.flush().await?;
    }
    closed
}

async fn refuse_to_close(stream: &mut impl embedded::Write) -> io::Result<()> {
    stream.flush().await.map_err(io_error)?;
    let message = "embedded-io-async cannot end a stream: say how with `FromEmbedded::on_shutdown`";
    Err(io::Error::new(ErrorKind::Unsupported, message))
}

impl<'a, T: embedded::Read + 'a> AsyncRead for FromEmbedded<'a, T> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.seek = None;
        self.read_in_turn(cx, buf)
    }
}

impl<'a, T: embedded::Write + 'a> AsyncWrite for FromEmbedded<'a, T> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.seek = None;
        self.write_in_turn(cx, buf)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.flush_in_turn(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.shutdown_in_turn(cx)
    }
}

/// Polls a call that keeps no state between its polls, and drops it.
fn poll_once<T>(
    cx: &mut Context<'_>,
    call: impl Future<Output = portable::Result<T>>,
) -> Poll<io::Result<T>> {
    pin!(call).poll(cx).map_err(io::Error::from)
}

impl<T: portable::Read + 'static> AsyncRead for FromPortable<T> {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.seek = None;
        if !T::READ_IS_POLL {
            return self.read_in_turn(cx, buf);
        }
        let stream = ready!(self.turns.poll_stream(cx, Role::Reader))?;
        poll_once(cx, stream.read(buf.initialize_unfilled())).map_ok(|count| buf.advance(count))
    }
}

impl<T: portable::Write + 'static> AsyncWrite for FromPortable<T> {
    fn poll_write(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buf: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.seek = None;
        if !T::WRITE_IS_POLL {
            return self.write_in_turn(cx, buf);
        }
        let stream = ready!(self.turns.poll_stream(cx, Role::Writer))?;
        poll_once(cx, stream.write(buf))
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !T::WRITE_IS_POLL {
            return self.flush_in_turn(cx);
        }
        let stream = ready!(self.turns.poll_stream(cx, Role::Writer))?;
        poll_once(cx, stream.flush())
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        if !T::WRITE_IS_POLL || self.turns.on_shutdown.is_some() {
            return self.shutdown_in_turn(cx);
        }
        let stream = ready!(self.turns.poll_stream(cx, Role::Writer))?;
        poll_once(cx, stream.close_write())
    }
}

impl<T> embedded::ErrorType for FromPortable<T> {
    type Error = EmbeddedError;
}

impl<T: portable::Read + 'static> embedded::Read for FromPortable<T> {
    async fn read(&mut self, buf: &mut [u8]) -> Result<usize, EmbeddedError> {
        embedded::Read::read(&mut FromTokio::new(self), buf).await
    }
}

impl<T: portable::Write + 'static> embedded::Write for FromPortable<T> {
    async fn write(&mut self, buf: &[u8]) -> Result<usize, EmbeddedError> {
        embedded::Write::write(&mut FromTokio::new(self), buf).await
    }

    async fn flush(&mut self) -> Result<(), EmbeddedError> {
        embedded::Write::flush(&mut FromTokio::new(self)).await
    }
}

impl<T: portable::Seek + 'static> embedded::Seek for FromPortable<T> {
    async fn seek(&mut self, pos: embedded::SeekFrom) -> Result<u64, EmbeddedError> {
        embedded::Seek::seek(&mut FromTokio::new(self), pos).await
    }
}
