//! Pipes in memory.

use alloc::collections::VecDeque;
use alloc::sync::Arc;
use core::fmt;
use core::pin::Pin;
use core::task::{Context, Poll, Waker};

use super::{ReadHalf, WriteHalf, split};
use crate::engine::chooser;
use crate::engine::coop::{Awaited, awaiting};
use crate::io::{AsyncRead, AsyncWrite, ReadBuf};
use crate::sys::io::{self, IoSlice};
use crate::sys::sync::Lock;

/// One direction of a pipe. It never clones, wakes or drops a waker, since it may be under a lock.
#[derive(Debug)]
struct Pipe {
    bytes: VecDeque<u8>,
    capacity: usize,
    closed: bool,
    reader: Option<Waker>,
    writer: Option<Waker>,
}

/// What came of a read or a write, with the waker that it set free.
enum Outcome<T> {
    Done { result: io::Result<T>, peer: Option<Waker> },
    Waiting { replaced: Option<Waker> },
    NeedsWaker,
}

/// The caller's waker, and a clone of it once the pipe has asked for one.
struct Caller<'a> {
    waker: &'a Waker,
    clone: Option<Waker>,
}

impl<T> Outcome<T> {
    fn wait(slot: &mut Option<Waker>, caller: &mut Caller<'_>) -> Self {
        match caller.clone.take() {
            Some(waker) => Self::Waiting { replaced: slot.replace(waker) },
            None if slot.as_ref().is_some_and(|known| known.will_wake(caller.waker)) => {
                Self::Waiting { replaced: None }
            }
            None => Self::NeedsWaker,
        }
    }

    /// Runs `operation` within the budget, and deals with its waker afterwards.
    fn settle(
        cx: &mut Context<'_>,
        mut operation: impl FnMut(&mut Caller<'_>) -> Self,
    ) -> Poll<io::Result<T>> {
        awaiting(Awaited::Event("the other end of a `duplex` or `simplex` pipe"), cx, |cx| {
            let mut caller = Caller { waker: cx.waker(), clone: None };
            loop {
                match operation(&mut caller) {
                    Self::Done { result, peer } => {
                        peer.into_iter().for_each(Waker::wake);
                        return Poll::Ready(result);
                    }
                    Self::Waiting { replaced } => {
                        drop(replaced);
                        return Poll::Pending;
                    }
                    Self::NeedsWaker => caller.clone = Some(caller.waker.clone()),
                }
            }
        })
    }
}

impl Pipe {
    #[track_caller]
    fn new(capacity: usize) -> Self {
        assert!(capacity != 0, "`max_buf_size` must be greater than 0");
        Self { bytes: VecDeque::new(), capacity, closed: false, reader: None, writer: None }
    }

    fn read(&mut self, caller: &mut Caller<'_>, out: &mut ReadBuf<'_>) -> Outcome<()> {
        let (front, back) = self.bytes.as_slices();
        let count = out.put_prefix(front) + out.put_prefix(back);
        if count == 0 && out.remaining() > 0 && !self.closed {
            return Outcome::wait(&mut self.reader, caller);
        }
        self.bytes.drain(..count);
        Outcome::Done { result: Ok(()), peer: self.writer.take_if(|_| count > 0) }
    }

    fn write(&mut self, caller: &mut Caller<'_>, slices: &[IoSlice<'_>]) -> Outcome<usize> {
        if self.closed {
            return Outcome::Done { result: Err(io::ErrorKind::BrokenPipe.into()), peer: None };
        }
        let before = self.bytes.len();
        for slice in slices {
            let room = self.capacity - self.bytes.len();
            self.bytes.extend(slice.get(..room).unwrap_or(slice));
        }
        let count = self.bytes.len() - before;
        if count == 0 && slices.iter().any(|slice| !slice.is_empty()) {
            return Outcome::wait(&mut self.writer, caller);
        }
        Outcome::Done { result: Ok(count), peer: self.reader.take_if(|_| count > 0) }
    }

    /// Refuses further writes, and returns whoever waits.
    fn close(&mut self) -> [Option<Waker>; 2] {
        self.closed = true;
        [self.reader.take(), self.writer.take()]
    }
}

