//! A descriptor of the user's own, registered with the reactor.

#![allow(unsafe_code)]

use std::os::fd::{AsFd, AsRawFd, BorrowedFd, RawFd};
use std::task::{Context, Poll};
use std::{fmt, io};

use super::{AsyncFdReadyGuard, AsyncFdReadyMutGuard, AsyncFdRegisterError};
use crate::engine::inherited::Inheritable;
use crate::engine::reactor::{Direction, Registration};
use crate::engine::runtime::current_reactor;
use crate::io::Interest;

const BOTH: Interest = Interest::READABLE.add(Interest::WRITABLE);

/// Lets tasks wait until a file descriptor is ready.
///
/// The descriptor must be non-blocking, and of a kind that can be polled: a regular file is not.
/// Dropping this deregisters the descriptor, and then drops the value that holds it.
///
/// Readiness is remembered until a call fails with [`WouldBlock`](io::ErrorKind::WouldBlock).
/// [`async_io`](Self::async_io) and [`try_io`](Self::try_io) notice that themselves. The other
/// methods return a guard, through which you report it.
///
/// Any number of tasks can wait in the `async` methods. The `poll_*` methods wake only their latest
/// caller in each direction. Every wait fails once the runtime has shut down.
///
/// ```
/// use std::os::unix::net::UnixDatagram;
/// use tokaido::io::unix::AsyncFd;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let (ours, theirs) = UnixDatagram::pair()?;
/// ours.set_nonblocking(true)?;
/// // SAFETY: the socket owns its descriptor, and we never swap it for another.
/// let ours = unsafe { AsyncFd::register(ours) }?;
/// theirs.send(b"tick")?;
///
/// let mut datagram = [0; 16];
/// let length = loop {
///     let mut guard = ours.readable().await?;
///     if let Ok(received) = guard.try_io(|ours| ours.get_ref().recv(&mut datagram)) {
///         break received?;
///     }
/// };
/// assert_eq!(&datagram[..length], b"tick");
/// # Ok(())
/// # }
/// ```
///
/// # Cancel safety
///
/// Every `async` method is cancel safe: a wait uses up no readiness.
pub struct AsyncFd<T: AsRawFd> {
    /// First, so that it is dropped before `inner` closes the descriptor.
    pub(super) registration: Inheritable,
    inner: T,
}

impl<T: AsRawFd> AsyncFd<T> {
    /// Registers `inner` with the current runtime, for reading and writing.
    ///
    /// # Safety
    ///
    /// `inner.as_raw_fd()` must always give the same descriptor, and that must stay open until the
    /// `AsyncFd` is dropped or taken apart. This binds changes through [`get_mut`](Self::get_mut)
    /// too.
    ///
    /// # Panics
    ///
    /// With `TOKAIDO_STRICT=1`, outside a runtime that has I/O enabled.
    #[track_caller]
    pub unsafe fn register(inner: T) -> Result<Self, AsyncFdRegisterError<T>> {
        Self::open(inner, BOTH)
    }

    /// Like [`register`](Self::register), for `interest` only.
    ///
    /// Unlike on tokio, a later wait for another interest works too.
    ///
    /// # Safety
    ///
    /// As for `register`.
    ///
    /// # Panics
    ///
    /// As for `register`.
    #[track_caller]
    pub unsafe fn register_with_interest(
        inner: T,
        interest: Interest,
    ) -> Result<Self, AsyncFdRegisterError<T>> {
        Self::open(inner, interest)
    }

    /// [`register`](Self::register) with a plain error. Its conditions hold here too.
    #[deprecated(note = "nothing makes the descriptor stay open: use `AsyncFd::register`")]
    #[track_caller]
    pub fn new(inner: T) -> io::Result<Self> {
        Self::open(inner, BOTH).map_err(io::Error::from)
    }

