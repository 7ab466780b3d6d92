//! Readiness that was seen, and the choice of whether to clear it.

use std::os::fd::AsRawFd;
use std::{fmt, io};

use super::{AsyncFd, TryIoError};
use crate::engine::reactor::Snapshot;
use crate::io::Ready;

/// The readiness that a wait on an [`AsyncFd`] found.
///
/// The next wait ends at once unless this is cleared. Clear it when a call has failed with
/// [`WouldBlock`](io::ErrorKind::WouldBlock), and only then, or let [`try_io`](Self::try_io) do so.
///
/// # Examples
///
/// ```
/// use std::io::{Read, Write};
/// use std::os::unix::net::UnixStream;
/// use tokaido::io::unix::AsyncFd;
///
/// # #[tokaido::main(flavor = "current_thread")]
/// # async fn main() -> std::io::Result<()> {
/// let (ours, mut theirs) = UnixStream::pair()?;
/// ours.set_nonblocking(true)?;
/// // SAFETY: the stream owns its descriptor, and we never swap it for another.
/// let ours = unsafe { AsyncFd::register(ours) }?;
/// theirs.write_all(b"hello")?;
///
/// let mut buffer = [0; 16];
/// let count = loop {
///     let mut guard = ours.readable().await?;
///     // An `Err` here means that the read would block, and the readiness is now cleared.
///     if let Ok(outcome) = guard.try_io(|ours| ours.get_ref().read(&mut buffer)) {
///         break outcome?;
///     }
/// };
/// assert_eq!(&buffer[..count], b"hello");
/// # Ok(())
/// # }
/// ```
#[must_use = "say whether the readiness is used up: call `try_io`, `clear_ready` or `retain_ready`"]
pub struct AsyncFdReadyGuard<'a, T: AsRawFd> {
    pub(super) async_fd: &'a AsyncFd<T>,
    pub(super) seen: Snapshot,
}

/// An [`AsyncFdReadyGuard`] that can also change the value inside the [`AsyncFd`].
#[must_use = "say whether the readiness is used up: call `try_io`, `clear_ready` or `retain_ready`"]
pub struct AsyncFdReadyMutGuard<'a, T: AsRawFd> {
    pub(super) async_fd: &'a mut AsyncFd<T>,
    pub(super) seen: Snapshot,
}

macro_rules! shared_by_both_guards {
    ($guard:ident, $debug_name:literal) => {
        impl<T: AsRawFd> $guard<'_, T> {
            /// What the descriptor was ready for, less what has been cleared through this guard.
            pub fn ready(&self) -> Ready {
                self.seen.ready()
            }

            /// Makes the next wait last until the descriptor becomes ready anew.
            ///
            /// An event that came after this guard was made is kept, and so is a closed end. If the
            /// guard covers several interests and only one of them blocked, use
            /// [`clear_ready_matching`](Self::clear_ready_matching).
            pub fn clear_ready(&mut self) {
                self.clear_ready_matching(Ready::ALL);
            }

            /// Like [`clear_ready`](Self::clear_ready), for the part of the readiness in `ready`.
            pub fn clear_ready_matching(&mut self, ready: Ready) {
                self.async_fd.registration.clear(self.seen.only(ready));
                self.seen = self.seen.only(Ready::ALL - ready);
            }

            /// Does nothing, and so shows the reader that the readiness is kept on purpose.
            pub fn retain_ready(&mut self) {}

            fn settle<R>(&mut self, result: io::Result<R>) -> Result<io::Result<R>, TryIoError> {
                if result.as_ref().is_err_and(|error| error.kind() == io::ErrorKind::WouldBlock) {
                    self.clear_ready();
                    return Err(TryIoError(()));
                }
                Ok(result)
            }
        }

        impl<T: fmt::Debug + AsRawFd> fmt::Debug for $guard<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct($debug_name).field("async_fd", &self.async_fd).finish()
            }
        }
    };
}

shared_by_both_guards!(AsyncFdReadyGuard, "ReadyGuard");
shared_by_both_guards!(AsyncFdReadyMutGuard, "MutReadyGuard");

impl<'a, T: AsRawFd> AsyncFdReadyGuard<'a, T> {
    /// Calls `f`. If that would block, clears the readiness and gives [`TryIoError`]: wait again.
    pub fn try_io<R>(
        &mut self,
        f: impl FnOnce(&'a AsyncFd<T>) -> io::Result<R>,
    ) -> Result<io::Result<R>, TryIoError> {
        self.settle(f(self.async_fd))
    }

    /// The `AsyncFd` that is ready.
    pub fn get_ref(&self) -> &'a AsyncFd<T> {
        self.async_fd
    }

    /// The value inside the `AsyncFd`.
    pub fn get_inner(&self) -> &'a T {
        self.async_fd.get_ref()
    }
}

impl<T: AsRawFd> AsyncFdReadyMutGuard<'_, T> {
    /// Calls `f`. If that would block, clears the readiness and gives [`TryIoError`]: wait again.
    pub fn try_io<R>(
        &mut self,
        f: impl FnOnce(&mut AsyncFd<T>) -> io::Result<R>,
    ) -> Result<io::Result<R>, TryIoError> {
        let result = f(self.async_fd);
        self.settle(result)
    }

    /// The `AsyncFd` that is ready.
    pub fn get_ref(&self) -> &AsyncFd<T> {
        self.async_fd
    }

    /// The `AsyncFd` that is ready, to change.
    pub fn get_mut(&mut self) -> &mut AsyncFd<T> {
        self.async_fd
    }

    /// The value inside the `AsyncFd`.
    pub fn get_inner(&self) -> &T {
        self.async_fd.get_ref()
    }

    /// The value inside the `AsyncFd`, to change.
    pub fn get_inner_mut(&mut self) -> &mut T {
        self.async_fd.get_mut()
    }
}