/// Implements the I/O traits for a type with the methods `incoming` and `outgoing`, which lend its
/// pipes to a closure.
macro_rules! pipe_end {
    ($end:ty) => {
        impl AsyncRead for $end {
            fn poll_read(
                mut self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                out: &mut ReadBuf<'_>,
            ) -> Poll<io::Result<()>> {
                chooser::read(cx, out, |cx, out| {
                    Outcome::settle(cx, |caller| self.incoming(|pipe| pipe.read(caller, out)))
                })
            }
        }

        impl AsyncWrite for $end {
            fn poll_write(
                self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                data: &[u8],
            ) -> Poll<io::Result<usize>> {
                self.poll_write_vectored(cx, &[IoSlice::new(data)])
            }

            fn poll_write_vectored(
                mut self: Pin<&mut Self>,
                cx: &mut Context<'_>,
                slices: &[IoSlice<'_>],
            ) -> Poll<io::Result<usize>> {
                chooser::write_vectored(cx, slices, 0, |cx, slices| {
                    Outcome::settle(cx, |caller| self.outgoing(|pipe| pipe.write(caller, slices)))
                })
            }

            fn is_write_vectored(&self) -> bool {
                true
            }

            fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
                Poll::Ready(Ok(()))
            }

            fn poll_shutdown(
                mut self: Pin<&mut Self>,
                _: &mut Context<'_>,
            ) -> Poll<io::Result<()>> {
                self.outgoing(Pipe::close).into_iter().flatten().for_each(Waker::wake);
                Poll::Ready(Ok(()))
            }
        }
    };
}

/// Makes two connected streams, like a pair of sockets. Each reads what the other writes.
///
/// A write waits while `max_buf_size` bytes are unread in its direction.
///
/// # Panics
///
/// If `max_buf_size` is zero.
///
/// # Examples
///
/// Test a protocol without a socket. A small size also tests it against short reads and writes.
///
/// ```
/// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let (mut client, mut server) = io::duplex(64);
/// tokaido::spawn(async move {
///     let number = server.read_u32().await?;
///     server.write_u32(number * 2).await
/// });
/// client.write_u32(21).await?;
/// assert_eq!(client.read_u32().await?, 42);
/// # Ok(())
/// # }
/// ```
#[track_caller]
pub fn duplex(max_buf_size: usize) -> (DuplexStream, DuplexStream) {
    let pipes = Arc::new([Lock::new(Pipe::new(max_buf_size)), Lock::new(Pipe::new(max_buf_size))]);
    (DuplexStream { pipes: pipes.clone(), side: 0 }, DuplexStream { pipes, side: 1 })
}

/// One end of a two-way pipe in memory, from [`duplex`].
///
/// Once it is shut down or dropped, the other end reads what is left and then the end of the
/// stream. Once it is dropped, the other end's writes fail with `BrokenPipe`.
///
/// ```
/// use tokaido::io::{self, AsyncReadExt, AsyncWriteExt};
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> io::Result<()> {
/// let (mut client, mut server) = io::duplex(64);
/// client.write_all(b"ping").await?;
/// drop(client);
///
/// let mut request = String::new();
/// server.read_to_string(&mut request).await?;
/// assert_eq!(request, "ping");
/// # Ok(())
/// # }
/// ```
pub struct DuplexStream {
    pipes: Arc<[Lock<Pipe>; 2]>,
    /// The index of the pipe that this end reads.
    side: usize,
}

impl DuplexStream {
    fn incoming<R>(&mut self, f: impl FnOnce(&mut Pipe) -> R) -> R {
        self.pipes[self.side].with(f)
    }

    fn outgoing<R>(&mut self, f: impl FnOnce(&mut Pipe) -> R) -> R {
        self.pipes[1 - self.side].with(f)
    }
}

pipe_end!(DuplexStream);

impl Drop for DuplexStream {
    fn drop(&mut self) {
        // Both directions close before anyone hears of either.
        let [peer_reader, _our_writer] = self.outgoing(Pipe::close);
        let [_our_reader, peer_writer] = self.incoming(Pipe::close);
        peer_reader.into_iter().chain(peer_writer).for_each(Waker::wake);
    }
}

impl fmt::Debug for DuplexStream {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DuplexStream").finish_non_exhaustive()
    }
}

/// Makes a one-way pipe, and returns its reader and its writer.
///
/// Dropping one half tells the other nothing, which may then wait forever. Shut the writer down,
/// or use [`duplex`].
///
/// # Panics
///
/// If `max_buf_size` is zero.
#[deprecated(
    note = "a dropped half does not close the pipe: use `duplex` or `tokio_util::io::simplex::new`"
)]
#[inline]
#[track_caller]
pub fn simplex(max_buf_size: usize) -> (ReadHalf<SimplexStream>, WriteHalf<SimplexStream>) {
    split(SimplexStream::new_unsplit(max_buf_size))
}

/// A one-way pipe in memory, both ends in one value: it reads back what was written to it.
#[derive(Debug)]
pub struct SimplexStream(Pipe);

impl SimplexStream {
    /// Makes a pipe in which a write waits while `max_buf_size` bytes are unread.
    ///
    /// # Panics
    ///
    /// If `max_buf_size` is zero.
    #[track_caller]
    pub fn new_unsplit(max_buf_size: usize) -> Self {
        Self(Pipe::new(max_buf_size))
    }

    fn incoming<R>(&mut self, f: impl FnOnce(&mut Pipe) -> R) -> R {
        f(&mut self.0)
    }

    fn outgoing<R>(&mut self, f: impl FnOnce(&mut Pipe) -> R) -> R {
        self.incoming(f)
    }
}

pipe_end!(SimplexStream);