    /// [`register_with_interest`](Self::register_with_interest) with a plain error. Its conditions
    /// hold here too.
    #[deprecated(
        note = "nothing makes the descriptor stay open: use `AsyncFd::register_with_interest`"
    )]
    #[track_caller]
    pub fn with_interest(inner: T, interest: Interest) -> io::Result<Self> {
        Self::open(inner, interest).map_err(io::Error::from)
    }

    /// The former name of [`register`](Self::register), whose conditions hold here too.
    #[deprecated(note = "nothing makes the descriptor stay open: use `AsyncFd::register`")]
    #[track_caller]
    pub fn try_new(inner: T) -> Result<Self, AsyncFdRegisterError<T>> {
        Self::open(inner, BOTH)
    }

    /// The former name of [`register_with_interest`](Self::register_with_interest), whose conditions
    /// hold here too.
    #[deprecated(
        note = "nothing makes the descriptor stay open: use `AsyncFd::register_with_interest`"
    )]
    #[track_caller]
    pub fn try_with_interest(
        inner: T,
        interest: Interest,
    ) -> Result<Self, AsyncFdRegisterError<T>> {
        Self::open(inner, interest)
    }

    #[track_caller]
    fn open(inner: T, interest: Interest) -> Result<Self, AsyncFdRegisterError<T>> {
        let registered = current_reactor()
            .and_then(|reactor| Registration::new(reactor, inner.as_raw_fd()))
            .and_then(|registration| registration.watch(interest).map(|()| registration));
        match registered {
            Ok(registration) => Ok(Self { registration: registration.into(), inner }),
            Err(cause) => Err(AsyncFdRegisterError { inner, cause }),
        }
    }

    /// The value that holds the descriptor.
    pub fn get_ref(&self) -> &T {
        &self.inner
    }

    /// The value that holds the descriptor, to change. It has to keep that descriptor.
    pub fn get_mut(&mut self) -> &mut T {
        &mut self.inner
    }

    /// Deregisters the descriptor, and returns the value that holds it.
    pub fn into_inner(self) -> T {
        self.inner
    }

    /// Waits until the descriptor is ready for any part of `interest`.
    pub async fn ready(&self, interest: Interest) -> io::Result<AsyncFdReadyGuard<'_, T>> {
        let seen = self.registration.ready(interest).await?;
        Ok(AsyncFdReadyGuard { async_fd: self, seen })
    }

    /// Like [`ready`](Self::ready), with a guard that can change the inner value.
    pub async fn ready_mut(
        &mut self,
        interest: Interest,
    ) -> io::Result<AsyncFdReadyMutGuard<'_, T>> {
        let seen = self.registration.ready(interest).await?;
        Ok(AsyncFdReadyMutGuard { async_fd: self, seen })
    }

    /// Waits until the descriptor can be read.
    pub async fn readable(&self) -> io::Result<AsyncFdReadyGuard<'_, T>> {
        self.ready(Interest::READABLE).await
    }

    /// Like [`readable`](Self::readable), with a guard that can change the inner value.
    pub async fn readable_mut(&mut self) -> io::Result<AsyncFdReadyMutGuard<'_, T>> {
        self.ready_mut(Interest::READABLE).await
    }

    /// Waits until the descriptor can be written.
    pub async fn writable(&self) -> io::Result<AsyncFdReadyGuard<'_, T>> {
        self.ready(Interest::WRITABLE).await
    }

    /// Like [`writable`](Self::writable), with a guard that can change the inner value.
    pub async fn writable_mut(&mut self) -> io::Result<AsyncFdReadyMutGuard<'_, T>> {
        self.ready_mut(Interest::WRITABLE).await
    }

    /// [`readable`](Self::readable), for a future that is written by hand.
    pub fn poll_read_ready<'a>(
        &'a self,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<AsyncFdReadyGuard<'a, T>>> {
        let poll = self.registration.poll_ready(cx, Direction::Read);
        poll.map_ok(|seen| AsyncFdReadyGuard { async_fd: self, seen })
    }

    /// [`readable_mut`](Self::readable_mut), for a future that is written by hand.
    pub fn poll_read_ready_mut<'a>(
        &'a mut self,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<AsyncFdReadyMutGuard<'a, T>>> {
        let poll = self.registration.poll_ready(cx, Direction::Read);
        poll.map_ok(|seen| AsyncFdReadyMutGuard { async_fd: self, seen })
    }

    /// [`writable`](Self::writable), for a future that is written by hand.
    pub fn poll_write_ready<'a>(
        &'a self,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<AsyncFdReadyGuard<'a, T>>> {
        let poll = self.registration.poll_ready(cx, Direction::Write);
        poll.map_ok(|seen| AsyncFdReadyGuard { async_fd: self, seen })
    }

    /// [`writable_mut`](Self::writable_mut), for a future that is written by hand.
    pub fn poll_write_ready_mut<'a>(
        &'a mut self,
        cx: &mut Context<'_>,
    ) -> Poll<io::Result<AsyncFdReadyMutGuard<'a, T>>> {
        let poll = self.registration.poll_ready(cx, Direction::Write);
        poll.map_ok(|seen| AsyncFdReadyMutGuard { async_fd: self, seen })
    }

    /// Calls `f` each time that the descriptor is ready for `interest`, until it does not block.
    ///
    /// `f` should make one kind of call, the one that `interest` names, and give `WouldBlock` only
    /// when that call did. Otherwise the wait that follows may never end.
    pub async fn async_io<R>(
        &self,
        interest: Interest,
        mut f: impl FnMut(&T) -> io::Result<R>,
    ) -> io::Result<R> {
        self.registration.async_io(interest, || f(&self.inner)).await
    }

    /// Like [`async_io`](Self::async_io), where `f` can change the inner value.
    pub async fn async_io_mut<R>(
        &mut self,
        interest: Interest,
        mut f: impl FnMut(&mut T) -> io::Result<R>,
    ) -> io::Result<R> {
        self.registration.async_io(interest, || f(&mut self.inner)).await
    }

    /// Calls `f` if the descriptor is ready for `interest`, and otherwise gives `WouldBlock`.
    ///
    /// `f` is bound as in [`async_io`](Self::async_io): its `WouldBlock` clears the readiness.
    pub fn try_io<R>(
        &self,
        interest: Interest,
        f: impl FnOnce(&T) -> io::Result<R>,
    ) -> io::Result<R> {
        self.registration.try_io(interest, || f(&self.inner))
    }

    /// Like [`try_io`](Self::try_io), where `f` can change the inner value.
    pub fn try_io_mut<R>(
        &mut self,
        interest: Interest,
        f: impl FnOnce(&mut T) -> io::Result<R>,
    ) -> io::Result<R> {
        self.registration.try_io(interest, || f(&mut self.inner))
    }
}

impl<T: AsRawFd> AsRawFd for AsyncFd<T> {
    fn as_raw_fd(&self) -> RawFd {
        self.inner.as_raw_fd()
    }
}

impl<T: AsRawFd> AsFd for AsyncFd<T> {
    fn as_fd(&self) -> BorrowedFd<'_> {
        // SAFETY: whoever made this `AsyncFd` keeps the descriptor open while it lives. The safe
        // constructors, which tokio's API has, cannot enforce that, and are deprecated for it.
        unsafe { BorrowedFd::borrow_raw(self.as_raw_fd()) }
    }
}

impl<T: fmt::Debug + AsRawFd> fmt::Debug for AsyncFd<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("AsyncFd").field("inner", &Some(&self.inner)).finish()
    }
}
