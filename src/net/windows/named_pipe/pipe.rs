//! A named pipe with the interface of a `Source`, so that it can share the sockets' methods.
//!
//! No reactor takes part: the system's thread pool delivers each completion, which wakes all who
//! wait on the pipe.

use std::future::poll_fn;
use std::io::{self, IoSlice, IoSliceMut, Read, Write};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};
use std::{fmt, mem};

use slab::Slab;

use super::state::State;
use crate::engine::coop;
use crate::io::{Interest, ReadBuf, Ready};
use crate::sys::net::pipe::{Call, Handle, Observer, Started, Ticket};
use crate::sys::sync::Lock;

/// The places in [`Inner::wakers`] of the latest callers of the `poll_` methods.
const READER: usize = 0;
const WRITER: usize = 1;

pub(super) struct Pipe {
    handle: Arc<Handle>,
    inner: Arc<Lock<Inner>>,
}

struct Inner {
    state: State,
    wakers: Slab<Option<Waker>>,
    /// Counts completions and connections.
    events: u64,
    /// What a caller's own operation has found not to be ready. It holds until the next event.
    muted: Ready,
}

impl Inner {
    /// Notes an event, and returns those to wake once the lock is released.
    fn event(&mut self) -> Vec<Waker> {
        self.events += 1;
        self.muted = Ready::EMPTY;
        self.wakers.iter_mut().filter_map(|(_, waker)| waker.take()).collect()
    }

    fn poll_ready(&mut self, pipe: &Pipe, interest: Interest) -> Poll<Ready> {
        let ready = self.state.ready(pipe, interest) - self.muted;
        if ready.is_empty() { Poll::Pending } else { Poll::Ready(ready) }
    }
}

impl Observer for Lock<Inner> {
    fn completed(&self, ticket: Ticket, outcome: io::Result<Vec<u8>>) {
        let woken = self.with(|inner| {
            inner.state.complete(ticket, outcome);
            inner.event()
        });
        woken.into_iter().for_each(Waker::wake);
    }
}

impl Pipe {
    pub(super) fn new(handle: Handle) -> Self {
        let wakers = [(READER, None), (WRITER, None)].into_iter().collect();
        let inner = Inner { state: State::default(), wakers, events: 0, muted: Ready::EMPTY };
        Self { handle: Arc::new(handle), inner: Arc::new(Lock::new(inner)) }
    }

