//! The one readiness wrapper under every socket and pipe.

use std::fmt;
use std::io::{self, IoSlice, Write};
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use super::chooser;
use super::inherited::Inheritable;
use super::reactor::{Direction, Reactor, Registration, Snapshot};
use super::runtime::current_reactor;
use super::settings;
use crate::sys::io::ReadBuf;
use crate::sys::poll::{self, AsSource, Interest, Ready};

/// A non-blocking socket or pipe, with the means to wait for it.
///
/// The `poll_*` methods wake only their latest caller in each direction. The `async` ones serve any
/// number of tasks.
pub(crate) struct Source<T> {
    /// First, so that it is dropped before `io` is closed.
    registration: Inheritable,
    io: T,
}

impl<T: AsSource> Source<T> {
    /// Registers `io` now. Calls for `interest` wait for its first event.
    #[track_caller]
    pub(crate) fn new(io: T, interest: Interest) -> io::Result<Self> {
        Self::on(current_reactor()?, io, Some(interest))
    }

    /// Registers each direction of `io` when it first blocks. Not for a descriptor on which an early
    /// call misleads, as a read does on a FIFO that has had no writer yet.
    ///
    /// Strict mode registers both now, as tokio does. Catching up later takes a call of our own.
    #[track_caller]
    pub(crate) fn lazy(io: T) -> io::Result<Self> {
        Self::lazy_on(current_reactor()?, io)
    }

    pub(crate) fn lazy_on(reactor: Arc<Reactor>, io: T) -> io::Result<Self> {
        Self::on(reactor, io, settings::strict().then(|| Interest::READABLE | Interest::WRITABLE))
    }

    fn on(reactor: Arc<Reactor>, io: T, watched: Option<Interest>) -> io::Result<Self> {
        let registration = Registration::for_stream(reactor, poll::raw(&io))?;
        if let Some(interest) = watched {
            registration.watch(interest)?;
        }
        Ok(Self { registration: registration.into(), io })
    }
}

impl<T: AsSource + Stream> Source<T> {
    /// Reads from a TCP stream, where a short read shows that nothing more is waiting.
    #[inline]
    pub(crate) fn poll_recv(
        &self,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        self.poll_stream(cx, buf, |buf| poll::recv(&self.io, buf).map(|count| (count, false)))
    }

    /// Reads from a Unix stream, where a read also ends at a message that passes descriptors.
    #[cfg(unix)]
    #[inline]
    pub(crate) fn poll_recv_local(
        &self,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        if settings::strict() {
            // Without `recvmsg`, which tokio does not call, any read may have ended so.
            return self.poll_stream(cx, buf, |buf| Ok((poll::recv(&self.io, buf)?, true)));
        }
        self.poll_stream(cx, buf, |buf| poll::recv_local(&self.io, buf))
    }

    /// `recv` returns the count, and whether it may have stopped with more data waiting.
    #[inline]
    fn poll_stream(
        &self,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
        mut recv: impl FnMut(&mut ReadBuf<'_>) -> io::Result<(usize, bool)>,
    ) -> Poll<io::Result<()>> {
        chooser::read(cx, buf, |cx, buf| {
            let recv = || self.reading(|| recv(buf));
            let ((count, stopped_early), seen) =
                ready!(self.registration.poll_io(cx, Direction::Read, recv))?;
            if count > 0 && buf.remaining() > 0 && !stopped_early {
                self.registration.drained(seen, count);
            }
            Poll::Ready(Ok(()))
        })
    }
}

impl<T: AsSource> Source<T> {
    /// Reads from a pipe or a terminal, where a short read shows nothing.
    #[cfg(unix)]
    #[inline]
    pub(crate) fn poll_read(
        &self,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        chooser::read(cx, buf, |cx, buf| {
            self.poll_read_with(cx, || poll::read(&self.io, buf).map(drop))
        })
    }
}

impl<T> Source<T> {
    /// Ends the laziness for `interest`, so that no call is tried before the source is ready.
    #[inline]
    pub(crate) fn start_watching(&self, interest: Interest) -> io::Result<()> {
        self.registration.start_watching(interest)
    }

    /// Counts a new source as `ready` until a call blocks.
    pub(crate) fn assume_ready(&self, ready: Ready) {
        self.registration.assume_ready(ready);
    }

    #[inline]
    pub(crate) fn get_ref(&self) -> &T {
        &self.io
    }

    /// Deregisters the descriptor, and returns it, still non-blocking.
    pub(crate) fn into_inner(mut self) -> io::Result<T> {
        self.registration.deregister()?;
        Ok(self.io)
    }

    pub(crate) async fn ready(&self, interest: Interest) -> io::Result<Ready> {
        self.registration.ready(interest).await.map(Snapshot::ready)
    }

    pub(crate) fn poll_read_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<Ready>> {
        self.registration.poll_ready(cx, Direction::Read).map_ok(Snapshot::ready)
    }

    pub(crate) fn poll_write_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<Ready>> {
        self.registration.poll_ready(cx, Direction::Write).map_ok(Snapshot::ready)
    }

    /// Calls `f` once, unless it is known that it would block.
    #[inline]
    pub(crate) fn try_io<R>(
        &self,
        interest: Interest,
        f: impl FnOnce() -> io::Result<R>,
    ) -> io::Result<R> {
        self.registration.try_io(interest, f)
    }

