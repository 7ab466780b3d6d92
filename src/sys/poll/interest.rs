//! What to wait for.

use std::fmt;
use std::ops::{BitOr, BitOrAssign};

use super::Ready;

/// The kinds of readiness to wait for. Combine them with `|`.
///
/// ```
/// use tokaido::io::Interest;
///
/// let both = Interest::READABLE | Interest::WRITABLE;
/// assert_eq!(both.remove(Interest::WRITABLE), Some(Interest::READABLE));
/// ```
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Interest(pub(crate) u8);

impl Interest {
    /// Data to read, a connection to accept, or the end of the stream.
    pub const READABLE: Interest = Interest(Ready::READABLE.0);

    /// Room to write, or a peer that reads no more.
    pub const WRITABLE: Interest = Interest(Ready::WRITABLE.0);

    /// A pending error, or a message in a socket's error queue.
    pub const ERROR: Interest = Interest(Ready::ERROR.0);

    /// Urgent data, such as TCP's out-of-band byte.
    #[cfg(any(target_os = "linux", target_os = "android"))]
    pub const PRIORITY: Interest = Interest::URGENT;

    /// The end of a POSIX AIO request. [`Aio`](crate::io::bsd::Aio) waits for it.
    #[cfg(all(target_os = "freebsd", feature = "net"))]
    pub const AIO: Interest = Interest::ONE_REQUEST;

    /// The end of a list of POSIX AIO requests. [`Aio`](crate::io::bsd::Aio) waits for it.
    #[cfg(all(target_os = "freebsd", feature = "net"))]
    pub const LIO: Interest = Interest::REQUEST_LIST;

    /// `AIO` and `LIO`, under names that every platform has. No descriptor is ever ready for them.
    const ONE_REQUEST: Interest = Interest(1 << 2);
    const REQUEST_LIST: Interest = Interest(1 << 3);

    /// `PRIORITY`, under a name that every platform has.
    pub(crate) const URGENT: Interest = Interest(Ready::URGENT.0);

    /// Never handed to users, whose interests are not empty.
    pub(crate) const NONE: Interest = Interest(0);

    /// Whether this includes [`READABLE`](Self::READABLE).
    pub const fn is_readable(self) -> bool {
        self.contains(Self::READABLE)
    }

    /// Whether this includes [`WRITABLE`](Self::WRITABLE).
    pub const fn is_writable(self) -> bool {
        self.contains(Self::WRITABLE)
    }

    /// Whether this includes [`ERROR`](Self::ERROR).
    pub const fn is_error(self) -> bool {
        self.contains(Self::ERROR)
    }

    /// Whether this includes [`PRIORITY`](Self::PRIORITY).
    #[cfg(any(target_os = "linux", target_os = "android"))]
    pub const fn is_priority(self) -> bool {
        self.contains(Self::URGENT)
    }

    /// Both interests together: `|` for constants.
    #[must_use = "this returns the sum, and leaves `self` as it is"]
    pub const fn add(self, other: Interest) -> Interest {
        Interest(self.0 | other.0)
    }

    /// This interest without `other`, or `None` if nothing is left.
    #[must_use = "this returns the rest, and leaves `self` as it is"]
    pub fn remove(self, other: Interest) -> Option<Interest> {
        Some(Interest(self.0 & !other.0)).filter(|rest| *rest != Self::NONE)
    }

    #[inline]
    pub(crate) const fn contains(self, other: Interest) -> bool {
        self.0 & other.0 == other.0
    }

    /// The readiness that ends a wait for this interest.
    #[inline]
    pub(crate) const fn mask(self) -> Ready {
        let mut mask = self.0 & !(Self::ONE_REQUEST.0 | Self::REQUEST_LIST.0);
        if self.is_readable() || self.contains(Self::URGENT) {
            mask |= Ready::READ_CLOSED.0;
        }
        if self.is_writable() {
            mask |= Ready::WRITE_CLOSED.0;
        }
        Ready(mask)
    }
}

impl BitOr for Interest {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        self.add(other)
    }
}

impl BitOrAssign for Interest {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = self.add(other);
    }
}

impl fmt::Debug for Interest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = [
            (Self::READABLE, "READABLE"),
            (Self::WRITABLE, "WRITABLE"),
            (Self::URGENT, "PRIORITY"),
            (Self::ONE_REQUEST, "AIO"),
            (Self::REQUEST_LIST, "LIO"),
            (Self::ERROR, "ERROR"),
        ];
        let mut separator = "";
        for (_, name) in names.into_iter().filter(|(one, _)| self.contains(*one)) {
            write!(f, "{separator}{name}")?;
            separator = " | ";
        }
        Ok(())
    }
}