    /// All of `buf`, whatever the chooser says, since the pipe may carry messages.
    pub(super) fn part_to_read<'b>(&self, buf: &'b mut [u8]) -> &'b mut [u8] {
        buf
    }

    /// Makes the call. The chooser has faults only for sockets.
    pub(super) fn reading<R>(&self, read: impl FnOnce() -> R) -> R {
        read()
    }

    pub(super) fn transferring<R>(&self, call: impl FnOnce() -> R) -> R {
        call()
    }

    pub(super) fn try_write(&self, buf: &[u8]) -> io::Result<usize> {
        self.try_io(Interest::WRITABLE, || self.get_ref().write(buf))
    }

    pub(super) fn handle(&self) -> &Handle {
        &self.handle
    }

    pub(super) fn get_ref(&self) -> &Self {
        self
    }

    /// No call on a pipe is tried before it is ready, whoever makes it.
    pub(super) fn try_custom_io<R>(
        &self,
        interest: Interest,
        f: impl FnOnce() -> io::Result<R>,
    ) -> io::Result<R> {
        self.try_io(interest, f)
    }

    pub(super) async fn custom_io<R>(
        &self,
        interest: Interest,
        f: impl FnMut() -> io::Result<R>,
    ) -> io::Result<R> {
        self.async_io(interest, f).await
    }

    pub(super) fn start(&self, call: Call, buffer: Vec<u8>) -> io::Result<Started> {
        self.handle.start(call, buffer, self.inner.clone())
    }

    pub(super) async fn connect(&self) -> io::Result<()> {
        self.wait(|inner| inner.state.poll_connect(self)).await?;
        self.inner.with(Inner::event).into_iter().for_each(Waker::wake);
        Ok(())
    }

    pub(super) fn disconnect(&self) -> io::Result<()> {
        let woken = self.inner.with(|inner| {
            self.handle.disconnect()?;
            // Nothing of this client's may reach the next.
            inner.state = State::default();
            io::Result::Ok(inner.event())
        })?;
        woken.into_iter().for_each(Waker::wake);
        Ok(())
    }

    pub(super) async fn ready(&self, interest: Interest) -> io::Result<Ready> {
        Ok(self.wait(|inner| inner.poll_ready(self, interest)).await)
    }

    pub(super) fn poll_read_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<Ready>> {
        self.poll(cx, READER, |inner| inner.poll_ready(self, Interest::READABLE)).map(Ok)
    }

    pub(super) fn poll_write_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<Ready>> {
        self.poll(cx, WRITER, |inner| inner.poll_ready(self, Interest::WRITABLE)).map(Ok)
    }

    pub(super) fn try_io<R>(
        &self,
        interest: Interest,
        f: impl FnOnce() -> io::Result<R>,
    ) -> io::Result<R> {
        let seen = self.inner.with(|inner| (inner.poll_ready(self, interest), inner.events));
        let (Poll::Ready(ready), events) = seen else {
            return Err(io::ErrorKind::WouldBlock.into());
        };
        let result = f();
        if would_block(&result) {
            self.inner.with(|inner| {
                if inner.events == events {
                    inner.muted |= ready;
                }
            });
        }
        result
    }

    pub(super) async fn async_io<R>(
        &self,
        interest: Interest,
        mut f: impl FnMut() -> io::Result<R>,
    ) -> io::Result<R> {
        loop {
            self.ready(interest).await?;
            if let Poll::Ready(result) = unless_blocked(self.try_io(interest, &mut f)) {
                return result;
            }
        }
    }

    pub(super) fn poll_read(
        &self,
        cx: &mut Context<'_>,
        buf: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let copy = |data: &[u8]| buf.put_prefix(data);
        self.poll(cx, READER, |inner| unless_blocked(inner.state.read(self, copy))).map_ok(drop)
    }

    pub(super) fn poll_write(&self, cx: &mut Context<'_>, buf: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(buf)])
    }

    pub(super) fn poll_write_vectored(
        &self,
        cx: &mut Context<'_>,
        bufs: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.poll(cx, WRITER, |inner| unless_blocked(inner.state.write(self, bufs)))
    }

    /// Runs `attempt`, and if it is pending leaves the waker at `place`, under the same lock.
    fn poll<T>(
        &self,
        cx: &mut Context<'_>,
        place: usize,
        attempt: impl FnOnce(&mut Inner) -> Poll<T>,
    ) -> Poll<T> {
        coop::awaiting(coop::Awaited::Event("a named pipe"), cx, |cx| {
            let mut waker = Some(cx.waker().clone());
            self.inner.with(|inner| {
                let poll = attempt(inner);
                if poll.is_pending() {
                    mem::swap(&mut inner.wakers[place], &mut waker);
                }
                poll
            })
        })
    }

    /// Repeats `attempt` after each event, from a place of its own among the waiters.
    async fn wait<T>(&self, attempt: impl Fn(&mut Inner) -> Poll<T>) -> T {
        struct Place<'a>(&'a Pipe, usize);

        impl Drop for Place<'_> {
            fn drop(&mut self) {
                drop(self.0.inner.with(|inner| inner.wakers.remove(self.1)));
            }
        }

        let place = Place(self, self.inner.with(|inner| inner.wakers.insert(None)));
        poll_fn(|cx| self.poll(cx, place.1, &attempt)).await
    }

    fn read_with(&self, copy: impl FnOnce(&[u8]) -> usize) -> io::Result<usize> {
        self.inner.with(|inner| inner.state.read(self, copy))
    }
}

impl Read for &Pipe {
    fn read(&mut self, buf: &mut [u8]) -> io::Result<usize> {
        self.read_with(|data| ReadBuf::new(buf).put_prefix(data))
    }

    fn read_vectored(&mut self, bufs: &mut [IoSliceMut<'_>]) -> io::Result<usize> {
        self.read_with(|data| {
            bufs.iter_mut().fold(0, |done, buf| done + ReadBuf::new(buf).put_prefix(&data[done..]))
        })
    }
}

#[cfg(feature = "io-util")]
impl crate::net::receive::ReadInto for Pipe {
    fn read_into(&self, buf: &mut ReadBuf<'_>) -> io::Result<usize> {
        self.read_with(|data| buf.put_prefix(data))
    }
}

impl Write for &Pipe {
    fn write(&mut self, buf: &[u8]) -> io::Result<usize> {
        self.write_vectored(&[IoSlice::new(buf)])
    }

    fn write_vectored(&mut self, bufs: &[IoSlice<'_>]) -> io::Result<usize> {
        self.inner.with(|inner| inner.state.write(self, bufs))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Pipe {
    fn drop(&mut self) {
        let _wakers = self.inner.with(|inner| {
            inner.state.close(&self.handle);
            mem::take(&mut inner.wakers)
        });
    }
}

impl fmt::Debug for Pipe {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.handle.fmt(f)
    }
}

fn would_block<T>(result: &io::Result<T>) -> bool {
    matches!(result, Err(error) if error.kind() == io::ErrorKind::WouldBlock)
}

fn unless_blocked<T>(result: io::Result<T>) -> Poll<io::Result<T>> {
    if would_block(&result) { Poll::Pending } else { Poll::Ready(result) }
}
