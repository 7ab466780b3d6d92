//! POSIX AIO on FreeBSD, where the kernel reports the end of a request through kqueue.

use std::ops::{Deref, DerefMut};
use std::os::fd::{AsRawFd, BorrowedFd, RawFd};
use std::task::{Context, Poll};
use std::{fmt, io};

use crate::engine::reactor::{Direction, Registration, Snapshot};
use crate::engine::runtime::current_reactor;

/// An AIO control block, or a list of them, that can be told where to report its end.
///
/// Implement [`register_borrowed`](Self::register_borrowed) and [`deregister`](Self::deregister).
pub trait AioSource {
    /// Like [`register_borrowed`](Self::register_borrowed), with a raw descriptor.
    ///
    /// # Panics
    ///
    /// If the type implements neither of the two methods.
    #[deprecated(note = "implement `register_borrowed`, whose descriptor is known to be open")]
    fn register(&mut self, kq: RawFd, token: usize) {
        let _ = (kq, token);
        panic!("an `AioSource` has to implement `register_borrowed`");
    }

    /// Fills in the request's `sigevent`: `SIGEV_KEVENT`, with `kq` as the queue and `token` as the
    /// value.
    fn register_borrowed(&mut self, kq: BorrowedFd<'_>, token: usize) {
        #[allow(deprecated)]
        self.register(kq.as_raw_fd(), token);
    }

    /// Undoes the registration. [`Aio`] never calls this, since the kernel keeps none once a request
    /// has ended.
    fn deregister(&mut self);
}

/// An [`AioSource`] whose end a task can wait for. It dereferences to the source.
///
/// Wrap the source first, then submit its request, and then call [`poll_ready`](Self::poll_ready).
pub struct Aio<E> {
    source: E,
    registration: Registration,
}

impl<E: AioSource> Aio<E> {
    /// Ties a single request, such as one for `aio_read`, to the current runtime.
    ///
    /// # Errors
    ///
    /// If the runtime has shut down, or does not run on kqueue.
    ///
    /// # Panics
    ///
    /// In strict mode, outside a runtime that has I/O enabled.
    #[track_caller]
    pub fn new_for_aio(mut io: E) -> io::Result<Self> {
        let register = |kqueue: BorrowedFd<'_>, key| io.register_borrowed(kqueue, key);
        let registration = Registration::for_aio(current_reactor()?, register)?;
        Ok(Self { source: io, registration })
    }

    /// Like [`new_for_aio`](Self::new_for_aio), for a list of requests for `lio_listio`.
    #[track_caller]
    pub fn new_for_lio(io: E) -> io::Result<Self> {
        Self::new_for_aio(io)
    }

    /// Is ready once the request has ended, whether it succeeded or not. Only the waker of the
    /// latest call is woken.
    ///
    /// # Errors
    ///
    /// If the runtime has shut down.
    pub fn poll_ready(&self, cx: &mut Context<'_>) -> Poll<io::Result<AioEvent>> {
        self.registration.poll_ready(cx, Direction::Read).map_ok(AioEvent)
    }

    /// Forgets an event, so that [`poll_ready`](Self::poll_ready) waits for the next.
    ///
    /// Call it before you submit the source again, as after a list that has ended only in part. If
    /// no further request is submitted, no further event comes.
    pub fn clear_ready(&self, ev: AioEvent) {
        self.registration.clear(ev.0);
    }

    /// Returns the source.
    pub fn into_inner(self) -> E {
        self.source
    }
}

impl<E: AioSource> Deref for Aio<E> {
    type Target = E;

    fn deref(&self) -> &E {
        &self.source
    }
}

impl<E: AioSource> DerefMut for Aio<E> {
    fn deref_mut(&mut self) -> &mut E {
        &mut self.source
    }
}

impl<E: AioSource + fmt::Debug> fmt::Debug for Aio<E> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Aio").field("io", &self.source).finish()
    }
}

/// The event that [`Aio::poll_ready`] found, to hand to [`Aio::clear_ready`].
pub struct AioEvent(Snapshot);

impl fmt::Debug for AioEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("AioEvent").field(&self.0.ready()).finish()
    }
}