    /// Calls a user's `f` once, if the source is ready.
    #[inline]
    pub(crate) fn try_custom_io<R>(
        &self,
        interest: Interest,
        f: impl FnOnce() -> io::Result<R>,
    ) -> io::Result<R> {
        self.registration.start_watching(interest)?;
        self.registration.try_io(interest, f)
    }

    /// Makes the system call `f` whenever the source is ready for `interest`, until it does not
    /// block.
    #[inline]
    pub(crate) fn async_io<R>(
        &self,
        interest: Interest,
        f: impl FnMut() -> io::Result<R>,
    ) -> impl Future<Output = io::Result<R>> {
        self.registration.async_io(interest, f)
    }

    /// Like [`async_io`](Self::async_io) for a user's closure, of which nothing is assumed.
    pub(crate) async fn custom_io<R>(
        &self,
        interest: Interest,
        f: impl FnMut() -> io::Result<R>,
    ) -> io::Result<R> {
        self.registration.start_watching(interest)?;
        self.registration.async_io(interest, f).await
    }

    #[inline]
    pub(crate) fn poll_read_with<R>(
        &self,
        cx: &mut Context<'_>,
        f: impl FnMut() -> io::Result<R>,
    ) -> Poll<io::Result<R>> {
        self.registration.poll_io(cx, Direction::Read, f).map_ok(|(value, _)| value)
    }

    #[inline]
    pub(crate) fn poll_write_with<R>(
        &self,
        cx: &mut Context<'_>,
        f: impl FnMut() -> io::Result<R>,
    ) -> Poll<io::Result<R>> {
        self.registration.poll_io(cx, Direction::Write, f).map_ok(|(value, _)| value)
    }
}

/// A source of bytes with no boundaries between them, whose reads and writes may be short.
pub(crate) trait Stream {
    /// The system never cuts a write of up to so many bytes.
    const WHOLE_WRITE: usize = 0;

    /// Ends the connection at both ends, if it is one.
    const RESET: Option<fn(&Self)> = None;

    /// Sends any written bytes that the system is holding back.
    fn push(&self) {}
}

impl Stream for std::net::TcpStream {
    #[cfg(feature = "net")]
    const RESET: Option<fn(&Self)> = Some(crate::sys::net::reset);

    fn push(&self) {
        if self.nodelay().is_ok_and(|is_on| !is_on) {
            _ = self.set_nodelay(true).and_then(|()| self.set_nodelay(false));
        }
    }
}

#[cfg(unix)]
impl Stream for std::os::unix::net::UnixStream {
    const RESET: Option<fn(&Self)> = Some(|stream| _ = stream.shutdown(std::net::Shutdown::Both));
}

/// A pipe. Its `PIPE_BUF` is no larger than this on any system that the crate runs on.
impl Stream for std::fs::File {
    const WHOLE_WRITE: usize = 5120;
}

impl<T: Stream> Source<T> {
    /// Makes the call `read`, unless the chooser has it fail or find nothing.
    #[inline]
    pub(crate) fn reading<R>(&self, read: impl FnOnce() -> io::Result<R>) -> io::Result<R> {
        if T::RESET.is_some() && chooser::is_on() {
            self.registration.before_receive()?;
        }
        self.transferring(read)
    }

    /// Makes `call`, unless the chooser resets the connection first.
    #[inline]
    pub(crate) fn transferring<R>(&self, call: impl FnOnce() -> io::Result<R>) -> io::Result<R> {
        if let Some(reset) = T::RESET {
            chooser::before_transfer(|| reset(&self.io))?;
        }
        call()
    }
}

impl<T: Stream> Source<T>
where
    for<'a> &'a T: Write,
{
    /// The part of `buf` that a `try_read` fills. Only the chooser makes it less than all.
    #[inline]
    pub(crate) fn part_to_read<'b>(&self, buf: &'b mut [u8]) -> &'b mut [u8] {
        chooser::try_read(buf)
    }

    #[inline]
    pub(crate) fn try_write(&self, buf: &[u8]) -> io::Result<usize> {
        let write = || (&self.io).write(chooser::try_write(buf, T::WHOLE_WRITE));
        self.try_io(Interest::WRITABLE, || self.written(write))
    }

    #[inline]
    pub(crate) fn poll_write(&self, cx: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
        let buf = chooser::write(cx, buf, T::WHOLE_WRITE);
        self.poll_write_with(cx, || self.written(|| (&self.io).write(buf)))
    }

    #[inline]
    pub(crate) fn poll_write_vectored(
        &self,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        chooser::write_vectored(cx, bufs, T::WHOLE_WRITE, |cx, bufs| {
            self.poll_write_with(cx, || self.written(|| (&self.io).write_vectored(bufs)))
        })
    }

    /// Nagle's algorithm would hold the rest of a write that the chooser has cut until the first part is
    /// acknowledged, which a peer may put off for 40 ms.
    #[inline]
    fn written(&self, write: impl FnOnce() -> io::Result<usize>) -> io::Result<usize> {
        let result = self.transferring(write);
        if chooser::is_on() && result.is_ok() {
            self.io.push();
        }
        result
    }
}

impl<T: fmt::Debug> fmt::Debug for Source<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.io.fmt(f)
    }
}
